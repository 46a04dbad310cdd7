"""Parameters that several algorithms take. `inputs` turns their values into stacks and fields."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterExtent, QgsProcessingParameterMapLayer

from ...core import prepare
from ...core.stats import correlation, multiple_testing
from ...core.time.stamps import STAMPS
from ...core.timeline import STEP_CHOICES
from ...gis.geometry.shapes import Box, Shapes
from ...gis.read.stack import RasterSource
from . import parameters as p

LONGEST_LAG = 1000


class Common:
    """Parameters that are taken one at a time."""

    INPUT = p.raster("Stack", "A raster with one band for each date: NetCDF, GeoTIFF or GRIB.")
    METHOD = p.choice(
        "Correlation",
        "spearman correlates ranks, which tames outliers and skewed data such as rain.",
        correlation.METHODS,
    ).advanced()
    SEED = p.whole("Random seed", "", 0, 0, 2_000_000_000).advanced()
    FALSE_DISCOVERY_RATE = p.real(
        "False discovery rate",
        "The share of the significant cells that may be so by chance.",
        multiple_testing.FALSE_DISCOVERY_RATE,
        1,
    ).advanced()
    REPORT = p.file_output(
        "Report",
        "One self-contained page with the figures, the parameters and the method.",
        "HTML files (*.html)",
    )


IN_MONTHS = "In calendar steps, or with SEASON in months."


def lag(leader: str) -> p.Parameter[int]:
    words = f"{IN_MONTHS} At a positive lag, {leader} comes first."
    return p.whole("Lag", words, 0, -LONGEST_LAG, LONGEST_LAG)


def lags(help_text: str, with_season: str = "years") -> p.Parameter[str]:
    """`inputs.lags` reads it."""
    words = f"In calendar steps, or with SEASON in {with_season}: as 3 or 0,3,6. {help_text}"
    return p.text("Lags", words, "0")


def season(label: str, whose: str) -> p.Parameter[str]:
    words = f"The months of {whose}, as SON or 9,10,11. Data of one season a year need none."
    return p.months(label, words)


def resamples(purpose: str, default: int, most: int = 99_999) -> p.Parameter[int]:
    words = f"{purpose} 0 leaves the test out."
    return p.whole("Resamples for the test against chance", words, default, 0, most).advanced()


class Stacks:
    INPUTS = p.rasters("Stacks", "")
    NAMES = p.text(
        "Names of the stacks",
        "Short names for the stacks, in order, with commas between. Without them, the layers' "
        "names.",
    ).advanced()


class Index:
    INDEX = p.table(
        "Index table",
        "A date column and a column of numbers for each series. It is joined to the data by date.",
    )
    INDEX_FIELDS = p.columns(
        "Index columns", "Without a choice, all but the raw values beside a known index.", "INDEX"
    )


class Bounds:
    START = p.text("Start of the period", "Inclusive, as 1982, 1982-01 or 1982-01-31.")
    END = p.text("End of the period", "Inclusive, as 2017, 2017-12 or 2017-12-31.")


class Base:
    BASE_START = p.text(
        "Start of the base period",
        "The climatology's period, as 1991. Without one, the analysed period.",
    ).advanced()
    BASE_END = p.text("End of the base period", "Inclusive, as 2020.").advanced()


class Dating:
    FIRST_DATE = p.text(
        "First date, if the stack has none",
        "The date of band 1, as 1982-01. For seasons, name the months, as in DJF 1983.",
    ).advanced()
    STEP = p.choice(
        "Time step, if the stack has no dates",
        "8-day and 16-day steps restart every 1 January, as MODIS composites do.",
        STEP_CHOICES,
        "month",
    ).advanced()
    STAMP = p.choice(
        "Where a date lies in its interval",
        "For files that leave it open. With end, 1 February stands for January.",
        STAMPS,
    ).advanced()
    BOUNDS = Bounds


class Period:
    SEASON = p.months(
        "Season",
        "One value for each year, from these months: the total of amounts such as rain in mm, and "
        "otherwise the mean. A monthly index is brought to the same season. Data of one value a "
        "year are taken to be of it.",
    )
    MONTHS = p.months(
        "Or only these single months",
        "Each month stays a date of its own, and nothing is averaged; for that, use SEASON. An "
        "index's months follow from the lag. Without either, all months.",
    )
    DATING = Dating


class Region:
    """The cells in all three are kept. `areas.area` reads them."""

    REGION = p.text(
        "Region",
        "A box from west to east and south to north, as 120E,80W,20S,20N or 120,-80,-20,20; a "
        "country; a known region, as Nino 3.4 or Tropics; land; or ocean. Put semicolons between "
        "several. Without one, the whole grid.",
    ).such_as("120E,80W,20S,20N or Kenya")
    MASK: p.Parameter[RasterSource | Shapes | None] = p.of(
        QgsProcessingParameterMapLayer,
        "Mask",
        "Keep the cells whose centre is in a polygon, or on a raster's non-zero cells.",
        optional=True,
        types=[p.Source.TypeRaster, p.Source.TypeVectorPolygon],
    ).advanced()
    EXTENT: p.Parameter[Box | None] = p.of(
        QgsProcessingParameterExtent,
        "Extent from the canvas or a layer",
        "Keep the cells whose centre is in a box that you draw, or take from a layer. To type a "
        "box, use REGION: this field reorders numbers and drops letters.",
        optional=True,
    ).advanced()


class Weighted:
    REGION = Region
    AREA_WEIGHT = p.flag(
        "Weight cells by area",
        "Count each cell by its true area, so that the poles do not outweigh the tropics.",
        True,
    ).advanced()


class Preparing:
    """Everything common to the algorithms that analyse a stack."""

    PREPROCESS = p.choice(
        "Preparation",
        "anomalies: less the mean of each calendar month. standardized: those, over their standard "
        "deviation. zscore: those, over the standard deviation of their calendar month. none: as "
        "they are.",
        prepare.METHODS,
        "anomalies",
    ).advanced()
    PERIOD = Period
    AREA = Weighted
    DETREND = p.flag("Remove trends", "Remove each cell's linear trend.", False).advanced()
    MIN_VALID = p.real(
        "Dates a cell must have (%)", "Cells with data on fewer of the dates are left out.", 50, 100
    ).advanced()


class BySeason:
    """The common parameters of the algorithms that make their own seasonal means."""

    DATING, AREA, DETREND = Dating, Weighted, Preparing.DETREND
    MIN_VALID = Preparing.MIN_VALID


def preprocess(default: str) -> p.Parameter[str]:
    return Preparing.PREPROCESS.but(defaultValue=default)
