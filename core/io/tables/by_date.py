"""Tables with a row for each date and a column for each series."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from ...errors import TeleconnectError
from ...indices.catalogue import ONE_MONTH, Window
from ...time.calendars import Date
from ...time.months import month_or_season
from ...time.parsing import looks_like_date
from .bookkeeping import bookkeeping_columns
from .by_day import as_days, day_columns, refuse_parts_across
from .cells import Row, padded
from .coordinates import refuse_numbers_as_titles
from .doubtful_dates import refuse_unread_dates, refuse_water_years, refuse_years_alone
from .identities import descriptions_in, window_of_labels
from .keys import is_key_title, rows_by_key
from .layout import TextSeries, column_label, year_of
from .numbers import is_blank, is_number, numbers_or_nan
from .periods import COLUMNS, implied_intervals, is_own_form, stated_intervals, year_form
from .roles import counted_dates, find_roles, is_counted, read_dates, role_of
from .titles import column_titles, is_header, series_names


def read_by_date(rows: Sequence[Row], name: str, dated: bool = True) -> list[TextSeries]:
    """A part for each key, if there is one. Without `dated`, date columns are only passed over."""
    kinds = _typical_kinds(rows)
    header, body = _header_and_body(rows, kinds)
    if header and any(map(role_of, header.cells)):  # a row of units may have only dashes
        body = [row for row in body if re.search(r"\d", "".join(row.cells))] or body
    width = max(len(row.cells) for row in body)
    columns = [list(cells) for cells in zip(*(padded(row.cells, width) for row in body))]
    above = rows[: rows.index(body[0])]
    refuse_numbers_as_titles(above)
    titles = column_titles(above, body[0], kinds, find_roles([""] * width, columns, kinds))
    _check_widths(header, titles, body, kinds)
    centred = is_own_form(titles, columns)  # before the titles of empty columns are dropped
    titles = padded(titles[:width], width)
    roles = find_roles(titles, columns, kinds)
    lines = [row.line for row in body]
    numeric = [c for c in range(width) if c not in roles and _holds_numbers(columns[c])]
    parts = {role: columns[column] for column, role in reversed(roles.items())}
    counted = counted_dates(parts) if dated and numeric else None
    dates = counted.dates if counted else read_dates(parts, lines) if dated and numeric else []
    if dated and numeric and not dates:
        unread = [column for column in range(width) if roles.get(column) != "position"]
        refuse_unread_dates({column_label(titles, c): columns[c] for c in unread})
    elif "month" in parts:
        refuse_water_years(dates, lines)

    keys = {
        column: columns[column]
        for column in range(width)
        if roles.get(column, "position") == "position"
        if column not in numeric or is_key_title(titles[column])
    }
    groups = rows_by_key(keys, titles, dates, lines) if dates and keys else {}
    if dates and len(groups) < 2 and set(parts) - {"position"} == {"year"}:
        refuse_years_alone(dates)

    reasons = _unread_columns(columns, roles, parts, numeric, keys if len(groups) > 1 else {})
    if groups:  # the key is no series, and nor is a station's latitude or height
        fixed = [c for c in numeric if c in keys and not _varies(columns[c], groups.values())]
        if len(fixed) < len(numeric) or len(groups) > 1:
            reasons.update(dict.fromkeys(fixed, "a station's number or place"))
    numeric = [column for column in numeric if column not in reasons]
    reasons.update(_bookkeeping(numeric, titles, columns, parts, dates))
    numeric = [column for column in numeric if column not in reasons]
    if not numeric:
        raise TeleconnectError("It has no column of numbers. Give each series a column.")

    days = day_columns([titles[c] for c in numeric], [columns[c] for c in numeric], dates)
    if days:
        days = [numeric[place] for place in days]
        reasons.update({column: "not a day" for column in numeric if column not in days})
        numeric = days
    elif dates:
        refuse_parts_across([titles[column] for column in numeric])

    names = [title or name for title in series_names([titles[column] for column in numeric])]
    stated = stated_intervals(titles, columns, parts, lines) if dates else []
    intervals = stated or (counted.intervals if counted else implied_intervals(parts, dates))
    series = partial(
        TextSeries,
        year_form="" if stated or not dates else year_form(parts, intervals),
        heading=" ".join(" ".join(row.cells) for row in above if not set(names) & set(row.cells)),
        centred=centred,
        window=ONE_MONTH if intervals else _window(parts, dates),
        descriptions=descriptions_in(titles, columns),
        left_out={column_label(titles, column): reasons[column] for column in sorted(reasons)},
    )
    if len(groups) < 2:
        cells = [columns[column] for column in numeric]
        whole = series(names, cells, lines, dates, intervals=intervals)
        return [as_days(whole, name) if days else whole]
    keyed = {
        key: series(
            [f"{key}_{title}" for title in names] if len(names) > 1 else [key],
            [[columns[column][row] for row in key_rows] for column in numeric],
            [lines[row] for row in key_rows],
            [dates[row] for row in key_rows],
            intervals=[intervals[row] for row in key_rows] if intervals else (),
        )
        for key, key_rows in groups.items()
    }
    return [as_days(part, key) if days else part for key, part in keyed.items()]


def _unread_columns(
    columns: Sequence[Sequence[str]],
    roles: Mapping[int, str],
    parts: Mapping[str, Sequence[str]],
    numeric: Sequence[int],
    keys: Collection[int],
) -> dict[int, str]:
    """The columns that have numbers, and are neither series nor the date, each with the reason."""
    reasons = {}
    for column, cells in enumerate(columns):
        role = roles.get(column, "")
        sample = cells[:: len(cells) // 500 + 1]
        if column in numeric or not any(re.match(r"[-+<>]?\.?\d", cell) for cell in sample):
            continue
        if role == "position" and column not in keys:
            reasons[column] = "an id or a row counter"
        elif not role and column not in keys:
            reasons[column] = "text, or numbers mixed with text"
        elif role in ("year", "month", "day", "date") and any(map(is_number, sample)):
            whole_dates = role != "date" and not all(map(year_of, parts.get("date", ())))
            if cells is not parts[role] or whole_dates:
                reasons[column] = "a copy of the date"
    return reasons


def _bookkeeping(
    numeric: Sequence[int],
    titles: Sequence[str],
    columns: Sequence[Sequence[str]],
    parts: Mapping[str, Sequence[str]],
    dates: Sequence[Date],
) -> dict[int, str]:
    """`bookkeeping_columns` among the `numeric` ones."""
    reasons = bookkeeping_columns(
        [titles[column] for column in numeric],
        [numbers_or_nan(columns[column]) for column in numeric],
        dates,
        [numbers_or_nan(parts[role]) for role in ("year", "month") if role in parts],
    )
    return {numeric[place]: reason for place, reason in reasons.items()}


def _window(parts: Mapping[str, Sequence[str]], dates: Sequence[Date]) -> Window:
    """A column that only says which season each month lies in makes no running means."""
    labels = parts.get("month") or parts.get("date", ())
    if len(set(labels)) < len({date.month for date in dates}):
        return ONE_MONTH
    return window_of_labels(labels)


def _varies(cells: Sequence[str], groups: Iterable[Sequence[int]]) -> bool:
    return any(cells[row] != cells[rows[0]] for rows in groups for row in rows)


def _kind(cell: str) -> str:
    if re.fullmatch(r"\d{1,4}([-/.:])\w{1,9}\1\d{1,4}\b.*", cell, re.ASCII):
        return "date"  # by its shape, so that a faulty one is reported as a date
    if re.fullmatch(r"[12]\d{3}-[0-3]\d\d", cell, re.ASCII):
        return "date"
    if is_blank(cell) or is_number(cell):
        return "number"
    if looks_like_date(cell) or is_counted(cell) or re.fullmatch(r"[A-Za-z]{3,9}[-/ ]\d\d", cell):
        return "date"
    return "month" if month_or_season(cell) else "text"


def series_title(name: str) -> str:
    """A name for a column that will be read back as a series, and not as part of the date."""
    return f"{name} series" if role_of(name) or name.lower() in ("geom", *COLUMNS) else name


def _typical_kinds(rows: Sequence[Row]) -> tuple[str, ...]:
    sample = rows[:: len(rows) // 200 + 1]
    shapes = [tuple(map(_kind, row.cells)) for row in reversed(sample)]
    counts = Counter(shape for shape in shapes if {"number", "date"} & set(shape))
    if not counts:
        raise TeleconnectError("It has no rows of numbers. Check that this is the right file.")
    return counts.most_common(1)[0][0]


def _header_and_body(rows: Sequence[Row], kinds: Sequence[str]) -> tuple[Row | None, list[Row]]:
    key = kinds.index("date") if "date" in kinds else next(
        column for column, kind in enumerate(kinds) if kind != "text"
    )  # fmt: skip

    def is_data(row: Row) -> bool:
        cell = "#" if key and row.cells[0].startswith("#") else row.cell(key)
        if is_blank(cell) and sum(_kind(one) == "text" for one in row.cells) > kinds.count("text"):
            return False  # a note that begins with 'Missing'
        return (cell.isdigit() and kinds[key] == "number") or (
            _kind(cell) == kinds[key] and bool(cell)
        )

    full = (at for at, row in enumerate(rows) if is_data(row) and len(row.cells) >= len(kinds))
    first = next(full, 0)
    named = [
        at
        for at, row in enumerate(rows[:first])
        if is_header(row, len(kinds)) and not any(_kind(cell) == "date" for cell in row.cells)
    ]
    while not named and first and is_data(rows[first - 1]) and len(rows[first - 1].cells) > 1:
        first -= 1
    at = named[-1] if named else first - 1
    header = rows[at] if at >= 0 and len(rows[at].cells) >= min(len(kinds), 2) else None
    last = next((n for n in range(len(rows) - 1, at, -1) if is_data(rows[n])), at)
    body = []
    for n in range(at + 1, len(rows)):
        row = rows[n]
        cell = row.cell(key)
        if is_data(row) or (not cell and kinds[key] == "number" and n <= last):
            body.append(row)
        elif row.cells[0].startswith("#") or (header and row.cells == header.cells):
            continue
        elif any(map(is_number, row.cells)) and (n < last or re.match(r"\d", cell)):
            wanted = "a number" if kinds[key] == "number" else "a date such as 1982-01-31"
            raise TeleconnectError(f"'{cell}' in line {row.line} is not {wanted}. Correct it.")
    if not body:
        raise TeleconnectError("It has no rows of numbers. Check that this is the right file.")
    return header, body


def _check_widths(
    header: Row | None, titles: Sequence[str], body: Sequence[Row], kinds: Sequence[str]
) -> None:
    usual = len(kinds)
    most = max(usual, len(header.cells)) if header and not header.spaced else usual
    for row in body:
        remark = len(row.cells) > usual and all(map(str.isalpha, row.cells[usual:]))
        shifted = row.spaced and len(row.cells) != usual and min(usual - 1, len(row.cells)) > 1
        shifted = shifted and not (remark and kinds[-1] == "number" and not is_blank(row.cells[-1]))
        extra = (header or row.spaced) and any(map(is_number, row.cells[most:]))
        if shifted or extra:
            raise TeleconnectError(
                f"Line {row.line} has {len(row.cells)} cells where others have {usual}. "
                "Give every row the same columns, with -9999 for a missing value "
                "and a decimal point in numbers."
            )
    if header and not header.spaced and len(titles) < usual and any(map(role_of, header.cells)):
        raise TeleconnectError(
            f"The rows have {usual} cells but the header in line {header.line} names "
            f"{len(header.cells)}. Name every column; if commas separate them, use decimal points."
        )


def _holds_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 500 + 1] if not is_blank(cell)]
    filled = filled or [cell for cell in cells if not is_blank(cell)]
    return 4 * sum(map(is_number, filled)) > len(filled)  # the rest are then reported as faults
