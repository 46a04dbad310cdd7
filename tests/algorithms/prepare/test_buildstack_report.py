"""The report of what was understood, on synthetic files."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.fields import climate
from support.files import months, write_nc, write_tif
from teleconnect.reports import stack as stack_report
from teleconnect.reports.atlas import Atlas


def understood(run, source, **options):
    """The first table by topic, and the whole page. No stack is asked for."""
    page = Path(run("buildstack", "REPORT", SOURCE=source, **options)["REPORT"]).read_text("utf-8")
    rows = re.findall(r"<tr><td>(.*?)</td><td>(.*?)</td></tr>", page.split("</table>")[0])
    return {topic: html.unescape(text) for topic, text in rows}, page


def test_it_tells_how_a_file_was_read(run, tmp_path):
    stored = np.tile(np.arange(12, dtype="i2").reshape(3, 4), (10, 1, 1))
    stored[:, 0, 0] = stored[4] = -5
    facts = {"units": "K", "long_name": "<b>heat</b>", "scale_factor": 0.5, "add_offset": 270.0}
    time = 15 + 30 * np.delete(np.arange(12), [2, 3])
    path = write_nc(
        tmp_path / "a.nc", stored, time=time, calendar="360_day", attributes=facts, fill=-5
    )
    told, page = understood(run, path)
    assert told.pop("Grid").startswith("4 x 3 cells")
    assert told == {
        "Format": "NetCDF",
        "Variable": "v (<b>heat</b>)",
        "Unit": "K",
        "Conversion": "times 0.5, plus 270",
        "Period": "10 dates; the first is Jan 1990, and the last Dec 1990",
        "Step": "month, in the 360-day calendar",
        "Missing dates": "2 after Feb 1990",
        "Dates with no data": "1: 1990-07-01",
        "Taken as missing": "-5",
        "Cells with data": "11 of 12",
        "Values": "270.5 to 275.5 K",
    }
    assert page.count("<figure") == 3 and "<b>" not in page


def test_its_maps_and_series_are_those_of_the_data(run, tmp_path, monkeypatch):
    values, drawn = climate(dates=24).astype(float), []
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    draw = Atlas.draw
    monkeypatch.setattr(
        Atlas, "draw", lambda *given, **options: drawn.append(given[2]) or draw(*given, **options)
    )
    monkeypatch.setattr(stack_report, "draw_series", lambda *given: drawn.append(given[2]))
    understood(run, write_tif(tmp_path / "a.tif", values))
    weights = np.cos(np.radians(np.arange(75, -90, -30)))[:, None] * np.isfinite(values)
    assert_allclose(drawn[0], np.nanmean(values, axis=0).ravel())
    assert_allclose(drawn[1], 100 * np.isfinite(values).mean(axis=0).ravel())
    assert_allclose(drawn[2], np.nansum(values * weights, (1, 2)) / weights.sum((1, 2)), rtol=1e-6)


def test_a_folder_tells_the_codes_and_scales_of_every_file(run, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for date, code in zip(months(2), (1, 2)):
        options = {"names": None, "nodata": -code, "scales": [code / 4], "offsets": [0]}
        write_tif(folder / f"{date}.tif", np.ones((6, 12), "i2"), **options)
    told, _ = understood(run, folder)
    assert told["Taken as missing"] == "-1, and -2" and "its own scale" in told["Conversion"]


@pytest.mark.parametrize(
    ("values", "names", "topic", "words", "drawings"),
    [
        (np.ones((1, 6, 12)), "monthly", "Period", "one date", 2),
        (np.ones((3, 6, 12)), None, "Period", "no dates; 3 bands", 3),
        (np.full((3, 6, 12), np.nan), "monthly", "Cells with data", "0 of 72", 0),
    ],
)
def test_odd_stacks(run, tmp_path, values, names, topic, words, drawings):
    told, page = understood(run, write_tif(tmp_path / "a.tif", values, names=names))
    assert words in told[topic] and page.count("<figure") == drawings


def test_the_sample_grib_tells_its_conversion_and_level(run, data):
    chosen = {"VARIABLE": "T", "SELECT": "level=850, member=0"}
    told, _ = understood(run, data / "formats/era5_levels_members.grib", **chosen)
    assert (told["Unit"], told["Conversion"]) == ("°C", "from K to °C, by GDAL")
    assert told["Level or member"] == chosen["SELECT"]
