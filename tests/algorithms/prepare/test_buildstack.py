import resource

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal

from support.fields import climate
from support.files import months, read, write_nc, write_tif

pytestmark = pytest.mark.usefixtures("either_gdal")

FIELD = climate(dates=24)


def folder_of(tmp_path, names, images=FIELD):
    (folder := tmp_path / "files").mkdir()
    for name, image in zip(names, images):
        write_tif(folder / f"{name}.tif", image, names=None)
    return folder


@pytest.mark.parametrize(
    "names",
    [
        [f"v2.0.1995.{m:02d}" for m in range(1, 13)],
        [f"r1995{m:02d}" for m in range(1, 13)],
        [f"{'zy'[m % 2]}_1995-{m:02d}-15" for m in range(1, 13)],
        [f"A1995{day:03d}" for day in (1, 32, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)],
        [f"t{m}" for m in range(1, 13)],
    ],
)
def test_a_folder_is_ordered_by_date_else_by_number(run, tmp_path, names):
    first = "1995" if names[0] == "t1" else ""
    result = run("buildstack", "OUTPUT", SOURCE=folder_of(tmp_path, names), FIRST_DATE=first)
    assert_array_equal(read(result["OUTPUT"]).values, FIELD[:12])
    assert read(result["OUTPUT"]).names == months(12, 1995)
    assert ".tif, ".join(names) in result.log and "1995-01-01 to 1995-12-01" in result.log


def test_files_with_many_dates_each(run, tmp_path):
    named = folder_of(tmp_path, ["sst_1991", "sst_1990"], [FIELD[12:], FIELD[:12]])
    (dated := tmp_path / "nc").mkdir()
    write_nc(dated / "b.nc", FIELD[:23], time=np.arange(23), units="months since 1990-01-01")
    write_nc(dated / "a.nc", FIELD[23:], time=[15.5], units="days since 1991-12-01")
    for folder in (named, dated):
        out = read(run("buildstack", "OUTPUT", FOLDER=folder)["OUTPUT"])
        assert_array_equal(out.values, FIELD)
        assert out.names == months(24)
    assert "Set STEP" in run.refusal("buildstack", "OUTPUT", FOLDER=named, STEP="day")


def test_undated_layers_keep_the_users_order(run, tmp_path):
    folder = folder_of(tmp_path, "cab")
    out = read(run("buildstack", "OUTPUT", LAYERS=[folder / f"{n}.tif" for n in "cab"])["OUTPUT"])
    assert_array_equal(out.values, FIELD[:3])


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (
            ["a_1995.01", "a_1995.02", "b_1995.02"],
            ["occurs twice", "a_1995.02.tif", "b_1995.02.tif"],
        ),
        (["a_1995.01", "a_1995.02", "mask"], ["but not mask.tif"]),
        (["jan", "feb", "mar"], ["not clear from their names"]),
        (["t1", "t2", "t2 (1)"], ["not one numbered series"]),
        ([], ["holds no rasters"]),
    ],
)
def test_an_unclear_folder_is_refused_by_name(run, tmp_path, names, words):
    message = run.refusal("buildstack", "OUTPUT", SOURCE=folder_of(tmp_path, names))
    assert all(word in message for word in words), message


def test_a_file_on_another_grid_is_refused_by_name(run, tmp_path):
    folder = folder_of(tmp_path, ["t1", "t2"])
    write_tif(folder / "t3.tif", FIELD[0], (-170, 30, 0, 90, 0, -30), None)
    assert "'t3.tif'" in run.refusal("buildstack", "OUTPUT", SOURCE=folder)


def test_a_terrset_group_keeps_its_listed_order(run, tmp_path):
    folder = folder_of(tmp_path, "cab")
    for name in "cab":
        gdal.Translate(str(folder / f"{name}.rst"), str(folder / f"{name}.tif"))
    (folder / "series.rgf").write_bytes(b" 3 \r\nc\r\nA.RST\r\n\r\nb.rst\r\n")
    (folder / "series.tsf").write_bytes(b"private")
    for file in ("series.rgf", "series.tsf"):
        out = read(
            run("buildstack", "OUTPUT", SOURCE=folder / file, FIRST_DATE="1990-01")["OUTPUT"]
        )
        assert_array_equal(out.values, FIELD[:3])
        assert out.names == months(3)
    for text, words in (("3\nc\na\n", "announces 3"), ("2\nc\nd\n", "d.rst is not beside it")):
        (folder / "series.rgf").write_text(text)
        assert words in run.refusal("buildstack", "OUTPUT", SOURCE=folder / "series.rgf")


def test_2000_files_join_under_a_limit_of_256_open_ones(run, tmp_path):
    images = np.arange(2000, dtype=np.int16)[:, None, None] * np.ones((1, 2, 2), np.int16)
    folder, before = (
        folder_of(tmp_path, [f"t{n}" for n in range(2000)], images),
        resource.getrlimit(resource.RLIMIT_NOFILE),
    )
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        result = run("buildstack", "OUTPUT", SOURCE=folder, FIRST_DATE="2000", STEP="day")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert_array_equal(gdal.Open(result["OUTPUT"]).ReadAsArray(), images)
