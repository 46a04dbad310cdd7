"""Seasons and leads: a field's correlation with an index in every season and at every lag."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..field import Field, Source
from ..indices.season_values import months_covered
from ..indices.table import IndexTable
from ..runtime.blocks import Block
from ..runtime.linalg import safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored_maps import StoredMaps
from ..seasonal import leading_means
from ..stats.correlation import correlate, uncentred_correlations
from ..stats.detrending import DeseasonDetrend
from ..stats.multiple_testing import benjamini_hochberg, benjamini_hochberg_threshold
from ..stats.significance import CorrelationTests
from ..time.period_means import PeriodMeans, gap_counts, log_gaps
from ..time.seasons import Season, is_seasonal, plan_season
from ..time.wording import lag_words
from .composite.phases import FEWEST_YEARS
from .links.shared_trend import MEASURES, SharedTrend

SEASONS = [Season((middle - 2) % 12 + 1, 3) for middle in range(1, 13)]  # DJF to NDJ
_GAP_COUNTS = 4  # the rows that `gap_counts` gives
_TABULATED_Z = np.linspace(0, 10, 101)


def require_months(source: Source) -> None:
    """Refuse a source from which the twelve seasons cannot be made."""
    timeline = source.timeline
    timeline.require_dates("taking seasons needs")
    if is_seasonal(timeline):
        raise TeleconnectError(
            f"'{source.name}' has {timeline.describe()}. Every season is needed, so start from "
            "monthly or finer data."
        )


class AreaLink(NamedTuple):
    """The `band` in which the mean over the area has its strongest `r`.

    `p` allows for the search over the seasons and lags.
    """

    band: int
    r: float
    p: float
    significant: bool


class _PreparedSeason(NamedTuple):
    """All of one season's analysis that does not depend on the cells.

    plan: makes the season's mean in each year from a field's dates.
    lagged_index: (years, lags), the index's mean over the same months, so many months before.
    detrend: takes the least-squares line from a series of those years.
    lag_correlations: (lags - 1,), ρ of `LeadLag`, between each lag's index and the next's.
    """

    plan: PeriodMeans
    lagged_index: np.ndarray
    detrend: DeseasonDetrend
    tests: CorrelationTests
    shared_trend: SharedTrend
    lag_correlations: np.ndarray


class LeadLag:
    """Correlates a block of monthly or finer values with an index, by season and by lag.

    A band is one of the twelve `SEASONS` at one lag, from 0 to `max_lag` months.

    1. In each band, r is the correlation over the years between the cell's three-month means and
       those of the index so many months before. Its p is that of `CorrelationTests`.
    2. A cell's best band is that of largest |r|.
    3. Its p is multiplied by K, the number of independent tests that the search is worth. This is
       Bonferroni's rule with a count of our own. Each of the S seasons counts as one test, and each
       further lag as the chance that it passes where the lag before does not:

           K = S + Σ (2Φ(z sqrt((1 - ρ) / (1 + ρ))) - 1),    p_best = min(1, K p).

       The sum is over the lags from 1 in every season. z = Φ⁻¹(1 - p/2) is the normal score of p,
       and ρ is |r| between the index at that lag and at the lag before, each less its line.
    4. `significant_best` then holds the map of p_best to a false discovery rate. `overview` holds
       the p of all the bands to one such rate together, which is less strict.

    A call gives these maps by name:

    r, p_value: (bands, cells), of step 1. A p that is sure to be over `rate` is given as 1.
    best: (4, cells): the strongest r, its season from 1 (DJF) to 12, its lag, and p_best.
    link_squares, slow_products: (1, cells), those of `SharedTrend`, averaged over all the bands.
    losses: (5, cells): the `gap_counts` of all the seasons, and in how many there is no result.
    area_sums: (2 × years of all seasons, 1): the block's part of the sums that `area_link` needs.

    detrend: take each season's line from the cells and from the index.
    rate: the false discovery rate, as a share.

    `bands` has the season's name and the lag of each. `known_from` is the shortest lag at which the
    index's months end before the season starts.
    """

    def __init__(
        self, field: Field, index: IndexTable, max_lag: int, detrend: bool, rate: float
    ) -> None:
        self.lags = list(range(max_lag + 1))
        self.bands = [(season.name, lag) for season in SEASONS for lag in self.lags]
        self._removes_line = detrend
        self._rate = rate
        self._least_valid_share = field.preparation.min_valid / 100
        self._weights = field.weights

        index_dates = index.trimmed().timeline
        if is_seasonal(index_dates) or not index_dates.dated:
            raise TeleconnectError(
                f"'{index.title}' has {index_dates.describe()}. Every season is needed, so give a "
                "monthly or finer index."
            )
        winter = SEASONS[0].near(index_dates.dates[0])
        index_months = months_covered(index, winter)
        self.known_from = index_months.end.month_count - winter.start.month_count

        self._seasons = self._usable_seasons(field, index)
        if not self._seasons:
            raise TeleconnectError(
                f"Too few years: in no season do '{field.name}' and '{index.title}' share "
                f"{FEWEST_YEARS} years over which the index varies. Widen `start` and `end`, or "
                f"use longer records. They have {field.timeline.describe()}, and "
                f"{index_dates.describe()}."
            )
        empty = [
            season.name for number, season in enumerate(SEASONS) if number not in self._seasons
        ]
        if empty:
            field.progress.warn(f"Left empty, with under {FEWEST_YEARS} years: {', '.join(empty)}.")

    def _usable_seasons(self, field: Field, index: IndexTable) -> dict[int, _PreparedSeason]:
        """The seasons that can be tested, by their places in `SEASONS`."""
        seasons: dict[int, _PreparedSeason] = {}
        for number, season in enumerate(field.progress.still().each(SEASONS)):
            progress = SILENT if seasons else field.progress  # one season's log is enough
            prepared = self._prepare_season(field, index, season, progress)
            if prepared is not None:
                seasons[number] = prepared
        return seasons

    def _prepare_season(
        self, field: Field, index: IndexTable, season: Season, progress: Progress
    ) -> _PreparedSeason | None:
        """A season's index at every lag, and its tests; None if no lag has enough years."""
        try:
            plan = plan_season(field.timeline, season.as_numbers, field.name)
            means = leading_means(index, plan.timeline, field.name, self.lags, progress)
        except TeleconnectError:  # the season is one of those that the data lack
            return None
        values = means[..., 0].T
        valid = ~np.isnan(values)
        valid &= valid.sum(axis=0) >= FEWEST_YEARS
        if not valid.any():
            return None

        detrend = DeseasonDetrend(plan.timeline)
        residuals = detrend(values, valid)
        if self._removes_line:
            values = residuals
        values = np.where(valid, values, np.nan)
        tests = CorrelationTests(values, plan.timeline)
        if not tests.possible.any():
            return None
        shared_trend = SharedTrend(values, plan.timeline)
        lag_correlations = _neighbour_correlations(residuals)
        return _PreparedSeason(plan, values, detrend, tests, shared_trend, lag_correlations)

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        cell_count = len(block.cells)
        shape = (len(SEASONS), len(self.lags), cell_count)
        r = np.full(shape, np.nan, np.float32)
        p = np.full(shape, np.nan, np.float32)
        slow_measures = {name: np.zeros((1, cell_count)) for name in MEASURES}
        losses = np.zeros((_GAP_COUNTS + 1, cell_count), np.int32)
        area_sums = []
        for number, season in self._seasons.items():
            means = self._season_means(block, season)
            season_r = correlate(means, season.lagged_index).r
            r[number] = season_r
            p[number] = season.tests(means, season_r, self._rate)
            for name, values in season.shared_trend(means, season_r).items():
                slow_measures[name] += values.mean(axis=0) / len(self._seasons)
            losses[:_GAP_COUNTS] += gap_counts(season.plan.observed(block.values), axis=0)
            losses[_GAP_COUNTS] += np.isnan(season_r).all(axis=0)
            area_sums.append(_area_sums(means, self._weights[block.cells]))

        r_by_band = r.reshape(len(self.bands), -1)
        p_by_band = p.reshape(len(self.bands), -1)
        return {
            "r": r_by_band,
            "p_value": p_by_band,
            "best": self._best_bands(r_by_band, p_by_band),
            "losses": losses,
            "area_sums": np.hstack(area_sums).reshape(-1, 1),
            **slow_measures,
        }

    def _season_means(self, block: Block, season: _PreparedSeason) -> Block:
        """The cells' means in a season, (years, cells). A cell with too few years has none."""
        means = season.plan.apply(block.values)
        valid = ~np.isnan(means)
        if not valid.all():
            fewest_years = max(self._least_valid_share * len(means), FEWEST_YEARS)
            valid &= valid.sum(axis=0) >= fewest_years
        if self._removes_line:
            valid_if_gaps = None if valid.all() else valid
            means = season.detrend(means, valid_if_gaps)
        return Block.of(block.cells, np.where(valid, means, np.nan))

    def _best_bands(self, r: np.ndarray, p: np.ndarray) -> np.ndarray:
        """Steps 2 and 3: the map `best`, from r and p of (bands, cells)."""
        cells = np.arange(r.shape[1])
        bands = np.nan_to_num(np.abs(r)).argmax(axis=0)
        seasons, lags = np.divmod(bands, len(self.lags))
        p_best = self._p_after_search(p[bands, cells])
        return np.array([r[bands, cells], seasons + 1, lags, p_best])

    def _p_after_search(self, p: np.ndarray) -> np.ndarray:
        """Step 3: min(1, K p). The sum in K is tabulated by z, and interpolated for each cell."""
        from scipy.special import erf, ndtri

        rho = np.concatenate([season.lag_correlations for season in self._seasons.values()])
        # 2Φ(u) - 1 is erf(u / √2), which puts the factor of 2 under the root.
        factors = np.sqrt((1 - rho) / (2 + 2 * rho))
        tabulated_sums = erf(np.outer(_TABULATED_Z, factors)).sum(axis=1)
        z = -ndtri(p / 2)
        test_counts = len(self._seasons) + np.interp(z, _TABULATED_Z, tabulated_sums)
        return np.minimum(p * test_counts, 1)

    def area_link(self, area_sums: Iterable[np.ndarray]) -> AreaLink | None:
        """The strongest link of the area's mean anomaly, found and tested as a cell's `best` is.

        Averaging takes out local noise, so this can find a link that is too weak in every cell.
        It is None if the mean has no correlation in any season.

        area_sums: the rows of the map of that name, with a column for each block.
        """
        over_blocks = np.array([row.sum() for row in area_sums])
        weighted_sums, weight_sums = over_blocks.reshape(2, -1)
        shape = (len(SEASONS), len(self.lags))
        r = np.full(shape, np.nan)
        p = np.full(shape, np.nan)
        start = 0
        for number, season in self._seasons.items():
            years = slice(start, start + len(season.lagged_index))
            start = years.stop
            anomalies = _area_means(weighted_sums[years], weight_sums[years])
            if np.isfinite(anomalies).sum() < FEWEST_YEARS:
                continue
            as_one_cell = Block.of(np.zeros(1, int), anomalies[:, None])
            season_r = correlate(as_one_cell, season.lagged_index).r
            r[number] = season_r[:, 0]
            p[number] = season.tests(as_one_cell, season_r)[:, 0]
        if np.isnan(r).all():
            return None
        band = int(np.nanargmax(np.abs(r)))
        p_best = self._p_after_search(p.take([band])).item()
        return AreaLink(band, float(r.flat[band]), p_best, p_best <= self._rate)


def _neighbour_correlations(residuals: np.ndarray) -> np.ndarray:
    """|r| between each column of `residuals`, which are 0 in gaps, and the next column."""
    r = uncentred_correlations(residuals[:, 1:], residuals[:, :-1])
    return np.abs(r).clip(0, 1)


def _area_sums(means: Block, weights: np.ndarray) -> np.ndarray:
    """Σ w x and Σ w in each year, (2, years), over the cells that have a value.

    x is a cell's departure from its own mean, so that cells which come and go move no level.
    """
    valid = ~np.isnan(means.values)
    x = means.centred().values
    return np.array([x @ weights, valid @ weights])


def _area_means(weighted_sums: np.ndarray, weight_sums: np.ndarray) -> np.ndarray:
    """Σ w x / Σ w in each year that has values in half of the area that the fullest year has."""
    is_covered = weight_sums >= weight_sums.max() / 2
    return np.where(is_covered, safe_divide(weighted_sums, weight_sums), np.nan)


def significant_best(best: np.ndarray, rate: float) -> np.ndarray:
    """The r, season and lag of the map `best`, (3, cells), where p_best passes at this `rate`."""
    p_best = best[3]
    is_significant = benjamini_hochberg(p_best, rate) == 1
    return np.where(is_significant, best[:3], np.nan)


class Overview(NamedTuple):
    """How strong and how wide the link is in each band. Each array is (bands,).

    mean_r: the area's mean r.
    significant_percent: of the area that has an r in that band.
    level: the p up to which a test passes.
    strength: the area's mean r², in which opposite signs do not cancel.
    """

    mean_r: np.ndarray
    significant_percent: np.ndarray
    level: float
    strength: np.ndarray


def overview(maps: StoredMaps, weights: np.ndarray, rate: float) -> Overview:
    """Sum up the `maps` of a `LeadLag`, with all bands held to one false discovery `rate`."""
    level = benjamini_hochberg_threshold(maps.maps("p_value"), rate)
    mean_r = []
    significant_percent = []
    strength = []
    for r, p in zip(maps.maps("r"), maps.maps("p_value")):
        has_r = ~np.isnan(r)
        area_shares = safe_divide(weights * has_r, weights[has_r].sum())
        r = np.nan_to_num(r)
        mean_r.append(area_shares @ r)
        significant_percent.append(100 * area_shares @ (p <= level))
        strength.append(area_shares @ r**2)
    return Overview(np.array(mean_r), np.array(significant_percent), level, np.array(strength))


def lead_words(index: str, lag: int) -> str:
    """An index at a lag in words, as 'ONI 2 months earlier'."""
    if not lag:
        return f"{index} of the same months"
    return f"{index} {lag_words(lag)}"


def losses_words(maps: StoredMaps, field: Field) -> str:
    """Log the gaps in a `LeadLag`'s seasons, and give a finding on any results that they cost."""
    losses = np.array(list(maps.maps("losses")))
    log_gaps(field.name, losses[:_GAP_COUNTS].sum(axis=1), "cell", field.progress)
    lost_seasons = losses[_GAP_COUNTS]
    if not lost_seasons.any():
        return ""
    return (
        f"{np.count_nonzero(lost_seasons):,} of the {len(lost_seasons):,} analysed cells have no "
        f"result in some season ({lost_seasons.sum():,} in all). There they do not vary, or have "
        f"under {field.preparation.min_valid:g}% of the years, or under {FEWEST_YEARS} years."
    )
