"""The SOM file, which holds all that a comparison needs. docs/formats.md describes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...errors import TeleconnectError, listing
from ...field import Field
from ...io.archive import Archive, Format, Streamed
from ...runtime.progress import Progress
from ...seasonal import Seasonal
from ...time.seasons import season_of
from .assignment import Assignment
from .lattice import NEIGHBOURHOODS
from .organise import Som
from .thinned import Thinned

FORMAT = Format("Teleconnect SOM", 3, "Choose a SOM file that `correlation_som` wrote.")
_GRID_KEYS = 7  # west, north, width, height, rows, columns and crs


@dataclass(frozen=True)
class Recipe:
    """How the reference was prepared and where it lies. A compared stack is treated the same.

    The names of these fields are the keys in the file's header.

    name, period, step: the reference's name, its dates and its time step, in words.
    months: those that it was cut to, or "" for all.
    preprocess, detrend, min_valid: its `Preparation`.
    method, lag: as for `CorrelationMaps.of`.
    grid: the fields of its grid.
    season: the months of which it took one value a year. Files before version 3 have none.
    """

    name: str
    period: str
    step: str
    months: str
    preprocess: str
    detrend: bool
    min_valid: float
    method: str
    lag: int
    grid: Mapping[str, Any]
    season: str = ""

    @classmethod
    def of(cls, field: Field, months: str, method: str, lag: int) -> Recipe:
        """The recipe of a `field` that was cut to these `months`. Its grid must be a dataclass."""
        timeline = field.timeline
        preparation = field.preparation
        season = season_of(timeline).name if isinstance(field.source, Seasonal) else ""
        return cls(
            name=field.name,
            period=timeline.describe(),
            step=str(timeline.step),
            months=months,
            preprocess=preparation.method,
            detrend=preparation.detrend,
            min_valid=preparation.min_valid,
            method=method,
            lag=lag,
            grid=asdict(field.grid),
            season=season,
        )


@dataclass(frozen=True, eq=False)
class SavedSom:
    """A SOM file that has been checked. Its large arrays are read when they are needed.

    cells: (base points,), their numbers in the grid, rising.
    patterns: (clusters, base points).
    neighbourhood: that of the training. A file of version 1 has none.
    """

    path: str
    recipe: Recipe
    cells: np.ndarray
    assignment: Assignment
    patterns: np.ndarray
    neighbourhood: str = ""

    def prototypes(self, runs: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Read the prototype maps, (units, n), at each run of n rising base point numbers."""
        with FORMAT.open(self.path) as archive:
            for by_cell in archive.rows("prototypes", runs):
                yield by_cell.T

    @property
    def _has_series(self) -> bool:
        """The series came into the file in version 2, together with the neighbourhood."""
        return bool(self.neighbourhood)

    @property
    def thinned_shape(self) -> tuple[int, ...]:
        """The numbers of dates and cells in `thinned`, without reading it; 0 if there is none."""
        with FORMAT.open(self.path) as archive:
            dates, cells = archive.shape("series") if self._has_series else (0, 0)
            return dates, cells

    def thinned(self) -> Thinned | None:
        """Read the reference's series, with NaN in gaps. A file of version 1 has none."""
        if not self._has_series:
            return None
        with FORMAT.open(self.path) as archive:
            columns = archive.array("thinned")
            weights = archive.array("thinned_weights")
            base = archive.array("series")
            target = archive.array("lagged_series") if self.recipe.lag else base
            if not (
                _are_rising_indices(columns, len(self.cells))
                and columns.shape == weights.shape == base.shape[1:]
                and base.shape == target.shape
                and base.dtype == target.dtype == np.float32
                and weights.min() > 0
                and not any(np.isinf(array).any() for array in (weights, base, target))
            ):
                raise ValueError("its arrays do not fit together")
            return Thinned(columns, weights, base, target)


def save_som(path: str, som: Som, patterns: np.ndarray, recipe: Recipe, progress: Progress) -> None:
    """Write a SOM file. Joined maps cannot be compared, so theirs has only the assignment.

    patterns: the clusters', (clusters, base points).
    """
    maps = som.maps
    assignment = som.assignment
    header: dict[str, Any] = {
        "lattice": asdict(assignment.lattice),
        "recipe": asdict(recipe),
        "neighbourhood": som.settings.neighbourhood,
    }
    arrays: dict[str, np.ndarray | Streamed] = {
        "cells": maps.base.cells.astype(np.int64),
        **assignment.arrays(),
    }
    if maps.is_joined:
        header["joined"] = [part.label for part in maps.parts]
        FORMAT.write(path, header, arrays)
        return

    prototype_chunks = maps.draw_by_cell(som.prototypes, progress)
    thinned = Thinned.of(maps, assignment).with_gaps(maps)
    arrays["patterns"] = patterns
    arrays["thinned"] = thinned.columns.astype(np.int64)
    arrays["thinned_weights"] = thinned.weights
    arrays["series"] = thinned.base
    if recipe.lag:
        arrays["lagged_series"] = thinned.target
    prototypes_shape = (len(maps.base.cells), assignment.lattice.units)
    arrays["prototypes"] = Streamed(prototypes_shape, np.float32, prototype_chunks)
    FORMAT.write(path, header, arrays)


def load_som(path: str) -> SavedSom:
    """Read and check a SOM file. Its prototypes stay on disk until they are asked for."""
    with FORMAT.open(path) as archive:
        header = archive.header
        parts = header.get("joined")
        if parts:
            raise TeleconnectError(
                f"'{path}' is a SOM of joined maps ({listing(parts, 4)}), which one stack cannot "
                "be compared with. Run `correlation_som` again with no `targets` and a single "
                "`lag`."
            )
        saved = SavedSom(
            path=path,
            assignment=Assignment.read(archive),
            recipe=Recipe(**header["recipe"]),
            cells=archive.array("cells"),
            patterns=archive.array("patterns"),
            neighbourhood=header["neighbourhood"] if header["version"] > 1 else "",
        )
        if not (_is_valid_recipe(saved.recipe) and _fits_together(saved, archive)):
            raise ValueError("its arrays do not fit together")
        return saved


def _is_valid_recipe(recipe: Recipe) -> bool:
    """Whether a recipe from a file has values of the right types, and a grid with an area."""
    grid = recipe.grid
    texts = (
        recipe.name,
        recipe.period,
        recipe.step,
        recipe.months,
        recipe.preprocess,
        recipe.method,
        recipe.season,
        grid["crs"],
    )
    if not all(isinstance(text, str) for text in texts):
        return False
    integers = (recipe.detrend, recipe.lag, grid["rows"], grid["columns"])
    if not all(isinstance(number, int) for number in integers):
        return False
    if not np.isfinite([recipe.min_valid, grid["west"], grid["north"]]).all():
        return False
    has_area = min(grid["width"], grid["height"], grid["rows"]) > 0
    return has_area and len(grid) == _GRID_KEYS


def _fits_together(saved: SavedSom, archive: Archive) -> bool:
    """Whether the file's arrays agree with one another and with its header."""
    assignment = saved.assignment
    grid = saved.recipe.grid
    base_points = len(saved.cells)
    weights = assignment.weights
    return bool(
        np.isfinite(weights).all()
        and weights.min() > 0
        and (saved.neighbourhood in NEIGHBOURHOODS or archive.header["version"] == 1)
        and _are_rising_indices(saved.cells, grid["rows"] * grid["columns"])
        and saved.patterns.shape == (assignment.count, base_points)
        and archive.shape("prototypes") == (base_points, assignment.lattice.units)
    )


def _are_rising_indices(numbers: np.ndarray, size: int) -> bool:
    """Whether the `numbers` are integers that rise strictly, from 0 to under `size`."""
    if numbers.dtype.kind != "i":
        return False
    rising = (np.diff(numbers) > 0).all()
    return bool(rising and 0 <= numbers[0] <= numbers[-1] < size)
