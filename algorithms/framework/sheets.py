"""Reading any raster into the description of its map sheet. Nothing here needs matplotlib."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from string import ascii_lowercase

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...core.units.words import unit_words
from ...gis.geometry.crs import is_earthly
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import around
from ...gis.read import own_format as own
from ...gis.read.reader import band_names, open_raster, plugin_metadata
from ...gis.read.stack import RasterSource, Stack
from ...maps.frames import fitting
from ...maps.sheet import Panel, Sheet
from ...results import colours, looks
from ...results.wording import Wording
from ..provider import algorithm_classes
from .guessed_looks import guessed_look
from .outputs import RUN_KEY
from .subjects import Subjects

MOST_PANELS, _USUAL_PANELS = 24, 6
_PANEL_BYTES, _DRAWING_BYTES = 12, 40  # for each cell
_RESAMPLED = 300_000  # cells
_MEASURES = {
    "R": "correlation",
    "CORRELATIONS": "correlation",
    "PATTERNS": "correlation",
    "UNIT_PATTERNS": "correlation",
    "LOADINGS": "loading",
    "P_VALUE": "p",
    "TAU": "Kendall's tau",
    "ANOMALY": "anomaly",
    "R2": "share of the variance",
    "SLOPE": "slope",
    "trend SLOPE": "trend",
    "PERCENT_OF_NORMAL": "share of normal",
    "partialr OUTPUT": "partial r",
}
# These have values only where something was found, so those do not tell what was analysed.
_SCATTERED = (
    "leadlag BEST",
    "eomsap SUPPORT_MAPS",
    "eomsap CONFIDENCE_MAPS",
    "eomsap LIFT_MAPS",
    "outlook PROBABILITIES",
    "outlook FORECAST",
)
_NUMBERED = ("correlationsom REGIONS", "somcompare REGIONS")


def describe(
    source: RasterSource,
    bands: str = "",
    title: str = "",
    credit: str = "",
    projection: str = "auto",
    stipple: bool = True,
    progress: Progress = SILENT,
    workspace: Workspace | None = None,
) -> Sheet:
    """`bands` are numbers, ranges or names, between commas. What is empty comes from the raster."""
    stack = open_raster(source)
    stack.notes.relay(stack.name, progress)
    metadata, names = stack.metadata, band_names(stack)
    stored = looks.from_text(metadata.get(own.LOOK_KEY, ""))
    wording = Wording.from_text(metadata.get(own.WORDING_KEY, ""))
    rows = _rows(stack, names, bands) if bands.strip() else _usual(stack, progress)
    if workspace:
        needed = stack.grid.size * (_PANEL_BYTES * len(rows) + _DRAWING_BYTES)
        workspace.require(needed, "drawing the sheet", "give fewer `bands`, or use `regridding`")
    values = stack.maps(np.array(rows)).reshape(len(rows), -1)
    cells = np.flatnonzero(np.isfinite(values).any(axis=0))
    if not bands.strip() and len(cells):  # such as a composite's phase with no events
        held = np.isfinite(values).any(axis=1)
        rows, values = np.compress(held, rows).tolist(), values[held]
    if not len(cells):
        raise TeleconnectError(f"Those bands of '{stack.name}' hold no data. Choose other `bands`.")
    (subjects := Subjects({})).add(stack)
    numbers = [int(stack.bands[row]) + 1 for row in rows]
    shown = [stored[(number - 1) % len(stored)] for number in numbers if stored]
    if not _alike(shown, wording):
        raise TeleconnectError(
            "Those `bands` hold different measures, which cannot share a colour bar. Make a sheet "
            "of each."
        )
    shown = shown or [guessed_look(stack, values, subjects.meaning(stack.grid))] * len(rows)
    if _output(metadata) == "outlook LIKELIEST":  # grey is near normal, so no data is no forecast
        values = np.nan_to_num(values)
    test = _test(stack, source, progress) if stipple else None
    panels = []
    for letter, row, number, one, look in zip(ascii_lowercase, rows, numbers, values, shown):
        if look.kind == "significance":  # its veil would show as white on white
            look = replace(look, kind="classes", colours=[colours.NEUTRAL, colours.DROP])
        told = wording.caption(number)
        name = told or names[row] or f"Band {number}"
        caption = f"({letter}) {name}" if len(rows) > 1 else name if len(names) > 1 else told
        band = names[rows[0]] if len(stored) > 1 or len(names) == 1 else ""
        label = _label(stack, band, wording.measure(number))
        panels.append(Panel(number, caption, one, look, label, *_dots(test, names, row)))
    grid = stack.grid
    if not grid.geographic and projection not in ("auto", "layer"):
        grid, panels = _in_degrees(grid, panels)
        cells = np.flatnonzero(np.isfinite([one.values for one in panels]).any(axis=0))
    if _output(metadata) in _SCATTERED:
        cells = np.arange(grid.size)
    frame = fitting(grid, cells, projection)
    if _output(metadata) == "outlook LIKELIEST":
        cells = np.arange(grid.size)
    made, settings = subjects.metadata(), _settings(metadata)
    period = metadata.get(own.PERIOD_KEY) or made[own.PERIOD_KEY] or _asked_period(settings)
    if stack.timeline.dated:  # its panels show their own dates, not the whole record
        period = names[0] if len(names) == 1 else ""
    elif wording.period:
        period = wording.period
    usual = re.sub("^r of ", "Correlation of ", metadata.get(own.TITLE_KEY, title))
    if title and title != usual:
        period = "; ".join(filter(None, (usual, period)))  # it has the season, lag and index
    earlier = own.FORMAT_KEY in metadata and own.DATA_KEY not in metadata
    return Sheet(
        title or usual or stack.name,
        period,
        _method(metadata, settings),
        credit or (settings.get("INPUT", "") if earlier else made[own.DATA_KEY]),
        panels,
        grid,
        cells,
        frame,
        test.files[0] if test else "",
        settings.get("FALSE_DISCOVERY_RATE", ""),
        _index(settings),
        wording.note,
        wording.blank
        or ("none found, or no data" if _output(metadata) in _SCATTERED else "no data"),
        _output(metadata) in _NUMBERED,
    )


def _in_degrees(grid: Grid, panels: Sequence[Panel]) -> tuple[Grid, list[Panel]]:
    """A projected grid's panels on a fine one of longitudes and latitudes, by the nearest cell."""
    if not is_earthly(grid.crs):
        raise TeleconnectError(
            "The raster has no coordinate system. Assign it one, or set `projection` to auto."
        )
    target = around(grid, _RESAMPLED)
    under = grid.locate(*target.centres(np.arange(target.size)), target.crs)
    return target, [
        replace(
            one,
            values=np.append(one.values, np.nan)[under],
            dots=None if one.dots is None else np.append(one.dots, False)[under],
        )
        for one in panels
    ]


def all_on_one_sheet(metadata: Mapping[str, str], count: int) -> bool:
    """Whether a raster's `count` bands are few and alike."""
    stored = looks.from_text(metadata.get(own.LOOK_KEY, ""))
    wording = Wording.from_text(metadata.get(own.WORDING_KEY, ""))
    return count <= _USUAL_PANELS and _alike(stored, wording)


def _usual(stack: Stack, progress: Progress) -> list[int]:
    if all_on_one_sheet(stack.metadata, count := len(stack.bands)):
        return list(range(count))
    progress.log(f"The first of {count:,} bands is drawn. `bands` chooses others.")
    return [0]


def _rows(stack: Stack, names: Sequence[str], text: str) -> list[int]:
    """Rows of the timeline. A band's number goes before a name that is a number too."""
    known = {str(band + 1): row for row, band in enumerate(stack.bands.tolist())}
    for texts in (names, stack.timeline.labels):
        for row, name in enumerate(texts):
            known.setdefault(name.strip().lower(), row)
    if stack.timeline.dated and len({one[:7] for one in stack.timeline.labels}) == len(names):
        known.update({one[:7]: row for row, one in enumerate(stack.timeline.labels)})
    rows: list[int] = []
    parts = text.lower().split(",")
    while parts:
        # A name may hold commas itself, so the longest that fits is taken.
        joined = (",".join(parts[:count]).strip() for count in range(len(parts), 0, -1))
        part = next((one for one in joined if one and one in known), parts[0].strip())
        parts = parts[part.count(",") + 1 :]
        span = None if part in known else re.fullmatch(r"(\d{1,6}) *[-–] *(\d{1,6})", part)
        wanted = [str(n) for n in range(int(span[1]), int(span[2]) + 1)] if span else [part]
        if part and not (wanted and all(one in known for one in wanted)):
            named = f", or names: {listing(filter(None, names))}" if any(names) else ""
            raise TeleconnectError(
                f"`bands` has '{part}', which '{stack.name}' lacks. Give numbers from 1 to "
                f"{stack.bands.max() + 1}{named}."
            )
        rows += [known[one] for one in wanted if one]
    if not 0 < len(rows) <= MOST_PANELS:
        raise TeleconnectError(f"`bands` names {len(rows):,} bands. Give 1 to {MOST_PANELS}.")
    return rows


def _alike(shown: Sequence[looks.Look], wording: Wording) -> bool:
    """Looks that differ need a colour bar each, and so a measure to tell those apart."""
    return bool(wording.measures) or all(one == shown[0] for one in shown)


def _test(stack: Stack, source: RasterSource, progress: Progress) -> Stack | None:
    """The raster of significance, if it is still that of the same run."""
    if not (link := stack.metadata.get(own.SIGNIFICANCE_KEY)):
        return None
    path = os.path.normpath(os.path.join(os.path.dirname(source.uri), link))
    if plugin_metadata(path).get(RUN_KEY, "") == stack.metadata.get(RUN_KEY):
        test = open_raster(RasterSource(path, os.path.basename(path), source.crs))
        if test.grid.matches(stack.grid):
            return test
    progress.warn(
        f"There are no dots for significance: '{link}' is gone, is another run's, or has another "
        "grid. Put it back, or run the analysis again."
    )
    return None


def _dots(test: Stack | None, names: Sequence[str], row: int) -> tuple[np.ndarray | None, int]:
    """Bands are paired by name; a lone band, such as tau, with a lone test."""
    tested = band_names(test) if test else []
    if tested != names and not len(tested) == len(names) == 1:
        row = tested.index(names[row]) if names[row] in tested else -1
    if test is None or row < 0:
        return None, 0
    flags = test.maps(np.array([row])).ravel()
    return (None, 0) if np.isnan(flags).all() else (flags == 1, int(test.bands[row]) + 1)


def _settings(metadata: Mapping[str, str]) -> dict[str, str]:
    with suppress(ValueError, KeyError, AttributeError):
        return {key: str(text) for key, text in json.loads(metadata[own.PARAMETERS_KEY]).items()}
    return {}


def _asked_period(settings: Mapping[str, str], of: str = "") -> str:
    ends = (("from", settings.get(f"{of}START")), ("to", settings.get(f"{of}END")))
    return " ".join(f"{word} {date}" for word, date in ends if date)


def _index(settings: Mapping[str, str]) -> str:
    name, columns = settings.get("INDEX", ""), settings.get("INDEX_FIELDS", "")
    return f"{columns}, from {name}" if name and columns else name


def _method(metadata: Mapping[str, str], settings: Mapping[str, str]) -> str:
    titles = {one.__module__.split(".")[-1]: one.TITLE for one in algorithm_classes()}
    if not (name := metadata.get(own.ALGORITHM_KEY)):
        return ""
    said = [settings.get(key, "") for key in ("METHOD", "PREPROCESS", "ROTATION", "LOADING")]
    base = _asked_period(settings, "BASE_")
    if name == "anomalies" and settings.get("PREPROCESS") != "none":
        base = base or _asked_period(settings) or metadata.get(own.PERIOD_KEY, "")
    if base:
        said.append(f"base period {base}")
    said += ["detrended"] * (settings.get("DETREND") == "yes")
    how = ", ".join(text for text in said if text not in ("", "none", "auto", name))
    version = f"Teleconnect {metadata.get('TELECONNECT_VERSION', '')}".strip()
    return f"{titles.get(name, name)}{f' ({how})' if how else ''}, with {version}."


def _output(metadata: Mapping[str, str]) -> str:
    return " ".join(metadata.get(key, "") for key in (own.ALGORITHM_KEY, own.OUTPUT_KEY))


def _label(stack: Stack, band: str, measure: str) -> str:
    output = _output(stack.metadata)
    measure = measure or _MEASURES.get(output) or _MEASURES.get(output.partition(" ")[2], "")
    measure = measure or ("" if stack.timeline.dated else band)
    units = unit_words(stack.units)
    if measure and "(" in units:  # as 'days (mean per month)'
        return f"{measure} {units}" if units.startswith("(") else f"{measure}, in {units}"
    return f"{measure} ({units})" if measure and units else measure or units
