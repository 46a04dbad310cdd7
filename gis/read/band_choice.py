"""Which bands make one series, in a raster that holds several."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...core.errors import TeleconnectError
from ...core.time.names import without_date
from ...core.time.parsing import month_or_season
from .choices import choose_positions, choose_variable
from .stack import RasterSource


def choose_bands(facts: Mapping[int, Mapping[str, str]], source: RasterSource) -> list[int]:
    """The bands at the selected value of every dimension in `facts`."""
    names = next(iter(facts.values()))
    values = {
        name: list(dict.fromkeys(own.get(name, "") for own in facts.values())) for name in names
    }
    positions = choose_positions(values, source.select, source.name)
    wanted = {name: values[name][position] for name, position in positions.items()}
    chosen = [band for band, own in facts.items() if own == wanted]
    if not chosen:
        raise TeleconnectError(f"'{source.name}' has no image at {source.select}. Change SELECT.")
    return chosen


def variable_bands(names: Sequence[str], source: RasterSource) -> list[int]:
    """Earth Engine and R put several variables in one file, as 200101_pr and 200101_tmmx."""
    words = [
        [
            word
            for word in re.findall(r"[^\W_]+", without_date(name))
            if not (word.isdecimal() or month_or_season(word))
        ]
        for name in names
    ]
    common = set(words[0]).intersection(*words)
    variables = ["_".join(word for word in own if word not in common) for own in words]
    counts = Counter(variables)
    if len(counts) < 2 or min(counts.values()) < 2 or "" in counts:
        return list(range(len(names)))
    whole = dict(zip(("_".join(own).lower() for own in words), variables))
    chosen = choose_variable(
        list(counts), whole.get(source.variable.lower(), source.variable), source.name
    )
    return [band for band, variable in enumerate(variables) if variable == chosen]
