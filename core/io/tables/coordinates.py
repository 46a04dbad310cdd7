"""Rows under a table's titles that give each station's latitude, longitude or height.

STN   Lodwar  Kisumu
LAT   3.12    -0.10
LON   35.62   34.75
1982  212     1310
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import TeleconnectError
from ...runtime.progress import Progress
from .cells import Row
from .date_titles import is_about_time
from .keys import is_key_title
from .layout import has_digit, year_of
from .numbers import is_blank, is_number

_COORDINATE_LABEL = re.compile(
    r"(lat(itude?)?|lon(g|gitude?)?|elev(ation)?|alt(itude?)?|height|[xyz])\W*([(\[].*)?",
    re.IGNORECASE,
)
_SEARCHED_ROWS = 30


def without_coordinates(rows: list[Row], title: str, progress: Progress) -> list[Row]:
    """Drop the rows of coordinates, if there are two or more, and log it."""
    places = [
        place
        for place, row in enumerate(rows[:_SEARCHED_ROWS])
        if _COORDINATE_LABEL.fullmatch(row.cells[0]) and _is_labelled_numbers(row)
    ]
    labels = [rows[place].cells[0] for place in places]
    if len(labels) < 2:
        return rows
    # A label that repeats is the key of a long table, such as a station called X.
    later_labels = {row.cells[0] for row in rows[_SEARCHED_ROWS:]}
    if len(set(labels)) < len(labels) or later_labels.intersection(labels):
        return rows
    quoted = ", ".join(f"'{label}'" for label in labels)
    progress.log(f"{title}: the rows {quoted} hold coordinates, which are not used.")

    rows = list(rows)
    header_place = places[0] - 1
    if header_place >= 0:
        rows[header_place] = _without_row_label(rows[header_place], rows[-1])
    return [row for place, row in enumerate(rows) if place not in places]


def refuse_numbers_as_titles(rows_above: Sequence[Row]) -> None:
    """Refuse such rows under unknown labels, since the last would be taken for the titles.

    Station  Lodwar  Kisumu
    Breite   3.12    -0.10
    """
    if len(rows_above) < 2:
        return
    previous, last = rows_above[-2:]
    label = last.cells[0]
    if not label or is_about_time(label) or not _is_labelled_numbers(last):
        return
    if len(last.cells) > 2 and len(previous.cells) == len(last.cells):
        raise TeleconnectError(
            f"Line {last.line} ('{label}') has numbers where the columns' titles should "
            "be, perhaps the stations' coordinates. Keep one row of titles above the values."
        )


def _is_labelled_numbers(row: Row) -> bool:
    filled = [cell for cell in row.cells[1:] if not is_blank(cell)]
    return bool(filled) and all(map(is_number, filled)) and not has_digit(row.cells[0])


def _without_row_label(header: Row, data_row: Row) -> Row:
    """Replace a first title such as STN, which labels its row and not the dates beneath it."""
    if len(header.cells) < 2 or not is_key_title(header.cells[0]):
        return header
    first_title = "year" if year_of(data_row.cells[0]) else ""
    return Row(header.line, [first_title, *header.cells[1:]])
