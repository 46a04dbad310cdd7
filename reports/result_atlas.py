"""A report's maps, on which cells that were left out of an analysis show as on the canvas."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from ..maps.frames import Cells
from ..results import colours
from .atlas import Atlas
from .page import NEEDS_KEY


class ResultAtlas(Atlas):
    """An atlas that also paints the `left_out` cells, which have data but can have no result.

    Values and flags still come one for each of `cells`.
    """

    def __init__(
        self, grid: Cells, cells: np.ndarray, left_out: np.ndarray, *others: Any, **options: Any
    ) -> None:
        super().__init__(grid, np.concatenate([cells, left_out]), *others, **options)
        self._left_out_count = len(left_out)

    def redraw(
        self,
        image: AxesImage,
        values: np.ndarray,
        blank: str = colours.NO_DATA,
        no_result: np.ndarray | None = None,
    ) -> None:
        """Fill a map, and ask the page for a key to any cells without a result.

        no_result: flags of a caller that keys those cells itself.
        """
        values = np.asarray(values, float)
        has_own_key = no_result is not None and no_result.any()
        if no_result is None:
            no_result = np.isnan(values) & (blank == colours.NO_DATA)
        no_result = self._padded(no_result, True)
        image.set_gid(NEEDS_KEY if no_result.any() and not has_own_key else None)
        super().redraw(image, self._padded(values, np.nan), blank, no_result)

    def outline(self, chosen: np.ndarray) -> np.ndarray:
        """The edges around the chosen cells, as x and y (2, points) with NaN between pieces."""
        return super().outline(self._padded(chosen, False))

    def stipple(self, axes: Axes, chosen: np.ndarray) -> None:
        """Draw evenly spaced dots over the chosen cells."""
        super().stipple(axes, self._padded(chosen, False))

    def label_point(self, chosen: np.ndarray) -> tuple[float, float]:
        """The x and y of the place deepest inside the chosen cells, for a label."""
        return super().label_point(self._padded(chosen, False))

    def _padded(self, values: np.ndarray, filler: float) -> np.ndarray:
        return np.append(values, np.full(self._left_out_count, filler))
