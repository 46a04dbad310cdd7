"""The test against chance, against mining each shifted record by brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from teleconnect.core.methods.eomsap import fields, permutation_test
from teleconnect.core.methods.eomsap.levels import DetrendingQuantizer
from teleconnect.core.methods.eomsap.miner import SEARCHES, Thresholds
from teleconnect.core.methods.eomsap.shifts import EventShifts
from teleconnect.core.methods.eomsap.table import mine_table
from teleconnect.core.methods.eomsap.trends import EventTrend
from teleconnect.core.runtime.blocks import array_blocks
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.time.calendars import Date
from teleconnect.core.timeline import Timeline


def all_rows(timeline, resamples=9999, seed=0):
    return EventShifts(timeline, resamples, seed).rows(slice(None))


def in_months(timeline, months):
    return timeline.take(timeline.select(months=months))


def test_the_moves_are_every_turn_forwards_and_backwards():
    rows = np.arange(15)
    wanted = [np.roll(order, -n).tolist() for order in (rows, rows[::-1]) for n in range(15)]
    found = all_rows(Timeline.starting("1990", "month", 15)).tolist()
    assert found[0] == rows.tolist() and sorted(found) == sorted(wanted)


def test_the_seed_chooses_among_more_moves_than_are_wanted():
    first, again, other = (all_rows(Timeline.undated(100), 30, seed) for seed in (0, 0, 1))
    assert len(np.unique(first, axis=0)) == 31 and first[0].tolist() == list(range(100))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("length", [144, 146, 150])
@pytest.mark.parametrize("months", ["DJF", "JJA"])
def test_a_season_moves_in_one_piece(months, length):
    dates = in_months(Timeline.starting("1990", "month", length), months)
    rows, ticks = all_rows(dates), dates.ticks
    assert rows[0].tolist() == list(range(len(dates))) and 24 <= len(rows) <= 26
    for own in rows:
        joined = dates.neighbours() & (own[:-1] >= 0) & (own[1:] >= 0)
        steps = np.abs(np.diff(ticks[own]))[joined]
        assert (steps != 1).sum() <= 1  # where the record's ends meet


def test_days_and_irregular_dates_of_a_season_stay_in_their_own_order():
    uneven = [Date(year, 7, day) for year in range(1990, 2002) for day in (2, 5 + year % 7, 23)]
    days = in_months(Timeline.starting("1990", "day", 1500), "DJF")
    assert all_rows(Timeline.of(uneven))[0].tolist() == list(range(36))
    assert (all_rows(days)[0] != np.arange(len(days))).sum() == 1  # 28 and 29 February are one


@pytest.mark.parametrize(
    ("years", "resamples", "words"), [(10, 99, "needs 11 years"), (11, 19, "too few"), (11, 20, "")]
)
def test_too_few_moves_give_no_p(years, resamples, words):
    winters = in_months(Timeline.starting("1990", "month", 12 * years), "DJF")
    obstacle = EventShifts(winters, resamples, 0).obstacle
    assert words in obstacle and bool(words) == bool(obstacle)


def test_steady_levels_ignore_trend_and_cycle():
    dates, noise = (
        Timeline.starting("1990", "month", 120),
        np.random.default_rng(0).random((120, 4)),
    )
    cycle = np.resize(np.arange(12.0), 120)[:, None]
    time = np.arange(120.0)
    terms = np.column_stack([np.tile(np.eye(12), (10, 1)), time, time**2, time >= 70])
    residuals = noise - terms @ np.linalg.lstsq(terms, noise, rcond=None)[0]
    wanted = literal.prepare(residuals[:, None], "zscore")
    warming = (time**2 / 900 + 5 * (time >= 70))[:, None]
    assert_array_equal(
        DetrendingQuantizer(dates, EventTrend(50, (dates.ticks[70],))).levels(
            noise + cycle + warming, 1
        ),
        np.sign(wanted - wanted.mean(axis=0))
        * (np.abs(wanted - wanted.mean(axis=0)) >= wanted.std(axis=0)),
    )


def step_down(scores):
    def share(key):
        below = [own for own in scores.values() if own[0] <= scores[key][0]]
        return np.mean(np.max(below, axis=0) >= scores[key][0] - 1e-5)

    return {k: max(share(j) for j in scores if scores[j][0] >= scores[k][0]) for k in scores}


def linked(seed, shape, cores, gaps):
    random = np.random.default_rng(seed)
    core, noise = random.integers(-1, 2, (70, cores)) * 1.0, random.integers(-1, 2, shape)
    levels = np.where(random.random(shape) < random.uniform(0, 0.5, (shape[0], 1, 1)), core, noise)
    levels[random.random(shape) < gaps] = core[random.random(core.shape) < gaps / 4] = np.nan
    return levels, core


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("cores", "gaps"), [(1, 0), (1, 0.4), (6, 0.2)])
def test_counts_and_p_are_those_of_mining_every_shift(monkeypatch, search, cores, gaps):
    monkeypatch.setattr(fields, "CHUNK_CELLS", 4)
    monkeypatch.setattr(permutation_test, "_WORDS_OF_SHIFTS", 18)
    monkeypatch.setattr(permutation_test, "_WORDS_AT_ONCE", 54)
    (levels, core), space, ones = linked(cores, (3, 70, 6), cores, gaps), Workspace(), np.ones(6)
    levels[0, :, 2] = np.nan
    packed = [fields.PackedField(array_blocks(one, 5), 6, space) for one in levels]
    events = core[:, 0] if cores == 1 else fields.PackedField(array_blocks(core), 6, space)
    least, shifts = Thresholds(5, 45, 1.1, search), EventShifts(Timeline.undated(70), 24, 0)
    found = fields.mine_fields(packed, events, least, ones, ones, space)
    found = permutation_test.with_p_values(found, packed, events, least, shifts, 2, space)
    counts, masses = {}, {}
    for number, rows in enumerate(shifts.rows(slice(None))):
        for cell in range(6):
            own, moved = levels[:, :, cell].T, core[rows, cell % cores]
            for key in literal.rules(own, moved, 5, 45, 1.1, search):
                columns, wanted = zip(*key[1])
                during = own[moved == key[0]][:, columns]
                during = during[~np.isnan(during).any(axis=1)]
                spare = (during == wanted).all(axis=1).sum() - np.ceil(45 * len(during) / 100)
                counts.setdefault(key, np.zeros(25))[number] += 1
                masses.setdefault(key, np.zeros(25))[number] += (1 + spare) ** 2
    roots = {key: np.sqrt([*np.percentile(m, [50, 90]), *m]) for key, m in masses.items()}
    p = step_down({key: (r[2:] - r[0]) / (r[1] - r[0] + 0.5) for key, r in roots.items()})
    assert len(found.patterns) > 3
    for one in found.patterns:
        key = one.event, one.pattern
        assert_allclose(one.chance, [p[key], 2 * one.cells, 2 * counts[key][1:].mean()], 1e-6)


def test_a_tables_p_is_that_of_correlating_every_shift():
    levels, core = (one[..., 0].T for one in linked(3, (4, 70, 1), 1, 0))
    least, shifts = Thresholds(6, 30, 1.2), EventShifts(Timeline.undated(70), 40, 0)
    rules, scores = mine_table(levels, core, least), {}
    for number, rows in enumerate(shifts.rows(slice(None))):
        for event, pattern in literal.rules(levels, core[rows], 4, 20, 0.8, "paper"):
            dates = np.all([levels[:, v] == level for v, level in pattern], axis=0)
            r = np.corrcoef(dates, core[rows] == event)[0, 1]
            scores.setdefault((event, pattern), np.zeros(41))[number] = r * 70**0.5
    wanted = [step_down(scores)[rule[:2]] for rule in rules]
    assert min(wanted) < 0.05 < max(wanted)
    assert_allclose(permutation_test.rule_p_values(rules, levels, core, least, shifts), wanted)


def test_a_sample_is_spread_over_the_chosen_cells(monkeypatch):
    keep = np.arange(300) % 3 == 1
    assert_array_equal(permutation_test.Sample.of(keep, 300, 0).cells, np.flatnonzero(keep))
    monkeypatch.setattr(permutation_test, "MOST_CELLS", 10)
    cells, scale = permutation_test.Sample.of(keep, 300, 0)
    assert keep[cells].all() and (cells // 30).tolist() == list(range(10)) and scale == 10
