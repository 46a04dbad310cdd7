import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.methods.coupled.modes import METHODS, coupled
from teleconnect.core.prepare import Preparation
from teleconnect.core.series import Series


def fields(seed=0, dates=80, links=2):
    random = np.random.default_rng(seed)
    shared = random.standard_normal((dates, 2)) * [1.5, 1] * (np.arange(2) < links)
    both = [
        shared @ random.standard_normal((2, cells)) + random.standard_normal((dates, cells))
        for cells in (120, 30)
    ]
    return [one - one.mean(axis=0) for one in both]


def correlations(series, values):
    return np.corrcoef(series.T, values.T)[: series.shape[1], series.shape[1] :]


@pytest.mark.parametrize("method", METHODS)
def test_pairs_equal_those_of_the_whole_cross_covariance(method):
    values, weights = fields(), [np.linspace(1, 4, 120), np.linspace(2, 1, 30)]
    sides = [Series.from_array(v, weights=w, width=25) for v, w in zip(values, weights)]
    found = coupled(*sides, method, 3, (5, 4), 0)
    x, y = (v * np.sqrt(w) for v, w in zip(values, weights))
    a, b = x, y
    if method == "cca":
        a, b = np.linalg.svd(x)[0][:, :5], np.linalg.svd(y)[0][:, :4]
    u, s, v = np.linalg.svd(a.T @ b)
    a, b = a @ u[:, :3], b @ v[:3].T
    signs = np.sign(np.diag(correlations(a, found.modes.components)))
    for modes, series, own in zip((found.modes, found.response), (a, b), values):
        assert_allclose(modes.components, signs * series / series.std(axis=0), atol=1e-4)
        assert_allclose(modes.loadings, correlations(signs * series, own), atol=1e-4)
    assert_allclose(found.correlation, np.diag(correlations(a, b)), atol=1e-5)
    squared = s[:3] ** 2
    if method == "cca":
        squared = [((x.T @ np.outer(i, j) @ y * (i @ j)) ** 2).sum() for i, j in zip(a.T, b.T)]
    assert_allclose(
        found.squared_covariance_percent, 100 / ((x.T @ y) ** 2).sum() * np.array(squared), 1e-4
    )
    assert np.isnan(found.p).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("links", [0, 1, 2])
def test_only_the_planted_pairs_are_significant(method, links):
    found = coupled(*map(Series.from_array, fields(1, 200, links)), method)
    assert (found.p < 0.05).tolist() == [number < links for number in range(3)]


@pytest.mark.parametrize("method", METHODS)
def test_a_shared_trend_leads_but_is_not_significant(method):
    random, rise = np.random.default_rng(0), np.linspace(0, 20, 200)[:, None]
    sides = (Series.from_array(red_noise(random, 0.5, 200, 20) + rise) for _ in range(2))
    found = coupled(*sides, method, 1)
    assert found.correlation[0] > 0.95 and found.p[0] > 0.05


def test_a_short_record_has_no_p_and_cannot_bear_many_eofs():
    sides = [Series.from_array(one) for one in fields(dates=11)]
    assert np.isnan(coupled(*sides).p).all()
    with pytest.raises(TeleconnectError, match="would correlate perfectly"):
        coupled(*sides, "cca")
    with pytest.raises(TeleconnectError, match="11 and 80 dates"):
        coupled(sides[0], Series.from_array(fields()[1]))


TIME = np.linspace(0, 1, 360)[:, None]
CHANGES = {
    "trend": 8 * TIME,
    "curve": 30 * (TIME - 0.5) ** 2,
    "step": 5.0 * (TIME > 0.6),
    "seasonal cycle": 4 * np.sin(np.arange(360)[:, None] * np.pi / 6),
}


def monthly_pair(random, added, method="mca", shifts=199):
    values = (random.standard_normal((360, 12)) + added for _ in range(2))
    sides = (Series.from_array(side, monthly(360), Preparation("none")) for side in values)
    return coupled(*sides, method, 1, (3, 3), shifts)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", CHANGES)
def test_a_pair_that_only_shares_a_change_is_named_after_it(kind, method):
    random = np.random.default_rng(0)
    verdicts = [monthly_pair(random, CHANGES[kind], method, 39).verdicts()[0] for _ in range(10)]
    doubtful = [verdict for verdict in verdicts if verdict.doubtful]
    assert len(doubtful) >= 8
    for verdict in doubtful:
        assert verdict.title == f"{method.upper()}1 (only a shared {kind})"
        assert "may be chance" not in verdict.words()


@pytest.mark.parametrize("method", METHODS)
def test_a_link_that_is_mixed_with_a_trend_is_significant(method):
    """The trend draws the pair away from the link's pattern, as it must do at each shift."""
    random = np.random.default_rng(1)
    link = 0.3 * red_noise(random, 0.5, 360, 1) * np.linspace(-1, 2, 12)
    found = monthly_pair(random, CHANGES["trend"] + link, method)
    assert found.p[0] <= 0.01
    assert found.verdicts()[0].title.endswith("(mostly a shared trend)")
    design = np.column_stack([np.arange(360)[:, None] % 12 == np.arange(12), TIME, TIME**2])
    both = np.hstack([found.modes.components, found.response.components])
    residuals = both - design @ np.linalg.lstsq(design, both, rcond=None)[0]
    share = 1 - residuals.prod(axis=1).sum() / both.prod(axis=1).sum()
    assert found.summary()["trend_percent"][0] == pytest.approx(100 * share, abs=1)


def test_fields_that_both_vary_most_in_one_season_are_not_linked_by_that():
    random, winter = np.random.default_rng(2), 1 + 9 * (np.arange(360)[:, None] % 12 == 0)
    passed = []
    for _ in range(30):
        values = (winter * random.standard_normal((360, 12)) for _ in range(2))
        sides = (Series.from_array(side, monthly(360)) for side in values)
        passed.append(coupled(*sides, count=1, shifts=100).p[0] < 0.05)
    assert np.mean(passed) <= 0.15


@pytest.mark.parametrize("method", METHODS)
def test_the_unshifted_pair_counts_so_that_p_is_never_zero(method):
    random = np.random.default_rng(0)
    link = 3 * random.standard_normal((360, 1))
    assert monthly_pair(random, link, method, shifts=39).p[0] == pytest.approx(1 / 40)
