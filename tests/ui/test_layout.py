"""The print layout of a synthetic raster, without a desktop."""

import numpy as np
import pytest
from qgis.core import QgsLayoutExporter, QgsLayoutItemLabel, QgsProject, QgsRasterLayer

from support.fields import climate
from support.files import write_tif
from teleconnect.algorithms.framework.layers import raster_source
from teleconnect.algorithms.framework.sheets import describe
from teleconnect.maps.page_plan import plan_page
from teleconnect.results.colours import NO_DATA
from teleconnect.ui.layout import add_layout
from teleconnect.ui.layout_painter import QtTypesetter


@pytest.mark.usefixtures("run")  # it starts QGIS
@pytest.mark.parametrize(("step", "curved"), [(10, True), (1, False)])
def test_no_data_is_grey_and_every_map_has_a_frame(tmp_path, step, curved):
    values = np.random.default_rng(0).normal(size=(18, 36))
    values[6:12] = np.nan
    raster = write_tif(tmp_path / "a.tif", values, (0, step, 0, 9 * step, 0, -step), None)
    try:
        layout, _ = add_layout(QgsRasterLayer(str(raster), "a"), "")
        item, image = (
            layout.itemById("Map 1"),
            QgsLayoutExporter(layout).renderPageToImage(0, dpi=50.8),
        )
        middle = (item.sceneBoundingRect().center() * 2).toPoint()  # 2 pixels a mm
        assert NO_DATA in {
            image.pixelColor(middle.x() + n, middle.y() + n).name() for n in range(9)
        }
        assert item.frameEnabled() != curved == ("Frame" in [one.name() for one in item.layers()])
        texts = {one.text() for one in layout.items() if isinstance(one, QgsLayoutItemLabel)}
        assert "no data" in texts and ("30°S" in texts) == curved
    finally:
        QgsProject.instance().clear()


@pytest.mark.parametrize("view", ["Pacific-centred", "Atlantic-centred"])
def test_regions_are_numbered_where_they_lie(run, tmp_path, view):
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 4, "RESAMPLES": 0}
    stack = write_tif(tmp_path / "a.tif", climate())
    regions = run("correlationsom", "REGIONS", INPUT=stack, **small)["REGIONS"]
    try:
        layout, _ = add_layout(QgsRasterLayer(str(regions), "a"), view)
        numbers, picture = layout.itemById("Map 1").layers()[-3:-1]
        found = {
            one["label"]: picture.dataProvider().sample(one.geometry().asPoint(), 1)[0]
            for one in numbers.getFeatures()
        }
        assert numbers.labelsEnabled() and found == {"1": 1, "2": 2, "3": 3, "4": 4}
    finally:
        QgsProject.instance().clear()


def test_the_layout_has_its_maps_and_texts_where_the_plan_has_them(run, project, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate(), (120, 5, 0, 20, 0, -5))
    layer = QgsRasterLayer(str(run("eof", "LOADINGS", INPUT=stack, COUNT=4)["LOADINGS"]), "a")
    layout, _ = add_layout(layer, "")
    plan = plan_page(describe(raster_source(layer)), "A4", QtTypesetter())
    boxes = {"Title": plan.title.box, "Notes": plan.notes.box}
    for number, placed in enumerate(plan.panels, 1):
        boxes[f"Map {number}"] = placed.box
        boxes[f"Caption {number}"] = placed.caption.box
    assert len(boxes) == 10
    for name, box in boxes.items():
        item = layout.itemById(name)
        millimetres = (item.x(), item.y(), item.rect().width(), item.rect().height())
        assert millimetres == pytest.approx(25.4 * np.array(box), abs=0.05), name
