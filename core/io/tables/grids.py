"""Text formats for maps, whose rows of numbers would pass for a table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import TeleconnectError
from .cells import Row

_SIGNS = {
    "the format of IRI's Climate Predictability Tool (CPT)": r"xmlns:cpt|cpt:(n?fields?|nrow|t)\b",
    "the format of a GrADS control file": r"dset \S+$",
    "the format of an Esri ASCII grid": r"ncols \d+$",
    "the format of a Surfer grid": r"dsaa$",
    "NetCDF's text format (CDL)": r"netcdf \S+ \{",
}


def refuse_grids(rows: Sequence[Row]) -> None:
    """Name the format, if the first rows show one of these."""
    for name, sign in _SIGNS.items():
        if any(re.match(sign, " ".join(row.cells), re.IGNORECASE) for row in rows[:20]):
            raise TeleconnectError(
                f"It is in {name}, which is not read as an index. Get the data as NetCDF, or as "
                "a table with a date column and a column for each series."
            )
