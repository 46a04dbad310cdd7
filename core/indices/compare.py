"""Comparing series with climate indices over a range of lags: Table 2 of the SATA paper."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..dates.joins import Join
from ..errors import TeleconnectError, require_choice
from ..runtime.blocks import Block, runs
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..stats import prewhiten as whitening
from ..stats.correlation import correlate
from ..stats.significance import effective_size, p_value
from ..timeline import Timeline
from .table import IndexTable, index_names

FEWEST_PAIRS = 8
LEVEL = 0.05
_PAIR_BYTES = 3000  # a match, with its rows in the table and the report


class Shifted(NamedTuple):
    """An index, and for any lags its rows that many steps before each date of the series."""

    values: np.ndarray
    rows: Callable[[Sequence[int]], np.ndarray]

    def at(self, lag: int) -> np.ndarray:
        """(dates of the series,): the index `lag` steps before each, NaN where it has none."""
        return _take(self.values, self.rows([lag])[0])


@dataclass(frozen=True, eq=False)
class Match:
    """At a positive `lag` the index leads. `curve` is r at each lag; `aligned` is at `lag`."""

    series: str
    index: str
    lag: int
    r: float
    n: int
    p: float
    p_adjusted: float
    prewhitening: str
    curve: np.ndarray
    shifted: Shifted

    @property
    def aligned(self) -> np.ndarray:
        """The index on the series' dates, shifted by `lag`."""
        return self.shifted.at(self.lag)

    @property
    def significant(self) -> bool:
        """Whether `p_adjusted`, rather than `p`, is under 0.05."""
        return self.p_adjusted < LEVEL

    @property
    def stars(self) -> str:
        """One, two or three asterisks for `p_adjusted` under 0.05, 0.01 or 0.001."""
        return "*" * sum(self.p_adjusted < level for level in (LEVEL, 0.01, 0.001))

    def words(self) -> str:
        """A caption such as 'ONI, r = 0.93, lag +1', which says so if it is not significant."""
        lag = f"{self.lag:+d}" if self.lag else "0"
        text = f"{self.index}, r = {self.r:.2f}, lag {lag}"
        return text if self.significant else f"{text} (not significant)"


def compare_indices(
    series: IndexTable,
    indices: Sequence[IndexTable],
    max_lag: int = 12,
    prewhiten: str = "auto",
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> list[Match]:
    """Match every series with every index, at the lag where they correlate most strongly.

    With x a series and y an index, r(l) is the correlation of x(t) with y(t - l). The lag is that
    of largest |r| among the L lags that keep at least `FEWEST_PAIRS` pairs, and half as many as
    the fullest lag. `p` is the t test of the prewhitened pair there. To allow for the search,

        p_adjusted = 1 - (1 - p′)ᴸ,

    where p′ is the same test with the effective sample size, for the memory that prewhitening
    leaves. `p_adjusted` is 1 if prewhitening reverses the sign of r.

    series, indices: tables of (dates, columns), in any units, which are joined by date.
    max_lag: in time steps, either way. At a positive lag the index leads.
    prewhiten: a method of `stats.prewhiten`, or 'auto' to choose one for each pair.

    The matches come series by series. Here the series repeats the index two months later:

    >>> months, y = Timeline.starting("2000-01", "month", 60), np.sin(np.arange(62.0) ** 2)[:, None]
    >>> own, index = IndexTable("a", months, ["x"], y[:-2]), IndexTable("b", months, ["y"], y[2:])
    >>> [match.words() for match in compare_indices(own, [index], max_lag=3)]
    ['y, r = 1.00, lag +2']
    """
    require_choice("prewhiten", prewhiten, whitening.CHOICES)
    lags = np.arange(-max_lag, max_lag + 1)
    names, timeline = index_names(indices), series.timeline
    if workspace:
        count = len(series.names) * len(names)
        what = f"{count:,} pairs of series at {len(lags):,} lags"
        remedy = "compare fewer series, or lower `max_lag`"
        workspace.require(count * (12 * len(lags) + _PAIR_BYTES), what, remedy)
    tables = []
    for table in map(IndexTable.trimmed, indices):
        join = Join(timeline, table.timeline, (series.title, table.title), lags.tolist())
        progress.log(join.words())
        tables.append([Shifted(column, join.rows) for column in table.values.T])
    found = [
        _curves(series.values, columns, lags, progress.part(0, 0.7).share(number, len(tables)))
        for number, columns in enumerate(tables)
    ]
    matches = []
    for row, name in enumerate(progress.part(0.7, 1).each(series.names)):
        curves = (pair for r, n in found for pair in zip(r[row], n[row]))
        for index, shifted, (r, n) in zip(names, chain(*tables), curves):
            progress.check()
            own = series.values[:, row]
            matches.append(_match((name, index), own, shifted, r, n, timeline, prewhiten))
    return matches


def best_match(matches: Sequence[Match], series: str) -> Match | None:
    """The strongest significant match, else the strongest."""
    own = [match for match in matches if match.series == series and not np.isnan(match.r)]
    return max(own, key=lambda match: (match.significant, abs(match.r)), default=None)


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
    aligned = shifted.at(int(lags[best]))
    shared = ~np.isnan(own) & ~np.isnan(aligned)
    pair = [np.where(shared, values, np.nan) for values in (own, aligned)]
    if method == "auto":
        method = whitening.choose(pair[0], pair[1], timeline)
    first, second = (whitening.prewhiten(values, timeline, method) for values in pair)
    r, size = _correlations(first, second[None])
    memories = [np.array(whitening.autocorrelation(values, timeline)) for values in (first, second)]
    cautious = p_value(r, effective_size(size, *memories))[0]
    searched = int((~np.isnan(curve)).sum())
    adjusted = -np.expm1(searched * np.log1p(-min(cautious, 1 - 1e-16)))
    return Match(
        *names,
        lag=int(lags[best]),
        r=float(curve[best]),
        n=int(pairs[best]),
        p=float(p_value(r, size)[0]),
        p_adjusted=float(adjusted) if r[0] * curve[best] > 0 else 1.0,
        prewhitening=method,
        curve=curve,
        shifted=shifted,
    )
