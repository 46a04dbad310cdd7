"""Workbooks that count their days from 1904, which GDAL reads as if from 1900."""

from __future__ import annotations

import re
import zipfile
from datetime import date, timedelta

_SHIFT = timedelta(days=1462)  # from the origin of Excel's 1900 date system to that of 1904
_SETTINGS_FILE = "xl/workbook.xml"
_USES_1904 = re.compile(rb"date1904=.(1|true)")
_DATE_TYPED_AS_TEXT = re.compile(rb"(>\s*\d{4})/(\d\d)/(\d\d)")
_GDAL_DATE = re.compile(r"(\d{4})/(\d\d)/(\d\d)")


def counts_from_1904(path: str) -> bool:
    """Return whether a file is an Excel workbook in the 1904 date system."""
    if not path.lower().endswith((".xlsx", ".xlsm")) or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as workbook:
        if _SETTINGS_FILE not in workbook.namelist():
            return False
        return bool(_USES_1904.search(workbook.read(_SETTINGS_FILE)))


def copy_with_dashes(path: str, copy: str) -> None:
    """Copy a workbook, with the dates that were typed as text rewritten as 2001-01-31.

    They need no shift, so they must not look like the 2001/01/31 that GDAL makes of a date cell.
    """
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            content = _DATE_TYPED_AS_TEXT.sub(rb"\1-\2-\3", source.read(name))
            target.writestr(name, content)


def corrected_cell(cell: str) -> str:
    """Return a cell of that copy with the date that Excel shows, and any time of day after it.

    >>> corrected_cell("1997/01/30 06:00:00")
    '2001-01-31 06:00:00'
    """
    match = _GDAL_DATE.match(cell)
    if not match:
        return cell
    year, month, day = map(int, match.groups())
    corrected = date(year, month, day) + _SHIFT
    return f"{corrected}{cell[match.end() :]}"
