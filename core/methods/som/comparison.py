"""Another field's correlation maps, measured against a saved SOM over the cells that both have.

These are the paper's measures (its section 3). Whether they exceed chance is for
`permutation_test`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...field import Field, Source
from ...prepare import Preparation
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Fetch, Workspace
from ...seasonal import in_season
from ...series import Series
from .assignment import Assignment
from .chance import ComparisonTest
from .file import SavedSom
from .groups import Groups
from .maps import CorrelationMaps

# The classes of `Comparison.agreement_map`.
SAME = 1
MISSING = 2
EXTRA = 3
_FULL_COVER_PERCENT = 99.5  # from here it is written as 100%


class Overall(NamedTuple):
    """Three measures of a whole comparison.

    same_percent: the percent of the area that is in the same cluster in both fields.
    mean_rmse: over the clusters that both have, weighted by the reference's frequencies.
    shift_percent: Σ |f′ - f| / 2, the percent of the area by which the frequencies differ.
    """

    same_percent: float
    mean_rmse: float
    shift_percent: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """How another field reproduces a SOM. Its measures are (clusters,), and NaN where undefined.

    cells: the grid's numbers of the cells that both fields have.
    reference, other: each field's base points at those cells, on the saved lattice.
    patterns: fetches the other field's patterns, (clusters, cells).
    chance: what `against_chance` gave, which is the test or the reason why there is none.
    """

    name: str
    cells: np.ndarray
    reference: Assignment
    other: Assignment
    saved: SavedSom
    patterns: Fetch
    chance: ComparisonTest | str = "it was not asked for"

    @property
    def test(self) -> ComparisonTest | None:
        """The test against chance, if there is one."""
        return None if isinstance(self.chance, str) else self.chance

    @property
    def empty(self) -> np.ndarray:
        """Flags the clusters that have base points in the reference, and none in the other."""
        return (self.other.hits == 0) & (self.reference.hits > 0)

    def pattern(self, cluster: int) -> np.ndarray:
        """The mean of the other field's maps in a cluster, (cells,); NaN if it has none there."""
        return self.patterns()[cluster].copy()

    def reference_pattern(self, cluster: int) -> np.ndarray:
        """The saved pattern, (cells,), which is a mean over all the reference's base points."""
        columns = np.searchsorted(self.saved.cells, self.cells)
        return self.saved.patterns[cluster, columns]

    def difference(self, cluster: int) -> np.ndarray:
        """The other's pattern minus the reference's, (cells,), in units of correlation."""
        return self.pattern(cluster) - self.reference_pattern(cluster)

    @property
    def frequency_change_percent(self) -> np.ndarray:
        """100 (f′ - f) / f, with f a cluster's frequency in the reference and f′ in the other."""
        return _change_percent(self.reference.frequency_percent, self.other.frequency_percent)

    @cached_property
    def rmse(self) -> np.ndarray:
        """sqrt(Σ w d² / Σ w) over the cells, with d a cluster's `difference` and w the weights."""
        mean_squares = []
        for cluster in range(self.other.count):
            squares = self.difference(cluster) ** 2
            mean_squares.append(np.average(squares, weights=self.other.weights))
        return np.sqrt(mean_squares)

    @cached_property
    def agreement(self) -> np.ndarray:
        """The other's base points inside the reference region, as a share of that region."""
        return self._share_of_region(self.other.clusters == self.reference.clusters)

    @cached_property
    def outside(self) -> np.ndarray:
        """The other's base points outside the reference region, as a share of it. It can pass 1."""
        return self._share_of_region(self.other.clusters != self.reference.clusters)

    def _share_of_region(self, counted: np.ndarray) -> np.ndarray:
        """The weight of the other's `counted` base points by cluster, over the reference's."""
        weights = self.other.weights
        count = self.other.count
        counted_weights = np.bincount(self.other.clusters, weights * counted, count)
        region_weights = np.bincount(self.reference.clusters, weights, count)
        return safe_divide(counted_weights, region_weights)

    def agreement_map(self, cluster: int) -> np.ndarray:
        """Per cell: 1 in both regions, 2 missing from the other, 3 extra in it, or 0 in neither."""
        in_reference = self.reference.clusters == cluster
        in_other = self.other.clusters == cluster
        in_both = in_reference & in_other
        return np.select([in_both, in_reference, in_other], [SAME, MISSING, EXTRA], 0)

    def overall(self) -> Overall:
        """The measures of all the clusters together."""
        same_cluster = self.other.clusters == self.reference.clusters
        same_share = np.average(same_cluster, weights=self.other.weights)
        frequencies = self.reference.frequency_percent
        in_both = ~np.isnan(self.rmse) & (frequencies > 0)
        mean_rmse = np.nan
        if in_both.any():
            mean_rmse = np.average(self.rmse[in_both], weights=frequencies[in_both])
        shift = np.abs(self.other.frequency_percent - frequencies).sum() / 2
        return Overall(100 * float(same_share), float(mean_rmse), float(shift))

    def chance_summary(self) -> dict[str, np.ndarray]:
        """For each cluster: the range of `frequency_change_percent`, and the tests with their p."""
        return _chance_columns(self.test, self.other.count)

    def group_summary(self, groups: Groups) -> dict[str, np.ndarray]:
        """A table of the measures for each of the `groups`, as in the paper's Table 1.

        Frequencies add, and a base point agrees if it stays in its group.
        """
        reference_percent = groups.sum(self.reference.frequency_percent)
        other_percent = groups.sum(self.other.frequency_percent)
        cluster_groups = groups.cluster_groups
        stays = cluster_groups[self.reference.clusters] == cluster_groups[self.other.clusters]
        inside_percent = self._percent_by_group(groups, stays)
        outside_percent = self._percent_by_group(groups, ~stays)
        group_test = self.test.groups if self.test else None
        return {
            "reference_percent": reference_percent,
            "frequency_percent": other_percent,
            "frequency_change_percent": _change_percent(reference_percent, other_percent),
            "rmse": self._rmse_by_group(groups),
            "agreement": safe_divide(inside_percent, reference_percent),
            "outside": safe_divide(outside_percent, reference_percent),
            "hits": groups.sum(self.other.hits),
            **_chance_columns(group_test, len(groups)),
        }

    def _percent_by_group(self, groups: Groups, counted: np.ndarray) -> np.ndarray:
        """The percent of the area that the other's `counted` base points hold in each group."""
        shares = self.other.weights / self.other.weights.sum()
        cluster_shares = np.bincount(self.other.clusters, shares * counted, self.other.count)
        return 100 * groups.sum(cluster_shares)

    def _rmse_by_group(self, groups: Groups) -> np.ndarray:
        """sqrt(Σ f rmse² / Σ f), over each group's clusters that both fields have.

        f is a cluster's frequency in the reference.
        """
        frequencies = np.where(np.isnan(self.rmse), 0, self.reference.frequency_percent)
        squares = np.nan_to_num(self.rmse) ** 2
        mean_squares = safe_divide(groups.sum(frequencies * squares), groups.sum(frequencies))
        return np.sqrt(mean_squares)


def _change_percent(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return 100 * safe_divide(after - before, before)


def _chance_columns(test: ComparisonTest | None, count: int) -> dict[str, np.ndarray]:
    """A summary's columns from the test against chance; `count` rows of NaN if there is none."""
    names = ("chance_low", "chance_high", "p", "detrended_rmse", "empty_p")
    if test is None:
        return {name: np.full(count, np.nan) for name in names}
    columns = (test.low, test.high, test.p, test.rmse, test.empty_p)
    return dict(zip(names, columns))


def by_verdict(results: Sequence[Comparison]) -> list[Comparison]:
    """Sort comparisons: those within chance, that lack a cluster, that differ, and with no test.

    Within each kind the closest is first. This is no ranking, since a record may be within chance
    only because it is short.
    """
    return sorted(results, key=_verdict_and_distance)


def _verdict_and_distance(result: Comparison) -> tuple[int, float]:
    if result.test is None:
        return 3, -result.overall().same_percent
    if result.test.differs:
        return 2, result.test.excess_square
    if result.empty.any():
        return 1, result.test.excess_square
    return 0, result.test.excess_square


def maps_like(
    saved: SavedSom, source: Source, keep: np.ndarray, workspace: Workspace, progress: Progress
) -> CorrelationMaps:
    """The correlation maps of a `source` on the reference's grid, made by the reference's recipe.

    keep: flags the cells of that grid to use. Only those that the reference has count.
    """
    recipe = saved.recipe
    source = in_season(source, recipe.season, progress=progress)
    timeline = source.timeline
    step = str(timeline.step)
    either_undated = "band" in (step, recipe.step)
    if step != recipe.step and not either_undated:
        raise TeleconnectError(
            f"'{source.name}' has {timeline.describe()}, but the reference has {recipe.period}. "
            "Bring it to the same step by `aggregation`."
        )
    weights = np.zeros(source.grid.size)
    weights[saved.cells] = saved.assignment.weights
    keep = keep & (weights > 0)
    if not keep.any():
        raise TeleconnectError("`chosen_area` leave none of the reference's cells. Widen them.")

    source = source.take(timeline.select(months=recipe.months))
    preparation = Preparation(recipe.preprocess, recipe.detrend, recipe.min_valid)
    field = Field(source, preparation, keep, lambda: weights, workspace, progress)
    series = Series.of(field)
    cover_percent = 100 * series.weights.sum() / weights.sum()
    if cover_percent < _FULL_COVER_PERCENT:
        progress.warn(
            f"{source.name} covers {cover_percent:.0f}% of the reference; its measures are for "
            "that part."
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
    saved_columns = np.searchsorted(saved.cells, cells)
    assignment = saved.assignment
    units = maps.best_units(
        lambda spans: saved.prototypes([saved_columns[span] for span in spans]),
        assignment.lattice.units,
        progress.part(0, 0.7),
    )
    reference = replace(assignment, units=assignment.units[saved_columns], weights=maps.weights)
    other = replace(reference, units=units)
    cluster_means = maps.group_means(other.clusters, other.count, progress.part(0.7, 0.85))
    patterns = maps.draw(cluster_means, progress.part(0.85, 1))
    workspace = maps.base.field.workspace
    return Comparison(name, cells, reference, other, saved, workspace.keep(patterns))
