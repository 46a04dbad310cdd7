"""Boxes as users type them, and as reports state them."""

import numpy as np
import pytest

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.space.compass import Bounds, bounds_of, compass_degrees, parse_bounds


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("120E,80W,20S,20N", (120, -80, -20, 20)),
        ("120,-80,-20,20", (120, -80, -20, 20)),
        ("120, 280, -20, 20", (120, 280, -20, 20)),
        ("120 -80 -20 20", (120, -80, -20, 20)),
        ("120, \N{MINUS SIGN}80, \N{MINUS SIGN}20, 20", (120, -80, -20, 20)),
        ("80W,35W,35S,10N", (-80, -35, -35, 10)),
        ("80 °w, 35 °w, 35 s, 10 n", (-80, -35, -35, 10)),
        ("5°N–5°S, 170°W–120°W", (-170, -120, -5, 5)),
        ("50-100°E and 15°S-15°N", (50, 100, -15, 15)),
        ("142-152°E, 25-15°S", (142, 152, -25, -15)),
        ("57.5-15W, 5.5-23.5N", (-57.5, -15, 5.5, 23.5)),
        ("0-10S, 90W to 80W", (-90, -80, -10, 0)),
        ("20W - 0, 3S - 3N", (-20, 0, -3, 3)),
        ("160E,180,5S,5N", (160, 180, -5, 5)),
        ("180,150W,5S,5N", (180, -150, -5, 5)),
        ("180-150W,5S-5N", (-180, -150, -5, 5)),
        ("300,20,0,60", (300, 20, 0, 60)),
        ("30E,80W,20S,20N", (30, -80, -20, 20)),
    ],
)
def test_a_box_as_people_write_it(text, expected):
    west, east, south, north = parse_bounds(text)
    assert (west % 360, east % 360) == (expected[0] % 360, expected[1] % 360)
    assert (south, north) == expected[2:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("120,-80,-20", "3 numbers"),
        ("120,5,-80,5,-20,20", "points for decimals"),
        ("120W,170W,5S,5N", "western edge first"),
        ("150,110,-40,-10", "150,470"),
        ("110,-45,155,-10", "beyond 90"),
        ("10,-5,20,5", "southern edge"),
        ("120E,20S,80W,20N", "two longitudes together"),
        ("-80W,-35W,35S,10N", "minus sign and a letter"),
        ("500000,600000,0,10", "not degrees"),
    ],
)
def test_a_doubtful_box_is_refused_with_its_cause(text, cause):
    with pytest.raises(TeleconnectError, match=cause):
        parse_bounds(text)


@pytest.mark.parametrize("name", ["Nino 3.4", "Niño 1+2", "Togo", "land"])
def test_a_name_is_no_box(name):
    assert parse_bounds(name) is None


def test_the_words_for_any_box_read_back_as_that_box():
    random = np.random.default_rng(0)
    for _ in range(300):
        west = int(random.integers(-179, 180))
        width = int(random.integers(1, 180))
        south, north = sorted(random.choice(np.arange(-90, 91), 2, replace=False).tolist())
        longitudes = np.arange(west, west + width + 1.0)
        box = bounds_of(longitudes, np.array([south, north]), 1.5)
        assert compass_degrees(box.west, "EW") == compass_degrees(west, "EW")
        read = parse_bounds(box.words().replace("eastward", ""))
        assert (read.west % 360, (read.east - read.west) % 360) == (west % 360, width)
        assert read[2:] == (south, north)


def test_cells_all_round_the_world_have_no_western_edge():
    assert bounds_of(np.arange(0.0, 360, 5), np.array([20.0, 90]), 7.5) == Bounds(-180, 180, 20, 90)
