"""A pattern that is only a trend shared with the events is called that, and is not mapped."""

import html
from pathlib import Path

import numpy as np
import pytest

from support.fields import red_noise
from support.files import read, write_index, write_tif

TIME = np.linspace(0, 1, 360)
CHANGES = {"line": 8 * TIME, "parabola": 8 * TIME**2, "step": 5.0 * (TIME > 0.75)}


def unrelated(change):
    """A stack and an index that share nothing but the change."""
    random = np.random.default_rng(0)
    cells = red_noise(random, 0.3, 360, 4, 6) + CHANGES[change][:, None, None]
    return cells, red_noise(random, 0.3, 360) + CHANGES[change]


def files(folder, cells, index):
    stack = write_tif(folder / "sst.tif", cells)
    return {"INPUTS": [stack], "INDEX": write_index(folder / "i.csv", {"I": index})}


def page(result):
    return html.unescape(Path(result["REPORT"]).read_text("utf-8"))


def assert_only_trend(result):
    assert len(result.rows("PATTERNS")) and result.column("PATTERNS", "p").min() >= 0.05
    assert result.column("PATTERNS", "shared_trend").all()
    assert "is a trend or a step over the period" in result.warnings


@pytest.mark.parametrize("change", CHANGES)
def test_on_a_map_and_in_a_table(run, tmp_path, change):
    cells, index = unrelated(change)
    options = {"CONFIDENCE": 50, "RESAMPLES": 99}
    given = files(tmp_path, cells, index)
    result = run("eomsap", "PATTERNS POSITIVE_MAP", **given, **options)
    assert_only_trend(result)
    assert not read(result["POSITIVE_MAP"]).values.any()
    table = write_index(tmp_path / "t.csv", {"I": index, **dict(zip("abcd", cells[:, :, 0].T))})
    assert_only_trend(run("eomsaptable", "PATTERNS", TABLE=table, CORE_FIELD="I", **options))


@pytest.mark.parametrize("change", CHANGES)
def test_with_the_events_of_a_stack(run, tmp_path, change):
    cells, _ = unrelated(change)
    core = write_tif(tmp_path / "core.tif", cells[:, ::-1, ::-1])
    stack = write_tif(tmp_path / "sst.tif", cells)
    result = run("eomsap", "PATTERNS", INPUTS=[stack], CORE=core, CONFIDENCE=50, RESAMPLES=99)
    assert_only_trend(result)


@pytest.mark.parametrize("change", CHANGES)
def test_through_levels_that_were_made_beforehand(run, tmp_path, change):
    given = files(tmp_path, *unrelated(change))
    levels = run("quantize", "OUTPUT", INPUT=given["INPUTS"][0])
    events = run("classifyevents", "OUTPUT", INDEX=given["INDEX"])
    assert "early and late years" in levels.warnings and "early and late years" in events.warnings
    given = {"INPUTS": [levels["OUTPUT"]], "INDEX": events["OUTPUT"]}
    assert_only_trend(run("eomsap", "PATTERNS", CONFIDENCE=60, RESAMPLES=99, **given))


def test_the_report_calls_it_a_shared_trend(run, tmp_path):
    given = files(tmp_path, *unrelated("line"))
    said = page(run("eomsap", "REPORT", CONFIDENCE=50, RESAMPLES=49, **given))
    assert "At 24 cells sea surface temperature rises, but that is a shared trend" in said


def test_a_true_link_is_not_blamed_on_a_trend(run, tmp_path):
    cells, _ = unrelated("line")
    index = red_noise(np.random.default_rng(1), 0.3, 360)
    given = files(tmp_path, cells + 6 * index[:, None, None], index)
    result = run("eomsap", "PATTERNS", CONFIDENCE=50, RESAMPLES=99, **given)
    assert result.column("PATTERNS", "p").max() < 0.05
    assert not result.column("PATTERNS", "shared_trend").any() and not result.warnings
