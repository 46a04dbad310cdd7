"""The result of testing a comparison against chance. The formulas are in `permutation_test`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...stats.multiple_testing import LEVEL


@dataclass(frozen=True, eq=False)
class ComparisonTest:
    """How a record differs from a SOM's reference, beside what chance would give.

    The arrays are (clusters,), with NaN for a cluster that has no cell in the test.

    low, high: the range that holds 95% of the changes in frequency, in percent, that chance and the
        two records' trends give. The real changes have those trends too.
    p: of `rmse`, allowing for the number of regions.
    rmse: between the two records' mean maps of each region's cells, without trends.
    empty_p: of a cluster's being empty in the other record, under the same null hypothesis as the
        range and allowing for the number of clusters. NaN for a cluster that has base points.
    error: the `rmse` of all regions, taken together by their areas.
    chance_error: the `error` that the sampling variances of the two records would give.
    margin: half the 95% range of `excess_square`, from the other record's sampling. The reference's
        is left out, since all the records that are compared with it share it.
    trend_percent: the mean percent of a cell's variance that is trend, in each record.
    shared_dates: see `Pool.shared_dates`.
    groups: the same test, with named groups in place of clusters.
    """

    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    rmse: np.ndarray
    empty_p: np.ndarray
    error: float
    chance_error: float
    margin: float
    trend_percent: tuple[float, float]
    shared_dates: int
    groups: ComparisonTest | None = None

    @property
    def overall_p(self) -> float:
        """The p of the comparison as a whole, which is the least of all `p` and `empty_p`.

        It is not corrected for there being two kinds, as that of an empty cluster is coarse and
        seldom small by chance. The calibration measures them together.
        """
        return float(np.nanmin([self.p, self.empty_p]))

    @property
    def differs(self) -> bool:
        """Whether any region differs, or is empty, by more than chance and the trends explain."""
        return self.overall_p < LEVEL

    @property
    def excess_square(self) -> float:
        """error² - chance_error², which chance can make negative."""
        return self.error**2 - self.chance_error**2

    @property
    def excess_error(self) -> float:
        """The error that longer records would keep: the root of `excess_square`, or 0."""
        return _root_or_zero(self.excess_square)

    @property
    def excess_range(self) -> tuple[float, float]:
        """The 95% range of `excess_error`: the roots of `excess_square` ± `margin`."""
        low = _root_or_zero(self.excess_square - self.margin)
        high = _root_or_zero(self.excess_square + self.margin)
        return low, high

    def beats(self, other: ComparisonTest) -> bool:
        """Whether this record is clearly closer to the reference than another is.

        The squares of their excess errors must differ by more than the two margins in quadrature.
        """
        advantage = other.excess_error**2 - self.excess_error**2
        return bool(advantage > np.hypot(self.margin, other.margin))


def _root_or_zero(square: float) -> float:
    return max(square, 0) ** 0.5
