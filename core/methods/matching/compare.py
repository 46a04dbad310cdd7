"""Comparing series with climate indices over a range of lags: Table 2 of the SATA paper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, listing, require_choice
from ...indices.table import IndexTable, index_labels, index_names
from ...prepare import Preparation
from ...runtime.blocks import Block, chunk_slices
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...stats import prewhiten as whitening
from ...stats.correlation import correlate
from ...stats.detrending import SHORTEST_RECORD_WORDS
from ...stats.tails import correlation_p
from ...timeline import Timeline
from .inputs import JoinedIndices, preparation_to_match, without_marked_cycles
from .match import LaggedIndex, Match
from .surrogate_test import MatchTest

FEWEST_PAIRS = 8
SURROGATES = 1999
_TIE_BREAK = 1e-12  # of |r| for each step of lag, so that the shortest of equal lags wins
_BYTES_PER_PAIR_AND_LAG = 12
_BYTES_PER_INDEX_AND_SURROGATE = 40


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


_DEFAULT_SETTINGS = Matching()


def compare_indices(
    series: IndexTable,
    indices: Sequence[IndexTable],
    settings: Matching = _DEFAULT_SETTINGS,
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> list[Match]:
    """Match every series with every index, at the lag where they correlate most strongly.

    1. Either side loses a seasonal cycle that it plainly has. An index also loses whatever the
       series has evidently lost, so that like is correlated with like.
    2. With x a series and y an index, r(l) is the correlation of x(t) with y(t - l). The lag is
       that of largest |r| among those that keep at least `FEWEST_PAIRS` pairs, and half as many as
       the fullest lag.
    3. `p` is the paper's t test of the prewhitened pair at that lag.
    4. `p_adjusted` allows for autocorrelation and for the lags searched, and `p_family` for all the
       indices and all the series too: see `MatchTest`. Both are NaN if the record is too short.

    series, indices: tables of (dates, columns), in any units, which are joined by date.

    The matches come series by series. Here the series repeats the index two months later:

    >>> months, y = Timeline.starting("2000-01", "month", 60), np.sin(np.arange(62.0) ** 2)[:, None]
    >>> series = IndexTable("a", months, ["x"], y[:-2])
    >>> index = IndexTable("b", months, ["y"], y[2:])
    >>> [match.words() for match in compare_indices(series, [index], Matching(max_lag=3))]
    ['y 2 months earlier, r = 1.00']
    """
    require_choice("prewhiten", settings.prewhiten, whitening.CHOICES)
    lags = np.arange(-settings.max_lag, settings.max_lag + 1)
    names = index_names(indices)
    if not names:
        return []
    labels = index_labels(indices)
    if workspace:
        _require_memory(workspace, len(series.names), len(names), len(lags), settings.resamples)

    timeline = series.timeline
    in_months = timeline.select(months=settings.months)
    anomalies, deseasoned = without_marked_cycles(series, progress)
    joined = JoinedIndices(series, indices, lags.tolist(), progress)
    test = MatchTest(timeline, in_months, lags, settings.resamples, settings.seed, progress)

    matches: list[Match] = []
    for column, name in enumerate(progress.each(series.names)):
        lost_cycle = bool(deseasoned[column])
        preparation = preparation_to_match(
            series.values[:, column], timeline, lost_cycle, settings.preparation
        )
        values = np.where(in_months, anomalies[:, column], np.nan)
        compared = _ComparedSeries(name, values, timeline, lost_cycle)
        named_indices = zip(progress.still().each(names), joined.prepared(preparation))
        series_matches = [
            _match_at_best_lag(compared, index_name, index, lags, settings.prewhiten)
            for index_name, index in named_indices
        ]
        series_matches = [
            replace(match, index_label=label) for match, label in zip(series_matches, labels)
        ]
        matches += series_matches
        if settings.resamples:
            test.add_series(anomalies[:, column], column, series_matches)

    if settings.resamples:
        matches = test.with_p_values(matches)
        _warn_of_untested(matches, progress)
    return matches


def best_match(matches: Sequence[Match], series: str) -> Match | None:
    """A series' strongest significant match, or its strongest if none is significant."""
    candidates = [match for match in matches if match.series == series and not np.isnan(match.r)]
    return max(candidates, key=lambda match: (match.significant, abs(match.r)), default=None)


def _require_memory(
    workspace: Workspace, series_count: int, index_count: int, lag_count: int, resamples: int
) -> None:
    pair_count = series_count * index_count
    curve_bytes = _BYTES_PER_PAIR_AND_LAG * pair_count * lag_count
    test_bytes = _BYTES_PER_INDEX_AND_SURROGATE * index_count * resamples
    what = f"{pair_count:,} pairs of series at {lag_count:,} lags"
    remedy = "compare fewer series, or lower `max_lag` or `resamples`"
    workspace.require(curve_bytes + test_bytes, what, remedy, result_rows=pair_count)


def _warn_of_untested(matches: Sequence[Match], progress: Progress) -> None:
    pairs = [f"{match.series} with {match.label}" for match in matches if np.isnan(match.p_family)]
    if pairs:
        progress.warn(
            f"The record is too short to test {listing(pairs)}: they must share "
            f"{SHORTEST_RECORD_WORDS}."
        )


class _ComparedSeries(NamedTuple):
    """A series after step 1. Its `values` are NaN outside the chosen months."""

    name: str
    values: np.ndarray
    timeline: Timeline
    deseasoned: bool


def _match_at_best_lag(
    series: _ComparedSeries, index_name: str, index: LaggedIndex, lags: np.ndarray, method: str
) -> Match:
    """Steps 2 and 3 for one pair. `method` is that of prewhitening."""
    curve, pair_counts = _correlations_by_lag(series.values, index, lags)
    most_pairs = pair_counts.max()
    # A lag that keeps few of the dates would win by chance.
    curve[pair_counts < max(FEWEST_PAIRS, most_pairs / 2)] = np.nan
    if np.isnan(curve).all():
        raise TeleconnectError(
            f"'{series.name}' and '{index_name}' cannot be compared: one is constant, or they "
            f"share fewer than {FEWEST_PAIRS} dates ({most_pairs}). "
            "Leave one out, or use a longer period."
        )
    strengths = np.abs(curve) - _TIE_BREAK * np.abs(lags)
    peak = int(np.nanargmax(strengths))
    lag = int(lags[peak])
    aligned = index.at([lag])[0]
    p, method = _prewhitened_p(series.values, aligned, series.timeline, method)
    return Match(
        series=series.name,
        index=index_name,
        lag=lag,
        r=float(curve[peak]),
        n=int(pair_counts[peak]),
        p=p,
        prewhitening=method,
        curve=curve,
        values=series.values,
        lagged_index=index,
        deseasoned=series.deseasoned,
    )


def _prewhitened_p(
    x: np.ndarray, y: np.ndarray, timeline: Timeline, method: str
) -> tuple[float, str]:
    """Step 3, on the dates that x and y share: p, and the method that 'auto' turned out to be."""
    in_both = ~np.isnan(x) & ~np.isnan(y)
    x = np.where(in_both, x, np.nan)
    y = np.where(in_both, y, np.nan)
    if method == "auto":
        method = whitening.choose_method(x, y, timeline)
    x = whitening.prewhiten(x, timeline, method)
    y = whitening.prewhiten(y, timeline, method)
    r, pair_counts = _correlations_with_rows(x, y[None])
    p = correlation_p(r, pair_counts)
    return float(p[0]), method


def _correlations_by_lag(
    x: np.ndarray, index: LaggedIndex, lags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, each (lags,)."""
    r = np.empty(len(lags))
    pair_counts = np.empty(len(lags), np.int32)
    for span in chunk_slices(len(lags), len(x)):
        r[span], pair_counts[span] = _correlations_with_rows(x, index.at(lags[span].tolist()))
    return r, pair_counts


def _correlations_with_rows(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, of x, (dates,), with each of `rows`, (series, dates)."""
    x_column = x[:, None]
    gaps = np.isnan(rows.T)
    block = Block(np.arange(len(rows)), rows.T, gaps)
    r = correlate(block, x_column).r[0]
    is_pair = ~gaps & ~np.isnan(x_column)
    return r, is_pair.sum(axis=0)
