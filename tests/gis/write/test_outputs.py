"""A run changes only the files and layers that the user named, with their own sidecars."""

import stat
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from osgeo import ogr
from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from support.fields import climate
from support.files import read, write_index
from support.packages import package, sizes, tables
from support.running import Feedback

pytestmark = pytest.mark.usefixtures("either_gdal")


def test_a_geopackage_keeps_its_other_layers(run, tmp_path, stack, project):
    file, options = package(tmp_path), {"INPUT": stack, "TOP_PERCENT": 0.01}
    before, loaded = tables(file), QgsProcessingOutputLayerDefinition(str(file), project)
    for count in (3, 2):
        result = run("sata", COUNT=count, SUMMARY=loaded, CENTRES=f"{file}|layername=c", **options)
        assert sizes(file) == {"roads": 1, "mask": 1, "proj": count, "c": count}
    assert tables(file).items() >= before.items()
    assert result == {"SUMMARY": f"{file}|layername=proj", "CENTRES": f"{file}|layername=c"}
    assert list(run.context.layersToLoadOnCompletion()) == [result["SUMMARY"]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.tif", "proj.gpkg"]
    centres = QgsVectorLayer(result["CENTRES"], "c")
    assert centres.crs().authid() == "EPSG:4326" and int(centres.hasSpatialIndex()) == 2


def test_several_outputs_share_a_new_geopackage(run, tmp_path, stack):
    file = tmp_path / "new.gpkg"
    outputs = {"SUMMARY": file, "COMPONENTS": f"ogr:dbname='{file}' table=\"series\""}
    assert "its own file or table" in run.refusal("sata", INPUT=stack, CENTRES=file, **outputs)
    result = run("sata", INPUT=stack, COUNT=2, **outputs)
    assert sizes(file) == {"new": 2, "series": 96}
    assert QgsVectorLayer(result["SUMMARY"], "s").featureCount() == 2


def test_only_a_geopackage_takes_a_layer(run, tmp_path, stack):
    book = ogr.GetDriverByName("XLSX").CreateDataSource(str(tmp_path / "book.xlsx"))
    for name in "ab":
        sheet = book.CreateLayer(name)
        sheet.CreateField(ogr.FieldDefn("x"))
        row = ogr.Feature(sheet.GetLayerDefn())
        row.SetField("x", "1")
        sheet.CreateFeature(row)
    del book
    assert "other sheets" in run.refusal("sata", INPUT=stack, SUMMARY=tmp_path / "book.xlsx")
    assert "GeoPackage" in run.refusal("sata", INPUT=stack, SUMMARY=tmp_path / "a.csv|layername=b")


def test_a_further_raster_replaces_only_its_own_earlier_self(run, tmp_path, stack):
    options = {"INPUTS": [stack, stack], "NAMES": "sst,rain", "LOADINGS": tmp_path / "out.tif"}
    run("sata", INPUT=stack, LOADINGS=tmp_path / "out.tif", RESIDUALS=tmp_path / "out_rain.tif")
    feedback = Feedback()
    assert "did not name" in run.refusal("extendedsata", "", feedback, **options)
    assert feedback.progress() == 0
    (tmp_path / "out_rain.tif").unlink()
    for count in (1, 2):
        run("extendedsata", COUNT=count, **options)
        assert len(read(tmp_path / "out_rain.tif").names) == count
        (tmp_path / "out.tif").unlink()


@pytest.mark.parametrize("suffix", [".img", ".asc", ".rst", ".vrt", ".nc", ".TIFF"])
def test_another_layers_style_stays(run, tmp_path, stack, suffix):
    (tmp_path / f"x{suffix}").write_text("a layer")
    run("sata", INPUT=stack, LOADINGS=tmp_path / "x.tif")
    assert not (tmp_path / "x.qml").exists()
    (tmp_path / "x.qml").write_text("mine")
    run("sata", INPUT=stack, LOADINGS=tmp_path / "x.tif")
    assert (tmp_path / "x.qml").read_text() == "mine"


def test_a_rerun_renews_its_own_style(run, tmp_path, stack):
    run("anomalies", INPUT=stack, OUTPUT=tmp_path / "x.tif", PREPROCESS="none")
    run("sata", INPUT=stack, CENTRES=tmp_path / "x.gpkg")
    run("sata", INPUT=stack, LOADINGS=tmp_path / "x.tif")
    assert QgsRasterLayer(str(tmp_path / "x.tif"), "x").renderer().classificationMin() == -1


@pytest.mark.parametrize("suffix", ["gpkg", "csv", "geojson", "xlsx"])
@pytest.mark.parametrize("in_project", [True, False])
def test_a_rerun_into_an_open_table_is_what_later_runs_read(
    run, tmp_path, stack, project, suffix, in_project
):
    file, values = tmp_path / f"index.{suffix}", climate()
    run("importindex", FILE=write_index(tmp_path / "a.csv", {"A": values[:, 0, 0]}), OUTPUT=file)
    layer = QgsVectorLayer(str(file), "index")
    assert len(list(layer.getFeatures())) == 96
    if in_project:
        project.addMapLayer(layer)
    newer = write_index(tmp_path / "b.csv", {"B": values[:60, 3, 3], "C": values[:60, 4, 4]})
    run("importindex", FILE=newer, OUTPUT=file)
    for index in (layer, file):
        r = read(run("correlate", "R", INPUT=stack, INDEX=index, PREPROCESS="none")["R"])
        assert r.names == ["B", "C"] and r.values[0, 3, 3] == pytest.approx(1)
    if in_project:
        assert [float(row["B"]) for row in layer.getFeatures()] == pytest.approx(values[:60, 3, 3])


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_a_rerun_into_open_polygons_is_what_later_runs_read(run, tmp_path, stack, project, suffix):
    options = {"INPUT": stack, "ROWS": 2, "COLUMNS": 3, "REGION_POLYGONS": tmp_path / f"r.{suffix}"}
    layer = QgsVectorLayer(run("correlationsom", CLUSTERS=2, **options)["REGION_POLYGONS"], "r")
    sites = {"INPUT": stack, "SITES": project.addMapLayer(layer)}
    assert run("profile", "OUTPUT", **sites).series("OUTPUT").shape == (96, 2)
    run("correlationsom", CLUSTERS=4, **options)
    assert run("profile", "OUTPUT", **sites).series("OUTPUT").shape == (96, 4)


def test_a_rerun_onto_an_open_raster_renews_its_layer(run, tmp_path, stack, project):
    options = {"INPUT": stack, "OUTPUT": tmp_path / "out.tif"}
    layer = project.addMapLayer(
        QgsRasterLayer(run("regrid", CELL_SIZE=30, **options)["OUTPUT"], "a")
    )
    run("regrid", CELL_SIZE=2e6, CRS="ESRI:54009", **options)
    again = read(run("buildstack", "OUTPUT", LAYERS=[layer])["OUTPUT"])
    assert layer.crs().authid() == "ESRI:54009" and layer.width() == 20
    assert_array_equal(again.values, read(options["OUTPUT"]).values)
    assert layer.renderer().type() == "singlebandpseudocolor"


def test_outputs_get_the_permissions_of_their_destination(run, tmp_path, stack):
    modes, path = set(), tmp_path / "l.tif"

    class Watching(Feedback):
        def pushInfo(self, _):
            modes.update(stat.S_IMODE(one.stat().st_mode) for one in tmp_path.glob(".teleconnect*"))

    run("sata", "", Watching(), INPUT=stack, LOADINGS=path)
    (tmp_path / "plain").mkdir()
    assert modes == {stat.S_IMODE((tmp_path / "plain").stat().st_mode)}
    path.chmod(0o660)
    run("sata", INPUT=stack, LOADINGS=path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o660


def test_qgis_loads_the_file_that_was_written_whatever_ending_it_proposed(run, stack, project):
    proposed = QgsProcessingUtils.generateTempFilename("OUTPUT.vrt")
    for value in (proposed, QgsProcessing.TEMPORARY_OUTPUT):
        result = run(
            "anomalies", INPUT=stack, OUTPUT=QgsProcessingOutputLayerDefinition(value, project)
        )
        assert list(run.context.layersToLoadOnCompletion()) == [result["OUTPUT"]]
        assert read(result["OUTPUT"]).values.shape == (96, 6, 12)


def test_a_geopackages_bare_path_stays_with_the_table_written_to_it(
    run, installed, tmp_path, stack
):
    file, values = tmp_path / "pr.gpkg", climate()
    for name, output in (("A", file), ("B", f"{file}|layername=other"), ("C", file)):
        index = write_index(tmp_path / "i.csv", {name: values[:, 0, 0]})
        run("importindex", FILE=index, OUTPUT=output)
    for index in (file, QgsVectorLayer(str(file), "pr")):
        assert read(run("correlate", "R", INPUT=stack, INDEX=index)["R"]).names == ["C"]
    assert read(
        installed.run("correlate", INPUT=stack, INDEX=file, R=tmp_path / "r.tif")["R"]
    ).names == ["C"]


def test_a_report_keeps_a_name_that_the_style_would_have(run, tmp_path, stack):
    result = run(
        "eof", INPUT=stack, COUNT=1, LOADINGS=tmp_path / "o.tif", REPORT=tmp_path / "o.qml"
    )
    assert Path(result["REPORT"]).read_text("utf-8").startswith("<!DOCTYPE html")
