"""Named groups of clusters in a comparison's report, after Figure 3 and Table 1 of the paper."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.som.comparison import Comparison
from ..core.methods.som.groups import Groups
from ..core.methods.som.organise import Assignment
from ..core.stats.multiple_testing import LEVEL
from ..results import colours
from .figures import FONT_SIZE, add_axes, figure_text, new_figure
from .lattice import draw_lattice
from .page import Page

_MOST_IN_KEY = 24


def group_section(
    page: Page, reference: str, results: Sequence[Comparison], groups: Groups
) -> None:
    page.heading("Named patterns")
    page.figure(
        _schematic(results[0].saved.assignment, groups),
        f"Which parts of the map of {reference} stand for which pattern. Grey clusters have no "
        "name.",
    )
    for result in results:
        page.heading(result.name, 3)
        _table(page, result, groups)
    page.paragraph(
        "Frequencies are shares of the area that both have. A base point agrees if it stays in its "
        "group. The RMSE is that of the group's clusters, taken together by area."
        + " p is for the RMSE without trends, and allows for the number of groups; rows within "
        "chance are grey." * any(result.test for result in results)
    )


def chance_ranges(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.array(["–" if np.isnan(a) else f"{a:+.0f} to {b:+.0f}" for a, b in zip(low, high)])


def _table(page: Page, result: Comparison, groups: Groups) -> None:
    own = result.group_summary(groups)
    columns: dict[str, Iterable[object]] = {
        "Pattern": groups.names,
        "Clusters": groups.listed,
        "Reference (%)": _sums(result.reference, groups),
        "Frequency (%)": _sums(result.other, groups),
        "Change (%)": own["frequency_change_percent"],
        **(
            {"Expected change (%)": chance_ranges(own["chance_low"], own["chance_high"])}
            if result.test
            else {}
        ),
        "RMSE": own["rmse"],
        "Agreement": own["agreement"],
        **({"RMSE without trends": own["detrended_rmse"], "p": own["p"]} if result.test else {}),
    }
    formats = {"Change (%)": "+.0f", "RMSE": ".3f", "Agreement": ".2f", "p": ".2g"}
    formats["RMSE without trends"] = ".3f"
    differs = np.fmin(own["p"], own["empty_p"]) < LEVEL
    page.table(columns, formats, ~differs if result.test else ())


def _sums(found: Assignment, groups: Groups) -> list[str]:
    """As '1.5 + 2.8 = 4.3'."""
    return [
        f"{' + '.join(f'{one:.1f}' for one in own)} = " * (len(own) > 1) + f"{own.sum():.1f}"
        for own in (found.frequency_percent[members] for members in groups.members)
    ]


def _schematic(found: Assignment, groups: Groups) -> Figure:
    figure, owners = new_figure(10.6, 5.0), groups.of_clusters
    shades, names = [*map(colours.category, range(len(groups))), "#e2e2e2"], [*groups.names, ""]
    fills = [shades[group] for group in owners[found.unit_clusters]]
    axes = add_axes(figure, 0.2, 0.1, 7.4, 4.8)
    draw_lattice(axes, found, fills, [], 1, names=[names[group] for group in owners])
    key = [
        Patch(color=shade, label=figure_text(name, 34)) for shade, name in zip(shades, groups.names)
    ]
    figure.legend(
        handles=key[:_MOST_IN_KEY],
        fontsize=FONT_SIZE + 1,
        frameon=False,
        loc="center left",
        bbox_to_anchor=(0.72, 0.5),
    )
    return figure
