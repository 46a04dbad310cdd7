"""The print layout of synthetic results, without a desktop."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutExporter,
    QgsLayoutItemGroup,
    QgsLayoutItemLabel,
    QgsLayoutItemMarker,
    QgsLayoutItemPolygon,
    QgsLayoutItemPolyline,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QImage

from support.fields import climate
from support.files import box, write_index, write_shapes, write_tif
from teleconnect.maps.drawing_parts import Lines, Markers, Polygons, Tags, Text
from teleconnect.maps.page_plan import plan_page
from teleconnect.results import colours
from teleconnect.ui.export.request import ParameterReader, sheet_of
from teleconnect.ui.layout import add_layout
from teleconnect.ui.layout_painter import QtTypesetter, pieces_of
from teleconnect.ui.layout_storage import LayoutCleaner
from teleconnect.ui.subjects import SHEET_PROPERTY

PACIFIC = (100, 10, 0, 30, 0, -10)  # 100°E to 140°W
MM = 25.4


def sheet_for(path, **parameters):
    return sheet_of(ParameterReader().read({"INPUT": str(path), **parameters}))


def pixels_of(layout):
    """The page, at 3 pixels a mm."""
    image = QgsLayoutExporter(layout).renderPageToImage(0, dpi=3 * MM)
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    data = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(data, np.uint8).reshape(image.height(), -1, 4)[..., 2::-1]


def on_map(item, lon, lat):
    """By QGIS's own transformation, which the layout's layers do not use."""
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    transform = QgsCoordinateTransform(degrees, item.crs(), QgsProject.instance())
    return transform.transform(QgsPointXY((lon + 180) % 360 - 180, lat))


def colours_near(pixels, item, lon, lat):
    at = item.mapToScene(item.mapToItemCoords(on_map(item, lon, lat).toQPointF())) * 3
    patch = pixels[int(at.y()) - 3 : int(at.y()) + 4, int(at.x()) - 3 : int(at.x()) + 4]
    return {"#" + bytes(pixel).hex() for pixel in patch.reshape(-1, 3)}


def items_of(layout, name):
    item = layout.itemById(name)
    assert item is not None, name
    return item.items() if isinstance(item, QgsLayoutItemGroup) else [item]


def shapes_in(part):
    if isinstance(part, Lines):
        return len(pieces_of(part.points))
    return len(part.polygons if isinstance(part, Polygons) else part.points)


def require_group_on_page(layout, group):
    items = items_of(layout, group.name)
    labels = [item for item in items if isinstance(item, QgsLayoutItemLabel)]
    texts = [part for part in group.parts if isinstance(part, Text) and part.content]
    assert [label.currentText() for label in labels] == [text.content for text in texts]
    for label, text in zip(labels, texts):
        assert (label.x(), label.y()) == pytest.approx(MM * np.array(text.box[:2]), abs=0.05)
    kinds = {Lines: QgsLayoutItemPolyline, Polygons: QgsLayoutItemPolygon}
    for kind, item_class in {**kinds, Markers: QgsLayoutItemMarker}.items():
        expected = []
        for part in (part for part in group.parts if isinstance(part, kind)):
            expected += [part.colour if kind is Lines else part.fill] * shapes_in(part)
        symbols = [item.symbol() for item in items if isinstance(item, item_class)]
        uppermost = [symbol.symbolLayer(symbol.symbolLayerCount() - 1) for symbol in symbols]
        assert [layer.color().name() for layer in uppermost] == expected, group.name


def require_plan_in_layout(sheet, size):
    """Give the names of all that was found."""
    layout = add_layout(sheet, size)
    plan = plan_page(sheet, size, QtTypesetter())
    page = layout.pageCollection().page(0).pageSize()
    assert (page.width(), page.height()) == pytest.approx((MM * plan.width, MM * plan.height))
    names = set()
    for group in plan.groups:
        require_group_on_page(layout, group)
        names.add(group.name)
    for number, placed in enumerate(plan.panels, 1):
        item = layout.itemById(f"Map {number}")
        place = (item.x(), item.y(), item.rect().width(), item.rect().height())
        assert place == pytest.approx(MM * np.array(placed.box), abs=0.05)
        for group in placed.overlays:
            layers = [layer for layer in item.layers() if layer.name() == group.name]
            features = [feature for layer in layers for feature in layer.getFeatures()]
            assert len(features) == sum(map(shapes_in, group.parts)), group.name
            tags = [text for part in group.parts if isinstance(part, Tags) for text in part.texts]
            assert set(tags) <= {feature["label"] for feature in features}
            names.add(group.name)
    return names


@pytest.fixture
def components(run, tmp_path):
    values = climate()
    stack = write_tif(tmp_path / "a.tif", values, PACIFIC)
    series = values[:, 2, 3].astype(float)
    index = write_index(tmp_path / "index.csv", {"wave": series})
    return run("eof", "LOADINGS", INPUT=stack, COUNT=2, INDICES=[index], RESAMPLES=0)["LOADINGS"]


@pytest.mark.parametrize("size", ["letter", "two columns"])
def test_every_text_and_part_of_the_plan_is_in_the_layout(components, project, tmp_path, size):
    sites = write_shapes(tmp_path / "sites.gpkg", {"a": box(170, 200, -5, 5)})
    title = """<b>"it's" [% 6*7 %] $CURRENT_DATE"""
    options = {"CONTOURS": components, "BORDERS": "on", "OVERLAY": [str(sites)], "TITLE": title}
    names = require_plan_in_layout(sheet_for(components, **options), size)
    assert names >= {"Title", "Series 1", "Series 2", "Notes", "Coasts", "Borders", "Contours"}
    assert "sites" in names


def test_an_outlook_has_its_warning_and_its_three_ramps(run, project, tmp_path):
    target = write_tif(tmp_path / "rain.tif", climate(dates=360), PACIFIC)
    noise = np.random.default_rng(1).normal(size=360)
    given = {"TARGET": target, "INDEX": write_index(tmp_path / "index.csv", {"noise": noise})}
    seasons = {"PREDICTOR_SEASON": "MAM", "TARGET_SEASON": "JJA"}
    sheet = sheet_for(run("outlook", "LIKELIEST", **given, **seasons)["LIKELIEST"])
    assert require_plan_in_layout(sheet, "A4") >= {"Warnings", "Colour bar 3", "Borders"}


def test_a_vector_result_is_drawn_where_it_lies(project, tmp_path):
    shapes = {"west": box(150, 170, 0, 10), "east": box(-170, -150, -10, 0)}
    sheet = sheet_for(write_shapes(tmp_path / "zones.gpkg", shapes))
    require_plan_in_layout(sheet, "A4")
    (layout,) = project.layoutManager().layouts()
    item, pixels = layout.itemById("Map 1"), pixels_of(layout)
    assert sheet.ground in colours_near(pixels, item, 163, -7)
    assert sheet.ground not in colours_near(pixels, item, 163, 7)
    assert sheet.ground not in colours_near(pixels, item, -163, -7)


@pytest.mark.parametrize(
    ("transform", "projection"),
    [((0, 10, 0, 90, 0, -10), "auto"), ((150, 2, 0, 18, 0, -2), "auto"),
     ((0, 10, 0, 9, 0, -1), "pacific"), ((0, 10, 0, 90, 0, -4), "north polar")],
    ids=["world", "region", "thin belt", "polar"],
)  # fmt: skip
def test_cells_have_the_colours_of_their_values(project, tmp_path, transform, projection):
    values = np.tile(np.repeat([-1, 0.01, np.nan, 1], 9), (18, 1))
    values[:2] = 0  # so that the map has all the longitudes
    sheet = sheet_for(write_tif(tmp_path / "a.tif", values, transform, None), PROJECTION=projection)
    layout = add_layout(sheet)
    item, pixels = layout.itemById("Map 1"), pixels_of(layout)
    west, width, _, north, _, height = transform
    expected = [sheet.look.colours[0], colours.NEUTRAL, sheet.ground, sheet.look.colours[-1]]
    for column, colour in zip((4.5, 13.5, 22.5, 31.5), expected):
        assert colour in colours_near(pixels, item, west + column * width, north + 7.5 * height)
    assert item.frameEnabled() != ("Frame" in [layer.name() for layer in item.layers()])


@pytest.mark.parametrize("crs", ["EPSG:32750", None])
def test_a_grid_in_metres_is_drawn_as_it_is_with_its_cells_without_a_result(project, tmp_path, crs):
    values = np.tile(np.repeat([-1, np.nan, np.nan, 1], 5), (10, 1))
    values[0] = 0
    in_metres = (300_000, 5000, 0, 9_100_000, 0, -5000)
    sheet = sheet_for(write_tif(tmp_path / "a.tif", values, in_metres, None, crs))
    no_result = np.isnan(values) & (np.arange(20) < 10)
    sheet = replace(sheet, panels=[replace(sheet.panels[0], no_result=no_result.ravel())])
    layout = add_layout(sheet)
    item, pixels = layout.itemById("Map 1"), pixels_of(layout)
    left, middle, width = item.x(), item.y() + item.rect().height() / 2, item.rect().width()
    row = pixels[round(3 * middle) + 9, (3 * (left + width * np.arange(1, 8, 2) / 8)).astype(int)]
    expected = [sheet.look.colours[0], colours.NO_RESULT, sheet.ground, sheet.look.colours[-1]]
    assert ["#" + bytes(pixel).hex() for pixel in row] == expected


@pytest.mark.parametrize("projection", ["pacific", "atlantic"])
def test_regions_are_numbered_where_they_lie(run, project, tmp_path, projection):
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    stack = write_tif(tmp_path / "a.tif", climate())
    regions = run("correlationsom", "REGIONS", INPUT=stack, **small)["REGIONS"]
    layers = add_layout(sheet_for(regions, PROJECTION=projection)).itemById("Map 1").layers()
    (picture,) = [layer for layer in layers if isinstance(layer, QgsRasterLayer)]
    vectors = [layer for layer in layers if isinstance(layer, QgsVectorLayer)]
    (numbers,) = [layer for layer in vectors if layer.labelsEnabled()]
    value_by_label = {
        feature["label"]: picture.dataProvider().sample(feature.geometry().asPoint(), 1)[0]
        for feature in numbers.getFeatures()
    }
    assert value_by_label == {"1": 1, "2": 2, "3": 3, "4": 4}


@pytest.mark.parametrize("name", ["project.qgz", "project.qgs"])
def test_a_layout_outlives_its_result_and_moves_with_the_project(
    components, project, tmp_path, name
):
    before = pixels_of(add_layout(sheet_for(components, PROJECTION="pacific")))
    Path(components).unlink()
    (tmp_path / "work").mkdir()
    assert project.write(str(tmp_path / "work" / name))
    for folder, next_folder in (("work", "moved"), ("moved", "moved again")):
        project.clear()
        shutil.move(tmp_path / folder, tmp_path / next_folder)
        assert project.read(str(tmp_path / next_folder / name))
        assert all(layer.isValid() for layer in project.mapLayers().values())
        after = pixels_of(project.layoutManager().layouts()[0])
        assert (np.abs(after.astype(int) - before).max(axis=2) > 64).mean() < 0.002
        assert project.write()


def test_deleting_a_layout_removes_its_layers_and_files_but_nothing_else(components, project):
    cleaner = LayoutCleaner()
    manager = project.layoutManager()
    files_before = project.attachedFiles()
    layout = add_layout(sheet_for(components))
    copy = manager.duplicateLayout(layout, "copy")
    (group,) = project.layerTreeRoot().findGroups()
    assert group.customProperty(SHEET_PROPERTY) and not group.isVisible()
    users_layer = project.addMapLayer(QgsRasterLayer(components, "mine"), False)
    group.addLayer(users_layer)
    layer_count = project.count()

    manager.removeLayout(layout)
    QCoreApplication.processEvents()
    assert project.count() == layer_count and len(project.attachedFiles()) > len(files_before)
    manager.removeLayout(copy)
    QCoreApplication.processEvents()
    assert list(project.mapLayers()) == group.findLayerIds() == [users_layer.id()]
    assert project.attachedFiles() == files_before
    sip.delete(cleaner)
