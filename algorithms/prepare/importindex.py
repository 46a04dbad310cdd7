"""The algorithm *Import climate index*."""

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
    """Turns a producer's index file, or a user's table, into an index table."""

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
    STAMP = Dating.STAMP
    BOUNDS = Bounds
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
        """Read the file, bring it to the chosen period and months, and name its series."""
        path, _, layer = job[self.FILE].partition("|layername=")
        sheet = job[self.SHEET] or layer
        source = TableSource(Path(path).stem, path, sheet, stamp=job[self.STAMP])
        period = job[self.PERIOD]
        months = job[self.MONTHS]
        season = inputs.chosen_season(job)
        if season:
            period = "season"
            months = season

        columns = [job[self.COLUMN]] if job[self.COLUMN] else []
        table = inputs.table(job, source, columns, job[self.MISSING], one_season=not months)
        table = self._aggregated(job, table, period, months)
        name = job[self.NAME]
        table = table.renamed(_series_names(table, name))
        job.progress.log(f"Series: {', '.join(table.names)}.")
        job.outputs.table(self.OUTPUT, Features.of_index(table), name or _title(table, source))

    def _aggregated(self, job: Job, table: IndexTable, period: str, months: str) -> IndexTable:
        """Return the table from START to END, summarised by `period` unless that is 'none'.

        months: those of the season. With no period they are the months to keep, and for a yearly
            table, the months that its values stand for.
        """
        if months and table.timeline.step.name == "year":
            table = table.in_season(Season.of(months, "months"))
            job.progress.log(f"With its months: {table.timeline.describe()}.")
            return inputs.within_period(job, table)

        if months and period in ("none", "month"):
            running_season = _running_season(table, months)
            if running_season:
                period = "season"
                months = running_season
        if period == "none":
            return inputs.within_period(job, table, months)

        table = inputs.within_period(job, table)
        if job[self.SEASON]:  # which, unlike PERIOD, adds up amounts such as rain
            summary, _ = table_summary(table, job.progress)
            if summary.total:
                return seasonal_table(table, months, progress=job.progress, total=True)
        return averaged_table(table, period, months, job.progress)


def _title(table: IndexTable, source: TableSource) -> str:
    """Return the layer's name: that of the known indices, or else the file's."""
    all_are_known = all(identity.index for identity in table.identities.values())
    return table.subject if all_are_known else source.name


def _series_names(table: IndexTable, name: str) -> list[str]:
    """Return the output's column names. The user's `name` replaces one, or prefixes several."""
    if not name:
        names = list(table.names)
    elif len(table.names) > 1:
        names = [f"{name}_{series}" for series in table.names]
    else:
        names = [name]
    return distinct(map(series_title, names))


def _running_season(table: IndexTable, months: str) -> str:
    """For a single month of a running mean, return the months that it averages; else nothing.

    With one row a year, nothing else would tell that November's ONI holds December.
    """
    month_numbers = parse_months(months)
    windows = {table.window(name) for name in table.names}
    if len(month_numbers) > 1 or len(windows) > 1 or ONE_MONTH in windows:
        return ""
    (window,) = windows
    season = Season(month_numbers[0], window.months).earlier(window.before)
    return season.as_numbers
