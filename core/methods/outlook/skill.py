"""Scores of hindcasts against what happened."""

from __future__ import annotations

import numpy as np

from ...runtime.linalg import safe_divide

PROBABILITY_BINS = 100  # behind the reliability and ROC diagrams
# Probabilities are compared in so many steps, which makes ties of the years that were given
# climatology but for rounding.
_ROC_STEPS = 10_000
_ABOVE_EVERY_STEP = np.int16(20_000)
_UINT8_YEARS = 128  # with fewer years, twice their number fits in a byte


def skill_score(errors: np.ndarray, reference_errors: np.ndarray) -> np.ndarray:
    """1 - Σ errors / Σ reference errors for each cell: 1 is perfect, and 0 is no better.

    Squared errors give the mean squared skill score (msss), and ranked probability scores give the
    ranked probability skill score (rpss).

    errors, reference_errors: (years, cells). A year counts only if neither is NaN.

    >>> skill_score(np.array([1.0, 1, np.nan]), np.array([4.0, 4, 4])).item()
    0.75
    """
    gaps = np.isnan(errors + reference_errors)
    if gaps.any():
        errors = np.where(gaps, 0, errors)
        reference_errors = np.where(gaps, 0, reference_errors)
    total = errors.sum(axis=0)
    reference_total = reference_errors.sum(axis=0)
    return 1 - safe_divide(total, reference_total)


def ranked_probability_score(probabilities: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(P(below) - O(below))² + (P(above) - O(above))², where O is 1 if it happened and else 0.

    With three classes, that is the sum of the squared errors of the cumulative probabilities.

    probabilities, outcomes: (2, ...), of below and above normal.
    """
    squared_errors = (probabilities - outcomes) ** 2
    return squared_errors.sum(axis=0)


def roc_area(probabilities: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The area under each cell's ROC curve, (cells,); 0.5 is chance.

    It is the share of pairs, of a year with the event and a year without, in which the first had
    the higher probability. A tie counts half.

    probabilities, outcomes: (years, cells), with NaN in years that do not count.

    >>> roc_area(np.array([[0.6], [0.3], [0.3]]), np.array([[1.0], [1], [0]])).tolist()
    [0.75]
    """
    valid = ~np.isnan(probabilities + outcomes)
    events = valid & (outcomes == 1)
    non_events = valid & (outcomes == 0)
    steps = np.where(valid, probabilities, 0) * _ROC_STEPS
    steps = np.rint(steps).astype(np.int16)
    non_event_steps = np.where(non_events, steps, _ABOVE_EVERY_STEP)

    # Each year gets two points for every non-event that it beats, and one for each that it ties.
    dtype = np.uint8 if len(steps) < _UINT8_YEARS else np.uint16
    points = np.zeros(steps.shape, dtype)
    for non_event in non_event_steps:
        beats = steps > non_event
        beats_or_ties = steps >= non_event
        points += beats.view(np.uint8)
        points += beats_or_ties.view(np.uint8)
    event_points = (points * events).sum(axis=0)
    pair_count = events.sum(axis=0) * non_events.sum(axis=0)
    return safe_divide(event_points, 2 * pair_count)


def reliability_sums(
    probabilities: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Σ w, Σ w P and Σ w O over the forecasts in each bin of probability, (3, `PROBABILITY_BINS`).

    probabilities, outcomes: P and O, (years, cells), with NaN in years that do not count.
    weights: w, (cells,).
    """
    valid = ~np.isnan(probabilities + outcomes)
    weights = np.broadcast_to(weights, valid.shape)[valid]
    probabilities = probabilities[valid]
    outcomes = outcomes[valid]
    bins = (probabilities * PROBABILITY_BINS).astype(np.intp)
    bins = np.minimum(bins, PROBABILITY_BINS - 1)
    sums = [
        np.bincount(bins, weights * factor, PROBABILITY_BINS)
        for factor in (1, probabilities, outcomes)
    ]
    return np.array(sums)
