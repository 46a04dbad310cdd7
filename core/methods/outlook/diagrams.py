"""The curves of the reliability and ROC diagrams, from a tally of past forecasts.

A tally is (3, bins of probability), as `skill.reliability_sums` gives it: the weight of the
forecasts in each bin, that times their probability, and the weight of those for which the event
happened.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import safe_divide

_RELIABILITY_CLASSES = 10
_LEAST_SHARE = 0.001  # of the forecasts; a class with no more is left out


class ReliabilityCurve(NamedTuple):
    """A point for each class of probability. All are from 0 to 1.

    probability: the mean of those that were forecast.
    frequency: how often the event then happened.
    share: of all the forecasts.
    """

    probability: np.ndarray
    frequency: np.ndarray
    share: np.ndarray


class RocCurve(NamedTuple):
    """The rates of false alarms and of hits, from 0 to 1, and the area under their curve."""

    false_alarm_rate: np.ndarray
    hit_rate: np.ndarray
    area: float


def reliability_curve(tally: np.ndarray) -> ReliabilityCurve:
    """How often the event happened after forecasts in each tenth of probability.

    >>> tally = np.zeros((3, 100))
    >>> tally[:, 25] = [4, 1, 2]  # four forecasts of 25%, and two events
    >>> [part.tolist() for part in reliability_curve(tally)]
    [[0.25], [0.5], [1.0]]
    """
    by_class = tally.reshape(3, _RELIABILITY_CLASSES, -1).sum(axis=2)
    weights, probability_sums, event_weights = by_class
    share = weights / weights.sum()
    probability = safe_divide(probability_sums, weights)
    frequency = safe_divide(event_weights, weights)
    common = share > _LEAST_SHARE
    return ReliabilityCurve(probability[common], frequency[common], share[common])


def roc_curve(tally: np.ndarray) -> RocCurve:
    """The rates that follow from warning at or above each probability, from the highest down.

    The hit rate is the share of the events that had a warning, and the false alarm rate that of
    the other cases. The area is by the trapezoidal rule: 0.5 for guessing, and 1 at best.

    >>> float(roc_curve(np.array([[2, 2], [0.5, 1.5], [0, 2]])).area)
    1.0
    """
    weights, _, event_weights = tally
    false_alarm_rate = _share_at_or_above(weights - event_weights)
    hit_rate = _share_at_or_above(event_weights)
    trapezoids = np.diff(false_alarm_rate) * (hit_rate[1:] + hit_rate[:-1])
    return RocCurve(false_alarm_rate, hit_rate, trapezoids.sum() / 2)


def _share_at_or_above(weights: np.ndarray) -> np.ndarray:
    """The share of the weight in the highest 0, 1, 2 and so on bins."""
    totals = np.append(0, np.cumsum(weights[::-1]))
    return safe_divide(totals, totals[-1])
