"""The top share of a map's cells (TerrSet's Toprank)."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError, require_choice

UNITS = ("percent", "cells")
ORDERS = ("highest", "lowest")
_ROUNDING = 1e-12  # of a share; a cell whose middle lies just on its edge is taken
_TIE = 1e-9  # of the total weight


def top_cells(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` highest `scores`, (cells,), best first.

    Ties go to the earlier cell, and NaN never ranks.
    """
    candidates = np.flatnonzero(~np.isnan(scores))
    if count < len(candidates):
        # A partition finds the `count`th highest score without sorting the others.
        cutoff = np.partition(scores[candidates], -count)[-count]
        candidates = candidates[scores[candidates] >= cutoff]
    order = np.argsort(-scores[candidates], kind="stable")
    return candidates[order][:count]


def top_share(scores: np.ndarray, weights: np.ndarray, percent: float, total: float) -> np.ndarray:
    """The positions of the highest scores that make up a share of the weight, best first.

    The k-th best is taken if w₁ + ... + wₖ - wₖ / 2 ≤ total × percent / 100, that is, while its
    middle lies within the share. At least one is taken.

    scores, weights: (cells,). NaN never ranks. `total` is in the units of the weights w.

    >>> top_share(np.array([0.1, 0.9, 0.5, 0.7]), np.ones(4), percent=50, total=4).tolist()
    [1, 3]
    """
    if not 0 < percent <= 100:
        raise TeleconnectError(f"The top share is {percent:g}%. Give more than 0 and at most 100.")
    target_weight = total * percent / 100 * (1 + _ROUNDING)
    # Only the best are sorted. Twice the cells that equal weights would need nearly always do.
    sorted_count = int(len(scores) * percent / 50) + 8
    while True:
        best = top_cells(scores, sorted_count)
        middles = np.cumsum(weights[best]) - weights[best] / 2
        count = int((middles <= target_weight).sum())
        if count < sorted_count:
            return best[: max(count, 1)]
        sorted_count *= 4


def top_flags(
    values: np.ndarray, weights: np.ndarray, amount: float, unit: str, order: str
) -> np.ndarray:
    """A map with 1 at the top cells, 0 at the other cells that have a value, and NaN elsewhere.

    values, weights: (cells,).
    amount: how many to take, in the `unit`: 'cells', or 'percent' of the weight that has a value.
    order: whether the top cells are the 'highest' or the 'lowest'.
    """
    require_choice("unit", unit, UNITS)
    require_choice("order", order, ORDERS)
    valid = ~np.isnan(values)
    if not valid.any():
        raise TeleconnectError("Every chosen cell is nodata. Check `band`, `chosen_area`.")
    if unit == "cells" and (amount < 1 or amount % 1):
        raise TeleconnectError(f"`amount` is {amount:g} cells. Give a whole number from 1.")
    scores = values if order == "highest" else -values
    if unit == "cells":
        top = top_cells(scores, int(amount))
    else:
        top = top_share(scores, weights, amount, weights[valid].sum())
    flags = np.where(valid, 0.0, np.nan)
    flags[top] = 1
    return flags


def dominant_phase(signed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """+1 for the cells whose sign has more weight, and -1 for the others.

    On a tie the sign of the largest absolute value wins.

    signed, weights: (cells,). Zero counts as positive.

    >>> dominant_phase(np.array([0.9, -0.5, -0.4]), np.ones(3)).tolist()
    [-1, 1, 1]
    """
    signs = np.where(signed < 0, -1, 1)
    balance = (signs * weights).sum()
    if abs(balance) <= _TIE * weights.sum():
        strongest = np.abs(signed).argmax()
        return signs * signs[strongest]
    return signs * int(np.sign(balance))
