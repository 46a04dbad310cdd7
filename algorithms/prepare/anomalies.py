from __future__ import annotations

from ...core.dates.parsing import MONTH_NAMES
from ...core.prepare import Prepared
from ...gis.write.writer import RasterPlan
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.streams import write_streams


class Anomalies(Algorithm):
    ID, TITLE, GROUP = "anomalies", "Anomalies", "prepare"
    CITATION = citations.SATA
    SUMMARY = (
        "Removes the seasonal cycle from every cell, and optionally its trend and its scale. The "
        "analyses do this themselves, so use it to look at anomalies or to pass them on."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            *common.preparation("anomalies", shown=True),
            *p.advanced(
                p.text(
                    "BASE_START",
                    "Start of the base period",
                    "The climatology's period, as 1991. Without one, the analysed period.",
                ),
                p.text("BASE_END", "End of the base period", "Inclusive, as 2020."),
            ),
            p.raster_output(
                "OUTPUT", "Anomalies", "A stack, with nodata in gaps and at cells left out."
            ),
            p.raster_output(
                "CLIMATOLOGY",
                "Climatology",
                "The mean of each calendar month, or its like.",
                on=False,
            ),
        ]

    def perform(self, job: Job) -> None:
        field = common.field(job)
        prepared = field.prepared(job.progress)
        shown = prepared.timeline.select(job["START"], job["END"])
        rows = slice(None) if shown.all() else shown
        as_given = job["PREPROCESS"] == "none"
        plan = RasterPlan(field.grid, timeline=prepared.timeline.take(shown), units=field.units)
        normals = RasterPlan(field.grid, _season_names(prepared), units=field.stack.units)
        style = styles.sequential() if as_given else styles.diverging()
        write_streams(
            job,
            {
                "OUTPUT": (
                    plan,
                    style,
                    f"{field.name} {'prepared' if as_given else job['PREPROCESS']}",
                ),
                "CLIMATOLOGY": (normals, styles.sequential(), f"{field.name} climatology"),
            },
            (
                (b.cells, {"OUTPUT": b.values[rows], "CLIMATOLOGY": means})
                for b, means in prepared.with_climatology()
            ),
            with_units=("OUTPUT", "CLIMATOLOGY"),
        )


def _season_names(prepared: Prepared) -> list[str]:
    timeline = prepared.timeline
    if prepared.settings.method == "none" or timeline.step.name == "year":
        return ["Mean"]
    firsts = [rows[0] for rows in prepared.seasons]
    if timeline.step.name in ("month", "season", "irregular"):
        return [MONTH_NAMES[timeline.dates[row].month - 1].title() for row in firsts]
    return [timeline.labels[row].split("-", 1)[1] for row in firsts]
