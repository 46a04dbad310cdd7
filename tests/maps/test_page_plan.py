"""The plan of a page, for synthetic sheets, with no painter."""

from itertools import combinations

import numpy as np
import pytest

from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.maps.frames import Frame
from teleconnect.maps.graticule import MERIDIAN, PARALLEL, graticule_of
from teleconnect.maps.page_plan import plan_page
from teleconnect.maps.sheet import SIZES, Panel, Sheet
from teleconnect.maps.typesetting import Typesetter
from teleconnect.results.looks import Look

FRAMES = [
    Frame("world", -30, 330, -90, 90),
    Frame("north polar", -180, 180, 20, 90),
    Frame("flat", 120, 280, -20, 20),
    Frame("flat", 34, 40, -20, 5),
]


class Typewriter(Typesetter):
    def width(self, text, size, bold=False):
        return 0.6 * len(text) * size / 72


def sheet_of(frame, count):
    look = Look("steps", [0, 1, 2], ["#000000", "#ffffff"])
    values = np.array([1, np.nan])
    panels = [Panel(n + 1, "caption " * 3 * n, values, look, f"unit {n % 2}") for n in range(count)]
    grid = Grid(0, 1, 1, 1, 1, 2, wgs84())
    return Sheet("title " * 20, "period", "method " * 30, "data", panels, grid, np.arange(2), frame)


def overlap(first, second):
    across = min(first.left + first.width, second.left + second.width)
    down = min(first.bottom, second.bottom)
    return min(across - max(first.left, second.left), down - max(first.top, second.top)) > 1e-9


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("frame", FRAMES)
def test_every_part_lies_on_the_page_and_clear_of_the_others(frame, count, size):
    plan = plan_page(sheet_of(frame, count), size, Typewriter())
    boxes = [plan.title.box, plan.period.box, plan.notes.box]
    for placed in plan.panels:
        boxes += [placed.box, placed.caption.box]
        assert placed.box.height / placed.box.width == pytest.approx(frame.aspect)
    for part in (*plan.colour_bars, *plan.legend):
        boxes += [part.box, part.label.box]
    assert (len(plan.panels), len(plan.colour_bars), len(plan.legend)) == (count, min(count, 2), 1)
    for box in boxes:
        assert 0 <= box.left <= plan.width - box.width and 0 <= box.top <= plan.height - box.height
    assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]


def test_a_smaller_map_has_a_wider_graticule():
    pacific = FRAMES[2]
    large = graticule_of(pacific, (10, 2.5), 8)
    small = graticule_of(pacific, (2, 0.5), 8)
    assert (large.spacing(MERIDIAN), large.spacing(PARALLEL)) == (20, 10)
    assert [label.line.text for label in small.labels[:3]] == ["120°E", "180°", "120°W"]
