"""The metadata by which our own stacks keep their dates, in this version and in version 1."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.time.aggregation import calendar_periods
from ...core.time.calendars import GREGORIAN, Date, calendar_named
from ...core.time.intervals import Interval
from ...core.time.parsing import looks_like_date, parse_dates
from ...core.time.stamps import Stamps
from ...core.time.steps import Step
from ..gdal_calls import configured

FORMAT_KEY, FORMAT_VERSION = "TELECONNECT_FORMAT", 2
ALGORITHM_KEY, PARAMETERS_KEY = "TELECONNECT_ALGORITHM", "TELECONNECT_PARAMETERS"
STEP_KEY, CALENDAR_KEY = "TELECONNECT_STEP", "TELECONNECT_CALENDAR"  # only stacks have them
# What a sheet or the explorer needs to show a raster; docs/formats.md has each.
LOOK_KEY, MEANING_KEY, TITLE_KEY = "TELECONNECT_LOOK", "TELECONNECT_MEANING", "TELECONNECT_TITLE"
OUTPUT_KEY, PERIOD_KEY = "TELECONNECT_OUTPUT", "TELECONNECT_PERIOD"
DATA_KEY, SIGNIFICANCE_KEY = "TELECONNECT_DATA", "TELECONNECT_SIGNIFICANCE"
WORDING_KEY = "TELECONNECT_WORDING"
INTERVAL_KEY = "TELECONNECT_INTERVAL"  # of a band
UNKNOWN = "unknown"  # its interval, if a yearly date may start it or lie amid it


def interval_text(interval: Interval) -> str:
    return "/".join(end.iso(with_time=True) for end in interval)


def check_version(metadata: Mapping[str, str], name: str) -> None:
    version = metadata.get(FORMAT_KEY, "")
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise TeleconnectError(f"'{name}' was written by a newer Teleconnect. Update the plugin.")


def own_stamps(dataset: gdal.Dataset) -> Stamps | None:
    """None if it is no stack of ours, or its bands have lost their dates."""
    metadata, path = dataset.GetMetadata(), dataset.GetDescription()
    step = re.fullmatch(r"(\S+) ([1-9]\d*)", metadata.get(STEP_KEY, ""))
    if not step:
        return None
    names, texts = _band_texts(dataset)
    if os.path.isfile(f"{path}.aux.xml"):  # it may still have an earlier file's
        with configured(GDAL_PAM_ENABLED="NO"):
            inner = _band_texts(gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR))
        names, texts = inner if all(inner[0]) else (names, texts)
    if not all(map(looks_like_date, names)):
        return None
    calendar = calendar_named(metadata.get(CALENDAR_KEY, GREGORIAN))
    stamps = Stamps(parse_dates(names, names), calendar, step=Step(step[1], int(step[2])))
    stamps = replace(stamps, centred=UNKNOWN not in texts)
    ends = [end for text in texts for end in text.split("/")]
    if len(ends) == 2 * len(names) and all(map(looks_like_date, ends)):
        dates = parse_dates(ends, ends)
        return replace(stamps, intervals=list(map(Interval, dates[::2], dates[1::2])))
    return replace(stamps, intervals=_aggregated(stamps.dates, metadata))


def _band_texts(dataset: gdal.Dataset) -> tuple[list[str], list[str]]:
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    return [band.GetDescription() for band in bands], [
        band.GetMetadataItem(INTERVAL_KEY) or "" for band in bands
    ]


def _aggregated(dates: Sequence[Date], metadata: Mapping[str, str]) -> list[Interval]:
    """Version 1 has no intervals, but what *Aggregate in time* wrote has the months asked for."""
    if metadata.get(ALGORITHM_KEY) == "aggregate":
        with suppress(TeleconnectError, ValueError, KeyError, TypeError):
            asked = json.loads(metadata[PARAMETERS_KEY])
            years = min(dates).year - 1, max(dates).year
            periods = calendar_periods(asked["PERIOD"], asked.get("MONTHS", ""), *years)[1]
            labelled = {interval.label(): interval for interval in periods}
            return [labelled[date] for date in dates]
    return []
