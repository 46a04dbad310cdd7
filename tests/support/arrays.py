"""Arrays for the tests of core, as it takes them and as the literal methods do."""

import numpy as np

from support import literal
from support.clouds import filled
from support.fields import area_weights, climate
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.prepare import Preparation
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline

WEIGHTS = area_weights()


def monthly(count, first="1990-01"):
    return Timeline.starting(first, "month", count)


def cells(seed=0, dates=96, gaps=0.0):
    """`climate` as (dates, 72), in float64."""
    return climate(seed, dates, gaps=gaps).reshape(dates, -1).astype(float)


def anomalies(seed=0, dates=96, gaps=0.0, width=None):
    """A series of 72 cells with `WEIGHTS`, and the centred anomalies that it should hold.

    With gaps they are those that it does hold; test_gaps.py checks the filling.
    """
    values = cells(seed, dates, gaps)
    series = Series.from_array(values, monthly(dates), Preparation(), WEIGHTS, width=width)
    if gaps:
        return series, filled(series)
    return series, literal.centred(literal.prepare(values, "anomalies"))


def field_of(values, method="none", weights=None, width=None, **settings):
    source = ArraySource(values, monthly(len(values)), width=width)
    weigh = None if weights is None else lambda: weights
    return Field(source, Preparation(method, **settings), weigh=weigh)


def explained(x, components, weights):
    """The percent of the weighted variance that each component adds to those before it."""
    counts = range(components.shape[1] + 1)
    left = [(literal.residuals(x, components[:, :k]) ** 2).sum(axis=0) @ weights for k in counts]
    return -100 * np.diff(left) / left[0]


def signed_like(found, wanted):
    """The columns of `found`, each with the sign that brings it nearer to `wanted`."""
    return found * np.sign((found * wanted).sum(axis=0))


def partial_loadings(x, components):
    """Partial r, and 0 where the other components leave only rounding error of a cell."""
    others = [np.delete(components, k, axis=1) for k in range(components.shape[1])]
    left = np.array([literal.residuals(x, rest).var(axis=0) for rest in others])
    return np.where(left > 1e-10 * x.var(axis=0), literal.partial_r(x, components), 0)
