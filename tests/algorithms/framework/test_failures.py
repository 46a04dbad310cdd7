"""Whatever goes wrong, inputs and earlier outputs stay, and nothing is half-written."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from osgeo import gdal
from qgis.core import QgsProcessingUtils

from support import jobs
from support.fields import climate
from support.files import box, read, write_index, write_nc, write_shapes, write_tif
from support.running import Feedback, disk_full_after
from teleconnect.core.runtime import limits
from teleconnect.core.runtime.progress import Progress

pytestmark = pytest.mark.usefixtures("either_gdal")


class CancelAt(Feedback):
    """Cancels at the given check for a cancel, and counts the checks."""

    def __init__(self, check):
        super().__init__()
        self.check, self.checks = check, 0

    def isCanceled(self):
        self.checks += 1
        return self.checks > self.check


def open_scratch_files():
    folder, links = QgsProcessingUtils.tempFolder(), Path("/proc/self/fd")
    targets = [os.path.realpath(link) for link in links.iterdir()] if links.is_dir() else []
    return [target for target in targets if target.startswith(folder) and "deleted" in target]


@pytest.mark.parametrize("algorithm", jobs.IDS)
def test_a_cancel_at_any_stage_leaves_everything_as_it_was(run, monkeypatch, algorithm):
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "0.1")
    # It checks as often as its thread is slow, and two runs must count alike.
    monkeypatch.setattr(Progress, "wait_for", lambda progress, work: progress.check() or work())
    outputs, parameters = jobs.job(run, algorithm)
    counter = CancelAt(np.inf)
    earlier = run(algorithm, outputs, counter, **parameters)
    targets = {name: earlier[name] for name in outputs.split() if name in earlier}
    for check in {*np.geomspace(1, counter.checks, 7).astype(int) - 1, counter.checks - 1}:
        assert "cancelled" in run.refusal(
            algorithm, feedback=CancelAt(check), **parameters, **targets
        )
    assert open_scratch_files() == []


def test_free_space_is_checked_first_and_a_full_scratch_disk_is_reported(
    run, tmp_path, monkeypatch
):
    stack = write_tif(tmp_path / "in.tif", climate())
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "0.01")
    with disk_full_after(20_000):
        assert "scratch file cannot be written" in run.refusal("sata", "SUMMARY", INPUT=stack)
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "MB free" in run.refusal("sata", "SUMMARY", INPUT=stack)
    monkeypatch.delenv("TELECONNECT_MEMORY_MB")
    assert "MB free" in run.refusal("anomalies", "OUTPUT", INPUT=stack)


def test_a_read_only_folder_is_refused_before_any_work(run, tmp_path):
    stack, user = write_tif(tmp_path / "in.tif", climate()), os.geteuid()
    run("sata", "SUMMARY", INPUT=stack)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            with pytest.raises(Exception, match="a folder that you can write to"):
                run("sampledata", SST=f"{folder}/out.tif")
        finally:
            os.seteuid(user)
        assert os.listdir(folder) == []


def damaged(path, how):
    content = bytearray(path.read_bytes())
    if how == "garbled":
        content[len(content) // 2 : len(content) // 2 + 400] = b"\xff" * 400
    path.write_bytes(content if how == "garbled" else content[: int(len(content) * how)])
    return path


def converted(folder, file, driver):
    gdal.Translate(
        str(folder / file), str(write_tif(folder / "source.tif", climate())), format=driver
    )
    return folder / file


@pytest.mark.parametrize(
    ("write", "how"),
    [
        (lambda f: converted(f, "a.tif", "GTiff"), 0.7),
        (lambda f: converted(f, "a.tif", "GTiff"), 0.001),
        (lambda f: converted(f, "a.img", "ENVI"), 0.9),
        (lambda f: converted(f, "a.grb2", "GRIB"), 0.9),
        (
            lambda f: write_tif(f / "a.tif", climate(), compress="deflate", interleave="band"),
            "garbled",
        ),
        (lambda f: write_nc(f / "a.nc", climate(), kind="NETCDF3_CLASSIC"), 0.9995),
        (lambda f: write_nc(f / "a.nc", climate(), kind="NETCDF3_64BIT_OFFSET"), 0.5),
        (lambda f: write_nc(f / "a.nc", climate()), 0.8),
        (lambda f: write_nc(f / "a.nc", climate(0, 96, 30, 30), zlib=True), "garbled"),
    ],
)
def test_a_damaged_input_is_never_read_as_zeros(run, tmp_path, write, how):
    stack = damaged(write(tmp_path), how)
    assert "download it again" in run.refusal("anomalies", "OUTPUT", INPUT=stack, FIRST_DATE="1990")


def test_no_output_may_replace_an_input(run, tmp_path):
    stack, index = (
        write_tif(tmp_path / "in.tif", climate()),
        write_index(tmp_path / "i.csv", {"A": np.arange(96.0)}),
    )
    mask = write_shapes(tmp_path / "m.gpkg", {"a": box(-90, 90, -60, 60)})
    (tmp_path / "link.tif").symlink_to(stack)
    gdal.BuildVRT(str(tmp_path / "in.vrt"), [str(stack)]).FlushCache()
    for options in (
        {"LOADINGS": stack},
        {"LOADINGS": tmp_path / "link.tif"},
        {"LOADINGS": stack, "INPUT": tmp_path / "in.vrt"},
        {"COMPONENTS": index, "INDICES": [index]},
        {"CENTRES": mask, "MASK": mask},
        {"CENTRES": f"ogr:dbname='{mask}' table=\"m\" (geom)", "MASK": mask},
    ):
        assert "would overwrite the input" in run.refusal("sata", **{"INPUT": stack, **options})
    (folder := tmp_path / "months").mkdir()
    files = [write_tif(folder / f"t{n}.tif", climate()[n], names=None) for n in range(3)]
    assert "would overwrite the input" in run.refusal("buildstack", SOURCE=folder, OUTPUT=files[1])
    assert "its own file" in run.refusal(
        "sata", INPUT=stack, LOADINGS=tmp_path / "a.tif", RESIDUALS=tmp_path / "a.tif"
    )


def test_a_rerun_drops_the_old_files_statistics(run, tmp_path):
    options = {"INPUT": write_tif(tmp_path / "in.tif", climate()), "OUTPUT": tmp_path / "out.tif"}
    run("anomalies", PREPROCESS="none", **options)
    gdal.Info(str(tmp_path / "out.tif"), stats=True)
    run("anomalies", **options)
    with rasterio.open(tmp_path / "out.tif") as file:
        assert "STATISTICS_MEAN" not in file.tags(1)
    assert abs(read(tmp_path / "out.tif").values.mean()) < 1e-6


@pytest.mark.parametrize(
    ("limit", "algorithm"),
    [
        ("DATES", "sata"),
        ("CELLS", "sata"),
        ("SOM_DATES", "correlationsom"),
        ("TELECONNECTIVITY_CELLS", "teleconnectivity"),
        ("TABLE_ROWS", "correlate"),
        ("TABLE_BYTES", "correlate"),
    ],
)
def test_input_past_a_limit_is_refused_before_it_is_read(run, monkeypatch, limit, algorithm):
    outputs, parameters = jobs.job(run, algorithm)
    monkeypatch.setattr(limits, limit, 50)
    feedback = Feedback()
    assert "past the limit of 50" in run.refusal(
        algorithm, outputs, feedback=feedback, **parameters
    )
    assert feedback.progress() == 0


@pytest.mark.parametrize("package", ["scipy", "matplotlib"])
def test_a_missing_package_is_named(run, monkeypatch, package):
    outputs, parameters = jobs.job(run, "sata")
    for name in [
        name for name in sys.modules if name.startswith((package, "teleconnect.reports."))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    assert f"python3-{package}" in run.refusal("sata", outputs, **parameters)
