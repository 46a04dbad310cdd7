"""What follows from any components, and their values on new maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import WEIGHTS, anomalies, cells, explained, monthly
from teleconnect.core.decomposition.modes import modes_of
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series


def oblique(x):
    """Three components that correlate strongly, with their own means and sizes."""
    mixed = x[:, :20].reshape(96, 4, 5).mean(axis=2)[:, :3] @ np.triu(np.ones((3, 3)))
    return mixed * [1, -30, 0.1] + [5, 0, -2]


@pytest.mark.parametrize("width", [5, None])
def test_components_need_not_be_orthogonal(width):
    series, x = anomalies(width=width)
    components = oblique(x)
    plain, partial = (
        modes_of(series, components, "A", "correlation"),
        modes_of(series, components, "A"),
    )
    assert_allclose(plain.loadings, literal.correlation_maps(components, x), atol=1e-5)
    assert_allclose(partial.loadings, literal.partial_r(x, components), atol=1e-4)
    assert_allclose(partial.variance_percent, explained(x, components, WEIGHTS), atol=1e-3)


def test_a_cell_that_is_almost_wholly_explained_keeps_its_partial_loadings():
    a, b, c = np.random.default_rng(0).standard_normal((3, 96))
    x, components = np.column_stack([a + 1e-3 * (b + c), c]), np.column_stack([a, b])
    found = modes_of(Series.from_array(x), components, "A").loadings
    assert_allclose(found, literal.partial_r(x, components), atol=1e-3)


def test_residuals_are_those_of_least_squares_and_keep_their_gaps():
    series, x = anomalies(gaps=0.03, width=10)
    blocks = modes_of(series, oblique(x), "A").residuals(series)
    wanted = np.where(np.isnan(cells(gaps=0.03)), np.nan, literal.residuals(x, oblique(x)))
    assert_allclose(np.hstack([values for _, values in blocks]), wanted, atol=1e-4)


def test_the_area_is_where_a_component_explains_half():
    series, x = anomalies()
    r = literal.correlation_maps(oblique(x), x)
    summary = modes_of(series, oblique(x), "A", "correlation").summary(WEIGHTS)
    assert_allclose(summary["area_km2"], (r**2 >= 0.5) @ WEIGHTS)


def trained(unit=1.0):
    """A series of 66 months, its anomalies, and the next 30 months as values and as anomalies."""
    values, month = cells() * unit, np.arange(96) % 12
    x = values - np.array([values[:66][month[:66] == m].mean(axis=0) for m in range(12)])[month]
    series = Series.from_array(values[:66], monthly(66), Preparation(), WEIGHTS, width=10)
    return series, x[:66], (values[66:], monthly(30, "1995-07")), x[66:]


@pytest.mark.parametrize("unit", [1, 1e-30])
def test_new_maps_are_projected_on_the_weighted_eofs(unit):
    series, x, new, later = trained(unit)
    modes = eof(series, 3)
    patterns = (x.T @ modes.components) * WEIGHTS[:, None]
    wanted = later @ patterns / (x @ patterns).std(axis=0)
    assert_allclose(modes.project(*new), wanted, atol=1e-4)


@pytest.mark.parametrize("unit", [1, 1e-30])
@pytest.mark.parametrize(
    "method", [lambda s: sata(s, 3, 15), lambda s: eot(s, 3)], ids=["sata", "eot"]
)
def test_new_maps_are_averaged_over_the_centres_less_the_earlier_components(method, unit):
    series, x, new, later = trained(unit)
    modes, left, wanted = method(series), np.vstack([x, later]) / unit, []
    for columns, phase, _ in modes.centres:
        component = np.average(left[:, columns] * phase, axis=1, weights=WEIGHTS[columns])
        left -= np.outer(component, component[:66] @ left[:66]) / (component[:66] ** 2).sum()
        wanted.append(component[66:])
    assert_allclose(modes.project(*new) / unit, np.transpose(wanted), atol=1e-4)


@pytest.mark.parametrize(
    "preparation",
    [Preparation("none"), Preparation("zscore", True), Preparation(base=("1990", "1994"))],
)
def test_fields_side_by_side_give_back_their_own_components(preparation):
    values = [cells(0, gaps=0.03), cells(1)[:, :30]]
    values[1][:, 4] = np.nan
    members = [Series.from_array(one, monthly(96), preparation, width=20) for one in values]
    modes = sata(Series.side_by_side(members), 3, 20)
    found = modes.project([one[50:] for one in values], monthly(46, "1994-03"))
    clear = ~np.isnan(values[0][50:]).any(axis=1)
    assert_allclose(found[clear], modes.components[50:][clear], atol=1e-4)
    assert_allclose(found, modes.components[50:], atol=0.02 * modes.components.std())


def test_maps_of_another_grid_are_refused():
    with pytest.raises(TeleconnectError, match="72 cells"):
        eof(anomalies()[0], 2).project(cells()[:, :70], monthly(96))


def test_residuals_are_in_the_fields_units_however_small():
    x = anomalies()[1]
    series = Series.from_array(x * 1e-30)
    ((_, found),) = modes_of(series, oblique(x), "A").residuals(series)
    assert_allclose(found * 1e30, literal.residuals(x, oblique(x)), atol=1e-4)
