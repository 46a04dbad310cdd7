"""Many files as one stack. Each is opened when it is needed, and closed again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.io.missing import Missing, Screen, without_questions
from ...core.io.quantity import Quantity
from ...core.io.survey import Survey
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ...core.timeline import Timeline
from ..geometry.grid import Grid, Placement
from .common_unit import Conversion, SeriesPart, to_common_unit
from .dating import file_or_layer_stamps, in_date_order
from .file_order import SeriesFile, joined_axis, series_stamps
from .reader import open_undated, split_uri
from .stack import Notes, RasterSource, Stack
from .surveying import survey_of
from .unit_jumps import UnitJumpCheck


def join_files(
    sources: Sequence[RasterSource], name: str, step: str, order: str, progress: Progress
) -> Stack:
    """Join rasters on the same grid into a stack, in a common unit.

    They are ordered by their dates, else by the dates in their names, else as they are given.

    step: the user's STEP, for dates in names and for files with several undated bands.
    order: where the order of `sources` came from: "names" if they were sorted by name, "user" if
        the user picked them, or "group" for the list of a TerrSet group, which is never changed.
    """
    limits.enforce(len(sources), limits.DATES, "files", "Use a shorter period.")
    user_codes = Missing.parse(sources[0].missing)
    # What may be a code or data is asked about once, in the light of all the files.
    sources = [replace(source, missing=without_questions(source.missing)) for source in sources]
    first = open_undated(sources[0])
    inventory = _Inventory(first.grid)
    for source in progress.each(sources):
        stack = open_undated(source)
        inventory.add(stack, source)
    notes = inventory.notes

    units, conversions = to_common_unit(inventory.parts, notes)
    reader = _FileBands(inventory, conversions, progress)
    quantity = Quantity.of(units, f"{first.description} {first.name} {name}")
    screen = Screen(name, quantity, user_codes, notes.record_missing, notes.warn)
    band_count = len(reader.file_of_band)
    stack = Stack(
        name=name,
        placement=Placement.direct(first.grid),
        timeline=Timeline.undated(band_count),
        bands=np.arange(band_count),
        reader=_ScreenedBands(reader, screen),
        files=inventory.paths,
        units=units,
        notes=notes,
    )

    files = inventory.files
    notes.axis = joined_axis(files)
    waits_for_first_date = notes.axis and notes.axis.doubt
    stamps = None if waits_for_first_date else series_stamps(files, step, order, notes)
    if stamps:
        band_labels = [f"'{files[number].label}'" for number in reader.file_of_band]
        stack = in_date_order(stack, stamps, band_labels, sources[0].stamp)

    file_of_date = reader.file_of_band[stack.bands]
    labels = [files[number].label for number in file_of_date]
    lacks_unit = [not inventory.parts[number].units for number in file_of_date]
    reader.check_units(stack.bands, UnitJumpCheck(file_of_date.tolist(), labels, lacks_unit))
    files_in_order = (label for label, _ in groupby(labels))
    progress.log(f"Order: {listing(files_in_order, 600)}.")
    return stack


class _Inventory:
    """What is learnt of the files of a series by opening each in turn.

    `files` and `parts` have an item for each file, for its dates and for its unit. `paths` has
    everything that they are read from. `dtype` is float64 if any file needs that.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.files: list[SeriesFile] = []
        self.parts: list[SeriesPart] = []
        self.paths: list[str] = []
        self.notes = Notes()
        self.dtype: type = np.float32

    def add(self, stack: Stack, source: RasterSource) -> None:
        """Take note of the next file, and refuse it if it is on another grid."""
        path, _ = split_uri(source.uri)
        label = Path(path).name
        if not stack.grid.matches(self.grid):
            raise TeleconnectError(
                f"'{label}' ({stack.grid.describe()}) is not on the grid of "
                f"'{self.files[0].label}' ({self.grid.describe()}). Remove it, or match it with "
                "'Regrid'."
            )
        first_map = partial(_first_map, source)
        self.parts.append(SeriesPart(f"'{label}'", stack.units, stack.description, first_map))
        stamps = file_or_layer_stamps(stack, source)
        axis = None if stamps else stack.notes.axis
        self.files.append(SeriesFile(source, label, len(stack.bands), stamps, axis))
        self.paths += stack.files
        self.notes.include(stack.notes)
        if stack.reader.dtype == np.float64:
            self.dtype = np.float64


def _first_map(source: RasterSource) -> np.ndarray:
    return open_undated(source).maps(np.array([0]))


class _FileBands:
    """A `Bands` reader of all the files, whose bands are numbered on from one file to the next."""

    def __init__(
        self, inventory: _Inventory, conversions: Sequence[Conversion], progress: Progress
    ) -> None:
        self._sources = [file.source for file in inventory.files]
        self._notes = inventory.notes
        self._conversions = conversions
        self._progress = progress
        self.dtype = inventory.dtype
        self.chunk = (1, *inventory.grid.shape)
        band_counts = [file.band_count for file in inventory.files]
        self.file_of_band = np.repeat(np.arange(len(band_counts)), band_counts)
        self._first_band_of_file = np.cumsum([0, *band_counts])
        self._open_stack: dict[int, Stack] = {}  # at most one, by the number of its file
        self._unit_check = UnitJumpCheck([], [], [])
        self._band_of_date = np.empty(0, int)

    def check_units(self, band_of_date: np.ndarray, unit_check: UnitJumpCheck) -> None:
        """Show `unit_check` a map of each file that is read, once the order of dates is known."""
        self._band_of_date = band_of_date
        self._unit_check = unit_check

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._read_converted(bands, rows, columns)
        _, first_of_each_file = np.unique(self.file_of_band[bands], return_index=True)
        for position in first_of_each_file:
            self._unit_check.observe(values[position], self._map_of_date)
        return values

    def survey(self) -> Survey:
        """Read all files, to tell their undeclared codes from their data."""
        _, rows, columns = self.chunk
        shape = (len(self.file_of_band), rows, columns)
        return survey_of(self.read, shape, self.chunk, self._progress)

    def _map_of_date(self, date: int) -> np.ndarray:
        return self._read_converted(self._band_of_date[[date]], slice(None), slice(None))

    def _read_converted(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        pieces = []
        for file, run in groupby(bands.tolist(), self.file_of_band.item):
            self._progress.check()
            bands_in_file = np.array(list(run)) - self._first_band_of_file[file]
            stack = self._open(file)
            values = stack.maps(bands_in_file)[:, rows, columns]
            values = self._conversions[file].apply(values)
            pieces.append(values)
            self._notes.include(stack.notes)
        return np.concatenate(pieces).astype(self.dtype, copy=False)

    def _open(self, file: int) -> Stack:
        """Open a file. The latest stays open, as each opening may cost a survey of it for codes."""
        if file not in self._open_stack:
            self._open_stack.clear()
            self._open_stack[file] = open_undated(self._sources[file])
        return self._open_stack[file]


class _ScreenedBands:
    """A `Bands` reader without the codes that show only in all files together, as 0 for cloud."""

    def __init__(self, files: _FileBands, screen: Screen) -> None:
        self._files = files
        self._screen = screen
        self.chunk = files.chunk
        self.dtype = files.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._files.read(bands, rows, columns)
        self._screen.apply(values, self._files.survey)
        return values
