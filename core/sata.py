"""The sequential autoencoder for teleconnection analysis (He and Eastman 2020)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import (
    SPENT,
    Centres,
    Modes,
    check_count,
    explained_percent,
    partial_loadings,
    report_shortfall,
)
from .runtime.linalg import product, ratio, without
from .runtime.progress import SILENT, Progress
from .series import Series
from .stats.ranking import dominant_phase, top_share

# Given the unit components so far (k, dates), the hidden vector of what they leave.
Engine = Callable[[np.ndarray, Progress], np.ndarray]


def sata(
    series: Series,
    count: int = 10,
    top_percent: float = 0.5,
    engine: Engine | None = None,
    progress: Progress = SILENT,
) -> Modes:
    """Find `count` components in turn, each from the residuals R of those before it.

    A component is the weighted mean, in one phase, of the `top_percent` of cells that correlate
    best with the hidden vector h of a one-node autoencoder of R. By default h is that network's
    exact optimum, the leading eigenvector of R diag(w) R'. As h is orthogonal to the earlier
    components, R'h = X'h, and R is never formed.
    """
    check_count(count)
    if engine is None:
        engine = _exact_engine(series, progress.part(0, 0.4))
        progress = progress.part(0.4, 1)
    basis = np.empty((0, series.dates))
    projections = np.empty((count, len(series.cells)), np.float32)
    remaining = series.squares.copy()
    components, centres = [], []
    hidden = _hidden_vector(engine, basis, progress.share(0, count + 1))
    along_hidden = series.project(hidden[None], progress.still())[0]
    for number in range(count):
        r = ratio(along_hidden, np.sqrt(remaining) * (remaining > SPENT * series.squares))
        if np.isnan(r).all() or (series.shares * remaining).sum() < EXHAUSTED:
            break
        centres.append(_centres(r, series.weights, top_percent))
        components.append(_phase_mean(series, centres[-1], basis, progress))
        unit = components[-1] / np.linalg.norm(components[-1])
        basis = np.vstack([basis, unit])
        # One pass over the blocks serves this component and the next one's hidden vector.
        vectors, step = [unit], progress.share(number + 1, count + 1)
        if number + 1 < count:
            vectors.append(_hidden_vector(engine, basis, step))
        along = series.project(np.array(vectors), step.still())
        projections[number], along_hidden = along[0], along[-1]
        remaining = np.maximum(remaining - along[0].astype(np.float64) ** 2, 0)
        step.at(1)
    report_shortfall(len(components), count, progress)
    projections = projections[: len(components)]
    variance = explained_percent(series, projections)
    opposite = [np.average(c.phase < 0, weights=series.weights[c.columns]) for c in centres]
    details = {
        "cells": np.array([len(c.columns) for c in centres]),
        "opposite_percent": 100 * np.array(opposite),
    }
    loadings = partial_loadings(series, basis, projections, progress)
    return Modes("SC", np.column_stack(components), loadings, variance, centres, details)


def _exact_engine(series: Series, progress: Progress) -> Engine:
    covariance = Covariance(series, progress)
    return lambda basis, _: covariance.leading_without(basis)


def _hidden_vector(engine: Engine, basis: np.ndarray, progress: Progress) -> np.ndarray:
    """Centred, of unit length, and free of the earlier components, as R'h = X'h needs."""
    hidden = engine(basis, progress)
    hidden = without(basis, (hidden - hidden.mean())[:, None])[:, 0]
    return hidden / (np.linalg.norm(hidden) or 1.0)


def _centres(r: np.ndarray, weights: np.ndarray, top_percent: float) -> Centres:
    columns = np.sort(top_share(r**2, weights, top_percent, weights.sum()))
    phase = dominant_phase(r[columns], weights[columns])
    return Centres(columns, phase, np.minimum(np.abs(r[columns]), 1) * phase)


def _phase_mean(
    series: Series, centres: Centres, basis: np.ndarray, progress: Progress
) -> np.ndarray:
    weights = series.weights[centres.columns]
    factors = centres.phase * weights / weights.sum() * series.scales[centres.columns]
    mean = np.zeros(series.dates)
    for span, values in series.columns(centres.columns, progress):
        mean += product(factors[span], values.T)
    return without(basis, (mean - mean.mean())[:, None])[:, 0]
