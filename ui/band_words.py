"""A band's name for a reader: 'Feb 2010', where QGIS has 'Band 002: time=76732 (days since…)'."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache

import numpy as np
from qgis.core import QgsRasterLayer

from ..core.errors import TeleconnectError
from ..core.time.calendars import decode_times
from ..core.time.intervals import month_word
from ..core.time.parsing import looks_like_date
from ..gis.read.reader import open_raster
from ..gis.read.stack import RasterSource
from ..results.description import Description
from ..results.facts import band_label
from .layer_bands import band_name
from .standins import modified_time

# How QGIS names a band's place along an axis of a NetCDF, for an axis of times.
_CF_TIME = re.compile(r"(?P<axis>\w+)=(?P<time>[-+.\de]+) \((?P<units>[^()]* since [^()]*)\)")


def has_coded_dates(layer: QgsRasterLayer) -> bool:
    """Whether QGIS names a layer's bands by a count of days or hours, as it does a NetCDF's."""
    return bool(_CF_TIME.search(layer.bandName(1)))


def band_caption(description: Description, band: int, name: str) -> str:
    """What a page calls a result's band (from 0): 'El Niño, 10 events' for the name 'positive'."""
    return description.caption(band) or band_label(description, name)


def band_words(layer: QgsRasterLayer, band: int) -> str:
    """The name of a band (from 1), or its date in words."""
    name = band_name(layer, band)
    coded_date = _CF_TIME.search(name)
    if not coded_date and not looks_like_date(name):
        return name
    words_by_band = _words_by_band(layer.source(), modified_time(layer))
    if len(words_by_band) == layer.bandCount():
        return words_by_band.get(band, name)
    if not coded_date:
        return name
    # The bands also run along another axis, such as the level, which stays in the name.
    return name.replace(coded_date[0], _decoded_date(layer, coded_date))


@lru_cache(maxsize=32)
def _words_by_band(source: str, _modified_time: float) -> dict[int, str]:
    """A stack's dates in words, by their bands (from 1). It is empty if they cannot be told.

    A date only stands for its month or season, so 1983-01-01 may be 'Dec 1982-Feb 1983'. The
    time is only for the cache, so that a file that has been written again is read again.
    """
    with suppress(TeleconnectError):
        stack = open_raster(RasterSource(source, source))
        timeline = stack.timeline
        if timeline.dated and not timeline.has_unknown_months:
            return {band + 1: timeline.words(row) for row, band in enumerate(stack.bands.tolist())}
    return {}


def _decoded_date(layer: QgsRasterLayer, coded_date: re.Match[str]) -> str:
    """The day that a band is stamped with, as '1 Feb 2010', in the calendar of its file."""
    file_metadata = layer.dataProvider().htmlMetadata()
    stated_calendar = re.search(rf"{coded_date['axis']}#calendar=(\w+)", file_metadata)
    with suppress(TeleconnectError, ValueError):
        calendar = stated_calendar[1] if stated_calendar else "standard"
        times = np.array([float(coded_date["time"])])
        (date,) = decode_times(times, coded_date["units"], calendar)
        return f"{date.day} {month_word(date.month)} {date.year}"
    return "unknown date"
