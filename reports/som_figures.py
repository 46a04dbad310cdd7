"""The maps and the tree in the report of a SOM. Sizes and places are in inches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from ..core.methods.som.assignment import Assignment
from ..core.methods.som.distant_links import RemoteLinks
from ..core.methods.som.maps import Part
from ..core.methods.som.organise import Som
from ..results import colours
from .atlas import Atlas
from .figures import (
    FONT_SIZE,
    add_axes,
    add_caption,
    add_tag,
    draw_colour_bar,
    figure_text,
    new_figure,
)
from .lattice import cluster_colours, cluster_label
from .page import FULL_WIDTH, HALF_WIDTH

_SEVERAL_CLUSTERS = -1  # for a branch of the tree that lies above the cut


def regions_map(assignment: Assignment, doubtful: np.ndarray, atlas: Atlas) -> Figure:
    """The base points in their clusters' colours, with a number on each region."""
    width, height = atlas.size(9.8, 4.9)
    figure = new_figure(FULL_WIDTH, height + 0.4)
    axes = add_axes(figure, left=0.55, bottom=0.3, width=width, height=height)
    clusters = assignment.clusters
    ramp = ListedColormap(cluster_colours(doubtful))
    atlas.draw(axes, clusters, (-0.5, assignment.count - 0.5), ramp)
    for cluster in np.flatnonzero(assignment.hits).tolist():
        place = atlas.label_point(clusters == cluster)
        add_tag(axes, place, cluster_label(cluster, doubtful[cluster]))
    return figure


class PatternFigure:
    """One figure, redrawn for each cluster's pattern. Joined maps have a panel for each part.

    patterns: (clusters, columns of the maps).
    atlases: one for each part.
    """

    def __init__(
        self, som: Som, patterns: np.ndarray, links: RemoteLinks, atlases: Sequence[Atlas]
    ) -> None:
        self._som = som
        self._patterns = patterns
        self._links = links
        self._atlases = atlases
        if som.maps.is_joined:
            self._figure, self._images = _joined_panels(som.maps.parts, atlases, patterns[0])
        else:
            self._figure, self._images = _single_panel(atlases[0], patterns[0])

    def show(self, cluster: int) -> Figure:
        """Fill the figure with the pattern of a cluster, counted from 0."""
        maps = self._som.maps
        for part, atlas, image in zip(maps.parts, self._atlases, self._images):
            self._redraw(part, atlas, image, cluster)
        if not maps.is_joined:
            frequency = self._som.assignment.frequency_percent[cluster]
            title = self._images[0].axes.texts[0]
            title.set_text(f"Cluster {cluster + 1}: {frequency:.1f}%")
        return self._figure

    def _redraw(self, part: Part, atlas: Atlas, image: AxesImage, cluster: int) -> None:
        """Draw one part of a pattern, with the base region and remote link if they are on it."""
        axes = image.axes
        for mark in axes.lines[1:]:  # the first is the coast
            mark.remove()
        atlas.redraw(image, self._patterns[cluster, part.span])
        base_part = self._som.maps.parts[0]
        if part.origin.series is base_part.origin.series:
            region = self._som.assignment.clusters == cluster
            atlas.draw_outline(axes, region, colours.category(cluster))
        column = self._links.columns[cluster] - part.span.start
        if self._links.linked[cluster] and 0 <= column < part.series.size:
            x, y = atlas.cell_centres(np.array([column]))
            axes.plot(x, y, "X", color="black", markeredgecolor="white")


def _single_panel(atlas: Atlas, pattern: np.ndarray) -> tuple[Figure, list[AxesImage]]:
    width, height = atlas.size(4.1, 2.8)
    figure = new_figure(HALF_WIDTH, height + 0.55)
    axes = add_axes(figure, left=0.45, bottom=0.25, width=width, height=height)
    image = atlas.draw(axes, pattern)
    bar_axes = add_axes(figure, left=width + 0.52, bottom=0.25, width=0.08, height=height)
    draw_colour_bar(bar_axes, image, "r")
    add_caption(axes, "")
    return figure, [image]


def _joined_panels(
    parts: Sequence[Part], atlases: Sequence[Atlas], pattern: np.ndarray
) -> tuple[Figure, list[AxesImage]]:
    """A figure with a map for each part. Where they fit, a stack's lags share a row."""
    lag_count = len({part.lag for part in parts})
    column_count = lag_count if 1 < lag_count <= 4 else min(len(parts), 3)
    column_width = 9.8 / column_count
    sizes = [atlas.size(column_width - 0.1, 2.2) for atlas in atlases]
    row_heights = []
    for first in range(0, len(parts), column_count):
        tallest = max(height for _, height in sizes[first : first + column_count])
        row_heights.append(tallest + 0.3)
    row_tops = np.cumsum(row_heights[::-1])[::-1]  # the first row is the highest
    figure = new_figure(FULL_WIDTH, row_tops[0] + 0.1)

    images = []
    for number, (part, atlas) in enumerate(zip(parts, atlases)):
        row, column = divmod(number, column_count)
        width, height = sizes[number]
        x = 0.1 + column * column_width
        y = row_tops[row] - 0.2 - height
        axes = add_axes(figure, left=x, bottom=y, width=width, height=height)
        images.append(atlas.draw(axes, pattern[part.span], labelled=False))
        name = figure_text(part.series.field.name, 26)
        add_caption(axes, f"{name}, {part.time_words}")
    bar_axes = add_axes(figure, left=9.92, bottom=0.1, width=0.08, height=row_tops[0] - 0.3)
    draw_colour_bar(bar_axes, images[0], "r")
    return figure, images


def dendrogram(som: Som) -> Figure:
    """The tree of units, with a dashed line where it is cut into clusters."""
    from scipy.cluster.hierarchy import leaves_list

    assignment = som.assignment
    cluster_count = assignment.count
    unit_count = assignment.lattice.units
    unit_x = np.argsort(leaves_list(som.tree)).astype(float)
    merge_heights = som.tree[:, 2]
    heights = np.concatenate([np.zeros(unit_count), merge_heights])  # of the units, then the merges

    figure = new_figure(HALF_WIDTH, 3.3)
    axes = add_axes(figure, left=0.55, bottom=0.3, width=4.5, height=2.9)
    axes.add_collection(_branches(som.tree, unit_x, assignment.unit_clusters))
    if 1 < cluster_count < unit_count:
        # The cut lies between the last merge that was made and the first that was not.
        cut = (heights[-cluster_count] + heights[-cluster_count + 1]) / 2
        axes.axhline(cut, color="#777777", linewidth=0.6, linestyle="--")
    highest = heights.max()
    axes.set_xlim(-1, unit_count)
    axes.set_ylim(0, 1.03 * highest if highest else 1)

    clusters = range(cluster_count)
    axes.set_xticks([unit_x[assignment.unit_clusters == cluster].mean() for cluster in clusters])
    axes.set_xticklabels([str(cluster + 1) for cluster in clusters], fontsize=FONT_SIZE - 2.5)
    axes.set_ylabel("distance", fontsize=FONT_SIZE, labelpad=2)
    return figure


def _branches(tree: np.ndarray, unit_x: np.ndarray, unit_clusters: np.ndarray) -> LineCollection:
    """A bracket for each merge, in its cluster's colour.

    scipy's own dendrogram is recursive, and fails on long chains.

    tree: scipy's linkage matrix. Its nodes are the units, followed by the merges in order.
    """
    x = unit_x.tolist()
    y = [0.0] * len(x)
    clusters = unit_clusters.tolist()
    brackets = []
    inks = []
    for merge in tree:
        first, second = merge[:2].astype(int)
        height = merge[2]
        bracket_x = [x[first], x[first], x[second], x[second]]
        bracket_y = [y[first], height, height, y[second]]
        brackets.append(np.column_stack([bracket_x, bracket_y]))

        cluster = clusters[first]
        if clusters[second] != cluster:
            cluster = _SEVERAL_CLUSTERS
        inks.append("#555555" if cluster == _SEVERAL_CLUSTERS else colours.category(cluster))
        x.append((x[first] + x[second]) / 2)
        y.append(height)
        clusters.append(cluster)
    return LineCollection(brackets, colors=inks, linewidths=0.7)
