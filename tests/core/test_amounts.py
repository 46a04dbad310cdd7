"""Which data add up over a season."""

import pytest

from teleconnect.core.time.steps import Step
from teleconnect.core.units.amounts import summary_of

MONTH = Step("month")


@pytest.mark.parametrize(
    ("units", "name"),
    [
        ("mm", "rain"),
        ("mm", "v"),
        ("Millimeters", "ppt (precipitation_amount)"),
        ("kg m-2", "pr"),
        ("kg m**-2", "tp (Total precipitation)"),
        ("kg/m^2", "APCP"),
        ("l/m²", "lluvia"),
        ("inches", "prcp"),
        ("cm", "snowfall"),
        ("mm", "rr (thickness_of_rainfall_amount)"),
        ("mm", "pet"),
        ("", "rain_mm"),
    ],
)
def test_amounts_are_totalled(units, name):
    assert summary_of(units, MONTH, name) == (True, units or "mm")


@pytest.mark.parametrize(
    ("units", "name"),
    [
        ("mm/day", "rain"),
        ("mm month-1", "rain"),
        ("mm per month", "rain"),
        ("kg m-2 s-1", "pr"),
        ("K", "v"),
        ("m", "z500"),
        ("m", "v"),
        ("m", "terrain"),
        ("mm", "sla (Sea level anomaly)"),
        ("mm", "soil (soil_moisture_content)"),
        ("kg m-2", "pr_wtr (Precipitable Water)"),
        ("kg m**-2", "tcwv"),
        ("mm", "swe"),
        ("cm", "lwe_thickness"),
        ("mm", "maximum daily rain"),
        ("", "ndvi_atacama"),
    ],
)
def test_rates_and_states_keep_their_unit(units, name):
    assert summary_of(units, MONTH, name) == (False, units)


def test_the_variable_tells_before_the_file():
    assert not summary_of("mm", MONTH, "soil moisture", "rain_and_soil").total
    assert summary_of("mm", MONTH, "precip", "surface_level").total


@pytest.mark.parametrize(
    ("units", "step", "name", "label"),
    [
        ("", MONTH, "rain", "(mean of the season)"),
        ("unitless", Step("day"), "v", "(mean of the season)"),
        ("days", MONTH, "wet", "days (mean per month)"),
        ("mm", Step("irregular"), "rain", "mm (mean per date)"),
        ("m", MONTH, "tp (Total precipitation)", "m (mean of the monthly values)"),
        ("", MONTH, "Rain (mm/day)", "mm/day"),
    ],
)
def test_where_the_unit_cannot_tell_the_label_does(units, step, name, label):
    assert summary_of(units, step, name) == (False, label)


@pytest.mark.parametrize("name", ["ukraine", "grain", "terrain", "Bahrain", "drain", "smelt"])
def test_a_word_that_holds_the_name_of_a_flow_is_none(name):
    assert summary_of("cm", MONTH, name) == (False, "cm")


@pytest.mark.parametrize("name", ["Temple", "Tempe", "Grossstadt"])
def test_a_word_that_holds_the_name_of_a_state_is_none(name):
    assert summary_of("mm", MONTH, name) == (True, "mm")


@pytest.mark.parametrize("name", ["MonthlyRain", "totalrainfall", "precip2020", "snowmelt"])
def test_a_flow_is_known_in_a_compound(name):
    assert summary_of("cm", MONTH, name) == (True, "cm")
