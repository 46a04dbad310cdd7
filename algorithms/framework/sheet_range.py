"""The range of a sheet's colour bars, where the user chooses it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError
from ...maps.sheet import Panel
from ...results import colours
from ...results.looks import Look, round_step

_LARGEST = 1e100
_SUGGESTED_STEPS = 10
_LEAST_SHARE = 1e-6  # of its ends' size; the edges of a narrower range cannot be told apart


def with_range(
    panels: Sequence[Panel], text: str, amounts: np.ndarray | None = None
) -> list[Panel]:
    """Step the first colour bar anew over a typed range, and any other of the same kind.

    Bars are of a kind if they part from one centre, as an anomaly and a difference do, or if they
    have one label. A score from 0 to 1 is thus spared a range that was meant for a correlation.

    amounts: the values of a vector layer, which its panel does not hold.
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
    values = []
    for panel in panels:
        has_same_centre = first.look.centre is not None and panel.look.centre == first.look.centre
        if has_same_centre or panel.label == first.label:
            restepped.append(replace(panel, look=panel.look.over(low, high)))
            values.append(panel.values if amounts is None else amounts)
        else:
            restepped.append(panel)
    all_values = np.concatenate(values)
    _refuse_hiding(text, first.look, low, high, all_values[np.isfinite(all_values)])
    return restepped


def _refuse_hiding(text: str, look: Look, low: float, high: float, values: np.ndarray) -> None:
    """Refuse a range that hides what the result's own `look` shows: its pattern, or one sign."""
    if not len(values):
        return
    extremes = np.array([values.min(), values.max()], float)
    own_colours = _colours_at(look, extremes)
    if own_colours[0] == own_colours[1]:
        return
    fault = ""
    if len(set(_colours_at(look.over(low, high), extremes))) == 1:
        fault = "gives the whole map one colour"
    elif look.centre is not None:
        if low >= look.centre > extremes[0] and own_colours[0] != colours.NEUTRAL:
            fault = f"leaves out all values below {look.centre:g}"
        elif high <= look.centre < extremes[1] and own_colours[1] != colours.NEUTRAL:
            fault = f"leaves out all values above {look.centre:g}"
    if fault:
        step = round_step(np.ptp(extremes) / _SUGGESTED_STEPS)
        start = math.floor(extremes[0] / step) * step
        end = math.ceil(extremes[1] / step) * step
        raise TeleconnectError(
            f"`range` is '{text}', which {fault}. Give one that suits the map's values, such as "
            f"{start:g}, {end:g}, or clear it."
        )


def _colours_at(look: Look, values: np.ndarray) -> list[str]:
    return [look.colours[step] for step in np.searchsorted(look.values[1:-1], values)]


def _ends(text: str, look: Look) -> tuple[float, float]:
    """Two numbers, or one that is the reach to each side of a diverging look's centre."""
    if look.centre is not None and re.fullmatch(r"\d+,\d+", text.strip()):
        whole, fraction = text.strip().split(",")
        raise TeleconnectError(
            f"`range` is '{text}', which may be two numbers, or one with a decimal comma. Write "
            f"'{whole}.{fraction}' for that much to each side of {look.centre:g}, or "
            f"'{whole} to {fraction}'."
        )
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
