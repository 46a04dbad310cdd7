"""The result of a decomposition, and what follows from its components alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, require_choice, require_kind
from ..indices.catalogue import Identity
from ..indices.table import IndexTable
from ..runtime import limits
from ..runtime.blocks import RawBlock
from ..runtime.linalg import column_squares, product, project_out, unit_columns
from ..runtime.progress import SILENT, Progress, SideNote
from ..runtime.stored import Stored
from ..saved_modes.saved import SavedModes
from ..saved_modes.saving import make_saved_modes
from ..series import Series, as_numeric_array
from ..stats.time_shapes import TimeShape, time_shape
from ..timeline import Timeline, require_timeline
from .grades import DistantLink, is_robust
from .loadings import explained_percent, partial_correlations, plain_correlations
from .new_maps import project_arrays
from .observed import correct_for_gaps

LOADING_KINDS = ("correlation", "partial correlation")
SPENT_SHARE = 1e-5  # a residual with less of its cell's variance is only rounding error
_SAVING_BYTES = 32  # for each component and cell


class Centres(NamedTuple):
    """The cells that define a component.

    columns: their ascending columns in the series.
    phase: +1, or -1 for a cell that enters the component inverted.
    r: for SATA, the size of each cell's correlation with the hidden vector, signed by its phase.
    """

    columns: np.ndarray
    phase: np.ndarray
    r: np.ndarray


class LoadingMap(NamedTuple):
    """The maps of the components in one field, or in one lagged copy of it.

    loadings, correlations: as in `Modes`, each (components, the cells of this `series`).
    offset: the column of the decomposed series at which its cells start; -1 for a response.
    lag: how many steps it comes before the components; None if it is not lagged.
    """

    series: Series
    loadings: np.ndarray
    correlations: np.ndarray
    offset: int
    lag: int | None = None


@dataclass(frozen=True, eq=False)
class Modes:
    """k components of a series, named `prefix` and a number. `modes_of` makes one.

    components: (dates of `series.timeline`, k), centred, in `units`. They need not be orthogonal.
    loadings: (k, columns of the series), each cell's `loading` with each component.
    correlations: the same, as plain correlations.
    variance_percent: (k,), what each explains beyond those before it.
    centres: for each component, the cells that define it, if any do.
    details: the method's own columns of the summary, each (k,).
    response: the loadings of a second field that the components explain.
    stability_percent: (k,), how often each recurs in resamples; None if that was not tested.
    links: each one's link with a distant place, once `with_distant_links` has sought those.
    detrended: (dates, any), the components of a refit without trends; None if none was made.
    """

    prefix: str
    series: Series
    components: np.ndarray
    loadings: np.ndarray
    correlations: np.ndarray
    variance_percent: np.ndarray
    loading: str
    units: str
    centres: Sequence[Centres] = ()
    details: Mapping[str, np.ndarray] = field(default_factory=dict)
    response: LoadingMap | None = None
    stability_percent: np.ndarray | None = None
    links: Sequence[DistantLink] = ()
    detrended: np.ndarray | None = None

    @property
    def names(self) -> list[str]:
        """The components' names, such as SC1 and SC2."""
        count = self.components.shape[1]
        return [f"{self.prefix}{number}" for number in range(1, count + 1)]

    @property
    def maps(self) -> list[LoadingMap]:
        """The loadings of each decomposed field, or of each lagged copy."""
        maps = []
        offset = 0
        for member in self.series.members or [self.series]:
            span = slice(offset, offset + member.size)
            loadings = self.loadings[:, span]
            correlations = self.correlations[:, span]
            lag = member.copy.lag if member.copy else None
            maps.append(LoadingMap(member, loadings, correlations, offset, lag))
            offset = span.stop
        return maps

    @property
    def lags(self) -> list[int]:
        """The lags of the copies, each once. It is empty if the fields were not lagged."""
        lags = [member.copy.lag for member in self.series.members if member.copy]
        return list(dict.fromkeys(lags))

    @property
    def maps_by_field(self) -> list[list[LoadingMap]]:
        """For each field, its `maps` at each lag."""
        maps = self.maps
        per_field = self._maps_per_field
        return [maps[first : first + per_field] for first in range(0, len(maps), per_field)]

    @property
    def _maps_per_field(self) -> int:
        return max(len(self.lags), 1)

    @property
    def stability(self) -> np.ndarray:
        """`stability_percent`, with NaN if it was not tested."""
        if self.stability_percent is None:
            return np.full(len(self.names), np.nan)
        return self.stability_percent

    @property
    def remote_p(self) -> np.ndarray:
        """The p of each component's link with a distant place; NaN if that was not tested."""
        if not self.links:
            return np.full(len(self.names), np.nan)
        return np.array([link.p for link in self.links])

    @property
    def robust(self) -> np.ndarray:
        """1 or 0 as `grades.is_robust` says, and NaN where stability was not tested."""
        flags = is_robust(self.stability, self.remote_p)
        return np.where(np.isnan(self.stability), np.nan, flags)

    @cached_property
    def time_shapes(self) -> list[TimeShape]:
        """Whether each component follows a line, a curve or a step in time, and how closely."""
        timeline = self.series.timeline
        return [time_shape(component, timeline) for component in self.components.T]

    def table(self, title: str) -> IndexTable:
        """The components as named series, which say so if they were fitted to a response."""
        identities = {}
        if self.response:
            identities = dict.fromkeys(self.names, Identity(fitted=True))
        return IndexTable(
            title, self.series.timeline, self.names, self.components, identities=identities
        )

    def summary(self, areas: np.ndarray) -> dict[str, Sequence[str] | np.ndarray]:
        """The columns of a table with a row for each component.

        `area_km2` is where the component explains half or more: its loading squared is 0.5 or more.
        `correlation_area_km2` is the same by plain r, which the other components do not change.
        With lagged copies, both are means over the lags.

        areas: that of each column of the series, in km².
        """
        areas = areas / self._maps_per_field
        return {
            "component": self.names,
            "variance_percent": self.variance_percent,
            "area_km2": _area_half_explained(self.loadings, areas),
            **self.details,
            "correlation_area_km2": _area_half_explained(self.correlations, areas),
            "stability_percent": self.stability,
            "robust": self.robust,
            "remote_p": self.remote_p,
            "trend_r": np.array([shape.r for shape in self.time_shapes]),
        }

    def residuals(self, series: Series, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """A `series` on the same dates with the components regressed out, NaN in its gaps."""
        basis = orthonormal(self.components)
        return series.map(partial(_block_residuals, basis), progress)

    @cached_property
    def filters(self) -> np.ndarray:
        """F, (columns, k), such that the components are X F, with X in the field's units.

        A component is the series of its own pattern, less its parts along the earlier ones. So F is
        a combination of the patterns, and least squares finds which.
        """
        series = self.series
        patterns = self._patterns()
        pattern_series = series.sum(lambda block: product(block.values, patterns[block.span]))
        lengths = np.sqrt(column_squares(pattern_series))
        coefficients = np.linalg.lstsq(pattern_series / lengths, self.components, rcond=None)[0]
        return product(patterns / lengths, coefficients) / series.scales[:, None]

    def _patterns(self) -> np.ndarray:
        """Weights on the stored columns, (columns, k): the centres, or else a regression map."""
        series = self.series
        if not self.centres:
            basis = orthonormal(self.components)
            return (series.project(basis) * series.shares).T
        patterns = np.zeros((series.size, len(self.names)))
        for pattern, (columns, phase, _) in zip(patterns.T, self.centres):
            pattern[columns] = phase * series.weights[columns] * series.scales[columns]
        return patterns

    @cached_property
    def saved(self) -> SavedModes:
        """All that it takes to find the components in other data. The fields are read again."""
        series = self.series
        count = len(self.names)
        task = f"saving {count} components of {series.size:,} cells"
        series.field.workspace.require(_SAVING_BYTES * series.size * count, task, "lower `count`")
        return make_saved_modes(series, self.table("the components"), self.units, self.filters)

    def project(self, values: np.ndarray | Sequence[np.ndarray], timeline: Timeline) -> np.ndarray:
        """The components, (dates, k), of other maps on the same grid, prepared with the same fit.

        `values` has the dates of `timeline` first; for fields side by side, give one for each.
        A date gives NaN if its gaps hide a component, if a lag lies outside the `timeline`, or
        if the fit lacks its month.

        >>> from teleconnect.core.sata import sata
        >>> values = np.random.default_rng(0).standard_normal((24, 30))
        >>> modes = sata(Series.from_array(values), count=2)
        >>> last = modes.project(values[-1:], Timeline.undated(1))
        >>> bool(np.allclose(last, modes.components[-1], atol=1e-5))
        True
        """
        require_timeline(timeline)
        by_field = values if isinstance(values, (list, tuple)) else [values]
        arrays = [as_numeric_array(maps) for maps in by_field]
        return project_arrays(self.saved, arrays, timeline, self.series.field.workspace)


def modes_of(
    series: Series,
    components: np.ndarray,
    prefix: str,
    loading: str = "partial correlation",
    progress: Progress = SILENT,
    projections: np.ndarray | None = None,
) -> Modes:
    """Describe the `components`, (dates, k), that a method found in a `series`.

    With Q the components made orthonormal in turn, the variance that the j-th explains is
    Σ w (qⱼ·x)² / Σ w x·x over the cells x. A method that already has QᵀX, (k, columns), gives it
    as `projections`, which are overwritten.

    >>> values = np.array([[1.0, 1], [0, -2], [-1, 1]])
    >>> modes = modes_of(Series.from_array(values), values[:, :1], "A", "correlation")
    >>> modes.names, modes.loadings.round(6).tolist(), modes.variance_percent.round(4).tolist()
    (['A1'], [[1.0, 0.0]], [25.0])
    """
    require_choice("loading", loading, LOADING_KINDS)
    components = components - components.mean(axis=0)
    basis = orthonormal(components)
    if projections is None:
        projections = series.project(basis, progress)
    variance_percent = explained_percent(series, projections)

    # Column j is component j in the basis. For orthogonal components this is the identity.
    coordinates = product(basis, unit_columns(components))
    correlations = plain_correlations(series, projections, coordinates)
    partial_r = None
    if loading != "correlation":
        partial_r = partial_correlations(series, basis, projections, coordinates, progress)
    if series.has_gaps:
        variance_percent = correct_for_gaps(series, components, correlations, partial_r, progress)

    loadings = correlations if partial_r is None else partial_r
    for maps in (loadings, correlations):
        np.clip(maps, -1, 1, out=maps)
    units = _common_units(series)
    return Modes(
        prefix, series, components, loadings, correlations, variance_percent, loading, units
    )


def orthonormal(components: np.ndarray) -> np.ndarray:
    """Qᵀ, (k, dates): the `components`, (dates, k), made orthonormal in turn, keeping each sign."""
    q, r = np.linalg.qr(components)
    signs = np.sign(np.diag(r))
    return (q * signs).T


def check_count(count: int) -> None:
    """Refuse a number of components that no method can give."""
    require_kind("count", count, Integral, "a whole number")
    if count < 1:
        raise TeleconnectError(f"`count` is {count}. Ask for at least one component.")
    limits.enforce(count, limits.COMPONENTS, "components", "Lower `count`.")


def report_shortfall(actual_count: int, count: int, progress: Progress) -> None:
    """Warn if the data gave fewer components than the `count` that was asked for."""
    if actual_count < count:
        progress.warn(
            SideNote(
                f"Only {actual_count} of the {count} components asked for exist: they use up all "
                "the variance. More dates or cells would allow more."
            )
        )


def _common_units(series: Series) -> str:
    """The units of the series' fields, or an empty string if they differ."""
    units = {member.field.units for member in series.members or [series]}
    return units.pop() if len(units) == 1 else ""


def _area_half_explained(maps: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each map of correlations, the area in which r² is 0.5 or more."""
    return np.array([areas[r**2 >= 0.5].sum() for r in maps])


def _block_residuals(basis: np.ndarray, block: Stored) -> RawBlock:
    """A block in its field's units, with the `basis` regressed out and NaN in its gaps."""
    residuals = project_out(basis, block.values)
    if (block.scales != 1).any():
        residuals = residuals * block.scales
    gaps = block.gaps()
    if gaps is not None:
        residuals = np.where(gaps, np.nan, residuals)
    return block.cells, residuals
