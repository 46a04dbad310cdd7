"""The titles of a table's columns. Where they are in doubt there are none, never wrong ones."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...names import unmarked
from .cells import Row, padded
from .date_titles import is_about_time, role_of
from .spaced_titles import (
    MISSING_VALUE_REMARK,
    NOTE,
    count_date_columns,
    end_of_date,
    indent_of,
    likeliest_split,
    needs_splitting,
    possible_splits,
    spaced_titles,
)

# A definition after a title, from '(=' on.
_DEFINITION = re.compile(r"\(=.*")


def is_header(row: Row, width: int) -> bool:
    """Return whether a row names a part of the date, as the header of `width` columns would."""
    words = likeliest_split(row) if needs_splitting(row) else row.cells
    if len(words) < min(width, 2):
        return False
    return any(role_of(word.lstrip("#")) for word in words)


def column_titles(
    rows_above: Sequence[Row], data_row: Row, kinds: Sequence[str], roles: Mapping[int, str]
) -> list[str]:
    """Find the titles in the rows above the data. There may be fewer titles than columns.

    data_row: the first row of data.
    kinds: what each column typically holds.
    roles: the columns whose cells look like a part of the date.
    """
    width = len(kinds)
    date_width = count_date_columns(roles)
    # A word such as 'date' on a row of its own is passed over, unless there is nothing else.
    rows = [row for row in rows_above if len(row.cells) > 1 or not role_of(row.cells[0])]
    if not rows:
        rows = list(rows_above)
    if len(rows) > 1:
        titles = _titles_of_two_rows(rows[-2], rows[-1], width, date_width)
        if titles:
            return titles

    for place in _places_to_try(rows, width, date_width):
        if needs_splitting(rows[place]):
            titles = spaced_titles(rows[place], data_row, kinds, roles)
        else:
            titles = _delimited_titles(rows[place], width, roles)
        if not titles:
            continue
        titles = list(map(_cleaned, titles))
        if place == 0:
            return titles
        return _with_group_names(titles, rows[place - 1], data_row, date_width)
    return []


def series_names(titles: Sequence[str]) -> list[str]:
    """Name the series. A title that repeats takes the unique title before it as a prefix.

    >>> series_names(["NINO3", "ANOM", "NINO4", "ANOM"])
    ['NINO3', 'NINO3_ANOM', 'NINO4', 'NINO4_ANOM']
    """
    counts = Counter(titles)
    prefixes = _forward_filled([title if counts[title] == 1 else "" for title in titles])
    still_repeats = len(set(zip(prefixes, titles))) < len(titles)
    if still_repeats or counts[titles[0]] > 1 or "" in counts:
        return list(titles)
    return [
        title if title == prefix else f"{prefix}_{title}" for prefix, title in zip(prefixes, titles)
    ]


def _places_to_try(rows: Sequence[Row], width: int, date_width: int) -> list[int]:
    """Return the place of the last row that names a part of the date, and that of the last row."""
    if not rows:
        return []
    headers = [place for place, row in enumerate(rows) if is_header(row, width)]
    if headers and headers[-1] - 1 in headers:
        cells_over_date = rows[headers[-1]].cells[:date_width]
        if not any(map(role_of, cells_over_date)):
            headers.pop()  # a row of units, whose mm is no month
    return [*headers[-1:], len(rows) - 1]


def _cleaned(title: str) -> str:
    title = MISSING_VALUE_REMARK.sub("", title)
    title = _DEFINITION.sub("", title)
    return unmarked(title)


def _delimited_titles(row: Row, width: int, roles: Mapping[int, str]) -> list[str]:
    """Take a row's cells as titles, unless it is a note."""
    titles = list(row.cells)
    if row.is_comment:
        titles[0] = titles[0].lstrip("# ")
        titles = [title for title in titles if title]
        if roles and not any(map(is_about_time, titles)):
            return []
    if len(titles) < min(width, 2):
        return []
    names_date = any(map(role_of, titles))
    if not names_date and NOTE.search(titles[0]):
        return []
    if len(titles) == width - 1 and (roles.get(0) == "position" or not names_date):
        return ["", *titles]  # R leaves the column of row names without a title
    return titles


def _forward_filled(titles: Sequence[str]) -> list[str]:
    """Give each empty title the one before it."""
    filled = list(titles)
    for place in range(1, len(filled)):
        if not filled[place]:
            filled[place] = filled[place - 1]
    return filled


def _titles_of_two_rows(upper: Row, lower: Row, width: int, date_width: int) -> list[str]:
    """Join two delimited rows, where each upper title spans several lower ones; else none.

        date,BoxA,,BoxB,
        ,SST,Wind,SST,Wind

    These give date, BoxA_SST, BoxA_Wind, BoxB_SST and BoxB_Wind.
    """
    if needs_splitting(upper) or needs_splitting(lower):
        return []
    if len(lower.cells) != width or date_width >= width:
        return []
    groups = _forward_filled(padded(upper.cells, width)[date_width:width])
    members = lower.cells[date_width:]
    titles = [f"{group}_{member}" for group, member in zip(groups, members)]
    if not groups[0] or _has_repeats(titles):
        return []
    if not (_has_repeats(groups) and _has_repeats(members)):
        return []
    date_titles = [
        upper_title if role_of(upper_title) else lower_title
        for upper_title, lower_title in zip(upper.cells[:date_width], lower.cells)
    ]
    return date_titles + titles


def _has_repeats(titles: Sequence[str]) -> bool:
    return len(set(titles)) < len(titles)


def _with_group_names(titles: list[str], upper: Row, data_row: Row, date_width: int) -> list[str]:
    """Prefix titles that come round again with the name that stands over their round.

                 Nino3      Nino4
        Week     SST SSTA   SST SSTA

    These give Week, Nino3_SST, Nino3_SSTA, Nino4_SST and Nino4_SSTA.
    """
    series_titles = titles[date_width:]
    if not upper.spaced or not _has_repeats(series_titles):
        return titles
    members = series_titles[: len(set(series_titles))]
    group_count = len(series_titles) // len(members)
    if series_titles != members * group_count:
        return titles

    starts_over_values = indent_of(upper) >= end_of_date(data_row, date_width)
    for words in possible_splits(upper):
        groups = [word for word in words if not is_about_time(word)]
        is_aligned = starts_over_values or is_about_time(words[0])
        if is_aligned and len(groups) == group_count:
            prefixed = titles[:date_width]
            for group in groups:
                prefixed += [f"{group}_{member}" for member in members]
            return prefixed
    return titles
