"""The report of a comparison with a SOM, after Figures 4 and 8 to 10 of its paper."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.som.comparison import EXTRA, MISSING, SAME, Comparison, by_verdict
from ..core.methods.som.groups import Groups
from ..core.stats.multiple_testing import LEVEL
from ..results import colours
from .atlas import Atlas
from .figures import FONT_SIZE, add_axes, add_caption, draw_colour_bar, figure_text, new_figure
from .page import Page, format_value
from .ramps import DIVERGING, NEUTRAL
from .som import PALE, shaded_lattice
from .som_comparison_findings import comparison_findings, group_findings, verdict
from .som_groups import chance_ranges, group_section

MOST_PANELS = 96  # clusters drawn, over all datasets
_PER_ROW = 3
_TESTED = {
    "Error": "error",
    "By chance": "chance_error",
    "Beyond chance": "excess_error",
}
_PLAIN = {
    "Area in the same cluster (%)": ".1f",
    "Mean pattern RMSE": ".3f",
    "Frequency mismatch (%)": ".1f",
}
_STATES = {SAME: ("same", colours.SAME), MISSING: ("missing", colours.MISSING),
           EXTRA: ("extra", colours.EXTRA)}  # fmt: skip


def comparison_report(
    page: Page,
    reference: str,
    results: Sequence[Comparison],
    atlases: Sequence[Atlas],
    groups: Groups,
) -> None:
    in_order = by_verdict(results)
    page.findings(comparison_findings(reference, in_order) + group_findings(groups, in_order))
    _overview(page, reference, in_order)
    if groups:
        group_section(page, reference, results, groups)
    each = max(MOST_PANELS // len(results) // _PER_ROW, 1) * _PER_ROW
    for result, atlas in zip(page.progress.each(results), atlases):
        page.heading(result.name)
        _lattices(page, reference, result)
        _table(page, result)
        clusters = list(range(min(result.other.count, each)))
        if len(clusters) < result.other.count:
            page.paragraph(f"The {len(clusters)} most frequent clusters are drawn.")
        for first in clusters[::_PER_ROW]:
            page.figure(
                _panels(result, atlas, clusters[first : first + _PER_ROW], reference),
                f"Top: {reference}. Middle: {result.name}. Both outline their base regions. "
                "Bottom: the difference, with the base points that agree, are missing and are "
                "extra.",
            )


def _overview(page: Page, reference: str, results: Sequence[Comparison]) -> None:
    page.heading("The datasets side by side")
    names = [result.name for result in results]
    tests = [result.test for result in results]
    if any(tests):
        columns: dict[str, Sequence[object]] = {
            "Dataset": names,
            "Verdict": list(map(verdict, results)),
            "p": [test and test.overall_p for test in tests],
        }
        for title, measure in _TESTED.items():
            columns[title] = [test and getattr(test, measure) for test in tests]
        columns["Range"] = [
            test and "{:.3f} to {:.3f}".format(*test.excess_range) for test in tests
        ]
        page.table(columns, {**dict.fromkeys(_TESTED, ".3f"), "p": ".2g"})
        page.paragraph(
            "The verdict says whether any region differs by more than chance. The errors say how "
            "large the differences are over the whole area. The error is the RMSE between the mean "
            f"correlation maps of each region's cells in the dataset and in {reference}, without "
            "trends. Chance is the sampling error of the two records, and the error beyond it is "
            "the root of the difference of their squares. Its 95% range is for other years of the "
            "dataset. The datasets are not ranked, since a short record can be within chance only "
            "because it is short."
        )
    page.paragraph(
        f"The plain measures compare each dataset with {reference} as the paper does. They favour "
        "long records, and those with a like trend. The mismatch is half the sum of the clusters' "
        "absolute changes in frequency."
    )
    measures = zip(*(result.overall() for result in results))
    page.table({"Dataset": names, **dict(zip(_PLAIN, measures))}, _PLAIN)


def _lattices(page: Page, reference: str, result: Comparison) -> None:
    found, before, after = result.other, result.reference.unit_percent, result.other.unit_percent
    both, frequency = [(before, colours.INK), (after, "#8c8c8c")], found.frequency_percent
    key = f"Black: the hits of {reference}. Grey: those of {result.name}."
    rmse = result.rmse
    for values, scale, hits, words in (
        (frequency, (PALE, 0, frequency.max(), "frequency (%)"), [(after, colours.INK)],
         f"The hits of {result.name} on the map of {reference}."),
        (result.frequency_change_percent, (DIVERGING, -100, 100, "change in frequency (%)"), both,
         f"Red clusters are too frequent, blue ones too rare. {key}"),
        (rmse, (PALE, 0, np.nan_to_num(rmse).max() or 1, "RMSE"), both,
         f"How far the patterns differ; pink clusters have no hits. {key}"),
    ):  # fmt: skip
        most = max(before.max(), after.max())
        page.figure(
            shaded_lattice(found, values[found.unit_clusters], scale, hits, most), words, True
        )


def _table(page: Page, result: Comparison) -> None:
    test, by_chance = result.test, {}
    if test:
        by_chance = {"Expected change (%)": (chance_ranges(test.low, test.high), "")}
    columns = {
        "Reference (%)": (result.reference.frequency_percent, ".1f"),
        "Frequency (%)": (result.other.frequency_percent, ".1f"),
        "Change (%)": (result.frequency_change_percent, "+.0f"),
        **by_chance,
        "RMSE": (result.rmse, ".3f"),
        "Agreement": (result.agreement, ".2f"),
        "Outside": (result.outside, ".2f"),
        **({"RMSE without trends": (test.rmse, ".3f"), "p": (test.p, ".2g")} if test else {}),
    }
    page.table(
        {
            "Cluster": range(1, result.other.count + 1),
            **{title: values for title, (values, _) in columns.items()},
            " ": ["" if hits else "no hits" for hits in result.other.hits],
        },
        {title: spec for title, (_, spec) in columns.items()},
        ~((test.p < LEVEL) | result.empty) if test else (),
    )
    if test:
        page.paragraph(
            "The expected change is the range that chance and each record's own trend give. It is "
            "each region's own, so one change in twenty falls outside it by chance. p is for the "
            "RMSE without trends, between the two mean correlation maps of the region's cells, and "
            "allows for the number of regions. Rows within chance are grey."
        )


def _panels(result: Comparison, atlas: Atlas, clusters: Sequence[int], reference: str) -> Figure:
    width, height = atlas.size(3.2, 2.6)
    across, down = max(width + 0.08, 3), height + 0.3  # with room for a caption
    figure = new_figure(10.6, 3 * down + 0.35)
    rmse, agreement, outside = result.rmse, result.agreement, result.outside
    for column, cluster in enumerate(clusters):
        top, middle, bottom = (
            add_axes(figure, 0.1 + column * across, 0.35 + row * down, width, height)
            for row in (2, 1, 0)
        )
        for axes, name, found, pattern in (
            (top, reference, result.reference, result.reference_pattern(cluster)),
            (middle, result.name, result.other, result.pattern(cluster)),
        ):
            image = atlas.draw(axes, pattern, labelled=False)
            atlas.draw_outline(axes, found.clusters == cluster, colours.category(cluster))
            share = f"{found.frequency_percent[cluster]:.1f}%" if found.hits[cluster] else "no hits"
            add_caption(
                axes,
                f"Cluster {cluster + 1}, {share}: "
                f"{figure_text(name, int(11.5 * across) - 16, True)}",
            )
        change = atlas.draw(
            bottom, result.difference(cluster), (-0.5, 0.5), NEUTRAL, labelled=False
        )
        states = result.agreement_map(cluster)
        for state in (MISSING, EXTRA, SAME):
            bottom.plot(*atlas.outline(states == state), color=_STATES[state][1], linewidth=1.2)
        measures = [format_value(values[cluster], ".2f") for values in (rmse, agreement, outside)]
        add_caption(bottom, "RMSE {}, agreement {}, outside {}".format(*measures))
    left = 0.12 + len(clusters) * across
    draw_colour_bar(add_axes(figure, left, height + 0.65, 0.08, 2 * height + 0.3), image, "r")
    draw_colour_bar(add_axes(figure, left, 0.35, 0.08, height), change, "difference")
    key = [
        Patch(edgecolor=ink, fill=False, linewidth=1.2, label=word)
        for word, ink in _STATES.values()
    ]
    figure.legend(handles=key, fontsize=FONT_SIZE, frameon=False, ncol=3, loc="lower left")
    return figure
