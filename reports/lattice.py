"""The SOM's units as hexagons or squares, with hits and cluster outlines."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patheffects import withStroke

from ..core.methods.som.lattice import Lattice
from ..core.methods.som.organise import Assignment
from ..results import colours
from .figures import FONT_SIZE, figure_text

_FADED = 0.3


def corners(lattice: Lattice) -> np.ndarray:
    """A unit's outline around its centre."""
    sides, reach = (6, 3**-0.5) if lattice.topology == "hexagonal" else (4, 2**-0.5)
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return reach * np.column_stack([np.cos(angles), np.sin(angles)])


def cluster_colours(doubtful: np.ndarray) -> list[str]:
    """Those on the canvas, faded for each cluster that is flagged."""
    return [
        to_hex(1 - (1 - np.array(to_rgb(colours.category(cluster)))) * (_FADED if flag else 1))
        for cluster, flag in enumerate(doubtful)
    ]


def unit_colours(found: Assignment, doubtful: np.ndarray) -> list[str]:
    shades = cluster_colours(doubtful)
    return [shades[cluster] for cluster in found.unit_clusters]


def cluster_label(cluster: int, doubtful: bool) -> str:
    return f"({cluster + 1})" if doubtful else str(cluster + 1)


def draw_lattice(
    axes: Axes,
    found: Assignment,
    fills: Sequence[object],
    hits: Sequence[tuple[np.ndarray, str]],
    most_hits: float,
    doubtful: np.ndarray | None = None,
    names: Sequence[str] = (),
) -> None:
    """`fills` colours each unit. Each of `hits` is drawn with its area in proportion.

    The clusters flagged in `doubtful` have their numbers in brackets. `names` go below those.
    """
    centres, shape = found.lattice.positions, corners(found.lattice)
    axes.add_collection(
        PolyCollection(
            centres[:, None] + shape, facecolors=fills, edgecolors="white", linewidths=0.3
        )
    )
    sizes = 0.85 * np.sqrt(np.ravel([values for values, _ in hits]) / most_hits)
    inks = np.repeat([ink for _, ink in hits], len(centres))
    order = np.argsort(-sizes, kind="stable")[: int((sizes > 0).sum())]  # small ones on top
    marks = centres[order % len(centres), None] + sizes[order, None, None] * shape
    axes.add_collection(PolyCollection(marks, facecolors=inks[order].tolist(), linewidths=0))
    axes.add_collection(LineCollection(_borders(found), colors=colours.INK, linewidths=1.2))
    for cluster in range(found.count):
        own = centres[found.unit_clusters == cluster]
        x, y = own[np.hypot(*(own - own.mean(axis=0)).T).argmin()]
        doubted = doubtful is not None and doubtful[cluster]
        name = f"\n{figure_text(names[cluster], 14)}" if names and names[cluster] else ""
        axes.text(
            x, y, cluster_label(cluster, doubted) + name, ha="center", va="center",
            fontsize=FONT_SIZE + 1, weight="normal" if doubted else "bold", color="black",
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
        )  # fmt: skip
    axes.set_xlim(-0.7, centres[:, 0].max() + 0.7)
    axes.set_ylim(centres[:, 1].max() + 0.7, -0.7)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _borders(found: Assignment) -> np.ndarray:
    lattice, clusters = found.lattice, found.unit_clusters
    apart = (lattice.distances < 1.01) & (clusters[:, None] < clusters)
    first, second = (lattice.positions[side] for side in np.nonzero(apart))
    half = np.hypot(*np.diff(corners(lattice)[:2], axis=0)[0]) / 2
    along = (second - first)[:, ::-1] * (half, -half)
    return np.stack([(first + second) / 2 - along, (first + second) / 2 + along], axis=1)
