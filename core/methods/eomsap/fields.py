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
from .date_sets import DateSets
from .miner import EVENTS, Frequent, Pattern, Thresholds, mine, pattern_words

CHUNK_CELLS = 32_768
LOWER_CONFIDENCES = (90, 80, 75, 70, 60, 50, 40, 30)  # percent; see `Associations.passing`
MEASURES = ("support", "confidence", "lift")
_CONFIDENCE_ROUNDING = 1e-9  # percent
_WEIGHT_DECIMALS = 6  # patterns whose weights agree so far are equally wide
_RANK_PER_ITEM = 1000  # more than any confidence, so that the number of items decides first


class PackedField:
    """A variable's levels as date sets, stored by chunk of the grid.

    blocks: its first cells, each with their levels. size: the number of cells in the grid.

    `analysed` flags the cells that it has. The others have no dates.
    """

    def __init__(self, blocks: Iterable[RawBlock], size: int, workspace: Workspace) -> None:
        self.analysed = np.zeros(size, bool)
        self._workspace = workspace
        self._pieces_by_chunk: dict[int, list[tuple[np.ndarray, Fetch]]] = {}
        for cells, levels in blocks:
            self.add(cells, DateSets.of(levels))

    def add(self, cells: np.ndarray, sets: DateSets) -> None:
        """Store the date sets of further `cells`."""
        self.analysed[cells] = True
        self._word_count = len(sets.valid)
        words = np.array(sets)
        chunk_numbers = cells // CHUNK_CELLS
        for chunk in np.unique(chunk_numbers).tolist():
            in_chunk = chunk_numbers == chunk
            fetch = self._workspace.keep(words[:, :, in_chunk])
            pieces = self._pieces_by_chunk.setdefault(chunk, [])
            pieces.append((cells[in_chunk], fetch))

    def sets(self, cells: np.ndarray) -> DateSets:
        """The date sets at rising `cells` of one chunk, which include all that it has there."""
        chunk = int(cells[0]) // CHUNK_CELLS
        words = np.zeros((3, self._word_count, len(cells)), np.uint64)
        for piece_cells, fetch in self._pieces_by_chunk.get(chunk, ()):
            columns = np.searchsorted(cells, piece_cells)
            words[:, :, columns] = fetch()
        return DateSets(*words)


def analysed_in_any(variables: Sequence[PackedField]) -> np.ndarray:
    """Flags the cells of the grid that at least one of the `variables` has."""
    return np.logical_or.reduce([variable.analysed for variable in variables])


def event_chunks(
    analysed: np.ndarray, core: PackedField | np.ndarray, progress: Progress = SILENT
) -> Iterator[tuple[np.ndarray, DateSets]]:
    """Each chunk's cells that are `analysed` or have events of their own, and the events there.

    core: the events, as a field or as an index's levels, (dates,). An index gives one cell of sets.
    """
    is_visited = analysed
    if isinstance(core, PackedField):
        is_visited = analysed | core.analysed
    for start in progress.each(range(0, len(is_visited), CHUNK_CELLS)):
        cells = start + np.flatnonzero(is_visited[start : start + CHUNK_CELLS])
        if not len(cells):
            continue
        if isinstance(core, PackedField):
            yield cells, core.sets(cells)
        else:
            yield cells, DateSets.of(core[:, None])


class Chance(NamedTuple):
    """The result of a pattern's test against chance, in which the variables have no trends.

    p: allows for every pattern of both events.
    real_cells: its number of strong cells in that test with the real events.
    chance_cells: the mean number with the shifted events.
    """

    p: float = np.nan
    real_cells: float = np.nan
    chance_cells: float = np.nan


@dataclass(eq=False)
class StrongPattern:
    """A pattern for an `event`, and the cells of a grid where it is strong.

    cells, area, weight: the number of those cells, and the sums of their areas and weights.
    sums: the weighted sum over them of each of the `MEASURES`.
    pieces: stored runs of the cells, each with its measures; see `places`.
    """

    event: int
    pattern: Pattern
    cells: int = 0
    area: float = 0.0
    weight: float = 0.0
    sums: np.ndarray = field(default_factory=lambda: np.zeros(len(MEASURES)))
    pieces: list[tuple[Fetch, Fetch]] = field(default_factory=list)
    chance: Chance = field(default_factory=Chance)

    def add_cells(
        self,
        cells: np.ndarray,
        measures: np.ndarray,
        weights: np.ndarray,
        areas: np.ndarray,
        workspace: Workspace,
    ) -> None:
        """Take in further `cells`, with their measures, (3, cells), and their weights and areas."""
        self.cells += len(cells)
        self.area += float(areas.sum())
        self.weight += float(weights.sum())
        self.sums += (measures * weights).sum(axis=1)
        fetch_cells = workspace.keep(cells.astype(np.int32))
        fetch_measures = workspace.keep(measures.astype(np.float32))
        self.pieces.append((fetch_cells, fetch_measures))

    @property
    def means(self) -> np.ndarray:
        """Support, confidence and lift, each a weighted mean over the cells where it is strong."""
        return self.sums / self.weight

    def places(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The cells where it is strong, a run at a time, with their measures, (3, cells)."""
        for fetch_cells, fetch_measures in self.pieces:
            yield fetch_cells(), fetch_measures()

    def map(self, measure: str, size: int) -> np.ndarray:
        """One of `MEASURES` on a flattened grid of `size` cells; NaN where it is not strong."""
        row = MEASURES.index(measure)
        values = np.full(size, np.nan, np.float32)
        for cells, measures in self.places():
            values[cells] = measures[row]
        return values


@dataclass(frozen=True, eq=False)
class Associations:
    """All the strong patterns of a grid.

    patterns: by falling weight, which is usually their area.
    analysed: flags the cells of the grid that have events and at least one variable.
    passing: `passing[event][c]` is how many cells would have a pattern at a least confidence of c.
    tested: whether a test against chance was asked for. obstacle: why it gave no p, if so.
    events_follow_time: whether the series behind the events has a notable trend.
    """

    patterns: Sequence[StrongPattern]
    analysed: np.ndarray
    passing: dict[int, dict[float, int]]
    tested: bool = False
    obstacle: str = ""
    events_follow_time: bool = False

    def is_shared_trend(self, strong: StrongPattern) -> bool:
        """Whether the events follow time, and a pattern loses most of its cells with the trend."""
        return self.events_follow_time and strong.chance.real_cells < strong.cells / 2

    def words(self, strong: StrongPattern, names: Sequence[str]) -> str:
        """A pattern of the variables with these `names`, for a legend or a sentence."""
        words = pattern_words(strong.pattern, names)
        if self.is_shared_trend(strong):
            words += " (mostly a shared trend)"
        return words

    def is_mapped(self, strong: StrongPattern) -> bool:
        """Whether the maps have a pattern: if it beats chance, or no test was asked for."""
        return not self.tested or strong.chance.p < LEVEL

    @property
    def mapped_patterns(self) -> list[StrongPattern]:
        """The patterns that the maps have."""
        return [strong for strong in self.patterns if self.is_mapped(strong)]

    def leading(self, event: int) -> np.ndarray:
        """The map of each cell's leading pattern for an `event`, as its place from 1 in `patterns`.

        That is the pattern with most items, then the highest confidence, then the widest area. An
        analysed cell with none on the maps has 0, and a cell that was not analysed has -1.
        """
        numbers = self.analysed.astype(np.int32) - 1
        best_ranks = np.zeros(len(numbers))
        for number, strong in enumerate(self.patterns, 1):
            if strong.event != event or not self.is_mapped(strong):
                continue
            for cells, measures in strong.places():
                confidences = measures[MEASURES.index("confidence")].astype(np.float64)
                ranks = _RANK_PER_ITEM * len(strong.pattern) + confidences
                is_better = ranks > best_ranks[cells]  # in a tie, the earlier and wider one stays
                improved_cells = cells[is_better]
                numbers[improved_cells] = number
                best_ranks[improved_cells] = ranks[is_better]
        return numbers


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
    analysed = analysed_in_any(variables)
    patterns: dict[tuple[int, Pattern], StrongPattern] = {}
    confidences = sorted({*LOWER_CONFIDENCES, thresholds.confidence}, reverse=True)
    passing = {event: dict.fromkeys(confidences, 0) for event in EVENTS}

    for cells, events in event_chunks(analysed, core, progress):
        sets = [variable.sets(cells) for variable in variables]
        highest_confidences = {event: np.full(len(cells), -1.0) for event in EVENTS}
        for frequent in mine(sets, events, thresholds, progress):
            lifted = frequent.with_lift(thresholds.lift)
            _raise_to_confidence(highest_confidences[lifted.event], lifted)
            strong = lifted.with_confidence(thresholds.confidence)
            if not len(strong.cells):
                continue
            key = (strong.event, strong.pattern)
            if key not in patterns:
                patterns[key] = StrongPattern(strong.event, strong.pattern)
            grid_cells = cells[strong.cells]
            patterns[key].add_cells(
                grid_cells, strong.measures(), weights[grid_cells], areas[grid_cells], workspace
            )
        del sets  # before those of the next chunk are made
        for event in EVENTS:
            _count_passing(passing[event], highest_confidences[event])

    if isinstance(core, PackedField):
        analysed &= core.analysed
    return Associations(sorted(patterns.values(), key=_widest_first), analysed, passing)


def _raise_to_confidence(highest: np.ndarray, frequent: Frequent) -> None:
    """Raise each cell's `highest` confidence so far, in place, to that of one more pattern."""
    confidences = 100 * frequent.both / frequent.with_event
    highest[frequent.cells] = np.maximum(highest[frequent.cells], confidences)


def _count_passing(passing: dict[float, int], highest: np.ndarray) -> None:
    """Add to the count for each confidence the cells whose `highest` reaches it."""
    for confidence in passing:
        passes = highest >= confidence - _CONFIDENCE_ROUNDING
        passing[confidence] += int(passes.sum())


def _widest_first(strong: StrongPattern) -> tuple[float, int, int, Pattern]:
    """The order of the patterns: by falling weight, then the high event, then fewest items."""
    weight = round(strong.weight, _WEIGHT_DECIMALS)
    return -weight, -strong.event, len(strong.pattern), strong.pattern
