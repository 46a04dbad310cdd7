"""A prepared field that methods can pass over many times."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .errors import TeleconnectError
from .prepare import Preparation, Prepared
from .runtime.blocks import Block, Centred, array_blocks
from .runtime.linalg import product
from .runtime.progress import SILENT, Progress
from .runtime.workspace import Kept, Workspace
from .timeline import Timeline

_MOST_BITS = 30  # columns between 1e-9 and 1e9 long are stored as they are


@dataclass(frozen=True)
class Part:
    """One block: centred float32 values with zero in the gaps, and the gaps as packed bits."""

    width: int
    values: Kept
    gaps: Kept | None

    def gap_mask(self, dates: int) -> np.ndarray | None:
        if self.gaps is None:
            return None
        return np.unpackbits(self.gaps(), axis=0, count=dates).view(bool)


@dataclass(frozen=True, eq=False)
class Series:
    """X, (dates, columns), in blocks.

    Per column: `cells` is its number in the flattened grid, and `weights` its area or 1. It is
    stored divided by its `scales`, which is 1 unless float32 could not hold its products. `squares`
    is its sum of squares as stored, and only `column` gives values in the field's own units.
    """

    timeline: Timeline
    cells: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    parts: Sequence[Part]
    workspace: Workspace

    @classmethod
    def collect(
        cls,
        blocks: Iterable[Centred],
        timeline: Timeline,
        workspace: Workspace,
        weights: np.ndarray | None = None,
    ) -> Series:
        """Store prepared blocks. `weights` has a value for every cell of the grid."""
        cells, scales, squares, parts = [], [], [], []
        for block in blocks:
            gaps = None if block.gaps is None else workspace.keep(np.packbits(block.gaps, axis=0))
            scale = _scales(block.squares)
            values = block.values if (scale == 1).all() else block.values / scale
            parts.append(Part(len(block.cells), workspace.keep_single(values), gaps))
            cells.append(block.cells)
            scales.append(scale)
            squares.append(block.squares / scale**2)
        kept = np.concatenate(cells)
        chosen = np.ones(len(kept)) if weights is None else weights[kept].astype(np.float64)
        return cls(
            timeline,
            kept,
            chosen,
            np.concatenate(scales),
            np.concatenate(squares),
            parts,
            workspace,
        )

    @classmethod
    def from_array(
        cls,
        values: np.ndarray,
        timeline: Timeline | None = None,
        preparation: Preparation | None = None,
        weights: np.ndarray | None = None,
        workspace: Workspace | None = None,
        width: int | None = None,
    ) -> Series:
        """From (dates, cells) or (dates, rows, columns). By default cells are only centred."""
        timeline = Timeline.undated(len(values)) if timeline is None else timeline
        if len(timeline) != len(values):
            raise TeleconnectError(f"There are {len(timeline)} dates for {len(values)} steps.")
        workspace = workspace or Workspace()
        settings = preparation or Preparation("none")
        prepared = Prepared(array_blocks(values, width), timeline, settings, workspace)
        if weights is not None:
            weights = np.broadcast_to(weights, values.shape[1:]).ravel()
        return cls.collect(prepared.centred(), prepared.timeline, workspace, weights)

    @classmethod
    def joined(cls, fields: Sequence[Series]) -> Series:
        """Fields on the same dates, side by side, each with the same total weight."""
        return cls(
            fields[0].timeline,
            np.concatenate([field.cells for field in fields]),
            np.concatenate([field.weights / field.weights.sum() for field in fields]),
            np.concatenate([field.scales for field in fields]),
            np.concatenate([field.squares for field in fields]),
            [part for field in fields for part in field.parts],
            fields[0].workspace,
        )

    @property
    def dates(self) -> int:
        return len(self.timeline)

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([part.width for part in self.parts]).tolist()
        return [slice(end - part.width, end) for end, part in zip(ends, self.parts)]

    @cached_property
    def shares(self) -> np.ndarray:
        """Weights for the stored columns that make the field's variance 1, which float32 holds."""
        weights = self.weights * self.scales**2
        return weights / (weights * self.squares).sum()

    def blocks(self, progress: Progress = SILENT) -> Iterator[tuple[slice, np.ndarray]]:
        for span, part in zip(self.spans, progress.each(self.parts)):
            yield span, part.values()

    def gappy_blocks(self, progress: Progress = SILENT) -> Iterator[Block]:
        """The blocks with their gaps put back."""
        for (span, values), part in zip(self.blocks(progress), self.parts):
            gaps, restored = part.gap_mask(self.dates), values.astype(np.float64)
            if gaps is not None:
                restored[gaps] = np.nan
            yield Block(self.cells[span], restored, gaps)

    def project(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """vectors @ X: (k, dates) gives (k, columns), in float32."""
        vectors = vectors.astype(np.float32)
        out = np.empty((len(vectors), len(self.cells)), np.float32)
        for span, block in self.blocks(progress):
            if len(vectors) > 2:
                out[:, span] = product(vectors, block)
            else:  # BLAS's matrix product is slower than two vector products
                out[:, span] = [product(vector, block) for vector in vectors]
        return out

    def columns(
        self, chosen: np.ndarray, progress: Progress = SILENT
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """The rising `chosen` columns in float64, block by block, with their span in `chosen`."""
        for span, part in zip(self.spans, self.parts):
            first, last = np.searchsorted(chosen, (span.start, span.stop))
            if last > first:
                progress.check()
                values = part.values().take(chosen[first:last] - span.start, axis=1)
                yield slice(first, last), values.astype(np.float64)

    def column(self, column: int) -> np.ndarray:
        return next(self.columns(np.array([column])))[1][:, 0] * self.scales[column]


def _scales(squares: np.ndarray) -> np.ndarray:
    """Powers of two, since dividing by them changes no digit."""
    exponents = np.frexp(squares)[1] // 2
    return np.ldexp(1.0, np.where(np.abs(exponents) > _MOST_BITS, exponents, 0))
