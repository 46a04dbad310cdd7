"""Comparing series with climate indices over a range of lags: Table 2 of the SATA paper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import prewhiten as whitening
from .blocks import Block
from .correlation import correlate
from .errors import TeleconnectError, require_choice
from .progress import SILENT, Progress
from .significance import effective_size, p_value
from .tables.index import IndexTable, index_names
from .timeline import Timeline

FEWEST_PAIRS = 8
LEVEL = 0.05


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
    aligned: np.ndarray

    @property
    def significant(self) -> bool:
        return self.p_adjusted < LEVEL

    @property
    def stars(self) -> str:
        return "*" * sum(self.p_adjusted < level for level in (LEVEL, 0.01, 0.001))

    def words(self) -> str:
        lag = f"{self.lag:+d}" if self.lag else "0"
        text = f"{self.index}, r = {self.r:.2f}, lag {lag}"
        return text if self.significant else f"{text} (not significant)"


def compare_indices(
    series: IndexTable,
    indices: Sequence[IndexTable],
    max_lag: int = 12,
    prewhiten: str = "auto",
    progress: Progress = SILENT,
) -> list[Match]:
    """Every series against every index, at the lag of largest |r|.

    `p` is the t test of the prewhitened pair at that lag. `p_adjusted` also allows for the memory
    that prewhitening leaves and for the number of lags searched, and is 1 if prewhitening reverses
    the sign.
    """
    require_choice("PREWHITEN", prewhiten, whitening.CHOICES)
    lags = np.arange(-max_lag, max_lag + 1)
    shifted = [table.lagged(series.timeline, series.title, lags.tolist()) for table in indices]
    columns = [values[:, :, column] for values in shifted for column in range(values.shape[2])]
    matches = []
    for name, own in zip(series.names, progress.each(list(series.values.T))):
        for index, by_lag in zip(index_names(indices), columns):
            progress.check()
            matches.append(_match((name, index), own, by_lag, lags, series.timeline, prewhiten))
    return matches


def best_match(matches: Sequence[Match], series: str) -> Match | None:
    """The strongest significant match, else the strongest."""
    own = [match for match in matches if match.series == series and not np.isnan(match.r)]
    return max(own, key=lambda match: (match.significant, abs(match.r)), default=None)


def _correlations(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and the number of pairs, of one series with each row of `others`."""
    gaps = np.isnan(others.T)
    block = Block(np.arange(len(others)), others.T, gaps)
    return correlate(block, own[:, None]).r[0], (~gaps & ~np.isnan(own)[:, None]).sum(axis=0)


def _match(
    names: tuple[str, str],
    own: np.ndarray,
    by_lag: np.ndarray,
    lags: np.ndarray,
    timeline: Timeline,
    method: str,
) -> Match:
    curve, pairs = _correlations(own, by_lag)
    # A lag that keeps few of the dates would win by chance.
    curve[pairs < max(FEWEST_PAIRS, pairs.max() / 2)] = np.nan
    if np.isnan(curve).all():
        raise TeleconnectError(
            f"'{names[0]}' and '{names[1]}' cannot be compared: one is constant, or they share "
            f"fewer than {FEWEST_PAIRS} dates ({pairs.max()}). Leave one out, or use a longer "
            "period."
        )
    best = int(np.nanargmax(np.abs(curve) - 1e-12 * np.abs(lags)))
    shared = ~np.isnan(own) & ~np.isnan(by_lag[best])
    pair = [np.where(shared, values, np.nan) for values in (own, by_lag[best])]
    if method == "auto":
        method = whitening.choose(pair[0], pair[1], timeline)
    first, second = (whitening.prewhiten(values, timeline, method) for values in pair)
    r, size = _correlations(first, second[None])
    memories = [np.array(whitening.memory(values, timeline)) for values in (first, second)]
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
        aligned=by_lag[best],
    )
