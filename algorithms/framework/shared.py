"""Parameters that several algorithms take. `inputs` turns their values into stacks and fields."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterExtent, QgsProcessingParameterMapLayer

from ...gis.geometry.shapes import Box, Shapes
from ...gis.read.stack import RasterSource
from ...results.declared import options
from ...results.declared.options import StackOptions
from . import parameters as p


class Common:
    """Parameters that are taken one at a time."""

    INPUT = p.raster("Stack", "A raster with one band for each date: NetCDF, GeoTIFF or GRIB.")
    METHOD = p.from_option(options.CORRELATION_METHOD).advanced()
    SEED = p.from_option(options.SEED).advanced()
    FALSE_DISCOVERY_RATE = p.from_option(options.FALSE_DISCOVERY_RATE).advanced()
    REPORT = p.file_output(
        "Report",
        "One self-contained page with the figures, the parameters and the method.",
        "HTML files (*.html)",
    )


IN_MONTHS = options.LAG.help


def lag(leader: str) -> p.Parameter[int]:
    """Declare one lag. `leader` is what comes first at a positive lag, such as 'the index'."""
    help_text = f"{IN_MONTHS} At a positive lag, {leader} comes first."
    return p.from_option(options.LAG).but(help_text)


def lags(help_text: str, with_season: str = "years") -> p.Parameter[str]:
    """Declare a list of lags, for `inputs.lags`. `with_season` is their unit with a SEASON."""
    units = f"In calendar steps, or with SEASON in {with_season}: as 3 or 0,3,6."
    return p.from_option(options.LAGS).but(f"{units} {help_text}")


def season(label: str, whose: str) -> p.Parameter[str]:
    """Declare the season of one input. `whose` names that input, such as 'the stack'."""
    help_text = f"The months of {whose}, as SON or 9,10,11. Data of one season a year need none."
    return p.months(label, help_text)


def resamples(purpose: str, default: int, most: int = options.MOST_RESAMPLES) -> p.Parameter[int]:
    """Declare the number of resamples of a test that only the plugin offers."""
    option = options.resamples_option(purpose, default, most)
    return p.from_option(option).advanced()


class Stacks:
    """Several stacks and their names. `inputs.named_sources` reads them."""

    INPUTS = p.rasters("Stacks", "")
    NAMES = p.text(
        "Names of the stacks",
        "Short names for the stacks, in order, with commas between. Without them, the layers' "
        "names.",
    ).advanced()


class Index:
    """An index table and the series to take from it. `inputs.index` reads them."""

    INDEX = p.table(
        "Index table",
        "A date column and a column of numbers for each series. It is joined to the data by date.",
    )
    INDEX_FIELDS = p.columns(
        "Index columns", "Without a choice, all but the raw values beside a known index.", "INDEX"
    )


class Bounds:
    """The first and the last date to analyse."""

    START = p.text("Start of the period", "Inclusive, as 1982, 1982-01 or 1982-01-31.")
    END = p.text("End of the period", "Inclusive, as 2017, 2017-12 or 2017-12-31.")


class Base:
    """The period whose means and standard deviations count as normal."""

    BASE_START = p.text(
        "Start of the base period",
        "The climatology's period, as 1991. Without one, the analysed period.",
    ).advanced()
    BASE_END = p.text("End of the base period", "Inclusive, as 2020.").advanced()


class Dating:
    """The dates of a stack whose file leaves them open, and the period to analyse."""

    FIRST_DATE = p.text(
        "First date, if the stack has none",
        "The date of band 1, as 1982-01. For seasons, name the months, as in DJF 1983.",
    ).advanced()
    STEP = p.from_option(StackOptions.STEP).advanced()
    STAMP = p.from_option(StackOptions.STAMP).advanced()
    BOUNDS = Bounds


class Period:
    """The dates to analyse: a season or single months, within a period."""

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
    """The area to analyse, which is the cells that lie in all three. `areas.area` reads them."""

    REGION = p.text(
        "Region",
        "A box from west to east and south to north, as 120E,80W,20S,20N or 120,-80,-20,20; a "
        "country; a known region, as Nino 3.4 or Tropics; land; or ocean. Put semicolons between "
        "several. Without one, the whole grid.",
    ).such_as("120E,80W,20S,20N or Kenya")
    MASK: p.Parameter[RasterSource | Shapes | None] = p.of_kind(
        QgsProcessingParameterMapLayer,
        "Mask",
        "Keep the cells whose centre is in a polygon, or on a raster's non-zero cells.",
        optional=True,
        types=[p.Source.TypeRaster, p.Source.TypeVectorPolygon],
    ).advanced()
    EXTENT: p.Parameter[Box | None] = p.of_kind(
        QgsProcessingParameterExtent,
        "Extent from the canvas or a layer",
        "Keep the cells whose centre is in a box that you draw, or take from a layer. To type a "
        "box, use REGION: this field reorders numbers and drops letters.",
        optional=True,
    ).advanced()


class Weighted:
    """The area to analyse, and how its cells are weighted."""

    REGION = Region
    AREA_WEIGHT = p.from_option(StackOptions.AREA_WEIGHT).advanced()


class Preparing:
    """Everything common to the algorithms that analyse a stack."""

    PREPROCESS = p.from_option(StackOptions.PREPROCESS).advanced()
    PERIOD = Period
    AREA = Weighted
    DETREND = p.from_option(StackOptions.DETREND).advanced()
    MIN_VALID = p.from_option(StackOptions.MIN_VALID).advanced()


class BySeason:
    """The common parameters of the algorithms that make their own seasonal means."""

    DATING = Dating
    AREA = Weighted
    DETREND = Preparing.DETREND
    MIN_VALID = Preparing.MIN_VALID


def preprocess(default: str) -> p.Parameter[str]:
    """Declare the preparation, for an algorithm that has a default of its own."""
    return Preparing.PREPROCESS.but(defaultValue=default)
