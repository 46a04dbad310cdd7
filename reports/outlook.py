"""The report of a seasonal outlook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.methods.outlook.diagrams import reliability_curve, roc_curve
from ..core.methods.outlook.verified import CLASSES, SCORES, Outlook
from ..core.runtime.linalg import safe_divide
from ..core.stats.multiple_testing import LEVEL
from ..core.units.words import unit_words
from ..maps.time_axis import line_with_gaps
from ..results import colours
from ..results.declared.outlook import SCORE_REACH
from ..results.findings.outlook import Inputs, findings
from ..results.looks import Look
from . import terciles
from .atlas import Atlas, map_figure
from .figures import (
    FONT_SIZE,
    add_axes,
    add_caption,
    add_legend,
    draw_step_bar,
    new_figure,
    set_time_axes,
)
from .page import FULL_WIDTH, HALF_WIDTH, Page
from .ramps import NEUTRAL, Stepped

_MOST_PATTERNS = 3
_MOST_STATIONS = 300
_EVENT_COLOURS = {"below": "#a6611a", "above": "#018571"}  # in the order of the tallies
_SCORE_TITLES = ("r", "msss", "rpss", "ROC below", "ROC above")  # in the order of SCORES
_R_BAND = SCORES.index("r")
_RPSS_BAND = SCORES.index("rpss")
_RPSS_LIMITS = (-SCORE_REACH, SCORE_REACH)
# Of the outlook map's legend, in inches. Its height includes the map's labels of longitude.
_LEGEND_HEIGHT = 1.3
_RAMP_WIDTH = 2.0
_RAMP_GAP = 0.45


def outlook_report(
    page: Page,
    outlook: Outlook,
    inputs: Inputs,
    predictor: Atlas | Sequence[str],
    target: Atlas | Sequence[str],
) -> None:
    """Add the findings, the outlook, how well it did in past years, and the patterns behind it.

    predictor, target: each is an atlas of its cells, or the names of its series.
    """
    page.findings(findings(outlook, inputs))
    page.heading(f"The outlook for {outlook.season}")
    if isinstance(target, Atlas):
        has_skill = outlook.beats_chance or outlook.trend_beats_chance
        with page.set_apart(not has_skill):
            _add_outlook_map(page, outlook, target)
            _add_forecast_parts(page, outlook, target)
        page.heading("Skill")
        _add_skill_maps(page, outlook, target)
    else:
        _add_station_outlooks(page, outlook, target)
        page.heading("Skill")
        _add_station_skill(page, outlook, target)
    if not np.isnan(outlook.retroactive.rpss):
        page.heading("As it would have been used")
        _add_retroactive(page, outlook, inputs)
    page.heading("Can the probabilities be taken at their word?")
    _add_diagrams(page, outlook.reliability)
    page.heading("Past outlooks against what happened")
    _add_past_plot(page, outlook)
    _add_past_table(page, outlook)
    page.heading("The predictor's pattern")
    _add_patterns(page, outlook, predictor, target)


def _anomaly_label(outlook: Outlook) -> str:
    units = unit_words(outlook.target.field.units)
    return units if units else "anomaly"


def _rpss(errors: np.ndarray, climatology_errors: np.ndarray) -> np.ndarray:
    """The skill score of some ranked probability scores, against those of climatology."""
    return 1 - safe_divide(errors, climatology_errors)


def _add_outlook_map(page: Page, outlook: Outlook, atlas: Atlas) -> None:
    look = terciles.likeliest_style(np.empty(0), atlas.meaning)
    classes = terciles.likeliest(outlook.maps("probabilities"))

    width, height = atlas.size(FULL_WIDTH - 1.7, 4.6)
    figure = new_figure(FULL_WIDTH, _LEGEND_HEIGHT + height + 0.15)
    axes = add_axes(figure, (FULL_WIDTH - width) / 2, _LEGEND_HEIGHT, width, height)
    atlas.draw(axes, classes, ramp=Stepped(look))
    _draw_outlook_legend(figure, look)

    text = "The likeliest third of past years, and its probability."
    trend_only = outlook.flags("trend_only")
    if trend_only.any():
        axes.plot(*atlas.outline(trend_only), color=colours.INK, linewidth=1.1)
        text += " Within the heavy outlines only the trend has skill, and the odds are its alone."
    page.figure(figure, text)


def _draw_outlook_legend(figure: Figure, look: Look) -> None:
    """Under the map: the three ramps side by side, and then a row of the other classes."""
    bars = look.ramp_bars()
    left = (FULL_WIDTH - len(bars) * _RAMP_WIDTH - (len(bars) - 1) * _RAMP_GAP) / 2
    for number, (steps, title) in enumerate(bars):
        axes = add_axes(figure, left + number * (_RAMP_WIDTH + _RAMP_GAP), 0.62, _RAMP_WIDTH, 0.13)
        draw_step_bar(axes, steps, upright=False)
        axes.set_title(title, fontsize=FONT_SIZE, pad=3)
    keys = [*look.single_classes(), (colours.NO_DATA, colours.NO_DATA_WORDS)]
    handles = [
        Patch(facecolor=colour, edgecolor=colours.INK, linewidth=0.4, label=label)
        for colour, label in keys
    ]
    figure.legend(
        handles=handles, fontsize=FONT_SIZE, frameon=False, loc="lower center", ncol=len(keys)
    )


def _add_forecast_parts(page: Page, outlook: Outlook, atlas: Atlas) -> None:
    """Map what the trend and what the predictor add to the forecast, on one scale."""
    forecast = outlook.maps("forecast")[0]
    if np.isnan(forecast).all():
        return
    from_trend = outlook.maps("trend_forecast")[0]
    from_predictor = forecast - from_trend
    limit = colours.reach(np.array([from_trend, from_predictor]))
    label = _anomaly_label(outlook)
    for source, values in (("trend", from_trend), ("predictor", from_predictor)):
        figure, _ = map_figure(atlas, values, label, (-limit, limit), inches=HALF_WIDTH)
        text = f"The {source}'s part of the forecast: what it adds to the normal."
        page.figure(figure, text, small=True)


def _add_skill_maps(page: Page, outlook: Outlook, atlas: Atlas) -> None:
    skill = outlook.maps("skill")
    rpss = skill[_RPSS_BAND]
    figure, axes = map_figure(atlas, rpss, "rpss", _RPSS_LIMITS, NEUTRAL)
    atlas.stipple(axes, outlook.maps("skilful")[0] == 1)
    page.figure(
        figure,
        "The ranked probability skill score (rpss): above 0, past probabilities did better than "
        "guessing. Dots mark where the predictor has skill, and adds to the trend at "
        f"p < {LEVEL}.",
    )

    trend_rpss = outlook.maps("trend_skill")[_RPSS_BAND]
    parts = {
        "The trend's part: the score of the trend alone.": trend_rpss,
        "The predictor's part: what it adds to that score.": rpss - trend_rpss,
    }
    for text, values in parts.items():
        figure, _ = map_figure(atlas, values, "rpss", _RPSS_LIMITS, NEUTRAL, HALF_WIDTH)
        page.figure(figure, text, small=True)

    figure, _ = map_figure(atlas, skill[_R_BAND], "r", ramp=NEUTRAL, inches=HALF_WIDTH)
    page.figure(
        figure,
        "The correlation of hindcasts with what happened. With no skill it tends to be negative.",
        small=True,
    )


def _add_station_outlooks(page: Page, outlook: Outlook, names: Sequence[str]) -> None:
    sources = np.select(
        [outlook.flags("skilful"), outlook.flags("trend_only")],
        ["the predictor", "the trend alone"],
        default="none",
    )
    columns = {"Station": names, "Skill comes from": sources.tolist()}
    for tercile, percent in zip(CLASSES, outlook.maps("probabilities")):
        columns[f"{tercile.title()} (%)"] = percent
    units = unit_words(outlook.target.field.units)
    anomalies = {
        f"Anomaly {units}".strip(): outlook.maps("forecast")[0],
        "The trend's part": outlook.maps("trend_forecast")[0],
    }
    columns.update(anomalies)
    page.table(_first_stations(columns), dict.fromkeys(anomalies, "+.4g"), _lacks_skill(outlook))

    note = "Grey rows have no skill, from the predictor or from the trend."
    if len(names) > _MOST_STATIONS:
        note += f" The summary has the stations past the first {_MOST_STATIONS}."
    page.paragraph(note)


def _add_station_skill(page: Page, outlook: Outlook, names: Sequence[str]) -> None:
    scores = dict(zip(_SCORE_TITLES, outlook.maps("skill")))
    scores["Trend's rpss"] = outlook.maps("trend_skill")[_RPSS_BAND]
    scores["Retroactive rpss"] = outlook.retroactive_by_cell()
    p_values = {
        "Predictor's p": outlook.maps("p_value")[0],
        "Trend's p": outlook.maps("trend_p")[0],
    }
    columns = {"Station": names, **scores, **p_values}
    formats = dict.fromkeys(scores, ".2f") | dict.fromkeys(p_values, ".3f")
    page.table(_first_stations(columns), formats, _lacks_skill(outlook))


def _lacks_skill(outlook: Outlook) -> np.ndarray:
    """Flag the places at which neither the predictor nor the trend has skill."""
    return ~(outlook.flags("skilful") | outlook.flags("trend_only"))


def _first_stations(
    columns: Mapping[str, Sequence[object] | np.ndarray],
) -> dict[str, Sequence[object] | np.ndarray]:
    return {title: column[:_MOST_STATIONS] for title, column in columns.items()}


def _add_retroactive(page: Page, outlook: Outlook, inputs: Inputs) -> None:
    record = outlook.retroactive
    page.paragraph(
        "For each of these years the whole outlook was made from earlier years only, with its "
        "choice of places, and scored where it gave a forecast. Together they give the retroactive "
        f"skill (rpss) of {record.rpss:.2f}, the fairest guide to this year's outlook."
    )
    page.table(
        {
            "Season": [outlook.pairing.words(year)[1] for year in record.years],
            f"Given a forecast (% of {inputs.target_words})": 100 * record.shares,
            "rpss": _rpss(record.errors, record.climatology_errors),
            "Trend's rpss": _rpss(record.trend_errors, record.climatology_errors),
        },
        formats={"rpss": ".2f", "Trend's rpss": ".2f"},
    )


def _add_diagrams(page: Page, tallies: np.ndarray) -> None:
    """Add the reliability and ROC diagrams, with a curve for below and one for above normal."""
    if not tallies.any():
        page.paragraph("No place has terciles, so there are no probabilities to judge.")
        return
    figure = new_figure(FULL_WIDTH, 3.9)
    reliability_axes = add_axes(figure, left=1.6, bottom=0.5, width=3.1, height=3.1)
    roc_axes = add_axes(figure, left=5.9, bottom=0.5, width=3.1, height=3.1)
    _set_up_diagram(
        reliability_axes, "Reliability", "probability given (%)", "how often it happened (%)"
    )
    _set_up_diagram(roc_axes, "ROC", "false alarms (%)", "hits (%)")
    for tally, (event, colour) in zip(tallies, _EVENT_COLOURS.items()):
        reliability = reliability_curve(tally)
        x = 100 * reliability.probability
        y = 100 * reliability.frequency
        dot_areas = 6 + 250 * reliability.share
        reliability_axes.plot(x, y, color=colour, linewidth=1)
        reliability_axes.scatter(x, y, dot_areas, color=colour)

        roc = roc_curve(tally)
        label = f"{event} normal: area {roc.area:.2f}"
        roc_axes.plot(100 * roc.false_alarm_rate, 100 * roc.hit_rate, color=colour, label=label)
    roc_axes.legend(fontsize=FONT_SIZE, frameon=False, loc="lower right")
    page.figure(
        figure,
        "All past years and all places, with skill or without. Reliable probabilities lie on the "
        "diagonal; larger dots were given more often. A ROC curve above the diagonal means that "
        "events had higher probabilities than other years.",
    )


def _set_up_diagram(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    """Give axes percents on both sides, and a dashed diagonal."""
    axes.plot([0, 100], [0, 100], color="#999999", linewidth=0.6, linestyle="--")
    axes.set(xlim=(0, 100), ylim=(0, 100))
    axes.set_xlabel(x_label, fontsize=FONT_SIZE)
    axes.set_ylabel(y_label, fontsize=FONT_SIZE)
    add_caption(axes, title)


def _add_past_plot(page: Page, outlook: Outlook) -> None:
    figure = new_figure(FULL_WIDTH, 2.5)
    axes = add_axes(figure, left=0.8, bottom=0.3, width=9.4, height=1.9)
    axes.axhline(0, color="#999999", linewidth=0.6)
    for name, colour in (("observed", colours.INK), ("hindcast", colours.RISE)):
        x, y = line_with_gaps(outlook.timeline, outlook.yearly_means[name])
        axes.plot(x, y, "o-", color=colour, markersize=3, label=name)
    set_time_axes(axes, outlook.timeline, _anomaly_label(outlook))
    add_legend(axes)
    page.figure(figure, "The mean anomaly of the whole target, from each year's training years.")


def _add_past_table(page: Page, outlook: Outlook) -> None:
    past = outlook.yearly_means
    timeline = outlook.timeline
    page.table(
        {
            "Season": [timeline.words(row) for row in range(len(timeline))],
            "Below: given (%)": 100 * past["given_below"],
            "Below: happened (% of target)": 100 * past["was_below"],
            "Above: given (%)": 100 * past["given_above"],
            "Above: happened (% of target)": 100 * past["was_above"],
            "rpss": _rpss(past["error"], past["usual"]),
        },
        formats={"rpss": ".2f"},
    )


def _add_patterns(
    page: Page, outlook: Outlook, predictor: Atlas | Sequence[str], target: Atlas | Sequence[str]
) -> None:
    """Add the correlations of both sides with the predictor's leading components."""
    scores = outlook.model.scores[:, :_MOST_PATTERNS]
    progress = page.progress.still()
    predictor_r = outlook.predictor.correlations(scores, progress)
    target_r = outlook.target.correlations(scores, progress)
    # A component's sign is arbitrary, so take that which makes its strongest r positive.
    strongest = np.nan_to_num(np.abs(predictor_r)).argmax(axis=1)
    signs = np.sign(np.take_along_axis(predictor_r, strongest[:, None], axis=1))
    page.paragraph(
        "Correlations with the predictor's leading components, fitted on all years, with trends "
        "removed. They describe the link, and are no measure of skill."
    )
    _add_correlations(page, outlook.predictor.field.name, predictor, predictor_r * signs)
    _add_correlations(page, outlook.target.field.name, target, target_r * signs)


def _add_correlations(page: Page, name: str, places: Atlas | Sequence[str], r: np.ndarray) -> None:
    """Add r, (components, places), as maps of a stack's cells or as a table of series."""
    page.heading(name, 3)
    r_by_title = {f"Component {number}": row for number, row in enumerate(r, start=1)}
    if isinstance(places, Atlas):
        for title, row in r_by_title.items():
            figure, _ = map_figure(places, row, "r", inches=HALF_WIDTH)
            page.figure(figure, f"{title}.", small=True)
    else:
        columns = _first_stations({"Series": places, **r_by_title})
        page.table(columns, dict.fromkeys(r_by_title, ".2f"))
