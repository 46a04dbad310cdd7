"""Lines, curves and steps in time, against least squares done the long way."""

import numpy as np
import pytest

from support.arrays import monthly
from support.twins import twin_of
from teleconnect.core.stats.polynomials import polynomial_basis
from teleconnect.core.stats.step_change import best_shared_step, shared_step_squares
from teleconnect.core.stats.time_shapes import time_shape

TIME = np.linspace(-1, 1, 240)


@twin_of(best_shared_step, shared_step_squares)
@pytest.mark.parametrize("seed", range(3))
def test_the_best_step_is_that_of_trying_every_date(seed):
    values = np.random.default_rng(seed).standard_normal((30, 4)).cumsum(axis=0)
    basis = polynomial_basis(monthly(30), 2)
    errors = [
        np.linalg.lstsq(np.column_stack([*basis, np.arange(30) >= row]), values, None)[1].sum()
        for row in range(1, 30)
    ]
    row, explained = best_shared_step(values, basis)
    assert row == 1 + np.argmin(errors)
    without_step = np.linalg.lstsq(basis.T, values, None)[1].sum()
    assert explained == pytest.approx(without_step - min(errors))
    assert shared_step_squares(values, basis)[1:] == pytest.approx(without_step - np.array(errors))


@twin_of(time_shape)
@pytest.mark.parametrize(
    ("change", "shape"), [(-TIME, "line"), (TIME**2, "curve"), (1.0 * (TIME > 0.5), "step")]
)
def test_each_shape_is_named(change, shape):
    values = change / change.std() + 0.4 * np.random.default_rng(0).standard_normal(240)
    fitted = time_shape(values, monthly(240))
    assert (fitted.shape, fitted.is_trend) == (shape, True)
    assert fitted.r == pytest.approx(np.corrcoef(TIME, values)[0, 1], abs=1e-3)
    designs = {
        "line": [np.vander(TIME, 2)],
        "curve": [np.vander(TIME, 3)],
        "step": [np.vander(1.0 * (np.arange(240) >= row), 2) for row in range(24, 217)],
    }
    errors = min(np.linalg.lstsq(design, values, None)[1][0] for design in designs[shape])
    assert fitted.share == pytest.approx(1 - errors / 240 / values.var(), abs=1e-3)


def test_noise_and_one_swing_of_a_short_record_are_not_trends():
    noise = np.random.default_rng(0).standard_normal((50, 40))
    assert not any(time_shape(values, monthly(40)).is_trend for values in noise)
    assert not time_shape(np.sin(np.linspace(0, np.pi, 36)), monthly(36)).is_trend
