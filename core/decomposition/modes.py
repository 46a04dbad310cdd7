"""The result of a decomposition, and what follows from its components alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, require_choice, require_kind
from ..field import ArraySource
from ..indices.catalogue import Identity
from ..indices.table import IndexTable
from ..runtime import limits
from ..runtime.blocks import RawBlock
from ..runtime.linalg import column_squares, product, project_out
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..saved_modes.applying import projected
from ..saved_modes.dates import at_saved_step, in_saved_months
from ..saved_modes.saved import Saved
from ..saved_modes.saving import saved_of
from ..saved_modes.sums import Applying
from ..series import Series, as_numeric_array
from ..stats.time_shapes import TimeShape, time_shape
from ..timeline import Timeline, require_timeline
from .grades import DistantLink, is_robust
from .observed import on_observed_dates

LOADING_KINDS = ("correlation", "partial correlation")
SPENT = 1e-5  # a cell with less than this share of its variance left holds only rounding error


class Centres(NamedTuple):
    """The rising columns that define a component, their phase (+1 or -1) and their correlation."""

    columns: np.ndarray
    phase: np.ndarray
    r: np.ndarray


class LoadingMap(NamedTuple):
    """One field's `loadings` and plain `correlations`, each (components, its cells).

    Its cells start at column `offset` of the decomposed series; -1 if it is only a response.
    `lag` is how many steps it comes before the components, if it is lagged.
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
        """SC1, SC2 and so on."""
        return [f"{self.prefix}{number + 1}" for number in range(self.components.shape[1])]

    @property
    def maps(self) -> list[LoadingMap]:
        """The loadings of each decomposed field, or of each lagged copy."""
        members = self.series.members or [self.series]
        starts = np.cumsum([0, *(one.size for one in members)]).tolist()
        spans, lags = (
            map(slice, starts, starts[1:]),
            (s.copy.lag if s.copy else None for s in members),
        )
        return [
            LoadingMap(one, self.loadings[:, span], self.correlations[:, span], span.start, lag)
            for one, span, lag in zip(members, spans, lags)
        ]

    @property
    def lags(self) -> list[int]:
        """Those of the lagged copies; none if the fields were taken as they are."""
        return list(dict.fromkeys(one.copy.lag for one in self.series.members if one.copy))

    @property
    def maps_by_field(self) -> list[list[LoadingMap]]:
        """For each field, its `maps` at each lag."""
        maps, each = self.maps, len(self.lags) or 1
        return [maps[first : first + each] for first in range(0, len(maps), each)]

    @property
    def stability(self) -> np.ndarray:
        """`stability_percent`, with NaN if it was not tested."""
        given = self.stability_percent
        return np.full(len(self.names), np.nan) if given is None else given

    @property
    def remote_p(self) -> np.ndarray:
        """The p of each component's link with a distant place; NaN if that was not tested."""
        return np.array([link.p for link in self.links] or [np.nan] * len(self.names))

    @property
    def robust(self) -> np.ndarray:
        """1 or 0 as `grades.is_robust` says, and NaN where stability was not tested."""
        return np.where(np.isnan(self.stability), np.nan, is_robust(self.stability, self.remote_p))

    @cached_property
    def time_shapes(self) -> list[TimeShape]:
        """How each component follows time."""
        return [time_shape(component, self.series.timeline) for component in self.components.T]

    def table(self, title: str) -> IndexTable:
        """The components as named series, which say so if they were fitted to a response."""
        identities = dict.fromkeys(self.names, Identity(fitted=True)) if self.response else {}
        return IndexTable(
            title, self.series.timeline, self.names, self.components, identities=identities
        )

    def summary(self, areas: np.ndarray) -> dict[str, Sequence[str] | np.ndarray]:
        """A row for each component. `areas` has each column's, in km².

        `area_km2` is where the component explains half or more: its loading squared is 0.5 or more.
        `correlation_area_km2` is the same by plain r, which the other components do not change.
        With lagged copies, both are means over the lags.
        """
        areas = areas / (len(self.lags) or 1)
        strong, plain = (
            np.array([areas[one**2 >= 0.5].sum() for one in maps])
            for maps in (self.loadings, self.correlations)
        )
        return {
            "component": self.names,
            "variance_percent": self.variance_percent,
            "area_km2": strong,
            **self.details,
            "correlation_area_km2": plain,
            "stability_percent": self.stability,
            "robust": self.robust,
            "remote_p": self.remote_p,
            "trend_r": np.array([shape.r for shape in self.time_shapes]),
        }

    def residuals(self, series: Series, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """A `series` on the same dates with the components regressed out, NaN in its gaps."""
        return series.map(partial(_residuals, orthonormal(self.components)), progress)

    @cached_property
    def filters(self) -> np.ndarray:
        """F, (columns, k), such that the components are X F, with X in the field's units.

        It starts from each component's centres, or else from its regression pattern, and mixes
        those as least squares finds the components to be mixed.
        """
        series, basis = self.series, orthonormal(self.components)
        seeds = np.zeros((series.size, len(basis)))
        for seed, (columns, phase, _) in zip(seeds.T, self.centres):
            seed[columns] = phase * series.weights[columns] * series.scales[columns]
        if not self.centres:
            seeds = (series.project(basis) * series.shares).T
        made = series.sum(lambda block: product(block.values, seeds[block.span]))
        lengths = np.sqrt(column_squares(made))
        mix = np.linalg.lstsq(made / lengths, self.components, rcond=None)[0]
        return product(seeds / lengths, mix) / series.scales[:, None]

    @cached_property
    def saved(self) -> Saved:
        """All that it takes to find the components in other data. The fields are read again."""
        size = 32 * self.series.size * len(self.names)
        what = f"saving {len(self.names)} components of {self.series.size:,} cells"
        self.series.field.workspace.require(size, what, "lower `count`")
        return saved_of(self.series, self.table("the components"), self.units, self.filters)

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
        listed = values if isinstance(values, (list, tuple)) else [values]
        arrays = [as_numeric_array(one) for one in listed]
        if len(arrays) != len(self.saved.references):
            raise TeleconnectError(
                f"Give `values` for each of the {len(self.saved.references)} fields."
            )
        saved = self.saved
        for reference, own in zip(saved.references, arrays):
            shape = getattr(reference.grid, "shape", ())
            turned = own.ndim - 1 == len(shape) and own.shape[1:] != shape
            if own[0].size != reference.grid.size or len(own) != len(timeline) or turned:
                raise TeleconnectError(
                    f"`values` has the shape {own.shape}. Give {len(timeline)} maps of "
                    f"{reference.grid.size:,} cells in the shape {shape}, as the series was made "
                    "from."
                )
        fitted, name = saved.references[0].climatology.preparer, "the new maps"
        if fitted.timeline.step.name == timeline.step.name in ("season", "year"):
            timeline = at_saved_step(timeline, fitted, name, "auto", SILENT)
        dates = fitted.aligned(timeline)
        wanted = in_saved_months(dates, fitted.timeline, name)
        sources = [ArraySource(own, dates) for own in arrays]
        found = projected(
            saved, sources, Applying(min_cover=0), self.series.field.workspace, SILENT, wanted
        )
        return found.table.padded_to(dates).values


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
    along = series.project(basis, progress) if projections is None else projections
    variance = explained_percent(series, along)
    # Column j of `mix` is component j in the basis. It is the identity for orthogonal ones.
    mix = product(basis, components / np.sqrt(column_squares(components)))
    loadings = plain = _mixed(mix.T, along) / np.sqrt(series.squares).astype(np.float32)
    if loading != "correlation":
        loadings = _partial_loadings(series, basis, along, np.linalg.inv(mix), progress)
    if series.has_gaps:
        partial_r = None if loadings is plain else loadings
        variance = on_observed_dates(series, components, plain, partial_r, progress)
    units = {one.field.units for one in series.members or [series]}
    for maps in (loadings, plain):
        np.clip(maps, -1, 1, out=maps)
    own = units.pop() if len(units) == 1 else ""
    return Modes(prefix, series, components, loadings, plain, variance, loading, own)


def orthonormal(components: np.ndarray) -> np.ndarray:
    """Qᵀ, (k, dates): each of the `components`, (dates, k), less the earlier and at unit length."""
    q, r = np.linalg.qr(components)
    return (q * np.sign(np.diag(r))).T


def check_count(count: int) -> None:
    """Refuse a number of components that no method can give."""
    require_kind("count", count, Integral, "a whole number")
    if count < 1:
        raise TeleconnectError(f"`count` is {count}. Ask for at least one component.")
    limits.enforce(count, limits.COMPONENTS, "components", "Lower `count`.")


def report_shortfall(found: int, count: int, progress: Progress) -> None:
    """Warn if the data held fewer components than were asked for."""
    if found < count:
        progress.warn(
            f"Only {found} of the {count} components asked for exist: they use up all the "
            "variance. More dates or cells would allow more."
        )


def explained_percent(series: Series, projections: np.ndarray) -> np.ndarray:
    """The weighted variance along each row of `projections`, (k, columns), in percent."""
    return np.array([100 * (series.shares * row.astype(float) ** 2).sum() for row in projections])


def _mixed(rows: np.ndarray, projections: np.ndarray) -> np.ndarray:
    """The projections on other unit vectors, whose directions in the basis are the `rows`."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    if np.allclose(rows, np.eye(len(rows)), atol=1e-6):
        return projections
    return product(rows.astype(np.float32), projections)


def _partial_loadings(
    series: Series, basis: np.ndarray, along: np.ndarray, duals: np.ndarray, progress: Progress
) -> np.ndarray:
    """b / sqrt(b² + SSE) for each cell, where SSE is what all the components leave of it, and b is
    its projection on the part of a component that the others lack."""
    residual = series.squares - column_squares(along)
    # Where almost nothing is left, that difference is float32 noise: work those cells out again.
    close = np.flatnonzero(residual < 1e-2 * series.squares)
    if len(close):
        exact = np.hstack(list(series.map(partial(_exactly, basis, close), progress.still())))
        along[:, close], residual[close] = exact[:-1], exact[-1]
    floor, loadings = 1e-10 * series.squares, _mixed(duals, along)
    for row in loadings:
        total = row.astype(np.float64) ** 2 + residual
        row[:] = np.where(total > floor, row, 0) / np.sqrt(total + floor / 1e3)
    return loadings


def _exactly(basis: np.ndarray, columns: np.ndarray, block: Stored) -> np.ndarray:
    values = block.select_columns(columns)[1]
    return np.vstack([product(basis, values), column_squares(project_out(basis, values))])


def _residuals(basis: np.ndarray, block: Stored) -> RawBlock:
    residuals, gaps = project_out(basis, block.values), block.gaps()
    if (block.scales != 1).any():
        residuals = residuals * block.scales
    return block.cells, residuals if gaps is None else np.where(gaps, np.nan, residuals)
