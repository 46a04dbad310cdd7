"""The modes file, which docs/formats.md describes.

Nothing that is read is trusted. Shapes are checked before their arrays are read, and `FORMAT.open`
reports any failed check, or any missing or mistyped entry, as a damaged file.
"""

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
from ..runtime.workspace import Fetch, Workspace
from ..time.calendars import Date, calendar_named
from ..time.intervals import Interval
from ..time.steps import Step
from ..timeline import STEP_CHOICES, UNDATED, Timeline
from .climatology import Climatology, Part, Tables
from .saved import Reference, SavedModes

FORMAT = Format(
    "Teleconnect modes", 1, "Choose the modes file that SATA, Extended SATA, EOT or EOF wrote."
)
_STEP_NAMES = {*STEP_CHOICES, "days", "seconds", "irregular"} - {"week"}
_STRIDE_LIMIT = 10**8
_YEAR_LIMIT = 10**6
_GRID_ENTRIES = 7  # crs, rows, columns, west, north, width and height
_BYTES_PER_WEIGHT = 24  # in memory, for each lag, cell and component


def save_modes(path: str, saved: SavedModes) -> None:
    """Write a modes file. The grid of each reference must be a dataclass."""
    header = {
        "method": saved.method,
        "units": saved.units,
        "names": list(saved.record.names),
        "labels": list(saved.labels),
        "timeline": _timeline_header(saved.record.timeline),
        "fields": [_field_header(reference) for reference in saved.references],
    }
    arrays: dict[str, Any] = {"components": saved.record.values, "observed": saved.observed}
    for number, reference in enumerate(saved.references):
        for name, array in _field_arrays(reference).items():
            arrays[f"{name}_{number}"] = array
    FORMAT.write(path, header, arrays)


def _field_header(reference: Reference) -> dict[str, Any]:
    preparer = reference.climatology.preparer
    return {
        "name": reference.name,
        "units": reference.units,
        "lags": reference.lags,
        "zeros": reference.zero_is_common,
        "largest": reference.largest_anomaly,
        "faintest": reference.smallest_size_ratio,
        "grid": asdict(reference.grid),
        "preparation": asdict(preparer.settings),
        "timeline": _timeline_header(preparer.timeline),
    }


def _field_arrays(reference: Reference) -> dict[str, Any]:
    """Name a field's arrays. Its tables are written part by part, with a row for each cell."""
    climatology = reference.climatology
    arrays: dict[str, Any] = {
        "spreads": reference.spreads,
        "means": reference.means,
        "filters": reference.filters,
        "patterns": reference.patterns,
        "cells": climatology.cells.astype(np.int64),
    }
    for position, name in enumerate(Tables._fields):
        fetches = [part.fetches[position] for part in climatology.parts]
        first_part = fetches[0]()
        shape = (len(climatology.cells), len(first_part))
        arrays[name] = Streamed(shape, np.float64, _transposed_parts(fetches))
    return arrays


def _transposed_parts(fetches: list[Fetch]) -> Iterator[np.ndarray]:
    for fetch in fetches:
        yield fetch().T


def _timeline_header(timeline: Timeline) -> dict[str, Any]:
    if not timeline.dated:
        return {"length": timeline.length, "bands": timeline.ticks.tolist()}
    intervals = [[_date_text(start), _date_text(end)] for start, end in timeline.stated_intervals]
    return {
        "step": asdict(timeline.step),
        "calendar": timeline.calendar,
        "dates": [_date_text(date) for date in timeline.dates],
        "intervals": intervals,
    }


def _date_text(date: Date) -> str:
    """Write the year, month, day and second, with spaces between."""
    return " ".join(map(str, date))


def load_modes(path: str, workspace: Workspace) -> SavedModes:
    """Read and check a modes file. Its climatologies go to the `workspace`."""
    with FORMAT.open(path) as archive:
        header = archive.header
        record, labels = _read_record(archive)
        observed = _read_array(archive, "observed", record.values.shape)
        references = [
            _read_reference(archive, number, len(labels), workspace)
            for number in range(len(header["fields"]))
        ]
        different_lags = {tuple(reference.lags) for reference in references}
        _require(len(different_lags) == 1)
        first_timeline = references[0].climatology.preparer.timeline
        _require(first_timeline.step == record.timeline.step)
        return SavedModes(record, header["units"], references, observed, header["method"], labels)


def _read_record(archive: Archive) -> tuple[IndexTable, list[tuple[str, bool]]]:
    """Read the components and their labels, and check the header's other texts."""
    header = archive.header
    names = header["names"]
    timeline = _read_timeline(header["timeline"])
    labels = [(title, bool(doubtful)) for title, doubtful in header["labels"]]
    titles = [title for title, _ in labels]
    _require_type(str, header["method"], header["units"], *names, *titles)
    _require_type(list, names)
    _require(0 < len(names) <= limits.COMPONENTS)
    _require(len(set(names)) == len(names) == len(labels))

    values = _read_array(archive, "components", (len(timeline), len(names)))
    _require(values.std(axis=0).all())
    return IndexTable("the components", timeline, names, values), labels


def _read_reference(
    archive: Archive, number: int, component_count: int, workspace: Workspace
) -> Reference:
    """Read the field with this `number`."""
    header = archive.header["fields"][number]
    _check_field_header(header)
    grid = header["grid"]
    lag_count = len(header["lags"])
    (cell_count,) = archive.shape(f"cells_{number}")
    shapes = {
        "spreads": (cell_count,),
        "means": (lag_count, cell_count),
        "filters": (lag_count, cell_count, component_count),
        "patterns": (lag_count, cell_count, component_count),
    }
    for name, shape in shapes.items():
        _require(archive.shape(f"{name}_{number}") == shape)
    workspace.reserve(
        _BYTES_PER_WEIGHT * lag_count * cell_count * component_count,
        f"{component_count} saved components of {cell_count:,} cells",
        "save fewer components",
    )

    cells = archive.array(f"cells_{number}")
    _require(cells.dtype.kind == "i" and _is_ascending(cells))
    grid_size = grid["rows"] * grid["columns"]
    _require(cells[0] >= 0 and cells[-1] < grid_size)
    arrays = {}
    for name, shape in shapes.items():
        arrays[name] = _read_array(archive, f"{name}_{number}", shape)
    _require(arrays["spreads"].min() > 0)
    preparer = _read_preparer(header)
    return Reference(
        name=header["name"],
        units=header["units"],
        grid=grid,
        climatology=_read_climatology(archive, number, preparer, cells, workspace),
        lags=header["lags"],
        spreads=arrays["spreads"],
        means=arrays["means"],
        filters=arrays["filters"],
        patterns=arrays["patterns"],
        zero_is_common=header["zeros"],
        largest_anomaly=header["largest"],
        smallest_size_ratio=header["faintest"],
    )


def _check_field_header(header: Mapping[str, Any]) -> None:
    """Check a field's texts, lags, limits and grid."""
    grid = header["grid"]
    lags = header["lags"]
    _require_type(str, header["name"], header["units"], grid["crs"])
    _require_type(int, header["zeros"], grid["rows"], grid["columns"], *lags)
    _require(len(grid) == _GRID_ENTRIES and "west" in grid and "north" in grid)
    grid_numbers = [grid[key] for key in grid if key != "crs"]
    _require(np.isfinite([header["largest"], header["faintest"], *grid_numbers]).all())
    _require(min(grid["width"], grid["height"], grid["rows"]) > 0)
    _require(max(map(abs, lags)) <= limits.DATES)


def _read_preparer(field_header: Mapping[str, Any]) -> Preparer:
    """Rebuild a field's preparation, on the dates that it was fitted to."""
    entries = field_header["preparation"]
    _require_type(bool, entries["detrend"])
    _require(0 <= entries["min_valid"] <= 100)
    arguments = {**entries, "base": tuple(entries["base"]), "period": tuple(entries["period"])}
    try:
        timeline = _read_timeline(field_header["timeline"])
        return Preparer(Preparation(**arguments), timeline)
    except TeleconnectError as error:  # it was accepted when the file was written
        raise ValueError("its preparation does not fit its dates") from error


def _read_climatology(
    archive: Archive, number: int, preparer: Preparer, cells: np.ndarray, workspace: Workspace
) -> Climatology:
    """Move the tables of field `number` into the workspace, a chunk of cells at a time."""
    times_of_year = preparer.cycle.times
    spans = chunk_slices(len(cells), times_of_year)
    row_chunks = [np.arange(span.start, span.stop) for span in spans]
    fetches_by_span: list[list[Fetch]] = [[] for _ in spans]
    for name in Tables._fields:
        member = f"{name}_{number}"
        cell_count, width = archive.shape(member)
        allowed_widths = (2,) if name == "trend" else (1, times_of_year)
        _require(cell_count == len(cells) and width in allowed_widths)
        for position, table in enumerate(archive.rows(member, row_chunks)):
            if name == "normals":  # which are NaN at a time of year that a cell never has
                _require(not np.isinf(table).any())
            else:
                _require(np.isfinite(table).all())
            fetches_by_span[position].append(workspace.keep(table.T))
    parts = [Part(span, fetches) for span, fetches in zip(spans, fetches_by_span)]
    return Climatology(preparer, cells, parts)


def _read_timeline(header: Mapping[str, Any]) -> Timeline:
    """Undo `_timeline_header`."""
    if "bands" in header:
        bands = np.array(header["bands"], np.int64)
        timeline = Timeline(bands, UNDATED, length=int(header["length"]))
        _require(0 <= bands[0] <= bands[-1] < timeline.length <= limits.DATES)
    else:
        step = _read_step(header["step"])
        dates = [_read_date(text) for text in header["dates"]]
        intervals = tuple(Interval(*map(_read_date, ends)) for ends in header["intervals"])
        _require(len(intervals) in (0, len(dates)))
        timeline = Timeline.of(dates, calendar_named(header["calendar"]), step, intervals)
    _require(1 < len(timeline) <= limits.DATES)
    _require(_is_ascending(timeline.ticks))
    return timeline


def _read_step(entries: Mapping[str, Any]) -> Step:
    step = Step(**entries)
    _require(step.name in _STEP_NAMES)
    _require_type(int, step.stride)
    _require(0 < step.stride < _STRIDE_LIMIT)
    _require(step.stride == 1 or step.name in ("days", "seconds"))
    return step


def _read_date(text: str) -> Date:
    date = Date(*map(int, text.split()))
    _require(abs(date.year) < _YEAR_LIMIT)
    _require(1 <= date.month <= 12 and 1 <= date.day <= 31)
    return date


def _read_array(archive: Archive, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Read an array in float64, if it has this `shape` and is finite."""
    _require(archive.shape(name) == shape)
    array = archive.array(name)
    _require(np.isfinite(array).all())
    return array.astype(np.float64, copy=False)


def _is_ascending(numbers: np.ndarray) -> bool:
    return bool((np.diff(numbers) > 0).all())


def _require_type(kind: type, *values: object) -> None:
    _require(all(isinstance(value, kind) for value in values))


def _require(condition: object) -> None:
    """Raise the error that `FORMAT.open` reports as damage, unless the `condition` is true."""
    if not condition:
        raise ValueError("its parts do not fit together")
