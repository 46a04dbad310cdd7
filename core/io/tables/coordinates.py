"""Rows under a table's titles that give each station's latitude, longitude or height."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import TeleconnectError
from ...runtime.progress import Progress
from .cells import Row
from .keys import is_key_title
from .layout import year_of
from .numbers import is_blank, is_number
from .roles import is_about_time

_COORDINATE = re.compile(
    r"(lat(itude?)?|lon(g|gitude?)?|elev(ation)?|alt(itude?)?|height|[xyz])\W*([(\[].*)?",
    re.IGNORECASE,
)
_TOP = 30  # rows, among which they are


def _is_labelled_numbers(row: Row) -> bool:
    cells = [cell for cell in row.cells[1:] if not is_blank(cell)]
    return bool(cells) and all(map(is_number, cells)) and not re.search(r"\d", row.cells[0])


def without_coordinates(rows: list[Row], title: str, progress: Progress) -> list[Row]:
    """The rows less those of coordinates. The word above their labels, as STN, is no title."""
    places = [
        place
        for place, row in enumerate(rows[:_TOP])
        if _COORDINATE.fullmatch(row.cells[0]) and _is_labelled_numbers(row)
    ]
    labels = [rows[place].cells[0] for place in places]
    # A label that repeats is the key of a long table, such as a station called X.
    later_labels = {row.cells[0] for row in rows[_TOP:]}
    if len(labels) < 2 or len(set(labels)) < len(labels) or later_labels & set(labels):
        return rows
    quoted = ", ".join(f"'{label}'" for label in labels)
    progress.log(f"{title}: the rows {quoted} hold coordinates, which are not used.")
    rows = list(rows)
    header = rows[places[0] - 1]
    if places[0] and is_key_title(header.cells[0]) and len(header.cells) > 1:
        first_title = "year" if year_of(rows[-1].cells[0]) else ""
        rows[places[0] - 1] = Row(header.line, [first_title, *header.cells[1:]])
    return [row for place, row in enumerate(rows) if place not in places]


def refuse_numbers_as_titles(above: Sequence[Row]) -> None:
    """For rows about the stations under other labels: the last would be taken for the titles."""
    if len(above) < 2:
        return
    last = above[-1]
    labelled = last.cells[0] and not is_about_time(last.cells[0]) and _is_labelled_numbers(last)
    if labelled and len(last.cells) > 2 and len(above[-2].cells) == len(last.cells):
        raise TeleconnectError(
            f"Line {last.line} ('{last.cells[0]}') has numbers where the columns' titles should "
            "be, perhaps the stations' coordinates. Keep one row of titles above the values."
        )
