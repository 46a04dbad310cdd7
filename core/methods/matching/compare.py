"""Comparing series with climate indices over a range of lags: Table 2 of the SATA paper."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, listing, require_choice
from ...indices.preparing import evident_preparation, marked_cycles, prepared_like
from ...indices.season_values import moving_seasons
from ...indices.table import IndexTable, index_names
from ...prepare import Preparation
from ...runtime.blocks import Block, chunk_slices
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...stats import prewhiten as whitening
from ...stats.correlation import correlate
from ...stats.detrending import SHORTEST_RECORD_WORDS
from ...stats.multiple_testing import LEVEL
from ...stats.tails import correlation_p
from ...time.joins import Join
from ...time.steps import MONTHS_IN
from ...timeline import Timeline
from .surrogate_test import LAGGED_VALUES, Lagged, Search, share_as_high

FEWEST_PAIRS = 8
SURROGATES = 1999
_CLOSE = 0.5  # |r|; below it an index shares under a quarter of the variance


class Shifted(NamedTuple):
    """An index, and for any lags its rows that many `step`s before each date of the series."""

    values: np.ndarray
    rows: Callable[[Sequence[int]], np.ndarray]
    step: str

    def at(self, lags: Sequence[int]) -> np.ndarray:
        """(lags, dates of the series): the index that many steps before, NaN where it has none."""
        return _take(self.values, self.rows(lags))


@dataclass(frozen=True)
class Matching:
    """How to compare series with indices.

    max_lag: in time steps, either way; in months for one season a year and a monthly index.
    prewhiten: for the paper's `p`; a method of `stats.prewhiten`, or 'auto' to choose by pair.
    months: as 'DJF', the series' months to use; the index's follow from the lag.
    resamples, seed: of the surrogates. With none there is no `p_adjusted` or `p_family`.
    preparation: that of the stack behind the series, if it is known. Only its `detrend` counts, as
        scaling or filled gaps can hide that from `evident_preparation`.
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
    `deseasoned` says that the series had a seasonal cycle, which was taken out for r.
    `lag_in_doubt` says that it is significant only through lags away from the peak of r.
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
    deseasoned: bool = False
    lag_in_doubt: bool = False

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
        return self.significant and abs(self.r) >= _CLOSE and not self.lag_in_doubt

    def claim(self) -> str:
        """For a significant match: the rest of a sentence that starts with the series' name.

        As 'matches ONI, r = 0.96 (p = 0.0005), and comes 1 month after it.', or for a weaker link
        'comes 9 months before ONI, and shares 9% of its variance (r = -0.31, p = 0.01).'
        """
        aside = ", apart from the seasonal cycle" if self.deseasoned else ""
        r = f"r = {self.r:.2f}"
        p = f"p = {self.p_family:.2g}"
        unit = self.shifted.step if abs(self.lag) == 1 else f"{self.shifted.step}s"
        timing = f"comes {abs(self.lag)} {unit} {'after' if self.lag > 0 else 'before'}"
        if self.lag_in_doubt:
            return (
                f"has some link with {self.index} ({p}), but not clearly at the lag where r is "
                f"strongest ({r}, lag {self.lag:+d}). That peak may be chance."
            )
        if self.close:
            when = f", and {timing} it" if self.lag else ""
            return f"matches {self.index}{aside}, {r} ({p}){when}."
        link = timing if self.lag else "varies with"
        share = f"{self.r**2:.0%}" if self.r**2 >= 0.01 else "under 1%"
        return f"{link} {self.index}, and shares {share} of its variance{aside} ({r}, {p})."

    @property
    def stars(self) -> str:
        """One, two or three asterisks for `p_family` under 0.05, 0.01 or 0.001."""
        return "*" * sum(self.p_family < level for level in (LEVEL, 0.01, 0.001))

    def words(self) -> str:
        """A caption such as 'ONI, r = 0.93, lag +1', which says so if it is not significant."""
        lag = f"{self.lag:+d}" if self.lag else "0"
        text = f"{self.index}, r = {self.r:.2f}, lag {lag}"
        if self.deseasoned:
            text += ", without the seasonal cycle"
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
    memory and for the lags searched, and `p_family` for all the indices and all the series too:
    see `chance.Search`. Both are 1 if r owes its sign to a cycle or a trend, and NaN if the record
    is too short.

    Either side first loses a seasonal cycle that it plainly has. An index also loses whatever the
    series has evidently lost, so that like is correlated with like.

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
        size = 12 * count * len(lags) + 40 * len(names) * settings.resamples
        remedy = "compare fewer series, or lower `max_lag` or `resamples`"
        workspace.require(size, what, remedy, result_rows=count)
    kept = timeline.select(months=settings.months)
    whole, deseasoned = _without_cycles(series, progress)
    tables = [_joined(series, table.trimmed(), settings, progress) for table in indices]
    prepared: dict[Preparation, list[Shifted]] = {}
    matches: list[Match] = []
    family = _Family(lags, settings)
    for row, name in enumerate(progress.each(series.names)):
        preparation = evident_preparation(series.values[:, row], timeline)
        if preparation.detrend or (settings.preparation and settings.preparation.detrend):
            preparation = Preparation("anomalies" if timeline.dated else "none", detrend=True)
        elif deseasoned[row]:
            preparation = Preparation("anomalies")
        if preparation not in prepared:
            prepared[preparation] = [
                column for table in tables for column in _prepared(table, preparation, progress)
            ]
        values = np.where(kept, whole[:, row], np.nan)
        columns = zip(progress.still().each(names), prepared[preparation])
        row_matches = [
            _match((name, index), values, shifted, lags, timeline, settings.prewhiten)
            for index, shifted in columns
        ]
        matches += [replace(match, deseasoned=bool(deseasoned[row])) for match in row_matches]
        if settings.resamples:
            family.add(row_matches, Search(whole[:, row], timeline, kept, progress), row)
    if settings.resamples:
        matches = family.tested(matches)
    short = [f"{one.series} with {one.index}" for one in matches if np.isnan(one.p_family)]
    if short and settings.resamples:
        progress.warn(
            f"The record is too short to test {listing(short)}: they must share "
            f"{SHORTEST_RECORD_WORDS}."
        )
    return matches


def best_match(matches: Sequence[Match], series: str) -> Match | None:
    """The strongest significant match, else the strongest."""
    own = [match for match in matches if match.series == series and not np.isnan(match.r)]
    return max(own, key=lambda match: (match.significant, abs(match.r)), default=None)


def _without_cycles(table: IndexTable, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The values less any plain seasonal cycle, and flags for the series that lost one."""
    marked = marked_cycles(table.values, table.timeline)
    if not marked.any():
        return table.values, marked
    prepared = prepared_like(table.values, table.timeline, Preparation("anomalies"))
    marked &= ~np.isnan(prepared).all(axis=0)
    if marked.any():
        names = listing([name for name, flag in zip(table.names, marked) if flag])
        progress.log(f"The seasonal cycle was taken from {names}.")
    return np.where(marked, prepared, table.values), marked


class _Joined(NamedTuple):
    """A table of indices, its join to the series, and flags for the dates that the lags reach."""

    table: IndexTable
    join: Join
    reached: np.ndarray
    step: str


def _joined(
    series: IndexTable, table: IndexTable, settings: Matching, progress: Progress
) -> _Joined:
    lags = list(range(-settings.max_lag, settings.max_lag + 1))
    table = moving_seasons(table, series.timeline, progress)
    join = Join(series.timeline, table.timeline, (series.title, table.title), lags)
    progress.log(join.words())
    reached = np.zeros(len(table.timeline) + 1, bool)
    for span in chunk_slices(len(lags), len(series.timeline)):
        reached[join.rows(lags[span])] = True
    step = join.lag_step.name
    if step == "irregular":
        step = "day"
    elif not series.timeline.dated or step not in ("day", *MONTHS_IN):
        step = "step"
    return _Joined(table, join, reached[:-1], step)


def _prepared(joined: _Joined, preparation: Preparation, progress: Progress) -> list[Shifted]:
    """A table's columns, prepared over the dates that the lags reach.

    A column stays as it is if nothing would be left of it.
    """
    used = joined.table.take(joined.reached)
    values = np.full(joined.table.values.shape, np.nan)
    if preparation == Preparation("none"):
        values[joined.reached] = _without_cycles(used, progress)[0]
    else:
        prepared = prepared_like(used.values, used.timeline, preparation)
        values[joined.reached] = np.where(np.isnan(prepared).all(axis=0), used.values, prepared)
    return [Shifted(column, joined.join.rows, joined.step) for column in values.T]


class _Family:
    """The tests of all the pairs. Of the surrogates it keeps only each copy's best score."""

    def __init__(self, lags: np.ndarray, settings: Matching) -> None:
        self._lags = lags
        self._settings = settings
        self._best = np.full(settings.resamples + 1, -np.inf)
        self._scores: list[float] = []
        self._claimed_scores: list[float] = []
        self._p_adjusted: list[float] = []
        self._reversed: list[bool] = []

    def add(self, matches: Sequence[Match], search: Search, number: int) -> None:
        """Repeat the search behind one series' `matches`; it is series `number` of its table."""
        resamples = self._settings.resamples
        lagged = self._lagged(matches)
        seed = self._settings.seed
        scores, claimed_scores = search.scores(lagged, len(matches), resamples, seed, number)
        self._claimed_scores += claimed_scores.tolist()
        self._best = np.maximum(self._best, scores.max(axis=0))
        for match, copies in zip(matches, scores):
            self._scores.append(copies[0])
            self._p_adjusted.append(float(share_as_high(copies[0], copies)))
            self._reversed.append(search.sign(match.aligned) * match.r < 0)

    def _lagged(self, matches: Sequence[Match]) -> Iterator[Lagged]:
        for number, match in enumerate(matches):
            usable = ~np.isnan(match.curve)
            searched = self._lags[usable].tolist()
            claimed = _around_peak(match.curve[usable], searched.index(match.lag))
            for span in chunk_slices(len(searched), len(match.values), LAGGED_VALUES):
                yield Lagged(number, match.shifted.at(searched[span]), claimed[span])

    def tested(self, matches: Sequence[Match]) -> list[Match]:
        """All the `matches` that were added, in that order, with their p."""
        p = np.array([self._p_adjusted, share_as_high(np.array(self._scores), self._best)])
        p[:, self._reversed] = 1  # a trend gave r its sign
        p_at_lag = share_as_high(np.array(self._claimed_scores), self._best)
        elsewhere = (p[1] < LEVEL) & (p_at_lag >= LEVEL)
        return [
            replace(match, p_adjusted=alone, p_family=family, lag_in_doubt=doubt)
            for match, (alone, family), doubt in zip(matches, p.T.tolist(), elsewhere.tolist())
        ]


def _around_peak(curve: np.ndarray, peak: int) -> np.ndarray:
    """Flags the unbroken run of lags around `peak` at which r keeps its sign and half its size.

    >>> _around_peak(np.array([0.5, 0.1, 0.4, 0.6, -0.5]), 3).tolist()
    [False, False, True, True, False]
    """
    high = curve * np.sign(curve[peak]) >= abs(curve[peak]) / 2
    run_numbers = np.cumsum(~high)
    return high & (run_numbers == run_numbers[peak])


def _take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.append(values, np.nan)[rows]  # row -1 stands for a date that the index lacks


def _curve(series: np.ndarray, shifted: Shifted, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, at each of the lags."""
    r = np.empty(len(lags))
    pairs = np.empty(len(lags), np.int32)
    for span in chunk_slices(len(lags), len(series)):
        r[span], pairs[span] = _correlations(series, shifted.at(lags[span].tolist()))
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
    lags: np.ndarray,
    timeline: Timeline,
    method: str,
) -> Match:
    curve, pairs = _curve(own, shifted, lags)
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
        method = whitening.choose_method(pair[0], pair[1], timeline)
    first, second = (whitening.prewhiten(values, timeline, method) for values in pair)
    r, size = _correlations(first, second[None])
    return Match(
        *names,
        lag=int(lags[best]),
        r=float(curve[best]),
        n=int(pairs[best]),
        p=float(correlation_p(r, size)[0]),
        prewhitening=method,
        curve=curve,
        values=own,
        shifted=shifted,
    )
