"""What the titles of a table's columns say, however they are decorated."""

import numpy as np
import pytest

from support.files import months
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.tables.reading import read_index
from teleconnect.core.runtime.progress import Progress

VALUES = np.random.default_rng(0).standard_normal((36, 12)).round(2)
ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
UNKNOWN_MONTHS = "Kasa Karo Katelu Kapat Kalima Kanem Kapitu Kawolu Kasanga Kadasa Desta Sada"


def table_text(titles, labels, values):
    rows = [[label, *row] for label, row in zip(labels, values)]
    return "\n".join(",".join(map(str, row)) for row in [titles, *rows])


def identity(title, file):
    table = read_index(table_text(["date", title], months(36), VALUES[:, :1]), file)
    (name,) = table.names
    index = table.identities[name].index
    return index and index.name, table.window(name).months


@pytest.mark.parametrize(
    "title",
    [
        *("ONI (°C)", "ONI (degC)", "ONI [K]", "ONI (ºC)", "ONI ℃", "ONI_degC", "oni_deg_c"),
        *("ONI index", "Oni Index", "ONIindex", "oniAnom", "ONI anomaly (degrees Celsius)"),
        *("Oceanic Niño Index (ONI)", "ENSO (ONI)", "ONI (Niño 3.4)", "ONI_3mo"),
        *("ONI (3-month running mean)", "Índice Oceánico de El Niño"),
    ],
)
def test_a_decorated_title_still_names_its_index(title):
    assert identity(title, "x") == ("ONI", 3)


@pytest.mark.parametrize("title", ["value", "Value (°C)", "SST anomaly [degC]", "valor", "V1", "x"])
def test_a_title_that_says_nothing_leaves_it_to_the_files_name(title):
    assert identity(title, "oni") == ("ONI", 3)
    assert identity(title, "gauge") == (None, 1)


@pytest.mark.parametrize(
    "title",
    [
        *("ONI (mm)", "Oni (°C)", "ONI (lag 3)", "SOI (inverted)", "ONI (t-1)", "Bologna (°C)"),
        *("ONI (12-month running mean)", "ONI - Niño 3.4", "ENSO", "NAO (ENSO)", "TONI (°C)"),
    ],
)
def test_a_title_that_changes_the_meaning_names_no_index(title):
    assert identity(title, "oni") == (None, 1)


def read_years(titles, values):
    warnings = []
    text = table_text(["Year", *titles], range(1990, 2026), values)
    return read_index(text, "file", progress=Progress(warn=warnings.append)), warnings


@pytest.mark.parametrize(
    "titles", [ROMAN, [f"{numeral.lower()}." for numeral in ROMAN], list("ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫ")]
)
def test_roman_numerals_over_columns_are_months(titles):
    table, warnings = read_years([*titles, "I-XII"], np.c_[VALUES, VALUES.sum(axis=1)])
    assert table.timeline.labels == months(12 * 36) and not warnings
    assert table.values[:, 0].tolist() == VALUES.ravel().tolist()


def test_roman_numerals_down_a_column_are_months():
    labels = [f"{1990 + n // 12},{ROMAN[n % 12]}" for n in range(36)]
    table = read_index(table_text(["year", "month", "flow"], labels, VALUES[:, :1]), "file")
    assert table.timeline.labels == months(36) and table.names == ["flow"]


def test_a_water_year_in_roman_numerals_is_refused():
    with pytest.raises(TeleconnectError, match="water year"):
        read_years(ROMAN[10:] + ROMAN[:10], VALUES)


def test_regions_in_roman_numerals_stay_series():
    assert read_index(table_text(["date", *ROMAN], months(36), VALUES), "file").names == ROMAN
    thirteen = [*ROMAN, "XIII"]
    assert read_years(thirteen, np.c_[VALUES, VALUES[::-1, 0]])[0].names == thirteen


def test_twelve_yearly_series_are_said_to_be_possible_months():
    titles = UNKNOWN_MONTHS.split()
    with_total = np.c_[VALUES, VALUES.sum(axis=1).round(2)]
    for header, values in ((titles, VALUES), ([*titles, "Gunggung"], with_total)):
        (warning,) = read_years(header, values)[1]
        assert "'Kasa'" in warning and "Jan to Dec" in warning
    assert not read_years(titles[:11], VALUES[:, :11])[1]
    assert not read_years(["NAO", *titles[1:]], VALUES)[1]
