"""Pairs of series that two fields share, from each field's dates × dates matrix."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...decomposition.covariance import EXHAUSTED
from ...runtime.linalg import column_squares, eigen, product


class Pairs(NamedTuple):
    """`left` and `right`, (EOFs, pairs), mix each field's scores into the paired series.

    `strengths`, (pairs,), are the products of those series, falling.
    """

    left: np.ndarray
    right: np.ndarray
    strengths: np.ndarray


def eof_scores(gram: np.ndarray, count: int, floor: float = EXHAUSTED) -> np.ndarray:
    """U √λ, (dates, at most `count`): a field in the coordinates of its leading EOFs.

    gram: X diag(w) Xᵀ of the centred field. EOFs under `floor` of its variance are left out.

    >>> np.abs(eof_scores(np.array([[4.0, -4], [-4, 4]]), 2)).round(6).tolist()
    [[2.0], [2.0]]
    """
    values, vectors = eigen(gram, min(count, len(gram)))
    kept = values > floor * np.trace(gram)
    return vectors[kept].T * np.sqrt(values[kept])


def covariance_pairs(left: np.ndarray, right: np.ndarray, count: int) -> Pairs:
    """Maximum covariance analysis: the leading singular vectors of leftᵀ right.

    left, right: (dates, EOFs), from `eof_scores`.
    """
    cross = product(left.T, right)
    if not cross.size:
        return Pairs(cross[:, :0], cross.T[:, :0], np.empty(0))
    # The few leading eigenvectors cost a fraction of a whole SVD.
    values, vectors = eigen(product(cross, cross.T), min(count, *cross.shape))
    kept = values > 1e-14 * values[0]
    strengths = np.sqrt(values[kept])
    return Pairs(vectors[kept].T, product(vectors[kept], cross).T / strengths, strengths)


def canonical_pairs(left: np.ndarray, right: np.ndarray, count: int) -> Pairs:
    """Canonical correlation analysis: the same once every EOF has unit length.

    The paired series then have unit length too, and `strengths` are their correlations.

    >>> a, b = np.array([[1.0], [-1], [1], [-1]]), np.array([[1.0], [1], [-1], [-1]])
    >>> canonical_pairs(5 * a, 3 * a + 4 * b, 1).strengths.round(6).tolist()
    [0.6]
    """
    sizes = [np.sqrt(column_squares(one)) for one in (left, right)]
    found = covariance_pairs(left / sizes[0], right / sizes[1], count)
    return Pairs(found.left / sizes[0][:, None], found.right / sizes[1][:, None], found.strengths)
