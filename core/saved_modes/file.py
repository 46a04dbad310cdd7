"""The modes file, which docs/formats.md describes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ..errors import TeleconnectError
from ..indices.table import IndexTable
from ..io.archive import Archive, Format, Streamed
from ..prepare import Preparation, Preparer
from ..runtime import limits
from ..runtime.blocks import chunk_slices
from ..runtime.workspace import Workspace
from ..time.calendars import Date, calendar_named
from ..time.intervals import Interval
from ..time.steps import Step
from ..timeline import STEP_CHOICES, UNDATED, Timeline
from .climatology import Climatology, Tables
from .saved import Reference, Saved

FORMAT = Format(
    "Teleconnect modes", 1, "Choose the modes file that SATA, Extended SATA, EOT or EOF wrote."
)
_ARRAYS = ("spreads", "means", "filters", "patterns")
_FACTS = ("name", "units", "lags", "zeros", "largest", "faintest")
_STEPS = {*STEP_CHOICES, "days", "seconds", "irregular"} - {"week"}


def save_modes(path: str, saved: Saved) -> None:
    """The grids must be dataclasses."""
    arrays: dict[str, Any] = {"components": saved.record.values, "observed": saved.observed}
    fields = []
    for number, one in enumerate(saved.references):
        climatology, preparer = one.climatology, one.climatology.preparer
        fields.append(
            {
                **{name: getattr(one, name) for name in _FACTS},
                "grid": asdict(one.grid),
                "preparation": asdict(preparer.settings),
                "timeline": _timeline_facts(preparer.timeline),
            }
        )
        own: dict[str, Any] = {name: getattr(one, name) for name in _ARRAYS}
        own["cells"] = climatology.cells.astype(np.int64)
        for place, name in enumerate(Tables._fields):
            shape = len(climatology.cells), len(climatology.parts[0][1][place]())
            own[name] = Streamed(shape, np.float64, _by_cell(climatology, place))
        arrays.update({f"{name}_{number}": array for name, array in own.items()})
    header = {
        "method": saved.method,
        "units": saved.units,
        "names": list(saved.record.names),
        "labels": list(saved.labels),
        "timeline": _timeline_facts(saved.record.timeline),
        "fields": fields,
    }
    FORMAT.write(path, header, arrays)


def _by_cell(climatology: Climatology, place: int) -> Iterator[np.ndarray]:
    return (fetches[place]().T for _, fetches in climatology.parts)


def _timeline_facts(timeline: Timeline) -> dict[str, Any]:
    if not timeline.dated:
        return {"length": timeline.length, "bands": timeline.ticks.tolist()}
    return {
        "step": asdict(timeline.step),
        "calendar": timeline.calendar,
        "dates": [_text(date) for date in timeline.dates],
        "intervals": [[_text(end) for end in one] for one in timeline.stated_intervals],
    }


def _text(date: Date) -> str:
    return " ".join(map(str, date))


def _date(text: str) -> Date:
    date = Date(*map(int, text.split()))
    _check(abs(date.year) < 10**6 and 1 <= date.month <= 12 and 1 <= date.day <= 31)
    return date


def load_modes(path: str, workspace: Workspace) -> Saved:
    """Read and check a modes file. Its climatologies go to the `workspace`."""
    with FORMAT.open(path) as archive:
        header = archive.header
        names, dates = header["names"], _timeline(header["timeline"])
        labels = [(title, bool(doubtful)) for title, doubtful in header["labels"]]
        texts = header["method"], header["units"], *names, *(title for title, _ in labels)
        _check(all(isinstance(text, str) for text in texts) and isinstance(names, list))
        _check(0 < len(set(names)) == len(names) == len(labels) <= limits.COMPONENTS)
        values, observed = (
            _array(archive, name, len(dates), len(names)) for name in ("components", "observed")
        )
        _check(values.std(axis=0).all())
        references = [
            _reference(archive, number, len(names), workspace)
            for number in range(len(header["fields"]))
        ]
        _check(len({tuple(one.lags) for one in references}) == 1)
        _check(references[0].climatology.preparer.timeline.step == dates.step)
        record = IndexTable("the components", dates, names, values)
        return Saved(record, header["units"], references, observed, header["method"], labels)


def _reference(archive: Archive, number: int, count: int, workspace: Workspace) -> Reference:
    facts = archive.header["fields"][number]
    name, units, lags, zeros, largest, faintest = (facts[key] for key in _FACTS)
    grid, (size,) = facts["grid"], archive.shape(f"cells_{number}")
    _check(all(isinstance(text, str) for text in (name, units, grid["crs"])) and len(grid) == 7)
    _check(all(isinstance(n, int) for n in (zeros, grid["rows"], grid["columns"], *lags)))
    _check(np.isfinite([largest, faintest, *(grid[k] for k in grid if k != "crs")]).all())
    _check(min(grid["width"], grid["height"], grid["rows"]) > 0 and "west" in grid)
    _check("north" in grid and max(map(abs, lags)) <= limits.DATES)
    shapes = (size,), (len(lags), size), (len(lags), size, count), (len(lags), size, count)
    _check(all(archive.shape(f"{key}_{number}") == own for key, own in zip(_ARRAYS, shapes)))
    what = f"{count} saved components of {size:,} cells"
    workspace.reserve(24 * len(lags) * size * count, what, "save fewer components")
    cells = archive.array(f"cells_{number}")
    _check(cells.dtype.kind == "i" and (np.diff(cells) > 0).all())
    _check(0 <= cells[0] <= cells[-1] < grid["rows"] * grid["columns"])
    arrays = [_array(archive, f"{key}_{number}", *own) for key, own in zip(_ARRAYS, shapes)]
    _check(arrays[0].min() > 0)
    climatology = _climatology(archive, number, _preparer(facts), cells, workspace)
    spreads, means, filters, patterns = arrays
    return Reference(
        name, units, grid, climatology, lags, spreads, means, filters, patterns,
        zeros, largest, faintest,
    )  # fmt: skip


def _preparer(facts: Mapping[str, Any]) -> Preparer:
    own = facts["preparation"]
    _check(isinstance(own["detrend"], bool) and 0 <= own["min_valid"] <= 100)
    try:
        settings = Preparation(**{**own, **{key: tuple(own[key]) for key in ("base", "period")}})
        return Preparer(settings, _timeline(facts["timeline"]))
    except TeleconnectError as error:  # it was accepted when the file was written
        raise ValueError("its preparation does not fit its dates") from error


def _climatology(
    archive: Archive, number: int, preparer: Preparer, cells: np.ndarray, workspace: Workspace
) -> Climatology:
    times = preparer.cycle.times
    spans, columns = chunk_slices(len(cells), times), []
    pieces = [np.arange(span.start, span.stop) for span in spans]
    for key in Tables._fields:
        size, rows = archive.shape(f"{key}_{number}")
        _check(size == len(cells) and (rows == 2 if key == "trend" else rows in (1, times)))
        kept = []
        for table in archive.rows(f"{key}_{number}", pieces):
            _check(not (np.isinf(table) if key == "normals" else ~np.isfinite(table)).any())
            kept.append(workspace.keep(table.T))
        columns.append(kept)
    return Climatology(preparer, cells, list(zip(spans, zip(*columns))))


def _timeline(facts: Mapping[str, Any]) -> Timeline:
    if "bands" in facts:
        found = Timeline(np.array(facts["bands"], np.int64), UNDATED, length=int(facts["length"]))
        _check(0 <= found.ticks[0] <= found.ticks[-1] < found.length <= limits.DATES)
    else:
        step, dates = Step(**facts["step"]), [_date(text) for text in facts["dates"]]
        _check(step.name in _STEPS and isinstance(step.stride, int) and 0 < step.stride < 10**8)
        _check(step.stride == 1 or step.name in ("days", "seconds"))
        stated = tuple(Interval(*map(_date, one)) for one in facts["intervals"])
        _check(len(stated) in (0, len(dates)))
        found = Timeline.of(dates, calendar_named(facts["calendar"]), step, stated)
    _check(1 < len(found) <= limits.DATES and (np.diff(found.ticks) > 0).all())
    return found


def _array(archive: Archive, name: str, *shape: int) -> np.ndarray:
    _check(archive.shape(name) == shape and np.isfinite(array := archive.array(name)).all())
    return array.astype(np.float64, copy=False)


def _check(holds: object) -> None:
    if not holds:
        raise ValueError("its parts do not fit together")
