"""A series seen in T-mode: each date's image is a variable, and the cells are its cases."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..runtime import limits
from ..runtime.blocks import RawBlock, chunk_slices
from ..runtime.linalg import half_gram, mirrored, product, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..runtime.workspace import Workspace
from ..saved_modes.climatology import Climatology
from ..series import Series
from .covariance import FEWER_DATES
from .observed import Regressions, centre_normals, solve_regressions

_FLAT_SHARE = 1e-10  # of the images' mean square; an image with less variance is rounding error
_FEWEST_CELLS = 3
_SMALLEST_AREA = 1e-12  # a share of the weight, which stands in for 0 on a date with no cells
_RIDGE = 1e-11  # for the rounding when the gaps are subtracted from a normal matrix


def reserve_images(workspace: Workspace, dates: int, count: int) -> None:
    """Make room for the dates × dates matrices, and for each date's regression on `count` maps."""
    limits.enforce(dates, limits.T_MODE_DATES, "dates in T-mode", f"Please {FEWER_DATES}.")
    values_per_date = 4 * dates + 5 * count**2
    task = f"{count} T-mode components of {dates:,} dates"
    workspace.reserve_temporary(8 * dates * values_per_date, task, FEWER_DATES)


class _Sums(NamedTuple):
    """The weighted sums over each date's observed cells that a regression needs.

    With d a cell's terms (1, and then its value in each map) and z its value in the image:

    normals: Σ w d dᵀ, (dates, terms, terms).
    moments: Σ w d z, (dates, terms).
    squares: Σ w z², (dates,).
    cell_counts: (dates,).
    """

    normals: np.ndarray
    moments: np.ndarray
    squares: np.ndarray
    cell_counts: np.ndarray

    @classmethod
    def unpack(cls, rows: np.ndarray, term_count: int) -> _Sums:
        """Take apart an array in which each date has a row with its four sums, flattened."""
        normal_size = term_count**2
        return cls(
            normals=rows[:, :normal_size].reshape(-1, term_count, term_count),
            moments=rows[:, normal_size:-2],
            squares=rows[:, -2],
            cell_counts=rows[:, -1],
        )


class Images:
    """Z, (dates, cells): each image of a series, standardised over the area.

    `gram` is Z diag(w) Zᵀ, with w the cells' shares of the weight: the correlations between the
    images. A flat image is all zero. Z is never stored. A map is given by its *mix* a, (dates,),
    which says how much of each image it has: the map is aᵀZ.

    >>> values = np.array([[1.0, 2, 3], [6, 4, 2], [0, 3, 0]])
    >>> (Images(Series.from_array(values)).gram[0].round(6) + 0).tolist()
    [1.0, -1.0, 0.0]
    """

    def __init__(self, series: Series, progress: Progress = SILENT) -> None:
        if series.members or series.size < _FEWEST_CELLS:
            raise TeleconnectError(
                f"T-mode compares the images of one stack, with at least {_FEWEST_CELLS} cells. "
                "Widen `chosen_area`, or set `orientation` to 'S'."
            )
        self.series = series
        self._shares = series.weights / series.weights.sum()
        self._cell_means = _cell_means(series)
        # `_standardised` applies these two. A first pass finds the means, and a second the factors.
        self._image_means = np.zeros((1, 1))
        self._factors = np.ones((series.date_count, 1))

        means = series.sum(self._block_means, progress.still())
        self._image_means = means[:, None]

        gram = mirrored(series.sum(self._block_gram, progress))
        variances = np.diag(gram).copy()
        mean_square = (variances + means**2).mean()
        varies = variances > _FLAT_SHARE * mean_square
        if not varies.any():
            raise TeleconnectError(
                f"Every image of '{series.field.name}' is the same in all its cells, so it has no "
                "pattern. Widen `chosen_area`, or set `orientation` to 'S'."
            )
        self._factors = safe_divide(varies, np.sqrt(variances), 0.0)[:, None]
        gram *= self._factors
        gram *= self._factors.T
        self.gram = gram

    def _standardised(self, block: Stored) -> np.ndarray:
        """A block's columns of Z, in float64."""
        values = block.values * block.scales
        values += self._cell_means[block.span]
        values -= self._image_means
        values *= self._factors
        return values

    def _block_means(self, block: Stored) -> np.ndarray:
        return product(self._shares[block.span], self._standardised(block).T)

    def _block_gram(self, block: Stored) -> np.ndarray:
        root_shares = np.sqrt(self._shares[block.span])
        return half_gram(self._standardised(block) * root_shares)

    def maps(self, mixes: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """The maps of some `mixes`, (k, dates), as float32 (k, cells)."""

        def block_maps(block: Stored) -> np.ndarray:
            return product(mixes, self._standardised(block)).astype(np.float32)

        return self.series.join(block_maps, progress)

    def regress(self, mixes: np.ndarray, progress: Progress = SILENT) -> Regressions:
        """Regress each image on the maps of the `mixes`, over the cells observed on its date.

        The cells count by their weights. The result has a column for each date, and its sums of
        squares are scaled up to the whole area.
        """
        variances = np.einsum("ij,ij->i", product(mixes, self.gram), mixes)
        unit_mixes = mixes / np.sqrt(variances)[:, None]
        sums = self.series.sum(partial(self._regression_sums, unit_mixes), progress)
        normals, moments, squares, cell_counts = _Sums.unpack(sums, term_count=len(mixes) + 1)

        # Term 0 is the constant, whose sums serve to centre the others.
        observed_area = np.maximum(normals[:, 0, 0], _SMALLEST_AREA)
        map_sums = normals[:, 0, 1:]
        image_means = moments[:, 0] / observed_area

        normals = centre_normals(normals[:, 1:, 1:].copy(), map_sums, observed_area)
        normals += _RIDGE * np.eye(len(mixes))
        moments = moments[:, 1:] - map_sums * image_means[:, None]
        total = np.maximum(squares - observed_area * image_means**2, 0)
        fits = solve_regressions(normals, moments.T, total, cell_counts)
        return fits._replace(
            explained=fits.explained / observed_area,
            total=total / observed_area,
        )

    def _regression_sums(self, mixes: np.ndarray, block: Stored) -> np.ndarray:
        """A block's `_Sums`, side by side in one array so that those of the blocks can be added.

        Every date starts with the normal matrix of all the cells, and loses that of its gaps.
        """
        values = self._standardised(block)
        date_count, cell_count = values.shape
        shares = self._shares[block.span]
        design = np.vstack([np.ones(cell_count), product(mixes, values)])
        weighted_design = design * shares
        complete_normal = product(weighted_design, design.T).ravel()
        normals = np.tile(complete_normal, (date_count, 1))
        cell_counts = np.full(date_count, cell_count)

        gaps = block.gaps()
        if gaps is not None:
            values[gaps] = 0
            cell_counts -= gaps.sum(axis=1)
            for chunk in chunk_slices(cell_count, max(normals.shape)):
                term_products = weighted_design[:, None, chunk] * design[:, chunk]
                term_products = term_products.reshape(len(complete_normal), -1)
                normals -= product(gaps[:, chunk].astype(np.float64), term_products.T)

        moments = product(values, weighted_design.T)
        squares = product(shares, (values**2).T)
        return np.column_stack([normals, moments, squares, cell_counts])

    def residuals(self, mixes: np.ndarray, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The images with the maps of the `mixes` regressed out of each, NaN in their gaps."""
        moments = product(mixes, self.gram)
        normal_matrix = product(moments, mixes.T)
        slopes = np.linalg.solve(normal_matrix, moments).T

        def block_residuals(block: Stored) -> RawBlock:
            values = self._standardised(block)
            values -= product(slopes, product(mixes, values))
            gaps = block.gaps()
            if gaps is not None:
                values[gaps] = np.nan
            return block.cells, values

        return self.series.map(block_residuals, progress)


def _cell_means(series: Series) -> np.ndarray:
    """What to add to each stored cell to get its images back.

    A series is stored less each cell's mean. That mean belongs to the images if they are not
    anomalies.
    """
    if series.field.preparation.method != "none":
        return np.zeros(series.size)
    climatology = Climatology.of(series, np.arange(series.size))
    parts = climatology.within(0, series.size, 1)
    return np.concatenate([part.normals[0] + part.offsets[0] for _, part in parts])
