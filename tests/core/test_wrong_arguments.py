"""Mistakes that people make with the array interface of docs/python.md."""

import numpy as np
import pytest

from support.fields import climate
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline

V, T = climate(), Timeline.starting("1990-01", "month", 96)
DATES = np.arange("1990-01", "1998-01", dtype="M8[M]")
S = Series.from_array(V, T)
LATER = Series.from_array(V, Timeline.starting("2020-01", "month", 96))
MISTAKES = {
    "array": (lambda: sata(V), "Series.from_array"),
    "response": (lambda: eot(S, response=V), "response.*Series.from_array"),
    "resampling": (lambda: eof(S, resampling=50), r"Resampling\(50\)"),
    "count": (lambda: sata(S, count=2.5), "whole number"),
    "preparation": (lambda: Series.from_array(V, T, "anomalies"), r"Preparation\('anomalies'\)"),
    "dates": (lambda: Series.from_array(V, DATES), "Timeline.starting"),
    "text": (lambda: Series.from_array("sst.nc"), "array of numbers"),
    "year": (lambda: Timeline.starting(1982, "month", 9), "as text"),
    "no timeline": (lambda: sata(S, 2).project(V, None), "Timeline.starting"),
    "transposed": (lambda: sata(S, 2).project(V.transpose(0, 2, 1), T), r"\(6, 12\)"),
    "names": (lambda: eot(S, response=LATER), "(?=.*'the response')(?=.*'the stack')"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named(name):
    call, words = MISTAKES[name]
    with pytest.raises(TeleconnectError, match=words):
        call()


@pytest.mark.parametrize("method", ["none", "anomalies"])
def test_an_empty_date_has_no_components(method):
    new = V[:3].copy()
    new[1] = np.nan
    found = eof(Series.from_array(V, T, Preparation(method)), 2).project(new, T.take(np.arange(3)))
    assert np.isnan(found).tolist() == [[False] * 2, [True] * 2, [False] * 2]


@pytest.mark.parametrize("method", ["none", "anomalies"])
def test_summers_are_refused_by_a_fit_on_winters(method):
    winter, summer = T.select(months="DJF"), T.select(months="JJA")
    modes = eof(Series.from_array(V[winter], T.take(winter), Preparation(method)), 2)
    with pytest.raises(TeleconnectError):
        modes.project(V[summer], T.take(summer))
    winters, summers = (Timeline.starting(f"{one} 1990", "year", 96) for one in ("DJF", "JJA"))
    modes = eof(Series.from_array(V, winters, Preparation(method)), 2)
    with pytest.raises(TeleconnectError):
        modes.project(V, summers)
    assert np.allclose(modes.project(V, winters), modes.components, atol=1e-3)
