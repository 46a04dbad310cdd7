"""The period that a plot is zoomed to."""

from __future__ import annotations

_FEWEST_DATES = 5  # that the closest zoom shows, if the dates are even


class Zoom:
    """A period on a time axis, which stays within the plotted series.

    period: its start and its end, or None while all dates are shown.

    >>> zoom = Zoom()
    >>> zoom.limit_to((1980, 2020), 480)
    >>> zoom.scale(0.5, about=2000)
    >>> zoom.pan(100)
    >>> zoom.period
    (2000.0, 2020.0)
    """

    def __init__(self) -> None:
        self.period: tuple[float, float] | None = None
        self._whole = (0.0, 1.0)
        self._shortest = 1.0

    def limit_to(self, whole: tuple[float, float], date_count: int) -> None:
        """Stay within the `whole` period of a series from now on."""
        self._whole = whole
        self._shortest = (whole[1] - whole[0]) * _FEWEST_DATES / date_count
        if self.period:
            self.choose(*self.period)

    def choose(self, start: float, end: float) -> None:
        """Zoom to a period, or to the nearest one that is neither too short nor outside."""
        first, last = self._whole
        length = max(end - start, self._shortest)
        if length >= last - first:
            self.period = None
            return
        start = (start + end - length) / 2
        start = min(max(start, first), last - length)
        self.period = (start, start + length)

    def scale(self, factor: float, about: float) -> None:
        """Multiply the period's length by a factor, with the time `about` staying in its place."""
        start, end = self.period or self._whole
        factor = max(factor, self._shortest / (end - start))
        self.choose(about + (start - about) * factor, about + (end - about) * factor)

    def pan(self, shift: float) -> None:
        """Move the period later by so much."""
        if self.period:
            start, end = self.period
            self.choose(start + shift, end + shift)
