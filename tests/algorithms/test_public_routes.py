"""Whole routes on public data, through qgis_process."""

import shutil

import numpy as np
import pytest
from osgeo import ogr

from support.files import box, read, write_shapes, write_tif
from support.places import moved
from support.running import Result

PACIFIC, Z500 = "sst/oisst_pacific_undated.tif", "pressure/z500_global.nc"


@pytest.fixture
def data(data, tmp_path):
    """Copies, since qgis_process saves statistics beside the files that it opens."""
    for file in (
        PACIFIC,
        Z500,
        "sst/ersst_global_2010-2020.nc",
        "pressure/z200_global.nc",
        "indices/oni.data",
        "formats/era5_levels_members.grib",
    ):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(data / file, tmp_path / file)
    return tmp_path


def test_the_sata_papers_route_through_mollweide(installed, data, tmp_path):
    sst = data / "sst/ersst_global_2010-2020.nc"
    installed.run("anomalies", INPUT=sst, OUTPUT=tmp_path / "a.tif")
    options = {"CRS": "ESRI:54009", "CELL_SIZE": 100000, "OUTPUT": tmp_path / "m.tif"}
    installed.run("regrid", INPUT=tmp_path / "a.tif", **options)
    first = [
        Result(installed.run("sata", INPUT=stack, COMPONENTS=tmp_path / "c.csv")).column(
            "COMPONENTS", "SC1"
        )
        for stack in (tmp_path / "m.tif", sst)
    ]
    assert np.corrcoef(first)[0, 1] > 0.95


def test_eomsap_keeps_the_whole_pacific_on_a_global_grid(installed, data, tmp_path):
    result = installed.run(
        "eomsap",
        INPUTS=[data / PACIFIC, data / "pressure/z200_global.nc"],
        NAMES="sst,z200",
        INDEX=data / "indices/oni.data",
        FIRST_DATE="1982-01",
        CONFIDENCE_MAPS=tmp_path / "c.tif",
        PATTERNS=tmp_path / "p.csv",
    )
    rows = Result(result).rows("PATTERNS")
    (warm,) = [row for row in rows if (row["event"], row["pattern"]) == ("1", "sst[+1]")]
    assert read(result["CONFIDENCE_MAPS"]).at(-145, 0)[int(warm["band"]) - 1] > 80


def test_the_pacific_on_a_global_grid(run, data):
    result = run("regrid", "OUTPUT", INPUT=data / PACIFIC, REFERENCE=data / Z500)
    out = read(result["OUTPUT"])
    assert np.isfinite(out.values[0]).sum() == 57 * 13 and np.isnan(out.at(0, 0)).all()
    assert (np.ptp(out.values, axis=0) > 0).sum() == 708


@pytest.mark.parametrize("crs", ["ESRI:54009", "EPSG:8857", "EPSG:6933", "EPSG:6931"])
def test_a_pole_centred_globe_fills_an_equal_area_map(run, data, crs):
    options = {"CRS": crs, "CELL_SIZE": 1e5, "END": "1981-02"}
    out = read(run("regrid", "OUTPUT", INPUT=data / Z500, **options)["OUTPUT"])
    assert np.isfinite(out.values[0]).sum() == pytest.approx(51_050, rel=0.006)
    assert np.nanmin(out.values) > 4500


def test_a_polygon_saved_in_utm(run, data, tmp_path):
    outline = ogr.CreateGeometryFromWkt(box(31, 44, -11, 6))
    outline.Segmentize(0.1)
    ring = moved(
        "EPSG:4326", "EPSG:32737", *np.transpose(outline.GetGeometryRef(0).GetPoints())[:2]
    )
    wkt = f"POLYGON(({','.join(f'{x} {y}' for x, y in ring.T)}))"
    utm = write_shapes(tmp_path / "utm.gpkg", {"a": wkt}, 32737)
    fine = write_tif(tmp_path / "a.tif", np.ones((720, 1440)), (-180, 0.25, 0, 90, 0, -0.25))
    for stack, cells in ((data / Z500, 35), (fine, 3536)):
        out = read(run("buildstack", "OUTPUT", SOURCE=stack, MASK=utm)["OUTPUT"])
        assert np.isfinite(out.values[0]).sum() == cells


def test_the_sample_grib_gives_valid_json(installed, data, tmp_path):
    options = {"VARIABLE": "T", "SELECT": "level=500,member=0", "OUTPUT": tmp_path / "t.tif"}
    grib = data / "formats/era5_levels_members.grib"
    assert len(read(installed.run("buildstack", SOURCE=grib, **options)["OUTPUT"]).names) == 4
