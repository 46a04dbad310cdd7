"""The range of a sheet's colour bars, where the user chooses it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import TeleconnectError
from ...maps.sheet import Panel
from ...results.looks import Look

_LARGEST = 1e100
_LEAST_SHARE = 1e-6  # of its ends' size; the edges of a narrower range cannot be told apart


def with_range(panels: Sequence[Panel], text: str) -> list[Panel]:
    """Step the first colour bar anew over a typed range, and any other of the same kind.

    Bars are of a kind if they part from one centre, as an anomaly and a difference do, or if they
    have one label. A score from 0 to 1 is thus spared a range that was meant for a correlation.
    """
    if not text.strip():
        return list(panels)
    stepped = [panel for panel in panels if panel.look.kind == "steps"]
    if not stepped:
        raise TeleconnectError(
            "`range` is for a map of amounts, and this one has classes. Clear it."
        )
    first = stepped[0]
    low, high = _ends(text, first.look)
    restepped = []
    for panel in panels:
        has_same_centre = first.look.centre is not None and panel.look.centre == first.look.centre
        if has_same_centre or panel.label == first.label:
            restepped.append(replace(panel, look=panel.look.over(low, high)))
        else:
            restepped.append(panel)
    return restepped


def _ends(text: str, look: Look) -> tuple[float, float]:
    """Two numbers, or one that is the reach to each side of a diverging look's centre."""
    words = re.split(r"\s*(?:[,;]|\bto\b|\s)\s*", text.strip().replace("\N{MINUS SIGN}", "-"))
    try:
        ends = [float(word) for word in words]
    except ValueError:
        ends = [math.nan]
    if len(ends) == 1 and look.centre is not None:
        ends = [look.centre - ends[0], look.centre + ends[0]]
    size = max(map(abs, ends))
    if (
        len(ends) != 2
        or not ends[1] - ends[0] > _LEAST_SHARE * size
        or not 1 / _LARGEST < size < _LARGEST
    ):
        raise TeleconnectError(
            f"`range` is '{text}'. Give the lowest and then the highest value, with a point for "
            "decimals, as -0.5, 0.5."
        )
    return ends[0], ends[1]
