"""Which bands make one series, in a raster that holds several."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...core.errors import TeleconnectError
from ...core.time.months import month_or_season
from ...core.time.names import without_date
from .choices import choose_positions, choose_variable
from .stack import RasterSource


def choose_bands(coordinates: Mapping[int, Mapping[str, str]], source: RasterSource) -> list[int]:
    """Return the bands that lie at the selected value of every dimension.

    coordinates: for each band, its value along each dimension other than time, as
        {"level": "500", "member": "0"}.
    """
    dimensions = {}
    for name in next(iter(coordinates.values())):
        values = (of_band.get(name, "") for of_band in coordinates.values())
        dimensions[name] = list(dict.fromkeys(values))
    positions = choose_positions(dimensions, source.select, source.name)
    selection = {name: dimensions[name][position] for name, position in positions.items()}
    bands = [band for band, of_band in coordinates.items() if of_band == selection]
    if not bands:
        raise TeleconnectError(f"'{source.name}' has no image at {source.select}. Change SELECT.")
    return bands


def variable_bands(names: Sequence[str], source: RasterSource) -> list[int]:
    """Return the bands, from 0, of the chosen variable, or all if their names show only one.

    Earth Engine and R put several variables in one file, as 200101_pr and 200101_tmmx. A band's
    variable is its name without the date, and without the words that all names share. The names
    are taken for variables only if every band has one, and each occurs at least twice.
    """
    words_by_band = [_words_besides_date(name) for name in names]
    shared_words = set(words_by_band[0]).intersection(*words_by_band)
    variables = []
    by_full_name = {}  # the user may also give a variable with the shared words
    for words in words_by_band:
        variable = "_".join(word for word in words if word not in shared_words)
        variables.append(variable)
        by_full_name["_".join(words).lower()] = variable

    counts = Counter(variables)
    if len(counts) < 2 or min(counts.values()) < 2 or "" in counts:
        return list(range(len(names)))
    requested = by_full_name.get(source.variable.lower(), source.variable)
    chosen = choose_variable(list(counts), requested, source.name)
    return [band for band, variable in enumerate(variables) if variable == chosen]


def _words_besides_date(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", without_date(name))
    return [word for word in words if not (word.isdecimal() or month_or_season(word))]
