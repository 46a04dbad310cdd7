from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.methods.outlook.model import METHODS, Settings
from ...core.methods.outlook.pairing import Pairing
from ...core.methods.outlook.predictors import refuse_overlap
from ...core.methods.outlook.verified import CLASSES, SCORES, TREND_SCORES, Outlook, outlook
from ...core.time.seasons import season_of
from ...reports import terciles
from ...results import description, looks
from ...results.declared import outlook as declared
from ...results.findings.outlook import Inputs, findings, notes, trend_only_words, warnings
from ..framework import citations, rasters
from ..framework import parameters as p
from ..framework.areas import area_parameters
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Dating, Preparing, Weighted
from .outlook_inputs import Side, Sides, predictor_of, target_of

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
    TITLE, CITATION = "Seasonal outlook", citations.OUTLOOK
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
        "predictor adds to the trend at p < 0.05 or the trend is significant and lasts; then "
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
    COUNT = p.whole(
        "Number of components", "For cca, pairs of patterns. More need more years.", 3, 1, 30
    ).advanced()
    WINDOW = p.whole(
        "Years left out", "An odd number, centred on the year to predict.", 5, 1, 99
    ).advanced()
    YEAR = (
        p.whole(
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
    EOFS = p.whole("Predictor's EOFs, for cca", "0 takes as many as COUNT.", 0, 0, 30).advanced()
    TARGET_EOFS = p.whole(
        "Target's EOFs, for cca", "0 takes as many as COUNT.", 0, 0, 30
    ).advanced()
    DATING = Dating
    PREDICTOR_AREA = area_parameters("PREDICTOR_", "Predictor")
    TARGET_AREA = area_parameters("TARGET_", "Target")
    FIRST_DATE = Dating.FIRST_DATE.advanced()
    AREA_WEIGHT, MIN_VALID = Weighted.AREA_WEIGHT, Preparing.MIN_VALID

    LIKELIEST = p.raster_output(
        "Likeliest third",
        "1 to 5 below normal, 6 to 10 near and 11 to 15 above, for a probability under 40% and "
        "from 40, 50, 60 and 70%. 0 is no forecast, or even odds.",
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
        settings = Settings(
            job[self.METHOD],
            job[self.COUNT],
            job[self.WINDOW],
            eofs=job[self.EOFS],
            target_eofs=job[self.TARGET_EOFS],
            only_skilful=job[self.ONLY_SKILFUL],
        )
        predictor, target = predictor_of(job), target_of(job)
        if predictor.columns:
            if settings.method == "sata":
                raise TeleconnectError(
                    "METHOD 'sata' finds regions in a stack. Give a PREDICTOR, or use 'pcr'."
                )
            most = len(predictor.columns)
            settings = replace(
                settings, count=min(settings.count, most), eofs=min(settings.eofs, most)
            )
        year = job[self.YEAR] or None
        if predictor.table:
            timelines = predictor.field.source.timeline, target.field.source.timeline
            refuse_overlap(predictor.table, Pairing.of(*timelines, year, predictor.one_season))
        keep = job.outputs.wants(self.STATION_HINDCASTS if target.columns else self.HINDCASTS)
        options = year, predictor.one_season, keep
        found = outlook(
            predictor.field, target.field, settings, *options, job.progress.part(0, 0.8)
        )
        inputs = Inputs(predictor.columns, target.columns, predictor.records, target.records)
        for text in warnings(found, inputs):
            job.progress.warn(text)
        for text in notes(found):
            job.progress.log(text)
        for text in findings(found, inputs):
            job.record.feedback.pushInfo(text)
        if target.columns:
            self._write_stations(job, found, target)
        else:
            self._write_maps(job, found)
        if job.outputs.wants(self.REPORT):
            from ...reports.outlook import outlook_report

            with report(job, f"{target.field.name}, {found.season}", 0.8) as page:
                places = [
                    [side.columns[cell] for cell in own.cells]
                    if side.columns
                    else atlas(own.field.grid, own.cells)
                    for side, own in ((predictor, found.predictor), (target, found.target))
                ]
                outlook_report(page, found, inputs, *places)

    def _write_maps(self, job: Job, found: Outlook) -> None:
        field, season = found.target.field, found.season
        name, units, scores = field.name, field.units, looks.diverging(1, neutral=True)
        odds, plain = terciles.ODDS, looks.sequential()
        name, classes = f"{name}, {season}", [terciles.likeliest(found.maps("probabilities"))]
        known, years = found.predictor.field, found.timeline
        period = (
            f"Predicted from {known.name} in {season_of(known.timeline).name}; fitted and "
            f"tested on {len(years)} seasons, {years.words(0)} to {years.words(len(years) - 1)}"
        )
        pairing = description.Pairing(
            months=season_of(years).name, index_months=season_of(known.timeline).name
        )
        note = trend_only_words(found, "the area")
        descriptions = {
            self.LIKELIEST: replace(declared.LIKELIEST, note=note),
            self.PROBABILITIES: replace(declared.PROBABILITIES, note=note),
            self.FORECAST: replace(declared.FORECAST, note=note),
            self.SKILL: declared.SKILL,
            self.TREND_SKILL: declared.TREND_SKILL,
            self.P_VALUE: declared.P_VALUE,
            self.HINDCASTS: description.Description(),
        }
        descriptions = {
            output: replace(general.on_dates(years), period=period, pairing=pairing)
            for output, general in descriptions.items()
        }
        job.outputs.declare_test(declared.TEST, self.P_VALUE)
        areas = looks.diverging(0.5, 0.5, neutral=True)  # chance gives a ROC area of a half
        raster = Raster(
            f"Outlook of {name}",
            terciles.likeliest_style,
            [season],
            dtype=np.int16,
            description=descriptions[self.LIKELIEST],
        )
        rasters.maps(job, self.LIKELIEST, raster, field.grid, classes, found.target.cells)
        table = {
            self.PROBABILITIES: Raster(f"Odds of {name}", odds, CLASSES, "%"),
            self.FORECAST: Raster(f"Forecast of {name}", looks.diverging(), [season], units),
            self.SKILL: Raster(f"Skill for {name}", [scores] * 3 + [areas] * 2, SCORES),
            self.TREND_SKILL: Raster(f"Skill of the trend of {name}", scores, TREND_SCORES),
            self.P_VALUE: Raster(f"p for {name}", looks.P_VALUES, ["p"]),
            self.HINDCASTS: Raster(f"Hindcasts of {name}", plain, found.timeline, units),
        }
        for place, (output, raster) in enumerate(table.items()):
            maps = found.stored_maps.maps(output.name.lower())
            raster = replace(raster, height=-place, description=descriptions[output])
            rasters.maps(job, output, raster, field.grid, maps, found.target.cells)
        means = {key: np.array([value]) for key, value in found.summary.items()}
        columns = {"season": [season], "years": np.array([len(found.timeline)]), **means}
        job.outputs.table(self.SUMMARY, Features(columns), f"Outlook summary of {name}")

    def _write_stations(self, job: Job, found: Outlook, target: Side) -> None:
        stations = target.columns

        def of_all(maps: np.ndarray) -> np.ndarray:
            """Stations that were left out keep their place, empty."""
            values = np.full((len(maps), len(stations)), np.nan)
            values[:, found.target.cells] = maps
            return values

        name = found.target.field.name
        columns: dict[str, object] = {"station": stations, "season": [found.season] * len(stations)}
        for measure, titles in _STATION_COLUMNS.items():
            columns.update(zip(titles, of_all(found.maps(measure))))
        columns["retroactive_rpss"] = of_all(found.retroactive_by_cell()[None])[0]
        columns["units"] = list(target.units)
        summary = Features(columns, types={"skilful": int, "trend_only": int})
        job.outputs.table(self.SUMMARY, summary, f"Outlook of {name}, {found.season}")
        if job.outputs.wants(self.STATION_HINDCASTS):
            table = IndexTable(
                f"Hindcasts of {name}", found.timeline, stations, of_all(found.maps("hindcasts"))
            )
            job.outputs.table(self.STATION_HINDCASTS, Features.of_index(table), table.title)
        if job.outputs.wants(self.HINDCASTS):
            job.progress.warn("Stations have no maps. Their hindcasts go to STATION_HINDCASTS.")
        job.progress.log("The stations' probabilities and skill are in SUMMARY.")
