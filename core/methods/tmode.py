"""SATA and EOF in T-mode, where the components are maps and each date has a loading."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np

from ..decomposition.covariance import EXHAUSTED
from ..decomposition.halves import split_half_percent
from ..decomposition.images import Images
from ..decomposition.modes import LOADING_KINDS, Centres, Modes, check_count, report_shortfall
from ..decomposition.rotation import REFIT_TOLERANCE, ROTATIONS, TOLERANCE, peak_signs, varimax
from ..decomposition.stability import UNTESTED, Resampling
from ..errors import TeleconnectError, require_choice
from ..runtime.blocks import RawBlock
from ..runtime.linalg import column_squares, eigen, iterated_eigen, product, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..sata import hidden_correlations, top_centres
from ..series import Series

ORIENTATIONS = ("S", "T")
_FEW_IMAGES = 5  # a mean of fewer brings a warning, if the record has four times as many
_MOST_DIRECT_DATES = 60  # the leading eigenvector of more is found faster by iteration
_ITERATION_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class MapModes(Modes):
    """`Modes` with dates and cells in each other's roles.

    loadings: (k, cells), the component maps, in standard deviations over the area.
    components: (dates, k), each image's `loading` with each map.
    correlations: (k, cells), each cell's plain r with those series.
    mixes: (k, dates), which make the maps from the `images`.
    defining_images: for SATA, the images that make each map. Their `columns` are rows of the
        series.
    """

    images: Images | None = None
    mixes: np.ndarray | None = None
    defining_images: Sequence[Centres] = ()

    def summary(self, areas: np.ndarray) -> dict[str, Sequence[str] | np.ndarray]:
        """As `Modes.summary`, but `area_km2` is NaN, since the maps are not correlations."""
        columns = super().summary(areas)
        columns["area_km2"] = np.full(len(self.names), np.nan)
        return columns

    def residuals(self, series: Series, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The standardised images with the maps regressed out, NaN in their gaps."""
        return self.images.residuals(self.mixes, progress)  # type: ignore[union-attr, arg-type]

    @property
    def filters(self) -> NoReturn:
        """T-mode has no filters, so it can't be saved or projected."""
        refuse_saving()


def refuse_saving() -> NoReturn:
    """Refuse to save T-mode: a loading is a correlation over the area, not a weighted sum."""
    raise TeleconnectError(
        "T-mode components are maps, and can't be saved for projecting. Leave `modes` out, or set "
        "`orientation` to 'S'."
    )


def refuse_lags(lags: Sequence[int]) -> None:
    """Refuse any lag but 0, since T-mode takes no lagged copies."""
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
    >>> modes.defining_images[0].columns.tolist(), modes.variance_percent.round(1).tolist()
    ([0, 1], [66.7, 33.3])
    """
    check_count(count)
    progress, test_progress = resampling.divide(progress)
    images = Images(series, progress.part(0, 0.5))
    mixes, defining = _sata_mixes(images.gram, count, top_percent, progress.part(0.5, 0.7))
    report_shortfall(len(mixes), count, progress)

    image_counts = np.array([len(centres.columns) for centres in defining])
    if image_counts[0] < _FEW_IMAGES <= series.date_count // 4:
        progress.warn(
            f"Each component is the mean of only {image_counts[0]} of the images, so it keeps "
            "their noise. For smoother maps, raise `top_percent` to 5 or 10."
        )
    opposite_shares = np.array([np.mean(centres.phase < 0) for centres in defining])
    details = {"dates": image_counts, "opposite_percent": 100 * opposite_shares}
    modes = _map_modes(images, mixes, "SC", "partial correlation", progress.part(0.7, 1))

    # With twice the percent, half the record averages as many images as the whole did.
    half_percent = min(2 * top_percent, 100)

    def refit(gram: np.ndarray) -> np.ndarray:
        half_mixes, _ = _sata_mixes(gram, len(mixes), half_percent, test_progress.still())
        return half_mixes

    stability = split_half_percent(images, mixes, refit, resampling, test_progress)
    return replace(modes, details=details, defining_images=defining, stability_percent=stability)


def _sata_mixes(
    gram: np.ndarray, count: int, top_percent: float, progress: Progress
) -> tuple[np.ndarray, list[Centres]]:
    """The mixes of SATA's maps, (k, dates), and the images that define each.

    The steps are numbered as in `core.sata`, which says why this loop is a separate one.
    """
    date_count = len(gram)
    residual_gram = gram.copy()
    mixes = np.empty((0, date_count))
    slopes = np.empty((0, date_count))  # of each image on each map so far
    defining = []
    for _ in progress.each(range(count)):
        if np.trace(residual_gram) < EXHAUSTED * date_count:
            break
        # Steps 1 to 3.
        eigenvalue, vector = _leading_eigenpair(residual_gram)
        hidden_products = vector * np.sqrt(eigenvalue)
        r = hidden_correlations(hidden_products, np.diag(residual_gram), total_squares=1.0)
        centres = top_centres(r, np.ones(date_count), top_percent)
        defining.append(centres)

        # Step 4. The mean of the residual images is the mean image less its fit by earlier maps.
        mean_mix = np.zeros(date_count)
        mean_mix[centres.columns] = centres.phase / len(centres.columns)
        fitted_mix = (slopes @ mean_mix) @ mixes
        mixes = np.vstack([mixes, mean_mix - fitted_mix])

        # Step 5.
        covariances = product(mean_mix, residual_gram)
        map_variance = covariances @ mean_mix
        slopes = np.vstack([slopes, covariances / map_variance])
        residual_gram -= np.outer(covariances, slopes[-1])
    return mixes, defining


def _leading_eigenpair(gram: np.ndarray) -> tuple[float, np.ndarray]:
    def times_gram(vector: np.ndarray) -> np.ndarray:
        return product(vector.ravel(), gram)

    if len(gram) <= _MOST_DIRECT_DATES:
        eigenvalues, vectors = eigen(gram, 1)
    else:
        eigenvalues, vectors = iterated_eigen(times_gram, len(gram), 1, _ITERATION_TOLERANCE)
    return eigenvalues[0], vectors[0]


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
    progress, test_progress = resampling.divide(progress)
    images = Images(series, progress.part(0, 0.5))
    mixes = _eof_mixes(count, rotation, progress, TOLERANCE, images.gram)
    report_shortfall(len(mixes), count, progress)
    signs = peak_signs(images.maps(mixes, progress.still()))
    mixes *= signs[:, None]
    modes = _map_modes(images, mixes, "EOF", loading, progress.part(0.6, 1))

    quiet = Progress(cancelled=test_progress.cancelled)
    refit = partial(_eof_mixes, len(mixes), rotation, quiet, REFIT_TOLERANCE)
    return replace(
        modes,
        details={"north_error_percent": np.full(len(mixes), np.nan)},
        stability_percent=split_half_percent(images, mixes, refit, resampling, test_progress),
    )


def _eof_mixes(
    count: int, rotation: str, progress: Progress, tolerance: float, gram: np.ndarray
) -> np.ndarray:
    """The mixes of the leading maps, (k, dates), in order of falling variance.

    For an eigenpair (λ, u) of the `gram`, the mix u / √λ gives a map of unit variance, and the
    images' correlations with that map are u √λ. The `tolerance` is that of varimax.
    """
    date_count = len(gram)
    eigenvalues, vectors = eigen(gram, min(count, date_count), progress)
    has_variance = eigenvalues > EXHAUSTED * date_count
    vectors = vectors[has_variance]
    roots = np.sqrt(eigenvalues[has_variance])[:, None]
    mixes = vectors / roots
    if rotation == "none" or not has_variance.any():
        return mixes
    rotation_matrix = varimax(vectors * roots, np.ones(date_count), progress, tolerance)
    variances = column_squares(rotation_matrix * roots)
    order = np.argsort(-variances, kind="stable")
    return product(rotation_matrix.T[order], mixes)


def _map_modes(
    images: Images, mixes: np.ndarray, prefix: str, loading: str, progress: Progress
) -> MapModes:
    """Describe the maps that a method found, as `modes_of` does for components in time."""
    fits = images.regress(mixes, progress.part(0, 0.6))
    r = fits.r if loading == "correlation" else fits.partial_r
    date_loadings = np.clip(r, -1, 1).T
    is_unknown = np.isnan(date_loadings)
    unknown_count = np.count_nonzero(is_unknown.any(axis=1))
    if unknown_count:
        progress.warn(
            f"{unknown_count:,} dates have too few observed cells for {len(mixes)} components, so "
            "their loadings are plain correlations. Lower `count`."
        )
        date_loadings = np.where(is_unknown, np.clip(fits.r.T, -1, 1), date_loadings)

    maps = images.maps(mixes, progress.part(0.6, 0.8))
    correlate_block = partial(_cell_correlations, date_loadings)
    correlations = images.series.join(correlate_block, progress.part(0.8, 1))
    return MapModes(
        prefix=prefix,
        series=images.series,
        components=date_loadings,
        loadings=maps,
        correlations=correlations,
        variance_percent=100 * fits.explained.sum(axis=1) / fits.total.sum(),
        loading=loading,
        units=loading,
        images=images,
        mixes=mixes,
    )


def _cell_correlations(date_loadings: np.ndarray, block: Stored) -> np.ndarray:
    """Pearson's r of the `date_loadings`, (dates, k), with each cell over its observed dates.

    The result is float32 (k, columns), and 0 where either series is constant on those dates.

    `correlate` would take a block with gaps through one pass for each of the k series. The loadings
    have no gaps of their own, so here three matrix products give the sums of all of them.
    """
    _, values, gaps, cell_squares = block.with_gaps().centred()
    observed = np.ones((len(values), 1)) if gaps is None else (~gaps).astype(np.float64)
    x = (date_loadings - date_loadings.mean(axis=0)).T
    x_sums = product(x, observed)
    x_squares = product(x**2, observed) - x_sums**2 / observed.sum(axis=0)
    lengths = np.sqrt(np.maximum(x_squares, 0) * cell_squares)
    r = safe_divide(product(x, values), lengths, 0.0)
    return r.clip(-1, 1).astype(np.float32)
