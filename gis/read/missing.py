"""What a file's valid range and flags mean, judged by the different values in a sample of it."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ...core.io.fills import Quantity
from .declared import Declared
from .packing import Packing

Range = tuple[float, float]

_MOST_CODES = 16  # more distinct values than this outside a valid range are data, not flags
_ABSENT = re.compile(r"missing(_?(data|value))?|no_?data|fill(_?value)?", re.I)


def range_readings(bounds: Range, packing: Packing, stored: np.dtype) -> list[Range]:
    """What a valid range may mean in stored units, the likelier first."""
    if not packing.packed:
        return [bounds]
    low, high = sorted((end - packing.offset) / packing.scale for end in bounds)
    finite = [end for end in bounds if math.isfinite(end)]
    decimal = any(isinstance(end, float) for end in finite)
    if stored.kind != "f":
        low, high = low - 0.5, high + 0.5
        beyond = np.iinfo(stored).max + 1 < high < math.inf
        decimal = (decimal and not beyond) or any(end % 1 for end in finite)
    physical = decimal or bounds[1] - bounds[0] < _MOST_CODES
    return [(low, high), bounds] if physical else [bounds, (low, high)]


def fitting_range(readings: list[Range], bounds: Range, kinds: np.ndarray) -> Range | None:
    """The reading that leaves out no more than a few codes. None if the range is stale."""
    whole = not (kinds % 1).any()
    inside = {one: int(((kinds >= one[0]) & (kinds <= one[1])).sum()) for one in readings}
    if whole and inside.get(bounds, 0) > _MOST_CODES >= len(kinds) - inside[bounds]:
        return bounds
    for reading, count in inside.items():
        outside = len(kinds) - count
        # A tile of open sea may hold nothing but codes.
        few = outside <= count or (whole and (count > 0 or 2 * outside <= _MOST_CODES))
        if outside <= _MOST_CODES and few:
            return reading
    return None


def range_for_decimals(valid: Range, parts: Iterable[np.ndarray], dates: int) -> Range | None:
    """A range as it fits all the `parts` of a file; None if it is stale, as on anomalies.

    It is widened to rare values just outside it, which are the data's own tail and no codes.

    >>> range_for_decimals((-1.8, 45), [np.array([-99, -1.93, -1.2, 0.4, 2.1])], 5)
    (-1.93, 45)
    """
    (least, most), low, high = valid, math.inf, -math.inf
    outside: Counter[float] = Counter()
    for values in parts:
        kinds, counts = np.unique(values[(values < least) | (values > most)], return_counts=True)
        outside.update(dict(zip(kinds[: _MOST_CODES + 1].tolist(), counts.tolist())))
        if len(outside) > _MOST_CODES:
            return None
        inside = values[(values >= least) & (values <= most)]
        low, high = inside.min(initial=low), inside.max(initial=high)
    tail = [
        value
        for value, count in outside.items()
        if value % 1 and count < max(dates / 4, 2) and 2 * low - high < value < 2 * high - low
    ]
    return min([least, *tail]), max([most, *tail])


def is_quantity(declared: Declared) -> bool:
    """Whether its attributes alone show that its flags cannot be the classes of a map."""
    return bool(
        declared.scaling or declared.stated_scaling or not Quantity.of(declared.units, "").unitless
    )


def measures(flags: list[float], kinds: np.ndarray) -> bool:
    """Whether a sample holds more than classes. A map may have a few that it does not list."""
    others = kinds[~np.isin(kinds, flags)]
    return bool((others % 1).any()) or len(others) > max(len(flags), 2)


def means_absent(meaning: str) -> bool:
    return bool(_ABSENT.fullmatch(meaning))
