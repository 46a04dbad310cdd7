"""Units, remedies and colours that mean the same in every algorithm, on synthetic stacks."""

import re
from pathlib import Path

import numpy as np
import pytest

from support.files import read, write_nc, write_tif
from teleconnect.core.timeline import Timeline

MONTHS = 360
FIRST_DAYS = np.arange("1990-01", "2020-01", dtype="datetime64[M]").astype("datetime64[D]")


def noise():
    return np.random.default_rng(0).standard_normal((MONTHS, 4, 6))


@pytest.mark.parametrize("method", ["linear", "eof", "climatology"])
def test_a_month_that_is_always_dry_stays_dry(run, tmp_path, method):
    dry = np.isin(np.arange(MONTHS) % 12, (5, 6, 7))
    rain = 100 * np.exp(noise() / 2) * ~dry[:, None, None]
    rain[np.random.default_rng(1).random(rain.shape) < 0.05] = np.nan
    stack = write_tif(tmp_path / "rain.tif", rain)
    filled = read(run("fillgaps", "OUTPUT", INPUT=stack, METHOD=method)["OUTPUT"]).flat
    assert (filled[dry] == 0).all()


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("trend", {}),
        ("fillgaps", {"METHOD": "linear"}),
        ("composite", {"POSITIVE_YEARS": "1992, 1997, 2003, 2009", "SEASON": "SON"}),
    ],
)
def test_the_unit_1_reads_as_no_unit(run, tmp_path, algorithm, settings):
    values = noise() + 3 * (np.arange(MONTHS) >= 180)[:, None, None]
    values[5::17, 0] = np.nan
    texts = []
    for number, attributes in enumerate(({"units": "1"}, {})):
        (folder := tmp_path / str(number)).mkdir()
        time = (FIRST_DAYS - FIRST_DAYS[0]).astype(int)
        stack = write_nc(folder / "in.nc", values, time=time, attributes=attributes)
        page = Path(run(algorithm, "REPORT", INPUT=stack, **settings)["REPORT"]).read_text("utf-8")
        page = page.replace(" (mean of the season)", "")  # said where the unit is unknown
        texts.append(re.findall(r"<(?:li|th)\b[^>]*>([^<]*(?:mean|error|normal)[^<]*)", page))
    assert texts[0] and texts[0] == texts[1]


def test_an_area_without_data_blames_the_region_too(run, tmp_path):
    values = noise()
    values[:, :, :3] = np.nan
    stack = write_tif(tmp_path / "in.tif", values)
    refusal = run.refusal("anomalies", "OUTPUT", INPUT=stack, REGION="170W,100W,80S,80N")
    assert "REGION, MASK and EXTENT" in refusal


def test_a_component_that_would_lose_a_trend_is_not_said_to_hardly_change(run, tmp_path):
    time = np.linspace(-1, 1, MONTHS)
    swings = np.cos(22 * np.pi * time)  # even, so it has no slope of its own
    series = np.sqrt(0.83) * swings / swings.std() + np.sqrt(0.17) * time / time.std()
    values = noise() + 30 * series[:, None, None]
    stack = write_tif(tmp_path / "in.tif", values)
    log = run("eot", "SUMMARY", INPUT=stack, COUNT=1, RESAMPLES=10).log
    assert "would take that part out" in log and "hardly change" not in log
    assert "would stay much the same" in log


@pytest.mark.parametrize(
    "phases",
    [("El Niño", "La Niña"), ("La Niña", "El Niño"), ("high flow", "low flow")],
)
def test_the_explorer_draws_el_nino_red_whichever_sign_it_has(phases):
    from teleconnect.core.indices.table import IndexTable
    from teleconnect.reports import explorer, figures
    from teleconnect.results import colours
    from teleconnect.results.exploring import History

    values = np.array([[1.0], [-1.0]])
    table = IndexTable("x", Timeline.starting("1990", "year", 2), ["a"], values)
    figure = figures.new_figure(4, 4)
    history = History(table, "", table, np.array([1, -1]))
    explorer.history_plot(history, "", figure, "black", phases)
    bars = [bar.get_facecolor() for bar in figure.axes[1].patches]
    (red,) = [name for name, colour in zip(phases, bars) if colour[0] > colour[2]]
    assert red in ("El Niño", "high flow")
    assert colours.by_phase(phases, *phases)[0] == red
