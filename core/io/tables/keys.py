"""Long tables, which hold several series one under another and tell them apart by a key."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby

from ...errors import TeleconnectError
from ...runtime import limits
from .numbers import is_blank, is_number

_SUFFIX = "(id|code|name|no|nr|num|number)?"
_SERIES = re.compile(
    r"(.*station|.*site|stn|sta|wmo|gauge|param|parameter|variable|element|id|key|series|region"
    rf"|location|zone|box|basin|division){_SUFFIX}"
)
_LABEL = re.compile(rf"(state)?{_SUFFIX}")  # which may also be a remark on each value
_PLACE = re.compile(
    r"lat|latitude|lon|long|longitude|elev|elevation|altitude|level|depth|member|ensemble"
)


def _word(title: str) -> str:
    return re.sub(r"[\W_]", "", re.split(r"[(\[]", title.lower())[0])


def is_key_title(title: str) -> bool:
    """Whether a title is that of a station, a variable or a place, and not of measurements."""
    word = _word(title)
    return bool(word) and any(kind.fullmatch(word) for kind in (_SERIES, _LABEL, _PLACE))


def rows_by_key(
    columns: Mapping[int, Sequence[str]],
    titles: Sequence[str],
    dates: Sequence[Hashable],
    lines: Sequence[int],
) -> dict[str, list[int]]:
    """The rows of each series, by its name. A table that has no key gives one, named ''.

    `columns` are those that could be keys, by their place among the `titles`.
    """
    chosen = _key_columns(columns, titles, dates)
    if not chosen:
        return {"": list(range(len(dates)))}
    names: dict[tuple[str, ...], str] = {}
    groups: dict[str, list[int]] = {}
    for row, cells in enumerate(zip(*(columns[column] for column in chosen))):
        if not all(cells):
            raise TeleconnectError(
                f"Line {lines[row]} does not say which series it belongs to. Fill in column "
                f"{chosen[cells.index('')] + 1} on every row."
            )
        if (key := tuple(map(_folded, cells))) not in names:
            name = "_".join(_label(titles[column], cell) for column, cell in zip(chosen, cells))
            names[key] = f"{name}_{len(names) + 1}" if name in groups else name
        groups.setdefault(names[key], []).append(row)
    limits.enforce(len(groups), limits.SERIES, "series", "Use a table with fewer of them.")
    return groups


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".")


def _label(title: str, cell: str) -> str:
    return f"{title}_{cell}" if is_number(cell) and _PLACE.fullmatch(_word(title)) else cell


def _are_names(cells: Sequence[str]) -> bool:
    """Text, or whole numbers that each fill one run of rows: not a series called 'Site'."""
    kinds = {cell for cell in set(cells) if not is_blank(cell)}
    if not any(map(is_number, kinds)):
        return bool(kinds)
    runs = [len(list(run)) for _, run in groupby(cells)]
    return len(runs) == len(kinds) and min(runs) > 1 and all(map(str.isalnum, kinds))


def _key_columns(
    columns: Mapping[int, Sequence[str]], titles: Sequence[str], dates: Sequence[Hashable]
) -> list[int]:
    def rank(column: int) -> int:
        sure = _SERIES.fullmatch(_word(titles[column])) and _are_names(columns[column])
        return 0 if sure else 2 - is_key_title(titles[column])

    chosen: list[int] = []
    keys: list[Hashable] = [()] * len(dates)
    for column in sorted(columns, key=rank):
        repeats = len(dates) - len(set(zip(keys, dates)))
        finer: list[Hashable] = [(key, _folded(c)) for key, c in zip(keys, columns[column])]
        solved = repeats - len(dates) + len(set(zip(finer, dates)))
        if not len(set(keys)) < len(set(finer)) <= len(dates) / 2:
            continue
        # Stations that follow one another are still not one series. But a column of remarks
        # must not hide a date that was entered twice.
        needed = max(2, len(dates) / 10) if rank(column) else 0
        if solved >= needed:
            chosen, keys = [*chosen, column], finer
    return chosen
