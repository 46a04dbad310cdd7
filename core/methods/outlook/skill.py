"""Scores of hindcasts, (years, cells), and the test that a predictor matters at all."""

from __future__ import annotations

import numpy as np

from ...runtime.linalg import column_squares, product, project_out, safe_divide
from ...stats.step_change import find_step
from .folds import fewest_training, fit

BINS = 100  # of probability, behind the reliability and ROC diagrams
_SEARCHED_FOR_STEPS = 3  # leading components; each step that is found costs the test a year


def skill_score(errors: np.ndarray, usual: np.ndarray, axis: int = 0) -> np.ndarray:
    """1 - Σ `errors` / Σ `usual` errors, where both are known: 1 is perfect, and 0 no better.

    >>> skill_score(np.array([1.0, 1, np.nan]), np.array([4.0, 4, 4])).item()
    0.75
    """
    if (gaps := np.isnan(errors + usual)).any():
        errors, usual = np.where(gaps, 0, errors), np.where(gaps, 0, usual)
    return 1 - safe_divide(errors.sum(axis), usual.sum(axis))


def ranked_errors(given: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The ranked probability score, from those of below and above normal along the first axis."""
    return ((given - outcomes) ** 2).sum(axis=0)


def roc_area(given: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """How often a year with the event was given more than one without; a tie counts half.

    given, outcomes: (years, cells), with NaN in years that do not count.

    >>> roc_area(np.array([[0.6], [0.3], [0.3]]), np.array([[1.0], [1], [0]])).tolist()
    [0.75]
    """
    known = ~np.isnan(given + outcomes)
    events, others = known & (outcomes == 1), known & (outcomes == 0)
    # Steps of 0.0001 make ties of the years that were given climatology but for rounding.
    steps = np.rint(np.where(known, given, 0) * 10_000).astype(np.int16)
    halves = np.zeros(given.shape, np.uint8 if len(given) < 128 else np.uint16)
    for row in np.where(others, steps, np.int16(20_000)):
        halves += (steps > row).view(np.uint8)
        halves += (steps >= row).view(np.uint8)
    pairs = events.sum(axis=0) * others.sum(axis=0)
    return safe_divide((halves * events).sum(axis=0), 2 * pairs)


def tally(given: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, `BINS`): the weight of the forecasts in each bin, times 1, the probability, the event."""
    known = ~np.isnan(given + outcomes)
    own, weights = given[known], np.broadcast_to(weights, given.shape)[known]
    bins = np.minimum((own * BINS).astype(np.intp), BINS - 1)
    return np.array([np.bincount(bins, weights * one, BINS) for one in (1, own, outcomes[known])])


def link_p(
    scores: np.ndarray, years: np.ndarray, target: np.ndarray, valid: np.ndarray | None
) -> np.ndarray:
    """The chance that an unrelated predictor adds as much to the trend, for each cell.

    It is the F test of the predictor's `scores`, (years, k), added to their `_slow_change`. A line
    would do for a steady trend, but two series whose warming speeds up would then look linked.
    F is multiplied by (1 - ab) / (1 + ab), for the correlations a and b of successive years
    in the scores and in the detrended cell, as such years are worth fewer independent ones.

    target: (years, cells), 0 where not `valid`.
    """
    from scipy.special import fdtrc

    added = scores.shape[1]
    if not added:
        return np.full(target.shape[1], np.nan)
    valid = np.ones((len(years), 1), bool) if valid is None else valid
    trend = _slow_change(scores, years)
    terms = trend.shape[1]
    basis = np.linalg.qr(np.column_stack([trend, scores]))[0]
    detrended, residuals = (
        (target - product(design, fit(design, target, valid)[0])) * valid
        for design in (basis[:, :terms], basis)
    )
    count = valid.sum(axis=0)
    freedom = np.maximum(count - basis.shape[1], 1)
    total = column_squares(detrended)
    unexplained = column_squares(residuals)
    gain = np.maximum(total - unexplained, 0) / added
    f_ratio = safe_divide(gain * freedom, unexplained + 1e-12 * total, 0.0)

    # Each fitted term makes the residuals alternate, and so takes about 1 / n from their
    # autocorrelation. The cell gets one more, for the bias that grows with the autocorrelation.
    follows = np.diff(years) == 1
    of_scores = _autocorrelation(basis[:, terms:], follows).mean()
    of_scores += terms / len(years)
    of_cells = _autocorrelation(detrended, follows) + (terms + 1) / np.maximum(count, 1)
    shared = np.clip(of_scores * of_cells, 0, 0.8)
    p = fdtrc(added, freedom, f_ratio * (1 - shared) / (1 + shared))
    return np.where(count >= fewest_training(added), p, np.nan)


def _slow_change(scores: np.ndarray, years: np.ndarray) -> np.ndarray:
    """(years, terms): a parabola, and a step wherever a leading component has an abrupt one."""
    parabola = np.vander((years - years.mean()) / np.ptp(years), 3, increasing=True)
    orthonormal = np.linalg.qr(parabola)[0]
    residuals = project_out(orthonormal.T, scores[:, :_SEARCHED_FOR_STEPS])
    rows = {find_step(column, orthonormal[:, 1:]) for column in residuals.T}
    steps = [np.arange(len(years)) >= row for row in sorted(filter(None, rows))]
    return np.column_stack([parabola, *steps])


def _autocorrelation(values: np.ndarray, follows: np.ndarray) -> np.ndarray:
    products = np.einsum("ij,ij->j", values[1:][follows], values[:-1][follows])
    return safe_divide(products, column_squares(values), 0.0)
