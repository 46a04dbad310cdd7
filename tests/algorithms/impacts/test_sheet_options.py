"""Series, ranges, captions, contours, borders, marks and vector layers on synthetic sheets."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer

from support.fields import climate
from support.files import box, read, write_index, write_shapes, write_tif
from teleconnect.algorithms.framework.layers import shapes_of
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.gis.geometry.crs import transform, wgs84
from teleconnect.gis.read.stack import RasterSource
from teleconnect.gis.read.tables import TableSource
from teleconnect.gis.read.vectors import layer_name, read_shapes
from teleconnect.maps.drawing_parts import Polygons, Tags
from teleconnect.maps.page_plan import plan_page
from teleconnect.reports.lettering import Lettering
from teleconnect.reports.sheet_drawing import preview_png
from teleconnect.results import colours

GLOBE = (0, 10, 0, 90, 0, -10)
AUSTRALIA = (110, 5, 0, -10, 0, -5)


def source(path):
    path = str(path)
    if path.endswith(".gpkg"):
        return read_shapes(path, layer_name(path), Path(path).stem)
    return RasterSource(path, Path(path).stem)


def sheet_of(path, **options):
    return make_sheet(source(path), SheetOptions(**options))


def written(run, result, **options):
    path = run.folder / "sheet.svg"
    run("mapsheet", INPUT=result, OUTPUT=path, **options)
    return [one.text for one in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def noise(tmp_path, place, shape, name="map"):
    values = np.random.default_rng(0).normal(size=shape)
    return write_tif(tmp_path / f"{name}.tif", values, place, None)


@pytest.fixture
def led(tmp_path):
    """A stack whose north falls two months after an index rises."""
    rng = np.random.default_rng(0)
    index = rng.normal(size=122)
    values = rng.normal(size=(120, 6, 12))
    values[:, :3] -= 4 * index[:120, None, None]
    stack = write_tif(tmp_path / "a.tif", values, AUSTRALIA)
    table = write_index(tmp_path / "i.csv", {"early": index[2:]})
    return {"INPUT": stack, "INDICES": [table], "COUNT": 2, "RESAMPLES": 0}


@pytest.mark.parametrize("method", ["sata", "eof", "eot"])
def test_a_component_has_its_series_and_its_index(run, led, method):
    result = run(method, "LOADINGS COMPONENTS SUMMARY", **led)
    plots = [panel.plot for panel in sheet_of(result["LOADINGS"]).panels]
    series = np.column_stack([plot.values for plot in plots])
    np.testing.assert_allclose(series, result.series("COMPONENTS"), rtol=1e-5)

    r = result.column("SUMMARY", "match_r")[0]
    first = plots[0]
    shared = ~np.isnan(first.index)
    assert np.corrcoef(first.index[shared], first.values[shared])[0, 1] == pytest.approx(abs(r))
    assert "2 months earlier" in first.index_label and f"{abs(r):.2f}" in first.index_label
    assert ("inverted" in first.index_label) == (r < 0)
    assert first.label in written(run, result["LOADINGS"])
    assert first.label not in written(run, result["LOADINGS"], SERIES=False)


def test_each_field_of_coupled_modes_has_its_own_series(run, led, tmp_path):
    values = read(led["INPUT"]).values
    other = write_tif(tmp_path / "b.tif", climate(dates=120) + values.mean((1, 2), keepdims=True))
    outputs = "LOADINGS RESPONSE_LOADINGS COMPONENTS"
    result = run("coupled", outputs, INPUT=led["INPUT"], RESPONSE=other, COUNT=1, RESAMPLES=0)
    for output, expected in zip(outputs.split(), result.series("COMPONENTS").T):
        plot = sheet_of(result[output]).panels[0].plot
        np.testing.assert_allclose(plot.values, expected, rtol=1e-5)
        assert "of the other field, r = " in plot.index_label


def test_projected_series_go_under_the_maps_of_their_modes(run, led, tmp_path):
    result = run("eof", "LOADINGS MODES", **led)
    new = write_tif(tmp_path / "new.tif", read(led["INPUT"]).values[:36], AUSTRALIA)
    projected = run("project", "OUTPUT", MODES=result["MODES"], INPUT=new)
    table = TableSource("new", projected["OUTPUT"])
    (panel,) = sheet_of(result["LOADINGS"], bands="2", series_table=table).panels
    np.testing.assert_allclose(panel.plot.values, projected.series("OUTPUT")[:, 1])
    foreign = write_index(tmp_path / "x.csv", {"oni": np.arange(9.0), "soi": -np.arange(9.0)})
    refusal = run.refusal("mapsheet", "OUTPUT", INPUT=result["LOADINGS"], SERIES_TABLE=foreign)
    assert "none is named as a band" in refusal


@pytest.mark.parametrize("text", ["-0.5, 0.5", "−0.5 to 0.5", "0.5"])
def test_a_range_has_pointed_ends_and_a_neutral_class(tmp_path, text):
    look = sheet_of(noise(tmp_path, AUSTRALIA, (6, 9)), range=text).look
    assert look.open and (look.values[1], look.values[-2]) == (-0.5, 0.5)
    assert look.colours[np.searchsorted(look.values[1:-1], 0.01)] == colours.NEUTRAL


@pytest.mark.parametrize(
    ("typed", "captions"),
    [
        ("$a$ <b>;;c", ["(a) $a$ <b>", "(b) Band 2", "(c) c"]),
        ("wet; warm | dry", ["(a) wet; warm", "(b) dry", "(c) Band 3"]),
    ],
)
def test_captions_stay_as_typed(run, tmp_path, typed, captions):
    raster = noise(tmp_path, AUSTRALIA, (3, 6, 9))
    assert set(captions) <= set(written(run, raster, CAPTIONS=typed))


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize("scale", [1, 1e-8])
def test_contours_lie_where_their_values_are_and_cross_the_grids_edge(tmp_path, west, scale):
    lon, lat = np.meshgrid(west + 1 + 2 * np.arange(180), 89 - 2 * np.arange(90))
    field = scale * (lat + 10 * np.sin(np.radians(lon)))
    second = write_tif(tmp_path / "height.tif", field, (west, 2, 0, 90, 0, -2), None)
    raster = noise(tmp_path, GLOBE, (18, 36))
    sheet = sheet_of(raster, contours=source(second), contour_interval=40 * scale)
    contours = sheet.panels[0].contours
    assert [contour.lines.dashed for contour in contours] == [True, True, False, False, False]
    for level, contour in zip((-40, 0, 40), contours[1:]):
        x, y = contour.lines.points.T
        assert np.nanmax(np.abs(y + 10 * np.sin(np.radians(x)) - level)) < 0.05
        assert np.nansum(np.abs(np.diff(x))) == pytest.approx(360, abs=0.5)
    assert sheet.keys[-1].label.startswith("height: every 4" if scale == 1 else "height: every")

    (placed,) = plan_page(sheet, "A4", Lettering(sheet.texts)).panels
    (tags,) = [part for part in placed.overlays[-1].parts if isinstance(part, Tags)]
    assert {contour.label for contour in contours[1:4]} <= set(tags.texts)


def test_contours_of_a_projected_grid_and_of_each_panels_own_band(tmp_path):
    northings = np.repeat(-1.2e6 - 4e5 * np.arange(9), 10).reshape(9, 10)
    place = (-2e6, 4e5, 0, -1e6, 0, -4e5)
    bands = np.array([northings, northings + 5e5])
    second = write_tif(tmp_path / "b.tif", bands, place, ["x", "y"], "EPSG:3577")
    raster = write_tif(tmp_path / "a.tif", climate(dates=2), AUSTRALIA, ["y", "x"])
    sheet = sheet_of(raster, contours=source(second), contour_interval=3e6)
    for panel, northing in zip(sheet.panels, (-3.5e6, -3e6)):
        (contour,) = panel.contours
        _, y = transform(*contour.lines.points.T, wgs84(), sheet_of(second).grid.crs)
        assert np.nanmax(np.abs(y - northing)) < 5000


@pytest.mark.parametrize(
    ("place", "options", "words"),
    [
        (AUSTRALIA, {"CONTOUR_INTERVAL": 0.001}, "1 to 50 contours"),
        (AUSTRALIA, {"CONTOUR_BAND": "7"}, "numbers from 1 to 2"),
        (AUSTRALIA, {"CONTOUR_BAND": "1-2"}, "one for each panel"),
        ((0, 5, 0, 60, 0, -5), {}, "no values where the map is"),
    ],
)
def test_refusals_of_contours(run, tmp_path, place, options, words):
    second = noise(tmp_path, place, (2, 6, 9), "second")
    raster = noise(tmp_path, AUSTRALIA, (6, 9))
    assert words in run.refusal("mapsheet", "OUTPUT", INPUT=raster, CONTOURS=second, **options)


def test_a_region_has_borders_and_the_globe_only_if_asked(qgis, tmp_path):
    def has_borders(raster, choice):
        return "Borders" in [overlay.name for overlay in sheet_of(raster, borders=choice).overlays]

    africa = noise(tmp_path, (0, 5, 0, 20, 0, -5), (6, 9), "africa")
    globe = noise(tmp_path, GLOBE, (18, 36))
    assert has_borders(africa, "auto") and not has_borders(africa, "off")
    assert has_borders(globe, "on") and not has_borders(globe, "auto")


def test_the_base_point_is_marked(run, led):
    result = run("pointcorrelation", "R", INPUT=led["INPUT"], POINT="132.5,-22.5 [EPSG:4326]")
    sheet = sheet_of(result["R"])
    (place,) = sheet.panels[0].places
    assert (place.x, place.y, place.has_symbol) == (132.5, -22.5, True)
    assert place.text in written(run, result["R"])
    assert preview_png(sheet, "A4").startswith(b"\x89PNG")


def test_regions_as_polygons_have_the_colours_numbers_and_facts_of_their_raster(run, tmp_path):
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    stack = write_tif(tmp_path / "a.tif", climate())
    polygons = tmp_path / "regions.gpkg"
    result = run("correlationsom", "REGIONS", INPUT=stack, REGION_POLYGONS=polygons, **small)
    raster = sheet_of(result["REGIONS"])
    vector = sheet_of(polygons)
    assert [key.sample.fill for key in vector.keys] == [colour for colour, _ in raster.class_keys]
    assert (vector.period, vector.warnings) == (raster.period, raster.warnings)
    for text, x, y, _ in vector.panels[0].places:
        cell = raster.grid.locate(np.array([x]), np.array([y]), wgs84())
        assert raster.panels[0].values[cell] == int(text)
    assert {*"1234"} <= set(written(run, polygons))


def test_centres_go_only_on_the_map_of_their_component(run, led, tmp_path):
    centres = tmp_path / "centres.gpkg"
    result = run("sata", "LOADINGS", CENTRES=centres, TOP_PERCENT=5, **led)
    layer = source(centres)
    alone = sheet_of(centres)
    assert [panel.caption for panel in alone.panels] == ["(a) SC1", "(b) SC2"]
    (second,) = sheet_of(result["LOADINGS"], bands="2", overlay=[layer]).panels
    points = [QgsGeometry() for _ in layer.geometries]
    for point, wkb in zip(points, layer.geometries):
        point.fromWkb(wkb)
    pairs = zip(points, layer.fields["component"])
    expected = {(*point.asPoint(),) for point, component in pairs if component == "SC2"}
    for panel in (second, alone.panels[1]):
        markers = panel.overlays[0].parts
        assert {(*point,) for part in markers for point in part.points.tolist()} == expected
        assert all(part.shape.startswith("triangle") for part in markers)


def stations():
    layer = QgsVectorLayer("Point?crs=EPSG:4326&field=r:double&field=kind:string", "s", "memory")
    for lon, r, kind in ((175, -0.9, "b"), (-178, 0.01, "a"), (-170, 0.8, "b"), (179, None, "a")):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([r, kind])
        feature.setGeometry(QgsGeometry.fromWkt(f"POINT({lon} -15)"))
        layer.dataProvider().addFeatures([feature])
    return layer


def test_points_by_a_field_across_the_date_line(run):
    layer = stations()
    sheet = make_sheet(shapes_of(layer), SheetOptions(field="R", range="1"))
    assert 170 < sheet.frame.west < 175 and 190 < sheet.frame.east < 195
    fills = {part.points[0, 0]: part.fill for part in sheet.overlays[-1].parts}
    shades = sheet.look.colours
    assert fills[182] == colours.NEUTRAL and fills[179] == colours.NO_RESULT
    assert shades.index(fills[175]) < shades.index(colours.NEUTRAL) < shades.index(fills[190])
    assert {"a", "b", "s: kind"} <= set(written(run, layer, FIELD="kind"))
    for options, words in (
        ({"FIELD": "rain"}, "Choose one of"),
        ({"BANDS": "1"}, "is a vector layer"),
        ({"FIELD": "kind", "RANGE": "0, 1"}, "has classes"),
    ):
        assert words in run.refusal("mapsheet", "OUTPUT", INPUT=layer, **options)


def test_a_polygon_keeps_its_hole_and_is_joined_at_the_date_line(qgis, tmp_path):
    east = "((170 0,180 0,180 10,170 10,170 0),(172 2,174 2,174 4,172 4,172 2))"
    west = box(-180, -170, 0, 10).removeprefix("POLYGON")
    path = write_shapes(tmp_path / "s.gpkg", {"sea": f"MULTIPOLYGON({east},{west})"})
    (area,) = [part for part in sheet_of(path).overlays[0].parts if isinstance(part, Polygons)]
    ((outer, hole),) = area.polygons
    assert (outer[:, 0].min(), outer[:, 0].max(), hole[:, 0].min()) == (170, 190, 172)
