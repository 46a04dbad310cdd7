"""Pairs of series that two fields share, from each field's dates × dates matrix.

A field's scores on all of its EOFs are the field itself in other coordinates. So the pairs can be
sought among the scores, which are never wider than the number of dates.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...decomposition.covariance import EXHAUSTED
from ...runtime.linalg import column_squares, eigen, product

_ROUNDING = 1e-14  # of the leading pair's squared covariance: a pair with less has none


class Pairs(NamedTuple):
    """How to combine two fields' scores A and B into the paired series, A u and B v.

    left, right: u and v of each pair, (EOFs, pairs).
    strengths: (A u)ᵀ(B v) of each pair, (pairs,), falling.
    """

    left: np.ndarray
    right: np.ndarray
    strengths: np.ndarray


def eof_scores(gram: np.ndarray, count: int, least_share: float = EXHAUSTED) -> np.ndarray:
    """A field in the coordinates of its leading EOFs, (dates, at most `count`).

    The scores are U √λ, for the eigenvectors U and the eigenvalues λ of `gram`.

    gram: X diag(w) Xᵀ, (dates, dates), of the centred field X and its cells' weights w.
    least_share: EOFs with no more than this share of the variance are left out.

    >>> np.abs(eof_scores(np.array([[4.0, -4], [-4, 4]]), 2)).round(6).tolist()
    [[2.0], [2.0]]
    """
    eigenvalues, eigenvectors = eigen(gram, min(count, len(gram)))
    has_variance = eigenvalues > least_share * np.trace(gram)
    return eigenvectors[has_variance].T * np.sqrt(eigenvalues[has_variance])


def covariance_pairs(left: np.ndarray, right: np.ndarray, count: int) -> Pairs:
    """Maximum covariance analysis: the `count` leading singular vectors of C = AᵀB.

    u are the eigenvectors of C Cᵀ, whose eigenvalues are the squared singular values σ², and
    v = Cᵀu / σ. The few leading eigenvectors cost a fraction of a whole SVD.

    left, right: A and B, (dates, EOFs), from `eof_scores`.
    """
    cross = product(left.T, right)
    if cross.size == 0:
        return Pairs(cross[:, :0], cross.T[:, :0], np.empty(0))
    count = min(count, *cross.shape)
    eigenvalues, eigenvectors = eigen(product(cross, cross.T), count)
    has_covariance = eigenvalues > _ROUNDING * eigenvalues[0]
    singular_values = np.sqrt(eigenvalues[has_covariance])
    u = eigenvectors[has_covariance]
    v = product(u, cross).T / singular_values
    return Pairs(u.T, v, singular_values)


def canonical_pairs(left: np.ndarray, right: np.ndarray, count: int) -> Pairs:
    """Canonical correlation analysis: `covariance_pairs` once every EOF's scores have unit length.

    The paired series then have unit length too, and the `strengths` are their correlations.

    left, right: (dates, EOFs), from `eof_scores`. Each one's columns must be orthogonal.

    >>> a, b = np.array([[1.0], [-1], [1], [-1]]), np.array([[1.0], [1], [-1], [-1]])
    >>> canonical_pairs(5 * a, 3 * a + 4 * b, 1).strengths.round(6).tolist()
    [0.6]
    """
    left_lengths = np.sqrt(column_squares(left))
    right_lengths = np.sqrt(column_squares(right))
    pairs = covariance_pairs(left / left_lengths, right / right_lengths, count)
    return Pairs(
        left=pairs.left / left_lengths[:, None],
        right=pairs.right / right_lengths[:, None],
        strengths=pairs.strengths,
    )
