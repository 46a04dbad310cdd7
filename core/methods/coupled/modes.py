"""Coupled modes of two fields: maximum covariance and canonical correlation analysis."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...decomposition.covariance import EXHAUSTED, FEWER_DATES, gram
from ...decomposition.modes import Modes, check_count, modes_of, report_shortfall
from ...decomposition.rotation import peak_signs
from ...errors import TeleconnectError, require_choice
from ...field import Field
from ...indices.table import IndexTable
from ...runtime.linalg import column_products, column_squares, product, unit_columns
from ...runtime.progress import SILENT, Progress, SideNote
from ...series import Series
from ...stats.multiple_testing import LEVEL
from ...time.joins import Join
from ...units.numbers import decimal_words, p_words, percent_words
from ..links.shared_change import SharedChange, shared_change
from ..verdict import Verdict
from .canonical import Pairs, canonical_pairs, covariance_pairs, eof_scores
from .shift_test import remaining_fields, shift_test_p

METHODS = ("mca", "cca")
SHIFTS = 499
_ROUNDING = 1e-8  # of a field's variance: the least EOF that is taken along
_BYTES_PER_SCORE = 72  # room for nine dates × EOFs matrices of float64


@dataclass(frozen=True)
class PairVerdict(Verdict):
    """Whether to trust a pair of series. Its `variance_percent` is of the squared covariance.

    correlation: between the two series.
    p: from `shift_test`, which decides the verdict; NaN if the pair was not tested.
    shared: what the two series owe to a trend or to the seasonal cycle.
    """

    correlation: float
    p: float
    shared: SharedChange

    @property
    def doubtful(self) -> bool:
        """Whether the pair was tested, and failed."""
        return self.p >= LEVEL

    @property
    def caveat(self) -> str:
        """A few words in brackets to follow the pair's name; empty if it needs none."""
        if self.shared.dominates:
            extent = "only" if self.doubtful else "mostly"
            return f" ({extent} a shared {self.shared.kind})"
        return super().caveat

    def words(self) -> str:
        """The result of the test, and any part that a trend or the seasonal cycle has in it."""
        details = [
            f"r = {decimal_words(self.correlation)}",
            f"{percent_words(self.variance_percent)} of the squared covariance",
            p_words(self.p),
        ]
        statistics = ", ".join(filter(None, details))
        subject = f"The two patterns of {self.name}"
        if self.doubtful and self.shared.dominates:
            return (
                f"{subject} have only a shared {self.shared.kind} in common. "
                f"{self.shared.words()} Apart from it, no link was found ({statistics})."
            )
        if np.isnan(self.p):
            verdict = f"{subject} vary together, but that was not tested against chance"
        elif self.doubtful:
            verdict = f"{subject} vary together no more than may be chance"
        else:
            verdict = f"{subject} rise and fall together, and that is significant"
        verdict += f" ({statistics})."
        if not self.shared.kind:
            return verdict
        return f"{verdict} {self.shared.words()} It adds to r, but earns nothing in the test."


@dataclass(frozen=True, eq=False)
class Coupled:
    """The pairs of series that two fields share.

    modes, response: each field's series, of unit variance. Their loadings are the correlations of
        that field's cells with them.
    correlation, squared_covariance_percent, p: (pairs,); see `coupled`.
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
        names = self.modes.names
        response_names = [f"{name}_response" for name in names]
        values = np.hstack([self.modes.components, self.response.components])
        return IndexTable(title, self.modes.series.timeline, [*names, *response_names], values)

    def summary(self) -> dict[str, list[str] | np.ndarray]:
        """The columns of a table that has a row for each pair."""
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
        """The verdict on each pair."""
        return [
            PairVerdict(
                name,
                self.squared_covariance_percent[pair],
                np.nan,  # a pair has no stability, and no test of distant links
                None,
                correlation=self.correlation[pair],
                p=float(self.p[pair]),
                shared=self.shared[pair],
            )
            for pair, name in enumerate(self.modes.names)
        ]


def paired(first: Field, response: Field, lag: int, progress: Progress = SILENT) -> list[Series]:
    """Both fields, on the dates at which `first` comes `lag` steps before the `response`.

    Each is prepared on those dates alone. A date that is empty in either is dropped from both.
    """
    join = Join(response.source.timeline, first.source.timeline, (response.name, first.name), [lag])
    progress.log(join.words())
    (partners,) = join.rows([lag])
    response_rows = np.flatnonzero(partners >= 0)
    first_rows = partners[response_rows]

    date_count = len(first_rows)
    most_eofs = min(date_count, max(first.size, response.size))
    size = _BYTES_PER_SCORE * date_count * most_eofs
    first.workspace.reserve_temporary(size, f"coupled modes of {date_count:,} dates", FEWER_DATES)
    while True:
        first_part = _select_dates(first, first_rows, progress.share(0, 2))
        response_part = _select_dates(response, response_rows, progress.share(1, 2))
        has_data = first_part.rows & response_part.rows
        if has_data.all():
            return [Series.of(first_part), Series.of(response_part)]
        if not has_data.any():
            raise TeleconnectError(
                f"'{first.name}' and '{response.name}' never have data on the same pair of dates. "
                "Check their periods and `lag`."
            )
        empty_count = np.count_nonzero(~has_data)
        progress.log(f"{empty_count} dates are empty in an input and are dropped from both.")
        first_rows = first_rows[has_data]
        response_rows = response_rows[has_data]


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

    Let X and Y be the fields, with each cell times the root of its share of the weight.

    - 'mca', maximum covariance analysis, takes the singular vectors u and v of XᵀY, so that Xu and
      Yv have the greatest covariance. That matrix is never formed: XXᵀ and YYᵀ give the same.
    - 'cca', canonical correlation analysis, gives Xu and Yv the greatest correlation instead,
      within each field's leading EOFs.

    With a and b a pair's series at unit length, its correlation is r = aᵀb. Its squared covariance
    is the squared singular value for 'mca', and r² |Xᵀa|² |Yᵀb|² for 'cca'. That is given in
    percent of the sum of squares of XᵀY. A pair is signed so that the first field's largest loading
    is positive.

    series, response: X and Y, on the same number of dates, row for row.
    count: how many pairs. Fewer come out if the fields hold no more.
    eofs: for 'cca', how many EOFs of each field to work on.
    shifts: the most that the test may use; see `shift_test`. 0 leaves it out.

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
    canonical = method == "cca"
    x = _all_eof_scores(series, progress.share(0, 4))
    y = _all_eof_scores(response, progress.share(1, 4))
    total_squared_covariance = column_squares(product(x.T, y)).sum()
    if canonical:
        x = _leading_scores(x, eofs[0])
        y = _leading_scores(y, eofs[1])
        _refuse_too_many_eofs(series, x.shape[1] + y.shape[1])
    pairs = _find_pairs(x, y, count, canonical, progress)

    a = unit_columns(product(x, pairs.left))
    b = unit_columns(product(y, pairs.right))
    squared_covariance = pairs.strengths**2
    if canonical:
        squared_covariance *= column_squares(product(x.T, a)) * column_squares(product(y.T, b))

    p = np.full(len(pairs.strengths), np.nan)
    if shifts:
        p = shift_test_p(
            remaining_fields(x, pairs.left, canonical),
            remaining_fields(y, pairs.right, canonical),
            series.timeline,
            canonical,
            shifts,
            progress.part(0.5, 0.8),
        )
    first_modes = _standardised_modes(series, a, method, progress)
    response_modes = _standardised_modes(response, b, method, progress)
    _orient(first_modes, response_modes)
    return Coupled(
        modes=first_modes,
        response=response_modes,
        correlation=column_products(a, b),
        squared_covariance_percent=100 * squared_covariance / total_squared_covariance,
        p=p,
        shared=[shared_change(first, second, series.timeline) for first, second in zip(a.T, b.T)],
    )


def _select_dates(field: Field, rows: np.ndarray, progress: Progress) -> Field:
    return replace(field, source=field.source.take(rows), progress=progress)


def _all_eof_scores(series: Series, progress: Progress) -> np.ndarray:
    """A field in the coordinates of all its EOFs, (dates, EOFs), by the smaller of its matrices."""
    if series.size >= series.date_count:
        by_dates = gram(series, series.shares, progress)
        return progress.wait_for(lambda: eof_scores(by_dates, len(by_dates), _ROUNDING))

    values = series.join(lambda block: block.values, progress) * np.sqrt(series.shares)

    def scaled_eofs() -> np.ndarray:
        by_cells = product(values.T, values)
        return eof_scores(by_cells, series.size, _ROUNDING)

    return product(values, unit_columns(progress.wait_for(scaled_eofs)))


def _leading_scores(scores: np.ndarray, count: int) -> np.ndarray:
    """The first `count` columns, without any that holds only rounding."""
    leading = scores[:, :count]
    return leading[:, column_squares(leading) > EXHAUSTED]


def _refuse_too_many_eofs(series: Series, eof_count: int) -> None:
    """Refuse as many EOFs in both fields together as the dates have degrees of freedom."""
    degrees_of_freedom = series.date_count - series.field.preparer.cycle.parameter_count
    if eof_count >= degrees_of_freedom:
        raise TeleconnectError(
            f"With {eof_count} EOFs in all and {series.date_count} dates, any two fields would "
            "correlate perfectly. Lower `eofs` and `response_eofs`, or use more dates."
        )


def _find_pairs(
    x: np.ndarray, y: np.ndarray, count: int, canonical: bool, progress: Progress
) -> Pairs:
    """The leading pairs of two fields' scores, with a warning if there are fewer than `count`."""
    if canonical:
        possible = min(x.shape[1], y.shape[1])
        if count > possible:
            progress.warn(
                SideNote(f"There are only {possible} pairs, as one field has only so many EOFs.")
            )
            count = possible
        pairs = canonical_pairs(x, y, count)
    else:
        pairs = covariance_pairs(x, y, count)
    pair_count = len(pairs.strengths)
    if pair_count == 0:
        raise TeleconnectError("The fields have no covariance at all. Choose other fields.")
    report_shortfall(pair_count, count, progress)
    return pairs


def _standardised_modes(
    series: Series, unit_series: np.ndarray, method: str, progress: Progress
) -> Modes:
    """One field's modes, from its series of unit length, (dates, pairs)."""
    components = unit_series * np.sqrt(series.date_count)
    modes = modes_of(series, components, method.upper(), "correlation", progress.still())
    return replace(modes, units="standard deviations")


def _orient(first: Modes, response: Modes) -> None:
    """Flip each pair in place, so that the first field's largest loading is positive."""
    signs = peak_signs(first.loadings)
    for modes in (first, response):
        modes.loadings[:] *= signs[:, None]  # its correlations are the same array
        modes.components[:] *= signs
