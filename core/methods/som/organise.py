"""From a field to a trained, clustered and measured SOM of its correlation maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...decomposition.covariance import FEWER_DATES
from ...errors import TeleconnectError, require_choice
from ...field import Field
from ...io.archive import Archive
from ...runtime import limits
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...series import Series
from .assigning import place_all, place_embedded
from .embedding import Embedding, check_dates
from .lattice import NEIGHBOURHOODS, Lattice
from .maps import CorrelationMaps
from .sampling import sampled
from .training import import_minisom, train_batch, train_sequential

INITIALISATIONS = ("linear", "random")
LINKAGES = ("ward", "average", "complete", "single")
ENGINES = ("batch", "minisom")
JOINED_CELLS = 6000  # that the tests against chance keep of all the parts of a joined map
_CELL_BYTES = 112  # a cell's number, place and weights


@dataclass(frozen=True)
class SomSettings:
    """How a SOM is trained and clustered. The map's size and its 24 clusters are the paper's.

    `seed` matters to the 'random' initialisation, the 'minisom' engine, and the tests of regions.
    `sample` is how many base points train each unit on a fine grid; 0 trains on them all.
    """

    lattice: Lattice = field(default_factory=Lattice)
    clusters: int = 24
    neighbourhood: str = "epanechnikov"
    initialisation: str = "linear"
    linkage: str = "ward"
    engine: str = "batch"
    epochs: int = 30
    seed: int = 0
    sample: int = 50

    def __post_init__(self) -> None:
        require_choice("neighbourhood", self.neighbourhood, NEIGHBOURHOODS)
        require_choice("initialisation", self.initialisation, INITIALISATIONS)
        require_choice("linkage", self.linkage, LINKAGES)
        require_choice("engine", self.engine, ENGINES)
        if not 1 <= self.clusters <= self.lattice.units:
            raise TeleconnectError(
                f"`clusters` is {self.clusters}, but the map has {self.lattice.units} units. "
                "Lower `clusters`, or raise `rows` and `columns`."
            )
        if self.engine == "minisom":
            import_minisom()

    def sample_size(self, base_points: int) -> int:
        """How many of so many base points to train on; 0 where a sample would save little."""
        count = self.sample * max(self.lattice.units, Lattice().units)
        return count if 2 * count < base_points else 0


@dataclass(frozen=True, eq=False)
class Assignment:
    """Base points on a clustered lattice. Units and clusters count from 0 here.

    Per base point: its best matching unit, and its weight. Per unit: its cluster.
    """

    lattice: Lattice
    unit_clusters: np.ndarray
    units: np.ndarray
    weights: np.ndarray

    @classmethod
    def read(cls, archive: Archive) -> Assignment:
        """From a file that holds its `arrays`. It raises ValueError if they do not fit together."""
        arrays = (archive.array(name) for name in ("unit_clusters", "units", "weights"))
        found = cls(Lattice(**archive.header["lattice"]), *arrays)
        count = found.lattice.units
        if not (
            found.unit_clusters.shape == (count,)
            and found.units.shape == found.weights.shape == archive.shape("cells")
            and all(
                numbers.dtype.kind == "i" and 0 <= numbers.min() <= numbers.max() < count
                for numbers in (found.units, found.unit_clusters)
            )
        ):
            raise ValueError("its arrays do not fit together")
        return found

    def arrays(self) -> dict[str, np.ndarray]:
        """What a file must store, beside the lattice, for `read`."""
        return {
            "unit_clusters": self.unit_clusters.astype(np.int32),
            "units": self.units.astype(np.int32),
            "weights": self.weights,
        }

    @property
    def count(self) -> int:
        """The number of clusters, including any with no hits."""
        return int(self.unit_clusters.max()) + 1

    @cached_property
    def clusters(self) -> np.ndarray:
        """(base points,): the cluster of each one's best matching unit."""
        return self.unit_clusters[self.units]

    @cached_property
    def hits(self) -> np.ndarray:
        """(clusters,): how many base points each has, whatever their weights."""
        return np.bincount(self.clusters, minlength=self.count)

    @cached_property
    def unit_percent(self) -> np.ndarray:
        """(units,): each one's percent of the base points' total weight."""
        return 100 * np.bincount(self.units, self.weights, self.lattice.units) / self.weights.sum()

    @property
    def frequency_percent(self) -> np.ndarray:
        """(clusters,): the paper's frequency of occurrence, as a percent of the total weight."""
        return np.bincount(self.unit_clusters, self.unit_percent, self.count)

    def unit_summary(self) -> dict[str, np.ndarray]:
        """A row for each unit, numbered from 1, with its place on the lattice."""
        units = np.arange(self.lattice.units)
        return {
            "unit": units + 1,
            "row": units // self.lattice.columns + 1,
            "column": units % self.lattice.columns + 1,
            "cluster": self.unit_clusters + 1,
            "hits": np.bincount(self.units, minlength=len(units)),
            "frequency_percent": self.unit_percent,
        }

    def mean_by(self, groups: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
        """(count,): weighted means of the base points' `values` by group; NaN for an empty one."""
        total = np.bincount(groups, self.weights, count)
        return safe_divide(np.bincount(groups, self.weights * values, count), total)


@dataclass(frozen=True, eq=False)
class Som:
    """A trained and clustered SOM, as `organise` makes it.

    prototypes: (units, dates), the trained units as vectors of dates, for `maps.draw`.
    unit_means, cluster_means: likewise, the mean of the maps assigned; NaN where there are none.
    errors: (base points,), each map's distance from its unit's prototype.
    topographic_error: the share of the weight, 0 to 1, whose two best units do not touch.
    tree: the units' merges, as scipy's linkage matrix.
    """

    maps: CorrelationMaps
    settings: SomSettings
    assignment: Assignment
    prototypes: np.ndarray
    unit_means: np.ndarray
    cluster_means: np.ndarray
    errors: np.ndarray
    topographic_error: float
    tree: np.ndarray

    @property
    def quantisation_error(self) -> float:
        """The weighted mean distance of the maps from their prototypes (section 2.2's QE)."""
        return float(np.average(self.errors, weights=self.assignment.weights))

    def summary(self) -> dict[str, np.ndarray]:
        """A row for each cluster, numbered from 1."""
        found = self.assignment
        return {
            "cluster": np.arange(1, found.count + 1),
            "hits": found.hits,
            "frequency_percent": found.frequency_percent,
            "quantisation_error": found.mean_by(found.clusters, found.count, self.errors),
        }

    def unit_summary(self) -> dict[str, np.ndarray]:
        """A row for each unit, numbered from 1, with its place on the lattice."""
        found = self.assignment
        errors = found.mean_by(found.units, found.lattice.units, self.errors)
        return {**found.unit_summary(), "quantisation_error": errors}


def correlation_som(
    field: Field,
    settings: SomSettings,
    method: str = "pearson",
    lags: Sequence[int] = (0,),
    progress: Progress = SILENT,
    targets: Sequence[Field] = (),
) -> Som:
    """Read a field and `organise` its correlation maps. What cannot fit is refused first.

    targets: further fields, whose maps are joined to the field's own at each of the `lags`.
    """
    fields, dates = [field, *targets], len(field.source.timeline)
    parts, cells = len(fields) * len(lags), sum(one.size for one in fields)
    limits.enforce(
        parts,
        limits.SOM_PARTS,
        "maps for each base point",
        "Give fewer `targets`, or a shorter list in `lag`.",
    )
    check_dates(dates)
    reserve_matrices(field.workspace, dates, settings.lattice.units)
    cut = method != "pearson" or any(lags)
    stored = cells + field.size + cut * (len(lags) * cells + field.size * (0 not in lags))
    if parts > 1:
        patterns = (4 * settings.clusters + _CELL_BYTES) * (len(lags) * cells - field.size)
        field.workspace.reserve(
            patterns + 16 * dates * min(JOINED_CELLS, len(lags) * cells),
            f"{settings.clusters} patterns of {len(lags) * cells:,} cells",
            "give fewer `targets` or lags, or make them coarser by `regridding`",
        )
    field.workspace.expect(4 * dates * stored)
    stacks = Series.together(fields, field.progress) if targets else [Series.of(field)]
    som = organise(CorrelationMaps.side_by_side(stacks, method, lags, progress), settings, progress)
    progress.log(
        f"Quantisation error {som.quantisation_error:.3f}; topographic error "
        f"{100 * som.topographic_error:.1f}%."
    )
    return som


def reserve_matrices(
    workspace: Workspace, dates: int, units: int, trained: bool = True, besides: int = 0
) -> None:
    """Room for the matrices of dates and units, to train a SOM or only to compare with one.

    besides: the bytes of temporary arrays that are needed at the same time.
    """
    values = 4.0 * units * dates
    if trained:  # the embedding's decomposition is over before the training begins
        values = max(6.5 * dates**2, 2 * dates**2 + 8 * units * dates + 4 * units**2)
    what = f"a SOM of {units:,} units on {dates:,} dates"
    remedy = f"{FEWER_DATES}, or a smaller map"
    workspace.reserve_temporary(besides, what, remedy, lasting=int(8 * values))


def organise(maps: CorrelationMaps, settings: SomSettings, progress: Progress = SILENT) -> Som:
    """Sort the correlation maps into a few teleconnection patterns (sections 2.2 and 2.3).

    With cᵢ the map of base point i and w the weights, the distance between two maps is
    d(c, m) = sqrt(Σ wⱼ (cⱼ - mⱼ)²) over the cells j.

    1. Train a prototype map mᵤ for each unit of the lattice; on a fine grid, with a sample of cᵢ.
    2. Assign each base point to its best matching unit, that of least d(cᵢ, mᵤ).
    3. Merge the prototypes by hierarchical clustering, until `settings.clusters` are left. Unlike
       in the paper, a unit with no hits first takes the place of the nearest that has some.
    4. The pattern of a unit or a cluster is the mean of its maps, Σ wᵢ cᵢ / Σ wᵢ.

    Clusters are numbered by falling frequency. Three cells that vary together, and one apart:

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> maps = CorrelationMaps.of(Series.from_array(np.column_stack([a, 2 * a, 3 * a, b])))
    >>> som = organise(maps, SomSettings(Lattice(2, 2), clusters=2))
    >>> som.assignment.clusters.tolist(), som.assignment.frequency_percent.tolist()
    ([0, 0, 0, 1], [75.0, 25.0])
    >>> np.abs(maps.draw(som.cluster_means)).round(3).tolist()
    [[1.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]
    """
    from scipy.cluster.hierarchy import linkage

    lattice = settings.lattice
    count = settings.sample_size(maps.base.size)
    trained_on = sampled(maps, count, progress.still()) if count else maps
    embedding = Embedding(trained_on, progress.part(0, 0.15))
    points = train(embedding, settings, progress.part(0.15, 0.5 if count else 0.85))
    prototypes = embedding.vectors(points)
    if count:
        progress.log(f"Trained on a sample of {trained_on.base.size:,} base points.")
        root = embedding.root
        del embedding
        placed = place_all(maps, root, prototypes, progress.part(0.5, 1))
    else:
        placed = place_embedded(maps, embedding, points, progress.part(0.85, 1))
    units, runners_up, errors, unit_means = placed
    apart = ~lattice.touching(units, runners_up)
    mass = np.bincount(units, maps.weights, lattice.units)
    tree = linkage(_stand_ins(points, mass > 0), settings.linkage)
    unit_clusters = _cut(tree, settings.clusters, mass)
    sums = np.zeros((settings.clusters, maps.base.date_count))
    np.add.at(sums, unit_clusters, np.nan_to_num(unit_means) * mass[:, None])
    return Som(
        maps,
        settings,
        Assignment(lattice, unit_clusters, units, maps.weights),
        prototypes,
        unit_means,
        safe_divide(sums, np.bincount(unit_clusters, mass)[:, None]),
        errors,
        float(np.average(apart, weights=maps.weights)),
        tree,
    )


def train(embedding: Embedding, settings: SomSettings, progress: Progress) -> np.ndarray:
    """The prototypes, (units, dimensions) in the embedding, from the chosen start and engine."""
    lattice, random = settings.lattice, np.random.default_rng(settings.seed)
    if settings.initialisation == "linear":
        start = embedding.linear_start(lattice, progress)
    else:
        start = embedding.points(embedding.draw_base_points(lattice.units, random))
    plan = (embedding, start, lattice, settings.neighbourhood, settings.epochs)
    if settings.engine == "batch":
        return train_batch(*plan, progress)
    return train_sequential(*plan, random, progress)


def _stand_ins(prototypes: np.ndarray, hit: np.ndarray) -> np.ndarray:
    """The prototypes, with each unit that has no hits moved to the nearest that has.

    Such units only bridge the gaps between patterns. Left there, they form clusters of their own
    and force real patterns to merge.
    """
    from scipy.spatial.distance import cdist

    moved = prototypes.copy()
    moved[~hit] = prototypes[hit][cdist(prototypes[~hit], prototypes[hit]).argmin(axis=1)]
    return moved


def _cut(tree: np.ndarray, count: int, mass: np.ndarray) -> np.ndarray:
    """Exactly `count` clusters, even where merges tie."""
    labels = np.arange(len(mass))
    for merge, pair in enumerate(tree[: len(mass) - count, :2]):
        labels[np.isin(labels, pair)] = len(mass) + merge
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.lexsort((firsts, -np.bincount(labels, mass).round(9))))[labels]
