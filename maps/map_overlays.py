"""What goes over a map's cells, once its size is known: thinned lines, and labels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .cutting import span_of, without_specks
from .drawing_parts import Box, Group, Lines, Markers, Part, Tags
from .frames import Frame
from .graticule import graticule_of
from .placement import thinned_lines
from .sheet import NO_POINTS, Contour, Overlay, Panel, Place
from .typesetting import POINTS_PER_INCH, Typesetter

MARK = Markers(NO_POINTS, "#ffffff", "#000000", size=10, shape="star")
_POINTS_PER_INCH_OF_LINE = 200
_SPECK_INCHES = 0.006
_LABEL_SPACING = 2.5  # inches along a contour from one label to the next
_SHORTEST_CONTOUR = 3  # times its label's width; a label would hide a shorter line
_TRIALS = (0.5, 0.35, 0.65, 0.2, 0.8, 0.05, 0.95)  # shares of a stretch of contour, for its label


class MapOverlays:
    """Makes the overlays of maps that have one frame, and one size in inches."""

    def __init__(
        self, frame: Frame, width: float, height: float, font: float, typesetter: Typesetter
    ) -> None:
        self._frame = frame
        self._width = width
        self._height = height
        self._font = font
        self._typesetter = typesetter
        self._units_per_inch = span_of(frame) / width

    def groups(self, overlays: Sequence[Overlay]) -> list[Group]:
        """Overlays with their lines thinned to what the maps can show."""
        groups = []
        for overlay in overlays:
            parts = [self._thinned(part, overlay.has_specks) for part in overlay.parts]
            groups.append(Group(overlay.name, parts))
        return groups

    def of_panel(self, panel: Panel) -> list[Group]:
        """A panel's contours, overlays and marks, with labels that keep clear of one another."""
        taken = self._degrees_on_map()
        marks = self._marks(panel.places, taken)
        contours = self._contours(panel.contours, taken)
        groups = [Group("Contours", contours), *self.groups(panel.overlays), Group("Marks", marks)]
        return [group for group in groups if group.parts]

    def _degrees_on_map(self) -> list[Box]:
        """The boxes of the graticule's labels that lie on the map itself, as on a polar one."""
        boxes = []
        for label in graticule_of(self._frame, (self._width, self._height), self._font).labels:
            if label.over_data:
                ((x, y),) = self._in_inches(np.array([(self._frame.west, label.line.angle)]))
                boxes.append(self._text_box(label.line.text, x, y, label.size))
        return boxes

    def _thinned(self, part: Part, has_specks: bool = False) -> Part:
        if not isinstance(part, Lines):
            return part
        points = thinned_lines(part.points, self._units_per_inch / _POINTS_PER_INCH_OF_LINE)
        if has_specks:
            points = without_specks(points, _SPECK_INCHES * self._units_per_inch)
        return part._replace(points=points)

    def _marks(self, places: Sequence[Place], taken: list[Box]) -> list[Part]:
        """Every place gets its text: where it is clear of the others if it can be, or else not."""
        if not places:
            return []
        points = np.array([(place.x, place.y) for place in places])
        centres = []
        for place, (x, y) in zip(places, self._in_inches(points)):
            boxes = list(self._boxes_near(place, x, y))
            free_boxes = (box for box in boxes if self._is_free(box, taken))
            box = next(free_boxes, boxes[0])
            taken.append(box)
            centres.append(box.centre)
        texts = [place.text for place in places]
        tags = Tags(self._in_frame(np.array(centres)), texts, self._font)
        symbols = points[[place.has_symbol for place in places]]
        return [MARK._replace(points=symbols), tags] if len(symbols) else [tags]

    def _boxes_near(self, place: Place, x: float, y: float) -> Iterator[Box]:
        """Where a place's text may go, the best first."""
        box = self._text_box(place.text, x, y, self._font)
        radius = MARK.size / 2 / POINTS_PER_INCH if place.has_symbol else 0
        across = box.width / 2 + radius
        down = box.height / 2 + radius
        if not place.has_symbol:
            yield box
        for right, lower in ((0, -down), (0, down), (across, 0), (-across, 0)):
            yield box._replace(left=box.left + right, top=box.top + lower)

    def _contours(self, contours: Sequence[Contour], taken: list[Box]) -> list[Part]:
        font = self._font - 1
        centres = []
        texts = []
        for contour in contours:
            for line in _single_lines(self._in_inches(contour.lines.points)):
                for box in self._contour_labels(contour.label, line, font, taken):
                    centres.append(box.centre)
                    texts.append(contour.label)
        parts = [self._thinned(contour.lines) for contour in contours]
        if texts:
            parts.append(Tags(self._in_frame(np.array(centres)), texts, font))
        return parts

    def _contour_labels(
        self, text: str, line: np.ndarray, font: float, taken: list[Box]
    ) -> Iterator[Box]:
        """A label for each stretch of a line, at the first free place that is tried."""
        distances = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
        length = distances[-1]
        if length < _SHORTEST_CONTOUR * self._typesetter.width(text, font):
            return
        stretches = math.ceil(length / _LABEL_SPACING)
        for stretch in range(stretches):
            for share in _TRIALS:
                distance = (stretch + share) / stretches * length
                x, y = (float(np.interp(distance, distances, axis)) for axis in line.T)
                box = self._text_box(text, x, y, font)
                if self._is_free(box, taken, clearance=box.height / 2):
                    taken.append(box)
                    yield box
                    break

    def _text_box(self, text: str, x: float, y: float, font: float) -> Box:
        width = self._typesetter.width(text, font) + 0.02
        height = 1.1 * font / POINTS_PER_INCH
        return Box(x - width / 2, y - height / 2, width, height)

    def _is_free(self, box: Box, taken: Sequence[Box], clearance: float = 0) -> bool:
        """Whether a box lies clear of the `taken` ones, and wholly on the map."""
        for other in taken:
            across = min(box.right, other.right) - max(box.left, other.left)
            down = min(box.bottom, other.bottom) - max(box.top, other.top)
            if min(across, down) > -clearance:
                return False
        if min(box.left, box.top) < 0 or box.right > self._width or box.bottom > self._height:
            return False
        return bool(self._frame.contains(*self._in_frame(box.ring).T).all())

    def _in_inches(self, points: np.ndarray) -> np.ndarray:
        """From the frame's coordinates to inches from the map's upper left corner."""
        extent = self._frame.extent
        x, y = self._frame.project(*points.T)
        across = (x - extent.left) / extent.width * self._width
        down = (extent.top - y) / extent.height * self._height
        return np.column_stack([across, down])

    def _in_frame(self, inches: np.ndarray) -> np.ndarray:
        extent = self._frame.extent
        x = extent.left + inches[:, 0] / self._width * extent.width
        y = extent.top - inches[:, 1] / self._height * extent.height
        lon, lat = self._frame.unproject(x, y)
        if self._frame.pole:
            lon = self._frame.wrap_longitudes(lon)
        return np.column_stack([lon, lat])


def _single_lines(points: np.ndarray) -> list[np.ndarray]:
    """Each run of two or more points between NaNs."""
    changes = np.flatnonzero(np.diff(np.isfinite(points[:, 0]), prepend=False, append=False))
    return [points[start:end] for start, end in changes.reshape(-1, 2) if end - start > 1]
