"""Mining whole grids, a chunk of cells at a time, and gathering the patterns into maps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import RawBlock
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Fetch, Workspace
from ...stats.multiple_testing import LEVEL
from .levels import DateSets
from .miner import EVENTS, Frequent, Pattern, Thresholds, mine, pattern_words

CHUNK_CELLS = 32_768
LOWER_CONFIDENCES = (90, 80, 75, 70, 60, 50, 40, 30)
MEASURES = ("support", "confidence", "lift")


class PackedField:
    """A variable's levels as date sets, by chunk of the grid. Cells left out have no dates."""

    def __init__(self, blocks: Iterable[RawBlock], size: int, workspace: Workspace) -> None:
        self.analysed = np.zeros(size, bool)
        self._pieces: dict[int, list[tuple[np.ndarray, Fetch]]] = {}
        self._workspace = workspace
        for block in blocks:
            self.add(*block)

    def add(self, cells: np.ndarray, levels: np.ndarray) -> None:
        """Take in the `levels`, (dates, cells), of further cells."""
        self.add_sets(cells, DateSets.of(levels))

    def add_sets(self, cells: np.ndarray, sets: DateSets) -> None:
        """The same, once they are packed."""
        self.analysed[cells] = True
        words, numbers = np.array(sets), cells // CHUNK_CELLS
        self._words = words.shape[1]
        for chunk in np.unique(numbers).tolist():
            inside = numbers == chunk
            piece = (cells[inside], self._workspace.keep(words[:, :, inside]))
            self._pieces.setdefault(chunk, []).append(piece)

    def sets(self, cells: np.ndarray) -> DateSets:
        """At rising cells, which include all of this field's own in one chunk."""
        words = np.zeros((3, self._words, len(cells)), np.uint64)
        for own, fetch in self._pieces.get(int(cells[0]) // CHUNK_CELLS, ()):
            words[:, :, np.searchsorted(cells, own)] = fetch()
        return DateSets(*words)


def chunks(
    analysed: np.ndarray, core: PackedField | np.ndarray, progress: Progress = SILENT
) -> Iterator[tuple[np.ndarray, DateSets]]:
    """Each chunk's cells that are `analysed` or have events of their own, and the events there."""
    visited = analysed | core.analysed if isinstance(core, PackedField) else analysed
    for first in progress.each(range(0, len(visited), CHUNK_CELLS)):
        cells = first + np.flatnonzero(visited[first : first + CHUNK_CELLS])
        if len(cells):
            yield (
                cells,
                core.sets(cells) if isinstance(core, PackedField) else DateSets.of(core[:, None]),
            )


class Chance(NamedTuple):
    """A pattern's test: its strong cells there with the `real` events, and their `shifted` mean."""

    p: float = np.nan
    real: float = np.nan
    shifted: float = np.nan


@dataclass(eq=False)
class StrongPattern:
    """A pattern and the cells where it is strong. `sums` are its measures, weighted."""

    event: int
    pattern: Pattern
    cells: int = 0
    area: float = 0.0
    weight: float = 0.0
    sums: np.ndarray = field(default_factory=lambda: np.zeros(len(MEASURES)))
    pieces: list[tuple[Fetch, Fetch]] = field(default_factory=list)
    chance: Chance = field(default_factory=Chance)

    @property
    def means(self) -> np.ndarray:
        """Support, confidence and lift, each a weighted mean over the cells where it is strong."""
        return self.sums / self.weight

    def places(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Runs of cells, with their measures (3, cells)."""
        return ((cells(), measures()) for cells, measures in self.pieces)

    def map(self, measure: str, size: int) -> np.ndarray:
        """One of `MEASURES` on a flattened grid of `size` cells; NaN where it is not strong."""
        values = np.full(size, np.nan, np.float32)
        for cells, measures in self.places():
            values[cells] = measures[MEASURES.index(measure)]
        return values


@dataclass(frozen=True, eq=False)
class Associations:
    """`patterns` are by falling area. `passing[event][c]` counts cells with one at confidence c.

    `tested` is whether a test against chance was asked for, and `obstacle` why it gave no p.
    `events_follow_time` is whether the series behind the events has a notable trend.
    """

    patterns: Sequence[StrongPattern]
    analysed: np.ndarray
    passing: dict[int, dict[float, int]]
    tested: bool = False
    obstacle: str = ""
    events_follow_time: bool = False

    def is_shared_trend(self, strong: StrongPattern) -> bool:
        """Whether the events follow time, and a pattern loses most of its cells with the trend."""
        return self.events_follow_time and strong.chance.real < strong.cells / 2

    def words(self, strong: StrongPattern, names: Sequence[str]) -> str:
        """A pattern of the variables with these `names`, for a legend or a sentence."""
        words = pattern_words(strong.pattern, names)
        return f"{words} (mostly a shared trend)" if self.is_shared_trend(strong) else words

    def shows(self, strong: StrongPattern) -> bool:
        """Whether the maps have a pattern: if it beats chance, or no test was asked for."""
        return not self.tested or strong.chance.p < LEVEL

    @property
    def shown(self) -> list[StrongPattern]:
        """The patterns that the maps have."""
        return [strong for strong in self.patterns if self.shows(strong)]

    def leading(self, event: int) -> np.ndarray:
        """Per cell, from 1, its pattern with most items, then highest confidence, then widest area.

        0 is an analysed cell with none that is shown, and -1 a cell that was not analysed.
        """
        best, rank = self.analysed.astype(np.int32) - 1, np.zeros(len(self.analysed))
        for number, strong in enumerate(self.patterns, 1):
            for cells, measures in (
                strong.places() if strong.event == event and self.shows(strong) else ()
            ):
                own = 1000 * len(strong.pattern) + measures[1].astype(np.float64)
                better = own > rank[cells]
                best[cells[better]], rank[cells[better]] = number, own[better]
        return best


def mine_fields(
    variables: Sequence[PackedField],
    core: PackedField | np.ndarray,
    thresholds: Thresholds,
    weights: np.ndarray,
    areas: np.ndarray,
    workspace: Workspace,
    progress: Progress = SILENT,
) -> Associations:
    """Find where on a grid each pattern is strong (the paper's sections 2.4 and 2.5).

    Each cell is mined as a table of its own. A pattern is strong there if `mine` finds it
    frequent, and its confidence and lift pass the thresholds.

    variables: the levels of each, on one grid and the same dates.
    core: the events, as a field or as an index's levels, (dates,).
    weights: (grid cells,), for ranking the patterns and averaging their measures.
    areas: (grid cells,), in the unit wanted for each pattern's `area`.

    >>> space, ones, core = Workspace(), np.ones(2), np.array([1.0, 1, 0, 0])
    >>> rain = PackedField([(np.arange(2), np.column_stack([0 * core, -core]))], 2, space)
    >>> (dry,) = mine_fields([rain], core, Thresholds(), ones, ones, space).patterns
    >>> dry.event, dry.pattern, dry.map("lift", 2).tolist()
    (1, ((0, -1),), [nan, 2.0])
    """
    analysed = np.logical_or.reduce([variable.analysed for variable in variables])
    patterns: dict[tuple[int, Pattern], StrongPattern] = {}
    steps = sorted({*LOWER_CONFIDENCES, thresholds.confidence}, reverse=True)
    passing = {event: dict.fromkeys(steps, 0) for event in EVENTS}
    for cells, events in chunks(analysed, core, progress):
        surest = {event: np.full(len(cells), -1.0) for event in EVENTS}
        for frequent in mine([v.sets(cells) for v in variables], events, thresholds, progress):
            found = frequent.lifted(thresholds.lift)
            best = surest[found.event]
            best[found.cells] = np.maximum(best[found.cells], 100 * found.both / found.with_event)
            found = found.where(found.confident(thresholds.confidence))
            if len(found.cells):
                key = (found.event, found.pattern)
                strong = patterns.setdefault(key, StrongPattern(*key))
                _add(strong, found, cells[found.cells], weights, areas, workspace)
        for event in EVENTS:
            for step in steps:
                passing[event][step] += int((surest[event] >= step - 1e-9).sum())
    ranked = sorted(
        patterns.values(), key=lambda p: (-round(p.weight, 6), -p.event, len(p.pattern), p.pattern)
    )
    if isinstance(core, PackedField):
        analysed &= core.analysed
    return Associations(ranked, analysed, passing)


def _add(
    strong: StrongPattern,
    found: Frequent,
    cells: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
    workspace: Workspace,
) -> None:
    measures = found.measures()
    strong.cells += len(cells)
    strong.area += float(areas[cells].sum())
    strong.weight += float(weights[cells].sum())
    strong.sums += (measures * weights[cells]).sum(axis=1)
    kept = workspace.keep(cells.astype(np.int32)), workspace.keep(measures.astype(np.float32))
    strong.pieces.append(kept)
