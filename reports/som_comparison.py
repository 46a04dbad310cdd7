"""The report of a comparison with a SOM, after Figures 4 and 8 to 10 of its paper."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from ..core.methods.som.assignment import Assignment
from ..core.methods.som.comparison import EXTRA, MISSING, SAME, Comparison, by_verdict
from ..core.methods.som.groups import Groups
from ..core.stats.multiple_testing import LEVEL
from ..results import colours
from .atlas import Atlas
from .figures import FONT_SIZE, add_axes, add_caption, draw_colour_bar, figure_text, new_figure
from .lattice import PALE, Hits, Scale, shaded_lattice
from .page import FULL_WIDTH, Page, columns_of, format_value
from .ramps import DIVERGING, NEUTRAL
from .som_comparison_findings import comparison_findings, group_findings, verdict
from .som_groups import chance_ranges, group_section

_MOST_CLUSTERS_DRAWN = 96  # over all datasets
_CLUSTERS_PER_FIGURE = 3
_TEST_FORMATS = {"p": ".2g", "Error": ".3f", "By chance": ".3f", "Beyond chance": ".3f"}
_PLAIN_FORMATS = {
    "Area in the same cluster (%)": ".1f",
    "Mean pattern RMSE": ".3f",
    "Frequency mismatch (%)": ".1f",
}
_CLUSTER_FORMATS = {
    "Reference (%)": ".1f",
    "Frequency (%)": ".1f",
    "Change (%)": "+.0f",
    "RMSE": ".3f",
    "Agreement": ".2f",
    "Outside": ".2f",
    "RMSE without trends": ".3f",
    "p": ".2g",
}
# The word and the colour for a base point that stays in a cluster, leaves it or joins it.
_STATES = {
    SAME: ("same", colours.SAME),
    MISSING: ("missing", colours.MISSING),
    EXTRA: ("extra", colours.EXTRA),
}


def comparison_report(
    page: Page,
    reference: str,
    results: Sequence[Comparison],
    atlases: Sequence[Atlas],
    groups: Groups,
) -> None:
    """Add the findings, tables of all the datasets, and a section for each.

    reference: the name of the dataset that the SOM was made from.
    results, atlases: one for each dataset that is compared with it.
    """
    in_order = by_verdict(results)
    page.findings(comparison_findings(reference, in_order) + group_findings(groups, in_order))
    page.heading("The datasets side by side")
    if any(result.test for result in results):
        _add_tests(page, reference, in_order)
    _add_plain_measures(page, reference, in_order)
    if groups:
        group_section(page, reference, results, groups)

    figures_each = max(_MOST_CLUSTERS_DRAWN // len(results) // _CLUSTERS_PER_FIGURE, 1)
    for result, atlas in zip(page.progress.each(results), atlases):
        page.heading(result.name)
        _add_lattices(page, reference, result)
        _add_cluster_table(page, result)
        _add_patterns(page, reference, result, atlas, figures_each * _CLUSTERS_PER_FIGURE)


def _add_tests(page: Page, reference: str, results: Sequence[Comparison]) -> None:
    titles = ("Dataset", "Verdict", *_TEST_FORMATS, "Range")
    page.table(columns_of(titles, map(_test_row, results)), _TEST_FORMATS)
    page.paragraph(
        "The verdict says whether any region differs by more than chance. The errors say how "
        "large the differences are over the whole area. The error is the RMSE between the mean "
        f"correlation maps of each region's cells in the dataset and in {reference}, without "
        "trends. Chance is the sampling error of the two records, and the error beyond it is "
        f"the root of the difference of their squares. Its {1 - LEVEL:.0%} range is for other "
        "years of the dataset. The datasets are not ranked, since a short record can be within "
        "chance only because it is short."
    )


def _test_row(result: Comparison) -> list[object]:
    test = result.test
    if test is None:
        return [result.name, verdict(result), None, None, None, None, None]
    low, high = test.excess_range
    return [
        result.name,
        verdict(result),
        test.overall_p,
        test.error,
        test.chance_error,
        test.excess_error,
        f"{low:.3f} to {high:.3f}",
    ]


def _add_plain_measures(page: Page, reference: str, results: Sequence[Comparison]) -> None:
    page.paragraph(
        f"The plain measures compare each dataset with {reference} as the paper does. They favour "
        "long records, and those with a like trend. The mismatch is half the sum of the clusters' "
        "absolute changes in frequency."
    )
    rows = [(result.name, *result.overall()) for result in results]
    page.table(columns_of(("Dataset", *_PLAIN_FORMATS), rows), _PLAIN_FORMATS)


def _add_lattices(page: Page, reference: str, result: Comparison) -> None:
    """Add the lattice three times: by the clusters' frequency, its change, and their RMSE."""
    assignment = result.other
    reference_hits = result.reference.unit_percent
    dataset_hits = assignment.unit_percent
    most_hits = max(reference_hits.max(), dataset_hits.max())

    def add_lattice(cluster_values: np.ndarray, scale: Scale, hits: Hits, text: str) -> None:
        values = cluster_values[assignment.unit_clusters]
        figure = shaded_lattice(assignment, values, scale, hits, most_hits)
        page.figure(figure, text, small=True)

    frequency = assignment.frequency_percent
    add_lattice(
        frequency,
        Scale.from_zero(PALE, frequency, "frequency (%)"),
        [(dataset_hits, colours.INK)],
        f"The hits of {result.name} on the map of {reference}.",
    )
    both_hits = [(reference_hits, colours.INK), (dataset_hits, "#8c8c8c")]
    key = f"Black: the hits of {reference}. Grey: those of {result.name}."
    add_lattice(
        result.frequency_change_percent,
        Scale(DIVERGING, -100, 100, "change in frequency (%)"),
        both_hits,
        f"Red clusters are too frequent, blue ones too rare. {key}",
    )
    rmse = result.rmse
    add_lattice(
        rmse,
        Scale.from_zero(PALE, rmse, "RMSE"),
        both_hits,
        f"How far the patterns differ; pink clusters have no hits. {key}",
    )


def _add_cluster_table(page: Page, result: Comparison) -> None:
    test = result.test
    columns: dict[str, Iterable[object]] = {
        "Cluster": range(1, result.other.count + 1),
        "Reference (%)": result.reference.frequency_percent,
        "Frequency (%)": result.other.frequency_percent,
        "Change (%)": result.frequency_change_percent,
    }
    if test:
        columns["Expected change (%)"] = chance_ranges(test.low, test.high)
    columns["RMSE"] = result.rmse
    columns["Agreement"] = result.agreement
    columns["Outside"] = result.outside
    within_chance: Iterable[bool] = ()
    if test:
        columns["RMSE without trends"] = test.rmse
        columns["p"] = test.p
        differs = (test.p < LEVEL) | (test.empty_p < LEVEL)
        within_chance = ~differs
    columns[" "] = ["" if hits else "no hits" for hits in result.other.hits]
    page.table(columns, _CLUSTER_FORMATS, within_chance)
    if test:
        page.paragraph(
            "The expected change is the range that chance and each record's own trend give. It is "
            "each region's own, so one change in twenty falls outside it by chance. p is for the "
            "RMSE without trends, between the two mean correlation maps of the region's cells, and "
            "allows for the number of regions. Rows within chance are grey."
        )


def _add_patterns(
    page: Page, reference: str, result: Comparison, atlas: Atlas, most_clusters: int
) -> None:
    if result.other.count > most_clusters:
        page.paragraph(f"The {most_clusters} most frequent clusters are drawn.")
    drawn = range(min(result.other.count, most_clusters))
    for first in drawn[::_CLUSTERS_PER_FIGURE]:
        clusters = drawn[first : first + _CLUSTERS_PER_FIGURE]
        page.figure(
            _patterns_figure(reference, result, atlas, clusters),
            f"Top: {reference}. Middle: {result.name}. Both outline their base regions. "
            "Bottom: the difference, with the base points that agree, are missing and are "
            "extra.",
        )


def _patterns_figure(
    reference: str, result: Comparison, atlas: Atlas, clusters: Sequence[int]
) -> Figure:
    """A column for each cluster: its pattern in the reference, in the dataset, and their change."""
    width, height = atlas.size(3.2, 2.6)
    column_width = max(width + 0.08, 3)  # with room for a caption
    row_height = height + 0.3
    figure = new_figure(FULL_WIDTH, 3 * row_height + 0.35)
    name_length = int(11.5 * column_width) - 16  # the letters that fit after a caption's start
    reference_name = figure_text(reference, name_length, ending=True)
    dataset_name = figure_text(result.name, name_length, ending=True)

    for column, cluster in enumerate(clusters):
        x = 0.1 + column * column_width
        top, middle, bottom = (
            add_axes(figure, left=x, bottom=0.35 + row * row_height, width=width, height=height)
            for row in (2, 1, 0)
        )
        pattern = result.reference_pattern(cluster)
        _draw_pattern(top, atlas, pattern, result.reference, cluster, reference_name)
        pattern = result.pattern(cluster)
        image = _draw_pattern(middle, atlas, pattern, result.other, cluster, dataset_name)
        difference_image = _draw_difference(bottom, atlas, result, cluster)

    x = 0.12 + len(clusters) * column_width
    bar_axes = add_axes(figure, left=x, bottom=height + 0.65, width=0.08, height=2 * height + 0.3)
    draw_colour_bar(bar_axes, image, "r")
    bar_axes = add_axes(figure, left=x, bottom=0.35, width=0.08, height=height)
    draw_colour_bar(bar_axes, difference_image, "difference")
    handles = [
        Patch(edgecolor=colour, fill=False, linewidth=1.2, label=word)
        for word, colour in _STATES.values()
    ]
    figure.legend(handles=handles, fontsize=FONT_SIZE, frameon=False, ncol=3, loc="lower left")
    return figure


def _draw_pattern(
    axes: Axes, atlas: Atlas, pattern: np.ndarray, assignment: Assignment, cluster: int, name: str
) -> AxesImage:
    image = atlas.draw(axes, pattern, labelled=False)
    atlas.draw_outline(axes, assignment.clusters == cluster, colours.category(cluster))
    share = "no hits"
    if assignment.hits[cluster]:
        share = f"{assignment.frequency_percent[cluster]:.1f}%"
    add_caption(axes, f"Cluster {cluster + 1}, {share}: {name}")
    return image


def _draw_difference(axes: Axes, atlas: Atlas, result: Comparison, cluster: int) -> AxesImage:
    image = atlas.draw(axes, result.difference(cluster), (-0.5, 0.5), NEUTRAL, labelled=False)
    states = result.agreement_map(cluster)
    for state in (MISSING, EXTRA, SAME):
        _, colour = _STATES[state]
        x, y = atlas.outline(states == state)
        axes.plot(x, y, color=colour, linewidth=1.2)
    rmse = format_value(result.rmse[cluster], ".2f")
    agreement = format_value(result.agreement[cluster], ".2f")
    outside = format_value(result.outside[cluster], ".2f")
    add_caption(axes, f"RMSE {rmse}, agreement {agreement}, outside {outside}")
    return image
