"""EOTs against a search by brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import WEIGHTS, anomalies, cells, explained, monthly, partial_loadings
from teleconnect.core.decomposition import covariance
from teleconnect.core.eot import CRITERIA, eot
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.prepare import Preparation
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline


def bases(modes):
    return [int(centres.columns[0]) for centres in modes.centres]


@pytest.mark.parametrize("width, held", [(None, 2000), (5, 2000), (20, 10)])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_it_picks_the_best_cells_however_it_is_worked_out(monkeypatch, criterion, width, held):
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", held)
    series, x = anomalies(width=width)
    modes, wanted = eot(series, 3, criterion), literal.eot(x, x, WEIGHTS, 3, criterion)
    assert bases(modes) == wanted
    left = [literal.residuals(x[:, cell], x[:, wanted[:k]]) for k, cell in enumerate(wanted)]
    assert_allclose(modes.components, np.transpose(left), atol=1e-4)
    assert_allclose(modes.variance_percent, explained(x, x[:, wanted], WEIGHTS), atol=1e-3)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_with_a_response_it_is_the_response_that_is_explained(criterion):
    (series, x), (response, y) = anomalies(0), anomalies(1, width=7)
    modes = eot(series, 3, criterion, response)
    assert bases(modes) == literal.eot(x, y, WEIGHTS, 3, criterion)
    assert_allclose(modes.variance_percent, explained(y, modes.components, WEIGHTS), atol=1e-3)
    assert_allclose(modes.loadings, partial_loadings(x, modes.components), atol=1e-3)
    assert_allclose(modes.response.loadings, partial_loadings(y, modes.components), atol=1e-4)


def test_a_response_of_the_same_length_is_joined_by_date():
    first, second = cells(0), cells(1)
    series = Series.from_array(first, monthly(96), Preparation(), WEIGHTS)
    response = Series.from_array(second, monthly(96, "1992-01"), Preparation(), WEIGHTS)
    modes = eot(series, 2, response=response)
    x, y = literal.prepare(first[24:], "anomalies"), literal.prepare(second[:72], "anomalies")
    assert modes.series.timeline.labels == monthly(72, "1992-01").labels
    assert bases(modes) == literal.eot(x, y, WEIGHTS, 2, "correlation")
    assert_allclose(modes.variance_percent, explained(y, x[:, bases(modes)], WEIGHTS), atol=1e-3)


@pytest.mark.parametrize(
    "dates, words",
    [
        (Timeline.starting("2050-01-01", "day", 96), "steps differ"),
        (monthly(96, "2050-01"), "no date in common"),
        (Timeline.undated(96), "joined by date"),
    ],
)
def test_a_response_that_cannot_be_joined_is_refused(dates, words):
    with pytest.raises(TeleconnectError, match=words):
        eot(anomalies()[0], 2, response=Series.from_array(cells(1), dates))


def test_the_rounding_error_of_cells_that_are_used_up_is_no_pattern():
    a, b = np.random.default_rng(0).standard_normal((2, 96))
    assert bases(eot(Series.from_array(np.column_stack([a] * 10 + [b])), 3))[1:] == [10]


def test_fields_side_by_side_all_stay_when_the_response_has_other_dates():
    both = Series.side_by_side([anomalies(0)[0], anomalies(1)[0]])
    response = Series.from_array(cells(2), monthly(96, "1992-01"), Preparation())
    assert eot(both, 2, response=response).loadings.shape == (2, 144)
