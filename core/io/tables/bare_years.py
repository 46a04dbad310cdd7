"""Rows of a year and its values with no titles above them: which of the values are months."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...errors import TeleconnectError
from ..missing import without_codes
from .cells import Row
from .numbers import decimal_mark, is_blank, is_number, parse_numbers


def first_month(rows: Sequence[Row], year: int) -> int | None:
    """January's column in rows of one length, whose `year` column has 12 or more after it.

    More than 12 values are months only if one of the others is their mean or their sum.
    """
    count = len(rows[0].cells) - year - 1
    if count == 12:
        return year + 1
    cells = list(zip(*(row.cells[year + 1 :] for row in rows)))
    # A faulty cell is reported later, and must not change the layout.
    columns = [[cell if is_number(cell) else "" for cell in column] for column in cells]
    text = [not any(own) and not all(map(is_blank, raw)) for own, raw in zip(columns, cells)]
    if any(text[:12]) or all(text[12:]):
        return None if any(text[:12]) else year + 1
    lines = [row.line for row in rows]
    mark = decimal_mark([(column, lines) for column in columns])
    values = np.column_stack([parse_numbers(column, lines, mark) for column in columns])
    # A doubtful value is asked about later, when the series has a name.
    values = without_codes(values.reshape(-1, 1), [""], "", "none?").reshape(values.shape)
    digits = max(len(cell.partition(mark)[2]) for column in columns for cell in column)
    for start, others in ((0, range(12, count)), (1, [0])):
        months = values[:, start : start + 12]
        if any(sums_up(months, values[:, other], 10.0**-digits) for other in others):
            return year + 1 + start
    if count > 13:
        return None
    raise TeleconnectError(
        f"Line {lines[0]} has a year and 13 values, and none is the mean or the sum of the rest, "
        "so they may be months or separate series. Add a header, as: Year Jan Feb ... Dec Other."
    )


def sums_up(months: np.ndarray, annual: np.ndarray, unit: float) -> bool:
    """Whether `annual` is the mean or the sum of the twelve `months` in most years.

    That is to within the last digit's `unit`, and what weighting the months by their days changes.
    """
    whole = ~np.isnan(months.sum(axis=1) + annual)
    months, annual = months[whole], annual[whole]
    slack = unit + 0.03 * months.std(axis=1)
    return any(
        4 * (np.abs(months.mean(axis=1) - annual / count) <= slack).sum() > 3 * len(annual)
        for count in (1, 12)
    )
