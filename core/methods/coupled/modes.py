"""Coupled modes of two fields: maximum covariance and canonical correlation analysis."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...decomposition.covariance import EXHAUSTED, FEWER_DATES, gram
from ...decomposition.modes import Modes, check_count, modes_of, orthonormal, report_shortfall
from ...decomposition.verdicts import Verdict
from ...errors import TeleconnectError, require_choice
from ...field import Field
from ...indices.table import IndexTable
from ...runtime.linalg import column_squares, product
from ...runtime.progress import SILENT, Progress
from ...series import Series
from ...stats.multiple_testing import LEVEL
from ...time.joins import Join
from ..links.shared_change import SharedChange, shared_change
from .canonical import Pairs, canonical_pairs, covariance_pairs, eof_scores
from .shift_test import shifted_p

METHODS = ("mca", "cca")
SHIFTS = 499
_ROUNDING = 1e-8  # of the variance: the least EOF that MCA takes along
_TESTED_EOFS = 25  # of each field, in MCA's test


@dataclass(frozen=True)
class PairVerdict(Verdict):
    """Of a pair of series, which its `p` decides. That is NaN if it was not tested."""

    correlation: float
    p: float
    shared: SharedChange

    @property
    def doubtful(self) -> bool:
        """Whether it failed the test."""
        return self.p >= LEVEL

    @property
    def caveat(self) -> str:
        """A few words in brackets to follow its name; empty if it needs none."""
        if self.shared.dominates:
            return f" ({'only' if self.doubtful else 'mostly'} a shared {self.shared.kind})"
        return super().caveat

    def words(self) -> str:
        """The result of the test, and any part that a trend or the seasonal cycle has in it."""
        subject = (
            f"{self.name} (r = {self.correlation:.2f}, {self.variance_percent:.0f}% of the squared "
            "covariance)"
        )
        if self.doubtful and self.shared.dominates:
            return (
                f"{subject} is only a shared {self.shared.kind}. {self.shared.words()} Apart from "
                f"it, no link was found (p = {self.p:.2g})."
            )
        if np.isnan(self.p):
            verdict = f"{subject} was not tested."
        elif self.doubtful:
            verdict = f"{subject} may be chance: p = {self.p:.2g}."
        else:
            verdict = f"{subject} is significant: p = {self.p:.2g}."
        if not self.shared.kind:
            return verdict
        return f"{verdict} {self.shared.words()} It adds to r, but earns nothing in the test."


@dataclass(frozen=True, eq=False)
class Coupled:
    """Each field's series, of unit variance, with its own cells' correlations as loadings.

    correlation, squared_covariance_percent, p: (pairs,).
    shared: for each pair, what its two series owe to a trend or to the seasonal cycle.
    """

    modes: Modes
    response: Modes
    correlation: np.ndarray
    squared_covariance_percent: np.ndarray
    p: np.ndarray
    shared: list[SharedChange]

    def table(self, title: str) -> IndexTable:
        """Both series of every pair, on the first field's dates."""
        names = [*self.modes.names, *(f"{name}_response" for name in self.modes.names)]
        values = np.hstack([self.modes.components, self.response.components])
        return IndexTable(title, self.modes.series.timeline, names, values)

    def summary(self) -> dict[str, list[str] | np.ndarray]:
        """A row for each pair."""
        return {
            "component": self.modes.names,
            "correlation": self.correlation,
            "squared_covariance_percent": self.squared_covariance_percent,
            "p": self.p,
            "variance_percent": self.modes.variance_percent,
            "response_variance_percent": self.response.variance_percent,
            "trend_percent": np.array([change.trend_percent for change in self.shared]),
        }

    def verdicts(self) -> list[PairVerdict]:
        """One for each pair."""
        shares = self.squared_covariance_percent
        rows = zip(self.modes.names, shares, self.correlation, self.p, self.shared)
        return [
            PairVerdict(name, share, np.nan, None, r, float(p), change)
            for name, share, r, p, change in rows
        ]


def paired(first: Field, response: Field, lag: int, progress: Progress = SILENT) -> list[Series]:
    """Both fields, on the dates at which `first` comes `lag` steps before the `response`."""
    fields = [first, response]
    join = Join(response.source.timeline, first.source.timeline, (response.name, first.name), [lag])
    progress.log(join.words())
    (partners,) = join.rows([lag])
    rows = np.array([partners, np.arange(len(partners))])[:, partners >= 0]
    dates = rows.shape[1]
    size = 72 * dates * min(dates, max(first.size, response.size))
    first.workspace.reserve_temporary(size, f"coupled modes of {dates:,} dates", FEWER_DATES)
    while True:
        cut = [
            replace(one, source=one.source.take(own), progress=progress.share(number, 2))
            for number, (one, own) in enumerate(zip(fields, rows))
        ]
        if (filled := cut[0].rows & cut[1].rows).all():
            return [Series.of(one) for one in cut]
        if not filled.any():
            raise TeleconnectError(
                f"'{first.name}' and '{response.name}' never have data on the same pair of dates. "
                "Check their periods and `lag`."
            )
        progress.log(f"{(~filled).sum()} dates are empty in an input and are dropped from both.")
        rows = rows[:, filled]


def coupled(
    series: Series,
    response: Series,
    method: str = "mca",
    count: int = 3,
    eofs: tuple[int, int] = (5, 5),
    shifts: int = SHIFTS,
    progress: Progress = SILENT,
) -> Coupled:
    """Find pairs of series, one from each field, that vary together.

    With X and Y the fields, each cell times the root of its weight, 'mca' takes the singular
    vectors u and v of XᵀY, so that Xu and Yv have the greatest covariance. That matrix is never
    formed: XXᵀ and YYᵀ give the same. 'cca' gives them the greatest correlation instead, within
    each field's leading `eofs`. A pair is signed so that the first field's largest loading is
    positive. Its squared covariance is |XᵀP Y|², with P the part of one series that the other
    explains; for 'mca' it is the squared singular value.

    series, response: on the same number of dates, row for row.
    shifts: the most that the test may use; see `shifted_p`. 0 leaves it out.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> x, y = Series.from_array(np.outer(a, [1, 2])), Series.from_array(np.outer(3 * a + 4 * b, 1))
    >>> coupled(x, y, count=1).correlation.round(6).tolist()
    [0.6]
    """
    require_choice("method", method, METHODS)
    check_count(count)
    if series.date_count != response.date_count:
        raise TeleconnectError(
            f"The fields have {series.date_count} and {response.date_count} dates with data. Put "
            "them on the same dates first, as the function paired does."
        )
    sides, dates, canonical = (series, response), series.date_count, method == "cca"
    left, right = (_all_eofs(one, progress.share(n, 4)) for n, one in enumerate(sides))
    total = column_squares(product(left.T, right)).sum()
    if canonical:
        left, right = (_leading(*one) for one in zip((left, right), eofs))
        _check_freedom(series, left.shape[1] + right.shape[1])
        if count > (most := min(left.shape[1], right.shape[1])):
            progress.warn(f"There are only {most} pairs, as one field has only so many EOFs.")
            count = most
    pairs = (canonical_pairs if canonical else covariance_pairs)(left, right, count)
    if not len(pairs.strengths):
        raise TeleconnectError("The fields have no covariance at all. Choose other fields.")
    report_shortfall(len(pairs.strengths), count, progress)
    a, b = _unit(product(left, pairs.left)), _unit(product(right, pairs.right))
    correlation, squared = np.einsum("ij,ij->j", a, b), pairs.strengths**2
    if canonical:
        held = [column_squares(product(one.T, own)) for one, own in ((left, a), (right, b))]
        squared *= held[0] * held[1]
    p = np.full(len(squared), np.nan)
    if shifts:
        tested = _tested(left, right, pairs, canonical)
        p = shifted_p(*tested, series.timeline, canonical, shifts, progress.part(0.5, 0.8))
    found = [
        modes_of(one, own * np.sqrt(dates), method.upper(), "correlation", progress.still())
        for one, own in zip(sides, (a, b))
    ]
    signs = np.array([np.sign(row[np.abs(row).argmax()]) for row in found[0].loadings])
    for one in found:  # its correlations are the same array
        one.loadings[:] *= signs[:, None]
        one.components[:] *= signs
    first, second = (replace(one, units="standard deviations") for one in found)
    shared = [shared_change(*pair, series.timeline) for pair in zip(a.T, b.T)]
    return Coupled(first, second, correlation, 100 * squared / total, p, shared)


def _all_eofs(series: Series, progress: Progress) -> np.ndarray:
    if series.size < series.date_count:  # the cells × cells matrix is then the smaller
        values = series.join(lambda block: block.values, progress) * np.sqrt(series.shares)
        turn = progress.wait_for(
            lambda: eof_scores(product(values.T, values), series.size, _ROUNDING)
        )
        return product(values, _unit(turn))
    matrix = gram(series, series.shares, progress)
    return progress.wait_for(lambda: eof_scores(matrix, len(matrix), _ROUNDING))


def _unit(columns: np.ndarray) -> np.ndarray:
    return columns / np.sqrt(column_squares(columns))


def _leading(scores: np.ndarray, count: int) -> np.ndarray:
    return scores[:, :count][:, column_squares(scores[:, :count]) > EXHAUSTED]


def _check_freedom(series: Series, eofs: int) -> None:
    free = series.date_count - series.field.preparer.cycle.parameter_count
    if eofs >= free:
        raise TeleconnectError(
            f"With {eofs} EOFs in all and {series.date_count} dates, any two fields would "
            "correlate perfectly. Lower `eofs` and `response_eofs`, or use more dates."
        )


def _tested(
    left: np.ndarray, right: np.ndarray, pairs: Pairs, canonical: bool
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each field and pair: its series, and then what the earlier pairs leave of the field."""
    sides = []
    for scores, mixes in ((left, pairs.left), (right, pairs.right)):
        if canonical:
            scores, mixes = _unit(scores), mixes * np.sqrt(column_squares(scores))[:, None]
        else:  # the pair may use no EOF that the shifts may not, or it would always win
            kept = _TESTED_EOFS + mixes.shape[1]
            scores, mixes = scores[:, :kept], orthonormal(mixes[:kept]).T
        own = []
        for mix in mixes.T:
            series = product(mix, scores.T)
            scores = scores - np.outer(series, mix)
            own.append(np.column_stack([series, scores]))
        sides.append(own)
    return sides[0], sides[1]
