"""Another field's correlation maps, measured against a saved SOM over the cells that both have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import TeleconnectError
from ...field import Field, Source
from ...prepare import Preparation
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Fetch, Workspace
from ...seasonal import in_season
from ...series import Series
from .file import SavedSom
from .groups import Groups
from .maps import CorrelationMaps
from .organise import Assignment
from .permutation_test import Chance

SAME, MISSING, EXTRA = 1, 2, 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """Measures are per cluster, and patterns (clusters, cells). NaN stands for undefined.

    `chance` is what `against_chance` gave: the test, or why there is none.
    """

    name: str
    cells: np.ndarray
    reference: Assignment
    other: Assignment
    saved: SavedSom
    patterns: Fetch
    chance: Chance | str = "it was not asked for"

    @property
    def test(self) -> Chance | None:
        """The test against chance, if there is one."""
        return None if isinstance(self.chance, str) else self.chance

    def chance_summary(self) -> dict[str, np.ndarray]:
        """For each cluster: the range of `frequency_change_percent`, and the tests with their p."""
        return _chance_columns(self.test, self.other.count)

    @property
    def empty(self) -> np.ndarray:
        """Flags the clusters that have base points in the reference, and none in the other."""
        return (self.other.hits == 0) & (self.reference.hits > 0)

    def group_summary(self, groups: Groups) -> dict[str, np.ndarray]:
        """The measures for each of the `groups`, as in the paper's Table 1.

        A base point agrees if it stays in its group. `rmse` takes those of the clusters that both
        fields have together, by the reference's frequencies.
        """
        before, after = (one.frequency_percent for one in (self.reference, self.other))
        was, now, owners = groups.sum(before), groups.sum(after), groups.of_clusters
        stays = owners[self.reference.clusters] == owners[self.other.clusters]
        weights, count = self.other.weights / self.other.weights.sum(), self.other.count
        same, extra = (
            100 * groups.sum(np.bincount(self.other.clusters, weights * chosen, count))
            for chosen in (stays, ~stays)
        )
        shared = before * ~np.isnan(self.rmse)
        squares = safe_divide(
            groups.sum(shared * np.nan_to_num(self.rmse) ** 2), groups.sum(shared)
        )
        return {
            "reference_percent": was,
            "frequency_percent": now,
            "frequency_change_percent": 100 * safe_divide(now - was, was),
            "rmse": np.sqrt(squares),
            "agreement": safe_divide(same, was),
            "outside": safe_divide(extra, was),
            "hits": groups.sum(self.other.hits),
            **_chance_columns(self.test.groups if self.test else None, len(groups)),
        }

    def pattern(self, cluster: int) -> np.ndarray:
        """(cells,): the mean of the other field's maps in a cluster; NaN if it has none there."""
        return self.patterns()[cluster].copy()

    def reference_pattern(self, cluster: int) -> np.ndarray:
        """(cells,): the saved pattern, which is a mean over all the reference's base points."""
        return self.saved.patterns[cluster, np.searchsorted(self.saved.cells, self.cells)]

    def difference(self, cluster: int) -> np.ndarray:
        """(cells,): the other's pattern minus the reference's, in units of correlation."""
        return self.pattern(cluster) - self.reference_pattern(cluster)

    @property
    def frequency_change_percent(self) -> np.ndarray:
        """100 (f′ - f) / f, with f a cluster's frequency in the reference and f′ in the other."""
        before = self.reference.frequency_percent
        return 100 * safe_divide(self.other.frequency_percent - before, before)

    @cached_property
    def rmse(self) -> np.ndarray:
        """sqrt(Σ w d² / Σ w) over the cells, with d a cluster's `difference` and w the weights."""
        weights = self.other.weights
        differences = map(self.difference, range(self.other.count))
        return np.sqrt([np.average(row**2, weights=weights) for row in differences])

    def _share(self, chosen: np.ndarray) -> np.ndarray:
        weights, count = self.other.weights, self.other.count
        region = np.bincount(self.reference.clusters, weights, count)
        return safe_divide(np.bincount(self.other.clusters, weights * chosen, count), region)

    @cached_property
    def agreement(self) -> np.ndarray:
        """The other's base points inside the reference region, as a share of that region."""
        return self._share(self.other.clusters == self.reference.clusters)

    @cached_property
    def outside(self) -> np.ndarray:
        """The other's base points outside the reference region, as a share of it. It can pass 1."""
        return self._share(self.other.clusters != self.reference.clusters)

    def agreement_map(self, cluster: int) -> np.ndarray:
        """Per cell: 1 in both regions, 2 missing from the other, 3 extra in it, or 0 in neither."""
        before, after = self.reference.clusters == cluster, self.other.clusters == cluster
        return np.select([before & after, before, after], [SAME, MISSING, EXTRA], 0)

    def overall(self) -> tuple[float, float, float]:
        """Three measures of the whole comparison.

        They are the percent of the area in the same cluster; the mean `rmse`, weighted by the
        reference's frequencies, of the clusters that both fields have; and Σ |f′ - f| / 2, the
        percent of the area by which the frequencies differ.
        """
        same = np.average(
            self.other.clusters == self.reference.clusters, weights=self.other.weights
        )
        before, rmse = self.reference.frequency_percent, self.rmse
        defined = ~np.isnan(rmse) & (before > 0)
        error = np.average(rmse[defined], weights=before[defined]) if defined.any() else np.nan
        shift = np.abs(self.other.frequency_percent - before).sum() / 2
        return 100 * float(same), float(error), float(shift)


def _chance_columns(test: Chance | None, count: int) -> dict[str, np.ndarray]:
    names = ("chance_low", "chance_high", "p", "detrended_rmse", "empty_p")
    if test is None:
        return {name: np.full(count, np.nan) for name in names}
    return dict(zip(names, (test.low, test.high, test.p, test.rmse, test.empty_p)))


def by_verdict(results: Sequence[Comparison]) -> list[Comparison]:
    """Those within chance, that lack a cluster, that differ, and with no test; closest first.

    This is no ranking: a record may be within chance only because it is short.
    """

    def place(result: Comparison) -> tuple[int, float]:
        if result.test is None:
            return 3, -result.overall()[0]
        if result.test.differs:
            return 2, result.test.excess_square
        return int(result.empty.any()), result.test.excess_square

    return sorted(results, key=place)


def maps_like(
    saved: SavedSom, source: Source, keep: np.ndarray, workspace: Workspace, progress: Progress
) -> CorrelationMaps:
    """The correlation maps of a `source` on the reference's grid, made by the reference's recipe.

    `keep` flags the cells of that grid to use, of which only the reference's own count.
    """
    source = in_season(source, saved.recipe.season, progress=progress)
    recipe, dates = saved.recipe, source.timeline
    if str(dates.step) != recipe.step and "band" not in (str(dates.step), recipe.step):
        raise TeleconnectError(
            f"'{source.name}' has {dates.describe()}, but the reference has {recipe.period}. "
            "Bring it to the same step by `aggregation`."
        )
    weights = np.zeros(source.grid.size)
    weights[saved.cells] = saved.assignment.weights
    if not (keep := keep & (weights > 0)).any():
        raise TeleconnectError("`chosen_area` leave none of the reference's cells. Widen them.")
    source = source.take(dates.select(months=recipe.months))
    settings = Preparation(recipe.preprocess, recipe.detrend, recipe.min_valid)
    series = Series.of(Field(source, settings, keep, lambda: weights, workspace, progress))
    if (share := 100 * series.weights.sum() / weights.sum()) < 99.5:
        progress.warn(
            f"{source.name} covers {share:.0f}% of the reference; its measures are for that part."
        )
    return CorrelationMaps.of(series, recipe.method, recipe.lag, progress)


def compare(
    saved: SavedSom, maps: CorrelationMaps, name: str, progress: Progress = SILENT
) -> Comparison:
    """Measure how well another field reproduces a SOM's patterns (the paper's section 3).

    Nothing is trained. Each of the field's maps c goes to the saved prototype m with the least
    Σ wⱼ (cⱼ - mⱼ)² over the shared cells j, and so to that unit's cluster. The field's pattern for
    a cluster is the weighted mean of the maps that go there.

    maps: on the reference's grid, with its weights and only cells that it has; see `maps_like`.
    name: what the other field is called in the results.
    """
    cells = maps.base.cells
    shared = np.searchsorted(saved.cells, cells)
    units = maps.best_units(
        lambda spans: saved.prototypes([shared[span] for span in spans]),
        saved.assignment.lattice.units,
        progress.part(0, 0.7),
    )
    reference = replace(
        saved.assignment, units=saved.assignment.units[shared], weights=maps.weights
    )
    other = replace(reference, units=units)
    means = maps.group_means(other.clusters, other.count, progress.part(0.7, 0.85))
    patterns = maps.draw(means, progress.part(0.85, 1))
    return Comparison(
        name, cells, reference, other, saved, maps.base.field.workspace.keep(patterns)
    )
