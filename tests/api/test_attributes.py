"""The descriptions that the maps of `api` carry, on synthetic data."""

import pytest

from support.labelled import labelled
from teleconnect.results import stored

api = pytest.importorskip("teleconnect.api")
DATA = labelled()
ONI = DATA[24:, 2, 2].rename("ONI").reset_coords(drop=True)


def test_a_correlation_has_its_dates_phases_and_test():
    attributes = api.correlate(DATA, ONI, lag=1, false_discovery_rate=0.1).r.attrs
    assert (attributes["measure"], attributes["units"]) == ("correlation", "1")
    assert (attributes["first_date"], attributes["period"]) == ("1992-02-01", "1992–1997")
    assert (attributes["high_phase"], attributes["test_level"]) == ("high ONI", 0.1)
    assert stored.from_json(attributes["teleconnect_description"]).pairing.band_lags == {"ONI": 1}


def test_a_warning_stays_with_its_own_call():
    with pytest.warns(api.TeleconnectWarning) as caught:
        short = api.trend(DATA[:48])
    assert short.slope.attrs["warnings"] == "\n".join(str(entry.message) for entry in caught)
    assert "too short" not in api.eof(DATA, 1, resamples=0).loadings.attrs.get("warnings", "")


@pytest.mark.filterwarnings("ignore::teleconnect.api.TeleconnectWarning")
def test_a_record_that_is_too_short_to_test_names_no_test():
    untested = api.eof(DATA, 1, resamples=0).loadings.attrs.get("test")
    assert api.eof(DATA[:12], 1, preprocess="none").loadings.attrs.get("test") == untested
    assert api.eof(DATA, 1, resamples=5).loadings.attrs["test"] != untested
