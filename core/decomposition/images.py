"""A series seen in T-mode: each date's image is a variable, and the cells are its cases."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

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
from .observed import Fits, from_moments

_FLAT = 1e-10  # of the mean variance; an image with less holds only rounding error
_FEWEST_CELLS = 3


def reserve_images(workspace: Workspace, dates: int, count: int) -> None:
    """Make room for the dates × dates matrices, and for each date's regression."""
    limits.enforce(dates, limits.T_MODE_DATES, "dates in T-mode", f"Please {FEWER_DATES}.")
    size = 8 * dates * (4 * dates + 5 * count**2)
    workspace.reserve_temporary(size, f"{count} T-mode components of {dates:,} dates", FEWER_DATES)


class Images:
    """Z, (dates, cells): each image less its mean over the area, and over its deviation there.

    `gram` is Z diag(w) Zᵀ, with w the cells' shares of the weight: the correlations between the
    images. A flat image is all zero. A map is given by its mix a of the images, as aᵀZ.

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
        self.series, self._shares = series, series.weights / series.weights.sum()
        self._levels = _levels(series)
        self._factors, self._means = np.ones((series.date_count, 1)), np.zeros((1, 1))
        means = series.sum(lambda b: product(self._shares[b.span], self._of(b).T), progress.still())
        self._means, roots = means[:, None], np.sqrt(self._shares)
        gram = mirrored(series.sum(lambda b: half_gram(self._of(b) * roots[b.span]), progress))
        variances = np.diag(gram).copy()
        varies = variances > _FLAT * (variances + means**2).mean()
        if not varies.any():
            raise TeleconnectError(
                f"Every image of '{series.field.name}' is the same in all its cells, so it has no "
                "pattern. Widen `chosen_area`, or set `orientation` to 'S'."
            )
        self._factors = safe_divide(varies, np.sqrt(variances), 0.0)[:, None]
        gram *= self._factors
        gram *= self._factors.T
        self.gram = gram

    def _of(self, block: Stored) -> np.ndarray:
        values = block.values * block.scales
        values += self._levels[block.span]
        values -= self._means
        values *= self._factors
        return values

    def maps(self, mixes: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """(k, cells), in float32, for `mixes` (k, dates)."""
        return self.series.join(lambda b: product(mixes, self._of(b)).astype(np.float32), progress)

    def fits(self, mixes: np.ndarray, progress: Progress = SILENT) -> Fits:
        """Each image regressed on those maps, over the cells that were observed on its date."""
        units = mixes / np.sqrt(np.einsum("ij,ij->i", product(mixes, self.gram), mixes))[:, None]
        dates, terms = self.series.date_count, len(mixes) + 1
        found = self.series.sum(partial(self._moments, units), progress)
        normals, moments = (
            found[:, : terms**2].reshape(dates, terms, terms),
            found[:, terms**2 : -2],
        )
        squares, counts = found[:, -2:].T
        area, sums = np.maximum(normals[:, 0, 0], 1e-12), normals[:, 0, 1:]
        means = moments[:, 0] / area
        normals = normals[:, 1:, 1:] - sums[:, :, None] * (sums / area[:, None])[:, None]
        normals += 1e-11 * np.eye(terms - 1)  # for the rounding in the subtraction of the gaps
        total = np.maximum(squares - area * means**2, 0)
        fits = from_moments(normals, (moments[:, 1:] - sums * means[:, None]).T, total, counts)
        return fits._replace(explained=fits.explained / area, total=total / area)

    def _moments(self, units: np.ndarray, block: Stored) -> np.ndarray:
        """For each date, side by side: its normal matrix, moments, sum of squares and cells."""
        values, gaps, shares = self._of(block), block.gaps(), self._shares[block.span]
        design = np.vstack([np.ones(len(shares)), product(units, values)])
        weighted, counts = design * shares, np.full(len(values), len(shares))
        normals = np.tile(product(weighted, design.T).ravel(), (len(values), 1))
        if gaps is not None:
            values[gaps] = 0
            counts -= gaps.sum(axis=1)
            for run in chunk_slices(len(shares), max(normals.shape)):
                pairs = (weighted[:, None, run] * design[:, run]).reshape(normals.shape[1], -1)
                normals -= product(gaps[:, run] * 1.0, pairs.T)
        squares = product(shares, (values**2).T)
        return np.column_stack([normals, product(values, weighted.T), squares, counts])

    def residuals(self, mixes: np.ndarray, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The images with those maps regressed out of each, NaN in their gaps."""
        along = product(mixes, self.gram)
        slopes = np.linalg.solve(product(along, mixes.T), along).T

        def left(block: Stored) -> RawBlock:
            values, gaps = self._of(block), block.gaps()
            values -= product(slopes, product(mixes, values))
            return block.cells, values if gaps is None else np.where(gaps, np.nan, values)

        return self.series.map(left, progress)


def _levels(series: Series) -> np.ndarray:
    """A series is stored less each cell's mean, which belongs to the images if it is unprepared."""
    if series.field.preparation.method != "none":
        return np.zeros(series.size)
    parts = Climatology.of(series, np.arange(series.size)).within(0, series.size, 1)
    return np.concatenate([own.normals[0] + own.offsets[0] for _, own in parts])
