"""The parameters, the outputs and the descriptions of methods that the decompositions share."""

from __future__ import annotations

from ...core.stats.multiple_testing import LEVEL
from ...results.declared.options import ORIENTATION, DecompositionOptions
from ..framework import parameters as p
from ..framework import shared
from ..framework.shared import Common

# Paragraphs for the help and for the report's methods.
STABILITY = (
    "For stability, the prepared dates were drawn again in blocks of up to two years, and the "
    "method refitted. A component recurs if a refit's cell weights give, on the whole record, a "
    "series that correlates with it at 0.7 or more. It is stable if 90% of the resamples do so, "
    "and fairly stable from 50%. For a distant link, the component's best cell was correlated with "
    "the cells beyond 1.5 times the distance at which the field's correlation falls to 1/e. Both "
    "first lost their seasonal cycle and any trend, curve or step. The test allows for "
    "autocorrelation, for what nearness explains, and for the number of cells. A robust component "
    f"is at least fairly stable, and has a distant link (p < {LEVEL}) if one can be tested."
)
TESTS = (
    "Any gaps were filled by iterated EOF reconstruction; loadings and variance use observed dates "
    f"only. {STABILITY}"
)
LAGGED = (
    "With lags, the prepared field was joined along its cells with copies of itself so many steps "
    "earlier, each centred and with the same total weight."
)
T_MODE = (
    "In T-mode, dates and cells swap roles: each prepared image was standardised over the area, "
    "the components are maps, and each date has a loading, from its observed cells. For stability "
    "the blocks were dealt into two halves, and a map recurs if both give one like it."
)


class ModeParameters:
    """How many components to find, and how to test them."""

    COUNT = p.from_option(DecompositionOptions.COUNT)
    INDICES = p.tables(
        "Compare with these indices",
        "Index tables. The report names each component's best match among them, within 12 steps.",
        optional=True,
    )
    RESAMPLES = p.from_option(DecompositionOptions.RESAMPLES).advanced()
    SEED = p.from_option(DecompositionOptions.SEED).advanced()


class Variants:
    """The variants of a decomposition: T-mode, and lagged copies of the field."""

    ORIENTATION = p.from_option(ORIENTATION).advanced()
    LAG = shared.lags(
        "The field is taken at each, side by side, to show how a pattern grows and travels. At a "
        "positive lag it comes before the component. The loadings get a band for each."
    ).advanced()


class ModeOutputs:
    """The outputs of every decomposition."""

    LOADINGS = p.raster_output(
        "Loadings", "A band for each component: each cell's partial correlation with it."
    )
    CORRELATIONS = p.raster_output(
        "Plain correlations", "The same with plain r, which no other component changes.", on=False
    )
    COMPONENTS = p.table_output("Components", "An index table with each component's series.")
    SUMMARY = p.table_output(
        "Summary",
        "A row for each: component, variance_percent, area_km2 (where loading² ≥ 0.5), "
        "correlation_area_km2 (the same by plain r), stability_percent, remote_p (of its link "
        "with a distant place; empty if none can be tested), robust (1 if stability_percent is 50 "
        f"or more and any remote_p is under {LEVEL}, else 0), trend_r (its correlation with time); "
        "with indices, the best one's match, match_r, match_lag and match_p, which allows for "
        "all the components, indices and lags that were tried.",
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The prepared stack with the components regressed out.", on=False
    )
    MODES = p.file_output(
        "Modes file",
        "The patterns with their climatology, for 'Project onto saved modes'.",
        "Teleconnect modes (*.modes)",
    ).but(createByDefault=False)
    REPORT = Common.REPORT


# With several stacks, each has a file of its own for these outputs.
PER_FIELD_OUTPUTS = (ModeOutputs.LOADINGS, ModeOutputs.CORRELATIONS, ModeOutputs.RESIDUALS)


class OutputsWithCentres:
    """The outputs of SATA and EOT, whose components are made of chosen cells."""

    LOADINGS = ModeOutputs.LOADINGS
    COMPONENTS = ModeOutputs.COMPONENTS
    SUMMARY = ModeOutputs.SUMMARY
    CENTRES = p.table_output(
        "Centres of action",
        "The cells that define each component: component, phase, r, x, y, and any lag. T-mode has "
        "none.",
        p.Source.TypeVectorPoint,
    )
    OTHERS = ModeOutputs


def summary_with(columns: str) -> p.Output:
    """Declare the summary of a method that adds `columns` of its own."""
    return ModeOutputs.SUMMARY.but(f"{ModeOutputs.SUMMARY.help} Also {columns}")
