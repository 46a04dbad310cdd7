"""The kit's resampling, sampling and multiple testing, beside plain loops."""

from collections import Counter

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal

from support.arrays import monthly
from support.twins import twin_of
from teleconnect.core.stats import circular_shifts, multiple_testing, resampling, sampling


def some_months(years, months):
    timeline = monthly(12 * years)
    return timeline.take(timeline.select(months=months))


@twin_of(resampling.dates_per_year, resampling.block_length)
@pytest.mark.parametrize(("years", "months"), [(30, ""), (8, ""), (30, "JJA"), (40, "7")])
def test_a_block_holds_the_dates_of_two_years(years, months):
    timeline = some_months(years, months)
    (per_year,) = set(Counter(date.year for date in timeline.dates).values())
    assert resampling.dates_per_year(timeline) == per_year
    assert resampling.block_length(timeline) == min(2 * per_year, len(timeline) // 10)


@twin_of(resampling.block_bootstrap)
def test_the_bootstrap_joins_blocks_from_random_starts():
    starts = default_rng(4).integers(250, size=(3, 11))
    for rows, firsts in zip(resampling.block_bootstrap(monthly(250), 3, 4), starts):
        expected = [(first + step) % 250 for first in firsts for step in range(24)]
        assert rows.tolist() == expected[:250]


@twin_of(resampling.block_halves)
def test_halves_take_the_blocks_in_a_shuffled_order():
    random = default_rng(2)
    offset = random.integers(50)
    expected = np.roll(np.repeat(random.permutation(9) % 2, 6)[:50], -offset)
    assert_array_equal(resampling.block_halves(50, 6, default_rng(2)), expected)


@twin_of(resampling.block_permutations)
def test_permutations_shuffle_full_blocks_and_leave_the_rest():
    random = default_rng(5)
    real, *pairs = resampling.block_permutations(14, 9, 4, 3, seed=5)
    assert np.concatenate(real).tolist() == list(range(23))
    for (first, second), shift in zip(pairs, random.integers(4, size=3)):
        pool = [(row - shift) % 12 for row in range(12)]
        pool += [14 + (row - shift) % 8 for row in range(8)]
        rows = [pool[4 * block + step] for block in random.permutation(5) for step in range(4)]
        assert first.tolist() == [*rows[:12], 12, 13]
        assert second.tolist() == [*rows[12:], 22]


@twin_of(circular_shifts.evenly_spread_shifts)
@pytest.mark.parametrize(("months", "stride"), [("", 1), ("JJA", 3)])
@pytest.mark.parametrize("most", [4, 500])
def test_shifts_divide_the_record_evenly(months, stride, most):
    timeline = some_months(11, months)
    expected = {stride * (k * (len(timeline) // stride) // (most + 1)) for k in range(most + 1)}
    assert circular_shifts.evenly_spread_shifts(timeline, most).tolist() == sorted(expected - {0})


@twin_of(circular_shifts.CircularShifts)
@pytest.mark.parametrize(("months", "stride"), [("", 1), ("JJA", 3)])
def test_circular_shifts_are_all_the_turns_and_their_reversals(months, stride):
    timeline = some_months(4, months)
    rows = list(range(len(timeline)))
    turns = [rows[start:] + rows[:start] for start in rows[::stride]]
    shifts = circular_shifts.CircularShifts(timeline, 999, seed=0)
    assert shifts.rows(slice(None)).tolist() == turns + [turn[::-1] for turn in turns]


@twin_of(resampling.monte_carlo_p)
def test_the_monte_carlo_p_counts_the_real_record_and_ties():
    real, *copies = scores = default_rng(0).integers(6, size=40).astype(float)
    expected = (1 + sum(copy >= real for copy in copies)) / (1 + len(copies))
    assert resampling.monte_carlo_p(np.array([real]), scores) == expected


@twin_of(
    multiple_testing.benjamini_hochberg,
    multiple_testing.benjamini_hochberg_adjusted,
    multiple_testing.benjamini_hochberg_threshold,
)
@pytest.mark.parametrize("rate", [1e-30, 0.05, 0.3])
def test_the_three_forms_of_the_false_discovery_rate(rate):
    p = default_rng(0).random(60) ** 3
    adjusted = [min(q * 60 / (p <= q).sum() for q in p if q >= value) for value in p]
    passing = np.array(adjusted) <= rate
    with_gap = np.append(p, np.nan)
    assert_allclose(multiple_testing.benjamini_hochberg_adjusted(with_gap), [*adjusted, np.nan])
    assert_array_equal(multiple_testing.benjamini_hochberg(with_gap, rate), [*passing, np.nan])
    threshold = multiple_testing.benjamini_hochberg_threshold(np.split(with_gap, [20]), rate)
    passing_by_a_bin = np.array(adjusted) <= rate / 1.012
    assert passing_by_a_bin.sum() <= (p <= threshold).sum() <= passing.sum()


@twin_of(multiple_testing.max_t_p, multiple_testing.step_down_max_t_p)
def test_max_t_sets_each_score_against_the_best_of_each_resample():
    statistics = default_rng(0).standard_normal((100, 4)) * [1, 2, 3, 4]
    statistics[0] = 2.5, 1, 6, 4
    scores = (statistics - statistics.mean(axis=0)) / statistics.std(axis=0)
    expected = [np.mean([max(row) >= real for row in scores]) for real in scores[0]]
    assert_allclose(multiple_testing.max_t_p(statistics), expected)

    stepped = multiple_testing.step_down_max_t_p(dict(enumerate(scores.T)))
    remaining = list(np.argsort(-scores[0]))
    p = 0
    while remaining:
        strongest = remaining[0]
        p = max(p, np.mean([max(row[remaining]) >= scores[0, strongest] for row in scores]))
        assert stepped[strongest] == p
        remaining.pop(0)


@twin_of(sampling.draw_by_weight, sampling.sample_weights)
def test_a_cell_is_drawn_from_each_run_of_equal_weight():
    weights = default_rng(1).random(30) ** 4
    run = weights.sum() / 10
    drawn = []
    stands_for = np.zeros(30)
    for number, fraction in enumerate(default_rng(0).random(10)):
        point = (number + fraction) * run
        drawn.append(next(cell for cell in range(30) if weights[: cell + 1].sum() >= point))
        stands_for[drawn[-1]] += run
    assert sampling.draw_by_weight(weights, 10, default_rng(0)).tolist() == drawn
    assert_allclose(sampling.sample_weights(weights, 10, default_rng(0)), stands_for)


@twin_of(sampling.draw_from_runs, sampling.stratified_sample, sampling.golden_ratio_sample)
def test_a_cell_is_taken_from_each_run_of_equal_length():
    edges = [number * 103 // 10 for number in range(11)]
    runs = list(zip(edges, edges[1:]))
    random = default_rng(0)
    drawn = [random.integers(start, end) for start, end in runs]
    assert sampling.draw_from_runs(np.array(edges), seed=0).tolist() == drawn
    assert sampling.stratified_sample(103, 10).tolist() == drawn
    fractions = [number * (1 + 5**0.5) / 2 % 1 for number in range(10)]
    spread = [start + int(share * (end - start)) for share, (start, end) in zip(fractions, runs)]
    assert sampling.golden_ratio_sample(103, 10).tolist() == spread
    for sample in (sampling.stratified_sample, sampling.golden_ratio_sample):
        assert sample(7, 10).tolist() == list(range(7))
