"""Moving the prototypes: in batches, or one map at a time with MiniSom."""

from __future__ import annotations

import importlib
from functools import partial
from types import ModuleType

import numpy as np

from ...errors import TeleconnectError
from ...runtime.linalg import column_squares, product
from ...runtime.progress import Progress
from .embedding import Embedding, Points
from .lattice import Lattice, pull
from .maps import Nearest, group_sums

_STEPS_PER_UNIT = 500  # Kohonen's rule of thumb for sequential training
_STEPS_PER_DRAW = 2000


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

    where w are the base points' weights and h is `pull` at that epoch's `Lattice.radius`. A unit
    that no point reaches stays where it is.

    start: the first prototypes, (units, dimensions) in the embedding, as the result is.

    Two opposite maps, at ±√2, pull on each other's unit with h = 1 - 1/1.2², which leaves the
    prototypes at ±√2 (1 - h) / (1 + h):

    >>> from teleconnect.core.series import Series
    >>> from teleconnect.core.methods.som.maps import CorrelationMaps
    >>> maps = CorrelationMaps.of(Series.from_array(np.outer([1.0, -1, 1, -1], [1, -1])))
    >>> start, quiet = np.array([[-1.0], [1]]), Progress()
    >>> found = train_batch(Embedding(maps, quiet), start, Lattice(1, 2), "epanechnikov", 3, quiet)
    >>> found.round(3).tolist()
    [[-0.752], [0.752]]
    """
    prototypes, weights = start.copy(), embedding.weights
    # A last row of the sums stands for "no unit yet". Only maps that change unit are summed again.
    units, sums = (
        np.full(len(weights), lattice.units),
        np.zeros((lattice.units + 1, start.shape[1])),
    )
    for epoch in range(epochs):
        nearest = Nearest(prototypes, column_squares(prototypes.T))
        step = partial(_moves, nearest, embedding, units.copy(), len(sums))
        for span, best, change in embedding.map(step, progress.share(epoch, epochs)):
            units[span] = best
            sums += change
        mass = np.bincount(units, weights, lattice.units)
        radius = lattice.radius(neighbourhood, epoch / max(epochs - 1, 1))
        influence = pull(lattice.distances, neighbourhood, radius)
        total = product(mass, influence)
        reached = total > 1e-9
        prototypes[reached] = product(influence[reached], sums[:-1]) / total[reached, None]
    return prototypes


def _moves(
    nearest: Nearest, embedding: Embedding, units: np.ndarray, count: int, block: Points
) -> tuple[slice, np.ndarray, np.ndarray]:
    """A block's new units, and how each unit's sum changes as points leave it or join it."""
    span, points = block
    best = nearest(points, embedding.longest)
    moved = np.flatnonzero(best != units[span])
    rows, own = points[moved].astype(np.float64), embedding.weights[span][moved]
    change = group_sums(rows, best[moved], own, count)
    change -= group_sums(rows, units[span][moved], own, count)
    return span, best, change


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
    draws: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """Train one map at a time (the paper's appendix A.1.4), with MiniSom's updates.

    Each step draws a point y in proportion to its weight, finds its best matching unit b, and
    moves every prototype mᵤ by α h(u, b) (y - mᵤ). h is `pull` at that step's `Lattice.radius`.
    The learning rate α falls geometrically to a fiftieth of MiniSom's default.

    start: the first prototypes, (units, dimensions) in the embedding, as the result is.
    epochs: the steps are this many for each base point, but at most 500 for each unit.
    """
    steps = min(epochs * len(embedding.weights), _STEPS_PER_UNIT * lattice.units)
    som = import_minisom().MiniSom(
        lattice.units,
        1,
        start.shape[1],
        decay_function=lambda rate, step, last: rate * 0.02 ** (step / last),
    )
    som.get_weights()[:, 0] = start
    for first in range(0, steps, _STEPS_PER_DRAW):
        chosen = embedding.draw_base_points(min(_STEPS_PER_DRAW, steps - first), draws)
        for step, point in enumerate(embedding.points(chosen), first):
            if not step % 20:
                progress.at(step / steps)
                radius = lattice.radius(neighbourhood, step / steps)
                # MiniSom has no Epanechnikov neighbourhood, so it is given ours for all three.
                som.neighborhood = lambda winner, _, radius=radius: pull(
                    lattice.distances[winner[0], :, None], neighbourhood, radius
                )
            som.update(point, som.winner(point), step, steps)
    return np.array(som.get_weights()[:, 0])
