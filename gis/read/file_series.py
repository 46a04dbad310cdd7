"""Many files as one stack. No more than one of them is open at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.io.fills import Quantity
from ...core.io.missing import Missing, Screen, without_questions
from ...core.io.survey import Survey
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ...core.time.axes import Axis
from ...core.time.calendars import Date
from ...core.time.intervals import MONTH_NAMES
from ...core.time.names import stamps_in_names
from ...core.time.stamps import Stamps
from ...core.timeline import Timeline
from ..geometry.grid import Placement
from .common_unit import UNCHANGED, Line, Part, to_one_unit
from .dating import in_date_order, own_or_given
from .reader import open_undated, split_uri
from .stack import Notes, RasterSource, Stack
from .surveying import survey_of
from .unit_jumps import UnitWatch


class _Member(NamedTuple):
    source: RasterSource
    size: int
    stamps: Stamps | None
    label: str
    axis: Axis | None


def join_files(
    sources: Sequence[RasterSource], name: str, step: str, order: str, progress: Progress
) -> Stack:
    """By the files' own dates, else those in their names, else in the order given.

    `order` says where that order came from: 'names', 'user', or 'group', which is never changed.
    """
    limits.enforce(len(sources), limits.DATES, "files", "Use a shorter period.")
    asked = Missing.parse(sources[0].missing)
    # What may be a code or data is asked about once, in the light of all the files.
    sources = [replace(source, missing=without_questions(source.missing)) for source in sources]
    first = open_undated(sources[0])
    parts: list[Part] = []
    members: list[_Member] = []
    files: list[str] = []
    notes, dtypes = Notes(), set()
    for source in progress.each(sources):
        stack = open_undated(source)
        label = Path(split_uri(source.uri)[0]).name
        if not stack.grid.matches(first.grid):
            raise TeleconnectError(
                f"'{label}' ({stack.grid.describe()}) is not on the grid of '{members[0].label}' "
                f"({first.grid.describe()}). Remove it, or match it with 'Regrid'."
            )
        parts.append(
            Part(f"'{label}'", stack.units, stack.description, partial(_first_map, source))
        )
        stamps = own_or_given(stack, source)
        axis = None if stamps else stack.notes.axis
        members.append(_Member(source, len(stack.bands), stamps, label, axis))
        files += stack.files
        notes.include(stack.notes)
        dtypes.add(stack.reader.dtype)
    units, lines = to_one_unit(parts, notes)
    dtype = np.float64 if np.float64 in dtypes else np.float32
    reader = _FileBands(members, lines, first, dtype, notes, progress)
    quantity = Quantity.of(units, f"{first.description} {first.name} {name}")
    screen = Screen(name, quantity, asked, notes.missing, notes.warn)
    count, placement = len(reader.owners), Placement.direct(first.grid)
    stack = Stack(
        name,
        placement,
        Timeline.undated(count),
        np.arange(count),
        _Screened(reader, screen),
        files,
        units,
        notes=notes,
    )
    notes.axis = _joined_axis(members)
    in_doubt = notes.axis and notes.axis.doubt
    if not in_doubt and (stamps := _stamps(members, step, order, notes)):
        places = [f"'{members[owner].label}'" for owner in reader.owners]
        stack = in_date_order(stack, stamps, places, sources[0].stamp)
    labels = [members[reader.owners[band]].label for band in stack.bands]
    unstated = [not parts[reader.owners[band]].units for band in stack.bands]
    reader.watch_units(stack.bands, UnitWatch(labels, unstated))
    progress.log(f"Order: {listing((label for label, _ in groupby(labels)), 600)}.")
    return stack


def _first_map(source: RasterSource) -> np.ndarray:
    return open_undated(source).maps(np.array([0]))


def _joined_axis(members: Sequence[_Member]) -> Axis | None:
    """That of undated files together. Dates in their names would not mend an uneven one."""
    axes = [member.axis for member in members if member.axis]
    for member in members:
        if member.axis and not member.axis.in_months:
            member.axis.require_even(member.label)
    if len(axes) == len(members) and len({(axis.in_months, axis.doubt) for axis in axes}) == 1:
        return axes[0]._replace(values=[value for axis in axes for value in axis.values])
    for member in members:
        if member.axis and member.axis.doubt:
            raise TeleconnectError(
                f"'{member.label}' is dated by the starts of its forecasts, and "
                f"{member.axis.doubt}. The other files are not laid out alike. Build its stack "
                "alone, with `first_date`, and join the results."
            )
    return None


def _stamps(members: Sequence[_Member], step: str, order: str, notes: Notes) -> Stamps | None:
    own = [member.stamps for member in members if member.stamps]
    if len(own) == len(members) and len({date for one in own for date in one.dates}) > 1:
        return Stamps.joined(own)
    named = stamps_in_names(
        [Path(member.label).stem for member in members], step
    ) or stamps_in_names([member.source.name for member in members], step)
    if named and (order != "group" or named.dates == sorted(set(named.dates))):
        return (
            named
            if all(member.size == 1 for member in members)
            else _running_on(members, named.dates, step)
        )
    if len(own) == len(members):
        return Stamps.joined(own)
    _check_undated(members, order, notes)
    return None


def _running_on(members: Sequence[_Member], starts: Sequence[Date], step: str) -> Stamps:
    """A file with several undated bands runs on from the date in its name, up to the next file."""
    dates: list[Date] = []
    for member, start in zip(members, starts):
        *own, after = Timeline.starting(start.iso(), step, member.size + 1).dates
        if after not in starts and start != max(starts):
            raise TeleconnectError(
                f"'{member.label}' has {len(own)} bands, which at a step of one {step} do not "
                "reach the date of the next file. Set STEP to the time step of the bands."
            )
        dates += own
    return Stamps(dates)


def _check_undated(members: Sequence[_Member], order: str, notes: Notes) -> None:
    if order == "group":
        return
    stems = [Path(member.label).stem.lower() for member in members]
    lacking = [
        member.label
        for member, stem in zip(members, stems)
        if not member.stamps and not stamps_in_names([stem])
    ]
    if 2 * len(lacking) <= len(members) and lacking:
        raise TeleconnectError(
            f"The other files have dates, but not {listing(lacking)}. Remove or rename these."
        )
    if order == "user":
        return
    words = "|".join(month[:3] for month in MONTH_NAMES)
    if not lacking or len({w for stem in stems for w in re.findall(words, stem)}) > 2:
        raise TeleconnectError(
            f"The order of {listing(stems, 4)} is not clear from their names. Name them all alike, "
            "as in rain_1995-01, or pick them in order as LAYERS."
        )
    numbers = [tuple(map(int, re.findall(r"\d+", stem))) for stem in stems]
    if len(set(numbers)) == 1:
        notes.warn("The names have no dates or running numbers, so their order is alphabetical.")
    elif len({re.sub(r"\d+", "", stem) for stem in stems}) > 1 or len(set(numbers)) < len(stems):
        raise TeleconnectError(
            f"The names {listing(stems, 6)} are not one numbered series. Keep one series in the "
            "folder, or pick the files in order as LAYERS."
        )
    elif _like_short_dates(stems):
        raise TeleconnectError(
            f"The numbers in {listing(stems, 4)} look like dates without a year of four digits, so "
            "their order is not clear. Name them as in rain_1995-01, or pick them in order as "
            "LAYERS."
        )


def _like_short_dates(stems: Sequence[str]) -> bool:
    """As 0195 or 01_95, which do not run on as a count does."""
    columns = [c for c in zip(*(re.findall(r"\d+", stem) for stem in stems)) if len(set(c)) > 1]
    widths = [{len(text) for text in column} for column in columns]
    if len(columns) > 1:
        return all(width == {2} for width in widths) and len(set(columns)) > 1
    gaps = np.diff(sorted(map(int, columns[0])))
    return widths[0] in ({4}, {6}, {8}) and bool(gaps.max() > 20 * gaps.min())


class _FileBands:
    def __init__(
        self,
        members: Sequence[_Member],
        lines: Sequence[Line],
        first: Stack,
        dtype: type,
        notes: Notes,
        progress: Progress,
    ) -> None:
        self._notes, self._progress = notes, progress
        self._sources, self.dtype = [member.source for member in members], dtype
        self._lines = lines
        self._open: dict[int, Stack] = {}
        counts = [member.size for member in members]
        self.owners = np.repeat(np.arange(len(members)), counts)
        self._firsts = np.cumsum([0, *counts])
        self.chunk = (1, *first.grid.shape)
        self._watch = UnitWatch([], [])
        self._dated_bands = np.empty(0, int)

    def watch_units(self, dated_bands: np.ndarray, watch: UnitWatch) -> None:
        """From now on, as the order of the dates is known, show `watch` a map of each file."""
        self._dated_bands = dated_bands
        self._watch = watch

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._converted(bands, rows, columns)
        for position in np.unique(self.owners[bands], return_index=True)[1]:
            self._watch.see(values[position], self._map_of)
        return values

    def _map_of(self, date: int) -> np.ndarray:
        return self._converted(self._dated_bands[[date]], slice(None), slice(None))

    def _converted(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        parts = []
        for owner, own in groupby(bands.tolist(), self.owners.item):
            self._progress.check()
            dates = np.array(list(own)) - self._firsts[owner]
            stack = self._opened(owner)
            values = stack.maps(dates)[:, rows, columns]
            scale, shift = self._lines[owner]
            if (scale, shift) != UNCHANGED:
                values = values.astype(np.float64) * scale + shift
            parts.append(values)
            self._notes.include(stack.notes)
        return np.concatenate(parts).astype(self.dtype, copy=False)

    def _opened(self, owner: int) -> Stack:
        """The latest file stays open, as each opening may cost a survey of it for codes."""
        if owner not in self._open:
            self._open.clear()
            self._open[owner] = open_undated(self._sources[owner])
        return self._open[owner]

    def survey(self) -> Survey:
        shape = (len(self.owners), self.chunk[1], self.chunk[2])
        return survey_of(self.read, shape, self.chunk, self._progress)


class _Screened:
    """Without the codes that show only when the files are seen together, as 0 for cloud."""

    def __init__(self, files: _FileBands, screen: Screen) -> None:
        self._files = files
        self._screen = screen
        self.chunk = files.chunk
        self.dtype = files.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._files.read(bands, rows, columns)
        self._screen.apply(values, self._files.survey)
        return values
