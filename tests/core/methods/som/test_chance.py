"""The parts of the SOM's tests against chance, beside literal versions of them."""

import io
import zipfile

import numpy as np
import pytest
from local_noise import ATLANTIC
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from support.arrays import WEIGHTS, anomalies, monthly
from support.fields import climate, red_noise
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.methods.som import blocking, distant_links, jackknife
from teleconnect.core.methods.som import stability as refits
from teleconnect.core.methods.som.distant_links import remote_links
from teleconnect.core.methods.som.file import Recipe, load_som, save_som
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise
from teleconnect.core.methods.som.permutation_test import against_chance
from teleconnect.core.methods.som.pooling import Pool
from teleconnect.core.methods.som.thinned import Thinned
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.series import Series
from teleconnect.core.stats.autocorrelation import autocorrelation_by_row
from teleconnect.core.stats.effective_size import bartlett_inflation
from teleconnect.core.stats.resampling import block_bootstrap
from teleconnect.core.timeline import Timeline

SETTINGS = SomSettings(Lattice(3, 4), 4, epochs=6)
GRID = {"west": 0, "north": 0, "width": 1, "height": 1, "rows": 6, "columns": 12, "crs": ""}


def maps_of(values, lag=0):
    dates = Timeline.starting("1981", "month", len(values))
    return CorrelationMaps.of(Series.from_array(values, dates, weights=WEIGHTS, width=25), lag=lag)


def saved(som, folder, lag=0):
    recipe = Recipe("", "", "month", "", "none", False, 80, "pearson", lag, GRID)
    save_som(str(folder / "a.som"), som, som.maps.draw(som.cluster_means), recipe, SILENT)
    return load_som(str(folder / "a.som"))


@pytest.mark.parametrize("lag", [0, 2])
def test_stability_is_that_of_whole_refits(lag):
    _, x = anomalies()
    x = x[:72]
    som = organise(maps_of(x, lag), SETTINGS)
    before, overlaps, stays = som.assignment.clusters, [], []
    for rows in block_bootstrap(som.maps.base.timeline, 4, SETTINGS.seed):
        sides = (Series.from_array(x[rows + shift], weights=WEIGHTS) for shift in (0, lag))
        after = organise(CorrelationMaps(*sides), SETTINGS).assignment.clusters
        table = np.array(
            [
                [
                    WEIGHTS[(before == a) & (after == b)].sum()
                    / max(WEIGHTS[before == a].sum(), WEIGHTS[after == b].sum())
                    for b in range(4)
                ]
                for a in range(4)
            ]
        )
        overlaps.append(table.max(axis=1))
        stays.append(after == table.argmax(axis=1)[before])
    found = refits.stability(som, 4, each_cell=True)
    assert_allclose(found.percent, 100 * np.mean(overlaps, axis=0))
    assert_allclose(found.cell_percent, 100 * np.mean(stays, axis=0))


def test_a_thinned_grid_finds_clear_regions_and_maps_every_cell(monkeypatch):
    monkeypatch.setattr(refits, "CELLS", 60)
    random = np.random.default_rng(0)
    values = random.standard_normal((120, 3)).repeat(100, 1) + random.standard_normal((120, 300))
    maps = CorrelationMaps.of(Series.from_array(values, width=70))
    found = refits.stability(organise(maps, SomSettings(Lattice(3, 4), 3)), 5, each_cell=True)
    assert found.percent.min() > 95 and found.cell_percent.mean() > 95


def test_years_that_lack_all_that_differs_count_as_unstable():
    values = np.outer(np.sin(np.arange(40.0)), np.ones(6))
    values[7, :3] += 5
    som = organise(CorrelationMaps.of(Series.from_array(values)), SomSettings(Lattice(1, 2), 2))
    with_it = (block_bootstrap(som.maps.base.timeline, 12, 0) == 7).any(axis=1).mean()
    assert with_it < 1
    assert_allclose(refits.stability(som, 12).percent, 100 * with_it)


def test_thinning_keeps_each_regions_weight():
    series, x = anomalies(width=10)
    som = organise(CorrelationMaps.of(series), SETTINGS)
    thinned, found = Thinned.of(som.maps, som.assignment, 20), som.assignment
    assert 15 < len(thinned.columns) <= 24
    kept = np.bincount(found.clusters[thinned.columns], thinned.weights)
    assert_allclose(kept, np.bincount(found.clusters, found.weights))
    assert_allclose(thinned.base, (x / x.std(axis=0))[:, thinned.columns], atol=1e-4)


def test_remote_r_is_the_strongest_beyond_the_reach_from_the_whole_region():
    random = np.random.default_rng(1)
    lon, lat = np.radians(np.meshgrid(np.arange(0, 200, 5), np.arange(-50, 50, 5))).reshape(2, -1)
    places = 6371 * np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]).T
    values = random.standard_normal((30, 3)) @ places.T + 500 * random.standard_normal((30, 800))
    som = organise(CorrelationMaps.of(Series.from_array(values)), SETTINGS)
    patterns = som.maps.draw(som.cluster_means)
    km = 6371 * np.arccos(np.clip(places @ places.T / 6371**2, -1, 1))
    links = remote_links(som, patterns, places, False)
    far = [km[som.assignment.clusters == c].min(axis=0) > links.reach_km for c in range(4)]
    wanted = [max(pattern[own], key=abs, default=np.nan) for pattern, own in zip(patterns, far)]
    assert_array_equal(links.r, wanted)
    assert links.reach_km > 4000 and np.isfinite(wanted).sum() >= 3  # the field is very smooth
    assert np.isnan(remote_links(som, patterns, places * np.nan, True).r).all()


def test_the_inflation_of_red_noise():
    noise = red_noise(np.random.default_rng(0), 0.7, 600, 80)
    memory = autocorrelation_by_row(noise - noise.mean(axis=0))
    found = bartlett_inflation(memory[:, :40], memory[:, 40:], 600).mean()
    assert found == pytest.approx((1 + 0.49) / (1 - 0.49), rel=0.05)


@pytest.mark.parametrize("lag", [0, 1])
def test_the_tested_error_is_that_of_the_regions_mean_maps(tmp_path, lag):
    def detrend(values):
        powers = np.vander(np.arange(len(values)), 3)
        return values - powers @ np.linalg.lstsq(powers, values, rcond=None)[0]

    first, second = (literal.prepare(climate(seed, 132), "anomalies") for seed in (0, 1))
    second = 1000 * (first[::-1] + second)[:96]
    som = organise(maps_of(first, lag), SETTINGS)
    found = against_chance(saved(som, tmp_path, lag), maps_of(second, lag), 49)
    full = (
        literal.correlation_maps(detrend(x[: len(x) - lag]), detrend(x[lag:]))
        for x in (first, second)
    )
    one, other = (literal.mean_maps(m, som.assignment.clusters, 4, WEIGHTS) for m in full)
    squares = np.average((one - other) ** 2, axis=1, weights=WEIGHTS)
    error = np.average(squares, weights=som.assignment.frequency_percent) ** 0.5
    assert found.error == pytest.approx(error, rel=1e-4)
    assert_allclose(found.rmse, squares**0.5, rtol=1e-4)


def test_chance_is_what_other_years_of_one_climate_give_at_each_length(tmp_path):
    x = literal.prepare(climate(0, 12 * 510), "anomalies")
    som = organise(maps_of(x[:360]), SETTINGS)
    reference, by_chance = saved(som, tmp_path), []
    for dates in (120, 480):
        pieces = x[360:].reshape(-1, 480, 72)[:, :dates]
        tests = [against_chance(reference, maps_of(one), 20, n) for n, one in enumerate(pieces)]
        real, expected = np.mean([(t.error**2, t.chance_error**2) for t in tests], axis=0)
        assert real == pytest.approx(expected, rel=0.4)
        by_chance.append((expected, np.mean([t.high - t.low for t in tests])))
    assert by_chance[0][0] > 1.5 * by_chance[1][0] and by_chance[0][1] > by_chance[1][1]


@pytest.mark.parametrize("method, lag", [("pearson", 0), ("spearman", 2)])
def test_the_maps_know_what_was_not_observed(method, lag):
    values, columns = climate(gaps=0.05).reshape(96, -1), np.arange(3, 72, 7)
    maps = CorrelationMaps.of(Series.from_array(values, width=25), method, lag)
    gaps = np.isnan(values[:, columns])
    assert_array_equal(maps.gaps(columns), [gaps[: 96 - lag], gaps[lag:]])


def test_gaps_make_no_difference_between_records(tmp_path):
    values = literal.prepare(climate(0, 480), "anomalies")
    values[:240][np.random.default_rng(0).random((240, 72)) < 0.12] = np.nan
    cloudy, clear = (maps_of(half) for half in np.split(values, 2))
    reference = saved(organise(cloudy, SETTINGS), tmp_path)
    assert_array_equal(np.isnan(reference.thinned().base), np.isnan(values[:240]))
    assert against_chance(reference, clear, 39).overall_p > 0.1


@pytest.mark.parametrize("years", [5, 15])
def test_the_error_beyond_chance_is_that_of_endless_records(years, tmp_path):
    random = np.random.default_rng(years)
    values = random.standard_normal((480, 4)).repeat(18, 1) + random.standard_normal((480, 72)) / 2
    som = organise(maps_of(values), SETTINGS)
    truth = (np.kron(np.eye(4), np.ones((18, 18))) - np.eye(72)) * 0.8  # less that of pure noise
    regions = [som.assignment.clusters == n for n in range(4)]
    means = np.array([np.average(truth[own], 0, WEIGHTS[own]) for own in regions])
    wanted = np.average(
        np.average(means**2, 1, WEIGHTS), weights=[WEIGHTS[own].sum() for own in regions]
    )
    reference = saved(som, tmp_path)
    noises = (maps_of(random.standard_normal((12 * years, 72))) for _ in range(12))
    tests = [against_chance(reference, noise, 20) for noise in noises]
    found = np.array([test.excess_error**2 for test in tests])
    assert found.mean() == pytest.approx(wanted, rel=0.06)
    assert 1.5 < np.mean([test.margin for test in tests]) / found.std(ddof=1) < 5


def pool_of(first, second):
    records = (Thinned.at(maps_of(x), np.arange(72), WEIGHTS) for x in (first, second))
    return Pool.of(*records)


@pytest.mark.parametrize("seed", range(4))
def test_residuals_under_their_own_trend_give_the_records_correlations(seed):
    random = np.random.default_rng(seed)
    records = []
    for dates in random.integers(60, 200, 2):
        time = np.linspace(0, 1, dates)[:, None]
        shapes = np.hstack([time, time**2, 3 * (time > 0.4)])
        records.append(random.standard_normal((dates, 72)) + shapes @ random.uniform(0, 3, (3, 72)))
    pool = pool_of(*records)
    for number, values in enumerate(records):
        base, target = pool.with_trend(number, pool.residuals.unit_series(pool.rows[number]))
        assert_allclose(base.T @ target, np.corrcoef(values.T), atol=1e-4)


def test_shared_weather_is_found_from_the_values_and_not_the_dates():
    values, others = np.random.default_rng(0).standard_normal((2, 400, 72))
    members = np.eye(3).repeat(24, axis=1)

    def shared(first, second):
        return pool_of(first, second).shared_dates(members)

    assert shared(values, values) == 400
    assert 190 <= shared(values, values[150:350]) <= 200
    assert 90 <= shared(values[100:300], values[:200]) <= 100
    assert shared(values, values + others) == pytest.approx(200, rel=0.15)  # r² is a half
    assert shared(values, others) == 0


@pytest.mark.parametrize("weight", [np.nan, np.inf, 0])
def test_a_file_with_an_unusable_weight_is_refused(tmp_path, weight):
    saved(organise(maps_of(anomalies()[1]), SETTINGS), tmp_path)
    with np.load(tmp_path / "a.som") as arrays:
        weights = arrays["weights"]
    weights[3] = weight
    content = io.BytesIO()
    np.save(content, weights)
    with (
        zipfile.ZipFile(tmp_path / "a.som") as old,
        zipfile.ZipFile(tmp_path / "b.som", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, content.getvalue() if name == "weights.npy" else old.read(name))
    with pytest.raises(TeleconnectError, match="do not fit together"):
        load_som(str(tmp_path / "b.som"))


def no_widening(residuals, members, records, lengths):
    """The `variance_factors` of series that have no autocorrelation."""
    return np.ones((len(lengths), len(members)))


def test_the_jackknife_of_five_years_of_anomalies_gives_their_sampling_variance():
    """A plain jackknife is a quarter too small. Allowing twice for the means adds a tenth."""
    random = np.random.default_rng(0)
    each_cell = np.eye(72)
    variances = []
    squared_errors = []
    for _ in range(3):
        first, second = (
            Series.from_array(values, monthly(60), Preparation(), WEIGHTS)
            for values in random.standard_normal((2, 60, 72))
        )
        records = [
            Thinned.at(CorrelationMaps.of(series), np.arange(72), np.ones(72) / 72)
            for series in (first, second)
        ]
        jackknives = jackknife.jackknife_both(Pool.of(*records), each_cell, second)
        for record, estimate in zip(records, jackknives):
            variances.append(estimate.variance(np.ones(72) / 72))
            errors = np.corrcoef(record.base.T) - each_cell  # the cells are independent
            squared_errors.append(np.mean(errors**2))
    assert np.mean(variances) == pytest.approx(np.mean(squared_errors), rel=0.06)


def test_chance_errors_are_widened_for_the_autocorrelation_that_blocks_cut(tmp_path, monkeypatch):
    first, second = np.split(red_noise(np.random.default_rng(0), 0.9, 192, 72), 2)
    reference = saved(organise(maps_of(first), SETTINGS), tmp_path)
    widened = against_chance(reference, maps_of(second), 49)

    monkeypatch.setattr(blocking, "variance_factors", no_widening)
    plain = against_chance(reference, maps_of(second), 49)  # 8 years allow one length of block
    assert (widened.p > plain.p).all()
    assert plain.differs and not widened.differs  # the two records are of one climate


def test_remote_p_is_adjusted_for_the_number_of_regions(monkeypatch):
    values = np.random.default_rng(0).standard_normal((60, len(ATLANTIC.places())))
    som = organise(CorrelationMaps.of(Series.from_array(values)), SETTINGS)
    unadjusted = [0.04, 0.001, 0.6, 0.03]
    monkeypatch.setattr(
        distant_links._RegionSearch,
        "most_significant",
        lambda search, cluster, region, pattern: (unadjusted[cluster], 0),
    )
    links = remote_links(som, som.maps.draw(som.cluster_means), ATLANTIC.places(), True)
    # Benjamini and Hochberg's 4p / rank, and no more than that of any larger p.
    assert_allclose(links.p, [0.04 * 4 / 3, 0.001 * 4, 0.6, 0.04 * 4 / 3])
    assert links.linked.tolist() == [False, True, False, False]
