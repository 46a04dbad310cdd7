"""A result's values at a cell or over an area, in words and with its test's verdict."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..core.units.numbers import number_words, percent_words
from ..gis.read.cell_status import cell_status
from ..results.cell_status import CellStatus
from ..results.description import Description
from ..results.exploring import Area
from ..results.findings.outlook import cell_skill_words
from ..results.sentences import Reading, explain
from .subjects import Subject, cell_values

NOT_ANALYSED = "This cell was not analysed: it is outside the chosen area, or has no usable data."


class BandMap(NamedTuple):
    """One band (from 0) of a result: its value at every cell of the grid, and the cells' status."""

    band: int
    values: np.ndarray
    status: CellStatus

    @classmethod
    def read(cls, subject: Subject, band: int) -> BandMap:
        """Read a band, and what its run stored of its cells."""
        stack = subject.stack
        row = np.argsort(stack.bands)[band]
        values = stack.maps(np.array([row])).ravel()
        return cls(band, values, cell_status(stack.files[0], band))

    def analysed_part(self, area: Area) -> Area:
        """The cells of an area that the run analysed, or if that is unknown, that have a value."""
        analysed = self.status.analysed
        if analysed is None:
            analysed = ~np.isnan(self.values)
        return area.among(np.flatnonzero(analysed))


def reading_at(subject: Subject, cell: int, band: int) -> Reading:
    """A result at a cell, with a band (from 0) on view."""
    return Reading(subject.description, subject.bands, cell_values(subject.stack, cell), band)


def sentence_at(subject: Subject, cell: int, band_map: BandMap) -> str:
    """What the explorer says of a result at a cell of a band."""
    reading = reading_at(subject, cell, band_map.band)
    status = band_map.status
    passed, p = status.at(cell)
    if not subject.description.test.over_map and not math.isnan(p):
        passed = None  # such a test has its own words for a cell's p
    sentences = [explain(reading, passed, p), status.problem]
    if status.analysed is not None and not status.analysed[cell]:
        if math.isnan(reading.value):
            return NOT_ANALYSED
    elif status.skill is not None:
        sentences.append(cell_skill_words(float(status.skill[cell])))
    return " ".join(filter(None, sentences))


def value_words(description: Description, band: int, value: float) -> str:
    """A value of a band (from 0) with its unit, or the name of its class."""
    look = description.look(band)
    if look and look.kind != "steps" and value in look.values:
        return look.legend()[list(look.values).index(value)]
    words = number_words(value, units=description.units)
    if description.units or math.isnan(value):
        return words
    return f"{description.measure(band)} {words}".strip()


def cell_count_words(area: Area) -> str:
    """The size of an area, as '120 cells'."""
    count = len(area.cells)
    return "1 cell" if count == 1 else f"{count:,} cells"


def area_sentence(description: Description, band_map: BandMap, area: Area) -> str:
    """An area's weighted mean, or its commonest class, and how much of it passed the test."""
    valued = area.among(np.flatnonzero(~np.isnan(band_map.values)))
    if not len(valued.cells):
        return "The map has no value in the drawn area."
    values = band_map.values[valued.cells]
    opening = f"In the drawn area ({cell_count_words(valued)} with a value)"
    look = description.look(band_map.band)
    if description.categorical or (look and look.kind != "steps"):
        classes, class_of_cell = np.unique(values, return_inverse=True)
        shares = np.bincount(class_of_cell, valued.weights) / valued.weights.sum()
        commonest = value_words(description, band_map.band, float(classes[shares.argmax()]))
        share = percent_words(100 * shares.max())
        sentence = f"{opening}, the commonest class is '{commonest}', with {share} of the area."
    else:
        mean = np.average(values, weights=valued.weights)
        measure = description.measure(band_map.band) or "value"
        amount = number_words(mean, units=description.units)
        sentence = f"{opening}, the mean {measure} is {amount}, weighted by area."
    passed = band_map.status.passed
    if passed is None:
        return sentence
    percent = 100 * np.average(passed[valued.cells], weights=valued.weights)
    return f"{sentence} Significant cells cover {percent_words(percent)} of it."
