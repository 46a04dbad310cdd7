"""What the explorer plots and says for a clicked cell of each kind of result."""

import shutil
from pathlib import Path

import numpy as np
from desktop import click_map, explore, install, settle, wait
from looking import CANVAS, DEGREES, PROJECT, TRUTH, discard, layer, r_at, run, series_at, view
from qgis.core import (
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.utils import iface
from stepping import HERE, dock


def dots():
    rules = layer("correlate_SIGNIFICANT.stipple").renderer().rootRule().children()
    return [rule.label() for rule in rules if rule.active()]


def plotted_r(panel, lon, lat):
    """Between the first and the last column of the plot's data."""
    series_at(panel, lon, lat)
    panel.plot.export("plot.csv")
    rows = [line.split(",") for line in Path("plot.csv").read_text().splitlines()[1:]]
    return np.corrcoef([[float(row[n]) for row in rows] for n in (1, -1)])[0, 1]


def shot(name):
    settle(0.05)
    dock().grab().save(f"{name}.png")


def explain_a_correlation():
    install().desktop.action.trigger()
    (HERE / "work").mkdir()
    given = {"INPUT": str(HERE / "rain.nc"), "INDEX": str(HERE / "index.csv"), "START": "1992"}
    panel = run("correlate", "R SLOPE P_VALUE SIGNIFICANT", **given)
    assert CANVAS.layers()[0].name() == "Coasts" and dock().coasts_button.isChecked()
    assert CANVAS.extent().width() < 720  # the result's, not that of the repeated coasts
    CANVAS.setExtent(QgsRectangle(-190, -95, 190, 95))
    found, cell = series_at(panel, -160, 30), TRUTH["values"][24:, 6, 20].reshape(-1, 12)
    anomalies = (cell - cell.mean(axis=0)).ravel()
    assert np.allclose(found.cell.values[:, 0], anomalies, atol=1e-4)
    r = np.corrcoef(anomalies, found.index.values[:, 0])[0, 1]
    assert panel.sentence.text() == (
        "30°N, 160°W. This cell tends to be drier when a is high "
        f"(a very strong link, r = \N{MINUS SIGN}{-r:.2f}). "
        "That is significant at the map's false discovery rate (p < 0.001)."
    ), panel.sentence.text()
    panel.plot.export("plot.csv")
    assert Path("plot.csv").read_text().startswith("date,anomaly,a\n1992-01-01,")
    panel.plot.export("plot.png")
    panel.bands.box.setCurrentIndex(1)
    wait(lambda: panel.history is not None, 10)
    assert panel.history.index.names == ["b"] and "may be chance" in panel.sentence.text()
    for output in ("R", "SLOPE", "SIGNIFICANT"):
        assert layer(f"correlate_{output}.tif").renderer().usesBands() == [2]
    assert dots() == ["b"]
    other = explore(dock(), layer("correlate_SLOPE.tif"))
    assert other.bands.box.currentText() == "b"
    other.bands.box.setCurrentIndex(0)
    iface.setActiveLayer(layer(".stipple"))
    settle()
    assert dock().panel is other  # the dots go with the map that is on view
    assert explore(dock(), layer("correlate_R.tif")) is panel
    assert panel.bands.box.currentText() == "a" and PROJECT.crs() == DEGREES


def do_without_the_stack():
    panel = explore(dock(), layer("correlate_P_VALUE.tif"))
    moved = (HERE / "rain.nc").rename(HERE / "moved.nc")
    try:
        click_map((-160, 30))
        wait(lambda: "no longer where it was" in panel.status.text(), 10)
        assert "That is significant" in panel.sentence.text() and panel.plot.empty
        found = PROJECT.addMapLayer(QgsRasterLayer(str(moved), "moved"), False)
        assert len(series_at(panel, -160, 30).cell.values) == 216
        PROJECT.removeMapLayer(found)
    finally:
        moved.rename(HERE / "rain.nc")


def step_through_bands_with_their_own_looks():
    given = {"INPUT": str(HERE / "pacific.tif"), "INDEX": str(HERE / "index.csv")}
    panel = run("leadlag", "BEST", INDEX_FIELDS=["a"], MAX_LAG=1, **given)
    view("Pacific-centred")
    found, best = series_at(panel, 200, 10), layer("leadlag_BEST.tif")
    r = best.dataProvider().sample(QgsPointXY(200, 10), 1)[0]
    both = found.table().values
    assert abs(np.corrcoef(both[~np.isnan(both).any(axis=1)].T)[0, 1] - r) < 1e-4
    panel.bands.box.setCurrentIndex(1)
    assert best.renderer().type() == "paletted" and best.renderer().classes()[0].label == "DJF"
    panel.bands.box.setCurrentIndex(0)
    assert best.renderer().type() == "singlebandpseudocolor"


def plot_a_cell_with_its_component():
    rain, pacific = str(HERE / "rain.nc"), str(HERE / "pacific.tif")
    few = {"COUNT": 2, "RESAMPLES": 0}
    run("extendedsata", "CORRELATIONS", INPUTS=[pacific, rain], LAG="0,2", **few)
    panel = explore(dock(), raster := layer("CORRELATIONS_rain.tif"))
    panel.lag_box.setCurrentIndex(1)
    assert abs(plotted_r(panel, -160, 30) - r_at(raster, -160, 30, 2)) < 1e-4
    assert panel.history.cell.title == "rain"
    panel.table_box.setLayer(PROJECT.addMapLayer(QgsVectorLayer("index.csv", "index"), False))
    shot("modes")
    PROJECT.removeMapLayer(panel.table_box.currentLayer())
    panel = run("eof", "LOADINGS", INPUT=pacific, ORIENTATION="T", **few)
    assert len(series_at(panel, 200, 10).cell.values) == 240
    run("coupled", "LOADINGS RESPONSE_LOADINGS", INPUT=pacific, RESPONSE=rain, LAG=1, **few)
    for name, lon in (("coupled_LOADINGS.tif", 200), ("coupled_RESPONSE_LOADINGS.tif", -160)):
        panel = explore(dock(), layer(name))
        assert abs(plotted_r(panel, lon, 10) - r_at(layer(name), lon, 10)) < 1e-4, name
    discard("extendedsata", "eof", "coupled")


def plot_a_cell_with_its_events():
    given = {"INDEX": str(HERE / "index.csv"), "INDEX_FIELDS": ["a"], "RESAMPLES": 0, "LAG": 1}
    stacks = [str(HERE / "rain.nc"), str(HERE / "pacific.tif")]
    panel = run("eomsap", "POSITIVE_MAP", INPUTS=stacks, CONFIDENCE=30, **given)
    panel.variable_box.setCurrentIndex(1)
    found = series_at(panel, -160, 10)
    index = found.index.values[:, 0]
    assert found.cell.title == "pacific" and np.corrcoef(index, TRUTH["a"][:-1])[0, 1] > 0.95
    assert np.corrcoef(found.cell.values[:, 0], TRUTH["values"][1:, 8, 20])[0, 1] > 0.95
    assert np.array_equal(found.events == 1, index >= index.mean() + index.std())
    shot("rules")
    discard("eomsap")


def explain_a_som_and_a_comparison():
    rain, pacific, som = (str(HERE / name) for name in ("rain.nc", "pacific.tif", "work/a.som"))
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 2, "RESAMPLES": 0, "MONTHS": "1,2,3"}
    panel = run("correlationsom", "REGIONS", INPUT=pacific, SOM=som, **small)
    own = series_at(panel, 200, 10).cell.values
    cluster = r_at(layer("correlationsom_REGIONS.tif"), 200, 10)
    assert len(own) == 60
    assert panel.sentence.text().endswith(
        f"{cluster:.0f} (the single months of Jan\N{EN DASH}Mar)."
    )
    shot("som")
    outputs = "REGIONS PATTERNS DIFFERENCES AGREEMENT GROUP_REGIONS"
    run("somcompare", outputs, SOM=som, INPUTS=[pacific, rain], GROUPS="G=1", RESAMPLES=0)
    for output in outputs.split():
        panel = explore(dock(), layer(f"somcompare_{output}.tif"))
        panel.bands.box.setCurrentIndex(panel.bands.box.count() - 1)
        found = series_at(panel, 200, 10)
        assert found.cell.title == "rain" and np.allclose(found.cell.values, own, atol=1e-4)
        assert "In rain" in panel.sentence.text(), panel.sentence.text()
    shot("comparison")
    panel.bands.box.setCurrentIndex(0)
    assert panel.plot.empty and "no link to a stack" in panel.status.text()
    discard("correlationsom", "somcompare")


def name_the_season_and_the_lag():
    given = {"INPUT": str(HERE / "rain.nc"), "INDEX": str(HERE / "index.csv"), "MONTHS": "DJF"}
    panel = run("partialr", "OUTPUT", LAG="1,-3", **given)
    assert series_at(panel, -160, 30).index.names == ["a 1 month earlier"]
    for words in ("single months of Dec", "this cell tends to be drier 1 month after a is high"):
        assert words in panel.sentence.text(), panel.sentence.text()
    shot("winters")
    panel.bands.box.setCurrentIndex(1)
    assert series_at(panel, -160, 30).index.names == ["b 3 months later"]
    discard("partialr")
    panel = run("aggregate", "OUTPUT", INPUT=given["INPUT"], PERIOD="season", MONTHS="DJF")
    node = PROJECT.layerTreeRoot().findLayer(panel.layer_id)
    assert panel.date_label.text() == node.customProperty("legend/label-0") == "Dec 1990-Feb 1991"
    PROJECT.removeMapLayer(panel.layer_id)


def open_results_of_the_first_release():
    for name in ("loadings", "regions", "patterns"):
        for file in (Path(__file__).parents[2] / "stored" / "v1").glob(f"{name}.*"):
            shutil.copy(file, HERE)
        old = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / f"{name}.tif"), name))
        panel = explore(dock(), old)
        panel.show_cell(27)
        assert "no series can be shown" in panel.remark.text() and not panel.subject.note
        PROJECT.removeMapLayer(old)
