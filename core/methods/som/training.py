"""Training the prototypes: in batches, or one map at a time with MiniSom."""

from __future__ import annotations

import importlib
from functools import partial
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...runtime.linalg import product
from ...runtime.progress import Progress
from .embedding import Embedding, Points
from .lattice import LEAST_INFLUENCE, Lattice, neighbourhood_function
from .nearest import Nearest, group_sums

_STEPS_PER_UNIT = 500  # Kohonen's rule of thumb for sequential training
_STEPS_PER_DRAW = 2000  # how many random points are fetched at once
_STEPS_PER_RADIUS = 20  # how often the radius and the progress are updated
_LAST_RATE_SHARE = 0.02  # the last learning rate, as a share of the first


def train_batch(
    embedding: Embedding,
    start: np.ndarray,
    lattice: Lattice,
    neighbourhood: str,
    epochs: int,
    progress: Progress,
) -> np.ndarray:
    """Train by the batch rule, which needs no learning rate (the paper's appendix A.1.4).

    Each epoch finds the best matching unit b(i) of every point yᵢ, and then sets each prototype to

        mᵤ = Σ wᵢ h(u, b(i)) yᵢ / Σ wᵢ h(u, b(i)),

    where w are the base points' weights and h is the `neighbourhood_function` at that epoch's
    `Lattice.radius`. A unit that no point reaches stays where it is.

    start: the first prototypes, (units, dimensions) in the embedding, as the result is.

    Two opposite maps, at ±√2, pull on each other's unit with h = 1 - 1/1.2², which leaves the
    prototypes at ±√2 (1 - h) / (1 + h):

    >>> from teleconnect.core.series import Series
    >>> from teleconnect.core.methods.som.maps import CorrelationMaps
    >>> maps = CorrelationMaps.of(Series.from_array(np.outer([1.0, -1, 1, -1], [1, -1])))
    >>> start, quiet = np.array([[-1.0], [1]]), Progress()
    >>> embedding = Embedding(maps, quiet)
    >>> train_batch(embedding, start, Lattice(1, 2), "epanechnikov", 3, quiet).round(3).tolist()
    [[-0.752], [0.752]]
    """
    prototypes = start.copy()
    unit_count, dimensions = start.shape
    # Each unit's Σ wᵢ yᵢ is carried from epoch to epoch, and only the points that change unit are
    # summed again. All begin in one further unit, which stands for "no unit yet".
    units = np.full(embedding.size, unit_count)
    sums = np.zeros((unit_count + 1, dimensions))
    for epoch in range(epochs):
        nearest = Nearest.of_points(prototypes)
        reassign = partial(_reassign, nearest, embedding, units.copy(), len(sums))
        for block in embedding.map(reassign, progress.share(epoch, epochs)):
            units[block.span] = block.units
            sums += block.change_in_sums

        radius = lattice.radius(neighbourhood, epoch / max(epochs - 1, 1))
        influence = neighbourhood_function(lattice.distances, neighbourhood, radius)
        unit_weights = np.bincount(units, embedding.weights, unit_count)
        totals = product(unit_weights, influence)
        reached = totals > LEAST_INFLUENCE
        prototypes[reached] = product(influence[reached], sums[:-1]) / totals[reached, None]
    return prototypes


class _Reassigned(NamedTuple):
    """A block's new units, and how each unit's Σ w y changes as points leave it or join it."""

    span: slice
    units: np.ndarray
    change_in_sums: np.ndarray


def _reassign(
    nearest: Nearest, embedding: Embedding, previous_units: np.ndarray, count: int, block: Points
) -> _Reassigned:
    """Find the best matching units of a block of points. `count` is the number of sums."""
    span, points = block
    old_units = previous_units[span]
    new_units = nearest(points, embedding.longest)
    moved = np.flatnonzero(new_units != old_units)
    moved_points = points[moved].astype(np.float64)
    moved_weights = embedding.weights[span][moved]
    change = group_sums(moved_points, new_units[moved], moved_weights, count)
    change -= group_sums(moved_points, old_units[moved], moved_weights, count)
    return _Reassigned(span, new_units, change)


def import_minisom() -> ModuleType:
    """The optional MiniSom package, or an error that says how to install it."""
    try:
        return importlib.import_module("minisom")
    except ImportError as error:
        raise TeleconnectError(
            "The minisom engine needs the MiniSom package. "
            "Run 'python -m pip install minisom' with `this_python`, or use the 'batch' engine."
        ) from error


def train_sequential(
    embedding: Embedding,
    start: np.ndarray,
    lattice: Lattice,
    neighbourhood: str,
    epochs: int,
    generator: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """Train one map at a time (the paper's appendix A.1.4), with MiniSom's updates.

    Each step draws a point y in proportion to its weight, finds its best matching unit b, and
    moves every prototype mᵤ by α h(u, b) (y - mᵤ). h is the `neighbourhood_function` at that step's
    `Lattice.radius`. The learning rate α falls geometrically to a fiftieth of MiniSom's default.

    start: the first prototypes, (units, dimensions) in the embedding, as the result is.
    epochs: the steps are this many for each base point, but at most 500 for each unit.
    """
    steps = min(epochs * embedding.size, _STEPS_PER_UNIT * lattice.units)
    unit_count, dimensions = start.shape
    # MiniSom holds the units in one column. The lattice enters through the neighbourhood function,
    # which is ours for all three kinds, as MiniSom has no Epanechnikov neighbourhood.
    som = import_minisom().MiniSom(unit_count, 1, dimensions, decay_function=_learning_rate)
    som.get_weights()[:, 0] = start
    for first_step in range(0, steps, _STEPS_PER_DRAW):
        count = min(_STEPS_PER_DRAW, steps - first_step)
        points = embedding.random_points(count, generator)
        for step, point in enumerate(points, first_step):
            if step % _STEPS_PER_RADIUS == 0:
                progress.at(step / steps)
                radius = lattice.radius(neighbourhood, step / steps)
                som.neighborhood = partial(_influence_of_winner, lattice, neighbourhood, radius)
            som.update(point, som.winner(point), step, steps)
    return np.array(som.get_weights()[:, 0])


def _learning_rate(first_rate: float, step: int, steps: int) -> float:
    return first_rate * _LAST_RATE_SHARE ** (step / steps)


def _influence_of_winner(
    lattice: Lattice, neighbourhood: str, radius: float, winner: tuple[int, int], _sigma: float
) -> np.ndarray:
    """h for every unit, (units, 1). MiniSom passes the last two arguments."""
    unit, _ = winner
    return neighbourhood_function(lattice.distances[unit, :, None], neighbourhood, radius)
