"""Long tables, which hold several series one under another and tell them apart by a key.

    station  date     rain
    Lodwar   1982-01  3.1
    Kisumu   1982-01  61.0

The key may take several columns, such as a station and a variable.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby

from ...errors import TeleconnectError
from ...runtime import limits
from .layout import bare_title
from .numbers import is_blank, is_number

_SUFFIX = "(id|code|name|no|nr|num|number)?"
_SERIES_TITLE = re.compile(
    r"(.*station|.*site|stn|sta|wmo|gauge|param|parameter|variable|element|id|key|series|region"
    rf"|location|zone|box|basin|division){_SUFFIX}"
)
_LABEL_TITLE = re.compile(rf"(state)?{_SUFFIX}")  # it may also head a remark on each value
_POSITION_TITLE = re.compile(
    r"lat|latitude|lon|long|longitude|elev|elevation|altitude|level|depth|member|ensemble"
)
_PUNCTUATION = re.compile(r"[\W_]")

# How likely a column is to be a key. The likeliest are tried first.
_CERTAIN = 0
_TITLED_AS_KEY = 1
_POSSIBLE = 2


def is_key_title(title: str) -> bool:
    """Return whether a title is that of a station, a variable or a place, not of measurements.

    >>> [is_key_title(title) for title in ("Station ID", "Elev (m)", "Rain")]
    [True, True, False]
    """
    word = _title_word(title)
    if not word:
        return False
    patterns = (_SERIES_TITLE, _LABEL_TITLE, _POSITION_TITLE)
    return any(pattern.fullmatch(word) for pattern in patterns)


def rows_by_key(
    candidates: Mapping[int, Sequence[str]],
    titles: Sequence[str],
    dates: Sequence[Hashable],
    lines: Sequence[int],
) -> dict[str, list[int]]:
    """Return the rows of each series, by its name. A table with no key has one, named ''.

    candidates: the cells of the columns that could be keys, by their place among the `titles`.

    >>> rows_by_key({0: ["A", "B", "a", "B"]}, ["station"], [1982, 1982, 1983, 1983], range(4))
    {'A': [0, 2], 'B': [1, 3]}
    """
    key_columns = _choose_key_columns(candidates, titles, dates)
    if not key_columns:
        return {"": list(range(len(dates)))}

    key_titles = [titles[column] for column in key_columns]
    key_cells = [candidates[column] for column in key_columns]
    name_of_key: dict[tuple[str, ...], str] = {}
    groups: dict[str, list[int]] = {}
    for row, cells in enumerate(zip(*key_cells)):
        if not all(cells):
            empty_column = key_columns[cells.index("")]
            raise TeleconnectError(
                f"Line {lines[row]} does not say which series it belongs to. Fill in column "
                f"{empty_column + 1} on every row."
            )
        key = tuple(map(_comparable, cells))
        if key not in name_of_key:
            name = "_".join(map(_name_part, key_titles, cells))
            if name in groups:
                name = f"{name}_{len(name_of_key) + 1}"
            name_of_key[key] = name
        groups.setdefault(name_of_key[key], []).append(row)
    limits.enforce(len(groups), limits.SERIES, "series", "Use a table with fewer of them.")
    return groups


def _title_word(title: str) -> str:
    """Reduce a title such as 'Station ID (WMO)' to 'stationid'."""
    return _PUNCTUATION.sub("", bare_title(title))


def _comparable(cell: str) -> str:
    """Return a form of a key that ignores letter case and a final full stop."""
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".")


def _name_part(title: str, cell: str) -> str:
    """Return what a key's cell adds to the name of its series, such as Lodwar or level_850."""
    if is_number(cell) and _POSITION_TITLE.fullmatch(_title_word(title)):
        return f"{title}_{cell}"
    return cell


def _are_names(cells: Sequence[str]) -> bool:
    """Return whether cells are text, or whole numbers that each fill one run of rows.

    The measurements of a series that is called 'Site' are neither.
    """
    distinct_cells = {cell for cell in set(cells) if not is_blank(cell)}
    if not any(map(is_number, distinct_cells)):
        return bool(distinct_cells)
    run_lengths = [len(list(run)) for _, run in groupby(cells)]
    one_run_each = len(run_lengths) == len(distinct_cells) and min(run_lengths) > 1
    return one_run_each and all(map(str.isalnum, distinct_cells))


def _key_rank(title: str, cells: Sequence[str]) -> int:
    if _SERIES_TITLE.fullmatch(_title_word(title)) and _are_names(cells):
        return _CERTAIN
    return _TITLED_AS_KEY if is_key_title(title) else _POSSIBLE


def _choose_key_columns(
    candidates: Mapping[int, Sequence[str]], titles: Sequence[str], dates: Sequence[Hashable]
) -> list[int]:
    """Add columns to the key one at a time, where they split the rows into more series.

    A column that is certainly a key needs no more: stations that follow one another in time are
    still not one series. Any other must also tell apart the repeated dates of a tenth of the rows,
    so that a column of remarks does not hide a date that was entered twice.
    """
    ranks = {column: _key_rank(titles[column], cells) for column, cells in candidates.items()}
    row_count = len(dates)
    key_columns = []
    keys: list[Hashable] = [()] * row_count
    for column in sorted(ranks, key=lambda column: ranks[column]):
        finer_keys: list[Hashable] = list(zip(keys, map(_comparable, candidates[column])))
        series_count = len(set(finer_keys))
        if series_count <= len(set(keys)) or series_count > row_count / 2:
            continue
        distinct_before = len(set(zip(keys, dates)))
        distinct_after = len(set(zip(finer_keys, dates)))
        resolved_repeats = distinct_after - distinct_before
        if ranks[column] == _CERTAIN or resolved_repeats >= max(2, row_count / 10):
            key_columns.append(column)
            keys = finer_keys
    return key_columns
