"""Groups of parameters that several algorithms take, and what they turn into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterExtent, QgsProcessingParameterMapLayer

from ...core import prepare
from ...core.errors import TeleconnectError
from ...core.formats.names import distinct
from ...core.prepare import Preparation
from ...core.runtime.progress import Progress
from ...core.stats import correlation
from ...core.timeline import STEP_CHOICES
from ...gis.read.area import Area, Field
from ...gis.read.stack import RasterSource, Stack
from ...gis.write.writer import RasterPlan
from . import parameters as p
from . import styles
from .job import Job
from .parameters import Parameter, Source
from .streams import write_stream

LONGEST_LAG = 1000


def stack() -> Parameter:
    return p.raster(
        "INPUT", "Stack", "A raster with one band for each date: NetCDF, GeoTIFF or GRIB."
    )


def stacks(help_text: str) -> list[Parameter]:
    names = (
        "Short names for the stacks, in order, with commas between. Without them, the layers' "
        "names."
    )
    return [
        p.several("INPUTS", "Stacks", help_text, rasters=True),
        *p.advanced(p.text("NAMES", "Names of the stacks", names)),
    ]


def index(optional: bool = False, single: bool = False) -> list[Parameter]:
    table = (
        "A date column and a column of numbers for each series. It is joined to the data by date."
    )
    columns = (
        "The one column to use, if the table has several." if single else "Without a choice, all."
    )
    return [
        p.table("INDEX", "Index table", table, optional),
        p.fields("INDEX_FIELDS", "Index column" if single else "Index columns", columns, "INDEX"),
    ]


def bounds() -> list[Parameter]:
    return [
        p.text("START", "Start of the period", "Inclusive, as 1982, 1982-01 or 1982-01-31."),
        p.text("END", "End of the period", "Inclusive, as 2017, 2017-12 or 2017-12-31."),
    ]


def dating() -> list[Parameter]:
    return [
        p.text(
            "FIRST_DATE", "First date, if the stack has none", "The date of band 1, as 1982-01."
        ),
        *p.advanced(
            p.choice(
                "STEP",
                "Time step, if the stack has no dates",
                "8-day and 16-day steps restart every 1 January, as MODIS composites do.",
                STEP_CHOICES,
                "month",
            ),
            *bounds(),
        ),
    ]


def period() -> list[Parameter]:
    months = p.text("MONTHS", "Only these months", "As 12,1,2 or DJF. Without them, all.")
    return [*dating(), *p.advanced(months)]


def area(weights: bool = True) -> list[Parameter]:
    kinds = [Source.TypeRaster, Source.TypeVectorPolygon]
    parameters = [
        p.explained(
            QgsProcessingParameterMapLayer("MASK", "Mask", None, True, kinds),
            "Keep the cells whose centre is in a polygon, or on a raster's non-zero cells.",
        ),
        p.explained(
            QgsProcessingParameterExtent("EXTENT", "Extent", None, True),
            "Keep the cells whose centre is in this box. Across the date line, write 170,190,-5,5.",
        ),
    ]
    if weights:
        words = "Count each cell by its true area, so that the poles do not outweigh the tropics."
        parameters.append(p.flag("AREA_WEIGHT", "Weight cells by area", words, True))
    return p.advanced(*parameters)


def min_valid(help_text: str = "Cells with data on fewer of the dates are left out.") -> Parameter:
    return p.real("MIN_VALID", "Dates a cell must have (%)", help_text, 80, 0, 100)


def preprocess(default: str) -> Parameter:
    return p.choice(
        "PREPROCESS",
        "Preparation",
        "anomalies: less the mean of each calendar month. standardized: those, over their standard "
        "deviation. zscore: those, over the standard deviation of their calendar month. none: as "
        "they are.",
        prepare.METHODS,
        default,
    )


def preparation(default: str, shown: bool = False) -> list[Parameter]:
    """Everything common to algorithms that analyse a stack."""
    detrend = p.flag("DETREND", "Remove trends", "Remove each cell's linear trend.", False)
    first = [preprocess(default)] if shown else p.advanced(preprocess(default))
    return [*first, *period(), *area(), *p.advanced(detrend, min_valid())]


def lag(leader: str) -> Parameter:
    words = f"In calendar steps. At a positive lag, {leader} comes first."
    return p.whole("LAG", "Lag", words, 0, -LONGEST_LAG, LONGEST_LAG)


def method() -> Parameter:
    words = "spearman correlates ranks, which tames outliers and skewed data such as rain."
    return p.choice("METHOD", "Correlation", words, correlation.METHODS)


def seed(help_text: str) -> Parameter:
    return p.whole("SEED", "Random seed", help_text, 0, 0, 2_000_000_000)


def named_inputs(job: Job) -> list[RasterSource]:
    sources: Sequence[RasterSource] = job["INPUTS"]
    names = [name.strip() for name in job["NAMES"].split(",")] if job["NAMES"] else []
    if names and (len(names) != len(sources) or not all(names)):
        raise TeleconnectError(
            f"NAMES is '{job['NAMES']}'. Give {len(sources)} names, one for each stack."
        )
    names = distinct(names or [source.name for source in sources])
    return [replace(source, name=name) for source, name in zip(sources, names)]


def chosen_area(job: Job) -> Area:
    return Area(job["MASK"], job["EXTENT"])


def field(job: Job, stack: Stack | None = None, area: Area | None = None) -> Field:
    """By default INPUT, within MASK and EXTENT."""
    stack = stack or job.stack(job["INPUT"])
    settings = Preparation(
        job.get("PREPROCESS", "none"),
        job.get("DETREND", False),
        job.get("MIN_VALID", 0),
        (job.get("BASE_START", ""), job.get("BASE_END", "")),
        (job["START"], job["END"]),
    )
    keep = (area or chosen_area(job)).keep(stack.grid, stack.name, job.progress)
    return Field(stack, keep, job.get("AREA_WEIGHT", True), settings, job.workspace, job.progress)


def write_stack(job: Job, stack: Stack, progress: Progress, keep: np.ndarray | None = None) -> None:
    """A stack's own values, to OUTPUT."""
    job.progress.log(f"{stack.name}: {stack.timeline.describe()}; {stack.grid.describe()}.")
    plan = RasterPlan(
        stack.grid, timeline=stack.timeline, dtype=stack.reader.dtype, units=stack.units
    )
    blocks = stack.blocks(job.workspace, keep, progress)
    write_stream(job, "OUTPUT", (plan, styles.sequential(), stack.name), blocks)
