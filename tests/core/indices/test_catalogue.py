"""Known indices are recognised as they are published, and nothing else is taken for one."""

import numpy as np
import pytest

from support.files import months
from support.index_forms import NAMES
from teleconnect.core.indices.catalogue import KNOWN_INDICES
from teleconnect.core.indices.recognition import index_named
from teleconnect.core.indices.table import join_tables
from teleconnect.core.io.tables.reading import read_index

VALUES = np.random.default_rng(0).standard_normal(36).round(2)
SEASONS = [("DJFMAMJJASONDJ")[n : n + 3] for n in range(12)]
BIMONTHS = [(NAMES[n - 1] + NAMES[n]).upper() for n in range(12)]


def by_year(heading="1990 1992", footer=""):
    rows = [" ".join(map(str, [1990 + n, *row])) for n, row in enumerate(VALUES.reshape(3, 12))]
    return "\n".join([heading, *rows, footer])


def by_date(title, values=VALUES):
    return "\n".join([f"date,{title}", *(f"{d},{v}" for d, v in zip(months(36), values))])


RUNNING = "\n".join(
    ["SEAS YR TOTAL ANOM"]
    + [f"{SEASONS[n % 12]} {1990 + n // 12} {27 + v:.2f} {v}" for n, v in enumerate(VALUES)]
)


def identities(table):
    """Each series' known name or None, and the months of its window."""
    indices = [table.identities[name].index for name in table.names]
    windows = [table.window(name).months for name in table.names]
    return [(index and index.name, window) for index, window in zip(indices, windows)]


@pytest.mark.parametrize("index", KNOWN_INDICES.values(), ids=KNOWN_INDICES)
def test_each_index_is_known_by_its_own_name(index):
    assert index_named(index.name) == index_named(index.name.lower()) == index


@pytest.mark.parametrize(
    ("text", "file", "expected"),
    [
        (by_year(), "oni (1)", [("ONI", 3)]),
        (by_year(), "oni - Copy", [("ONI", 3)]),
        (by_year(), "nina34.anom", [("Niño 3.4", 1)]),
        (by_year(), "monthly.aao.index.b79.current", [("SAM", 1)]),
        (
            by_year(footer="-99.9\nONI from CPC\nanomalies in the Niño 3.4 region"),
            "x",
            [("ONI", 3)],
        ),
        (by_year(footer="-99.9\nSOI Index from CPC"), "oni", [("SOI", 1)]),
        (by_year("https://example.org/indices/meiv2.data"), "x", [("MEI", 2)]),
        (by_year(" ".join(["YEAR", *BIMONTHS])), "x", [(None, 2)]),
        (by_year(" ".join(["Year", *SEASONS])), "nino34", [("Niño 3.4", 3)]),
        (RUNNING, "x", [(None, 3), ("ONI", 3)]),
        (RUNNING.replace("TOTAL", "SST"), "RONI.ascii", [(None, 3), ("RONI", 3)]),
        (RUNNING.replace("TOTAL", "SST"), "x", [(None, 3), (None, 3)]),
        (by_year(footer="-99.9\nNino Anom 3.4 Index  using ersstv5"), "x", [("Niño 3.4", 1)]),
        (by_year("SST anomalies, Niño 3.4 region"), "oni", [("ONI", 3)]),
        (by_date("PC2"), "nao", [(None, 1)]),
        (by_date("SOI*-1"), "soi", [(None, 1)]),
        (by_date("Value"), "pdo", [("PDO", 1)]),
        (by_date("SOI"), "oni", [("SOI", 1)]),
        (by_date("Oceanic Nino Index"), "x", [("ONI", 3)]),
        (by_date("rain"), "oni", [(None, 1)]),
        (by_date("NAO", 100 + 30 * VALUES), "stations", [(None, 1)]),
        (by_year("Flow at the weir, to compare with ONI"), "x", [(None, 1)]),
        *(
            (by_date(title), "x", [(None, 1)])
            for title in ("monitor", "Nao", "Oni", "-SOI", "SOI_inverted", "ONI_lag3", "ONI-DMI")
        ),
    ],
)
def test_what_a_series_is(text, file, expected):
    assert identities(read_index(text, file)) == expected


def test_a_column_that_says_which_season_a_month_lies_in_makes_no_running_mean():
    seasons = ["DJF", "MAM", "JJA", "SON"]
    rows = [f"{date},{seasons[(n + 1) // 3 % 4]},{VALUES[n]}" for n, date in enumerate(months(36))]
    assert identities(read_index("\n".join(["date,season,x", *rows]), "x")) == [(None, 1)]


def test_phases_follow_their_series_through_picking_and_joining():
    oni = read_index(RUNNING, "oni.ascii").pick(["anom"]).take(np.arange(3, 30))
    table = join_tables([oni, read_index(by_date("ANOM"), "soi"), read_index(by_date("flow"), "x")])
    assert [table.phases(name) for name in table.names] == [
        ("El Niño", "La Niña"),
        ("La Niña", "El Niño"),
        ("high flow", "low flow"),
    ]
    assert [table.window(name) for name in table.names] == [(1, 1), (0, 0), (0, 0)]


@pytest.mark.parametrize(
    ("file", "expected"),
    {
        "EMI_JAMSTEC.txt": [(None, 1)] * 3 + [("EMI", 1)],
        "JMA_IOD_Data.csv": [("DMI", 1)],
        "SOI_NOAA.txt": [("SOI", 1)] * 2,
        "ammsst.data": [("AMM", 1)],
        "amon.us.data": [("AMO", 1)],
        "ao.data": [("AO", 1)],
        "dmi.had.long.csv": [("DMI", 1)],
        "ersst.v5.pdo.dat": [("PDO", 1)],
        "mei.data": [("MEI", 2)],
        "mei_bimonthly.txt": [("MEI", 2)],
        "meiv2.data": [("MEI", 2)],
        "nao.data": [("NAO", 1)],
        "nino34.long.anom.csv": [("Niño 3.4", 1)],
        "oni.ascii.txt": [(None, 3), ("ONI", 3)],
        "oni.data": [("ONI", 3)],
        "pna.data": [("PNA", 1)],
        "soi.data": [("SOI", 1)],
        "sstoi.indices.txt": [
            pair for n in ("1+2", "3", "4", "3.4") for pair in ((None, 1), (f"Niño {n}", 1))
        ],
    }.items(),
)
def test_files_as_they_are_downloaded(data, file, expected):
    path = data / "indices" / file
    assert identities(read_index(path.read_text("utf-8-sig"), path.stem)) == expected
