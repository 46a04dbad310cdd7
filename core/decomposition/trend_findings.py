"""What a trend does to a decomposition, and what *Remove trends* would change."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import listing
from ..methods.matching.compare import Match
from ..runtime.linalg import column_squares, product
from ..timeline import Timeline
from .modes import Modes
from .stability import RECURRENCE_R
from .verdicts import ComponentVerdict

_HOLDS_PART = 0.4  # |r| of a component with a detrended one: a sixth of it
_HOLDS_ALL = 0.9  # |r|; what a refit on thinned cells gives for a pattern that does not change
_LEADING = 3  # later components differ between any two fits, whatever the trend


def trend_findings(modes: Modes, verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """Sentences on the components that hold a trend; none if none does."""
    sentences = []
    sloping = [verdict for verdict in verdicts if verdict.in_time.has_slope]
    if sloping and not modes.series.field.preparation.detrend:
        shares = listing(f"{verdict.in_time.r**2:.0%} of {verdict.name}" for verdict in sloping)
        sentences.append(
            f"Trends were not removed, and a straight line in time makes up {shares}. "
            "'Remove trends' would take that part out, and the components would then show the "
            "variation about the trend."
        )
        sentences += _changes(modes, verdicts)
    for verdict in verdicts:
        shape = verdict.in_time
        if shape.is_trend and shape.shape != "line":
            sentence = (
                f"'Remove trends' takes out only a straight line, so some of the {shape.shape} in "
                f"{verdict.name} stays."
            )
            if shape.shape == "step":
                sentence += f" Check whether the source of the data changed in {shape.step_date}."
            sentences.append(sentence)
    return sentences


def _changes(modes: Modes, verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """Which patterns the trend has split, and which components would go or stay without it.

    A pattern P and a trend T of like strength come out as P + T and T - P.
    """
    if modes.detrended is None:
        return []
    units = modes.components / np.sqrt(column_squares(modes.components))
    likeness = np.abs(product(modes.detrended.T, units))
    sentences = []
    for pattern, r in zip(modes.detrended.T[:_LEADING], likeness):
        parts = [verdict for verdict, size in zip(verdicts, r) if size >= _HOLDS_PART]
        if len(parts) > 1 and r.max() < _HOLDS_ALL and any(v.in_time.has_slope for v in parts):
            sentences.append(_split_words(parts, pattern, modes.series.timeline))
    pairs = list(zip(verdicts, likeness.max(axis=0)))
    if going := [v.name for v, r in pairs if v.in_time.is_trend and r < RECURRENCE_R]:
        sentences.append(f"With 'Remove trends', no component would be like {listing(going)}.")
    staying = [verdict for verdict, r in pairs if r >= _HOLDS_ALL]
    if sloping := [verdict.name for verdict in staying if verdict.in_time.has_slope]:
        sentences.append(
            f"Apart from losing that line, {listing(sloping)} would stay much the same."
        )
    if level := [verdict.name for verdict in staying if not verdict.in_time.has_slope]:
        sentences.append(f"'Remove trends' would hardly change {listing(level)}.")
    return sentences


def _split_words(parts: Sequence[ComponentVerdict], pattern: np.ndarray, timeline: Timeline) -> str:
    names = " and ".join(verdict.name for verdict in parts)
    sentence = (
        f"The trend has split one pattern between {names}. With 'Remove trends' it would come out "
        "as one component"
    )
    matches = [verdict.match for verdict in parts if verdict.match and verdict.index]
    if not matches:
        return f"{sentence}."
    size, index = max((_detrended_r(pattern, match, timeline), match.index) for match in matches)
    return f"{sentence}, whose correlation with {index} would be about {size:.2f} in size."


def _detrended_r(pattern: np.ndarray, match: Match, timeline: Timeline) -> float:
    """|r| with the match's index at its lag, which would lose its trend too."""
    index = match.aligned
    shared = ~np.isnan(index)
    time = timeline.axis()[shared] - timeline.axis().mean()
    residuals = index[shared] - np.polyval(np.polyfit(time, index[shared], 1), time)
    return abs(float(np.corrcoef(pattern[shared], residuals)[0, 1]))
