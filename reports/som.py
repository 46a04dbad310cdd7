"""The report of a correlation-map SOM, after Figures 2 and 4 of its paper."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..core.methods.som.assignment import Assignment
from ..core.methods.som.distant_links import RemoteLinks
from ..core.methods.som.organise import Som
from ..core.methods.som.stability import Stability, unstable
from ..results import colours
from .atlas import Atlas
from .figures import add_axes, new_figure
from .lattice import PALE, Scale, draw_lattice, shaded_lattice, unit_colours
from .page import HALF_WIDTH, Page
from .ramps import SEQUENTIAL
from .som_figures import PatternFigure, dendrogram, regions_map
from .som_findings import VERDICT_KEY, joined_finding, region_findings, region_verdicts

_MOST_CLUSTERS_DRAWN = 48
_MOST_PANELS = 144  # of joined maps


def som_report(
    page: Page,
    som: Som,
    patterns: np.ndarray,
    stability: Stability,
    links: RemoteLinks,
    trend_percent: np.ndarray,
    atlases: Sequence[Atlas],
) -> None:
    """Add the findings, the base regions, the lattice of units, and each region's pattern.

    patterns: (clusters, columns of the maps), the mean correlation map of each cluster.
    trend_percent: (clusters,), the share of each pattern that is a shared trend.
    atlases: one for each part of the maps. The first is also that of the base points.
    """
    assignment = som.assignment
    doubtful = unstable(stability.percent)
    verdicts = region_verdicts(stability, links, trend_percent)
    findings = region_findings(assignment, stability, links, som.maps.parts, trend_percent)
    if som.maps.is_joined:
        findings.append(joined_finding(som.maps.parts))
    page.findings(findings)

    page.heading("Base regions")
    _add_regions_map(page, assignment, doubtful, atlases[0])
    _add_regions_table(page, som, stability, links, trend_percent, verdicts)
    page.heading("The self-organising map")
    _add_lattices(page, som, doubtful)
    page.heading("Patterns")
    figure = PatternFigure(som, patterns, links, atlases)
    _add_patterns(page, som, figure, doubtful, verdicts)


def _add_regions_map(
    page: Page, assignment: Assignment, doubtful: np.ndarray, atlas: Atlas
) -> None:
    text = (
        "Base points of one colour have similar correlation maps. The colours are those on the "
        "canvas."
    )
    if doubtful.any():
        text += " Unstable regions are pale, and numbered in brackets."
    page.figure(regions_map(assignment, doubtful, atlas), text)


def _add_regions_table(
    page: Page,
    som: Som,
    stability: Stability,
    links: RemoteLinks,
    trend_percent: np.ndarray,
    verdicts: Sequence[str],
) -> None:
    assignment = som.assignment
    page.table(
        {
            "Cluster": range(1, assignment.count + 1),
            "Units": np.bincount(assignment.unit_clusters),
            "Hits": assignment.hits,
            "Frequency (%)": assignment.frequency_percent,
            "Quantisation error": som.summary()["quantisation_error"],
            "Stability (%)": stability.percent,
            "Remote r": links.r,
            "Trend (%)": trend_percent,
            "Verdict": verdicts,
        },
        formats={"Frequency (%)": ".1f", "Quantisation error": ".2f", "Remote r": "+.2f"},
        doubtful=unstable(stability.percent),
    )
    page.paragraph(VERDICT_KEY)
    page.paragraph(
        "Trend is the share of a pattern that comes from a line, a curve or a step that the region "
        "has in common with other cells."
    )


def _add_lattices(page: Page, som: Som, doubtful: np.ndarray) -> None:
    """Add the units by cluster, by frequency and by error, and the tree that joins them."""
    assignment = som.assignment
    hits = [(assignment.unit_percent, colours.INK)]
    most_hits = assignment.unit_percent.max()

    figure = new_figure(HALF_WIDTH, 3.3)
    axes = add_axes(figure, left=0.4, bottom=0.05, width=4.4, height=3.2)
    fills = unit_colours(assignment, doubtful)
    draw_lattice(axes, assignment, fills, hits, most_hits, doubtful)
    text = "Units by cluster. The black shapes grow with each unit's hits."
    page.figure(figure, text, small=True)

    frequency = assignment.frequency_percent
    scale = Scale.from_zero(PALE, frequency, "frequency (%)")
    figure = shaded_lattice(assignment, frequency[assignment.unit_clusters], scale, hits, most_hits)
    page.figure(figure, "Clusters by frequency.", small=True)

    errors = som.unit_summary()["quantisation_error"]
    scale = Scale.from_zero(SEQUENTIAL, errors, "quantisation error")
    figure = shaded_lattice(assignment, errors, scale, [], most_hits)
    text = "The mean distance of each unit from its maps. Pink units have no hits."
    page.figure(figure, text, small=True)

    text = "The tree of units, and where it is cut into clusters."
    page.figure(dendrogram(som), text, small=True)


def _add_patterns(
    page: Page, som: Som, figure: PatternFigure, doubtful: np.ndarray, verdicts: Sequence[str]
) -> None:
    """Add the patterns of the clusters that have hits, with the unstable ones last."""
    limit = min(_MOST_CLUSTERS_DRAWN, _MOST_PANELS // len(som.maps.parts))
    introduction = (
        "Each is the mean correlation map of a cluster's base points, which are outlined in its "
        f"colour. A cross marks the surest remote link. Up to {limit} are drawn."
    )
    if any(som.maps.lags):
        introduction += " At a positive lag the base points come first."
    page.paragraph(introduction)

    def is_doubtful(cluster: int) -> bool:
        return bool(doubtful[cluster])

    hits = som.assignment.hits
    clusters = sorted(np.flatnonzero(hits).tolist(), key=is_doubtful)
    drawn = page.progress.each(clusters[:limit])
    for are_doubtful, group in groupby(drawn, is_doubtful):
        with page.set_apart(are_doubtful):
            if are_doubtful:
                page.heading("Unstable regions", 3)
            for cluster in group:
                text = f"Cluster {cluster + 1}, {hits[cluster]:,} base points"
                if verdicts[cluster]:
                    text += f": {verdicts[cluster]}"
                page.figure(figure.show(cluster), f"{text}.", small=not som.maps.is_joined)
