"""The plan of a page, for synthetic sheets, with no painter."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from teleconnect.core.timeline import Timeline
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.maps.colour_bars import step_ticks
from teleconnect.maps.cutting import cut_lines
from teleconnect.maps.drawing_parts import Box, Polygons, Text
from teleconnect.maps.frames import Frame
from teleconnect.maps.graticule import MERIDIAN, PARALLEL, graticule_of
from teleconnect.maps.page_plan import plan_page
from teleconnect.maps.sheet import SIZES, Key, Panel, SeriesPlot, Sheet
from teleconnect.maps.typesetting import Typesetter
from teleconnect.results.looks import Look, diverging

FRAMES = [
    Frame("world", -30, 330, -90, 90),
    Frame("north polar", -180, 180, 20, 90),
    Frame("flat", 120, 280, -20, 20),
    Frame("flat", 34, 40, -20, 5),
]


class Typewriter(Typesetter):
    def width(self, text, size, bold=False):
        return 0.6 * len(text) * size / 72


WARNING = "The outlook has no more skill than chance would give, so do not act on it. " * 2


def sheet_of(frame, count, plots):
    look = Look("steps", [0, 1, 2], ["#000000", "#ffffff"])
    values = np.array([1, np.nan])
    wave = np.sin(np.arange(120))
    months = Timeline.starting("1990-01", "month", 120)
    plot = SeriesPlot("SC1 (°C)", months, wave, index=-wave, index_label="an index " * 4)
    panels = [Panel(n + 1, "caption " * 2 * n, values, look, f"unit {n % 2}") for n in range(count)]
    if plots == "each":
        panels = [replace(panel, plot=plot) for panel in panels]
    grid = Grid(0, 1, 1, 1, 1, 2, wgs84())
    sheet = Sheet("title " * 12, "period", ["method " * 30], panels, grid, np.arange(2), frame)
    keys = [Key.of_colour("#cccccc", "outside")]
    return replace(sheet, warnings=[WARNING], keys=keys, plot=plot if plots == "shared" else None)


def overlap(first, second):
    across = min(first.right, second.right) - max(first.left, second.left)
    down = min(first.bottom, second.bottom) - max(first.top, second.top)
    return min(across, down) > 1e-9


def bounds(group):
    corners = []
    for part in group.parts:
        if isinstance(part, Text):
            corners.append(part.box.ring)
        elif isinstance(part, Polygons):
            corners += [outer for outer, *_ in part.polygons]
        else:
            corners.append(part.points)
    points = np.vstack(corners)
    start = np.nanmin(points, axis=0)
    return Box(*start, *(np.nanmax(points, axis=0) - start))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("count", "plots"), [(1, "each"), (2, "shared"), (3, "shared"), (2, "each"), (6, "")]
)
@pytest.mark.parametrize("frame", FRAMES)
def test_every_part_lies_on_the_page_and_clear_of_the_others(frame, count, plots, size):
    sheet = sheet_of(frame, count, plots)
    plan = plan_page(sheet, size, Typewriter())
    boxes = [bounds(group) for group in plan.groups]
    for placed in plan.panels:
        boxes.append(placed.box)
        assert placed.box.height / placed.box.width == pytest.approx(frame.aspect)
    assert len(plan.panels) == count
    assert len({group.name for group in plan.groups}) == len(plan.groups)
    for box in boxes:
        assert 0 <= box.left <= plan.width - box.width and 0 <= box.top <= plan.height - box.height
    assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
    assert max(plan.width, plan.height) * 25.4 <= SIZES[size][1] + 0.1

    parts = [part for group in plan.groups for part in group.parts if isinstance(part, Text)]
    written = "".join(row for part in parts for row in part.rows).replace(" ", "")
    assert all(text.replace(" ", "") in written for text in sheet.texts)


def test_lines_are_cut_at_the_frame_whichever_longitudes_they_have():
    line = np.array([(-170.0, 0), (-70, 10), (np.nan, np.nan), (100, -30), (140, 10)])
    pieces = cut_lines(FRAMES[2], line)
    expected = [(120, -10), (140, 10), (np.nan, np.nan), (190, 0), (280, 9), (np.nan, np.nan)]
    np.testing.assert_allclose(pieces, expected)
    on_globe = cut_lines(FRAMES[0], line)
    assert np.nanmax(np.abs(np.diff(on_globe, axis=0))) <= 2


@pytest.mark.parametrize("length", [1.2, 2, 5])
def test_a_diverging_bar_is_numbered_alike_on_both_sides(length):
    look = diverging(1)(np.empty(0), "")
    values = [look.values[edge] for edge in step_ticks(look, length, 8)]
    assert len(values) > 1 and values == [-value for value in reversed(values)]


def test_a_smaller_map_has_a_wider_graticule():
    pacific = FRAMES[2]
    large = graticule_of(pacific, (10, 2.5), 8)
    small = graticule_of(pacific, (2, 0.5), 8)
    assert (large.spacing(MERIDIAN), large.spacing(PARALLEL)) == (20, 10)
    assert [label.line.text for label in small.labels[:3]] == ["120°E", "180°", "120°W"]


def test_a_composites_three_maps_fill_their_page():
    plan = plan_page(sheet_of(Frame("flat", 110, 160, -40, -10), 3, "shared"), "A4", Typewriter())
    boxes = [bounds(group) for group in plan.groups] + [placed.box for placed in plan.panels]
    assert max(box.bottom for box in boxes) - min(box.top for box in boxes) > 0.88 * plan.height
    assert sum(box.width * box.height for box in boxes) > 0.55 * plan.width * plan.height
    assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
