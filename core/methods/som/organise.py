"""From a field to a trained, clustered and measured SOM of its correlation maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...decomposition.covariance import FEWER_DATES
from ...errors import TeleconnectError, require_choice
from ...field import Field
from ...runtime import limits
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...series import Series
from .assignment import Assignment
from .clustering import cut_tree, merge_tree
from .embedding import Embedding, check_date_count
from .lattice import NEIGHBOURHOODS, Lattice
from .maps import CorrelationMaps
from .placement import place_embedded, place_unembedded
from .sampling import sample_base_points
from .thinned import JOINED_CELLS
from .training import import_minisom, train_batch, train_sequential

INITIALISATIONS = ("linear", "random")
LINKAGES = ("ward", "average", "complete", "single")
ENGINES = ("batch", "minisom")
_CELL_BYTES = 112  # a cell's number, place and weights


@dataclass(frozen=True)
class SomSettings:
    """How a SOM is trained and clustered. The map's size and its 24 clusters are the paper's.

    seed: matters to the 'random' initialisation, the 'minisom' engine, and the tests of regions.
    sample: how many base points train each unit on a fine grid; 0 trains on them all.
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
        """How many of so many base points to train on; 0 for all, unless a sample is under half.

        A map with fewer units than the paper's gets as large a sample as that one.
        """
        units = max(self.lattice.units, Lattice().units)
        count = self.sample * units
        return count if 2 * count < base_points else 0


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
        """A table with a row for each cluster, numbered from 1."""
        assignment = self.assignment
        errors = assignment.mean_by(assignment.clusters, assignment.count, self.errors)
        return {
            "cluster": np.arange(1, assignment.count + 1),
            "hits": assignment.hits,
            "frequency_percent": assignment.frequency_percent,
            "quantisation_error": errors,
        }

    def unit_summary(self) -> dict[str, np.ndarray]:
        """A table with a row for each unit, numbered from 1, and its place on the lattice."""
        assignment = self.assignment
        errors = assignment.mean_by(assignment.units, assignment.lattice.units, self.errors)
        return {**assignment.unit_summary(), "quantisation_error": errors}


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
    lattice = settings.lattice

    # Steps 1 and 2.
    sample_size = settings.sample_size(maps.base.size)
    if sample_size:
        sample = sample_base_points(maps, sample_size, progress.still())
        embedding = Embedding(sample, progress.part(0, 0.15))
        points = train(embedding, settings, progress.part(0.15, 0.5))
        prototypes = embedding.vectors(points)
        progress.log(f"Trained on a sample of {sample.base.size:,} base points.")
        root = embedding.root
        del embedding  # to free its points and matrices
        placement = place_unembedded(maps, root, prototypes, progress.part(0.5, 1))
    else:
        embedding = Embedding(maps, progress.part(0, 0.15))
        points = train(embedding, settings, progress.part(0.15, 0.85))
        prototypes = embedding.vectors(points)
        placement = place_embedded(maps, embedding, points, progress.part(0.85, 1))

    # Step 3.
    weights = maps.weights
    unit_weights = np.bincount(placement.units, weights, lattice.units)
    tree = merge_tree(points, unit_weights > 0, settings.linkage)
    unit_clusters = cut_tree(tree, settings.clusters, unit_weights)

    # Step 4.
    cluster_sums = np.zeros((settings.clusters, maps.base.date_count))
    unit_sums = np.nan_to_num(placement.unit_means) * unit_weights[:, None]
    np.add.at(cluster_sums, unit_clusters, unit_sums)
    cluster_weights = np.bincount(unit_clusters, unit_weights)

    apart = ~lattice.touching(placement.units, placement.second_units)
    return Som(
        maps=maps,
        settings=settings,
        assignment=Assignment(lattice, unit_clusters, placement.units, weights),
        prototypes=prototypes,
        unit_means=placement.unit_means,
        cluster_means=safe_divide(cluster_sums, cluster_weights[:, None]),
        errors=placement.errors,
        topographic_error=float(np.average(apart, weights=weights)),
        tree=tree,
    )


def train(embedding: Embedding, settings: SomSettings, progress: Progress) -> np.ndarray:
    """The prototypes, (units, dimensions) in the embedding, from the chosen start and engine."""
    lattice = settings.lattice
    neighbourhood = settings.neighbourhood
    epochs = settings.epochs
    generator = np.random.default_rng(settings.seed)
    if settings.initialisation == "linear":
        start = embedding.linear_start(lattice, progress)
    else:
        start = embedding.random_points(lattice.units, generator)
    if settings.engine == "batch":
        return train_batch(embedding, start, lattice, neighbourhood, epochs, progress)
    return train_sequential(embedding, start, lattice, neighbourhood, epochs, generator, progress)


def correlation_som(
    field: Field,
    settings: SomSettings,
    method: str = "pearson",
    lags: Sequence[int] = (0,),
    progress: Progress = SILENT,
    targets: Sequence[Field] = (),
) -> Som:
    """Read a field and `organise` its correlation maps. What cannot fit is refused first.

    method, lags: as for `CorrelationMaps.side_by_side`.
    targets: further fields, whose maps are joined to the field's at each of the `lags`.
    """
    fields = [field, *targets]
    _make_room(fields, settings, method, lags)
    stacks = Series.together(fields, field.progress) if targets else [Series.of(field)]
    maps = CorrelationMaps.side_by_side(stacks, method, lags, progress)
    som = organise(maps, settings, progress)
    progress.log(
        f"Quantisation error {som.quantisation_error:.3f}; topographic error "
        f"{100 * som.topographic_error:.1f}%."
    )
    return som


def _make_room(
    fields: Sequence[Field], settings: SomSettings, method: str, lags: Sequence[int]
) -> None:
    """Refuse a SOM that is too large, and tell the workspace what one that fits will need."""
    base = fields[0]
    workspace = base.workspace
    dates = len(base.source.timeline)
    part_count = len(fields) * len(lags)
    field_cells = sum(stack.size for stack in fields)
    map_cells = len(lags) * field_cells

    remedy = "Give fewer `targets`, or a shorter list in `lag`."
    limits.enforce(part_count, limits.SOM_PARTS, "maps for each base point", remedy)
    check_date_count(dates)
    reserve_matrices(workspace, dates, settings.lattice.units)
    if part_count > 1:
        pattern_bytes = (4 * settings.clusters + _CELL_BYTES) * (map_cells - base.size)
        thinned_bytes = 16 * dates * min(JOINED_CELLS, map_cells)
        workspace.reserve(
            pattern_bytes + thinned_bytes,
            f"{settings.clusters} patterns of {map_cells:,} cells",
            "give fewer `targets` or lags, or make them coarser by `regridding`",
        )

    stored_columns = field_cells + base.size  # the fields' series, and the embedded points
    if method != "pearson" or any(lags):  # each part is then a copy, cut or ranked
        stored_columns += map_cells
        if 0 not in lags:  # and the base is none of the parts
            stored_columns += base.size
    workspace.expect(4 * dates * stored_columns)


def reserve_matrices(
    workspace: Workspace, dates: int, units: int, trained: bool = True, temporary_bytes: int = 0
) -> None:
    """Reserve memory for the matrices of dates and units.

    trained: whether a SOM is to be trained, or only compared with.
    temporary_bytes: the bytes of temporary arrays that are needed at the same time.
    """
    if trained:
        embedding_values = 6.5 * dates**2
        training_values = 2 * dates**2 + 8 * units * dates + 4 * units**2
        # The embedding's decomposition is over before the training begins.
        values = max(embedding_values, training_values)
    else:
        values = 4.0 * units * dates
    what = f"a SOM of {units:,} units on {dates:,} dates"
    remedy = f"{FEWER_DATES}, or a smaller map"
    workspace.reserve_temporary(temporary_bytes, what, remedy, lasting=int(8 * values))
