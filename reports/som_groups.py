"""Named groups of clusters in a comparison's report, after Figure 3 and Table 1 of the paper."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.som.assignment import Assignment
from ..core.methods.som.comparison import Comparison
from ..core.methods.som.groups import Groups
from ..core.stats.multiple_testing import LEVEL
from ..results import colours
from .figures import FONT_SIZE, add_axes, figure_text, new_figure
from .lattice import draw_lattice
from .page import FULL_WIDTH, Page

_MOST_IN_LEGEND = 24
_UNNAMED_COLOUR = "#e2e2e2"
_FORMATS = {
    "Change (%)": "+.0f",
    "RMSE": ".3f",
    "Agreement": ".2f",
    "RMSE without trends": ".3f",
    "p": ".2g",
}


def group_section(
    page: Page, reference: str, results: Sequence[Comparison], groups: Groups
) -> None:
    """Add a figure of the groups on the lattice, and a table of them for each dataset."""
    page.heading("Named patterns")
    page.figure(
        _schematic(results[0].saved.assignment, groups),
        f"Which parts of the map of {reference} stand for which pattern. Grey clusters have no "
        "name.",
    )
    for result in results:
        page.heading(result.name, 3)
        _add_table(page, result, groups)
    note = (
        "Frequencies are shares of the area that both have. A base point agrees if it stays in its "
        "group. The RMSE is that of the group's clusters, taken together by area."
    )
    if any(result.test for result in results):
        note += (
            " p is for the RMSE without trends, and allows for the number of groups; rows within "
            "chance are grey."
        )
    page.paragraph(note)


def chance_ranges(lows: np.ndarray, highs: np.ndarray) -> list[str]:
    """The ranges of change that chance gives, as a column of a table.

    >>> chance_ranges(np.array([-20.2, np.nan]), np.array([31.0, np.nan]))
    ['-20 to +31', '–']
    """
    return [
        "–" if np.isnan(low) else f"{low:+.0f} to {high:+.0f}" for low, high in zip(lows, highs)
    ]


def _add_table(page: Page, result: Comparison, groups: Groups) -> None:
    summary = result.group_summary(groups)
    columns: dict[str, Iterable[object]] = {
        "Pattern": groups.names,
        "Clusters": groups.cluster_lists,
        "Reference (%)": _frequency_sums(result.reference, groups),
        "Frequency (%)": _frequency_sums(result.other, groups),
        "Change (%)": summary["frequency_change_percent"],
    }
    if result.test:
        ranges = chance_ranges(summary["chance_low"], summary["chance_high"])
        columns["Expected change (%)"] = ranges
    columns["RMSE"] = summary["rmse"]
    columns["Agreement"] = summary["agreement"]
    within_chance: Iterable[bool] = ()
    if result.test:
        columns["RMSE without trends"] = summary["detrended_rmse"]
        columns["p"] = summary["p"]
        differs = np.fmin(summary["p"], summary["empty_p"]) < LEVEL
        within_chance = ~differs
    page.table(columns, _FORMATS, within_chance)


def _frequency_sums(assignment: Assignment, groups: Groups) -> list[str]:
    """Each group's frequency as the sum of its clusters', such as '1.5 + 2.8 = 4.3'."""
    sums = []
    for members in groups.members:
        percents = assignment.frequency_percent[members]
        text = f"{percents.sum():.1f}"
        if len(percents) > 1:
            terms = " + ".join(f"{percent:.1f}" for percent in percents)
            text = f"{terms} = {text}"
        sums.append(text)
    return sums


def _schematic(assignment: Assignment, groups: Groups) -> Figure:
    """The lattice with each cluster in the colour, and with the name, of its group."""
    group_colours = [colours.category(group) for group in range(len(groups))]
    # A cluster that is in no group takes the last entry of these two.
    fill_by_group = [*group_colours, _UNNAMED_COLOUR]
    name_by_group = [*groups.names, ""]
    cluster_groups = groups.cluster_groups
    fills = [fill_by_group[group] for group in cluster_groups[assignment.unit_clusters]]
    names = [name_by_group[group] for group in cluster_groups]

    figure = new_figure(FULL_WIDTH, 5.0)
    axes = add_axes(figure, left=0.2, bottom=0.1, width=7.4, height=4.8)
    draw_lattice(axes, assignment, fills, hits=[], most_hits=1, names=names)
    handles = [
        Patch(color=colour, label=figure_text(name, 34))
        for colour, name in zip(group_colours, groups.names)
    ]
    figure.legend(
        handles=handles[:_MOST_IN_LEGEND],
        fontsize=FONT_SIZE + 1,
        frameon=False,
        loc="center left",
        bbox_to_anchor=(0.72, 0.5),
    )
    return figure
