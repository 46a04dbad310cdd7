"""A tenth of `make calibrate`: every test of chance on every kind of synthetic noise.

One case has too few records to show a small fault, so the cases are also judged together. The
records are seeded, which makes the bounds tighter than sampling error alone would allow.
"""

from functools import cache

import numpy as np
import pytest
from noises import CASES
from real_nulls import REAL_CASES
from scipy.stats import binom
from trials import FAR_TAIL, all_real_trials, all_trials, percent_under

from teleconnect.core.stats.multiple_testing import LEVEL

TRIALS = {trial.name: trial for trials in all_trials().values() for trial in trials}
TESTS_OF_CELLS = [name for name, trial in TRIALS.items() if trial.each_cell]
REAL_TRIALS = [trial for trials in all_real_trials().values() for trial in trials]
MOST_PERCENT = 7  # the manual's tables mark a larger size as a miss


@cache
def unrelated(name):
    """For each case, the p values of each of its records."""
    trial = TRIALS[name]
    runs = {case.name: round(trial.runs * case.effort / 10) for case in CASES.values()}
    return {
        case: trial.p_values(CASES[case], False, count) for case, count in runs.items() if count
    }


def pooled(name):
    known = TRIALS[name].known_sizes
    return [p for case, records in unrelated(name).items() if case not in known for p in records]


@pytest.mark.parametrize("name", TRIALS)
def test_over_all_cases_about_five_percent_of_unrelated_records_pass(name):
    assert percent_under(LEVEL, pooled(name)) <= MOST_PERCENT


@pytest.mark.parametrize("name", TRIALS)
def test_no_case_is_far_off(name):
    """A record's cells share an index, so up to five of them count as one independent draw."""
    too_many = {}
    for case, records in unrelated(name).items():
        if not records:
            continue
        draws = sum(max(len(p) // 5, 1) for p in records)
        size = TRIALS[name].known_sizes.get(case, MOST_PERCENT)
        bound = 100 * binom.ppf(0.995, draws, size / 100) / draws
        if percent_under(LEVEL, records) > bound + 1e-9:
            too_many[case] = percent_under(LEVEL, records)
    assert too_many == {}


@pytest.mark.parametrize("name", TESTS_OF_CELLS)
def test_the_far_tail_that_decides_a_map_is_not_too_heavy(name):
    assert percent_under(FAR_TAIL, pooled(name)) <= 2 * 100 * FAR_TAIL


@pytest.mark.parametrize("case", ["red", "trends"])
@pytest.mark.parametrize("name", TRIALS)
def test_planted_links_are_found(name, case):
    trial = TRIALS[name]
    least = max(trial.powers.get(case, 0) - 15, 30)
    assert trial.percent(CASES[case], True, max(trial.runs // 16, 4)) >= least


@pytest.mark.parametrize("trial", REAL_TRIALS, ids=lambda trial: trial.name)
def test_real_records_that_cannot_be_related_seldom_pass(trial, data):
    """On all cases together. The bound is what a test of 5% exceeds once in 100 times."""
    cases = [case for case in REAL_CASES.values() if trial.applies(case)]
    runs = max(trial.runs // len(cases), 1)
    shares = np.array([trial.shares(case, runs).maps for case in cases])
    maps = runs * np.isfinite(shares).sum()
    assert np.nanmean(shares) <= 100 * binom.ppf(0.99, maps, LEVEL) / maps + 1e-9


@pytest.mark.parametrize("name", ["oscillating", "slow under weather"])
def test_a_som_of_persistent_local_noise_seldom_has_a_remote_link(name):
    assert TRIALS["a SOM's remote links"].percent(CASES[name], False, 40) <= MOST_PERCENT
