"""One series, written in every form that people bring."""

import datetime
import re

import numpy as np

from .files import months

VALUES = np.round(np.random.default_rng(0).standard_normal(36), 2)
VALUES[[5, 30]] = np.nan
DAYS = [datetime.date.fromisoformat(date) for date in months(36)]
NAMES = [day.strftime("%b") for day in DAYS[:12]]
SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


def cell(value, missing):
    return missing if np.isnan(value) else f"{value:.2f}"


def by_date(header, spelling, mark=",", missing="", decimal="."):
    dates = [spelling(day) if callable(spelling) else day.strftime(spelling) for day in DAYS]
    rows = [date + mark + cell(v, missing).replace(".", decimal) for date, v in zip(dates, VALUES)]
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


def by_year(header, mark=" ", missing="-99.99", footer=""):
    rows = [
        mark.join([str(1990 + n), *(cell(v, missing) for v in year)])
        for n, year in enumerate(VALUES.reshape(3, 12))
    ]
    return "\n".join([header, *rows, footer])


CLEAN = by_date("date,oni", "%Y-%m-%d")
FORMS = {
    "clean": CLEAN,
    "PSL": by_year(" 1990 1992", missing="-7.770", footer=" -7.77\n ONI from CPC\n1981 2010 base"),
    "PSL CSV": by_date(
        "Date, ONI  missing value -99.99 https://example.org", "%Y-%m-%d", ",  ", "-9999.000"
    ),
    "CPC seasons": by_date(
        " SEAS YR ANOM", lambda d: f" {SEASONS[d.month - 1]} {d.year}", " ", "-99.9"
    ),
    "year and month": by_date("YR MON ANOM", lambda d: f"{d.year} {d.month:3}", " ", "-99.99"),
    "year and month, unnamed": by_date("", lambda d: f"{d.year} {d.month:3}", " ", "NaN"),
    "bimonthly": by_year(
        "YEAR  " + " ".join((NAMES[n - 1] + NAMES[n]).upper() for n in range(12)), "\t", "-999"
    ).replace("0.", "."),
    "spreadsheet": by_year("," + ",".join(NAMES).upper(), ",", "99.9").replace("\n", "\r\n"),
    "months as numbers": by_year("Year;" + ";".join(map(str, range(1, 13))), ";", ""),
    "months in another order": "\n".join(
        ",".join(row.split(",")[::-1])
        for row in by_year("year," + ",".join(NAMES), ",").splitlines()
    ),
    "years with separators": by_year("Year;" + ";".join(NAMES), ";")
    .replace("199", "1.99")
    .replace("-99.99", ""),
    "accountants' negatives": re.sub(r",-(.*)", r",(\1)", CLEAN),
    "fixed width": by_year("PDO:\nYear " + " ".join(NAMES), " ", "-999.9").replace(
        " -999.9", "-999.9"
    ),
    "JAMSTEC": by_date(
        "http://example.org/emi\n\nDate EMI(=A-B)",
        lambda d: f"{d.year}:{d.month}:16:0",
        " ",
        "-999",
    ),
    "semicolons": by_date("Datum;ONI", "%d.%m.%Y", ";", "", ","),
    "quoted commas": by_date("date,oni", "%Y-%m-%d", ";", "", ",")
    .replace(";", ',"')
    .replace("\n", '"\n')
    .replace('oni"', "oni"),
    "a title and a footer": "My index, 1990-1992,\nMade,2024-05-01\n,,\n"
    + CLEAN
    + "\nSource: NOAA 2024\nMean,0.1\n",
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n,").replace("date", ",DATE"),
    "comments": "# by date\n#" + CLEAN.replace("1991-01", "# a note, 3\n1991-01"),
    "newest first": "\n".join(["date,oni", *CLEAN.splitlines()[:0:-1]]),
    "row numbers": by_date(",time,oni", lambda d: f"{DAYS.index(d)},{d} 12:00:00"),
    "a column of notes": CLEAN.replace("\n", ",El Niño\n"),
    "a true minus sign": CLEAN.replace(",-", ",−"),
    "decimal years": by_date(
        "time,oni", lambda d: f"{d.year + (d.month - 0.5) / 12:.3f}", missing="NA"
    ),
    **{
        spelling: by_date("Month\tONI", spelling, "\t")
        for spelling in (
            "%Y/%m/15",
            "%Y%m",
            "%Y%m%d",
            "%m/%Y",
            "%b %Y",
            "%B-%Y",
            "%d-%b-%Y",
            "%B %d, %Y",
            "%m/%d/%Y",
            "%d/%m/%Y",
            "%YM%m",
            "%Y.%m",
            "%Y-%m-%dT06:00:00Z",
        )
    },
}
