"""That sheets of synthetic results neither lose nor misplace what a reader needs."""

from pathlib import Path

import numpy as np
import pytest

from support.fields import climate
from support.files import write_index, write_tif
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.gis.read.stack import RasterSource

AUSTRALIA = (110, 5, 0, -10, 0, -5)


def source(path):
    return RasterSource(str(path), Path(path).stem)


def sheet_of(path, **options):
    return make_sheet(source(path), SheetOptions(**options))


@pytest.fixture
def given(tmp_path):
    """Rain of 1990 to 2019, whose north follows an index that peaks in late 1997."""
    rng = np.random.default_rng(0)
    index = np.repeat(rng.permutation([2.0] * 8 + [-2.0] * 6 + [0.0] * 16), 12)
    index += 0.01 * rng.normal(size=360)
    index[7 * 12 + 8 : 8 * 12 + 2] = 4
    values = 20 + rng.normal(size=(360, 6, 9))
    values[:, :2] += index[:, None, None]
    values[:, -1] -= index[:, None]
    stack = write_tif(tmp_path / "rain.tif", values, AUSTRALIA)
    return {"INPUT": stack, "INDEX": write_index(tmp_path / "i.csv", {"wet": index})}


def test_qgis_process_keeps_the_style_of_a_vector_result(run, installed, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate())
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    regions = tmp_path / "regions.shp"
    run("correlationsom", "REGIONS", INPUT=stack, REGION_POLYGONS=regions, **small)
    centres = tmp_path / "centres.gpkg"
    run("sata", "LOADINGS", INPUT=stack, CENTRES=centres, COUNT=1, RESAMPLES=0)
    installed.run("mapsheet", INPUT=regions, OVERLAY=[centres], OUTPUT=tmp_path / "a.svg")
    page = (tmp_path / "a.svg").read_text("utf-8")
    expected = ("Cluster 1", "Warning:", "in phase")
    assert [words for words in expected if words not in page] == []
