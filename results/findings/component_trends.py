"""What a trend does to a decomposition, and what *Remove trends* would change."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.decomposition.modes import Modes
from ...core.decomposition.stability import RECURRENCE_R
from ...core.errors import listing
from ...core.methods.matching.match import Match
from ...core.runtime.linalg import product, project_out, unit_columns
from ...core.stats.correlation import column_correlations
from ...core.stats.polynomials import polynomial_basis
from ...core.timeline import Timeline
from ...core.units.numbers import decimal_words
from .components import ComponentVerdict

# Limits on a component's |r| with one of those that a refit without trends gives.
_PART_R = 0.4  # it holds a sixth of that one's variance
_SAME_R = 0.9  # what a refit on thinned cells gives for a pattern that does not change
_LEADING = 3  # later components differ between any two fits, whatever the trend


def trend_findings(modes: Modes, verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """Sentences on the components that hold a trend. There are none if no component does."""
    sentences = []
    sloping = [verdict for verdict in verdicts if verdict.time_shape.has_slope]
    if sloping and not modes.series.field.preparation.detrend:
        shares = listing(f"{verdict.time_shape.r**2:.0%} of {verdict.name}" for verdict in sloping)
        sentences.append(
            f"Trends were not removed, and a straight line in time makes up {shares}. "
            "'Remove trends' would take that part out, and the components would then show the "
            "variation about the trend."
        )
        if modes.detrended is not None:
            # |r| of each detrended component, in the rows, with each of the modes.
            likeness = np.abs(product(modes.detrended.T, unit_columns(modes.components)))
            timeline = modes.series.timeline
            sentences += _split_findings(verdicts, modes.detrended, likeness, timeline)
            sentences += _change_findings(verdicts, likeness.max(axis=0))
    for verdict in verdicts:
        if verdict.time_shape.is_trend and verdict.time_shape.shape != "line":
            sentences.append(_curve_or_step_words(verdict))
    return sentences


def _curve_or_step_words(verdict: ComponentVerdict) -> str:
    in_time = verdict.time_shape
    finding = (
        f"'Remove trends' takes out only a straight line, so some of the {in_time.shape} in "
        f"{verdict.name} stays."
    )
    if in_time.shape == "step":
        finding += f" Check whether the source of the data changed in {in_time.step_date}."
    return finding


def _change_findings(verdicts: Sequence[ComponentVerdict], best_r: np.ndarray) -> list[str]:
    """Say which components would go with the trends removed, and which would stay.

    best_r: each component's largest |r| with a detrended one.
    """
    vanishing = []
    losing_slope = []
    unchanged = []
    for verdict, r in zip(verdicts, best_r):
        if verdict.time_shape.is_trend and r < RECURRENCE_R:
            vanishing.append(verdict.name)
        elif r >= _SAME_R and verdict.time_shape.has_slope:
            losing_slope.append(verdict.name)
        elif r >= _SAME_R:
            unchanged.append(verdict.name)

    sentences = []
    if vanishing:
        sentences.append(f"With 'Remove trends', no component would be like {listing(vanishing)}.")
    if losing_slope:
        sentences.append(
            f"Apart from losing that line, {listing(losing_slope)} would stay much the same."
        )
    if unchanged:
        sentences.append(f"'Remove trends' would hardly change {listing(unchanged)}.")
    return sentences


def _split_findings(
    verdicts: Sequence[ComponentVerdict],
    detrended: np.ndarray,
    likeness: np.ndarray,
    timeline: Timeline,
) -> list[str]:
    """Say which of the leading `detrended` components the trend has split between several.

    A pattern P and a trend T of like strength come out as P + T and T - P.
    """
    sentences = []
    for pattern, pattern_r in zip(detrended.T[:_LEADING], likeness):
        parts = [verdict for verdict, r in zip(verdicts, pattern_r) if r >= _PART_R]
        is_split = len(parts) > 1 and pattern_r.max() < _SAME_R
        if is_split and any(verdict.time_shape.has_slope for verdict in parts):
            sentences.append(_split_words(parts, pattern, timeline))
    return sentences


def _split_words(parts: Sequence[ComponentVerdict], pattern: np.ndarray, timeline: Timeline) -> str:
    """Name the `parts` of a detrended `pattern`, and the index of theirs that it follows best."""
    names = " and ".join(verdict.name for verdict in parts)
    finding = (
        f"The trend has split one pattern between {names}. With 'Remove trends' it would come out "
        "as one component"
    )
    matches = [verdict.match for verdict in parts if verdict.match and verdict.index]
    if not matches:
        return f"{finding}."
    r, index = max((_detrended_r(pattern, match, timeline), match.label) for match in matches)
    return f"{finding}, whose correlation with {index} would be about {decimal_words(r)} in size."


def _detrended_r(pattern: np.ndarray, match: Match, timeline: Timeline) -> float:
    """The |r| of a detrended `pattern` with the match's index, at its lag and less its trend."""
    index = match.aligned
    valid = ~np.isnan(index)
    line = polynomial_basis(timeline.take(valid), 1)
    residuals = project_out(line, index[valid])
    r = column_correlations(pattern[valid, None], residuals[:, None])
    return abs(r.item())
