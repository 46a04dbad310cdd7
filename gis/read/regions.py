"""A region that is given in words: a box, countries, a known region, land or ocean."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import Progress
from ...core.space.compass import BOX_EXAMPLE, Bounds, parse_bounds
from ...core.space.known_regions import KNOWN_REGIONS, OTHER_REGION_NAMES, name_key
from ..geometry.crs import is_georeferenced, wgs84
from ..geometry.grid import Grid
from ..geometry.shapes import Box, Shapes
from .vectors import read_shapes

_REMEDY = (
    f"Give a box such as {BOX_EXAMPLE}, a country's English name, land, ocean, or one of: "
    f"{listing(KNOWN_REGIONS)}."
)
_LAND = "land"
_OCEAN = "ocean"
_OTHER_NAMES = {**OTHER_REGION_NAMES, "sea": _OCEAN, "oceans": _OCEAN}
# QGIS's world map shortens some names, and has older ones for others. These give its ISO codes.
_COUNTRY_CODES = {
    "Antigua and Barbuda": "ATG",
    "Bosnia and Herzegovina": "BIH",
    "Britain": "GBR",
    "British Virgin Islands": "VGB",
    "Burma": "MMR",
    "Cape Verde": "CPV",
    "Cayman Islands": "CYM",
    "Central African Republic": "CAF",
    "Cook Islands": "COK",
    "Czech Republic": "CZE",
    "Democratic Republic of Congo": "COD",
    "Democratic Republic of the Congo": "COD",
    "Dominican Republic": "DOM",
    "DR Congo": "COD",
    "DRC": "COD",
    "East Timor": "TLS",
    "Equatorial Guinea": "GNQ",
    "Falkland Islands": "FLK",
    "Faroe Islands": "FRO",
    "French Polynesia": "PYF",
    "Ivory Coast": "CIV",
    "Marshall Islands": "MHL",
    "North Macedonia": "MKD",
    "Northern Mariana Islands": "MNP",
    "Republic of the Congo": "COG",
    "Saint Kitts and Nevis": "KNA",
    "Saint Vincent and the Grenadines": "VCT",
    "Solomon Islands": "SLB",
    "South Sudan": "SSD",
    "Swaziland": "SWZ",
    "Turks and Caicos Islands": "TCA",
    "Türkiye": "TUR",
    "UAE": "ARE",
    "UK": "GBR",
    "United States": "USA",
    "US": "USA",
    "Western Sahara": "ESH",
}


@dataclass(frozen=True)
class Place:
    """A part of a region.

    words: what messages call it.
    outside: whether it is everything that its outline leaves out, as the ocean is.
    """

    words: str
    outline: Bounds | Shapes
    outside: bool = False

    def flags(self, grid: Grid, progress: Progress) -> np.ndarray:
        """Flag the cells of the grid whose centre lies in this place."""
        inside = np.zeros(grid.size, bool)
        if isinstance(self.outline, Bounds):
            inside[Box(*self.outline, wgs84()).cells(grid, progress)] = True
        else:
            # A country that is smaller than a cell takes the cell that it lies in.
            is_country = len(self.outline.geometries) == 1
            inside[np.concatenate(self.outline.cells(grid, progress, is_country))] = True
        return ~inside if self.outside else inside


@dataclass(frozen=True)
class Region:
    """Places that are taken together. `argument` names their parameter in messages."""

    places: list[Place]
    argument: str

    @property
    def words(self) -> str:
        """The names of its places, for messages."""
        return "; ".join(place.words for place in self.places)

    def flags(self, grid: Grid, name: str, progress: Progress) -> np.ndarray:
        """Flag the cells that lie in any of its places, in the grid of the stack called `name`."""
        if not is_georeferenced(grid.crs):
            raise TeleconnectError(
                f"'{name}' has no coordinate system, so `{self.argument}` cannot be found on it. "
                "Assign its CRS in QGIS, or choose the cells with a mask."
            )
        inside = np.zeros(grid.size, bool)
        for place in self.places:
            flags = place.flags(grid, progress)
            if not flags.any() and len(self.places) > 1:
                progress.warn(f"'{name}' has no cell in {place.words}.")
            inside |= flags
        return inside


def read_region(text: str, world_map: str, argument: str = "region") -> Region:
    """Read a region from the user's text, such as "Kenya; Somalia" or "5N-5S, 170W-120W".

    Semicolons separate several places; between names, commas do too. But four numbers between
    semicolons, with no comma or word, are the edges of a single box.

    world_map: the path of QGIS's map of countries, which is opened only if it is needed.
    argument: the parameter's name, for messages.
    """
    has_comma_or_word = re.search(r",|[^\W\d_]{2}", text)
    semicolons_separate_edges = text.count(";") == 3 and not has_comma_or_word
    pieces = [text] if semicolons_separate_edges else text.split(";")
    places = []
    for piece in pieces:
        bounds = parse_bounds(piece, argument)
        if bounds:
            places.append(Place(bounds.words(), bounds))
        else:
            names = [name.strip() for name in piece.split(",") if name.strip()]
            places += [_place_called(name, text, world_map, argument) for name in names]
    if not places:
        raise TeleconnectError(f"`{argument}` is '{text}'. {_REMEDY}")
    return Region(places, argument)


def _place_called(name: str, text: str, world_map: str, argument: str) -> Place:
    """Look a name up among the known regions, then land and ocean, and then the countries."""
    synonyms = {name_key(other): name_key(usual) for other, usual in _OTHER_NAMES.items()}
    key = synonyms.get(name_key(name), name_key(name))
    for known_name, bounds in KNOWN_REGIONS.items():
        if name_key(known_name) == key:
            return Place(f"{known_name} ({bounds.words()})", bounds)
    countries = _countries(world_map)
    if key in (_LAND, _OCEAN):
        return Place(key, countries, outside=key == _OCEAN)
    rows = _country_rows(countries)
    for country_name, row in rows.items():
        if name_key(country_name) == key:
            outline = replace(countries, geometries=[countries.geometries[row]], fields={})
            return Place(countries.fields["NAME"][row], outline)
    suggestion = _suggest_names(key, [*rows, *KNOWN_REGIONS, _LAND, _OCEAN])
    raise TeleconnectError(
        f"`{argument}` is '{text}', and '{name}' is not a place that is known.{suggestion} "
        f"{_REMEDY}"
    )


def _suggest_names(key: str, known_names: list[str]) -> str:
    """Return a sentence, after a space, with the names that are spelt nearly so; or nothing."""
    name_by_key = {name_key(name): name for name in known_names}
    close_keys = difflib.get_close_matches(key, name_by_key, n=3, cutoff=0.8)
    if not close_keys:
        return ""
    similar = " or ".join(name_by_key[close_key] for close_key in close_keys)
    return f" Did you mean {similar}?"


@lru_cache(maxsize=1)
def _countries(world_map: str) -> Shapes:
    return read_shapes(world_map, "countries", "QGIS's world map")


def _country_rows(countries: Shapes) -> dict[str, int]:
    """The row of each country, by its name, its three-letter ISO code and its other names."""
    by_code = {code: row for row, code in enumerate(countries.fields["ISO_A3"]) if code.isalpha()}
    by_name = {name: row for row, name in enumerate(countries.fields["NAME"]) if name}
    by_other_name = {
        name: by_code[code] for name, code in _COUNTRY_CODES.items() if code in by_code
    }
    return {**by_name, **by_other_name, **by_code}
