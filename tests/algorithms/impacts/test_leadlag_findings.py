"""What the search over seasons and leads says, on synthetic stacks."""

import re
from pathlib import Path

import numpy as np
import pytest

from support.files import months, write_index, write_tif

MONTHS = 360
CALENDAR = np.arange(MONTHS) % 12 + 1


def report_of(run, folder, values, index):
    files = {
        "INPUT": write_tif(folder / "in.tif", values, (0, 1, 0, 8, 0, -1)),
        "INDEX": write_index(folder / "i.csv", {"A": index}, months(MONTHS, 1990)),
    }
    result = run("leadlag", "REPORT", AREA_WEIGHT=False, MAX_LAG=2, **files)
    return Path(result["REPORT"]).read_text("utf-8").replace("&#x27;", "'").replace("−", "-")


def noise():
    random = np.random.default_rng(1)
    return random.standard_normal((MONTHS, 8, 8)), random.standard_normal(MONTHS)


def test_a_link_too_weak_for_any_cell_is_found_in_the_mean_over_the_area(run, tmp_path):
    values, index = noise()
    autumn = np.isin(CALENDAR, (9, 10, 11))
    values[autumn] -= 0.2 * index[autumn, None, None]
    text = report_of(run, tmp_path, values, index)
    seasons = [series[autumn].reshape(30, -1).mean(axis=1) for series in (values, index)]
    assert "The mean over the area is linked with A, most strongly in September-November" in text
    r = float(re.search(r"same months \(r = (\S+),", text)[1])
    assert r == pytest.approx(np.corrcoef(seasons)[0, 1], abs=0.006)
    assert "No single cell" in text and "36 seasons and lags" in text


def test_without_a_link_the_strongest_season_is_named_as_what_chance_may_give(run, tmp_path):
    text = report_of(run, tmp_path, *noise())
    assert re.search(r"follows A most closely in \w+-\w+, .*\(r = .*may be chance", text)
    assert "No single cell" in text and "is linked with" not in text


def test_cells_that_come_and_go_do_not_move_the_mean_over_the_area(run, tmp_path):
    values, index = noise()
    values[:, :2] += 100
    high_years = np.argsort(index.reshape(30, 12)[:, 8:11].mean(axis=1))[-3:]
    values.reshape(30, 12, 8, 8)[high_years, :, :2] = np.nan
    r = re.search(r"\(r = (\S+)\)", report_of(run, tmp_path, values, index))[1]
    assert abs(float(r)) < 0.55


@pytest.mark.parametrize("opposite_halves", [False, True])
def test_of_seasons_that_are_equally_wide_the_strongest_is_chosen(run, tmp_path, opposite_halves):
    values, index = noise()
    values += (np.where(np.isin(CALENDAR, (9, 10, 11)), 8, 2) * index)[:, None, None]
    if opposite_halves:
        values[:, :4] *= -1
    text = report_of(run, tmp_path, values, index)
    assert "about equally wide in 12 seasons, and strongest in September-November" in text
