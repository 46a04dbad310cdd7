"""From rows of cells, in any accepted layout, to an index table."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..dates.calendars import GREGORIAN, Date, exists
from ..dates.stamps import Stamps
from ..errors import TeleconnectError, listing
from ..formats.names import distinct
from ..runtime import limits
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .by_date import read_by_date
from .by_year import read_by_year
from .cells import Row, split_rows, tidy
from .layout import TextSeries
from .numbers import decimal_mark, is_number, missing_codes, parse_numbers
from .table import IndexTable

_DECLARED = re.compile(
    r"(?:missing|no ?data|fill)[ _]?(?:values?|data|code)?(?: is| are)?[ :=]*([-+]?\d+(?:\.\d+)?)",
    re.IGNORECASE | re.ASCII,
)


def read_index(
    source: str | list[Row],
    title: str,
    missing: str = "",
    dated: bool = True,
    progress: Progress = SILENT,
) -> IndexTable:
    """Read a file's text, or a sheet's rows.

    `missing` lists more missing-value codes; 'none' trusts only those that the file declares.
    With `dated` false the rows stay in their order and their dates are not read.
    """
    try:
        rows = tidy(split_rows(source, progress) if isinstance(source, str) else source)
        limits.enforce(len(rows), limits.TABLE_ROWS, "rows", "Use a shorter table.")
        parts = read_by_year(rows, title) or [read_by_date(rows, title, dated)]
        names = distinct((name for part in parts for name in part.names), taken=["date"])
        limits.enforce(len(names), limits.SERIES, "series", "Use a table with fewer columns.")
        notes = " ".join(" ".join(row.cells) for row in (*rows[:30], *rows[-30:]))
        codes = [code for code in _DECLARED.findall(notes) if re.search(r"^-|99", code)]
        blocks = [_values(part, codes, missing, title, progress) for part in parts]
        timeline, values = _on_one_timeline(parts, blocks)
    except TeleconnectError as error:
        raise type(error)(f"Table '{title}': {error}") from None
    if np.isnan(values).all():
        raise TeleconnectError(f"Table '{title}': every value is missing. Check the file.")
    return IndexTable(title, timeline, names, values)


def _values(
    part: TextSeries, declared: Sequence[str], missing: str, title: str, progress: Progress
) -> np.ndarray:
    guess = missing.strip().lower() != "none"
    given = re.findall(r"[^;\s]+", re.sub(r",(?=\s|-)", " ", missing)) if guess else []
    if not all(is_number(code) for code in given):
        raise TeleconnectError(f"`missing` is '{missing}'. Give numbers, as in -99.9; -9999")
    texts = [code.replace(",", ".") for code in (*declared, *part.codes, *given)]
    stated = parse_numbers(texts, [part.lines[-1]] * len(texts))
    mark = decimal_mark(part.columns, part.lines)
    columns, found = [], set()
    for cells in part.columns:
        progress.check()
        column = parse_numbers(cells, part.lines, mark)
        column[np.isin(column, stated)] = np.nan
        codes = missing_codes(column) if guess else []
        column[np.isin(column, codes)] = np.nan
        columns.append(column)
        found.update(codes)
    if found:
        progress.log(f"{title}: taken as missing: {listing(f'{c:g}' for c in sorted(found))}.")
    return np.column_stack(columns)


def _on_one_timeline(
    parts: Sequence[TextSeries], blocks: Sequence[np.ndarray]
) -> tuple[Timeline, np.ndarray]:
    if not parts[0].dates:
        return Timeline.undated(len(blocks[0])), blocks[0]
    for part in parts:
        timeline, order = Stamps(part.dates, _calendar(part)).timeline(
            [f"line {line}" for line in part.lines]
        )
    if len(parts) == 1:
        return timeline, blocks[0][order]
    dates = sorted({date for part in parts for date in part.dates})
    row_of = {date: row for row, date in enumerate(dates)}
    values = np.full((len(dates), len(parts)), np.nan)
    for column, (part, block) in enumerate(zip(parts, blocks)):
        values[[row_of[date] for date in part.dates], column] = block[:, 0]
    return Timeline.of(dates), values


def _calendar(part: TextSeries) -> str:
    """A model's calendar, if the table keeps having days that real years lack."""
    unreal: list[tuple[Date, int]] = [
        (date, line) for date, line in zip(part.dates, part.lines) if not exists(date, GREGORIAN)
    ]
    if not unreal:
        return GREGORIAN
    for calendar in ("360_day", "all_leap"):
        if len(unreal) > 1 and all(exists(date, calendar) for date in part.dates):
            return calendar
    raise TeleconnectError(
        f"{unreal[0][0].iso()} in line {unreal[0][1]} does not exist. Correct it."
    )
