"""From rows of cells, in any accepted layout, to an index table."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...errors import TeleconnectError
from ...indices.table import IndexTable
from ...runtime import limits
from ...runtime.progress import SILENT, Progress
from ...time.calendars import GREGORIAN, date_exists
from ...time.stamps import Stamps
from ...timeline import Timeline
from .. import missing as missing_values
from ..names import distinct
from .bare_years import sums_up
from .bookkeeping import log_left_out
from .by_date import read_by_date
from .by_year import read_by_year, refuse_years_across
from .cells import Row, split_rows, tidy
from .coordinates import without_coordinates
from .grids import refuse_grids
from .identities import identified
from .layout import TextSeries
from .month_names import Languages, in_english
from .numbers import are_whole, decimal_mark, parse_numbers
from .yearly import Years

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
    stamp: str = "auto",
    languages: Callable[[], Languages] = Languages,
    columns: Sequence[str] = (),
) -> IndexTable:
    """Read a file's text, or a sheet's rows.

    `missing` lists more missing-value codes; 'none' trusts only those that the file declares.
    With `dated` false the rows stay in their order and their dates are not read.
    `stamp` says which end of its interval a date marks. `languages` gives the months' names in
    other languages than English. `columns` picks some of the series.
    """
    try:
        rows = tidy(split_rows(source, progress) if isinstance(source, str) else source)
        limits.enforce(len(rows), limits.TABLE_ROWS, "rows", "Use a shorter table.")
        refuse_grids(rows)
        rows = without_coordinates(in_english(rows, languages), title, progress)
        refuse_years_across(rows)
        parts = read_by_year(rows, title) or read_by_date(rows, title, dated)
        names = distinct((name for part in parts for name in part.names), taken=["date"])
        limits.enforce(len(names), limits.SERIES, "series", "Use a table with fewer columns.")
        notes = " ".join(" ".join(row.cells) for row in (*rows[:30], *rows[-30:]))
        codes = [code for code in _DECLARED.findall(notes) if re.search(r"^-|99", code)]
        mark = decimal_mark([(cells, part.lines) for part in parts for cells in part.columns])
        blocks = [_values(part, codes, mark, progress) for part in parts]
        timeline, values = _on_one_timeline(parts, blocks, stamp)
    except TeleconnectError as error:
        raise type(error)(f"Table '{title}': {error}") from None
    left_out = {name: reason for part in parts for name, reason in part.left_out.items()}
    log_left_out(title, left_out, progress)
    if any("\N{REPLACEMENT CHARACTER}" in name for name in names):
        progress.warn(
            f"The text of '{title}' is not UTF-8, so the names of its series are garbled. Save it "
            "as 'CSV UTF-8'."
        )
    table = IndexTable(title, timeline, names, values, _years(parts[0], timeline, title))
    if not columns and _may_be_months(table):
        progress.warn(
            f"'{title}' has a row for each year, and its columns '{names[0]}' to '{names[11]}' are "
            "read as 12 separate yearly series, such as stations. If they are months, title them "
            "Jan to Dec and run again."
        )
    # Columns are chosen first, so that a doubtful value in another cannot stop the run.
    table = table.pick(columns) if columns else table.in_named_season()
    table = without_codes(table, missing, progress)
    part_of = dict(zip(names, (part for part in parts for _ in part.names)))
    return identified(table, part_of, _notes(rows, parts), progress)


def _may_be_months(table: IndexTable) -> bool:
    """Whether a yearly table has twelve unknown series, perhaps with their mean or sum after them.

    Months in a language that we do not know cannot be told from twelve stations.
    """
    if not table.years or table.years.form == "january":
        return False
    if any(identity.index for identity in table.identities.values()):
        return False
    if len(table.names) == 13:
        last_digit = 1.0 if are_whole(table.values[~np.isnan(table.values)]) else 0.1
        return sums_up(table.values[:, :12], table.values[:, 12], last_digit)
    return len(table.names) == 12


def _notes(rows: Sequence[Row], parts: Sequence[TextSeries]) -> list[str]:
    """The lines of text above and below the values."""
    first = min(min(part.lines) for part in parts)
    last = max(max(part.lines) for part in parts)
    return [" ".join(row.cells) for row in rows if not first <= row.line <= last]


def _years(part: TextSeries, timeline: Timeline, title: str) -> Years | None:
    januaries = timeline.step.name == "year" and all(date.month == 1 for date in timeline.dates)
    form = part.year_form or "january" * timeline.has_unknown_months
    return Years.under(form, part.heading, title) if januaries and form else None


def without_codes(table: IndexTable, missing: str = "", progress: Progress = SILENT) -> IndexTable:
    """Empty where a series has one of `missing`, or an undeclared code by the rule of `fills`."""
    values = missing_values.without_codes(table.values, table.names, table.title, missing, progress)
    if np.isnan(values).all():
        raise TeleconnectError(f"Table '{table.title}': every value is missing. Check the file.")
    return replace(table, values=values)


def _codes(texts: Sequence[str], line: int) -> np.ndarray:
    return parse_numbers([text.replace(",", ".") for text in texts], [line] * len(texts))


def _values(part: TextSeries, declared: Sequence[str], mark: str, progress: Progress) -> np.ndarray:
    columns = []
    for cells in part.columns:
        progress.check()
        columns.append(parse_numbers(cells, part.lines, mark))
    values = np.column_stack(columns)
    values[np.isin(values, _codes([*declared, *part.codes], part.lines[-1]))] = np.nan
    return values


def _on_one_timeline(
    parts: Sequence[TextSeries], blocks: Sequence[np.ndarray], stamp: str
) -> tuple[Timeline, np.ndarray]:
    if not parts[0].dates:
        return Timeline.undated(len(blocks[0])), blocks[0]
    calendar = _calendar(parts)
    ordered = [
        Stamps(part.dates, calendar, part.intervals, centred=part.centred).timeline(
            [f"line {line}" for line in part.lines], stamp
        )
        for part in parts
    ]
    if len(parts) == 1:
        return ordered[0][0], blocks[0][ordered[0][1]]
    # Each part's own timeline has one date for a month, on whichever day the part stamps it.
    dates = sorted({date for timeline, _ in ordered for date in timeline.dates})
    row_of = {date: row for row, date in enumerate(dates)}
    spread = [np.full((len(dates), block.shape[1]), np.nan) for block in blocks]
    for values, block, (timeline, order) in zip(spread, blocks, ordered):
        values[[row_of[date] for date in timeline.dates]] = block[order]
    stated = {date: one for own, _ in ordered for date, one in zip(own.dates, own.stated_intervals)}
    intervals = [stated[date] for date in dates] if len(stated) == len(dates) else []
    whole = Timeline.of(dates, calendar, None, intervals)
    return replace(whole, may_start=any(own.may_start for own, _ in ordered)), np.hstack(spread)


def _calendar(parts: Sequence[TextSeries]) -> str:
    """A model's calendar, if the table keeps having days that real years lack."""
    stamps = [stamp for part in parts for stamp in zip(part.dates, part.lines)]
    unreal = [(date, line) for date, line in stamps if not date_exists(date, GREGORIAN)]
    if not unreal:
        return GREGORIAN
    for calendar in ("360_day", "all_leap"):
        if len(unreal) > 1 and all(date_exists(date, calendar) for date, _ in stamps):
            return calendar
    raise TeleconnectError(
        f"{unreal[0][0].iso()} in line {unreal[0][1]} does not exist. Correct it."
    )
