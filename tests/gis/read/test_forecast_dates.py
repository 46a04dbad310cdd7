"""Forecasts are dated by what they are for, and an uneven axis is never laid in a row."""

import numpy as np
import pytest
from osgeo import gdal

from support.files import months, read
from support.forecasts import IRI_MONTHS, STARTS, YEARS, write_axes, write_cfgrib_means
from teleconnect.core.time.calendars import Date
from teleconnect.core.time.intervals import Interval
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

SUMMER = {"L": ([2.5], {"units": "months", "pointwidth": 3.0})}


def built(run, path, **options):
    result = run("buildstack", "OUTPUT", SOURCE=path, **options)
    return read(result["OUTPUT"]), result


@pytest.mark.parametrize("form", ["nc", "converted", "first date"])
def test_a_start_and_a_lead_give_the_season(run, tmp_path, form):
    path = write_axes(tmp_path / "a.nc", {"S": (STARTS, IRI_MONTHS), **SUMMER})
    if form == "converted":
        gdal.Translate(str(tmp_path / "a.tif"), str(path))
        path = tmp_path / "a.tif"
    options = {"FIRST_DATE": "JJA 1991", "STEP": "year"} if form == "first date" else {}
    stack, result = built(run, path, **options)
    assert stack.names == [f"{year}-07-01" for year in YEARS] and "Jun-Aug 1991" in result.log


@pytest.mark.parametrize(
    ("length", "starts_by_file"),
    [
        (3, [range(24)]),
        (3, [[9], [10]]),  # November-January and December-February alone
        (3, [range(21), [21], [22], [23]]),
        (2, [range(24)]),
        (6, [range(24)]),
        (12, [range(3, 24)]),
    ],
)
def test_monthly_starts_give_overlapping_seasons(run, tmp_path, length, starts_by_file):
    folder = tmp_path / "in"
    folder.mkdir()
    lead = ([1 + length / 2], {"units": "months", "pointwidth": float(length)})
    since_2000 = {"units": "months since 2000-01-01", "calendar": "360"}
    for starts in starts_by_file:
        name = f"issued_{Date(2000).plus_months(starts[0]).iso()}.nc"  # which must not date it
        path = write_axes(folder / name, {"S": (starts, since_2000), "L": lead})
    stack, result = built(run, folder if len(starts_by_file) > 1 else path)

    timeline = open_raster(RasterSource(str(result["OUTPUT"]), "built")).timeline
    first_months = [Date(2000, 2).plus_months(n) for starts in starts_by_file for n in starts]
    assert list(timeline.intervals) == [Interval.of_months(first, length) for first in first_months]
    positions = [n for starts in starts_by_file for n in range(len(starts))]
    assert stack.values[:, 0, 0].tolist() == positions


def test_the_same_season_twice_is_refused(run, tmp_path):
    path = write_axes(tmp_path / "a.nc", {"S": ([9, 10, 10], IRI_MONTHS), **SUMMER})
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert "1961-01-01 occurs twice" in message and "band 2" in message and "band 1" not in message


def test_hindcasts_and_a_forecast_join_in_order(run, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    write_axes(folder / "fcst.nc", {"S": ([12 * 61 + 4], IRI_MONTHS), **SUMMER})
    write_axes(folder / "hcst.nc", {"S": (STARTS, IRI_MONTHS), **SUMMER})
    stack, _ = built(run, folder)
    assert stack.names == [f"{year}-07-01" for year in [*YEARS, 2021]]
    assert stack.values[:, 0, 0].tolist() == [0, 1, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("start", "lead", "first"),
    [
        (("S", STARTS), ("L", [0.5, 1.5], "months"), "1991-06-01"),
        (("time", STARTS), ("forecastMonth", [1, 9], ""), "1992-01-01"),
    ],
)
def test_the_chosen_lead_is_added(run, tmp_path, start, lead, first):
    name, values, units = lead
    axes = {start[0]: (start[1], IRI_MONTHS), name: (values, {"units": units})}
    stack, _ = built(run, write_axes(tmp_path / "a.nc", axes), SELECT=f"{name}={values[1]}")
    assert stack.names[0] == first and stack.values[0, 0, 0] == 1


@pytest.mark.parametrize(
    ("start", "units", "typed", "month"),
    [
        (("init", YEARS, {}), "", "1992", 1),
        (("S", STARTS, IRI_MONTHS), "months", "JJA 1992", 7),
        (("time", STARTS, IRI_MONTHS), "months", "1992-06", 6),
    ],
)
def test_a_lead_in_doubt_needs_the_first_date_and_keeps_its_gaps(
    run, tmp_path, start, units, typed, month
):
    axes = {start[0]: start[1:], "lead": ([1, 2], {"units": units})}
    path = write_axes(tmp_path / "a.nc", axes)
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path, SELECT="lead=2")
    assert "lead = 2" in message and "FIRST_DATE" in message
    stack, _ = built(run, path, SELECT="lead=2", FIRST_DATE=typed)
    assert stack.names == [f"{year + 1}-{month:02d}-01" for year in YEARS]


@pytest.mark.parametrize("converted", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "attributes", "cause"),
    [
        ("lead", np.nan, {"units": "days"}, "lead = nan, but that is a missing value"),
        ("lead", 1e20, {"units": "days"}, "lead = 1e+20, but that is a missing value"),
        ("forecastMonth", np.inf, {}, "forecastMonth = inf, but that is a missing value"),
        ("L", 2.5, {"units": "months", "pointwidth": "3 months"}, "pointwidth, '3 months', is"),
        ("L", 2.5, {"units": "months", "pointwidth": -1}, "pointwidth, '-1"),
    ],
)
def test_an_unusable_lead_needs_the_first_date(
    run, tmp_path, converted, name, value, attributes, cause
):
    path = write_axes(tmp_path / "a.nc", {"S": (STARTS, IRI_MONTHS), name: ([value], attributes)})
    if converted:
        gdal.Translate(str(tmp_path / "a.tif"), str(path))
        path = tmp_path / "a.tif"
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert cause in message and "FIRST_DATE" in message
    stack, _ = built(run, path, FIRST_DATE="JJA 1991")
    assert stack.names == [f"{year}-07-01" for year in YEARS]


@pytest.mark.parametrize("values", [[np.nan] * 5, [45, 45, np.nan, 45, 45]])
def test_starts_with_missing_leads_are_not_taken_for_the_targets(run, tmp_path, values):
    leads = {"lead": (values, {"units": "days"}, ("S",))}
    path = write_axes(tmp_path / "a.nc", {"S": (STARTS, IRI_MONTHS)}, leads)
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert "lead = nan, but that is a missing value" in message


def test_starts_with_unlike_leads_are_not_taken_for_the_targets(run, tmp_path):
    leads = {"lead": ([45, 45, 75, 45, 105], {"units": "days"}, ("S",))}
    path = write_axes(tmp_path / "a.nc", {"S": (STARTS, IRI_MONTHS)}, leads)
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert "lead = 45, but it is not the same for every start" in message


def test_files_with_a_lead_in_doubt_are_ordered_by_their_starts(run, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    write_axes(
        folder / "a.nc", {"init": ([2021], {"units": "years since 0-1-1"}), "lead": ([1], {})}
    )
    write_axes(
        folder / "b.nc", {"init": (YEARS, {"units": "years since 0-1-1"}), "lead": ([1], {})}
    )
    stack, _ = built(run, folder, FIRST_DATE="1991")
    assert stack.names == [f"{year}-01-01" for year in [*YEARS, 2021]]
    assert stack.values[:, 0, 0].tolist() == [0, 1, 2, 3, 4, 0]


def test_cfgribs_monthly_means_are_of_the_month_before_their_stamp(run, tmp_path):
    assert built(run, write_cfgrib_means(tmp_path / "a.nc"))[0].names == months(4, 2021, 12)


@pytest.mark.parametrize("valid_time", [True, False])
def test_cfgribs_means_from_several_starts(run, tmp_path, valid_time):
    since = {"units": "days since 2001-01-01", "standard_name": "forecast_reference_time"}
    axes = {"time": ([0, 365, 730], since), "step": ([31, 59], {"units": "days"})}
    valid = np.add.outer([0, 365, 730], [31, 59])
    others = (
        {"valid_time": (valid, {"units": since["units"]}, ("time", "step"))} if valid_time else {}
    )
    stack, _ = built(run, write_axes(tmp_path / "a.nc", axes, others), SELECT="step=59")
    assert stack.names == ["2001-02-01", "2002-02-01", "2003-02-01"]


@pytest.mark.parametrize("form", ["nc", "converted", "folder"])
@pytest.mark.parametrize("first_date", ["", "2003-01"])
def test_an_uneven_axis_in_unknown_units_is_refused(run, tmp_path, form, first_date):
    days = np.array([52655, 52686, 52714, 52745, 52775, 52867, 52898, 52928])
    facts = {"units": "Modified Julian Date"}
    path = write_axes(tmp_path / "a.nc", {"time": (days, facts)})
    if form == "converted":
        gdal.Translate(str(tmp_path / "a.tif"), str(path))
        path = tmp_path / "a.tif"
    elif form == "folder":
        path = tmp_path / "in"
        path.mkdir()
        for number, part in enumerate((days[:5], days[5:])):
            write_axes(path / f"t{number}.nc", {"time": (part, facts)})
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path, FIRST_DATE=first_date)
    assert "uneven" in message and "from 52775 to 52867" in message


@pytest.mark.parametrize("values", [[52655, 52686, 52714, 52745], [1, 2, 1, 2], [0, 0, 0, 0]])
def test_an_even_axis_or_a_counter_takes_the_first_date(run, tmp_path, values):
    path = write_axes(tmp_path / "a.nc", {"time": (values, {})})
    assert built(run, path, FIRST_DATE="2003-01")[0].names == months(4, 2003)


def test_a_lead_in_hours_is_added(run, tmp_path):
    starts = (range(4), {"units": "days since 1991-05-01"})
    axes = {"init_time": starts, "lead_time": ([24, 48], {"units": "hours"})}
    stack, _ = built(run, write_axes(tmp_path / "a.nc", axes), SELECT="lead_time=48")
    assert stack.names == [f"1991-05-0{day}" for day in range(3, 7)]
