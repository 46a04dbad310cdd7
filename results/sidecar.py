"""The file beside a result that the explorer reads, so that it works in a reopened project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.decomposition.modes import Modes
from ..core.decomposition.verdicts import Verdict
from ..core.indices.table import IndexTable
from ..core.io.archive import Archive, Format, Streamed
from ..core.methods.eomsap.fields import Associations
from ..core.methods.som.lattice import Lattice
from ..core.methods.som.organise import Assignment, Som
from ..core.prepare import Preparation
from ..core.runtime import limits
from ..core.runtime.blocks import chunk_slices
from ..core.runtime.progress import Progress
from ..core.stats.multiple_testing import LEVEL
from ..core.time.calendars import Date
from ..core.time.intervals import Interval
from ..core.time.steps import Step
from ..core.timeline import Timeline
from . import provenance

FORMAT = Format("Teleconnect explorer", 2, "Keep it beside the result, or run the analysis again.")
SUFFIX = ".explorer.npz"
_UNNAMED_PHASES = ("high events", "low events")  # files before release 3.0.0 have no names
_SCALE = 10_000  # correlations are stored as 16-bit integers


@dataclass(frozen=True, eq=False)
class ModesView:
    """The components, and what they lost. Each has a title, a verdict, and a flag if in doubt."""

    components: IndexTable
    preparation: Preparation | None
    verdicts: Sequence[tuple[str, str, bool]]


class PartView(NamedTuple):
    """One stack at one lag in a joined map: its `cells` in its `grid`, from row `first` on."""

    label: str
    grid: Mapping[str, Any]
    cells: np.ndarray
    first: int


@dataclass(frozen=True, eq=False)
class SomView:
    """A map's assignment and its base points' `cells`. The patterns stay in the file at `path`.

    `stability` is each cluster's percent: NaN if it was not measured. Only joined maps have
    `parts`.
    """

    path: str
    cells: np.ndarray
    assignment: Assignment
    stability: np.ndarray
    parts: Sequence[PartView] = ()

    def pattern(self, units: np.ndarray, part: PartView | None = None) -> np.ndarray:
        """The mean correlation map of the base points of these units; NaN if they have none."""
        mass = self.assignment.unit_percent[units]
        first, size = (part.first, len(part.cells)) if part else (0, len(self.cells))
        if not mass.any():
            return np.full(size, np.nan)
        numbers, width = first + np.arange(size), self.assignment.lattice.units
        pieces = [numbers[run] for run in chunk_slices(len(numbers), width)]
        with FORMAT.open(self.path) as archive:
            sums = [
                (rows[:, units] * mass).sum(axis=1) for rows in archive.rows("patterns", pieces)
            ]
        return np.concatenate(sums) / mass.sum() / _SCALE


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
    """A row for each strong pattern at each cell: which pattern, and its three measures.

    `p` has a value for each pattern, if they were tested against chance. `phases` names the high
    and the low events.
    """

    patterns: Sequence[tuple[str, str]]
    cells: np.ndarray
    numbers: np.ndarray
    measures: np.ndarray
    p: np.ndarray | None = None
    phases: tuple[str, str] = _UNNAMED_PHASES

    def at(self, cell: int) -> list[CellRule]:
        """By event, the surest first."""
        found = []
        for row in np.flatnonzero(self.cells == cell):
            number = self.numbers[row]
            p = None if self.p is None else float(self.p[number])
            found.append(CellRule._make([*self.patterns[number], *self.measures[row].tolist(), p]))
        return sorted(found, key=lambda rule: (rule.event, -rule.confidence))


def save_modes(path: str, run: str, modes: Modes, verdicts: Sequence[Verdict]) -> None:
    """Write the components, their dates and verdicts. `run` ties the file to its result."""
    timeline, preparation = modes.series.timeline, modes.series.field.preparation
    header = {
        "run": run,
        "kind": "modes",
        "names": modes.names,
        "step": asdict(timeline.step),
        "calendar": timeline.calendar,
        "length": timeline.length,
        "intervals": timeline.stated_intervals,
        "preparation": [preparation.method, preparation.detrend],
        "verdicts": [(one.title, one.words(), one.doubtful) for one in verdicts],
    }
    dates = np.array(timeline.dates, np.int32).reshape(-1, 4)
    FORMAT.write(
        path, header, {"values": modes.components, "ticks": timeline.ticks, "dates": dates}
    )


def save_som(path: str, run: str, som: Som, stability: np.ndarray, progress: Progress) -> None:
    """Write the assignment, the stability, and each unit's mean map to four decimals."""
    found, cells = som.assignment, som.maps.base.cells
    blocks = som.maps.draw_by_cell(_SCALE * np.nan_to_num(som.unit_means), progress)
    patterns = (np.rint(block, out=block) for block in blocks)
    header: dict[str, Any] = {"run": run, "kind": "som", "lattice": asdict(found.lattice)}
    if joined := som.maps.is_joined:
        header["parts"] = [
            (one.label, asdict(one.series.field.grid), one.series.size) for one in som.maps.parts
        ]
    FORMAT.write(
        path,
        header,
        {
            "cells": cells,
            **found.arrays(),
            "stability": stability,
            **({"part_cells": som.maps.target.cells} if joined else {}),
            "patterns": Streamed((som.maps.target.size, found.lattice.units), np.int16, patterns),
        },
    )


def save_rules(
    path: str, run: str, result: Associations, names: Sequence[str], events: dict[int, str]
) -> None:
    """Write each strong pattern in words, with its support, confidence and lift at each cell."""
    patterns, counts = result.patterns, [strong.cells for strong in result.patterns]
    words = [(events[strong.event], result.words(strong, names)) for strong in patterns]
    total = sum(counts)
    tests = {"p": np.array([strong.chance.p for strong in patterns])} if result.tested else {}
    FORMAT.write(
        path,
        {
            "run": run,
            "kind": "rules",
            "patterns": words,
            "tested": result.tested,
            "phases": [events[1], events[-1]],
        },
        {
            "cells": Streamed((total,), np.int32, (c for p in patterns for c, _ in p.places())),
            "counts": np.array(counts, np.int64),
            **tests,
            "measures": Streamed(
                (total, 3), np.float32, (m.T for p in patterns for _, m in p.places())
            ),
        },
    )


def save_provenance(path: str, run: str, own: provenance.Provenance) -> None:
    """Write the links to a run's stacks and rasters, and its index."""
    header, arrays = provenance.packed(own)
    FORMAT.write(path, {"run": run, "kind": "trail", **header}, arrays)


def add_provenance(path: str, own: provenance.Provenance) -> None:
    """The same, into the file of a run's modes, SOM or rules."""
    FORMAT.extend(path, "trail", *provenance.packed(own))


def added_provenance(path: str) -> provenance.Provenance:
    """What `add_provenance` wrote. It is empty for files of release 1.0.0."""
    with FORMAT.open(path) as archive:
        added = archive.extension("trail")
        return provenance.unpacked(added) if added else provenance.Provenance()


def load(path: str, run: str) -> ModesView | SomView | RulesView | provenance.Provenance:
    """What one of the `save_` functions wrote. Another run's file is refused."""
    with FORMAT.open(path) as archive:
        header, array = archive.header, archive.array
        if header["run"] != run:
            raise ValueError("it belongs to another run")
        if header["kind"] == "trail":
            return provenance.unpacked(archive)
        if not _consistent(archive):
            raise ValueError("its arrays do not fit together")
        if header["kind"] == "modes":
            return _modes(archive)
        if header["kind"] == "som":
            return _som_view(path, archive)
        numbers = np.repeat(np.arange(len(header["patterns"]), dtype=np.int32), array("counts"))
        p = array("p") if header.get("tested") else None
        high, low = map(str, header.get("phases", _UNNAMED_PHASES))
        measures = array("measures")
        return RulesView(header["patterns"], array("cells"), numbers, measures, p, (high, low))


def _modes(archive: Archive) -> ModesView:
    """Files of release 1.0.0 have no intervals, preparation or verdicts."""
    header, array = archive.header, archive.array
    dates = tuple(Date(*row) for row in array("dates").tolist())
    stated = tuple(Interval(Date(*a), Date(*b)) for a, b in header.get("intervals", ()))
    step, names = Step(**header["step"]), header["names"]
    timeline = Timeline(array("ticks"), step, dates, header["calendar"], header["length"], stated)
    verdicts = header.get("verdicts", [(name, "", False) for name in names])
    if len(verdicts) != len(names) or len(stated) not in (0, len(dates)):
        raise ValueError("its lists do not fit together")
    return ModesView(
        IndexTable("the components", timeline, names, array("values")),
        Preparation(*header["preparation"]) if "preparation" in header else None,
        [(str(title), str(words), bool(doubtful)) for title, words, doubtful in verdicts],
    )


def _som_view(path: str, archive: Archive) -> SomView:
    found = Assignment.read(archive)
    stability = np.full(found.count, np.nan)
    if "stability.npy" in archive.file.namelist():  # release 1.0.0 wrote none
        stability = archive.array("stability").reshape(found.count)
    parts, first = [], 0
    if "parts" in archive.header:
        cells = archive.array("part_cells")
        for label, grid, size in archive.header["parts"]:
            parts.append(PartView(str(label), grid, cells[first : first + size], first))
            first += size
    return SomView(path, archive.array("cells"), found, stability, parts)


def _consistent(archive: Archive) -> bool:
    """Every number that sizes an array must be borne out by what the file holds."""
    header, shape = archive.header, archive.shape
    if header["kind"] == "modes":
        (dates,) = shape("ticks")
        return (
            shape("values") == (dates, len(header["names"]))
            and shape("dates") in ((dates, 4), (0, 4))
            and max(dates, header["length"]) <= limits.DATES
        )
    (cells,) = shape("cells")
    if header["kind"] == "som":
        if "parts" in header:
            (cells,) = shape("part_cells")
            if cells != sum(size for _, _, size in header["parts"]):
                return False
        return shape("patterns") == (cells, Lattice(**header["lattice"]).units)
    counts = archive.array("counts").tolist()
    return (
        len(counts) == len(header["patterns"])
        and min(counts, default=0) >= 0
        and sum(counts) == cells
        and shape("measures") == (cells, 3)
        and (not header.get("tested") or shape("p") == (len(counts),))
    )
