"""A field's correlation with an index in every season and at every lead."""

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
from ..stats.correlation import correlate
from ..stats.detrending import DeseasonDetrend
from ..stats.multiple_testing import benjamini_hochberg
from ..stats.significance import CorrelationTests
from ..time.period_means import PeriodMeans, gap_counts, log_gaps
from ..time.seasons import Season, is_seasonal, plan_season
from .composite.phases import FEWEST_YEARS
from .links.shared_trend import MEASURES, SharedTrend

SEASONS = [Season((middle - 2) % 12 + 1, 3) for middle in range(1, 13)]  # DJF to NDJ
_EDGES = np.logspace(-12, 0, 2401)


def require_months(source: Source) -> None:
    """Refuse a source from which the twelve seasons cannot be made."""
    dates = source.timeline
    dates.require_dates("taking seasons needs")
    if is_seasonal(dates):
        raise TeleconnectError(
            f"'{source.name}' has {dates.describe()}. Every season is needed, so start from "
            "monthly or finer data."
        )


class _Season(NamedTuple):
    """`series` is (years, lags). `alike` is r between each lag's series and the next's."""

    plan: PeriodMeans
    series: np.ndarray
    departures: DeseasonDetrend
    tests: CorrelationTests
    trend: SharedTrend
    alike: np.ndarray


class AreaLink(NamedTuple):
    """The `band` in which the mean over the area has its strongest `r`. `p` is for the search."""

    band: int
    r: float
    p: float
    significant: bool


class LeadLag:
    """Gives the named maps of a block of monthly or finer values, for the `SEASONS` at lags from 0.

    r, p_value: (seasons × lags, cells), between the three-month means of the cell and those of the
        index so many months before. p is that of `LinkTest`, and is 1 if it is over `rate`.
    best: (4, cells): the strongest r, its season from 1 (DJF) to 12, its lag, and its p times the
        number of tests that the search is worth. Each season's first lag counts as one, and a
        further lag as 2Φ(z sqrt((1 - ρ) / (1 + ρ))) - 1, with z the normal score of p and ρ the
        index's correlation with itself at the lag before: the chance that it alone passes.
    link_squares, slow_products: (1, cells), those of `SharedTrend` averaged over all the bands.
    losses: (5, cells): the `gap_counts` of all the seasons, and in how many it has too few years.
    area_sums: (2 × years of all seasons, 1): the block's part of the sums that `area_link` needs.

    `known_from` is the shortest lag at which the index's months end before the season starts.
    """

    def __init__(
        self, field: Field, index: IndexTable, max_lag: int, detrend: bool, rate: float
    ) -> None:
        self.lags, self._detrend, self._rate = list(range(max_lag + 1)), detrend, rate
        self._least = field.preparation.min_valid / 100
        self._weights = field.weights
        self.bands = [(season.name, lag) for season in SEASONS for lag in self.lags]
        own = index.trimmed().timeline
        if is_seasonal(own) or not own.dated:
            raise TeleconnectError(
                f"'{index.title}' has {own.describe()}. Every season is needed, so give a monthly "
                "or finer index."
            )
        winter = SEASONS[0].near(own.dates[0])
        self.known_from = months_covered(index, winter).end.month_count - winter.start.month_count
        self._seasons: dict[int, _Season] = {}
        for number, season in enumerate(field.progress.still().each(SEASONS)):
            told = SILENT if self._seasons else field.progress
            if (made := self._season(field, index, season, told)) is not None:
                self._seasons[number] = made
        if not self._seasons:
            raise TeleconnectError(
                f"Too few years: in no season do '{field.name}' and '{index.title}' share "
                f"{FEWEST_YEARS} years over which the index varies. Widen `start` and `end`, or "
                f"use longer records. They have {field.timeline.describe()}, and {own.describe()}."
            )
        if lacking := [one.name for n, one in enumerate(SEASONS) if n not in self._seasons]:
            field.progress.warn(
                f"Left empty, with under {FEWEST_YEARS} years: {', '.join(lacking)}."
            )

    def _season(
        self, field: Field, index: IndexTable, season: Season, told: Progress
    ) -> _Season | None:
        try:
            plan = plan_season(field.timeline, season.as_numbers, field.name)
            series = leading_means(index, plan.timeline, field.name, self.lags, told)[..., 0].T
        except TeleconnectError:  # the season is one of those that the data lack
            return None
        valid, departures = ~np.isnan(series), DeseasonDetrend(plan.timeline)
        valid &= valid.sum(axis=0) >= FEWEST_YEARS
        left = departures(series, valid)
        if not valid.any():
            return None
        series = np.where(valid, left if self._detrend else series, np.nan)
        tests = CorrelationTests(series, plan.timeline)
        units = safe_divide(left, np.linalg.norm(left, axis=0), 0.0)
        alike = np.abs((units[:, 1:] * units[:, :-1]).sum(axis=0)).clip(0, 1)
        if not tests.possible.any():
            return None
        return _Season(plan, series, departures, tests, SharedTrend(series, plan.timeline), alike)

    def __call__(self, block: Block) -> dict[str, np.ndarray]:
        r, p = np.full((2, len(SEASONS), len(self.lags), len(block.cells)), np.nan, np.float32)
        slow = {name: np.zeros((1, len(block.cells))) for name in MEASURES}
        losses = np.zeros((5, len(block.cells)), np.int32)
        area_sums = []
        for number, season in self._seasons.items():
            means = self._means(block, season)
            area_sums.append(_area_sums(means, self._weights[block.cells]))
            r[number] = correlations = correlate(means, season.series).r
            p[number] = season.tests(means, correlations, self._rate)
            for name, values in season.trend(means, correlations).items():
                slow[name] += values.mean(axis=0) / len(self._seasons)
            losses[:4] += gap_counts(season.plan.observed(block.values), axis=0)
            losses[4] += np.isnan(correlations).all(axis=0)
        r, p = r.reshape(len(self.bands), -1), p.reshape(len(self.bands), -1)
        bands, cells = np.nan_to_num(np.abs(r)).argmax(axis=0), np.arange(len(block.cells))
        seasons, lags = np.divmod(bands, len(self.lags))
        best = np.array([r[bands, cells], seasons + 1, lags, self._searched(p[bands, cells])])
        sums = np.hstack(area_sums).reshape(-1, 1)
        return {"r": r, "p_value": p, "best": best, "losses": losses, "area_sums": sums, **slow}

    def area_link(self, area_sums: Iterable[np.ndarray]) -> AreaLink | None:
        """The strongest link of the area's mean anomaly, found and tested as a cell's `best` is.

        Averaging takes out local noise, so this can find a link that is too weak in every cell.
        A year needs values in half of the area that the season's fullest year has.

        area_sums: the rows of that measure, with a column for each block.
        Returns None if the mean has no correlation in any season.
        """
        totals, weights = np.array([row.sum() for row in area_sums]).reshape(2, -1)
        r, p = np.full((2, len(SEASONS), len(self.lags)), np.nan)
        end = 0
        for number, season in self._seasons.items():
            years = slice(end, end + len(season.series))
            end = years.stop
            covered = weights[years] >= weights[years].max() / 2
            anomalies = np.where(covered, safe_divide(totals[years], weights[years]), np.nan)
            if np.isfinite(anomalies).sum() < FEWEST_YEARS:
                continue
            mean = Block.of(np.zeros(1, int), anomalies[:, None])
            correlations = correlate(mean, season.series).r
            r[number] = correlations[:, 0]
            p[number] = season.tests(mean, correlations)[:, 0]
        if np.isnan(r).all():
            return None
        band = int(np.nanargmax(np.abs(r)))
        searched_p = float(self._searched(p.ravel()[[band]])[0])
        return AreaLink(band, float(r.flat[band]), searched_p, searched_p <= self._rate)

    def _means(self, block: Block, season: _Season) -> Block:
        values = season.plan.apply(block.values)
        valid = ~np.isnan(values)
        if not valid.all():
            valid &= valid.sum(axis=0) >= max(self._least * len(values), FEWEST_YEARS)
        if self._detrend:
            values = season.departures(values, None if valid.all() else valid)
        return Block.of(block.cells, np.where(valid, values, np.nan))

    def _searched(self, p: np.ndarray) -> np.ndarray:
        from scipy.special import erf, ndtri

        alike = np.concatenate([one.alike for one in self._seasons.values()])
        scores = np.linspace(0, 10, 101)
        further = erf(np.outer(scores, np.sqrt((1 - alike) / (2 + 2 * alike)))).sum(axis=1)
        tests = len(self._seasons) + np.interp(-ndtri(p / 2), scores, further)
        return np.minimum(p * tests, 1)


def _area_sums(means: Block, weights: np.ndarray) -> np.ndarray:
    """(2, years): Σ w x and Σ w over the cells that have a value.

    x is a cell's departure from its own mean, so that cells which come and go move no level.
    """
    present = ~np.isnan(means.values)
    return np.array([means.centred().values @ weights, present @ weights])


def lead_words(index: str, lag: int) -> str:
    """As 'ONI 2 months earlier'."""
    if not lag:
        return f"{index} of the same months"
    return f"{index} {lag} month{'' if lag == 1 else 's'} earlier"


def losses_words(held: StoredMaps, field: Field) -> str:
    """Logs the gaps in a `LeadLag`'s seasons, and gives a finding on the results that they cost."""
    losses = np.array(list(held.maps("losses")))
    log_gaps(field.name, losses[:4].sum(axis=1), "cell", field.progress)
    if not losses[4].any():
        return ""
    return (
        f"{np.count_nonzero(losses[4]):,} of the {losses.shape[1]:,} analysed cells have no result "
        f"in some season ({losses[4].sum():,} in all). There they do not vary, or have under "
        f"{field.preparation.min_valid:g}% of the years, or under {FEWEST_YEARS} years."
    )


def significant_best(best: np.ndarray, rate: float) -> np.ndarray:
    """(3, cells): r, season and lag of `best`, where it passes at the false discovery `rate`."""
    return np.where(benjamini_hochberg(best[3], rate) == 1, best[:3], np.nan)


class Overview(NamedTuple):
    """For each season and lag, (seasons × lags,): the area's mean r, and its significant share.

    `level` is the p up to which a test passes. `strength` is the area's mean r², in which opposite
    signs do not cancel.
    """

    mean_r: np.ndarray
    significant_percent: np.ndarray
    level: float
    strength: np.ndarray


def overview(held: StoredMaps, weights: np.ndarray, rate: float) -> Overview:
    """From the `r` and `p_value` of a `LeadLag`, with one false discovery `rate` for all."""
    level, rows = joint_level(held.maps("p_value"), rate), []
    for r, p in zip(held.maps("r"), held.maps("p_value")):
        shares = safe_divide(weights * ~np.isnan(r), weights[~np.isnan(r)].sum())
        r = np.nan_to_num(r)
        rows.append((shares @ r, 100 * shares @ (p <= level), shares @ r**2))
    mean_r, percent, strength = np.transpose(rows)
    return Overview(mean_r, percent, level, strength)


def joint_level(maps: Iterable[np.ndarray], rate: float) -> float:
    """The p up to which tests pass, if all `maps` of p are held to one false discovery `rate`.

    They are counted in bins 1% wide, so that they need not be in memory together.

    >>> round(joint_level([np.array([0.001, 0.02]), np.array([0.5, 0.9])], 0.05), 3)
    0.025
    """
    counts, total = np.zeros(len(_EDGES)), 0
    for p in maps:
        total += int((~np.isnan(p)).sum())
        counts += np.bincount(np.searchsorted(_EDGES, p[p <= rate]), minlength=len(_EDGES))
    passing = _EDGES[rate * counts.cumsum() / max(total, 1) >= _EDGES]
    return float(passing.max(initial=-1))
