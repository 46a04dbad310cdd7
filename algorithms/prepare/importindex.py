from __future__ import annotations

from pathlib import Path

from ...core.indices.catalogue import ONE_MONTH
from ...core.indices.season_values import averaged_table
from ...core.indices.table import IndexTable
from ...core.io.tables.by_date import series_title
from ...core.names import distinct
from ...core.seasonal import seasonal_table, table_summary
from ...core.time.aggregation import PERIODS
from ...core.time.months import parse_months
from ...core.time.seasons import Season
from ...gis.read.tables import TableSource
from ..framework import inputs
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.shared import Bounds, Dating


class ImportIndex(Algorithm):
    TITLE = "Import climate index"
    PURPOSE = (
        "Turns an index file from NOAA, JMA or JAMSTEC, or a table of your own, into an index "
        "table: a date column and a column for each series, with missing-value codes made empty."
    )

    FILE = p.path("Index file", "Text, CSV, XLSX, ODS, GeoPackage or NetCDF.")
    COLUMN = p.text("Column", "The columns to take, with commas between. Without it, all.")
    NAME = p.text("Name", "The series' name; for several series, a prefix to their names.")
    MISSING = p.text(
        "Missing-value codes",
        "Codes besides the declared ones and those that lie far from the data, as -5; 88. With "
        "'none', only the declared ones count.",
    ).advanced()
    SHEET = p.text("Sheet or layer", "Needed if a workbook or GeoPackage has several.").advanced()
    STAMP, BOUNDS = Dating.STAMP, Bounds
    PERIOD = p.choice(
        "Average by", "To match a stack that was aggregated in the same way.", ("none", *PERIODS)
    ).advanced()
    MONTHS = p.months(
        "Months",
        "The months of the season, as 12,1,2; without PERIOD, those to keep. For a table with one "
        "value a year, the months that it stands for.",
    ).advanced()
    SEASON = p.months(
        "Or this season",
        "One value a year: the total of amounts such as rain in mm, and otherwise the mean.",
    ).advanced()
    OUTPUT = p.table_output("Index table", "A date column, and a column for each series.")

    def perform(self, job: Job) -> None:
        path, _, layer = job[self.FILE].partition("|layername=")
        source = TableSource(Path(path).stem, path, job[self.SHEET] or layer, stamp=job[self.STAMP])
        period, months, name = job[self.PERIOD], job[self.MONTHS], job[self.NAME]
        if season := inputs.season_asked(job):
            period, months = "season", season
        columns = [job[self.COLUMN]] if job[self.COLUMN] else []
        table = inputs.table(job, source, columns, job[self.MISSING], one_season=not months)
        if months and table.timeline.step.name == "year":
            table, period, months = table.in_season(Season.of(months, "months")), "none", ""
            job.progress.log(f"With its months: {table.timeline.describe()}.")
        elif months and period in ("none", "month") and (season := _running_season(table, months)):
            period, months = "season", season
        table = inputs.within_period(job, table, months if period == "none" else "")
        if job[self.SEASON] and period == "season" and table_summary(table, job.progress)[0].total:
            table = seasonal_table(table, months, progress=job.progress, total=True)
        elif period != "none":
            table = averaged_table(table, period, months, job.progress)
        names = table.names
        if name:
            names = [f"{name}_{own}" for own in names] if len(names) > 1 else [name]
        table = table.renamed(distinct(map(series_title, names)))
        job.progress.log(f"Series: {', '.join(table.names)}.")
        job.outputs.table(self.OUTPUT, Features.of_index(table), name or source.name)


def _running_season(table: IndexTable, months: str) -> str:
    """The months that one month's rows of a running mean average; else empty.

    With one row a year, nothing else would tell that November's ONI holds December.
    """
    listed = parse_months(months)
    windows = {table.window(name) for name in table.names}
    if len(listed) > 1 or len(windows) > 1 or ONE_MONTH in windows:
        return ""
    (window,) = windows
    return Season(listed[0], window.months).earlier(window.before).as_numbers
