"""The algorithm *Seasonal outlook*. `core.methods.outlook.folds` gives its procedure."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.methods.outlook.model import METHODS, Settings
from ...core.methods.outlook.pairing import Pairing
from ...core.methods.outlook.predictors import refuse_overlap
from ...core.methods.outlook.verified import (
    CLASSES,
    SCORES,
    TREND_SCORES,
    Outlook,
    outlook,
)
from ...core.methods.outlook.yearly import Yearly
from ...core.runtime.progress import SideNote
from ...core.stats.multiple_testing import LEVEL
from ...reports import terciles
from ...results import looks
from ...results.declared import outlook as declared
from ...results.description import Description
from ...results.findings.outlook import (
    Inputs,
    failed_in_use,
    findings,
    skill_note,
    trend_only_words,
)
from ...results.findings.outlook_warnings import notes, warnings
from ..framework import citations, rasters
from ..framework import parameters as p
from ..framework.areas import area_parameters
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Dating, Preparing, Weighted
from .outlook_facts import cell_test, general_description, on_paired_years
from .outlook_inputs import Side, Sides, read_predictor, read_target

_VERIFIED = 0.8  # how far the progress bar stands when the report begins

# For each of an outlook's maps, the columns that its bands become in the table of stations.
_STATION_COLUMNS = {
    "probabilities": CLASSES,
    "forecast": ["forecast"],
    "skill": SCORES,
    "trend_skill": [f"trend_{name}" for name in TREND_SCORES],
    "p_value": ["p"],
    "skilful": ["skilful"],
    "trend_only": ["trend_only"],
    "trend_forecast": ["trend_forecast"],
    "trend_p": ["trend_p"],
}


class SeasonalOutlook(Algorithm):
    """Predicts a season at each cell or station, and verifies the prediction on past years."""

    TITLE = "Seasonal outlook"
    CITATION = citations.OUTLOOK
    PURPOSE = (
        "Gives the odds of a season below, near and above normal, at each cell or station, from "
        "an earlier season of a stack or of indices, and shows how such outlooks did in the past."
    )
    EXPLANATION = (
        "A forecast is the normal, plus the target's trend, plus a regression on the predictor, "
        "which has lost its own trend. A doubtful trend is shrunk or dropped. Each past year was "
        "predicted by a fit that left out a window of years around it: means, trends, patterns, "
        "coefficients and terciles all come from the rest. Probabilities come from the same fit on "
        "the normal scores of the target's ranks, damped and spread by its leave-one-out errors "
        "within those training years. Skill is against their climatology. A place is given a "
        "forecast if its ranked probability skill score (rpss) is positive, and either the "
        f"predictor adds to the trend at p < {LEVEL} or the trend is significant and lasts; then "
        "the forecast is the trend's alone. For the retroactive skill, the whole outlook, with its "
        "choice of places, was made anew for each of the latest years from earlier years only."
    )

    SIDES = Sides
    METHOD = p.choice(
        "Method",
        "pcr regresses on the predictor's leading EOFs, and sata on its SATA components. cca "
        "predicts the target's patterns, by canonical correlation.",
        METHODS,
    ).advanced()
    COUNT = p.integer(
        "Number of components", "For cca, pairs of patterns. More need more years.", 3, 1, 30
    ).advanced()
    WINDOW = p.integer(
        "Years left out", "An odd number, centred on the year to predict.", 5, 1, 99
    ).advanced()
    YEAR = (
        p.integer(
            "Year of the outlook",
            "That of the target season's middle month: DJF 1998 starts in December 1997, and NDJ "
            "1997 in November 1997. Without one, the season after the latest whole predictor.",
            0,
            0,
            9999,
        )
        .but(defaultValue=None, optional=True)
        .advanced()
    )
    ONLY_SKILFUL = p.flag(
        "No forecast without skill",
        "Leave the probabilities and the forecast empty where neither the predictor nor the trend "
        "has shown skill.",
        True,
    ).advanced()
    EOFS = p.integer("Predictor's EOFs, for cca", "0 takes as many as COUNT.", 0, 0, 30).advanced()
    TARGET_EOFS = p.integer(
        "Target's EOFs, for cca", "0 takes as many as COUNT.", 0, 0, 30
    ).advanced()
    DATING = Dating
    PREDICTOR_AREA = area_parameters("PREDICTOR_", "Predictor")
    TARGET_AREA = area_parameters("TARGET_", "Target")
    FIRST_DATE = Dating.FIRST_DATE.advanced()
    AREA_WEIGHT = Weighted.AREA_WEIGHT
    MIN_VALID = Preparing.MIN_VALID

    LIKELIEST = p.raster_output(
        "Likeliest third",
        "1 to 5 below normal, 6 to 10 near and 11 to 15 above, for a probability under 40% and "
        "from 40, 50, 60 and 70%. So 1, 6 and 11 are no clear signal, and even odds are 6. 0 is no "
        "skill, and nodata is outside.",
    )
    PROBABILITIES = p.raster_output(
        "Probabilities", "Bands below, near and above, in percent. Nodata where there is no skill."
    )
    FORECAST = p.raster_output(
        "Forecast anomaly", "From the mean of the training years, in the target's units.", on=False
    )
    SKILL = p.raster_output(
        "Skill",
        "Bands r, msss and rpss, which are above 0 with skill; roc_below and roc_above, above 0.5.",
    )
    TREND_SKILL = p.raster_output(
        "Skill of the trend alone", "Bands r, msss and rpss with no predictor.", on=False
    )
    P_VALUE = p.raster_output(
        "p", "The chance that an unrelated predictor adds as much to the trend.", on=False
    )
    HINDCASTS = p.raster_output(
        "Hindcasts", "Each past year as it is predicted, in the target's units.", on=False
    )
    SUMMARY = p.table_output(
        "Summary",
        "For a stack, one row: season, years, the area means of the skill's bands and of trend_r, "
        "trend_msss and trend_rpss, skilful_percent (the predictor has skill), trend_only_percent "
        "(only the trend has), retroactive_rpss and retroactive_trend_rpss. For stations, a row "
        "each: station, season, below, near, above, forecast, the same scores, p, skilful and "
        "trend_only (1 or 0), trend_forecast (the trend's part), trend_p, retroactive_rpss "
        "and the forecast's units.",
    )
    STATION_HINDCASTS = p.table_output(
        "Hindcasts at stations", "An index table with a column for each station.", on=False
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Make the outlook, log its findings, and write it as maps or as a table of stations."""
        settings = Settings(
            job[self.METHOD],
            job[self.COUNT],
            job[self.WINDOW],
            eofs=job[self.EOFS],
            target_eofs=job[self.TARGET_EOFS],
            only_skilful=job[self.ONLY_SKILFUL],
        )
        predictor = read_predictor(job)
        target = read_target(job)
        result = self._predict(job, predictor, target, settings)
        inputs = Inputs(predictor.columns, target.columns, predictor.records, target.records)
        _log_findings(job, result, inputs)

        job.outputs.declare_test(declared.TEST, self.P_VALUE)
        general = general_description(job, result, predictor)
        if target.columns:
            job.outputs.offer(self.SUMMARY, general)
            self._write_stations(job, result, target)
        else:
            self._write_maps(job, result, general)
            self._write_area_summary(job, result)
        if job.outputs.wants(self.REPORT):
            from ...reports.outlook import outlook_report

            with report(job, _subject(job, result), _VERIFIED) as page:
                predictor_places = _report_places(predictor, result.predictor)
                target_places = _report_places(target, result.target, with_borders=True)
                outlook_report(page, result, inputs, predictor_places, target_places)

    def _predict(self, job: Job, predictor: Side, target: Side, settings: Settings) -> Outlook:
        """Check a predictor of indices against the settings and the target, and then predict."""
        year = job[self.YEAR] or None
        if predictor.table:
            settings = _settings_for_indices(settings, len(predictor.columns))
            pairing = Pairing.of(
                predictor.field.source.timeline,
                target.field.source.timeline,
                year,
                predictor.one_season,
            )
            refuse_overlap(predictor.table, pairing)
        hindcasts_output = self.STATION_HINDCASTS if target.columns else self.HINDCASTS
        return outlook(
            predictor.field,
            target.field,
            settings,
            year,
            joint=predictor.one_season,
            hindcasts=job.outputs.wants(hindcasts_output),
            progress=job.progress.part(0, _VERIFIED),
        )

    def _write_maps(self, job: Job, result: Outlook, general: Description) -> None:
        grid = result.target.field.grid
        cells = result.target.cells
        descriptions = self._descriptions(result, general)
        job.outputs.tracing.analysed(on_paired_years(result))
        job.outputs.assessment.add_cell_test(cell_test(result))

        likeliest = Raster(
            f"Outlook of {_subject(job, result)}",
            terciles.likeliest_style,
            [result.season],
            dtype=np.int16,
            description=descriptions[self.LIKELIEST],
        )
        classes = terciles.likeliest(result.maps("probabilities"))
        rasters.maps(job, self.LIKELIEST, likeliest, grid, [classes], cells)

        for position, (output, raster) in enumerate(self._stored_rasters(job, result).items()):
            maps = result.stored_maps.maps(output.name.lower())
            raster = replace(raster, height=-position, description=descriptions[output])
            rasters.maps(job, output, raster, grid, maps, cells)

    def _stored_rasters(self, job: Job, result: Outlook) -> dict[p.Output, Raster]:
        """Return the rasters whose maps the outlook stores under their names, from the top down."""
        subject = _subject(job, result)
        units = result.target.field.units
        r_style = looks.diverging(1, neutral=True)
        score_style = looks.diverging(declared.SCORE_REACH, neutral=True)
        roc_style = looks.diverging(0.5, 0.5, neutral=True)  # chance gives a ROC area of a half
        trend_styles = [r_style, score_style, score_style]
        skill_styles = [*trend_styles, roc_style, roc_style]
        return {
            self.PROBABILITIES: Raster(f"Odds of {subject}", terciles.ODDS, CLASSES, "%"),
            self.FORECAST: Raster(
                f"Forecast of {subject}", looks.diverging(), [result.season], units
            ),
            self.SKILL: Raster(f"Skill for {subject}", skill_styles, SCORES),
            self.TREND_SKILL: Raster(
                f"Skill of the trend of {subject}", trend_styles, TREND_SCORES
            ),
            self.P_VALUE: Raster(f"p for {subject}", looks.P_VALUES, ["p"]),
            self.HINDCASTS: Raster(
                f"Hindcasts of {subject}", looks.sequential(), result.timeline, units
            ),
        }

    def _descriptions(self, result: Outlook, general: Description) -> dict[p.Output, Description]:
        """Return each raster's declared description, with the `general` years and pairing."""
        note = f"{skill_note(result, 'the area')} {trend_only_words(result, 'the area')}".strip()
        likeliest_note = f"{declared.LIKELIEST.note} {note}".strip()
        descriptions = {
            self.LIKELIEST: replace(declared.LIKELIEST, note=likeliest_note),
            self.PROBABILITIES: replace(declared.PROBABILITIES, note=note),
            self.FORECAST: replace(declared.FORECAST, note=note),
            self.SKILL: declared.SKILL,
            self.TREND_SKILL: declared.TREND_SKILL,
            self.P_VALUE: declared.P_VALUE,
            self.HINDCASTS: Description(),
        }
        return {
            output: replace(specific, dates=general.dates, pairing=general.pairing)
            for output, specific in descriptions.items()
        }

    def _write_area_summary(self, job: Job, result: Outlook) -> None:
        columns = {"season": [result.season], "years": np.array([len(result.timeline)])}
        for name, area_mean in result.summary.items():
            columns[name] = np.array([area_mean])
        job.outputs.table(
            self.SUMMARY, Features(columns), f"Outlook summary of {_subject(job, result)}"
        )

    def _write_stations(self, job: Job, result: Outlook, target: Side) -> None:
        """Write a row for each station, and the stations' hindcasts as an index table."""
        stations = target.columns

        def at_all_stations(maps: np.ndarray) -> np.ndarray:
            """Widen (bands, analysed stations) to all stations, with NaN for those left out."""
            values = np.full((len(maps), len(stations)), np.nan)
            values[:, result.target.cells] = maps
            return values

        columns: dict[str, object] = {
            "station": stations,
            "season": [result.season] * len(stations),
        }
        for map_name, column_names in _STATION_COLUMNS.items():
            bands = at_all_stations(result.maps(map_name))
            columns.update(zip(column_names, bands))
        retroactive_rpss = result.retroactive_by_cell()[np.newaxis]
        columns["retroactive_rpss"] = at_all_stations(retroactive_rpss)[0]
        columns["units"] = list(target.units)
        summary = Features(columns, types={"skilful": int, "trend_only": int})
        job.outputs.table(self.SUMMARY, summary, f"Outlook of {_subject(job, result)}")

        if job.outputs.wants(self.STATION_HINDCASTS):
            title = f"Hindcasts of {result.target.field.name}"
            hindcasts = at_all_stations(result.maps("hindcasts"))
            table = IndexTable(title, result.timeline, stations, hindcasts)
            job.outputs.table(self.STATION_HINDCASTS, Features.of_index(table), title)
        if job.outputs.wants(self.HINDCASTS):
            job.progress.warn(
                SideNote("Stations have no maps. Their hindcasts go to STATION_HINDCASTS.")
            )
        job.progress.log("The stations' probabilities and skill are in SUMMARY.")


def _settings_for_indices(settings: Settings, index_count: int) -> Settings:
    """Return the settings with no more components than there are indices. SATA is refused."""
    if settings.method == "sata":
        raise TeleconnectError(
            "METHOD 'sata' finds regions in a stack. Give a PREDICTOR, or use 'pcr'."
        )
    count = min(settings.count, index_count)
    eofs = min(settings.eofs, index_count)
    return replace(settings, count=count, eofs=eofs)


def _subject(job: Job, result: Outlook) -> str:
    """Return what was predicted, for titles: the target and its season."""
    return f"{job.outputs.subjects.variable_of(result.target.field.source)}, {result.season}"


def _log_findings(job: Job, result: Outlook, inputs: Inputs) -> None:
    for text in warnings(result, inputs):
        job.progress.warn(text)
    job.outputs.assessment.caution(failed_in_use(result, inputs.target_words))
    for text in notes(result):
        job.progress.log(text)
    for text in findings(result, inputs):
        job.record.feedback.pushInfo(text)  # past the record, whose log the report repeats


def _report_places(side: Side, analysed: Yearly, with_borders: bool = False) -> Any:
    """Return how the report shows a side's `analysed` cells: a table's names, or a stack's maps."""
    names = side.columns
    if names:
        return [names[cell] for cell in analysed.cells]
    return atlas(analysed.field.grid, analysed.cells, with_borders=with_borders)
