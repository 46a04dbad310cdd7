"""Reading text or rows of cells, in any accepted layout, as an index table."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...errors import TeleconnectError
from ...indices.table import IndexTable
from ...indices.yearly import Years
from ...names import distinct
from ...runtime import limits
from ...runtime.progress import SILENT, Progress, SideNote
from ...time.calendars import GREGORIAN, Date, date_exists
from ...time.intervals import Interval
from ...time.stamps import Stamps
from ...timeline import Timeline
from .. import missing as missing_values
from .bare_years import is_annual_summary
from .bookkeeping import log_left_out
from .by_date import read_by_date
from .by_year import read_by_year, refuse_years_across
from .cells import Row, split_rows, tidy_rows
from .coordinates import without_coordinates
from .grids import refuse_grids
from .identities import identify_series
from .layout import TextSeries, line_labels
from .month_names import Languages, translate_months
from .numbers import are_whole, decimal_mark, parse_numbers

# 'Missing value: -99.9' and 'NODATA = 9999'
_DECLARED_CODE = re.compile(
    r"(?:missing|no ?data|fill)[ _]?(?:values?|data|code)?(?: is| are)?[ :=]*([-+]?\d+(?:\.\d+)?)",
    re.IGNORECASE | re.ASCII,
)
_NOTE_ROWS = 30  # at either end of the file, in which a code may be declared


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
    r"""Read a table of one or more series.

    source: a file's text, or a sheet's rows.
    title: names the table in messages, and any series that has no title.
    missing: lists more missing-value codes. 'none' trusts only those that the file declares.
    dated: if false, the rows stay in their order and their dates are not read.
    stamp: which end of its interval a date marks.
    languages: gives the months' names in other languages than English.
    columns: the names of the series to read. All are read if there are none.

    >>> table = read_index("year;month;flow\n1982;2;0,7\n1982;1;0,4\n", "river")
    >>> table.names, table.timeline.dates[0].iso(), table.values.tolist()
    (['flow'], '1982-01-01', [[0.4], [0.7]])
    """
    try:
        rows = _prepared_rows(source, title, languages, progress)
        parts = read_by_year(rows, title)
        if not parts:
            parts = read_by_date(rows, title, dated)
        part_of_name = _parts_by_distinct_name(parts)
        names = list(part_of_name)
        limits.enforce(len(names), limits.SERIES, "series", "Use a table with fewer columns.")
        blocks = _parse_values(parts, _declared_codes(rows), progress)
        timeline, values = _on_one_timeline(parts, blocks, stamp)
    except TeleconnectError as error:
        raise type(error)(f"Table '{title}': {error}") from None

    left_out: dict[str, str] = {}
    for part in parts:
        left_out.update(part.left_out)
    log_left_out(title, left_out, progress)
    if any("\N{REPLACEMENT CHARACTER}" in name for name in names):
        progress.warn(
            SideNote(
                f"The text of '{title}' is not UTF-8, so the names of its series are garbled. "
                "Save it as 'CSV UTF-8'."
            )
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
    return identify_series(table, part_of_name, _notes(rows, parts), progress)


def without_codes(table: IndexTable, missing: str = "", progress: Progress = SILENT) -> IndexTable:
    """Put NaN where a series has a code in `missing`, or an undeclared code by the usual rule."""
    values = missing_values.without_codes(table.values, table.names, table.title, missing, progress)
    if np.isnan(values).all():
        raise TeleconnectError(f"Table '{table.title}': every value is missing. Check the file.")
    return replace(table, values=values)


def _prepared_rows(
    source: str | list[Row], title: str, languages: Callable[[], Languages], progress: Progress
) -> list[Row]:
    """Return tidy rows with English months, and refuse what no layout could read."""
    rows = split_rows(source, progress) if isinstance(source, str) else source
    rows = tidy_rows(rows)
    limits.enforce(len(rows), limits.TABLE_ROWS, "rows", "Use a shorter table.")
    refuse_grids(rows)
    rows = translate_months(rows, languages)
    rows = without_coordinates(rows, title, progress)
    refuse_years_across(rows)
    return rows


def _parts_by_distinct_name(parts: Sequence[TextSeries]) -> dict[str, TextSeries]:
    """Give every series a name that no other has, and return the part that it lies in."""
    names: list[str] = []
    part_of_series = []
    for part in parts:
        names += part.names
        part_of_series += [part] * len(part.names)
    return dict(zip(distinct(names, taken=["date"]), part_of_series))


def _declared_codes(rows: Sequence[Row]) -> list[str]:
    """Return the missing-value codes that the notes declare.

    A code is negative or has 99 in it, so 'missing 3 months' declares none.
    """
    outer_rows = [*rows[:_NOTE_ROWS], *rows[-_NOTE_ROWS:]]
    text = " ".join(row.joined for row in outer_rows)
    return [code for code in _DECLARED_CODE.findall(text) if code.startswith("-") or "99" in code]


def _parse_values(
    parts: Sequence[TextSeries], declared_codes: Sequence[str], progress: Progress
) -> list[np.ndarray]:
    """Return each part's values, (rows, series), with NaN for blanks and for declared codes."""
    all_columns = []
    for part in parts:
        all_columns += [(cells, part.lines) for cells in part.columns]
    mark = decimal_mark(all_columns)
    return [_part_values(part, declared_codes, mark, progress) for part in parts]


def _part_values(
    part: TextSeries, declared_codes: Sequence[str], mark: str, progress: Progress
) -> np.ndarray:
    columns = []
    for cells in part.columns:
        progress.check()
        columns.append(parse_numbers(cells, part.lines, mark))
    values = np.column_stack(columns)
    code_texts = [code.replace(",", ".") for code in (*declared_codes, *part.missing_codes)]
    codes = parse_numbers(code_texts, [part.lines[-1]] * len(code_texts))
    values[np.isin(values, codes)] = np.nan
    return values


def _on_one_timeline(
    parts: Sequence[TextSeries], blocks: Sequence[np.ndarray], stamp: str
) -> tuple[Timeline, np.ndarray]:
    """Return the dates of all parts in order, and the values on them, (dates, series)."""
    if not parts[0].dates:
        return Timeline.undated(len(blocks[0])), blocks[0]
    calendar = _find_calendar(parts)
    timelines = []
    orders = []
    for part in parts:
        stamps = Stamps(part.dates, calendar, part.intervals, centred=part.centred)
        timeline, order = stamps.timeline(line_labels(part.lines), stamp)
        timelines.append(timeline)
        orders.append(order)
    if len(parts) == 1:
        return timelines[0], blocks[0][orders[0]]

    # Each part's timeline has one date for a month, on whichever day the part stamps it.
    all_dates: set[Date] = set()
    interval_of: dict[Date, Interval] = {}
    for timeline in timelines:
        all_dates.update(timeline.dates)
        interval_of.update(zip(timeline.dates, timeline.stated_intervals))
    dates = sorted(all_dates)
    row_of = {date: row for row, date in enumerate(dates)}
    padded_blocks = []
    for block, timeline, order in zip(blocks, timelines, orders):
        values = np.full((len(dates), block.shape[1]), np.nan)
        rows = [row_of[date] for date in timeline.dates]
        values[rows] = block[order]
        padded_blocks.append(values)

    intervals = [interval_of[date] for date in dates] if len(interval_of) == len(dates) else []
    union = Timeline.of(dates, calendar, None, intervals)
    may_start = any(timeline.may_start for timeline in timelines)
    return replace(union, may_start=may_start), np.hstack(padded_blocks)


def _find_calendar(parts: Sequence[TextSeries]) -> str:
    """Return a model's calendar if the table keeps having days that real years lack.

    A single such day, as one 30 February, is a fault.
    """
    dates: list[Date] = []
    lines: list[int] = []
    for part in parts:
        dates += part.dates
        lines += part.lines
    unreal_rows = [row for row, date in enumerate(dates) if not date_exists(date, GREGORIAN)]
    if not unreal_rows:
        return GREGORIAN
    if len(unreal_rows) > 1:
        for calendar in ("360_day", "all_leap"):
            if all(date_exists(date, calendar) for date in dates):
                return calendar
    row = unreal_rows[0]
    raise TeleconnectError(f"{dates[row].iso()} in line {lines[row]} does not exist. Correct it.")


def _years(part: TextSeries, timeline: Timeline, title: str) -> Years | None:
    """Describe the years of a table whose dates do not tell which months they stand for."""
    if timeline.step.name != "year" or any(date.month != 1 for date in timeline.dates):
        return None
    form = part.year_form
    if not form and timeline.has_unknown_months:
        form = "january"
    return Years.from_heading(form, part.heading, title) if form else None


def _may_be_months(table: IndexTable) -> bool:
    """Return whether a yearly table has twelve unknown series, and perhaps their mean or sum.

    Months in a language that we do not know cannot be told from twelve stations.
    """
    if not table.years or table.years.form == "january":
        return False
    if any(identity.index for identity in table.identities.values()):
        return False
    if len(table.names) != 13:
        return len(table.names) == 12
    precision = 1.0 if are_whole(table.values) else 0.1
    return is_annual_summary(table.values[:, :12], table.values[:, 12], precision)


def _notes(rows: Sequence[Row], parts: Sequence[TextSeries]) -> list[str]:
    """Return the lines of text above and below the values."""
    first_line = min(min(part.lines) for part in parts)
    last_line = max(max(part.lines) for part in parts)
    return [row.joined for row in rows if not first_line <= row.line <= last_line]
