"""Refusing text formats for maps, whose rows of numbers would pass for a table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import TeleconnectError
from .cells import Row

_SEARCHED_ROWS = 20
# For each format, how one of its first lines begins.
_SIGNATURES = {
    "the format of IRI's Climate Predictability Tool (CPT)": r"xmlns:cpt|cpt:(n?fields?|nrow|t)\b",
    "the format of a GrADS control file": r"dset \S+$",
    "the format of an Esri ASCII grid": r"ncols \d+$",
    "the format of a Surfer grid": r"dsaa$",
    "NetCDF's text format (CDL)": r"netcdf \S+ \{",
}


def refuse_grids(rows: Sequence[Row]) -> None:
    """Refuse a grid, and name its format. An Esri ASCII grid, for one, begins:

    ncols 360
    nrows 180
    """
    first_lines = [row.joined for row in rows[:_SEARCHED_ROWS]]
    for name, signature in _SIGNATURES.items():
        if any(re.match(signature, line, re.IGNORECASE) for line in first_lines):
            raise TeleconnectError(
                f"It is in {name}, which is not read as an index. Get the data as NetCDF, or as "
                "a table with a date column and a column for each series."
            )
