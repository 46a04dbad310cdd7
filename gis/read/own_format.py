"""The metadata by which our own stacks keep their dates. docs/formats.md has the format."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.time.calendars import GREGORIAN, calendar_named
from ...core.time.intervals import Interval
from ...core.time.parsing import looks_like_date, parse_dates
from ...core.time.stamps import Stamps
from ...core.time.steps import Step
from ...results.migration import aggregated_intervals
from ..gdal_calls import configured

FORMAT_KEY = "TELECONNECT_FORMAT"
FORMAT_VERSION = 2
# Only stacks have these two.
STEP_KEY = "TELECONNECT_STEP"
CALENDAR_KEY = "TELECONNECT_CALENDAR"
INTERVAL_KEY = "TELECONNECT_INTERVAL"  # of a band
UNKNOWN = "unknown"  # its interval, if a yearly date may start it or lie amid it


def interval_text(interval: Interval) -> str:
    """An interval as it is stored: its start and its exclusive end, with a slash between."""
    return "/".join(end.iso(with_time=True) for end in interval)


def check_version(metadata: Mapping[str, str], name: str) -> None:
    """Refuse a raster that a later release wrote in a format that this one does not know."""
    version = metadata.get(FORMAT_KEY, "")
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise TeleconnectError(f"'{name}' was written by a newer Teleconnect. Update the plugin.")


def own_stamps(dataset: gdal.Dataset) -> Stamps | None:
    """The dates of a stack that the plugin wrote.

    None if it is no stack of ours, or if its bands have lost their dates.
    """
    metadata = dataset.GetMetadata()
    step_match = re.fullmatch(r"(\S+) ([1-9]\d*)", metadata.get(STEP_KEY, ""))
    if not step_match:
        return None
    names, interval_texts = _current_band_texts(dataset)
    if not all(map(looks_like_date, names)):
        return None
    calendar = calendar_named(metadata.get(CALENDAR_KEY, GREGORIAN))
    step = Step(step_match[1], int(step_match[2]))
    stamps = Stamps(parse_dates(names, names), calendar, step=step)
    intervals = _parse_intervals(interval_texts) or aggregated_intervals(stamps.dates, metadata)
    return replace(stamps, centred=UNKNOWN not in interval_texts, intervals=intervals)


def _current_band_texts(dataset: gdal.Dataset) -> tuple[list[str], list[str]]:
    """Those inside the file, where it has them. An .aux.xml may still hold an earlier file's."""
    path = dataset.GetDescription()
    if os.path.isfile(f"{path}.aux.xml"):
        with configured(GDAL_PAM_ENABLED="NO"):
            names, texts = _band_texts(gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR))
        if all(names):
            return names, texts
    return _band_texts(dataset)


def _band_texts(dataset: gdal.Dataset) -> tuple[list[str], list[str]]:
    """Each band's name, and the text of its interval."""
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    names = [band.GetDescription() for band in bands]
    interval_texts = [band.GetMetadataItem(INTERVAL_KEY) or "" for band in bands]
    return names, interval_texts


def _parse_intervals(texts: Sequence[str]) -> list[Interval]:
    """The bands' intervals. There are none unless every band has one."""
    ends = []
    for text in texts:
        ends += text.split("/")
    if len(ends) != 2 * len(texts) or not all(map(looks_like_date, ends)):
        return []
    dates = parse_dates(ends, ends)
    return list(map(Interval, dates[::2], dates[1::2]))
