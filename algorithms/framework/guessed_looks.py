"""Colours for a raster whose description has none: a foreign one, or a result of release 1.0.0."""

from __future__ import annotations

import html
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...gis.read.own_format import FORMAT_KEY, STEP_KEY
from ...gis.read.stack import Stack
from ...results import colours, looks
from ...results.description import Description
from ...results.looks import Look
from .subjects import stack_meaning

_MOST_CLASSES = 12
_SAMPLE_SIZE = 200_000
# Values are taken to have two signs if the lesser side reaches this share of the greater. Sea
# temperatures dip just under zero too, and are no anomalies.
_LESSER_SIDE = 0.15


def guessed_look(stack: Stack, description: Description, values: np.ndarray) -> Look:
    """Classes for a few whole numbers, diverging steps for two signs, and else rising steps.

    values: those that are to be shown, of which at least one is finite.
    """
    finite = values[np.isfinite(values)]
    if (finite == np.rint(finite)).all():
        look = _look_of_classes(stack, description, np.unique(finite).tolist())
        if look:
            return look
    sample = finite[:: len(finite) // _SAMPLE_SIZE + 1].astype(float)
    is_result = FORMAT_KEY in stack.metadata and STEP_KEY not in stack.metadata
    meaning = stack_meaning(stack)
    low, high = np.percentile(sample, (1, 99))
    has_two_signs = min(-low, high) > _LESSER_SIDE * max(-low, high)
    if has_two_signs or (is_result and low < 0):
        is_correlation = is_result and not description.units and np.abs(finite).max() <= 1
        return looks.diverging(1 if is_correlation else None)(sample, meaning)
    return looks.sequential()(sample, "" if is_result else meaning)


def _look_of_classes(stack: Stack, description: Description, values: list[float]) -> Look | None:
    """A class for each of these distinct whole numbers, unless they seem to be amounts."""
    styled = _classes_of_style(stack)
    if styled and set(values) <= set(styled.values):
        return styled
    are_few = len(values) <= _MOST_CLASSES and not description.units
    if not (are_few or description.categorical):
        return None
    class_colours = [colours.category(number) for number in range(len(values))]
    return Look("classes", values, class_colours, [looks.number(value) for value in values])


def _classes_of_style(stack: Stack) -> Look | None:
    """The classes of the QGIS style beside the raster's file, if there is one that has any."""
    with suppress(OSError, IndexError, KeyError, ValueError):
        qml = Path(os.path.splitext(stack.files[0])[0] + ".qml").read_text("utf-8")
        elements = re.findall(r'<paletteEntry((?:\s+\w+="[^"]*")+)', qml)
        entries = [_attributes(element) for element in elements]
        look = Look(
            "classes",
            [float(entry["value"]) for entry in entries],
            [entry["color"].lower() for entry in entries],
            [entry["label"] for entry in entries],
        )
        if look.is_sound():
            return look
    return None


def _attributes(element: str) -> dict[str, str]:
    pairs = re.findall(r'(\w+)="([^"]*)"', element)
    return {name: html.unescape(value) for name, value in pairs}
