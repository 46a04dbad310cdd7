"""A quick part of `make calibrate`: enough runs to catch a test that is far off."""

import pytest
from noises import CASES
from trials import all_trials

TRIALS = [trial for trials in all_trials().values() for trial in trials]


@pytest.mark.parametrize("name", ["red", "trends"])
@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_links_are_found_and_noise_is_not(trial, name):
    runs = max(trial.runs // 10, min(trial.runs // 8, 20))
    assert trial.percent(CASES[name], False, runs) <= 5 + 3 * (5 * 95 / max(runs, 20)) ** 0.5
    assert trial.percent(CASES[name], True, max(runs // 2, 4)) >= 30
