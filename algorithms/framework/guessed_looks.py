"""Colours for a raster that stores none: a foreign one, or a result of version 1.0.0."""

from __future__ import annotations

import html
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...gis.read.own_format import ALGORITHM_KEY, FORMAT_KEY, STEP_KEY
from ...gis.read.stack import Stack
from ...results import colours, looks
from ...results.looks import Look

_MOST_CLASSES = 12
_CLASSIFYING = ("correlationsom", "somcompare", "eomsap", "quantize", "toprank")


def guessed_look(stack: Stack, values: np.ndarray, meaning: str) -> Look:
    """`values` are those that are to be shown."""
    known = values[np.isfinite(values)]
    sample = known[:: len(known) // 200_000 + 1].astype(float)
    ours = FORMAT_KEY in stack.metadata and STEP_KEY not in stack.metadata
    if (known == np.rint(known)).all():
        found = np.unique(known).tolist()
        if (styled := _styled_classes(stack)) and set(found) <= set(styled.values):
            return styled
        few = len(found) <= _MOST_CLASSES and not stack.units
        if few or stack.metadata.get(ALGORITHM_KEY) in _CLASSIFYING:
            shades = [colours.category(place) for place in range(len(found))]
            return Look("classes", found, shades, [looks.number(value) for value in found])
    low, high = np.percentile(sample, (1, 99))
    bounded = not stack.units and np.abs(known).max() <= 1
    # Sea temperatures dip just under zero too, and are no anomalies.
    if min(-low, high) > 0.15 * max(-low, high) or (ours and low < 0):
        return looks.diverging(1 if bounded and ours else None)(sample, meaning)
    return looks.sequential()(sample, "" if ours else meaning)


def _styled_classes(stack: Stack) -> Look | None:
    """Those of the QGIS style beside the file."""
    with suppress(OSError, IndexError, KeyError, ValueError):
        text = Path(os.path.splitext(stack.files[0])[0] + ".qml").read_text("utf-8")
        entries = [
            {key: html.unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', entry)}
            for entry in re.findall(r'<paletteEntry((?:\s+\w+="[^"]*")+)', text)
        ]
        look = Look(
            "classes",
            [float(entry["value"]) for entry in entries],
            [entry["color"].lower() for entry in entries],
            [entry["label"] for entry in entries],
        )
        return looks.from_text(looks.as_text([look]))[0] if entries else None
    return None
