"""Finding the months in rows of a year and its values that have no titles above them.

    1950  2024
    1950  -1.53  -1.34  ...  -0.80
    1951  -0.82  -0.54  ...   0.81

The first line, with the first and the last year, is how NOAA PSL's files begin. Others lack it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...errors import TeleconnectError
from ..missing import without_codes
from .cells import Row
from .date_titles import role_of
from .layout import year_of
from .month_columns import YearColumns, has_year, is_run_of_years, twelve_columns_from
from .numbers import decimal_mark, is_blank, is_number, parse_numbers

_PROSE_WORDS = {"the", "of", "and", "from", "for", "in", "to", "with"}
# For a mean that weights the months by their days, in standard deviations of the months.
_DAY_WEIGHTING_ALLOWANCE = 0.03


def columns_without_header(rows: Sequence[Row]) -> YearColumns | None:
    """Find a year and twelve months in each row, perhaps after a key; None in other tables."""
    is_psl_file = any(map(_opens_psl_file, rows[:3], rows[1:4]))
    for year_column in (0, 1):
        year_rows = [
            row for row in rows if len(row.cells) > year_column + 12 and has_year(row, year_column)
        ]
        years = [row.cell(year_column) for row in year_rows]
        if not year_rows or not (any(map(year_of, years)) or is_run_of_years(years)):
            continue
        width = _usual_width(year_rows)
        full_rows = [row for row in year_rows if len(row.cells) == width]
        if not is_psl_file:
            rows_above = rows[: rows.index(year_rows[0])]
            has_header = any(_titles_columns(row, width) for row in rows_above[-2:])
            if has_header or not _is_table_of_years(full_rows, year_column, rows):
                continue
        january = _january_column(full_rows, year_column)
        if january is not None:
            return YearColumns(year_column, twelve_columns_from(january), [""] * width)
    if is_psl_file:
        return YearColumns(0, twelve_columns_from(1), [""] * 13)
    return None


def is_annual_summary(months: np.ndarray, annual: np.ndarray, precision: float) -> bool:
    """Return whether `annual` is the mean or the sum of the months in over 3/4 of complete years.

    months: (years, 12). annual: (years,).
    precision: the unit of the last digit that is written, by which the means may differ.
    """
    complete = ~np.isnan(months.sum(axis=1) + annual)
    months = months[complete]
    annual = annual[complete]
    tolerance = precision + _DAY_WEIGHTING_ALLOWANCE * months.std(axis=1)
    means = months.mean(axis=1)
    for divisor in (1, 12):
        agrees = np.abs(means - annual / divisor) <= tolerance
        if 4 * agrees.sum() > 3 * len(annual):
            return True
    return False


def _opens_psl_file(row: Row, next_row: Row) -> bool:
    is_two_years = len(row.cells) == 2 and all(map(year_of, row.cells))
    return is_two_years and len(next_row.cells) > 9 and year_of(next_row.cells[0]) is not None


def _usual_width(rows: Sequence[Row]) -> int:
    """Return the greatest width that over a third of the rows have, or else the greatest."""
    counts = Counter(len(row.cells) for row in rows)
    common_widths = [width for width, count in counts.items() if 3 * count > len(rows)]
    return max(common_widths, default=max(counts))


def _titles_columns(row: Row, width: int) -> bool:
    """Return whether a row is a header, which means that its columns are not months."""
    words = row.cells if len(row.cells) > 1 else row.cells[0].split()
    words = [words[0].lstrip("#"), *words[1:]]
    words = [word for word in words if word]
    if len(words) < width - 1 or is_number(words[0]) or _PROSE_WORDS.intersection(words):
        return False
    if role_of(words[0]):
        return True
    return len(words) <= width and not row.is_comment


def _is_table_of_years(year_rows: Sequence[Row], year_column: int, all_rows: Sequence[Row]) -> bool:
    """Return whether rows are a table's years, and not its months or a few stray rows."""
    keys_and_years = {tuple(row.cells[: year_column + 1]) for row in year_rows}
    if 2 * len(keys_and_years) <= len(year_rows):
        return False
    if year_column > 0:  # what stands before the year must repeat, as a key does
        keys = {row.cells[0] for row in year_rows}
        if len(keys) > len(year_rows) / 2:
            return False
    data_row_count = sum(
        len(row.cells) > 1 and is_number(row.cell(year_column)) for row in all_rows
    )
    return 4 * len(year_rows) > data_row_count


def _january_column(rows: Sequence[Row], year_column: int) -> int | None:
    """Return January's column in rows of one width, which have 12 or more cells after the year.

    More than 12 values are months only if one of the others is their mean or their sum. That may
    stand after the months or before them.
    """
    first = year_column + 1
    value_count = len(rows[0].cells) - first
    if value_count == 12:
        return first

    columns = list(zip(*(row.cells[first:] for row in rows)))
    # A faulty cell is reported later, and must not change the layout.
    number_columns = list(map(_numbers_only, columns))
    is_text = [
        not any(numbers) and not all(map(is_blank, cells))
        for numbers, cells in zip(number_columns, columns)
    ]
    if any(is_text[:12]):
        return None
    if all(is_text[12:]):
        return first

    lines = [row.line for row in rows]
    values, precision = _values_and_precision(number_columns, lines)
    for column in range(12, value_count):
        if is_annual_summary(values[:, :12], values[:, column], precision):
            return first
    if is_annual_summary(values[:, 1:13], values[:, 0], precision):
        return first + 1
    if value_count > 13:
        return None
    raise TeleconnectError(
        f"Line {lines[0]} has a year and 13 values, and none is the mean or the sum of the rest, "
        "so they may be months or separate series. Add a header, as: Year Jan Feb ... Dec Other."
    )


def _numbers_only(cells: Sequence[str]) -> list[str]:
    return [cell if is_number(cell) else "" for cell in cells]


def _values_and_precision(
    columns: Sequence[Sequence[str]], lines: Sequence[int]
) -> tuple[np.ndarray, float]:
    """Return the values, (rows, columns), and the unit of the last digit that any is given to."""
    mark = decimal_mark([(cells, lines) for cells in columns])
    values = np.column_stack([parse_numbers(cells, lines, mark) for cells in columns])
    # A doubtful value is asked about later, when the series has a name.
    as_one_series = without_codes(values.reshape(-1, 1), [""], "", "none?")
    decimals = 0
    for cells in columns:
        decimals = max(decimals, *(len(cell.partition(mark)[2]) for cell in cells))
    return as_one_series.reshape(values.shape), 10.0**-decimals
