"""The report of a seasonal outlook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ..core.methods.outlook.findings import Inputs, findings
from ..core.methods.outlook.verified import CLASSES, Outlook
from ..core.runtime.linalg import safe_divide
from ..core.units.words import unit_words
from ..results import colours
from . import terciles
from .atlas import Atlas, map_figure
from .figures import (
    FONT_SIZE,
    add_axes,
    add_caption,
    add_legend,
    line_with_gaps,
    new_figure,
    set_time_axes,
)
from .page import Page
from .ramps import NEUTRAL

_MOST_PATTERNS = 3
_MOST_STATIONS = 300
_BELOW, _ABOVE = "#a6611a", "#018571"


def outlook_report(
    page: Page,
    found: Outlook,
    inputs: Inputs,
    predictor: Atlas | Sequence[str],
    target: Atlas | Sequence[str],
) -> None:
    """Each side is an atlas of its cells, or the names of its series."""
    page.findings(findings(found, inputs))
    page.heading(f"The outlook for {found.season}")
    if isinstance(target, Atlas):
        with page.set_apart(not (found.beats_chance or found.trend_beats_chance)):
            _outlook_map(page, found, target)
            _forecast_parts(page, found, target)
        _skill_maps(page, found, target)
    else:
        _stations(page, found, target)
    _retroactive(page, found, inputs)
    page.heading("Can the probabilities be taken at their word?")
    _diagrams(page, found.tallies)
    page.heading("Past outlooks against what happened")
    _past(page, found)
    page.heading("The predictor's pattern")
    _patterns(page, found, predictor, target)


def _outlook_map(page: Page, found: Outlook, atlas: Atlas) -> None:
    look = terciles.likeliest_style(np.empty(0), atlas.meaning)
    classes = (terciles.likeliest(found.maps("probabilities")) - 1) % len(look.colours)
    width, height = atlas.size(7.8, 4.2)
    figure = new_figure(10.6, max(height, 3.1) + 0.45)
    axes = add_axes(figure, (8.8 - width) / 2, 0.3, width, height)
    limits, ramp = (-0.5, len(look.colours) - 0.5), ListedColormap(look.colours)
    atlas.draw(axes, classes, limits, ramp, blank=look.colours[-1])  # grey is near normal
    handles = [
        Patch(facecolor=shade, edgecolor=colours.INK, linewidth=0.4, label=label)
        for shade, label in zip(look.colours, look.labels)
    ]
    axes.legend(
        handles=handles,
        fontsize=FONT_SIZE,
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(1.01, 0),
    )
    words = "The likeliest third of past years, and its probability."
    if (trend_only := found.flags("trend_only")).any():
        atlas.stipple(axes, trend_only)
        words += " Under the dots only the trend has skill, and the odds are the trend's alone."
    page.figure(figure, words)


def _forecast_parts(page: Page, found: Outlook, atlas: Atlas) -> None:
    forecast = found.maps("forecast")[0]
    if np.isnan(forecast).all():
        return
    from_trend = found.maps("trend_forecast")[0]
    parts = {"trend": from_trend, "predictor": forecast - from_trend}
    largest = float(np.nanpercentile(np.abs(list(parts.values())), 99)) or 1.0
    label = unit_words(found.target.field.units) or "anomaly"
    for source, values in parts.items():
        page.figure(
            map_figure(atlas, values, label, (-largest, largest), inches=5.2)[0],
            f"The {source}'s part of the forecast: what it adds to the normal.",
            small=True,
        )


def _skill_maps(page: Page, found: Outlook, atlas: Atlas) -> None:
    page.heading("Skill")
    skill, limits = found.maps("skill"), (-0.5, 0.5)
    figure, axes = map_figure(atlas, skill[2], "rpss", limits, NEUTRAL)
    atlas.stipple(axes, found.maps("skilful")[0] == 1)
    page.figure(
        figure,
        "The ranked probability skill score (rpss): above 0, past probabilities did better than "
        "guessing. Dots mark where the predictor has skill, and adds to the trend at p < 0.05.",
    )
    of_trend = found.maps("trend_skill")[2]
    parts = {
        "The trend's part: the score of the trend alone.": of_trend,
        "The predictor's part: what it adds to that score.": skill[2] - of_trend,
    }
    for words, values in parts.items():
        page.figure(map_figure(atlas, values, "rpss", limits, NEUTRAL, 5.2)[0], words, small=True)
    page.figure(
        map_figure(atlas, skill[0], "r", ramp=NEUTRAL, inches=5.2)[0],
        "The correlation of hindcasts with what happened. With no skill it tends to be negative.",
        small=True,
    )


def _stations(page: Page, found: Outlook, names: Sequence[str]) -> None:
    skilful = found.flags("skilful")
    trend_only = found.flags("trend_only")
    sources = np.select([skilful, trend_only], ["the predictor", "the trend alone"], "none")
    odds = zip(CLASSES, found.maps("probabilities"))
    units = unit_words(found.target.field.units)
    anomalies = {
        f"Anomaly {units}".strip(): found.maps("forecast")[0],
        "The trend's part": found.maps("trend_forecast")[0],
    }
    outlook = {
        "Skill comes from": sources.tolist(),
        **{f"{name.title()} (%)": percents for name, percents in odds},
        **anomalies,
    }
    scores = dict(zip(("r", "msss", "rpss", "ROC below", "ROC above"), found.maps("skill")))
    scores["Trend's rpss"] = found.maps("trend_skill")[2]
    scores["Retroactive rpss"] = found.retroactive_by_cell()
    p_values = {"Predictor's p": found.maps("p_value")[0], "Trend's p": found.maps("trend_p")[0]}
    formats = {
        **dict.fromkeys(anomalies, "+.4g"),
        **dict.fromkeys(scores, ".2f"),
        **dict.fromkeys(p_values, ".3f"),
    }

    def table(columns: Mapping[str, Sequence[object] | np.ndarray]) -> None:
        first_rows = {title: column[:_MOST_STATIONS] for title, column in columns.items()}
        doubtful = ~(skilful | trend_only)
        page.table({"Station": names[:_MOST_STATIONS], **first_rows}, formats, doubtful)

    table(outlook)
    words = "Grey rows have no skill, from the predictor or from the trend."
    if len(names) > _MOST_STATIONS:
        words += f" The summary has the stations past the first {_MOST_STATIONS}."
    page.paragraph(words)
    page.heading("Skill")
    table({**scores, **p_values})


def _retroactive(page: Page, found: Outlook, inputs: Inputs) -> None:
    record = found.retroactive
    if np.isnan(record.rpss):
        return
    page.heading("As it would have been used")
    page.paragraph(
        "For each of these years the whole outlook was made from earlier years only, with its "
        "choice of places, and scored where it gave a forecast. Together they give the retroactive "
        f"skill (rpss) of {record.rpss:.2f}, the fairest guide to this year's outlook."
    )
    columns = {
        "Season": [found.pairing.words(year)[1] for year in record.years],
        f"Given a forecast (% of {inputs.whole})": 100 * record.shares,
        "rpss": 1 - safe_divide(record.errors, record.usual_errors),
        "Trend's rpss": 1 - safe_divide(record.trend_errors, record.usual_errors),
    }
    page.table(columns, dict.fromkeys(("rpss", "Trend's rpss"), ".2f"))


def _square(axes: Axes, title: str, across: str, up: str) -> None:
    axes.plot([0, 100], [0, 100], color="#999999", linewidth=0.6, linestyle="--")
    axes.set(xlim=(0, 100), ylim=(0, 100))
    axes.set_xlabel(across, fontsize=FONT_SIZE)
    axes.set_ylabel(up, fontsize=FONT_SIZE)
    add_caption(axes, title)


def _diagrams(page: Page, tallies: np.ndarray) -> None:
    if not tallies.any():
        page.paragraph("No place has terciles, so there are no probabilities to judge.")
        return
    figure = new_figure(10.6, 3.9)
    reliability, roc = (add_axes(figure, left, 0.5, 3.1, 3.1) for left in (1.6, 5.9))
    _square(reliability, "Reliability", "probability given (%)", "how often it happened (%)")
    _square(roc, "ROC", "false alarms (%)", "hits (%)")
    for own, name, colour in zip(tallies, ("below", "above"), (_BELOW, _ABOVE)):
        weight, given, happened = own.reshape(3, 10, -1).sum(axis=2)
        share = weight / weight.sum()
        x, y = (100 * safe_divide(one, weight)[share > 0.001] for one in (given, happened))
        reliability.plot(x, y, color=colour, linewidth=1)
        reliability.scatter(x, y, 6 + 250 * share[share > 0.001], color=colour)
        sums = (np.append(0, np.cumsum(one[::-1])) for one in (own[0] - own[2], own[2]))
        alarms, hits = (safe_divide(one, one[-1]) for one in sums)
        area = (np.diff(alarms) * (hits[1:] + hits[:-1])).sum() / 2
        roc.plot(100 * alarms, 100 * hits, color=colour, label=f"{name} normal: area {area:.2f}")
    roc.legend(fontsize=FONT_SIZE, frameon=False, loc="lower right")
    page.figure(
        figure,
        "All past years and all places, with skill or without. Reliable probabilities lie on the "
        "diagonal; larger dots were given more often. A ROC curve above the diagonal means that "
        "events had higher probabilities than other years.",
    )


def _past(page: Page, found: Outlook) -> None:
    past, timeline = found.past, found.timeline
    figure = new_figure(10.6, 2.5)
    axes = add_axes(figure, 0.8, 0.3, 9.4, 1.9)
    axes.axhline(0, color="#999999", linewidth=0.6)
    for name, colour in (("observed", colours.INK), ("hindcast", colours.RISE)):
        axes.plot(
            *line_with_gaps(timeline, past[name]), "o-", color=colour, markersize=3, label=name
        )
    set_time_axes(axes, timeline, unit_words(found.target.field.units) or "anomaly")
    add_legend(axes)
    page.figure(figure, "The mean anomaly of the whole target, from each year's training years.")
    columns = {
        "Season": [timeline.words(row) for row in range(len(timeline))],
        "Below: given (%)": 100 * past["given_below"],
        "Below: happened (% of target)": 100 * past["was_below"],
        "Above: given (%)": 100 * past["given_above"],
        "Above: happened (% of target)": 100 * past["was_above"],
        "rpss": 1 - safe_divide(past["error"], past["usual"]),
    }
    page.table(columns, {"rpss": ".2f"})


def _patterns(
    page: Page, found: Outlook, predictor: Atlas | Sequence[str], target: Atlas | Sequence[str]
) -> None:
    scores, progress = found.model.scores[:, :_MOST_PATTERNS], page.progress.still()
    maps = [side.correlations(scores, progress) for side in (found.predictor, found.target)]
    signs = np.sign([row[np.nan_to_num(np.abs(row)).argmax()] for row in maps[0]])
    page.paragraph(
        "Correlations with the predictor's leading components, fitted on all years, with trends "
        "removed. They describe the link, and are no measure of skill."
    )
    for side, places, own in zip((found.predictor, found.target), (predictor, target), maps):
        titled = {f"Component {n + 1}": row for n, row in enumerate(own * signs[:, None])}
        page.heading(side.field.name, 3)
        if isinstance(places, Atlas):
            for title, row in titled.items():
                page.figure(map_figure(places, row, "r", inches=5.2)[0], f"{title}.", small=True)
        else:
            columns = {title: one[:_MOST_STATIONS] for title, one in titled.items()}
            page.table({"Series": places[:_MOST_STATIONS], **columns}, dict.fromkeys(titled, ".2f"))
