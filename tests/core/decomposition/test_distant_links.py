"""A robust component links distant places, which local noise and shared trends do not."""

from dataclasses import replace

import numpy as np
import pytest
from local_noise import ATLANTIC, GLOBE, NORTH, Box, local_noise, placed_series
from scipy import stats
from scipy.ndimage import gaussian_filter

from support.arrays import monthly
from teleconnect.core.decomposition.component_links import with_distant_links
from teleconnect.core.decomposition.lagged import lagged_copies
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.distant_links.t_test import ExcessTest, Removed
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.runtime.linalg import unit_columns
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.results.findings.components import component_findings, verdicts_of

DATES = 180
MONTHS = monthly(DATES)
TIME = np.linspace(0, 1, DATES)
QUICK = Resampling(10, rounds=1)


def judged(method, values, box, count=10, resampling=QUICK):
    return with_distant_links(
        method(placed_series(values, box, MONTHS), count, resampling=resampling)
    )


@pytest.mark.parametrize("method", [sata, eof, eot])
def test_at_most_5_percent_of_the_components_of_local_noise_are_robust(method):
    random = np.random.default_rng(0)
    runs = [
        judged(method, local_noise(random, NORTH, km, DATES), NORTH)
        for km in (500, 1000, 1800, 1800, 2500, 2500)
    ]
    assert np.mean([modes.stability >= 50 for modes in runs]) > 0.1  # so stability would not do
    assert np.mean([modes.robust for modes in runs]) <= 0.05


@pytest.mark.parametrize(
    ("box", "noise"),
    [
        (ATLANTIC, {}),
        (ATLANTIC, {"kernel": "exponential"}),
        (ATLANTIC, {"kernel": "negative lobe"}),
        (GLOBE, {"flattening": 2.5}),
        (GLOBE, {"autocorrelation": 0.7}),
    ],
)
def test_other_local_noises_have_no_distant_link(box, noise):
    random = np.random.default_rng(1)
    fields = [local_noise(random, box, 1800, DATES, **noise) for _ in range(10)]
    p = [judged(eof, values, box, resampling=Resampling(0)).remote_p for values in fields]
    assert not np.isnan(p).any() and np.mean(np.array(p) < 0.05) <= 0.05


@pytest.mark.parametrize("method", [sata, eot])
def test_noise_whose_smoothness_varies_with_latitude_has_no_distant_link(method):
    """Smoothed cell by cell, and so in km most at the equator; and smooth only in the tropics."""
    random = np.random.default_rng(10)
    maps = random.standard_normal((DATES, 24, 48))
    by_cells = gaussian_filter(maps, (0, 1.2, 2.4), mode=("nearest", "reflect", "wrap"))
    tropics = np.exp(-((GLOBE.centres[1] / 25) ** 2))
    by_zone = np.sqrt(tropics) * local_noise(random, GLOBE, 3000, DATES)
    by_zone += np.sqrt(1 - tropics) * local_noise(random, GLOBE, 900, DATES)
    fields = by_cells.reshape(DATES, -1), by_zone
    p = [judged(method, values, GLOBE, resampling=Resampling(0)).remote_p for values in fields]
    assert np.mean(np.array(p) < 0.05) <= 0.05


def test_very_persistent_local_noise_is_seldom_robust():
    random = np.random.default_rng(1)
    fields = [local_noise(random, GLOBE, 1800, DATES, autocorrelation=0.9) for _ in range(4)]
    assert np.mean([judged(eof, values, GLOBE).robust for values in fields]) <= 0.05


def test_the_reach_follows_the_smoothness():
    random = np.random.default_rng(2)
    for km in (1500, 2500):
        modes = judged(eof, local_noise(random, NORTH, km, DATES), NORTH, 1)
        assert modes.links[0].reach_km == pytest.approx(1.5 * km, rel=0.1)


@pytest.mark.parametrize("method", [sata, eof, eot])
@pytest.mark.parametrize("sign", [-1, 1])
def test_two_centres_of_a_small_region_are_a_link(method, sign):
    """They are 1,300 km apart, which a fixed distance of 4,000 km would miss."""
    box, random = Box(0, 20, 35, 50, 1), np.random.default_rng(3)
    pattern = box.bump(3, 39, 300) + sign * box.bump(16, 46, 300)
    values = local_noise(random, box, 200, DATES) + 2 * np.outer(random.normal(size=DATES), pattern)
    modes = judged(method, values, box, 1)
    assert modes.robust[0] == 1 and modes.remote_p[0] < 0.001
    assert np.sign(modes.links[0].r) == sign and 900 < modes.links[0].km < 1700


def test_a_regular_oscillation_between_two_places_is_a_link():
    pattern = GLOBE.bump(40, 20, 2500) - GLOBE.bump(200, -20, 2500)
    values = local_noise(np.random.default_rng(4), GLOBE, 1000, DATES)
    values += 3 * np.outer(np.sin(2 * np.pi * np.arange(DATES) / 29), pattern)
    assert judged(sata, values, GLOBE, 1).robust[0] == 1


@pytest.mark.parametrize(
    "change",
    [TIME, TIME**3, np.tanh(10 * (TIME - 0.4)), TIME > 0.7, 1.0 * (TIME > 0.3) + (TIME > 0.8)],
)
def test_a_shared_trend_curve_or_step_is_a_trend_and_no_link(change):
    """Half the globe rises and half falls, as a dipole would."""
    pattern = np.sin(np.radians(GLOBE.centres[0]))
    values = local_noise(np.random.default_rng(5), GLOBE, 1200, DATES)
    values += 3 * np.outer(change / np.std(change), pattern)
    modes = judged(eof, values, GLOBE, 1)
    assert modes.remote_p[0] >= 0.05 and modes.robust[0] == 0
    assert verdicts_of(modes, [])[0].title == "EOF1 (trend)"


def test_a_component_is_not_credited_with_the_link_of_its_best_cell():
    """A second, local mode lies on one centre of a dipole."""
    random = np.random.default_rng(6)
    dipole = GLOBE.bump(40, 0, 4000) - GLOBE.bump(200, 0, 4000)
    signals = random.standard_normal((DATES, 2)) * [3, 4]
    values = local_noise(random, GLOBE, 800, DATES) + signals @ [dipole, GLOBE.bump(40, 0, 1200)]
    modes = with_distant_links(eof(placed_series(values, GLOBE, MONTHS, "anomalies"), 2))
    assert modes.remote_p[0] < 0.001 and modes.remote_p[1] >= 0.05


def test_filled_gaps_and_lagged_copies_make_no_link():
    random = np.random.default_rng(7)
    values = local_noise(random, ATLANTIC, 1500, DATES, autocorrelation=0.7)
    values[random.random(values.shape) < 0.3] = np.nan
    series = placed_series(values, ATLANTIC, MONTHS)
    for form in (series, lagged_copies([series], [0, 1, 2])):
        assert (with_distant_links(eof(form, 10)).remote_p >= 0.05).all()


def test_two_variables_that_go_together_at_each_place_are_no_link():
    random = np.random.default_rng(8)
    values = local_noise(random, ATLANTIC, 1800, DATES, "exponential")
    pair = [placed_series(field, ATLANTIC, MONTHS) for field in (values, -values)]
    assert (with_distant_links(eof(Series.side_by_side(pair), 5)).remote_p >= 0.05).all()


def test_a_grid_that_is_too_small_to_tell_says_so():
    box = Box(0, 10, 40, 50, 1)
    modes = judged(eof, local_noise(np.random.default_rng(9), box, 1800, DATES), box, 1)
    assert np.isnan(modes.remote_p[0]) and modes.robust[0] == 1
    (verdict,) = verdicts_of(modes, [])
    assert verdict.title == "EOF1 (distant link not tested)"
    assert "too small" in component_findings([verdict])[0] and "robust" not in verdict.words()


def test_a_base_point_pays_threefold_for_having_been_chosen():
    random = np.random.default_rng(0)
    dipole = GLOBE.bump(40, 20, 2500) - GLOBE.bump(200, -20, 2500)
    values = local_noise(random, GLOBE, 1000, DATES) + np.outer(random.normal(size=DATES), dipole)
    series = placed_series(values, GLOBE, MONTHS)
    from_base_point = eot(series, 1)
    broad_centres = sata(series, 1, top_percent=5).centres
    from_many_cells = replace(from_base_point, centres=broad_centres)
    p = with_distant_links(from_many_cells).remote_p[0]
    assert 0 < p < 0.3
    assert with_distant_links(from_base_point).remote_p[0] / p == pytest.approx(3)


def test_each_seasonal_mean_and_slow_term_costs_a_link_a_degree_of_freedom():
    """Without autocorrelation, p is the textbook t test of the r beyond that of nearness."""
    places = ATLANTIC.places()
    cells = unit_columns(np.random.default_rng(0).standard_normal((60, len(places))))

    def white(values):
        return np.ones((1, values.shape[1]))

    removed = Removed(cycle=12, slow=3)
    test = ExcessTest(cells, np.zeros(len(places), int), places, monthly(60), removed, white, 0.0)
    km = np.full(len(places) - 1, 20_000.0)
    r = cells[:, 0] @ cells[:, 1:]
    nearness = test.smoothness[0].explained(km, r > 0)
    excess = np.tanh(np.arctanh(np.abs(r)) - np.arctanh(nearness)).clip(0)
    degrees_of_freedom = 60 - 12 - 3 - 1  # the last is for the slope
    t = excess * np.sqrt(degrees_of_freedom / (1 - excess**2))
    p = test.p(cells[:, 0], np.append(0, km), np.append(1, np.sign(r)), home=0)
    assert p[1:].min() < 0.5
    assert p[1:] == pytest.approx(2 * stats.t.sf(t, degrees_of_freedom))


@pytest.mark.parametrize("degrees", [7.5, 4])  # the finer grid has more cells than are tested
def test_remote_p_is_the_same_whichever_longitude_a_grid_starts_at(degrees):
    """Each hemisphere has a weak step of its own, and a sample of the cells could take either."""
    globe = replace(GLOBE, degrees=degrees)
    random = np.random.default_rng(3)
    longitudes, _ = globe.centres
    values = random.standard_normal((DATES, globe.size))
    values += 0.3 * np.where(longitudes < 180, TIME[:, None] > 0.3, TIME[:, None] > 0.7)
    values += random.standard_normal((DATES, 1)) * (
        globe.bump(40, 0, 2500) - globe.bump(200, 0, 2500)
    )
    maps = values.reshape(DATES, len(globe.lat), -1)
    p = []
    for columns in (0, 5, maps.shape[2] // 2):
        west = globe.west - columns * globe.degrees
        box = replace(globe, west=west, east=west + 360)
        rolled = np.roll(maps, columns, axis=2).reshape(DATES, -1)
        p.append(judged(eof, rolled, box, 3, Resampling(0)).remote_p)
    assert p[0].min() < 0.01
    np.testing.assert_allclose(np.log(p[1:]), np.log([p[0], p[0]]), rtol=1e-3, atol=1e-3)
