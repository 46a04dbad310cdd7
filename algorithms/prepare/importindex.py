from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.dates.aggregation import PERIODS, plan_aggregation
from ...core.formats.names import distinct
from ...core.indices.by_date import series_title
from ...gis.read.tables import TableSource
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job


class ImportIndex(Algorithm):
    ID, TITLE, GROUP = "importindex", "Import climate index", "prepare"
    SUMMARY = (
        "Turns an index file from NOAA, JMA or JAMSTEC, or a table of your own, into an index "
        "table: "
        "a date column and a column for each series, with missing-value codes made empty."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.path("FILE", "Index file", "Text, CSV, XLSX, ODS or GeoPackage."),
            p.text(
                "COLUMN", "Column", "The columns to take, with commas between. Without it, all."
            ),
            p.text(
                "NAME", "Name", "The series' name; for several series, a prefix to their names."
            ),
            *p.advanced(
                p.text(
                    "MISSING",
                    "Missing-value codes",
                    "Codes besides the declared and the customary ones, as -5; 88. With 'none', "
                    "only the declared ones count.",
                ),
                p.text(
                    "SHEET", "Sheet or layer", "Needed if a workbook or GeoPackage has several."
                ),
                *common.bounds(),
                p.choice(
                    "PERIOD",
                    "Average by",
                    "To match a stack that was aggregated in the same way.",
                    ("none", *PERIODS),
                ),
                p.text(
                    "MONTHS",
                    "Months",
                    "The months of the season, as 12,1,2; without PERIOD, those to keep.",
                ),
            ),
            p.table_output("OUTPUT", "Index table", "A date column, and a column for each series."),
        ]

    def perform(self, job: Job) -> None:
        path, _, layer = job["FILE"].partition("|layername=")
        source = TableSource(Path(path).stem, path, job["SHEET"] or layer)
        table = job.index(source, [job["COLUMN"]] if job["COLUMN"] else []).trimmed()
        averaged = job["PERIOD"] != "none"
        table = table.take(
            table.timeline.select(job["START"], job["END"], "" if averaged else job["MONTHS"])
        )
        if averaged:
            plan = plan_aggregation(
                table.timeline, job["PERIOD"], job["MONTHS"], progress=job.progress
            )
            table = replace(table, timeline=plan.timeline, values=plan.apply(table.values))
        names = table.names
        if job["NAME"]:
            names = [f"{job['NAME']}_{name}" for name in names] if len(names) > 1 else [job["NAME"]]
        table = replace(table, names=distinct(map(series_title, names)))
        job.progress.log(f"Series: {', '.join(table.names)}.")
        job.outputs.table("OUTPUT", Features.of_index(table), job["NAME"] or source.name)
