"""A result's values at a cell, and the sentence for them with its test's verdict."""

from __future__ import annotations

import math
import os
from contextlib import suppress

from ..core.errors import TeleconnectError
from ..results.sentences import Reading, explain, same_band
from .subjects import Subject, cell_values, open_raster_of_run


def reading_at(subject: Subject, cell: int, band: int) -> Reading:
    """A result at a cell, with a band (from 0) on view."""
    return Reading(subject.description, subject.bands, cell_values(subject.stack, cell), band)


def sentence_at(subject: Subject, cell: int, band: int) -> str:
    """What the explorer says of a result at a cell, in a band (from 0)."""
    test = subject.description.test
    passed = _value_in_linked_map(subject, test.significance_map, cell, band)
    p = _value_in_linked_map(subject, test.p_map, cell, band)
    return explain(reading_at(subject, cell, band), passed, math.nan if p is None else p)


def _value_in_linked_map(subject: Subject, link: str, cell: int, band: int) -> float | None:
    """The cell's value in another map of the run. None if no such map goes with this band."""
    if not link:
        return None
    path = os.path.join(os.path.dirname(subject.stack.files[0]), link)
    with suppress(TeleconnectError):
        linked = open_raster_of_run(path, subject)
        if linked:
            stack, names = linked
            linked_band = same_band(subject.bands[band], subject.bands, names)
            if linked_band >= 0:
                return cell_values(stack, cell)[linked_band]
    return None
