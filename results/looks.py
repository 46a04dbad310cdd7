"""How a map's values become colours, on the canvas, on a sheet and in a report alike.

A `Style` is what an algorithm asks for. Given some of the values and what the data are of, it gives
a `Look`, which is plain data and is stored in the raster.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from ..core.units.words import unit_words
from . import colours

CLEAR = "#00ffffff"  # colours are #rrggbb, or #aarrggbb
MEANINGS = {
    "rain": r"precip(?!ice)\w*|(?:tot(?:al)?|daily|monthly|annual)?rain(?:s|fall|rate|c|nc)?\d*|"
    r"prcp|pre?|prate|precc?[lt]|ppt|tp|mtpr|apcp\d*"
    r"|gpc[cp]|cmap|chirps|imerg|trmm|mswep|persiann|tamsat|spe?i\d*|pdsi|soilw?|moisture"
    r"|runoff|ndvi|evi|lai|mm (?:per )?(?:day|d|month|hr?)|kg m 2 s 1",
    "temperature": r"temp(?:erat\w*|anom\w*|m(?:in|ax|ean))?\d*"
    r"|(?:oi|er|hadi?|gh?r)?sst(?:a|anom\w*|v?\d+)?"
    r"|tos|tas|tasm(?:in|ax)|ts|t2m|2t|lst|tm(?:in|ax|ean|p)|air",
}
_DEGREES = {"k", "kelvin", "degc", "deg c", "degk", "c", "celsius", "degrees c", "degree c", "degf"}


@dataclass(frozen=True)
class Look:
    """`kind` is 'steps', 'classes' or 'significance'.

    Steps have one more of `values` than of `colours`: their edges, each in the step below it. With
    `open`, the first and last step go on past those. Classes have a value and a label each.
    """

    kind: str
    values: Sequence[float]
    colours: Sequence[str]
    labels: Sequence[str] = ()
    open: bool = False

    def legend(self, units: str = "") -> list[str]:
        """A label for each colour.

        >>> diverging()(np.array([-1.3, 0.2]), "").legend("K")[:2]
        ['−1.25 K or less', '−1.25 to −1 K']
        """
        if self.labels:
            return list(self.labels)
        edges, unit = [number(value) for value in self.values], f" {unit_words(units)}".rstrip()
        unit = unit.strip() if units == "%" else unit
        labels = [f"{low} to {high}{unit}" for low, high in zip(edges, edges[1:])]
        if self.open and len(labels) > 2:
            labels[0], labels[-1] = f"{edges[1]}{unit} or less", f"over {edges[-2]}{unit}"
        return labels


Style = Callable[[np.ndarray, str], Look]  # from a sample of the values, and their meaning


def number(value: float) -> str:
    return f"{value:.7g}".replace("-", "\N{MINUS SIGN}")


def meaning_of(variable: str, units: str, name: str) -> str:
    """'rain' for all of which more is wetter or greener, 'temperature', or else empty.

    >>> meaning_of("pr", "", "sst_run"), meaning_of("", "", "gpcp_1982"), meaning_of("", "K", "x")
    ('rain', 'rain', 'temperature')

    Only whole words count, and a unit of temperature outranks any name.

    >>> meaning_of("", "", "bahrain_template_crosstab"), meaning_of("soil_heat", "K", "")
    ('', 'temperature')
    """
    if " ".join(re.findall(r"[a-z0-9]+", units.lower())) in _DEGREES:
        return "temperature"
    for text in (variable, units, name):
        words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
        for meaning, pattern in MEANINGS.items():
            if re.search(rf"\b(?:{pattern})\b", words):
                return meaning
    return ""


def as_text(looks: Sequence[Look]) -> str:
    """For a raster's metadata. Its bands take the `looks` in turn."""
    return json.dumps([asdict(look) for look in looks], ensure_ascii=False)


def from_text(text: str) -> list[Look]:
    """Empty unless `as_text` wrote it."""
    try:
        looks = [Look(**own) for own in json.loads(text)]
        sound = all(
            len(look.values) == len(look.colours) + (look.kind == "steps")
            and len(look.labels) in (0, len(look.colours))
            and np.isfinite(look.values).all()
            and all(re.fullmatch(r"#([0-9a-f]{2}){3,4}", one) for one in look.colours)
            for look in looks
        )
    except (ValueError, TypeError):
        return []
    return looks if sound else []


def _round_step(size: float) -> float:
    """The least of 1, 2, 2.5 and 5 times a power of ten that is not under `size`."""
    power = 10.0 ** math.floor(math.log10(size))
    return next(power * one for one in (1, 2, 2.5, 5, 10) if power * one >= size * (1 - 1e-9))


def _steps(edges: np.ndarray, palette: Sequence[str], is_open: bool) -> Look:
    places = (np.arange(len(edges) - 1) + 0.5) / (len(edges) - 1)
    rounded = [float(f"{edge:.12g}") + 0.0 for edge in edges]
    return Look("steps", rounded, colours.sampled(palette, places), open=is_open)


def diverging(limit: float | None = None, centre: float = 0, neutral: bool = False) -> Style:
    """Brown to green for rain, unless `neutral`, and else blue to red.

    Without a `limit` on the distance from the `centre`, it holds all but the most extreme values.
    A limit of 1, or one that reaches down to 0, is all there can be, so its ends are closed.
    """

    def style(sample: np.ndarray, meaning: str) -> Look:
        reach = limit or colours.reach(sample - centre)
        step = _round_step(reach / 6)
        count = math.ceil(reach / step - 1e-9)
        palette = colours.DRY_WET if meaning == "rain" and not neutral else colours.DIVERGING
        return _steps(
            centre + step * np.arange(-count, count + 1), palette, limit not in (1, centre)
        )

    return style


def sequential(limits: tuple[float, float] | None = None, palette: Sequence[str] = ()) -> Style:
    """Between `limits`, for shares and scores. Without them, for the data's own values."""

    def style(sample: np.ndarray, meaning: str) -> Look:
        known = sample[np.isfinite(sample)]
        low, high = limits or (np.percentile(known, (1, 99)).tolist() if len(known) else (0, 1))
        step = _round_step((high - low or abs(low) or 1) / 10)
        first = math.floor(low / step + 1e-9)
        edges = step * np.arange(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)
        own = colours.SEQUENTIAL if limits else colours.AMOUNTS[meaning]
        return _steps(edges, palette or own, not limits)

    return style


def fixed(look: Look) -> Style:
    return lambda *_: look


def classes(entries: Sequence[tuple[int, str, str]]) -> Style:
    """Each entry is a value, its colour and its label."""
    return fixed(Look("classes", *map(list, zip(*entries))))  # type: ignore[arg-type]


P_VALUES = fixed(
    Look(
        "steps",
        [0, 0.001, 0.01, 0.05, 0.1, 1],
        ["#081d58", "#225ea8", "#41b6c4", "#c7e9b4", "#f7f7f7"],
    )
)
# On its own, a veil over what may be chance, so that significant cells below keep their colours.
SIGNIFICANCE = fixed(
    Look("significance", [0, 1], ["#b4ffffff", CLEAR], ["not significant", "significant"])
)
