"""The tails of Student's t and of F, and the p of a correlation between independent pairs.

Degrees of freedom need not be whole numbers, and all arguments broadcast together. These call
scipy.special, which loads much faster than scipy.stats.
"""

from __future__ import annotations

import numpy as np


def t_upper_tail(t: np.ndarray, degrees_of_freedom: np.ndarray | float) -> np.ndarray:
    """The chance that Student's t exceeds this value. A two-sided p is twice that of |t|.

    >>> t_upper_tail(np.array(2.228), 10).round(3).item()
    0.025
    """
    from scipy.special import stdtr

    return stdtr(degrees_of_freedom, -t)


def t_critical_value(level: float, degrees_of_freedom: float) -> float:
    """The |t| at which a two-sided test has p = `level`.

    >>> round(t_critical_value(0.05, 10), 3)
    2.228
    """
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 1 - level / 2))


def f_upper_tail(
    f_ratio: np.ndarray, added_terms: np.ndarray | float, residual_freedom: np.ndarray | float
) -> np.ndarray:
    """The chance that F exceeds this ratio: the p of adding terms to a least-squares fit.

    added_terms, residual_freedom: the degrees of freedom of F's numerator and denominator.
    """
    from scipy.special import fdtrc

    return fdtrc(added_terms, residual_freedom, f_ratio)


def correlation_p(r: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The chance of a correlation at least this strong, of either sign, between unrelated series.

    It is the two-sided test of t = r sqrt((n - 2) / (1 - r²)), with n - 2 degrees of freedom. That
    equals the incomplete beta function I(1 - r²; (n - 2) / 2, ½), which also holds at |r| = 1.

    size: n, the independent pairs.

    >>> correlation_p(np.array([0.0, 0.632]), np.array(10)).round(3).tolist()
    [1.0, 0.05]
    """
    from scipy.special import betainc

    degrees_of_freedom = np.maximum(size - 2.0, 1e-9)
    unexplained = np.clip(1 - np.square(r), 0, 1)
    return betainc(degrees_of_freedom / 2, 0.5, unexplained)
