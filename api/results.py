"""From arrays of `core` to Datasets, whose maps carry their descriptions as attributes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.field import Field
from ..core.runtime.blocks import Block, chunk_slices
from ..core.runtime.progress import gravest_first
from ..core.stats.multiple_testing import benjamini_hochberg
from ..results import run_settings, stored
from ..results.declaration import BlockStatistic
from ..results.declared import significance
from ..results.description import UNNAMED_PHASES, ChanceTest, Description
from ..results.facts import facts_of
from .calls import current_call
from .subjects import subject_of

_UNITS_BY_SUFFIX = ("percent", "km2")  # of a column's name
_SHARED_DIMENSIONS = {"component", "cluster", "lag"}
_VALUES_PER_CELL = 6  # by which a block is cut into pieces
_Piece = tuple[np.ndarray, dict[str, np.ndarray]]  # cells, and named maps as (bands, cells)


def dataset(
    method: str,
    variables: Mapping[str, Any],
    coordinates: Mapping[str, Any],
    descriptions: Mapping[str, Description] | None = None,
) -> xr.Dataset:
    """The result of a `method`.

    descriptions: what the method declares of its maps, by the variable's name. The call's settings
        and warnings are added to them, so this must be a function's last step.
    """
    try:
        result = xr.Dataset(variables, coordinates, {"source": f"Teleconnect: {method}"})
    except ValueError as error:
        raise TeleconnectError(
            f"A coordinate of the input has a name that the result needs. Rename it. ({error})"
        ) from None
    for name, declared in (descriptions or {}).items():
        if name in result:
            variable = result[name]
            description = _completed(declared, method, variable.attrs.get("units", ""))
            variable.attrs = {**attributes_of(description), **variable.attrs}
    return result


def _completed(declared: Description, method: str, units: str) -> Description:
    """With what the call knows, as `algorithms.framework.describing` does for a run."""
    call = current_call()
    pairing = run_settings.completed_pairing(declared.pairing, call.settings)
    return replace(
        declared,
        units="" if units == "1" else units,
        pairing=replace(pairing, index_months=pairing.index_months or call.index_months),
        warnings=gravest_first(call.warnings),
        method=run_settings.method_line(method, method, call.settings, _version()),
    )


def _version() -> str:
    """That of the installed package. A checkout has none."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("teleconnect")
    return ""


def attributes_of(description: Description) -> dict[str, Any]:
    """A description as a variable's attributes, all of which NetCDF can store.

    The parts that are most often needed come on their own, and the whole as JSON.
    """
    pairing = description.pairing
    facts = facts_of(description)
    attributes: dict[str, Any] = {
        "long_name": description.heading or description.title,
        "measure": "; ".join(dict.fromkeys(description.measures)),
        "facts": "\n".join(facts.lines()),
        "period": facts.dates,
        "pairing": facts.pairing,
        "index_series": pairing.series,
        "months": pairing.months,
        "test": description.test.name,
        "note": description.note,
        "warnings": "\n".join(facts.warnings),
        "method": description.method,
        "teleconnect_description": stored.as_json(description),
    }
    if description.dates:
        attributes["first_date"] = description.dates[0].first
        attributes["last_date"] = description.dates[0].last
    if tuple(description.phases) != UNNAMED_PHASES:
        attributes["high_phase"], attributes["low_phase"] = description.phases
    if description.test.name:
        attributes["test_level"] = description.test.level
    return {name: value for name, value in attributes.items() if value != ""}


def with_test(
    descriptions: Mapping[str, Description], name: str, rate: float, subject: str
) -> dict[str, Description]:
    """Descriptions with a test at a false discovery `rate`, and those of its own two maps."""
    all_descriptions = dict(descriptions)
    for cell_map in (significance.P_VALUE, significance.SIGNIFICANT):
        all_descriptions[cell_map.name] = cell_map.describe(subject)
    test = ChanceTest(name, float(rate), over_map=True)
    return {key: replace(value, test=test) for key, value in all_descriptions.items()}


def pattern_descriptions(
    descriptions: Mapping[str, Description], method: str, field: Field, test: ChanceTest
) -> dict[str, Description]:
    """Descriptions of a `method`'s maps of patterns, with their titles, dates and `test`."""
    return {
        name: replace(
            description.on_dates(field.timeline),
            title=f"{method} {name} of {subject_of(field)}",
            test=test,
        )
        for name, description in descriptions.items()
    }


def along(dimension: str, columns: Mapping[str, Any]) -> dict[str, Any]:
    """A table's columns as variables along a `dimension`. One of that name is left out."""
    variables = {}
    for name, values in columns.items():
        suffix = name.rpartition("_")[2]
        attributes = {"units": suffix} if suffix in _UNITS_BY_SUFFIX else {}
        if name != dimension:
            variables[name] = (dimension, np.asarray(values), attributes)
    return variables


def apart(maps: xr.DataArray, name: str) -> xr.DataArray:
    """Maps of a further grid, with its coordinates renamed, as lat to `name`_lat."""
    grid_coordinates = {*maps.dims, *maps.coords} - _SHARED_DIMENSIONS
    return maps.rename({key: f"{name}_{key}" for key in grid_coordinates})


def cell_maps(
    field: Field, statistic: BlockStatistic, units: Mapping[str, str], dimension: str, rate: float
) -> dict[str, xr.DataArray]:
    """Those of a statistic's maps that `units` names, with their bands along a `dimension`.

    With `p_value` comes `significant`: the cells that pass at the false discovery `rate`.
    """
    pieces: list[_Piece] = []
    for block_pieces in field.map(partial(_pieces_of_block, statistic, list(units))):
        pieces += block_pieces
    cells = np.concatenate([piece_cells for piece_cells, _ in pieces])
    whole_maps = {}
    for name in units:
        # Each is popped, so that no map is in memory twice for long.
        whole_maps[name] = np.hstack([named_maps.pop(name) for _, named_maps in pieces])
    if "p_value" in whole_maps:
        flags = [benjamini_hochberg(p, rate) for p in whole_maps["p_value"]]
        whole_maps["significant"] = np.array(flags)
    return {
        name: field.grid.labelled(values, cells, [dimension], units.get(name, ""))
        for name, values in whole_maps.items()
    }


def _pieces_of_block(statistic: BlockStatistic, names: Sequence[str], block: Block) -> list[_Piece]:
    """The named maps of a block. On Dask this runs where the block is, so it gives back no more."""
    pieces = []
    for span in chunk_slices(len(block.cells), _VALUES_PER_CELL):
        named_maps = statistic(block.columns(span))
        pieces.append((block.cells[span], {name: named_maps[name] for name in names}))
    return pieces
