"""A run never changes anything that an input is made of, however indirectly."""

import shutil

import numpy as np
import pytest
from build_models import Example, Step, build
from osgeo import gdal
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from support.fields import climate
from support.files import read, write_index, write_shapes, write_tif
from support.packages import AREA, package, sizes, tables, translate
from support.running import Feedback

pytestmark = pytest.mark.usefixtures("either_gdal")


def vector_vrt(path, source, layer):
    path.write_text(
        f"<OGRVRTDataSource><OGRVRTLayer name='{layer}'><SrcDataSource relativeToVRT='1'>"
        f"{source.name}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    return path


def land(folder, name, driver):
    ones = write_tif(folder / "ones.tif", np.ones((6, 12), np.uint8), names=None)
    return translate(folder / name, ones, format=driver)


@pytest.mark.parametrize("parameter", ["INPUT", "MASK", "REFERENCE"])
def test_the_source_of_a_nested_vrt_is_an_input(run, tmp_path, stack, parameter):
    inner = translate(tmp_path / "inner.vrt", source := shutil.copy(stack, tmp_path / "s.tif"))
    gdal.BuildVRT(str(tmp_path / "outer.vrt"), [str(inner)]).FlushCache()
    options = {"INPUT": stack, "REFERENCE": stack, parameter: tmp_path / "outer.vrt"}
    feedback = Feedback()
    assert "would overwrite the input" in run.refusal(
        "regrid", "", feedback, OUTPUT=source, **options
    )
    assert feedback.progress() == 0


@pytest.mark.parametrize(
    "mask",
    [
        lambda f: f"{package(f)}|layername=mask",
        lambda f: f"{package(f)}|layerid=1",
        lambda f: f"{package(f)}|layername=mask|subset=name = 'a'",
        lambda f: QgsVectorLayer(f"{package(f)}|layerid=1", "m"),
        lambda f: vector_vrt(f / "m.vrt", package(f), "mask"),
        lambda f: QgsVectorLayer(
            f"?layer=ogr:{write_shapes(f / 'proj.gpkg', AREA, layer='mask')}:m", "v", "virtual"
        ),
    ],
)
def test_a_geopackage_input_keeps_its_table_and_takes_a_new_one(run, tmp_path, stack, mask):
    options, file = {"INPUT": stack, "COUNT": 2, "MASK": mask(tmp_path)}, tmp_path / "proj.gpkg"
    before = tables(file)
    for output in (file, f"{file}|layername=MASK", f"ogr:dbname='{file}' table=\"mask\" (geom)"):
        with pytest.raises(QgsProcessingException, match="would overwrite the input"):
            run("sata", CENTRES=output, **options)
    run("sata", SUMMARY=f"{file}|layername=new", **options)
    assert sizes(file)["new"] == 2 and tables(file).items() >= before.items()


def test_a_raster_in_a_geopackage_stays(run, tmp_path, stack):
    file = land(tmp_path, "land.gpkg", "GPKG")
    assert "overwrite the input" in run.refusal("sata", INPUT=stack, MASK=file, SUMMARY=file)
    assert "not a plain table" in run.refusal("sata", INPUT=stack, SUMMARY=file)
    run("sata", INPUT=stack, MASK=file, COUNT=2, SUMMARY=f"{file}|layername=summary")
    assert read(file).values[0].min() == 1 and sizes(file) == {"summary": 2}


def test_joined_and_appended_layers(run, tmp_path, stack, project):
    files = [write_index(tmp_path / f"{name}.csv", {name: climate()[:, 0, 0]}) for name in "AB"]
    index, joined = (project.addMapLayer(QgsVectorLayer(str(file), file.stem)) for file in files)
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(joined)
    join.setJoinFieldName("date")
    join.setTargetFieldName("date")
    index.addJoin(join)
    append = QgsProcessingOutputLayerDefinition(index.id(), project)
    append.setRemappingDefinition(QgsRemappingSinkDefinition())
    for output in (files[1], append):
        assert "overwrite the input" in run.refusal("classifyevents", INDEX=index, OUTPUT=output)


def test_sidecars_of_inputs_and_of_neighbours_stay(run, tmp_path, stack):
    mask, shapes = land(tmp_path, "land.bil", "EHdr"), write_shapes(tmp_path / "m.shp", AREA)
    for options in (
        {"MASK": mask, "CENTRES": tmp_path / "land.shp"},
        {"MASK": shapes, "REPORT": tmp_path / "m.dbf"},
        {"EXTENT": shapes, "CENTRES": shapes},
        {"REPORT": tmp_path / "in.tif.aux.xml"},
    ):
        assert "would overwrite the input" in run.refusal("sata", INPUT=stack, **options)
    assert "land.bil" in run.refusal("sata", INPUT=stack, CENTRES=tmp_path / "land.shp")
    (tmp_path / "m.qix").write_text("index")
    run("sata", INPUT=stack, LOADINGS=tmp_path / "m.tif", CENTRES=tmp_path / "in.shp")
    assert (tmp_path / "m.qix").read_text() == "index"
    assert not list(tmp_path.glob("*.qml"))


@pytest.mark.parametrize("origin", ["anomalies.INPUT", "extendedsata.INPUTS"])
def test_a_later_step_cannot_overwrite_a_models_input(run, stack, project, origin):
    name, before = origin.split(".")[1], stack.read_bytes()
    steps = [
        Step("first", "buildstack", "First", {"LAYERS": f"@{name}"}),
        Step("second", "anomalies", "Second", {"INPUT": "@first.OUTPUT"}, {"OUTPUT": "Out"}),
    ]
    model = build(Example("", "m", "", {name: origin}, steps))
    for output in (stack.with_name("other.tif"), stack):
        given = {name: [str(stack)] if name == "INPUTS" else str(stack), "second:Out": str(output)}
        (context := QgsProcessingContext()).setProject(project)
        assert model.run(given, context, Feedback())[1] == (output != stack)
    assert stack.read_bytes() == before
