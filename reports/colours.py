"""Colours that the reports and the canvas share."""

from __future__ import annotations

import colorsys

# ColorBrewer's RdBu and YlGnBu (Cynthia Brewer), which people with colour blindness can read.
DIVERGING = (
    "#053061", "#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7",
    "#fddbc7", "#f4a582", "#d6604d", "#b2182b", "#67001f",
)  # fmt: skip
SEQUENTIAL = ("#ffffd9", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#081d58")
RISE, DROP, NEUTRAL, INK = DIVERGING[-2], DIVERGING[1], "#f0f0f0", "#222222"
# From Okabe and Ito's palette. The phases must stand out against the ends of the diverging ramp.
PHASES = {1: "#f0e442", -1: "#009e73"}
SAME, MISSING, EXTRA = "#009e73", "#e69f00", "#cc79a7"


def category(number: int) -> str:
    """The colour of a cluster or pattern, from 0. Hues are a golden angle apart."""
    hue = (0.58 + number * 0.381966) % 1
    lightness, saturation = ((0.48, 0.62), (0.68, 0.72), (0.36, 0.5), (0.78, 0.45))[number // 5 % 4]
    red, green, blue = (
        round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, saturation)
    )
    return f"#{red:02x}{green:02x}{blue:02x}"
