"""The parameters that an algorithm and its function in `api` share, with a class for each method.

Where `core` has a default or a list of choices, it is taken from there. Free text, such as a date
or a season, has no default and no range, so it is not here: both sides pass it to one parser.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...core import prepare
from ...core.decomposition import stability
from ...core.decomposition.modes import LOADING_KINDS
from ...core.decomposition.rotation import ROTATIONS
from ...core.eof import eof
from ...core.eot import CRITERIA, eot
from ...core.io.fills import ALWAYS_FILL
from ...core.methods.composite import composite
from ...core.methods.eomsap.miner import SEARCHES, Thresholds
from ...core.methods.som.lattice import NEIGHBOURHOODS, TOPOLOGIES, Lattice
from ...core.methods.som.organise import ENGINES, INITIALISATIONS, LINKAGES, SomSettings
from ...core.methods.tmode import ORIENTATIONS
from ...core.methods.trend import slope
from ...core.runtime import limits
from ...core.sata import sata
from ...core.stats import correlation, multiple_testing
from ...core.time.stamps import STAMPS
from ...core.timeline import STEP_CHOICES
from ..option import Option, WiderRange

LONGEST_LAG = 1000  # calendar steps, either way
MOST_RESAMPLES = 99_999


def _default_in(function: Callable[..., Any], argument: str) -> Any:
    """Return the default that a function of `core` has for an argument."""
    return inspect.signature(function).parameters[argument].default


def resamples_option(purpose: str, default: int, highest: int = MOST_RESAMPLES) -> Option[int]:
    """Declare how many resamples a test takes. `purpose` is the first sentence of the help."""
    option = Option(
        "resamples",
        "Resamples for the test against chance",
        f"{purpose} 0 leaves the test out.",
        default,
        lowest=0,
        highest=highest,
    )
    if highest == MOST_RESAMPLES:
        return option
    reason = "Each resample repeats the whole method, and a script can be left to run for longer."
    return replace(option, in_python=WiderRange(0, MOST_RESAMPLES, reason))


SEED = Option(
    "seed",
    "Random seed",
    "",
    default=0,
    lowest=0,
    highest=2_000_000_000,
    in_python=WiderRange(0, 2**63, "QGIS holds a whole number in 32 bits, and numpy takes more."),
)
LAG = Option(
    "lag",
    "Lag",
    "In calendar steps, or with SEASON in months.",
    default=0,
    lowest=-LONGEST_LAG,
    highest=LONGEST_LAG,
)
# Several lags, as '0,3,6', each within the range of LAG. `api` also takes a number or a list.
LAGS = Option("lag", "Lags", "", default="0")
CORRELATION_METHOD = Option(
    "method",
    "Correlation",
    "spearman correlates ranks, which tames outliers and skewed data such as rain.",
    default="pearson",
    choices=correlation.METHODS,
)
ORIENTATION = Option(
    "orientation",
    "Orientation",
    "S finds series that recur over space. T finds maps that recur over time: LOADINGS then "
    "holds the maps, and COMPONENTS each date's loading.",
    default="S",
    choices=ORIENTATIONS,
)
FALSE_DISCOVERY_RATE = Option(
    "false_discovery_rate",
    "False discovery rate",
    "The share of the significant cells that may be so by chance.",
    default=multiple_testing.FALSE_DISCOVERY_RATE,
    lowest=0,
    highest=1,
)


class StackOptions:
    """How a stack is dated, weighted and prepared, whatever the method."""

    STEP = Option(
        "step",
        "Time step, if the stack has no dates",
        "8-day and 16-day steps restart every 1 January, as MODIS composites do.",
        default="month",
        choices=STEP_CHOICES,
    )
    STAMP = Option(
        "stamp",
        "Where a date lies in its interval",
        "For files that leave it open. With end, 1 February stands for January.",
        default="auto",
        choices=STAMPS,
    )
    AREA_WEIGHT = Option(  # `api` also takes an array of weights
        "area_weight",
        "Weight cells by area",
        "Count each cell by its true area, so that the poles do not outweigh the tropics.",
        default=True,
    )
    PREPROCESS = Option(
        "preprocess",
        "Preparation",
        "anomalies: less the mean of each calendar month. standardized: those, over their standard "
        "deviation. zscore: those, over the standard deviation of their calendar month. none: as "
        "they are.",
        default=prepare.Preparation.method,
        choices=prepare.METHODS,
    )
    DETREND = Option(
        "detrend",
        "Remove trends",
        "Remove each cell's linear trend.",
        default=prepare.Preparation.detrend,
    )
    MIN_VALID = Option(
        "min_valid",
        "Dates a cell must have (%)",
        "Cells with data on fewer of the dates are left out.",
        default=prepare.Preparation.min_valid,
        lowest=0,
        highest=100,
    )


class CorrelateOptions:
    """The correlation of each cell with an index."""

    LAG = LAG
    METHOD = CORRELATION_METHOD
    FALSE_DISCOVERY_RATE = FALSE_DISCOVERY_RATE


class TrendOptions:
    """The trend of each cell."""

    METHOD = Option(
        "method",
        "Slope",
        "theil-sen is not swayed by a few extreme years.",
        default="theil-sen",
        choices=slope.METHODS,
    )
    FALSE_DISCOVERY_RATE = FALSE_DISCOVERY_RATE


class CompositeOptions:
    """The composite of an index's events."""

    LAG = Option(
        "lag",
        "Lag (months)",
        "The index is taken for the season moved so many months earlier. A running mean, such as "
        "the ONI, gives that season's own row.",
        default=0,
        lowest=-120,
        highest=120,
        in_python=WiderRange(
            -LONGEST_LAG, LONGEST_LAG, "A script can pass the same lag to every function."
        ),
    )
    SIGMA = Option(
        "sigma",
        "Events, in standard deviations",
        "How far the index's seasons lie from their mean.",
        default=0.5,
        lowest=0,
        highest=10,
    )
    THRESHOLD: Option[Any] = Option(
        "threshold",
        "Or a fixed threshold",
        "Events are at or above this value of the index as given, and at or below its negative, as "
        "0.5 for the ONI.",
        default=None,
        lowest=0,
        highest=ALWAYS_FILL,
    )
    FALSE_DISCOVERY_RATE = FALSE_DISCOVERY_RATE
    RESAMPLES = resamples_option("So many other sets of years are tried.", composite.RESAMPLES)
    SEED = replace(SEED, help="For those sets.")


class DecompositionOptions:
    """What SATA, EOF and EOT share."""

    COUNT: Option[int] = Option(
        "count",
        "Number of components",
        "Fewer come out if the data hold fewer.",
        default=_default_in(sata, "count"),
        lowest=1,
        highest=limits.COMPONENTS,
    )
    RESAMPLES = resamples_option(
        "The years are drawn anew so many times, to see which components recur, and up to ten "
        "times as often (five for EOT) for one that is near the edge of a grade.",
        default=stability.RESAMPLES,
        highest=10_000,
    )
    SEED = replace(SEED, help="For the resamples and for the test of the indices.")


class SataOptions(DecompositionOptions):
    """The sequential autoencoder. Its engines are the plugin's alone."""

    ORIENTATION = ORIENTATION
    TOP_PERCENT: Option[float] = Option(
        "top_percent",
        "Cells averaged (%)",
        "The share of the analysed area that makes each component.",
        default=_default_in(sata, "top_percent"),
        lowest=0,
        highest=100,
    )
    PREPROCESS = replace(StackOptions.PREPROCESS, default="standardized")


class EofOptions(DecompositionOptions):
    """Empirical orthogonal functions."""

    ORIENTATION = ORIENTATION
    ROTATION: Option[str] = Option(
        "rotation",
        "Rotation",
        "varimax turns the modes towards regional patterns.",
        default=_default_in(eof, "rotation"),
        choices=ROTATIONS,
    )
    LOADING: Option[str] = Option(
        "loading",
        "Loadings are",
        "correlation is usual for EOFs; partial correlation compares with SATA's and EOT's maps.",
        default=_default_in(eof, "loading"),
        choices=LOADING_KINDS,
    )
    LAG = LAGS


class EotOptions(DecompositionOptions):
    """Empirical orthogonal teleconnections."""

    LAG = LAG
    CRITERION: Option[str] = Option(
        "criterion",
        "Criterion",
        "correlation sums r²; variance sums the variance explained.",
        default=_default_in(eot, "criterion"),
        choices=CRITERIA,
    )
    PREPROCESS = replace(StackOptions.PREPROCESS, default="standardized")


class SomOptions:
    """The self-organising map of correlation maps."""

    CLUSTERS = Option(
        "clusters",
        "Number of clusters",
        "How many patterns the units are grouped into.",
        default=SomSettings.clusters,
        lowest=1,
        highest=limits.SOM_UNITS,
    )
    ROWS = Option(
        "rows",
        "Rows of units",
        "The height of the self-organising map.",
        default=Lattice.rows,
        lowest=1,
        highest=limits.SOM_UNITS,
    )
    COLUMNS = Option(
        "columns",
        "Columns of units",
        "Its width.",
        default=Lattice.columns,
        lowest=1,
        highest=limits.SOM_UNITS,
    )
    TOPOLOGY = Option(
        "topology",
        "Shape of the units",
        "Hexagons have six neighbours.",
        default=Lattice.topology,
        choices=TOPOLOGIES,
    )
    NEIGHBOURHOOD = Option(
        "neighbourhood",
        "Neighbourhood",
        "How a unit's pull fades with distance.",
        default=SomSettings.neighbourhood,
        choices=NEIGHBOURHOODS,
    )
    INITIALISATION = Option(
        "initialisation",
        "Start",
        "linear spans the first two principal components; random draws maps by SEED.",
        default=SomSettings.initialisation,
        choices=INITIALISATIONS,
    )
    LINKAGE = Option(
        "linkage",
        "Clustering",
        "ward gives clusters of similar size; single tends to give one large one.",
        default=SomSettings.linkage,
        choices=LINKAGES,
    )
    METHOD = CORRELATION_METHOD
    LAG = LAGS
    ENGINE = Option(
        "engine",
        "Engine",
        "minisom trains one map at a time, for at most 500 steps a unit, and needs the MiniSom "
        "package.",
        default=SomSettings.engine,
        choices=ENGINES,
    )
    EPOCHS = Option(
        "epochs",
        "Epochs",
        "Passes over the correlation maps.",
        default=SomSettings.epochs,
        lowest=1,
        highest=10_000,
    )
    RESAMPLES = resamples_option(
        "Refits on resampled years, which tell how stable each region is.",
        default=30,
        highest=9_999,
    )
    SEED = replace(SEED, help="For the resampling, the random start and the minisom engine.")


class EomsapOptions:
    """The mining of association patterns."""

    CONFIDENCE = Option(
        "confidence",
        "Least confidence (%)",
        "The share of the event's dates on which the pattern occurs.",
        default=Thresholds.confidence,
        lowest=0,
        highest=100,
    )
    SUPPORT = Option(
        "support",
        "Least support (%)",
        "The share of all dates with both the event and the pattern.",
        default=Thresholds.support,
        lowest=0,
        highest=100,
    )
    LIFT = Option(
        "lift",
        "Least lift",
        "How many times likelier the pattern is during the event. Patterns under 1 are never kept.",
        default=Thresholds.lift,
        lowest=0,
        highest=100,
    )
    SIGMA = Option(
        "sigma",
        "Threshold for the variables",
        "A value this many standard deviations or more from its mean rises or drops.",
        default=1.0,
        lowest=0,
        highest=100,
    )
    INDEX_SIGMA = Option(
        "index_sigma",
        "Threshold for events",
        "Standard deviations from the index's mean over the period. 1 is the paper's equation 1, "
        "and marks about 14% of months each way; the 30% in its discussion needs 0.5.",
        default=1.0,
        lowest=0,
        highest=100,
    )
    SEARCH = Option(
        "search",
        "Search",
        "paper tests a pattern only where all its parts passed. exhaustive also finds the patterns "
        "that this skips.",
        default=Thresholds.search,
        choices=SEARCHES,
    )
    LAG = replace(
        LAG,
        help="In calendar steps. At a positive lag, the event comes first. With SEASON it counts "
        "months for a monthly index, and years for a yearly one or a CORE stack.",
    )
    RESAMPLES = resamples_option(
        "How many times the events are shifted in time, to see what chance would give.",
        default=499,
        highest=9_999,
    )
    SEED = replace(SEED, help="For the choice of those shifts.")
    PREPROCESS = replace(StackOptions.PREPROCESS, default="zscore")
