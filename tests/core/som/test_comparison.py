"""The measures of a comparison, on four cells."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from teleconnect.core.som.chance import Chance
from teleconnect.core.som.comparison import Comparison, ranking
from teleconnect.core.som.file import SavedSom
from teleconnect.core.som.lattice import Lattice
from teleconnect.core.som.organise import Assignment


def test_the_measures_are_shares_of_the_area():
    cells, weights = np.arange(4), np.array([1.0, 2, 3, 4])
    before = Assignment(Lattice(1, 2), np.arange(2), np.array([0, 0, 1, 1]), weights)
    after = replace(before, units=np.array([0, 1, 0, 1]))
    saved = SavedSom("", None, cells, before, np.zeros((2, 4)))
    patterns = np.array([[0.1, 0.1, -0.1, 0.1], [1, 0, 1, 0]])
    found = Comparison("other", cells, before, after, saved, lambda: patterns)
    assert_allclose(found.agreement, [1 / 3, 4 / 7])
    assert_allclose(found.outside, [3 / 3, 2 / 7])
    assert_allclose(found.frequency_change_percent, [100 / 3, -100 / 7])
    assert_allclose(found.rmse, [0.1, 0.4**0.5])
    assert_allclose(found.overall(), [50, 0.3 * 0.1 + 0.7 * 0.4**0.5, 10])
    assert found.agreement_map(0).tolist() == [1, 2, 3, 0]


def test_the_ranking_is_by_the_error_beyond_chance():
    def result(name, error, chance_error, p):
        test = Chance(None, None, np.array([p, np.nan]), error, chance_error, 0.001)
        found = Assignment(Lattice(1, 2), np.arange(2), np.arange(2), np.ones(2))
        saved = SavedSom("", None, np.arange(2), found, np.eye(2))
        chance = test if p else "too short"
        return Comparison(name, np.arange(2), found, found, saved, lambda: np.eye(2), chance)

    results = [
        result("untested", 0, 0, 0),
        result("short and far off", 0.2, 0.1, 0.01),
        result("long and a little off", 0.06, 0.04, 0.01),
        result("long", 0.041, 0.04, 0.3),
        result("short", 0.09, 0.1, 0.6),
    ]
    assert [(rank, one.name) for rank, one in ranking(results)] == [
        (1, "short"),
        (1, "long"),
        (3, "long and a little off"),
        (4, "short and far off"),
        (None, "untested"),
    ]
    assert ranking(results[:1])[0][0] == 1


def test_a_vague_record_outranks_none_that_it_cannot_be_told_from():
    def ranks(*tests):
        none = (None,) * 5
        found = (Chance(None, None, np.array([p]), e, 0.0, margin) for e, margin, p in tests)
        return [rank for rank, _ in ranking([Comparison("", *none, one) for one in found])]

    good, poor, awful = (0.05, 0.001, 0.01), (0.1, 0.001, 0.01), (0.3, 0.001, 0.01)
    assert ranks(good, poor, awful) == [1, 2, 3]
    assert ranks((0.0, 0.02, 0.4), poor, awful) == [1, 1, 3]
    assert ranks((0.0, 0.02, 0.4), good, poor, awful) == [1, 1, 1, 4]
