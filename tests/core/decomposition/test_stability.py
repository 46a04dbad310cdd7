"""Refits on resampled years, against the methods themselves run on each resample."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter1d

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.decomposition import refits, stability
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.stats.resampling import block_bootstrap
from teleconnect.results.findings.components import component_findings, verdicts_of

METHODS = {
    "sata": partial(sata, top_percent=3),
    "eof": eof,
    "varimax": partial(eof, rotation="varimax"),
    "eot": eot,
    "eot variance": partial(eot, criterion="variance"),
}


def field(seed, dates=120, cells=150):
    """One strong regional mode and two faint ones, in noise."""
    random = np.random.default_rng(seed)
    values = red_noise(random, 0.5, dates, cells)
    values[:, :60] += np.repeat(red_noise(random, 0.5, dates, 3) * [2, 0.5, 0.4], 20, axis=1)
    return values, random.uniform(0.5, 1, cells)


@pytest.mark.parametrize("name", ["sata", "eof", "eot"])
@pytest.mark.parametrize("cells", [70, 4])
def test_stability_does_not_depend_on_how_many_are_asked_for(name, cells):
    values = field(0)[0][:, :cells]
    series = Series.from_array(values, monthly(120))
    few, more = (METHODS[name](series, n, resampling=Resampling(20)) for n in (2, 4))
    assert_allclose(few.stability_percent, more.stability_percent[:2])


def literal_stability(method, values, weights, rows):
    original = method(Series.from_array(values, weights=weights), 4).components
    recurs, sought = [], 4 if method is METHODS["varimax"] else 10
    for own in rows:
        whole = values @ method(Series.from_array(values[own], weights=weights), sought).filters
        apart = np.linalg.qr(whole - whole.mean(axis=0))[0]
        recurs.append((np.abs(np.corrcoef(original.T, apart.T)[:4, 4:]) >= 0.7).any(axis=1))
    return 100 * np.mean(recurs, axis=0)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("seed", [0, 1])
def test_stability_is_that_of_literal_refits(name, seed):
    values, weights = field(seed)
    series = Series.from_array(values, monthly(120), weights=weights, width=40)
    modes = METHODS[name](series, 4, resampling=Resampling(20, seed, rounds=1))
    rows = block_bootstrap(series.timeline, 20, seed)
    expected = literal_stability(METHODS[name], values, weights, rows)
    assert_allclose(modes.stability_percent, expected, atol=5.1 if name == "varimax" else 0)
    assert modes.stability_percent[0] == 100 and modes.stability_percent[3] < 70


def test_long_records_thinning_and_batches_keep_the_verdict(monkeypatch):
    series = Series.from_array(field(2)[0], monthly(120))
    usual = sata(series, 4, 3, resampling=Resampling(20, rounds=1)).stability_percent
    monkeypatch.setattr(refits, "MOST_DATES_HELD", 10)
    monkeypatch.setattr(stability, "_BATCH_VALUES", 5000)
    assert_allclose(
        sata(series, 4, 3, resampling=Resampling(20, rounds=1)).stability_percent, usual, atol=5
    )
    monkeypatch.setattr(stability, "_MOST_CELLS", 70)
    assert sata(series, 4, 3, resampling=Resampling(20)).robust[[0, 3]].tolist() == [1, 0]


@pytest.mark.parametrize("name", METHODS)
def test_more_components_than_a_resample_holds_do_no_harm(name):
    values = field(3, dates=20)[0]
    modes = METHODS[name](Series.from_array(values * 1e-40), 19, resampling=Resampling(5))
    assert np.isfinite(modes.stability_percent).all() and modes.stability_percent[0] >= 60


def test_a_short_record_is_not_tested_and_the_findings_say_so():
    warnings, series = [], Series.from_array(field(4, dates=19)[0])
    modes = eof(series, 2, progress=Progress(warn=warnings.append), resampling=Resampling())
    assert np.isnan(modes.robust).all() and "too short" in warnings[0]
    assert "not tested" in component_findings(verdicts_of(modes, []))[0]


def test_the_few_swings_of_slow_noise_are_not_robust(monkeypatch):
    series = Series.from_array(red_noise(np.random.default_rng(0), 0.98, 240, 200), monthly(240))
    assert not eof(series, 4, resampling=Resampling(20)).robust[1:].any()
    monkeypatch.setattr(stability, "_SLOW_SAMPLE_SIZE", 0)
    assert eof(series, 4, resampling=Resampling(20)).robust[1:].any()


def test_eots_stability_does_not_depend_on_where_the_cells_start():
    noise = np.random.default_rng(0).standard_normal((60, 1200))
    values = gaussian_filter1d(noise, 25, mode="wrap")
    found = [
        eot(
            Series.from_array(own, monthly(60)), 6, resampling=Resampling(10, rounds=1)
        ).stability_percent
        for own in (values, np.roll(values, 601, axis=1))
    ]
    assert_allclose(*found)


def test_the_grade_hangs_on_the_seed_only_at_its_very_edge():
    """Each draw is a coin with a known share, so the right grade is known."""
    shares = np.array([0.1, 0.43, 0.57, 0.85, 0.95, 1])

    def draw(seed, progress):
        return 100 * np.random.default_rng(seed).binomial(50, shares) / 50

    def wrong_grades(rounds):
        percents = [Resampling(50, seed, rounds).percent(draw, Progress()) for seed in range(200)]
        return np.mean(np.digitize(percents, [50, 90]) != np.digitize(shares, [0.5, 0.9]), axis=0)

    assert wrong_grades(1).max() > 0.15 and wrong_grades(stability.ROUNDS).max() <= 0.02


def test_no_more_is_drawn_where_every_grade_is_clear():
    seeds = []

    def draw(seed, progress):
        seeds.append(seed)
        return np.array([100.0, 70, 20])

    assert Resampling(seed=7).percent(draw, Progress()).tolist() == [100, 70, 20] and seeds == [7]
