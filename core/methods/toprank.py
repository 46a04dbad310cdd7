"""The top share of a map's cells (TerrSet's Toprank)."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError, require_choice

UNITS = ("percent", "cells")
ORDERS = ("highest", "lowest")


def top_cells(scores: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` highest are, best first. Ties go to the earlier; NaN never ranks."""
    ranked = np.flatnonzero(~np.isnan(scores))
    if count < len(ranked):
        lowest = np.partition(scores[ranked], -count)[-count]
        ranked = ranked[scores[ranked] >= lowest]
    return ranked[np.argsort(-scores[ranked], kind="stable")][:count]


def top_share(scores: np.ndarray, weights: np.ndarray, percent: float, total: float) -> np.ndarray:
    """The places of the highest scores that make up a share of the weight, best first.

    The k-th best is taken if w₁ + ... + wₖ - wₖ / 2 ≤ total × percent / 100, that is, while its
    middle lies within the share. At least one is taken.

    scores, weights: (cells,). NaN never ranks. `total` is in the units of the weights w.

    >>> top_share(np.array([0.1, 0.9, 0.5, 0.7]), np.ones(4), percent=50, total=4).tolist()
    [1, 3]
    """
    if not 0 < percent <= 100:
        raise TeleconnectError(f"The top share is {percent:g}%. Give more than 0 and at most 100.")
    wanted = total * percent / 100 * (1 + 1e-12)
    count = int(len(scores) * percent / 50) + 8  # sorting this many is nearly always enough
    while True:
        best = top_cells(scores, count)
        taken = int((np.cumsum(weights[best]) - weights[best] / 2 <= wanted).sum())
        if taken < count:
            return best[: max(taken, 1)]
        count *= 4


def top_flags(
    values: np.ndarray, weights: np.ndarray, amount: float, unit: str, order: str
) -> np.ndarray:
    """1 at the top cells, 0 at the other cells that have a value, NaN elsewhere."""
    require_choice("unit", unit, UNITS)
    require_choice("order", order, ORDERS)
    scores, ranked = values if order == "highest" else -values, ~np.isnan(values)
    if not ranked.any():
        raise TeleconnectError("Every chosen cell is nodata. Check `band`, `chosen_area`.")
    if unit == "cells" and (amount < 1 or amount % 1):
        raise TeleconnectError(f"`amount` is {amount:g} cells. Give a whole number from 1.")
    flags = np.where(ranked, 0.0, np.nan)
    if unit == "cells":
        flags[top_cells(scores, int(amount))] = 1
    else:
        flags[top_share(scores, weights, amount, weights[ranked].sum())] = 1
    return flags


def dominant_phase(signed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """+1 for the cells whose sign has more weight, -1 for the others.

    On a tie the sign of the largest absolute value wins.

    signed, weights: (cells,). Zero counts as positive.

    >>> dominant_phase(np.array([0.9, -0.5, -0.4]), np.ones(3)).tolist()
    [-1, 1, 1]
    """
    signs = np.where(signed < 0, -1, 1)
    balance = (signs * weights).sum()
    tied = abs(balance) <= 1e-9 * weights.sum()
    return signs * (signs[np.abs(signed).argmax()] if tied else int(np.sign(balance)))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 down each column of (dates, cells). Ties share their mean; NaN stays NaN.

    >>> ranks(np.array([[5.0], [np.nan], [2], [5]]))[:, 0].tolist()
    [2.5, nan, 1.0, 2.5]
    """
    columns = np.ascontiguousarray(values.T)
    order = np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    places = np.broadcast_to(np.arange(1.0, len(values) + 1), columns.shape)
    tied = ordered[:, 1:] == ordered[:, :-1]
    if tied.any():
        first, last = places.copy(), places.copy()
        first[:, 1:][tied], last[:, :-1][tied] = 0, np.inf
        first = np.maximum.accumulate(first, axis=1)
        places = (first + np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]) / 2
    ranked = np.empty(columns.shape)
    np.put_along_axis(ranked, order, places, axis=1)
    return np.where(np.isnan(values), np.nan, ranked.T)
