"""Filling gaps behind a series. All fields here are synthetic."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from support.arrays import WEIGHTS, cells, field_of, monthly
from support.clouds import (
    clouds,
    filled,
    observed,
    observed_loadings,
    observed_variance,
    plain_r,
    reconstructed,
)
from support.fields import climate
from teleconnect.core.decomposition.modes import modes_of
from teleconnect.core.eof import eof
from teleconnect.core.errors import Cancelled, TeleconnectError
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.gaps import hiding, refilling
from teleconnect.core.gaps.learning import columns_to_learn_from
from teleconnect.core.gaps.reconstruction import TemporalModes
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.series import Series


def cloudy(values, share=0.3, seed=0):
    return np.where(clouds(values.shape, share, 2, seed), np.nan, values)


def series_of(values, method="anomalies", **options):
    return Series.from_array(values, monthly(len(values)), Preparation(method), **options)


def logged(values, **settings):
    lines, warnings = [], []
    source, progress = (
        ArraySource(values, monthly(len(values))),
        Progress(log=lines.append, warn=warnings.append),
    )
    series = Series.of(Field(source, Preparation(**settings), progress=progress))
    return series, "\n".join(lines), "\n".join(warnings)


@pytest.mark.parametrize("seed", range(3))
def test_the_gaps_hold_what_the_literal_iteration_settles_on(seed):
    values = cloudy(climate(seed, 120, 8, 16), 0.2, seed)
    series, x = series_of(values, width=50), literal.prepare(values, "anomalies")
    assert series.filling.learned.count in (4, 6, 8)  # four were planted
    wanted = reconstructed(x, series.filling.learned.count, 100)
    misses = (filled(series) - literal.centred(wanted))[np.isnan(x)]
    assert np.sqrt((misses**2).mean()) < 0.02 * np.nanstd(x)
    assert_allclose(series.squares, (filled(series) ** 2).sum(axis=0), rtol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_cell_is_solved_as_by_ridge_regression(seed):
    random = np.random.default_rng(seed)
    vectors, kept = np.linalg.qr(random.standard_normal((50, 8)))[0], random.uniform(0.05, 0.99, 8)
    gaps = random.random((50, 30)) < np.linspace(0, 0.9, 30)
    values = random.standard_normal((50, 30)) * ~gaps
    found = TemporalModes(np.float32(vectors.T), kept).estimate(values, gaps)
    for own, cell, has in zip(found.T, values.T, ~gaps.T):
        normal = vectors[has].T @ vectors[has] + np.diag(1 / kept - 1)
        assert_allclose(own, vectors @ np.linalg.solve(normal, vectors.T @ cell), atol=2e-3)


@pytest.mark.parametrize("dates", [36, 120])
@pytest.mark.parametrize("share", [0.02, 0.4])
def test_no_pattern_is_made_of_noise(dates, share):
    for seed in range(5):
        noise = np.random.default_rng(seed + 10).standard_normal((dates, 10, 20))
        series = series_of(cloudy(noise, share, seed))
        assert series.filling.learned.count == 0
        assert np.abs(filled(series)[series.join(lambda block: block.gaps())]).max() == 0


def test_the_variance_of_a_noisy_field_is_neither_drained_nor_flattered():
    values = climate(0, 240, 15, 30) + 4 * np.random.default_rng(1).standard_normal((240, 15, 30))
    whole, gappy = (
        eof(series_of(one), 2).variance_percent for one in (values, cloudy(values, 0.4))
    )
    assert_allclose(gappy, whole, atol=1)


def test_the_stated_error_is_near_the_true_one_with_modes_from_a_sample(monkeypatch):
    monkeypatch.setattr(hiding, "_SAMPLE_CELLS", (150, 150))
    values = climate(0, 240, 20, 30)
    series, truth = (
        series_of(cloudy(values), "standardized"),
        literal.prepare(values, "standardized"),
    )
    gaps, learned = series.join(lambda block: block.gaps()), series.filling.learned
    error = np.sqrt(((filled(series) - truth)[gaps] ** 2).mean() / (truth[gaps] ** 2).mean())
    assert learned.hidden.shape == (240, 150) and error < 0.5
    assert learned.errors[learned.count] == pytest.approx(error, abs=0.08)


def test_hidden_values_come_in_the_shapes_of_the_gaps():
    gaps = clouds((100, 20, 30), 0.2, 3).reshape(100, -1)
    hidden = hiding.hidden_patches(~gaps, gaps)
    assert 0.05 <= hidden.sum() / (~gaps).sum() < 0.06 and not (hidden & gaps).any()
    assert (hidden[:, 1:] & hidden[:, :-1]).sum() > 0.6 * hidden.sum()


@pytest.mark.parametrize(
    "loading, measure", [("correlation", plain_r), ("partial correlation", literal.partial_r)]
)
def test_loadings_and_variance_use_observed_dates(loading, measure):
    values = cells()
    values[:, 15:50] = cells(gaps=0.2)[:, 15:50]
    series = series_of(values, weights=WEIGHTS, width=10)
    x = observed(series)
    modes = modes_of(series, x[:, :3] + x[:, 3:6], "A", loading)
    assert_allclose(modes.loadings, observed_loadings(x, modes.components, measure), atol=1e-5)
    assert_allclose(
        modes.variance_percent, observed_variance(x, modes.components, WEIGHTS), atol=1e-4
    )


def test_a_cell_with_too_few_dates_for_the_components_is_named():
    values, warnings = cells(dates=20), []
    values[10:, 3] = np.nan
    modes = eof(
        Series.from_array(values),
        12,
        loading="partial correlation",
        progress=Progress(warn=warnings.append),
    )
    assert np.isfinite(modes.loadings).all() and modes.variance_percent.sum() <= 100
    assert warnings[0].startswith("1 cells have too few observed dates for 12 components")


def test_a_season_that_a_cell_never_has_is_not_invented():
    values = cells(gaps=0.1)
    values[::12, :9] = values[40] = np.nan
    series, log, _ = logged(values)
    januaries = np.delete(np.arange(96), 40) % 12 == 0
    assert series.date_count == 95 and not filled(series)[januaries, :9].any()
    assert "72 gaps are at a time of year that their cell never has" in log
    assert f"{np.isnan(values).sum() - 144:,} gaps (" in log and "hidden values" in log


def test_complete_data_pay_nothing(monkeypatch):
    monkeypatch.delattr(refilling, "learn")
    values = cells()
    values[:, 5] = np.nan
    series, log, _ = logged(values)
    assert series.filling is None and not series.has_gaps and "filled" not in log


def test_blocks_budget_and_units_change_nothing():
    values = cloudy(climate()).astype(float)
    wanted = filled(series_of(values))
    assert_array_equal(filled(series_of(values)), wanted)
    with Workspace(1) as workspace:
        assert_allclose(filled(series_of(values, width=7, workspace=workspace)), wanted, atol=5e-3)
    for unit in (1e-60, 1e60):
        assert_allclose(filled(series_of(values * unit)) / unit, wanted, atol=5e-3)


@pytest.mark.parametrize("shape", [(3, 1), (4, 2), (5, 40), (60, 1), (60, 2), (8, 8)])
def test_the_smallest_fields_are_filled_or_left_at_zero(shape):
    for seed in range(10):
        random = np.random.default_rng(seed)
        values = np.outer(random.standard_normal(shape[0] + 1), random.standard_normal(shape[1]))
        values[random.integers(len(values)), 0] = np.nan
        modes = eof(Series.from_array(values), 1)
        assert (np.abs(modes.loadings) > 0.5).all() and 50 < modes.variance_percent[0] <= 100.001


def test_cloudy_new_maps_keep_the_size_of_their_components():
    values = climate(0, 180, 10, 20)
    modes, dates = eof(series_of(cloudy(values)[:144]), 2), monthly(36, "2002-01")
    clear, hidden = (modes.project(one[144:], dates) for one in (values, cloudy(values)))
    assert np.std(hidden - clear) < 0.1 * np.std(clear)


def test_lagged_maps_use_the_filled_values():
    series = series_of(cells(gaps=0.2))
    maps = CorrelationMaps.of(series, lag=2)
    assert_allclose(filled(maps.target), literal.centred(filled(series)[2:]), atol=1e-5)


def test_filling_can_be_cancelled():
    lines, checks = [], []

    def cancelled():
        checks.extend(lines[:1])  # counted from the end of the reading
        return len(checks) > 5

    field = Field(
        field_of(cloudy(climate())).source,
        Preparation(),
        progress=Progress(cancelled=cancelled, log=lines.append),
    )
    with pytest.raises(Cancelled):
        Series.of(field)
    assert len(lines) == 1


def test_a_sample_past_the_budget_is_refused():
    with pytest.raises(TeleconnectError, match="filling the gaps of 20,000 dates"):
        columns_to_learn_from(10_000, 20_000, Workspace(128))


@pytest.mark.parametrize("sparse, warned", [(7, False), (8, True)])
def test_losing_over_a_tenth_of_the_cells_is_a_warning(sparse, warned):
    values = cells()
    values[47:, :sparse] = values[48:, 20:30] = np.nan
    series, _, warnings = logged(values)
    assert series.size == 72 - sparse
    assert (
        ("8 of the 72 cells of 'the stack' that have data (11%)" in warnings)
        == warned
        == bool(warnings)
    )
