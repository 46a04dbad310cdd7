"""What a reader of a decomposition's maps must be warned of, and whether they were tested."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.errors import listing
from ...core.methods.coupled.modes import PairVerdict
from ...core.runtime.progress import GraveWarning
from ...core.units.numbers import p_words, percent_words
from ...results.declared import patterns
from ...results.findings.components import ComponentVerdict
from ..framework.assessment import NO_RESAMPLES, SHORT_RECORD, Assessment
from ..framework.job import Job
from .mode_inputs import in_t_mode

_MOST_LISTED = 20  # components that are named in one warning


def assess_components(
    job: Job, verdicts: Sequence[ComponentVerdict], resamples: int, is_detrended: bool
) -> None:
    """Declare the test of the components, and warn of those in doubt and those with a trend."""
    assessment = job.outputs.assessment
    if not resamples:
        assessment.omit_test(NO_RESAMPLES)
    elif all(np.isnan(verdict.stability) for verdict in verdicts):
        assessment.omit_test(SHORT_RECORD)
    else:
        job.outputs.declare_test(patterns.stability_test(in_t_mode(job)))
    _warn_of_doubts(assessment, verdicts)
    _warn_of_trends(assessment, verdicts, is_detrended)


def _warn_of_doubts(assessment: Assessment, verdicts: Sequence[ComponentVerdict]) -> None:
    doubtful = [verdict for verdict in verdicts if verdict.doubtful]
    if len(doubtful) == len(verdicts):
        warning = "No component is robust, so none of these maps is reliable."
        assessment.caution(GraveWarning(warning))
    unstable = [verdict.name for verdict in doubtful if verdict.unstable]
    if unstable:
        assessment.caution(
            f"Unstable: {listing(unstable, _MOST_LISTED)}. Other years would probably give other "
            "patterns.",
            bands=unstable,
        )
    unlinked = [verdict.name for verdict in doubtful if not verdict.unstable]
    if unlinked:
        assessment.caution(
            f"No distant link was found in {listing(unlinked, _MOST_LISTED)}. Such a pattern may "
            "be only neighbouring cells that vary together.",
            bands=unlinked,
        )


def _warn_of_trends(
    assessment: Assessment, verdicts: Sequence[ComponentVerdict], is_detrended: bool
) -> None:
    trends = [verdict.name for verdict in verdicts if verdict.time_shape.is_trend]
    if trends:
        warning = f"A trend, and not a teleconnection: {listing(trends, _MOST_LISTED)}."
        assessment.caution(warning, bands=trends)
    shares = {
        verdict.name: f"{percent_words(100 * verdict.time_shape.r**2)} of {verdict.name}"
        for verdict in verdicts
        if verdict.time_shape.has_slope and not verdict.time_shape.is_trend
    }
    if shares and not is_detrended:
        assessment.caution(
            f"Trends were not removed, and make up {listing(shares.values())}. That can distort a "
            "pattern, or split it in two.",
            bands=list(shares),
        )


def assess_pairs(job: Job, verdicts: Sequence[PairVerdict], resamples: int) -> None:
    """Declare the test of coupled modes, and warn of pairs that are chance or shared change."""
    assessment = job.outputs.assessment
    if not resamples:
        assessment.omit_test(NO_RESAMPLES)
    elif all(np.isnan(verdict.p) for verdict in verdicts):
        assessment.omit_test("the record and the number of resamples allow too few shifts in time")
    else:
        job.outputs.declare_test(patterns.COUPLED_TEST)
    doubtful = [
        f"{verdict.name} ({p_words(verdict.p)})" for verdict in verdicts if verdict.doubtful
    ]
    if doubtful:
        warning = f"{listing(doubtful, _MOST_LISTED)} may be chance."
        names = [verdict.name for verdict in verdicts if verdict.doubtful]
        assessment.caution(GraveWarning(warning) if verdicts[0].doubtful else warning, bands=names)
    for verdict in verdicts:
        if verdict.shared.dominates:
            assessment.caution(
                f"{verdict.name} is mostly a {verdict.shared.kind} that both stacks share. That "
                "part of it is no evidence of a link; only the rest can be.",
                bands=[verdict.name],
            )
