"""The result that SATA, EOT and EOF share, and what is derived from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..runtime import limits
from ..runtime.blocks import RawBlock
from ..runtime.linalg import column_squares, product, without
from ..runtime.progress import SILENT, Progress
from ..series import Series

SPENT = 1e-5  # a cell with less than this share of its variance left holds only rounding error


class Centres(NamedTuple):
    """The columns that define a component, their phase (+1 or -1) and their correlation."""

    columns: np.ndarray
    phase: np.ndarray
    r: np.ndarray


@dataclass(frozen=True, eq=False)
class Modes:
    """`components` is (dates, k) and orthogonal; `loadings` is (k, columns of the series)."""

    prefix: str
    components: np.ndarray
    loadings: np.ndarray
    variance_percent: np.ndarray
    centres: Sequence[Centres] = ()
    details: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [f"{self.prefix}{number + 1}" for number in range(self.components.shape[1])]

    @property
    def basis(self) -> np.ndarray:
        return unit_rows(self.components)

    def strong_area(self, areas: np.ndarray) -> np.ndarray:
        """Per component, the area where it explains half or more (loading squared >= 0.5)."""
        return np.array([areas[loading**2 >= 0.5].sum() for loading in self.loadings])


def unit_rows(components: np.ndarray) -> np.ndarray:
    return (components / np.sqrt(column_squares(components))).T


def check_count(count: int) -> None:
    if count < 1:
        raise TeleconnectError(f"COUNT is {count}. Ask for at least one component.")
    limits.enforce(count, limits.COMPONENTS, "components", "Lower COUNT.")


def report_shortfall(found: int, count: int, progress: Progress) -> None:
    if found < count:
        progress.warn(
            f"Only {found} of the {count} components asked for exist: they use up all the "
            "variance. More dates or cells would allow more."
        )


def explained_percent(series: Series, projections: np.ndarray) -> np.ndarray:
    return np.array([100 * (series.shares * row.astype(float) ** 2).sum() for row in projections])


def partial_loadings(
    series: Series, basis: np.ndarray, projections: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Each cell's partial correlation with each component, given the others.

    For orthonormal components it is b / sqrt(b² + SSE), with b the cell's projection and SSE its
    residual sum of squares. The loadings take the place of `projections`.
    """
    residual = series.squares - column_squares(projections)
    # Where almost nothing is left, that difference is float32 noise: work those cells out again.
    close = np.flatnonzero(residual < 1e-2 * series.squares)
    for span, values in series.columns(close, progress):
        projections[:, close[span]] = product(basis, values)
        residual[close[span]] = column_squares(without(basis, values))
    floor = 1e-10 * series.squares
    for row in projections:
        square = row.astype(np.float64) ** 2
        row[:] = np.where(square + residual > floor, row, 0) / np.sqrt(
            square + residual + floor / 1e3
        )
    return projections


def residual_blocks(
    series: Series, basis: np.ndarray, progress: Progress = SILENT
) -> Iterator[RawBlock]:
    """The series with the components regressed out, NaN in its gaps."""
    for (span, values), part in zip(series.blocks(progress), series.parts):
        residuals, gaps = without(basis, values), part.gap_mask(series.dates)
        if (series.scales[span] != 1).any():
            residuals = residuals * series.scales[span]
        yield series.cells[span], residuals if gaps is None else np.where(gaps, np.nan, residuals)
