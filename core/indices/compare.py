"""Comparing series with climate indices over a range of lags: Table 2 of the SATA paper."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..dates.joins import Join
from ..errors import TeleconnectError, listing, require_choice
from ..prepare import Preparation
from ..runtime.blocks import Block, runs
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..stats import prewhiten as whitening
from ..stats.correlation import correlate
from ..stats.memory import ENOUGH
from ..stats.significance import p_value
from ..timeline import Timeline
from .chance import Lagged, Search
from .preparing import marked_cycles, prepared_like
from .table import IndexTable, index_names

FEWEST_PAIRS = 8
LEVEL = 0.05
SURROGATES = 1999
_CLOSE = 0.3  # |r|
_PAIR_BYTES = 3000  # a match, with its rows in the table and the report


class Shifted(NamedTuple):
    """An index, and for any lags its rows that many steps before each date of the series."""

    values: np.ndarray
    rows: Callable[[Sequence[int]], np.ndarray]

    def at(self, lags: Sequence[int]) -> np.ndarray:
        """(lags, dates of the series): the index that many steps before, NaN where it has none."""
        return _take(self.values, self.rows(lags))


@dataclass(frozen=True)
class Matching:
    """How to compare series with indices.

    max_lag: in time steps, either way.
    prewhiten: for the paper's `p`; a method of `stats.prewhiten`, or 'auto' to choose by pair.
    months: as 'DJF', the series' months to use; the index's follow from the lag.
    resamples, seed: of the surrogates. With none there is no `p_adjusted` or `p_family`.
    preparation: what the series have lost, which the indices then lose too. Without it, either
        side loses only a seasonal cycle that it plainly has.
    """

    max_lag: int = 12
    prewhiten: str = "auto"
    months: str = ""
    resamples: int = SURROGATES
    seed: int = 0
    preparation: Preparation | None = None


USUAL = Matching()


@dataclass(frozen=True, eq=False)
class Match:
    """At a positive `lag` the index leads. `curve` is r at each lag.

    `values` is the series as it was compared, and `aligned` the index on its dates, at `lag`.
    """

    series: str
    index: str
    lag: int
    r: float
    n: int
    p: float
    prewhitening: str
    curve: np.ndarray
    values: np.ndarray
    shifted: Shifted
    p_adjusted: float = np.nan
    p_family: float = np.nan

    @property
    def aligned(self) -> np.ndarray:
        """The index on the series' dates, shifted by `lag`."""
        return self.shifted.at([self.lag])[0]

    @property
    def significant(self) -> bool:
        """Whether `p_family` is under 0.05."""
        return self.p_family < LEVEL

    @property
    def close(self) -> bool:
        """Whether it is significant, and strong enough to name the series after."""
        return self.significant and abs(self.r) >= _CLOSE

    def claim(self) -> str:
        """For a significant match: the rest of a sentence about the series."""
        verb = "matches" if self.close else "has a weak link with"
        return f"{verb} {self.words()} (p = {self.p_family:.2g})."

    @property
    def stars(self) -> str:
        """One, two or three asterisks for `p_family` under 0.05, 0.01 or 0.001."""
        return "*" * sum(self.p_family < level for level in (LEVEL, 0.01, 0.001))

    def words(self) -> str:
        """A caption such as 'ONI, r = 0.93, lag +1', which says so if it is not significant."""
        lag = f"{self.lag:+d}" if self.lag else "0"
        text = f"{self.index}, r = {self.r:.2f}, lag {lag}"
        doubt = "not tested" if np.isnan(self.p_family) else "not significant"
        return text if self.significant else f"{text} ({doubt})"


def compare_indices(
    series: IndexTable,
    indices: Sequence[IndexTable],
    settings: Matching = USUAL,
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> list[Match]:
    """Match every series with every index, at the lag where they correlate most strongly.

    With x a series and y an index, r(l) is the correlation of x(t) with y(t - l). The lag is that
    of largest |r| among those that keep at least `FEWEST_PAIRS` pairs, and half as many as the
    fullest lag. `p` is the paper's t test of the prewhitened pair there. `p_adjusted` allows for
    memory and for the lags searched, and `p_family` for all the indices too: see `chance.Search`.
    Both are 1 if r owes its sign to a cycle or a trend, and NaN if the record is too short.

    series, indices: tables of (dates, columns), in any units, which are joined by date.

    The matches come series by series. Here the series repeats the index two months later:

    >>> months, y = Timeline.starting("2000-01", "month", 60), np.sin(np.arange(62.0) ** 2)[:, None]
    >>> own, index = IndexTable("a", months, ["x"], y[:-2]), IndexTable("b", months, ["y"], y[2:])
    >>> [match.words() for match in compare_indices(own, [index], Matching(max_lag=3))]
    ['y, r = 1.00, lag +2']
    """
    require_choice("prewhiten", settings.prewhiten, whitening.CHOICES)
    lags = np.arange(-settings.max_lag, settings.max_lag + 1)
    names, timeline = index_names(indices), series.timeline
    if not names:
        return []
    if workspace:
        count = len(series.names) * len(names)
        what = f"{count:,} pairs of series at {len(lags):,} lags"
        size = count * (12 * len(lags) + _PAIR_BYTES) + 40 * len(names) * settings.resamples
        workspace.require(size, what, "compare fewer series, or lower `max_lag` or `resamples`")
    kept = timeline.select(months=settings.months)
    whole = series.values if settings.preparation else _without_cycles(series, progress)
    values = np.where(kept[:, None], whole, np.nan)
    tables = [_shifted(series, one.trimmed(), settings, progress) for one in indices]
    found = [
        _curves(values, columns, lags, progress.part(0, 0.2).share(number, len(tables)))
        for number, columns in enumerate(tables)
    ]
    matches = []
    for row, name in enumerate(progress.part(0.2, 1).each(series.names)):
        curves = (pair for r, n in found for pair in zip(r[row], n[row]))
        own = [
            _match((name, index), values[:, row], shifted, *pair, timeline, settings.prewhiten)
            for index, shifted, pair in zip(progress.still().each(names), chain(*tables), curves)
        ]
        if settings.resamples:
            own = _tested(own, Search(whole[:, row], timeline, kept, progress), lags, settings)
        matches += own
    short = [f"{one.series} with {one.index}" for one in matches if np.isnan(one.p_family)]
    if short and settings.resamples:
        progress.warn(
            f"The record is too short to test {listing(short)}: they must share {ENOUGH}."
        )
    return matches


def best_match(matches: Sequence[Match], series: str) -> Match | None:
    """The strongest significant match, else the strongest."""
    own = [match for match in matches if match.series == series and not np.isnan(match.r)]
    return max(own, key=lambda match: (match.significant, abs(match.r)), default=None)


def _without_cycles(table: IndexTable, progress: Progress) -> np.ndarray:
    marked = marked_cycles(table.values, table.timeline)
    if not marked.any():
        return table.values
    names = listing([name for name, flag in zip(table.names, marked) if flag])
    progress.log(f"The seasonal cycle was taken from {names}.")
    return _where_left(table, Preparation("anomalies"), marked)


def _where_left(table: IndexTable, preparation: Preparation, chosen: np.ndarray) -> np.ndarray:
    """The `chosen` series prepared, unless nothing would be left of them."""
    prepared = prepared_like(table.values, table.timeline, preparation)
    return np.where(chosen & ~np.isnan(prepared).all(axis=0), prepared, table.values)


def _shifted(
    series: IndexTable, table: IndexTable, settings: Matching, progress: Progress
) -> list[Shifted]:
    """A table's columns, prepared over the dates that the lags reach."""
    lags = list(range(-settings.max_lag, settings.max_lag + 1))
    join = Join(series.timeline, table.timeline, (series.title, table.title), lags)
    progress.log(join.words())
    reached = np.zeros(len(table.timeline) + 1, bool)
    for span in runs(len(lags), len(series.timeline)):
        reached[join.rows(lags[span])] = True
    used, values = table.take(reached[:-1]), np.full(table.values.shape, np.nan)
    if settings.preparation:
        values[reached[:-1]] = _where_left(used, settings.preparation, np.array(True))
    else:
        values[reached[:-1]] = _without_cycles(used, progress)
    return [Shifted(column, join.rows) for column in values.T]


def _tested(
    matches: Sequence[Match], search: Search, lags: np.ndarray, settings: Matching
) -> list[Match]:
    """One series' matches with the p of the search."""

    def lagged() -> Iterator[Lagged]:
        for number, match in enumerate(matches):
            searched = lags[~np.isnan(match.curve)].tolist()
            for span in runs(len(searched), len(match.values)):
                yield Lagged(number, match.shifted.at(searched[span]))

    found = search.p(lagged(), len(matches), settings.resamples, settings.seed)
    found[:, [search.sign(match.aligned) * match.r < 0 for match in matches]] = 1
    return [
        replace(match, p_adjusted=alone, p_family=family)
        for match, (alone, family) in zip(matches, found.T.tolist())
    ]


def _take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.append(values, np.nan)[rows]  # row -1 stands for a date that the index lacks


def _curves(
    series: np.ndarray, columns: Sequence[Shifted], lags: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, (series, columns, lags), for the columns of one table."""
    shape = (series.shape[1], len(columns), len(lags))
    r, pairs = np.empty(shape), np.empty(shape, np.int32)
    spans = runs(len(lags), len(series))
    for number, span in enumerate(spans):
        rows = columns[0].rows(lags[span].tolist())
        for column, shifted in enumerate(progress.share(number, len(spans)).each(columns)):
            by_lag = _take(shifted.values, rows)
            for row, own in enumerate(progress.still().each(list(series.T))):
                r[row, column, span], pairs[row, column, span] = _correlations(own, by_lag)
    return r, pairs


def _correlations(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, of one series with each row of `others`."""
    gaps = np.isnan(others.T)
    block = Block(np.arange(len(others)), others.T, gaps)
    return correlate(block, own[:, None]).r[0], (~gaps & ~np.isnan(own)[:, None]).sum(axis=0)


def _match(
    names: tuple[str, str],
    own: np.ndarray,
    shifted: Shifted,
    curve: np.ndarray,
    pairs: np.ndarray,
    timeline: Timeline,
    method: str,
) -> Match:
    lags = np.arange(len(curve)) - len(curve) // 2
    # A lag that keeps few of the dates would win by chance.
    curve[pairs < max(FEWEST_PAIRS, pairs.max() / 2)] = np.nan
    if np.isnan(curve).all():
        raise TeleconnectError(
            f"'{names[0]}' and '{names[1]}' cannot be compared: one is constant, or they share "
            f"fewer than {FEWEST_PAIRS} dates ({pairs.max()}). "
            "Leave one out, or use a longer period."
        )
    best = int(np.nanargmax(np.abs(curve) - 1e-12 * np.abs(lags)))
    aligned = shifted.at([int(lags[best])])[0]
    shared = ~np.isnan(own) & ~np.isnan(aligned)
    pair = [np.where(shared, values, np.nan) for values in (own, aligned)]
    if method == "auto":
        method = whitening.choose(pair[0], pair[1], timeline)
    first, second = (whitening.prewhiten(values, timeline, method) for values in pair)
    r, size = _correlations(first, second[None])
    return Match(
        *names,
        lag=int(lags[best]),
        r=float(curve[best]),
        n=int(pairs[best]),
        p=float(p_value(r, size)[0]),
        prewhitening=method,
        curve=curve,
        values=own,
        shifted=shifted,
    )
