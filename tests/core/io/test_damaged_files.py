"""Mutated input gives a result or our own error, never another exception."""

import json
import random
import zipfile

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support.fields import climate
from support.files import write_tif
from support.index_forms import FORMS
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.group_file import listed_names
from teleconnect.core.io.tables.reading import read_index
from teleconnect.core.time.calendars import date_exists, decode_times
from teleconnect.core.time.names import stamps_in_names
from teleconnect.core.timeline import Timeline

PIECES = [
    *"0123456789-+.,;:\t \n\r\"'#/e|",
    "²",
    "٣",
    "é",
    "\ufffd",
    "-99.9",
    "1e999",
    "date",
    "Jan",
    "year",
    "0000",
    "9" * 30,
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 4)):
        at, kind = chance.randrange(len(text) + 1), chance.random()
        if kind < 0.7:
            text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.randint(0, 3) :]
        elif kind < 0.9:
            text = text[:at] + text[chance.randrange(len(text) + 1) :]
        else:
            text = text[:at]
    return text


def outcomes(parse, originals, count):
    chance, results, refused = random.Random(0), [], 0
    for _ in range(count):
        text = mutated(chance.choice(originals), chance)
        try:
            results.append((text, parse(text)))
        except TeleconnectError:
            refused += 1
        except Exception as error:
            pytest.fail(f"{error!r} from {text!r}")
    assert results and refused
    return results


def test_index_files():
    for _, table in outcomes(lambda text: read_index(text, "t"), list(FORMS.values()), 3000):
        assert table.values.shape == (len(table.timeline), len(set(table.names)))
        assert (np.diff(table.timeline.ticks) > 0).all() and not np.isinf(table.values).any()


@pytest.mark.parametrize("form", ["clean", "semicolons", "spreadsheet", "year and month", "PSL"])
def test_one_changed_character_never_moves_the_other_values(form):
    original, chance = FORMS[form], random.Random(1)
    expected = read_index(original, "t")
    by_date = dict(zip(expected.timeline.labels, expected.values[:, 0]))
    for _ in range(300):
        at = chance.randrange(original.index("\n") + 1, len(original))
        text = original[:at] + chance.choice("0159.-x") + original[at + 1 :]
        try:
            table = read_index(text, "t")
        except TeleconnectError:
            continue
        pairs = zip(table.timeline.labels, table.values[:, 0])
        moved = [
            date for date, value in pairs if date in by_date and abs(value - by_date[date]) > 0
        ]
        assert len(moved) <= 1, text


def test_time_units():
    units = [
        "hours since 1-1-1 00:00:0.0",
        "days since 1850-01-01T00:00:00Z",
        "months since 1958-1-1",
        "day as %Y%m%d.%f",
    ]
    for _, dates in outcomes(
        lambda text: decode_times([0, 1.5, 19820101], text, "noleap"),
        [u.replace("days", "seconds") for u in units],
        3000,
    ):
        assert dates == sorted(dates) and all(date_exists(date, "noleap") for date in dates)


def test_typed_dates_and_file_names():
    for _, timeline in outcomes(
        lambda text: Timeline.starting(text, "8-day", 5), ["1982-01-31", "1 Jan 1982"], 1000
    ):
        assert (np.diff(timeline.ticks) > 0).all()
    for _, dates in outcomes(
        lambda text: stamps_in_names(text.split("|")),
        ["a_01.02.1995|a_01.03.1995", "A1995001|A1995366"],
        1000,
    ):
        assert all(1 <= date.month <= 12 for date in (dates.dates if dates else ()))


def test_group_files():
    for text, names in outcomes(
        lambda text: listed_names(text, "a.rgf"), ["3\r\na1\r\nb2.rst\r\nc3\r\n"], 2000
    ):
        assert len(set(names)) == len(names) == int(text.split()[0].strip('"'))


def test_som_files(run, tmp_path):
    stack, chance = write_tif(tmp_path / "in.tif", climate()), random.Random(2)
    path = run("correlationsom", "SOM", INPUT=stack, ROWS=2, COLUMNS=3, CLUSTERS=2)["SOM"]
    with open(path, "rb") as file, zipfile.ZipFile(path) as archive:
        original, members = file.read(), {name: archive.read(name) for name in archive.namelist()}

    def compared():
        try:
            return run("somcompare", "SUMMARY", SOM=path, INPUTS=[stack], RESAMPLES=20).rows(
                "SUMMARY"
            )
        except QgsProcessingException as error:
            assert "Traceback" not in str(error), str(error)
            return None

    expected = compared()
    for _ in range(150):
        content = bytearray(original)
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        with open(path, "wb") as file:
            file.write(content[: chance.choice([None, None, chance.randrange(len(content))])])
        assert compared() in (expected, None)
    for _ in range(150):  # edited by hand, so the checksums are right
        header = json.loads(members["header.json"])
        part = chance.choice(
            [header, header["lattice"], header["recipe"], header["recipe"]["grid"]]
        )
        part[chance.choice(list(part))] = chance.choice(
            [None, "x", -1, 0, 2.5, [], 10**12, float("nan")]
        )
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in {**members, "header.json": json.dumps(header)}.items():
                archive.writestr(name, content)
        rows = compared()
        assert rows is None or len(rows) == 2
