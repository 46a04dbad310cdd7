"""The sidecar: a file beside a result, by which the explorer works in a reopened project.

It holds a run's components, SOM or rules together with its provenance, or the provenance alone.
docs/formats.md has the format, as "the explorer's file".
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.decomposition.modes import Modes
from ..core.indices.table import IndexTable
from ..core.io.archive import Archive, Format, Streamed
from ..core.methods.eomsap.fields import Associations
from ..core.methods.matching.match import Match
from ..core.methods.som.assignment import Assignment
from ..core.methods.som.lattice import Lattice
from ..core.methods.som.organise import Som
from ..core.methods.verdict import Verdict
from ..core.prepare import Preparation
from ..core.runtime import limits
from ..core.runtime.blocks import chunk_slices
from ..core.runtime.progress import Progress
from ..core.stats.multiple_testing import LEVEL
from ..core.time.calendars import Date
from ..core.time.intervals import Interval
from ..core.time.steps import Step
from ..core.timeline import Timeline
from .provenance import Provenance, decode_provenance, encode_provenance
from .stored_matches import add_matches, read_matches

FORMAT = Format("Teleconnect explorer", 2, "Keep it beside the result, or run the analysis again.")
SUFFIX = ".explorer.npz"
_PROVENANCE = "trail"  # what the format calls it: as a kind of file, and as a further member
_UNNAMED_PHASES = ("high events", "low events")  # files before release 3.0.0 have no names
_SCALE = 10_000  # correlations are stored as 16-bit integers
_MEASURE_COUNT = 3  # of a rule: support, confidence and lift


@dataclass(frozen=True, eq=False)
class ModesView:
    """What the explorer shows of a decomposition.

    preparation: that of the stack, if the file tells it.
    verdicts: for each component, its title, its verdict in words, and whether it is in doubt.
    matches: each component's best match among the run's indices. Empty if none were given.
    units: those of the components.
    """

    components: IndexTable
    preparation: Preparation | None
    verdicts: Sequence[tuple[str, str, bool]]
    matches: Sequence[Match | None] = ()
    units: str = ""


class PartView(NamedTuple):
    """One stack at one lag in a joined map: its `cells` in its `grid`, from row `first` on."""

    label: str
    grid: Mapping[str, Any]
    cells: np.ndarray
    first: int


@dataclass(frozen=True, eq=False)
class SomView:
    """What the explorer shows of a SOM. Its patterns are large, so they stay in the file at `path`.

    cells: those of its base points.
    stability: each cluster's, in percent. NaN if it was not measured.
    parts: only a map of several stacks or lags has any.
    """

    path: str
    cells: np.ndarray
    assignment: Assignment
    stability: np.ndarray
    parts: Sequence[PartView] = ()

    def pattern(self, units: np.ndarray, part: PartView | None = None) -> np.ndarray:
        """The mean correlation map of the base points of these units; NaN if they have none.

        It is the mean of the units' own maps, each weighted by the area of its base points.
        """
        unit_weights = self.assignment.unit_percent[units]
        first_row = part.first if part else 0
        cell_count = len(part.cells if part else self.cells)
        if not unit_weights.any():
            return np.full(cell_count, np.nan)
        rows = first_row + np.arange(cell_count)
        spans = chunk_slices(cell_count, self.assignment.lattice.units)
        with FORMAT.open(self.path) as archive:
            chunks = archive.rows("patterns", [rows[span] for span in spans])
            weighted_sums = [(chunk[:, units] * unit_weights).sum(axis=1) for chunk in chunks]
        return np.concatenate(weighted_sums) / unit_weights.sum() / _SCALE


class CellRule(NamedTuple):
    """A rule at one cell. `p` is its pattern's: NaN if there is none, and None with no test."""

    event: str
    words: str
    support: float
    confidence: float
    lift: float
    p: float | None

    @property
    def doubtful(self) -> bool:
        """Whether it may be chance, and so is not on the maps."""
        return self.p is not None and not self.p < LEVEL


@dataclass(frozen=True, eq=False)
class RulesView:
    """What the explorer shows of association rules: a row for each strong pattern at each cell.

    patterns: each one's event, and itself in words.
    cells, numbers, measures: each row's cell, its pattern, and its support, confidence and lift.
    p: for each pattern, if they were tested against chance.
    phases: the names of the high and the low events.
    """

    patterns: Sequence[tuple[str, str]]
    cells: np.ndarray
    numbers: np.ndarray
    measures: np.ndarray
    p: np.ndarray | None = None
    phases: tuple[str, str] = _UNNAMED_PHASES

    def at(self, cell: int) -> list[CellRule]:
        """The rules of a cell by event, and for each event the most confident first."""
        rules = []
        for row in np.flatnonzero(self.cells == cell):
            pattern = self.numbers[row]
            event, words = self.patterns[pattern]
            support, confidence, lift = self.measures[row].tolist()
            p = None if self.p is None else float(self.p[pattern])
            rules.append(CellRule(event, words, support, confidence, lift, p))
        return sorted(rules, key=lambda rule: (rule.event, -rule.confidence))


def save_modes(path: str, run: str, modes: Modes, verdicts: Sequence[Verdict]) -> None:
    """Write the components, their dates and verdicts. `run` ties the file to its result."""
    timeline = modes.series.timeline
    preparation = modes.series.field.preparation
    header = {
        "run": run,
        "kind": "modes",
        "names": modes.names,
        "units": modes.units,
        "step": asdict(timeline.step),
        "calendar": timeline.calendar,
        "length": timeline.length,
        "intervals": timeline.stated_intervals,
        "preparation": [preparation.method, preparation.detrend],
        "verdicts": [(verdict.title, verdict.words(), verdict.doubtful) for verdict in verdicts],
    }
    arrays = {
        "values": modes.components,
        "ticks": timeline.ticks,
        "dates": np.array(timeline.dates, np.int32).reshape(-1, 4),
    }
    add_matches(header, arrays, [verdict.match for verdict in verdicts])
    FORMAT.write(path, header, arrays)


def save_som(path: str, run: str, som: Som, stability: np.ndarray, progress: Progress) -> None:
    """Write the assignment, the stability, and each unit's mean map to four decimals."""
    assignment = som.assignment
    maps = som.maps
    header: dict[str, Any] = {"run": run, "kind": "som", "lattice": asdict(assignment.lattice)}
    arrays: dict[str, Any] = {"cells": maps.base.cells, **assignment.arrays()}
    arrays["stability"] = stability
    if maps.is_joined:
        header["parts"] = [
            (part.label, asdict(part.series.field.grid), part.series.size) for part in maps.parts
        ]
        arrays["part_cells"] = maps.target.cells
    blocks = maps.draw_by_cell(_SCALE * np.nan_to_num(som.unit_means), progress)
    rounded_blocks = (np.rint(block, out=block) for block in blocks)
    shape = (maps.target.size, assignment.lattice.units)
    arrays["patterns"] = Streamed(shape, np.int16, rounded_blocks)
    FORMAT.write(path, header, arrays)


def save_rules(
    path: str, run: str, result: Associations, names: Sequence[str], events: dict[int, str]
) -> None:
    """Write each strong pattern in words, with its support, confidence and lift at each cell.

    names: those of the variables. events: those of the high (1) and the low (-1) events.
    """
    patterns = result.patterns
    header = {
        "run": run,
        "kind": "rules",
        "patterns": [(events[pattern.event], result.words(pattern, names)) for pattern in patterns],
        "tested": result.tested,
        "phases": [events[1], events[-1]],
    }
    cell_counts = [pattern.cells for pattern in patterns]
    row_count = sum(cell_counts)
    cell_chunks = (cells for cells, _ in _rule_chunks(result))
    measure_chunks = (measures.T for _, measures in _rule_chunks(result))
    arrays: dict[str, Any] = {
        "cells": Streamed((row_count,), np.int32, cell_chunks),
        "counts": np.array(cell_counts, np.int64),
    }
    if result.tested:
        arrays["p"] = np.array([pattern.chance.p for pattern in patterns])
    arrays["measures"] = Streamed((row_count, _MEASURE_COUNT), np.float32, measure_chunks)
    FORMAT.write(path, header, arrays)


def _rule_chunks(result: Associations) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Cells, and their measures as (3, cells), pattern by pattern."""
    for pattern in result.patterns:
        yield from pattern.places()


def save_provenance(path: str, run: str, provenance: Provenance) -> None:
    """Write a sidecar that holds only the links to a run's stacks and rasters, and its index."""
    header, arrays = encode_provenance(provenance)
    FORMAT.write(path, {"run": run, "kind": _PROVENANCE, **header}, arrays)


def add_provenance(path: str, provenance: Provenance) -> None:
    """Add a run's provenance to the sidecar of its components, SOM or rules."""
    FORMAT.extend(path, _PROVENANCE, *encode_provenance(provenance))


def provenance_member(members: Sequence[str]) -> str:
    """Which of a sidecar's `members` is the JSON that holds its provenance, if it has any."""
    added = f"{_PROVENANCE}.json"
    return added if added in members else "header.json"


def added_provenance(path: str) -> Provenance:
    """What `add_provenance` wrote. It is empty for files of release 1.0.0."""
    with FORMAT.open(path) as archive:
        extension = archive.extension(_PROVENANCE)
        return decode_provenance(extension) if extension else Provenance()


def load(path: str, run: str) -> ModesView | SomView | RulesView | Provenance:
    """What one of the `save_` functions wrote. Another run's file, or a damaged one, is refused."""
    with FORMAT.open(path) as archive:
        if archive.header["run"] != run:
            raise ValueError("it belongs to another run")
        kind = archive.header["kind"]
        if kind == _PROVENANCE:
            return decode_provenance(archive)
        if kind == "modes":
            return _load_modes(archive)
        if kind == "som":
            return _load_som(path, archive)
        return _load_rules(archive)


def provenance_of(path: str, content: object) -> Provenance:
    """The provenance in a sidecar, given the `content` that `load` gave for it."""
    return content if isinstance(content, Provenance) else added_provenance(path)


def _require_fit(shapes_fit: bool) -> None:
    """Before any array is read, each number that sizes one must be borne out by the file."""
    if not shapes_fit:
        raise ValueError("its arrays do not fit together")


def _load_modes(archive: Archive) -> ModesView:
    """Files of release 1.0.0 have no intervals, preparation or verdicts."""
    header = archive.header
    names = header["names"]
    (date_count,) = archive.shape("ticks")
    _require_fit(
        archive.shape("values") == (date_count, len(names))
        and archive.shape("dates") in ((date_count, 4), (0, 4))
        and max(date_count, header["length"]) <= limits.DATES
    )
    dates = tuple(Date(*row) for row in archive.array("dates").tolist())
    interval_ends = header.get("intervals", ())
    intervals = tuple(Interval(Date(*start), Date(*end)) for start, end in interval_ends)
    ticks = archive.array("ticks")
    step = Step(**header["step"])
    timeline = Timeline(ticks, step, dates, header["calendar"], header["length"], intervals)
    verdicts = header.get("verdicts", [(name, "", False) for name in names])
    if len(verdicts) != len(names) or len(intervals) not in (0, len(dates)):
        raise ValueError("its lists do not fit together")
    components = IndexTable("the components", timeline, names, archive.array("values"))
    return ModesView(
        components,
        Preparation(*header["preparation"]) if "preparation" in header else None,
        [(str(title), str(words), bool(doubtful)) for title, words, doubtful in verdicts],
        read_matches(archive, components),
        str(header.get("units", "")),
    )


def _load_som(path: str, archive: Archive) -> SomView:
    header = archive.header
    (pattern_rows,) = archive.shape("cells")
    if "parts" in header:
        (pattern_rows,) = archive.shape("part_cells")
        _require_fit(pattern_rows == sum(size for _, _, size in header["parts"]))
    unit_count = Lattice(**header["lattice"]).units
    _require_fit(archive.shape("patterns") == (pattern_rows, unit_count))
    assignment = Assignment.read(archive)
    stability = np.full(assignment.count, np.nan)
    if "stability.npy" in archive.file.namelist():  # release 1.0.0 wrote none
        stability = archive.array("stability").reshape(assignment.count)
    return SomView(path, archive.array("cells"), assignment, stability, _load_parts(archive))


def _load_parts(archive: Archive) -> list[PartView]:
    if "parts" not in archive.header:
        return []
    cells = archive.array("part_cells")
    parts = []
    first_row = 0
    for label, grid, size in archive.header["parts"]:
        parts.append(PartView(str(label), grid, cells[first_row : first_row + size], first_row))
        first_row += size
    return parts


def _load_rules(archive: Archive) -> RulesView:
    header = archive.header
    patterns = header["patterns"]
    is_tested = header.get("tested")
    (row_count,) = archive.shape("cells")
    cell_counts = archive.array("counts")
    counts = cell_counts.tolist()  # as Python's integers, whose sum cannot overflow
    _require_fit(
        len(counts) == len(patterns)
        and min(counts, default=0) >= 0
        and sum(counts) == row_count
        and archive.shape("measures") == (row_count, _MEASURE_COUNT)
        and (not is_tested or archive.shape("p") == (len(patterns),))
    )
    high, low = header.get("phases", _UNNAMED_PHASES)
    return RulesView(
        patterns=patterns,
        cells=archive.array("cells"),
        numbers=np.repeat(np.arange(len(patterns), dtype=np.int32), cell_counts),
        measures=archive.array("measures"),
        p=archive.array("p") if is_tested else None,
        phases=(str(high), str(low)),
    )
