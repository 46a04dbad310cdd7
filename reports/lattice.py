"""The SOM's units as hexagons or squares, with hits and cluster outlines.

Lengths are in the lattice's units, in which the centres of neighbours are 1 apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from ..core.methods.som.assignment import Assignment
from ..core.methods.som.lattice import Lattice
from ..results import colours
from .figures import FONT_SIZE, add_axes, draw_colour_bar, figure_text, new_figure
from .page import HALF_WIDTH
from .ramps import SEQUENTIAL

# For each record, the hits of every unit and the colour to draw them in.
Hits = Sequence[tuple[np.ndarray, str]]
PALE = ListedColormap(SEQUENTIAL(np.linspace(0, 0.7, 64)))  # black hits must show on it
_PINK = "#f4c2d7"
_FADED = 0.3  # the share of its strength that a doubtful cluster's colour keeps
_LARGEST_MARK = 0.85  # of a unit's width
_NEIGHBOUR_DISTANCE = 1.01  # 1, with room for rounding
_MARGIN = 0.7


class Scale(NamedTuple):
    """How values become colours: a ramp from `low` to `high`, and the label of its colour bar."""

    ramp: Colormap
    low: float
    high: float
    label: str

    @classmethod
    def from_zero(cls, ramp: Colormap, values: np.ndarray, label: str) -> Scale:
        """A scale up to the largest of the values, or up to 1 if all are zero or NaN."""
        largest = np.nan_to_num(values).max()
        return cls(ramp, 0, largest if largest else 1, label)


def corners(lattice: Lattice) -> np.ndarray:
    """A unit's outline around its centre, (corners, 2)."""
    if lattice.topology == "hexagonal":
        count = 6
        radius = 3**-0.5
    else:
        count = 4
        radius = 2**-0.5
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def cluster_colours(doubtful: np.ndarray) -> list[str]:
    """The clusters' colours on the canvas, faded towards white for each one that is flagged."""
    shades = []
    for cluster, is_doubtful in enumerate(doubtful):
        rgb = np.array(to_rgb(colours.category(cluster)))
        if is_doubtful:
            rgb = 1 - (1 - rgb) * _FADED
        shades.append(to_hex(rgb))
    return shades


def unit_colours(assignment: Assignment, doubtful: np.ndarray) -> list[str]:
    """The colour of each unit's cluster. `doubtful` flags the clusters to fade."""
    shades = cluster_colours(doubtful)
    return [shades[cluster] for cluster in assignment.unit_clusters]


def cluster_label(cluster: int, doubtful: bool) -> str:
    """A cluster's number from 1, in brackets if it is doubtful."""
    number = cluster + 1
    return f"({number})" if doubtful else str(number)


def shaded_lattice(
    assignment: Assignment, values: np.ndarray, scale: Scale, hits: Hits, most_hits: float
) -> Figure:
    """A small figure of the units, coloured by their `values`; pink where those are NaN."""
    shading = ScalarMappable(Normalize(scale.low, scale.high), scale.ramp)
    fills = [_PINK if np.isnan(value) else shading.to_rgba(value) for value in values]
    figure = new_figure(HALF_WIDTH, 3.3)
    axes = add_axes(figure, left=0.02, bottom=0.05, width=4.4, height=3.2)
    draw_lattice(axes, assignment, fills, hits, most_hits)
    bar_axes = add_axes(figure, left=4.5, bottom=0.5, width=0.1, height=2.3)
    draw_colour_bar(bar_axes, shading, scale.label)
    return figure


def draw_lattice(
    axes: Axes,
    assignment: Assignment,
    fills: Sequence[object],
    hits: Hits,
    most_hits: float,
    doubtful: np.ndarray | None = None,
    names: Sequence[str] = (),
) -> None:
    """Draw the units with their hits, and the borders and numbers of the clusters.

    fills: the colour of each unit.
    hits: each is drawn as a mark with its area in proportion. One of `most_hits` is the largest.
    doubtful: flags the clusters whose numbers go in brackets.
    names: of the clusters, to go below their numbers.
    """
    lattice = assignment.lattice
    centres = lattice.positions
    outlines = centres[:, None] + corners(lattice)
    units = PolyCollection(outlines, facecolors=fills, edgecolors="white", linewidths=0.3)
    axes.add_collection(units)
    axes.add_collection(_hit_marks(lattice, hits, most_hits))
    borders = LineCollection(_borders(assignment), colors=colours.INK, linewidths=1.2)
    axes.add_collection(borders)
    for cluster in range(assignment.count):
        is_doubtful = doubtful is not None and doubtful[cluster]
        name = names[cluster] if names else ""
        _label_cluster(axes, assignment, cluster, is_doubtful, name)
    last_x, last_y = centres.max(axis=0)
    axes.set_xlim(-_MARGIN, last_x + _MARGIN)
    axes.set_ylim(last_y + _MARGIN, -_MARGIN)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _hit_marks(lattice: Lattice, hits: Hits, most_hits: float) -> PolyCollection:
    """A mark for each unit and record with hits. The small ones come last, and so lie on top."""
    unit_count = len(lattice.positions)
    values = np.ravel([unit_hits for unit_hits, _ in hits])
    inks = np.repeat([ink for _, ink in hits], unit_count)
    sizes = _LARGEST_MARK * np.sqrt(values / most_hits)
    order = np.argsort(-sizes, kind="stable")
    order = order[sizes[order] > 0]
    centres = lattice.positions[order % unit_count]
    outlines = centres[:, None] + sizes[order, None, None] * corners(lattice)
    return PolyCollection(outlines, facecolors=inks[order].tolist(), linewidths=0)


def _label_cluster(
    axes: Axes, assignment: Assignment, cluster: int, doubtful: bool, name: str
) -> None:
    """Write on the cluster's unit that is nearest to its middle."""
    centres = assignment.lattice.positions[assignment.unit_clusters == cluster]
    offsets = centres - centres.mean(axis=0)
    distances = np.hypot(*offsets.T)
    x, y = centres[distances.argmin()]
    text = cluster_label(cluster, doubtful)
    if name:
        text += f"\n{figure_text(name, 14)}"
    axes.text(
        x,
        y,
        text,
        ha="center",
        va="center",
        fontsize=FONT_SIZE + 1,
        weight="normal" if doubtful else "bold",
        color="black",
        path_effects=[withStroke(linewidth=2.5, foreground="white")],
    )


def _borders(assignment: Assignment) -> np.ndarray:
    """The ends of each edge between neighbouring units of different clusters, (edges, 2, 2)."""
    lattice = assignment.lattice
    clusters = assignment.unit_clusters
    are_neighbours = lattice.distances < _NEIGHBOUR_DISTANCE
    in_different_clusters = clusters[:, None] < clusters  # each pair counts once
    first_units, second_units = np.nonzero(are_neighbours & in_different_clusters)
    first = lattice.positions[first_units]
    second = lattice.positions[second_units]

    outline = corners(lattice)
    half_edge = np.hypot(*(outline[1] - outline[0])) / 2
    # An edge crosses the line between the two centres at its middle, and at a right angle.
    middle = (first + second) / 2
    dx, dy = (second - first).T
    along_edge = half_edge * np.column_stack([dy, -dx])
    return np.stack([middle - along_edge, middle + along_edge], axis=1)
