"""A run changes only what the user named, never an input, and never leaves a damaged file."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from build_models import Example, Step, build
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from support.fields import climate
from support.files import box, read, write_index, write_nc, write_shapes, write_tif
from support.running import Feedback, disk_full_after

pytestmark = pytest.mark.usefixtures("either_gdal")
AREA = {"a": box(-90, 90, -60, 60)}


@pytest.fixture
def stack(tmp_path):
    return write_tif(tmp_path / "in.tif", climate())


def tables(path):
    """Each layer's rows."""
    file = ogr.Open(str(path))
    return {layer.GetName(): [row.items() for row in layer] for layer in file}


def sizes(path):
    return {name: len(rows) for name, rows in tables(path).items()}


def translate(path, source, **options):
    gdal.Translate(str(path), str(source), **options).FlushCache()
    return path


def package(folder):
    write_shapes(folder / "proj.gpkg", AREA, layer="roads")
    return write_shapes(folder / "proj.gpkg", AREA, layer="mask")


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


def test_a_refusal_leaves_no_new_folder(run, tmp_path):
    short = write_nc(tmp_path / "a.nc", climate()[:1])
    assert "Too few" in run.refusal("sata", INPUT=short, LOADINGS=tmp_path / "a" / "b" / "l.tif")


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


def test_a_report_keeps_a_name_that_the_style_would_have(run, tmp_path, stack):
    result = run(
        "eof", INPUT=stack, COUNT=1, LOADINGS=tmp_path / "o.tif", REPORT=tmp_path / "o.qml"
    )
    assert Path(result["REPORT"]).read_text("utf-8").startswith("<!DOCTYPE html")
