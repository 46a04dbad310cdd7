"""Workbooks that count their days from 1904, which GDAL reads as if from 1900."""

from __future__ import annotations

import re
import zipfile
from datetime import date, timedelta

_SHIFT = timedelta(1462)


def counts_from_1904(path: str) -> bool:
    if not (path.lower().endswith((".xlsx", ".xlsm")) and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as workbook:
        if "xl/workbook.xml" not in workbook.namelist():
            return False
        return bool(re.search(rb"date1904=.(1|true)", workbook.read("xl/workbook.xml")))


def copy_with_dashes(path: str, copy: str) -> None:
    """Dates typed as text need no shift, so they must not look like GDAL's own 2001/01/31."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(>\s*\d{4})/(\d\d)/(\d\d)", rb"\1-\2-\3", old.read(name)))


def shifted(cell: str) -> str:
    """A cell of that copy, with the date that Excel shows."""
    if not re.match(r"\d{4}/\d\d/\d\d", cell):
        return cell
    return f"{date.fromisoformat(cell[:10].replace('/', '-')) + _SHIFT}{cell[10:]}"
