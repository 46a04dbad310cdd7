"""A run that fails while writing leaves no damaged file, and the earlier ones whole."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingException,
)

from support.fields import climate
from support.files import read, write_nc
from support.packages import package, tables
from support.running import Feedback, disk_full_after

pytestmark = pytest.mark.usefixtures("either_gdal")


def written(path):
    """Whatever a reader can get out of an output."""
    if path.suffix == ".tif":
        raster = read(path)
        return raster.values.tobytes(), raster.names, raster.profile["crs"]
    if path.suffix == ".html":  # its figures have random ids
        return path.stat().st_size
    if path.suffix in (".csv", ".som"):
        return path.read_bytes()
    if path.suffix == ".gpkg":
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return tables(path), sorted(database.execute("SELECT name FROM sqlite_master"))
    return tables(path), path.suffix == ".shp" and path.with_suffix(".prj").read_text()


@pytest.mark.parametrize(
    "output",
    [
        "anomalies OUTPUT a.tif", "quantize OUTPUT a.tif", "sata LOADINGS a.tif",
        "sata COMPONENTS a.csv", "sata COMPONENTS a.xlsx", "sata COMPONENTS a.ods",
        "sata CENTRES a.gpkg", "sata CENTRES proj.gpkg", "sata CENTRES a.shp",
        "sata CENTRES a.geojson", "sata REPORT a.html", "correlationsom SOM a.som",
    ],
)  # fmt: skip
@pytest.mark.parametrize("rerun", [True, False])
def test_no_cap_on_the_size_of_files_gives_a_damaged_one(run, tmp_path, stack, output, rerun):
    algorithm, name, file = output.split()
    options = {"INPUT": stack, "COUNT": 1 if name == "REPORT" else 10, "EPOCHS": 1}
    (folder := tmp_path / "out").mkdir()
    options[name] = path = folder / file

    def clear():
        shutil.rmtree(folder)
        folder.mkdir()
        if file == "proj.gpkg":
            package(folder)

    clear()
    run(algorithm, **options)
    expected, ends = written(path), [one.stat().st_size for one in folder.iterdir()]
    near = {max(end - short, 0) for end in ends for short in (0, 1, 9, 300, 4096)}
    caps = {*near, *np.linspace(0, max(ends), 8).astype(int).tolist(), 10 * max(ends) + 10**6}
    outcomes = set()
    for cap in sorted(caps)[:: -4 if name == "REPORT" else -1]:
        if not rerun:
            clear()
        before = run.contents()
        try:
            with disk_full_after(cap):
                run(algorithm, **options)
        except QgsProcessingException as error:
            assert "space" in str(error) and "Traceback" not in str(error), cap
            assert run.contents() == before, cap
            outcomes.add("refused")
        else:
            assert written(path) == expected, cap
            outcomes.add("written")
    assert outcomes == {"refused", "written"}


def test_a_late_failure_puts_back_the_files_and_the_tables(run, tmp_path, stack, monkeypatch):
    options = {"INPUT": stack, "SUMMARY": package(tmp_path), "LOADINGS": tmp_path / "l.tif"}
    run("sata", COUNT=3, REPORT=tmp_path / "r.html", **options)
    replace = os.replace

    def fail_on_the_report(source, target):
        if (
            Path(target) == tmp_path / "r.html"
            and ".replaced" not in str(source)
            and source != target
        ):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_the_report)
    assert "cannot be replaced" in run.refusal(
        "sata", COUNT=2, REPORT=tmp_path / "r.html", **options
    )


def test_a_file_that_windows_holds_open_is_refused_before_the_work(
    run, tmp_path, stack, monkeypatch
):
    options, replace = {"INPUT": stack, "LOADINGS": tmp_path / "l.tif"}, os.replace
    run("sata", **options)

    def as_on_windows(source, target):
        if options["LOADINGS"] in (Path(source), Path(target)):
            raise PermissionError(13, "The file is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    feedback = Feedback()
    assert "Remove its layer" in run.refusal("sata", "", feedback, **options)
    assert feedback.progress() == 0


def test_a_refusal_leaves_no_new_folder(run, tmp_path):
    short = write_nc(tmp_path / "a.nc", climate()[:1])
    assert "Too few" in run.refusal("sata", INPUT=short, LOADINGS=tmp_path / "a" / "b" / "l.tif")
