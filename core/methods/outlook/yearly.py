"""One season a year of a field, stored, and standardised anew for each set of training years.

This is step 2 at the top of `folds`: z = (x - line) / sd, where each cell's line, and its standard
deviation sd about that line, come from the training years alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...field import Field
from ...runtime.blocks import Block, Centred, chunk_slices
from ...runtime.linalg import column_squares, half_gram, mirrored, product, safe_divide
from ...runtime.progress import Progress
from ...sata import sata
from ...series import Series
from ...stats.correlation import column_correlations
from ...stats.slopes import Lines, fit_lines
from ...timeline import Timeline
from .trends import detrending_matrix

_ROUNDING = 1e-12  # of a mean square: less variance than this is none
_CACHED_VALUES = 2**16  # a block that every fold passes over stays in the processor's cache
_FLOAT64_BYTES = 8


class _Standardisation(NamedTuple):
    """What each fold needs to standardise a block.

    values: (years, cells), with 0 in the gaps. They have lost the mean of all years, but only to
        keep digits: each fold's line takes that constant away again.
    lines: through those values, for each fold.
    factors: 1 / sd, (folds, cells); 0 where a cell does not vary about its line.
    """

    values: np.ndarray
    lines: Lines
    factors: np.ndarray


class Yearly:
    """The predictor or the target of an outlook: some `rows` of a field, in the data's units.

    years: for each row, the year of the target's season that it predicts, or that it is.

    Its `cells` are those that are analysed, and `weights` are their areas.
    """

    def __init__(self, field: Field, rows: np.ndarray, years: np.ndarray) -> None:
        self.field = field
        self.years = years
        field.workspace.expect(_FLOAT64_BYTES * field.size * len(rows))
        self._stored = [
            (block.cells, field.workspace.keep(block.values[rows]))
            for block in field.map(lambda block: block)
        ]
        self.cells = np.concatenate([cells for cells, _ in self._stored])
        self.weights = field.weights[self.cells]

    def blocks(self, progress: Progress, max_values: int = _CACHED_VALUES) -> Iterator[Block]:
        """All the cells, in blocks of at most `max_values` values, with NaN in their gaps."""
        for cells, fetch in progress.each(self._stored):
            values = fetch()
            for span in chunk_slices(len(cells), len(self.years), max_values):
                progress.check()
                yield Block.of(cells[span], values[:, span].copy())

    def sample(self, max_cells: int, progress: Progress) -> Block:
        """All the cells, or a simple random sample of `max_cells`, the same in every run.

        Unlike the samples of `stats.sampling`, it is neither weighted nor stratified. The method
        does not need that, but another sample would move the results on large grids.
        """
        shuffled = np.random.default_rng(0).permutation(self.cells)
        chosen = shuffled[:max_cells]
        columns = []
        for block in self.blocks(progress):
            is_chosen = np.isin(block.cells, chosen)
            columns.append(block.values.compress(is_chosen, axis=1))
        return Block.of(np.sort(chosen), np.hstack(columns))

    def coverage(self, progress: Progress) -> np.ndarray:
        """The share of the area that has a value in each year, (years,), from 0 to 1."""
        covered = np.zeros(len(self.years))
        for block in self.blocks(progress):
            valid = ~np.isnan(block.values)
            covered += valid @ self.field.weights[block.cells]
        return covered / self.weights.sum()

    def gram_matrices(self, training: np.ndarray, progress: Progress) -> np.ndarray:
        """G = Z diag(w) Zᵀ of each fold, (folds, years, years), from one pass over the cells.

        Z is the field as that fold standardises it, and w are the cells' shares of the area. The
        cells are only scaled: their lines are removed from the small matrix at the end, as R G Rᵀ.
        A gap is filled with the training years' line, so that it becomes 0.

        training: (folds, years), flags.
        """
        year_count = len(self.years)
        grams = np.zeros((len(training), year_count, year_count))
        for block in self.blocks(progress):
            self._add_lower_triangles(grams, block, training)
        for gram, flags in zip(grams, training):
            detrending = detrending_matrix(self.years, flags)
            rows_detrended = product(detrending, mirrored(gram))
            gram[:] = product(rows_detrended, detrending.T)
        return grams

    def _add_lower_triangles(self, grams: np.ndarray, block: Block, training: np.ndarray) -> None:
        """Add Σ w x(s) x(t) / sd² over a block's cells to each fold's matrix, for t ≤ s."""
        values, lines, factors = self._standardisation(block, training)
        shares = self.field.weights[block.cells] / self.weights.sum()
        factors *= np.sqrt(shares)
        if block.gaps is None:
            # The products of two years are the same in every fold, and only their weights differ.
            cell_weights = factors**2
            for row, year_values in enumerate(values):
                up_to_row = slice(row + 1)
                year_products = year_values * values[up_to_row]
                grams[:, row, up_to_row] += product(cell_weights, year_products.T)
            return
        for fold, gram in enumerate(grams):
            filled = np.where(block.gaps, lines.at(fold, self.years), values)
            filled *= factors[fold]
            gram += half_gram(filled)

    def sata_scores(
        self, training: np.ndarray, count: int, top_percent: float, progress: Progress
    ) -> np.ndarray:
        """Every year's scores, (years, components), on the centres of SATA in the training years.

        A score is Σ w p z over the cells of a centre, with their areas w and phases p. SATA's own
        component is a multiple of that, less its regression on the earlier components. So the two
        sets of series predict the same.

        training: (years,), flags. count, top_percent: see `sata`.
        """
        series = self._training_series(training, progress)
        quiet = Progress(cancelled=progress.cancelled)
        all_centres = sata(series, count, top_percent, progress=quiet).centres
        scores = np.zeros((len(self.years), len(all_centres)))
        for cells, z in self._standardised_blocks(training, progress):
            for component, centres in enumerate(all_centres):
                centre_cells = series.cells[centres.columns]
                signed_weights = centres.phase * series.weights[centres.columns]
                in_block = (centre_cells >= cells[0]) & (centre_cells <= cells[-1])
                columns = np.searchsorted(cells, centre_cells[in_block])
                scores[:, component] += z[:, columns] @ signed_weights[in_block]
        return scores

    def _training_series(self, training: np.ndarray, progress: Progress) -> Series:
        """The standardised field in the `training` years alone."""
        blocks = (
            Centred(cells, z[training], None, column_squares(z[training]))
            for cells, z in self._standardised_blocks(training, progress)
        )
        timeline = Timeline.undated(int(training.sum()))
        return Series.collect(self.field, timeline, blocks)

    def _standardised_blocks(
        self, training: np.ndarray, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For one fold, each block's cells that vary, and their z in all years, with 0 in gaps."""
        for block in self.blocks(progress):
            values, lines, factors = self._standardisation(block, training[None])
            values -= lines.at(0, self.years)
            values *= factors[0]
            if block.gaps is not None:
                values[block.gaps] = 0
            varies = factors[0] > 0
            if varies.any():
                yield block.cells[varies], values[:, varies]

    def _standardisation(self, block: Block, training: np.ndarray) -> _Standardisation:
        """Fit each fold's lines, and sd² = (Σ x² - m x̄² - β² Σ (s - s̄)²) / m about them."""
        values = block.centred().values
        lines = fit_lines(self.years, values, block.gaps, training)
        mean_squares = product(training.astype(float), values**2) / lines.counts
        year_variances = lines.year_squares / lines.counts
        explained = lines.means**2 + lines.slopes**2 * year_variances
        variances = mean_squares - explained
        varies = variances > _ROUNDING * mean_squares
        deviations = np.sqrt(np.abs(variances))
        return _Standardisation(values, lines, safe_divide(varies, deviations, 0.0))

    def correlations(self, series: np.ndarray, progress: Progress) -> np.ndarray:
        """The correlation of each detrended cell with each of some series, (series, cells).

        series: (years, series). It may lack the last of this side's years, which is then not used.
        """
        shared_years = np.arange(len(self.years)) < len(series)
        maps = []
        for block in self.blocks(progress):
            values, lines, _ = self._standardisation(block, shared_years[None])
            residuals = values - lines.at(0, self.years)
            residuals[np.isnan(block.values)] = np.nan
            residuals = residuals[shared_years]
            by_series = [column_correlations(residuals, column[:, None]) for column in series.T]
            maps.append(np.array(by_series, np.float32))
        return np.hstack(maps)
