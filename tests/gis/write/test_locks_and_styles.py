"""A locked GeoPackage is called so, and no text breaks a style."""

import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from qgis.core import QgsProcessingException

from support.fields import climate
from support.files import box, write_index, write_nc, write_shapes
from teleconnect.gis.gdal_calls import configured


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_geopackage_is_not_blamed_on_the_disk(run, tmp_path, lock):
    index = write_index(tmp_path / "index.csv", {"A": climate()[:, 0, 0]})
    package = write_shapes(tmp_path / "work.gpkg", {"a": box(0, 1, 0, 1)})
    with closing(sqlite3.connect(package)) as other, configured(SQLITE_BUSY_TIMEOUT="10"):
        other.execute(f"BEGIN {lock}")
        with pytest.raises(QgsProcessingException, match="is locked, as") as refusal:
            run("importindex", FILE=index, OUTPUT=f"{package}|layername=index")
    assert "disk" not in str(refusal.value).replace(str(tmp_path), "")


def test_control_characters_leave_a_style_readable(run, tmp_path):
    stack = write_nc(tmp_path / "a.nc", climate(), attributes={"units": "K\x01\x1b\r"})
    result = run("anomalies", "OUTPUT", INPUT=stack)
    style = ElementTree.parse(Path(result["OUTPUT"]).with_suffix(".qml"))
    assert any(item.get("label").endswith(" K") for item in style.iter("item"))


def test_control_characters_in_any_label_are_left_out(qgis):
    from teleconnect.algorithms.framework import styles

    qml = styles.vector_qml(styles.stipple_renderer(["a\x02\x00b\uffff"]), "run")
    assert [rule.get("label") for rule in ElementTree.fromstring(qml).iter("rule")] == ["ab"]


@pytest.mark.parametrize("suffix", [".log", ".modes", ".svg"])
def test_a_namesake_that_is_no_layer_leaves_a_result_its_style(run, tmp_path, suffix):
    (tmp_path / f"b{suffix}").write_text("")
    run("anomalies", INPUT=write_nc(tmp_path / "a.nc", climate()), OUTPUT=tmp_path / "b.tif")
    assert (tmp_path / "b.qml").is_file()
