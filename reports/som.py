"""The report of a correlation-map SOM, after Figures 2 and 4 of its paper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.figure import Figure

from ..core.methods.som.distant_links import RemoteLinks
from ..core.methods.som.maps import Part
from ..core.methods.som.organise import Assignment, Som
from ..core.methods.som.stability import Stability, unstable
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
from .lattice import cluster_colours, cluster_label, draw_lattice, unit_colours
from .page import Page
from .ramps import SEQUENTIAL
from .som_findings import KEY, joined_finding, region_findings, region_verdicts

MOST_CLUSTERS_DRAWN = 48
MOST_PANELS = 144  # of joined maps
PALE = ListedColormap(SEQUENTIAL(np.linspace(0, 0.7, 64)))  # black hits must show on it


def shaded_lattice(
    found: Assignment,
    values: np.ndarray,
    scale: tuple[Colormap, float, float, str],
    hits: Sequence[tuple[np.ndarray, str]],
    most_hits: float,
) -> Figure:
    """Units coloured by `values` on a ramp with two limits and a label; pink where undefined."""
    ramp, low, high, label = scale
    shown, figure = ScalarMappable(Normalize(low, high), ramp), new_figure(5.2, 3.3)
    fills = ["#f4c2d7" if np.isnan(value) else shown.to_rgba(value) for value in values]
    draw_lattice(add_axes(figure, 0.02, 0.05, 4.4, 3.2), found, fills, hits, most_hits)
    draw_colour_bar(add_axes(figure, 4.5, 0.5, 0.1, 2.3), shown, label)
    return figure


def som_report(
    page: Page,
    som: Som,
    patterns: np.ndarray,
    held: Stability,
    links: RemoteLinks,
    trend_percent: np.ndarray,
    atlases: Sequence[Atlas],
) -> None:
    """`atlases` has one for each part of the maps; the first is also that of the base points."""
    parts, atlas, joined = som.maps.parts, atlases[0], som.maps.is_joined
    found, doubtful = som.assignment, unstable(held.percent)
    verdicts = region_verdicts(held, links, trend_percent)
    frequency, hits = found.frequency_percent, [(found.unit_percent, colours.INK)]
    findings = region_findings(found, held, links, parts, trend_percent)
    page.findings([*findings, joined_finding(parts)] if joined else findings)
    page.heading("Base regions")
    page.figure(
        _regions(found, doubtful, atlas),
        "Base points of one colour have similar correlation maps. The colours are those on the "
        "canvas." + " Unstable regions are pale, and numbered in brackets." * bool(doubtful.any()),
    )
    page.table(
        {
            "Cluster": range(1, found.count + 1),
            "Units": np.bincount(found.unit_clusters),
            "Hits": found.hits,
            "Frequency (%)": frequency,
            "Quantisation error": som.summary()["quantisation_error"],
            "Stability (%)": held.percent,
            "Remote r": links.r,
            "Trend (%)": trend_percent,
            "Verdict": verdicts,
        },
        {"Frequency (%)": ".1f", "Quantisation error": ".2f", "Remote r": "+.2f"},
        doubtful,
    )
    page.paragraph(KEY)
    page.paragraph(
        "Trend is the share of a pattern that comes from a line, a curve or a step that the region "
        "has in common with other cells."
    )
    page.heading("The self-organising map")
    figure = new_figure(5.2, 3.3)
    most = found.unit_percent.max()
    fills = unit_colours(found, doubtful)
    draw_lattice(add_axes(figure, 0.4, 0.05, 4.4, 3.2), found, fills, hits, most, doubtful)
    page.figure(figure, "Units by cluster. The black shapes grow with each unit's hits.", True)
    scale = (PALE, 0, frequency.max(), "frequency (%)")
    page.figure(
        shaded_lattice(found, frequency[found.unit_clusters], scale, hits, most),
        "Clusters by frequency.",
        True,
    )
    errors = som.unit_summary()["quantisation_error"]
    scale = (SEQUENTIAL, 0, np.nanmax(errors) or 1, "quantisation error")
    page.figure(
        shaded_lattice(found, errors, scale, [], most),
        "The mean distance of each unit from its maps. Pink units have no hits.",
        True,
    )
    page.figure(_dendrogram(som), "The tree of units, and where it is cut into clusters.", True)
    page.heading("Patterns")
    limit = min(MOST_CLUSTERS_DRAWN, MOST_PANELS // len(parts))
    page.paragraph(
        "Each is the mean correlation map of a cluster's base points, which are outlined in its "
        f"colour. A cross marks the surest remote link. Up to {limit} are drawn."
        + " At a positive lag the base points come first."
        * any(som.maps.lags)
    )
    drawn = np.flatnonzero(found.hits)
    drawn = drawn[np.argsort(doubtful[drawn], kind="stable")][:limit]
    each = page.progress.each(drawn.tolist())
    if joined:
        figures = _joined_patterns(found, patterns, links, parts, atlases, each)
    else:
        figures = _patterns(found, patterns, links, atlas, each)
    for doubted, group in groupby(figures, lambda one: doubtful[one[0]]):
        with page.set_apart(bool(doubted)):
            if doubted:
                page.heading("Unstable regions", 3)
            for cluster, figure in group:
                words = f"Cluster {cluster + 1}, {found.hits[cluster]:,} base points"
                words = ": ".join(filter(None, [words, verdicts[cluster]]))
                page.figure(figure, f"{words}.", not joined)


def _patterns(
    found: Assignment, patterns: np.ndarray, links: RemoteLinks, atlas: Atlas, drawn: Iterable[int]
) -> Iterator[tuple[int, Figure]]:
    """One figure, redrawn for each cluster in turn."""
    width, height = atlas.size(4.1, 2.8)
    figure = new_figure(5.2, height + 0.55)
    axes = add_axes(figure, 0.45, 0.25, width, height)
    image = atlas.draw(axes, patterns[0])
    draw_colour_bar(add_axes(figure, width + 0.52, 0.25, 0.08, height), image, "r")
    add_caption(axes, "")
    for cluster in drawn:
        for outline in axes.lines[1:]:
            outline.remove()
        atlas.redraw(image, patterns[cluster])
        atlas.draw_outline(axes, found.clusters == cluster, colours.category(cluster))
        if links.linked[cluster]:
            axes.plot(
                *atlas.cell_centres(links.columns[[cluster]]), "X", color="black", mec="white"
            )
        axes.texts[0].set_text(f"Cluster {cluster + 1}: {found.frequency_percent[cluster]:.1f}%")
        yield cluster, figure


def _joined_patterns(
    found: Assignment,
    patterns: np.ndarray,
    links: RemoteLinks,
    parts: Sequence[Part],
    atlases: Sequence[Atlas],
    drawn: Iterable[int],
) -> Iterator[tuple[int, Figure]]:
    """As `_patterns`, with a panel for each part. Where they fit, a stack's lags share a row."""
    lags = len({part.lag for part in parts})
    across = lags if 1 < lags <= 4 else min(len(parts), 3)
    room = 9.8 / across
    sizes = [atlas.size(room - 0.1, 2.2) for atlas in atlases]
    rows = (sizes[first : first + across] for first in range(0, len(parts), across))
    tops = np.cumsum([max(height for _, height in row) + 0.3 for row in rows][::-1])[::-1]
    figure, panels = new_figure(10.6, tops[0] + 0.1), []
    for number, (part, atlas, size) in enumerate(zip(parts, atlases, sizes)):
        row, column = divmod(number, across)
        axes = add_axes(figure, 0.1 + column * room, tops[row] - 0.2 - size[1], *size)
        panels.append((axes, atlas.draw(axes, patterns[0, part.span], labelled=False)))
        add_caption(axes, f"{figure_text(part.series.field.name, 26)}, lag {part.lag}")
    draw_colour_bar(add_axes(figure, 9.92, 0.1, 0.08, tops[0] - 0.3), panels[0][1], "r")
    for cluster in drawn:
        for part, atlas, (axes, image) in zip(parts, atlases, panels):
            for outline in axes.lines[1:]:
                outline.remove()
            atlas.redraw(image, patterns[cluster, part.span])
            if part.origin.series is parts[0].origin.series:
                atlas.draw_outline(axes, found.clusters == cluster, colours.category(cluster))
            column = links.columns[cluster] - part.span.start
            if links.linked[cluster] and 0 <= column < part.series.size:
                axes.plot(*atlas.cell_centres(np.array([column])), "X", color="black", mec="white")
        yield cluster, figure


def _regions(found: Assignment, doubtful: np.ndarray, atlas: Atlas) -> Figure:
    width, height = atlas.size(9.8, 4.9)
    figure = new_figure(10.6, height + 0.4)
    axes, clusters = add_axes(figure, 0.55, 0.3, width, height), found.clusters
    atlas.draw(
        axes,
        clusters,
        (-0.5, found.count - 0.5),
        ListedColormap(cluster_colours(doubtful)),
    )
    for cluster in np.flatnonzero(found.hits).tolist():
        add_tag(
            axes, atlas.label_point(clusters == cluster), cluster_label(cluster, doubtful[cluster])
        )
    return figure


def _dendrogram(som: Som) -> Figure:
    """Drawn from the merges directly: scipy's recursion fails on long chains."""
    from scipy.cluster.hierarchy import leaves_list

    found, units = som.assignment, som.assignment.lattice.units
    x = np.argsort(leaves_list(som.tree)).astype(float).tolist()
    y, cluster, lines, inks = [0.0] * units, found.unit_clusters.tolist(), [], []
    for left, right, height in ((int(a), int(b), h) for a, b, h, _ in som.tree):
        lines.append(
            [(x[left], y[left]), (x[left], height), (x[right], height), (x[right], y[right])]
        )
        x.append((x[left] + x[right]) / 2)
        y.append(height)
        cluster.append(cluster[left] if cluster[left] == cluster[right] else -1)
        inks.append(colours.category(cluster[-1]) if cluster[-1] >= 0 else "#555555")
    figure = new_figure(5.2, 3.3)
    axes = add_axes(figure, 0.55, 0.3, 4.5, 2.9)
    axes.add_collection(LineCollection(lines, colors=inks, linewidths=0.7))
    if 1 < found.count < units:
        axes.axhline(np.mean(y[-found.count :][:2]), color="#777777", linewidth=0.6, linestyle="--")
    axes.set_xlim(-1, units)
    axes.set_ylim(0, 1.03 * max(y) or 1)
    axes.set_xticks(
        [np.mean(np.array(x[:units])[found.unit_clusters == c]) for c in range(found.count)]
    )
    axes.set_xticklabels(map(str, range(1, found.count + 1)), fontsize=FONT_SIZE - 2.5)
    axes.set_ylabel("distance", fontsize=FONT_SIZE, labelpad=2)
    return figure
