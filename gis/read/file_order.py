"""Dating the files of a series, or making sure of their order if they have no dates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.time.axes import Axis
from ...core.time.calendars import Date
from ...core.time.intervals import MONTH_NAMES
from ...core.time.names import stamps_in_names
from ...core.time.stamps import Stamps, distinct_labels
from ...core.timeline import Timeline
from .stack import Notes, RasterSource

_MONTH_ABBREVIATION = re.compile("|".join(month[:3] for month in MONTH_NAMES))
_NUMBER = re.compile(r"\d+")
_UNEVEN_GAPS = 20  # times the smallest gap; as from 9512 to 9601, where months are 1 apart


class SeriesFile(NamedTuple):
    """What is remembered of a file of a series after it has been closed.

    label: its file name.
    stamps: its dates, from the file or its layer, if it has any.
    axis: its time axis, if it has one but no dates.
    """

    source: RasterSource
    label: str
    band_count: int
    stamps: Stamps | None
    axis: Axis | None


def joined_axis(files: Sequence[SeriesFile]) -> Axis | None:
    """Join the time axes of undated files, if all have the same kind of axis.

    An uneven axis is refused even if the names have dates, which would not mend it.
    """
    for file in files:
        if file.axis and not file.axis.in_months:
            file.axis.require_even(file.label)
    axes = [file.axis for file in files if file.axis]
    kinds = {(axis.in_months, axis.doubt) for axis in axes}
    if len(axes) == len(files) and len(kinds) == 1:
        values = [value for axis in axes for value in axis.values]
        return axes[0]._replace(values=values)
    for file in files:
        if file.axis and file.axis.doubt:
            raise TeleconnectError(
                f"'{file.label}' is dated by the starts of its forecasts, and "
                f"{file.axis.doubt}. The other files are not laid out alike. Build its stack "
                "alone, with `first_date`, and join the results."
            )
    return None


def series_stamps(
    files: Sequence[SeriesFile], step: str, order: str, notes: Notes
) -> Stamps | None:
    """Return a date for every band of the files, or None if they are undated but in a sure order.

    Dates inside the files come first, unless they are all the same. Next come dates in the names
    of the files, and then in those of their layers.

    step, order: as for `join_files`.
    """
    inner_stamps = [file.stamps for file in files if file.stamps]
    all_have_dates = len(inner_stamps) == len(files)
    inner_dates = [date for stamps in inner_stamps for date in stamps.dates]
    inner_intervals = [interval for stamps in inner_stamps for interval in stamps.intervals]
    if all_have_dates and len(set(distinct_labels(inner_dates, inner_intervals))) > 1:
        return Stamps.joined(inner_stamps)

    from_names = stamps_in_names([Path(file.label).stem for file in files], step)
    if not from_names:
        from_names = stamps_in_names([file.source.name for file in files], step)
    # A group keeps its order, so the names date it only if their dates rise in that order.
    if from_names and (order != "group" or from_names.dates == sorted(set(from_names.dates))):
        if all(file.band_count == 1 for file in files):
            return from_names
        return _continue_through_bands(files, from_names.dates, step)

    if all_have_dates:
        return Stamps.joined(inner_stamps)
    if order != "group":
        _require_sure_order(files, order, notes)
    return None


def _continue_through_bands(
    files: Sequence[SeriesFile], starts: Sequence[Date], step: str
) -> Stamps:
    """Date each file's bands step by step from the date in its name, up to the next file's."""
    dates: list[Date] = []
    for file, start in zip(files, starts):
        *band_dates, next_date = Timeline.starting(start.iso(), step, file.band_count + 1).dates
        if next_date not in starts and start != max(starts):
            raise TeleconnectError(
                f"'{file.label}' has {len(band_dates)} bands, which at a step of one {step} do not "
                "reach the date of the next file. Set STEP to the time step of the bands."
            )
        dates += band_dates
    return Stamps(dates)


def _require_sure_order(files: Sequence[SeriesFile], order: str, notes: Notes) -> None:
    """Refuse undated strays among dated files, and names that do not sort into the right order."""
    stems = [Path(file.label).stem.lower() for file in files]
    undated = [
        file.label
        for file, stem in zip(files, stems)
        if not file.stamps and not stamps_in_names([stem])
    ]
    if 0 < len(undated) <= len(files) / 2:
        raise TeleconnectError(
            f"The other files have dates, but not {listing(undated)}. Remove or rename these."
        )
    if order == "user":
        return
    months = {month for stem in stems for month in _MONTH_ABBREVIATION.findall(stem)}
    if not undated or len(months) > 2:
        raise TeleconnectError(
            f"The order of {listing(stems, 4)} is not clear from their names. Name them all alike, "
            "as in rain_1995-01, or pick them in order as LAYERS."
        )
    _require_numbered_series(stems, notes)


def _require_numbered_series(stems: Sequence[str], notes: Notes) -> None:
    """Refuse names unless they differ only in a running number. Without one, only warn."""
    distinct_numbers = {tuple(map(int, _NUMBER.findall(stem))) for stem in stems}
    distinct_wordings = {_NUMBER.sub("", stem) for stem in stems}
    if len(distinct_numbers) == 1:
        notes.warn("The names have no dates or running numbers, so their order is alphabetical.")
    elif len(distinct_wordings) > 1 or len(distinct_numbers) < len(stems):
        raise TeleconnectError(
            f"The names {listing(stems, 6)} are not one numbered series. Keep one series in the "
            "folder, or pick the files in order as LAYERS."
        )
    elif _look_like_short_dates(stems):
        raise TeleconnectError(
            f"The numbers in {listing(stems, 4)} look like dates without a year of four digits, so "
            "their order is not clear. Name them as in rain_1995-01, or pick them in order as "
            "LAYERS."
        )


def _look_like_short_dates(stems: Sequence[str]) -> bool:
    """Tell whether the numbers are like 0195 or 01_95, which do not run on as a count does."""
    # A column has the first number of every name, or the second, and so on.
    columns = zip(*(_NUMBER.findall(stem) for stem in stems))
    varying = [column for column in columns if len(set(column)) > 1]
    digit_counts = [set(map(len, column)) for column in varying]
    if len(varying) > 1:
        return all(digits == {2} for digits in digit_counts) and len(set(varying)) > 1
    gaps = np.diff(sorted(map(int, varying[0])))
    return digit_counts[0] in ({4}, {6}, {8}) and bool(gaps.max() > _UNEVEN_GAPS * gaps.min())
