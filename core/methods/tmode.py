"""SATA and EOF in T-mode, where the components are maps and each date has a loading."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np

from ..decomposition.covariance import EXHAUSTED
from ..decomposition.halves import recurrence
from ..decomposition.images import Images
from ..decomposition.modes import (
    LOADING_KINDS,
    SPENT,
    Centres,
    Modes,
    check_count,
    report_shortfall,
)
from ..decomposition.rotation import ROTATIONS, varimax
from ..decomposition.stability import UNTESTED, Resampling
from ..errors import TeleconnectError, require_choice
from ..runtime.blocks import RawBlock
from ..runtime.linalg import column_squares, eigen, iterated_eigen, product, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..sata import top_centres
from ..series import Series

ORIENTATIONS = ("S", "T")
_FEW_IMAGES = 5
_DIRECT = 60  # dates; the leading vector of more is found faster by iteration


@dataclass(frozen=True, eq=False)
class MapModes(Modes):
    """`Modes` with dates and cells in each other's roles.

    loadings: (k, cells), the component maps, in standard deviations over the area.
    components: (dates, k), each image's `loading` with each map.
    correlations: (k, cells), each cell's plain r with those series.
    mixes: (k, dates), which make the maps of the `images`.
    defining: for SATA, the rows of the images that make each map.
    """

    images: Images | None = None
    mixes: np.ndarray | None = None
    defining: Sequence[Centres] = ()

    def summary(self, areas: np.ndarray) -> dict[str, Sequence[str] | np.ndarray]:
        """`area_km2` is NaN, as the maps are not correlations."""
        return {**super().summary(areas), "area_km2": np.full(len(self.names), np.nan)}

    def residuals(self, series: Series, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The standardised images with the maps regressed out, NaN in their gaps."""
        return self.images.residuals(self.mixes, progress)  # type: ignore[union-attr, arg-type]

    @property
    def filters(self) -> NoReturn:
        """There are none, so T-mode can't be saved or projected."""
        refuse_saving()


def refuse_saving() -> NoReturn:
    """A loading is a correlation over the whole area, and no weighted sum of cells."""
    raise TeleconnectError(
        "T-mode components are maps, and can't be saved for projecting. Leave `modes` out, or set "
        "`orientation` to 'S'."
    )


def refuse_lags(lags: Sequence[int]) -> None:
    """Any but 0."""
    if list(lags) != [0]:
        raise TeleconnectError(
            "T-mode compares single images, and takes no lags. Set `lag` to 0, or "
            "`orientation` to 'S'."
        )


def sata_t(
    series: Series,
    count: int = 10,
    top_percent: float = 0.5,
    progress: Progress = SILENT,
    resampling: Resampling = UNTESTED,
) -> MapModes:
    """SATA's five steps on the standardised images Z, with every date weighing the same.

    The hidden vector is a map. The component is the phase mean of the `top_percent` of the images
    that correlate best with it, and is regressed out of every image. With G the products of the
    residual images, and λ and u its leading eigenpair, image t has r = uₜ √(λ / Gₜₜ), and removing
    the map with mix a leaves G - G a aᵀG / aᵀG a. So the cells are needed only to form G.

    `details` has each component's number of `dates`, and the `opposite_percent` of them.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = sata_t(Series.from_array(np.array([3 * a, -a, b])), 2, top_percent=60)
    >>> modes.defining[0].columns.tolist(), modes.variance_percent.round(1).tolist()
    ([0, 1], [66.7, 33.3])
    """
    check_count(count)
    progress, testing = resampling.divide(progress)
    images = Images(series, progress.part(0, 0.5))
    mixes, defining = _sequence(images.gram, count, top_percent, progress.part(0.5, 0.7))
    report_shortfall(len(mixes), count, progress)
    sizes = np.array([len(one.columns) for one in defining])
    if sizes[0] < _FEW_IMAGES <= series.date_count // 4:
        progress.warn(
            f"Each component is the mean of only {sizes[0]} of the images, so it keeps their "
            "noise. For smoother maps, raise `top_percent` to 5 or 10."
        )
    details = {
        "dates": sizes,
        "opposite_percent": np.array([100 * np.mean(one.phase < 0) for one in defining]),
    }
    modes = _described(images, mixes, "SC", "partial correlation", progress.part(0.7, 1))

    def refit(gram: np.ndarray) -> np.ndarray:  # from as many images
        return _sequence(gram, len(mixes), min(2 * top_percent, 100), testing.still())[0]

    stability = recurrence(images, mixes, refit, resampling, testing)
    return replace(modes, details=details, defining=defining, stability_percent=stability)


def _sequence(
    gram: np.ndarray, count: int, top_percent: float, progress: Progress
) -> tuple[np.ndarray, list[Centres]]:
    left, size = gram.copy(), len(gram)
    mixes, along, defining = np.empty((0, size)), np.empty((0, size)), []
    for _ in progress.each(range(count)):
        if np.trace(left) < EXHAUSTED * size:
            break
        (value,), (vector,) = _leading(left)
        remaining = np.diag(left)
        r = safe_divide(vector * np.sqrt(value), np.sqrt(remaining * (remaining > SPENT)))
        defining.append(top_centres(r, np.ones(size), top_percent))
        mix = np.zeros(size)
        mix[defining[-1].columns] = defining[-1].phase / len(defining[-1].columns)
        products = product(mix, left)
        # The mean of the residual images is the mean image less its part along the earlier maps.
        mixes = np.vstack([mixes, mix - (along @ mix) @ mixes])
        along = np.vstack([along, products / (products @ mix)])
        left -= np.outer(products, along[-1])
    return mixes, defining


def _leading(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(gram) <= _DIRECT:
        return eigen(gram, 1)
    return iterated_eigen(lambda vector: product(vector.ravel(), gram), len(gram), 1, 1e-10)


def eof_t(
    series: Series,
    count: int = 10,
    rotation: str = "none",
    loading: str = "correlation",
    progress: Progress = SILENT,
    resampling: Resampling = UNTESTED,
) -> MapModes:
    """The principal components of the correlations between the images.

    Each map has unit variance over the area, and its largest absolute value is positive. Varimax
    turns the dates' loadings. North's error needs the number of independent cells, and is NaN.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> modes = eof_t(Series.from_array(np.array([3 * a, -a, b])), 2)
    >>> np.abs(modes.components[:, 0]).round(3).tolist()
    [1.0, 1.0, 0.0]
    """
    check_count(count)
    require_choice("rotation", rotation, ROTATIONS)
    require_choice("loading", loading, LOADING_KINDS)
    progress, testing = resampling.divide(progress)
    images = Images(series, progress.part(0, 0.5))
    mixes = _principal(count, rotation, progress, 1e-7, images.gram)
    report_shortfall(len(mixes), count, progress)
    mixes *= [[np.sign(one[abs(one).argmax()])] for one in images.maps(mixes, progress.still())]
    modes = _described(images, mixes, "EOF", loading, progress.part(0.6, 1))
    refit = partial(_principal, len(mixes), rotation, Progress(cancelled=testing.cancelled), 1e-3)
    return replace(
        modes,
        details={"north_error_percent": np.full(len(mixes), np.nan)},
        stability_percent=recurrence(images, mixes, refit, resampling, testing),
    )


def _principal(
    count: int, rotation: str, progress: Progress, tolerance: float, gram: np.ndarray
) -> np.ndarray:
    values, vectors = eigen(gram, min(count, len(gram)), progress)
    real = values > EXHAUSTED * len(gram)
    roots, vectors = np.sqrt(values[real])[:, None], vectors[real]
    if rotation == "none" or not real.any():
        return vectors / roots
    turn = varimax(vectors * roots, np.ones(len(gram)), progress, tolerance)
    order = np.argsort(-column_squares(turn * roots), kind="stable")
    return product(turn.T[order], vectors / roots)


def _described(
    images: Images, mixes: np.ndarray, prefix: str, loading: str, progress: Progress
) -> MapModes:
    series, fits = images.series, images.fits(mixes, progress.part(0, 0.6))
    loadings = np.clip(fits.r if loading == "correlation" else fits.partial_r, -1, 1).T
    if short := int(np.isnan(loadings).any(axis=1).sum()):
        progress.warn(
            f"{short:,} dates have too few observed cells for {len(mixes)} components, so their "
            "loadings are plain correlations. Lower `count`."
        )
        loadings = np.where(np.isnan(loadings), np.clip(fits.r.T, -1, 1), loadings)
    maps = images.maps(mixes, progress.part(0.6, 0.8))
    plain = series.join(partial(_correlations, loadings), progress.part(0.8, 1))
    variance = 100 * fits.explained.sum(axis=1) / fits.total.sum()
    return MapModes(
        prefix,
        series,
        loadings,
        maps,
        plain,
        variance,
        loading,
        loading,
        images=images,
        mixes=mixes,
    )


def _correlations(series: np.ndarray, block: Stored) -> np.ndarray:
    """(k, columns): with the `series`, (dates, k), over each cell's observed dates."""
    _, values, gaps, squares = block.with_gaps().centred()
    seen = np.ones((len(values), 1)) if gaps is None else ~gaps * 1.0
    series = series - series.mean(axis=0)
    spreads = product(series.T**2, seen) - product(series.T, seen) ** 2 / seen.sum(axis=0)
    r = safe_divide(product(series.T, values), np.sqrt(np.maximum(spreads, 0) * squares), 0.0)
    return r.clip(-1, 1).astype(np.float32)
