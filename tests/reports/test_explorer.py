"""The explorer's words and plots, and the colours of rain that they share with the maps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from qgis.core import QgsApplication

from support.files import write_index, write_tif
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.timeline import Timeline
from teleconnect.gis.read.reader import plugin_metadata
from teleconnect.reports import explorer, figures
from teleconnect.results import colours, looks
from teleconnect.results.exploring import History
from teleconnect.results.keys import LOOK_KEY

MONTHS = Timeline.starting("1990-12", "month", 240)
VALUES = np.random.default_rng(0).standard_normal((240, 3, 4)).astype(np.float32)


def is_warm(colour):
    red, _, blue = bytes.fromhex(to_hex(colour)[1:])
    return red > blue


def test_legends_write_degrees_as_a_reader_does():
    assert looks.diverging()(np.array([-1.3, 1]), "").legend("degC")[0] == "−1.25 °C or less"


def test_single_months_are_a_bar_each_and_dry_ones_are_brown():
    rows = np.flatnonzero(np.arange(240) % 12 < 3)
    values = VALUES[rows, 0, :1].astype(float)
    table, figure = IndexTable("x", MONTHS.take(rows), ["a"], values), figures.new_figure(4, 4)
    explorer.history_plot(History(table, "", replace(table), np.array([])), "rain", figure, "black")
    months = values[:, 0]
    for axes, warm in zip(figure.axes, (months < values.mean(), months > 0)):
        (bars,) = axes.collections
        corners = np.array([path.vertices for path in bars.get_paths()])
        assert np.allclose(corners[:, 2, 1], months) and np.ptp(corners[..., 0], axis=1).min() > 0.2
        assert list(map(is_warm, bars.get_facecolor())) == warm.tolist()


@pytest.mark.parametrize("meaning", ["rain", "temperature"])
def test_a_stacks_anomalies_take_the_colours_of_its_map(meaning):
    figure = figures.new_figure(4, 4)
    series = IndexTable("x", MONTHS, ["anomaly"], VALUES[:, 0, :1])
    explorer.series_plot(series, "", True, meaning, figure, "black")
    above, below = (is_warm(one.get_facecolor()[0]) for one in figure.axes[0].collections)
    assert (above, below) == (meaning != "rain", meaning == "rain")


def test_every_dry_pattern_is_warm_and_has_its_own_colour():
    both = [((0, a), (1, b), (n, 1)) for n in (2, 3, 4) for a in (1, -1) for b in (1, -1)]
    found = colours.pattern_colours([*both, ((1, 1),), ((1, -1),)], ["temperature", "rain"])
    assert all(is_warm(colour) == ((1, -1) in pattern) for pattern, colour in found.items())
    assert len(set(found.values())) == len(found)


def test_levels_and_patterns_of_rain_are_brown_where_it_drops(run, tmp_path):
    index = np.random.default_rng(1).standard_normal(240)
    rain = write_tif(tmp_path / "rain.tif", VALUES - 5 * index[:, None, None].astype(np.float32))
    given = {"FIRST_DATE": "1990-01", "MONTHS": "DJF"}
    levels = run("quantize", "OUTPUT", INPUT=rain, **given)["OUTPUT"]
    given.update(INDEX=write_index(tmp_path / "index.csv", {"a": index}), RESAMPLES=0)
    found = run("eomsap", "POSITIVE_MAP REPORT", INPUTS=[rain], CONFIDENCE=50, **given)
    for path, label in ((levels, "drops"), (found["POSITIVE_MAP"], "rain drops")):
        (look,) = looks.from_text(plugin_metadata(path)[LOOK_KEY])
        assert look.colours[look.labels.index(label)] == "#8c510a"
    assert "EOMSAP: rain (single months Dec-Feb)</h1>" in Path(found["REPORT"]).read_text("utf-8")
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("teleconnect:eomsap")
    assert algorithm.outputDefinition("REPORT").description() == "Report: EOMSAP"
