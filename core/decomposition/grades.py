"""How the two tests of a component are graded: its stability, and its link with a distant place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..stats.multiple_testing import LEVEL

# The percent of resamples in which a component must recur, for each grade.
STABLE_PERCENT = 90
FAIRLY_STABLE_PERCENT = 50


class DistantLink(NamedTuple):
    """The most significant link between a component's best cell and a distant cell.

    p: NaN if it was not tested.
    reach_km: the distance beyond which a place counts as distant.
    r, km: the two cells' correlation without their trends, and their distance.
    obstacle: why the link could not be tested, as a clause; empty if nothing prevented it.
    """

    p: float = np.nan
    reach_km: float = np.nan
    r: float = np.nan
    km: float = np.nan
    obstacle: str = ""


def stability_grade(percent: float) -> str:
    """The grade of a component that recurs in this `percent` of resamples; empty for NaN.

    >>> [stability_grade(percent) for percent in (90, 89.9, 49, np.nan)]
    ['stable', 'fairly stable', 'unstable', '']
    """
    if np.isnan(percent):
        return ""
    if percent >= STABLE_PERCENT:
        return "stable"
    if percent >= FAIRLY_STABLE_PERCENT:
        return "fairly stable"
    return "unstable"


def is_robust(stability: np.ndarray | float, remote_p: np.ndarray | float) -> np.ndarray:
    """Flags what is at least fairly stable, and has a distant link if one could be tested.

    stability: in percent. remote_p: the p of the distant link, or NaN if it was not tested.
    """
    linked_or_untested = np.isnan(remote_p) | (remote_p < LEVEL)
    return (stability >= FAIRLY_STABLE_PERCENT) & linked_or_untested
