"""Loadings from the dates that were observed. Filled values follow the modes, and would flatter."""

from __future__ import annotations

from functools import partial
from typing import Callable

import numpy as np

from ..runtime.blocks import Block, runs
from ..runtime.linalg import product, ratio
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..series import Series, Stored
from ..stats.regression import Regression

Measure = Callable[[Block], np.ndarray]


def on_observed_dates(
    series: Series,
    components: np.ndarray,
    loadings: np.ndarray,
    partial_r: bool,
    progress: Progress = SILENT,
) -> None:
    """Work out again, in place, the `loadings` (k, columns) of the cells that have gaps.

    components: (dates, k), centred. A cell with too few dates for them keeps its loadings.
    """
    if not series.has_gaps:
        return
    dates, count = components.shape
    measure: Measure = partial(_plain_r, components)
    if partial_r and dates < count + 2:
        measure = partial(_undefined, count)
    elif partial_r:
        measure = Regression(components, [""] * count, Workspace()).partial_r
    short = 0
    for found in series.map(partial(_measured, measure, count, progress), progress.still()):
        for columns, r in found:
            loadings[:, columns] = np.where(np.isnan(r), loadings[:, columns], r)
            short += np.isnan(r).any(axis=0).sum()
    if short:
        progress.warn(
            f"{short:,} cells have too few observed dates for {count} components, so their "
            "loadings rest on filled values too. Ask for fewer components."
        )


def _measured(
    measure: Measure, count: int, progress: Progress, stored: Stored
) -> list[tuple[np.ndarray, np.ndarray]]:
    if (gaps := stored.gaps()) is None:
        return []
    gappy, found = np.flatnonzero(gaps.any(axis=0)), []
    for run in runs(len(gappy), max(len(gaps), count**2)):
        progress.check()
        own = gaps.take(gappy[run], axis=1)
        values = np.where(own, np.nan, stored.values.take(gappy[run], axis=1).astype(np.float64))
        found.append((stored.span.start + gappy[run], measure(Block(gappy[run], values, own))))
    return found


def _plain_r(components: np.ndarray, block: Block) -> np.ndarray:
    _, values, _, squares = block.centred()
    seen = np.isfinite(block.values).astype(np.float64)
    raw = product(components.T**2, seen)
    spread = raw - product(components.T, seen) ** 2 / seen.sum(axis=0)
    spread[spread < 1e-10 * raw] = 0
    return ratio(product(components.T, values), np.sqrt(spread * squares), 0.0)


def _undefined(count: int, block: Block) -> np.ndarray:
    return np.full((count, len(block.cells)), np.nan)
