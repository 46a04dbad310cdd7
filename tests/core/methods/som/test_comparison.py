"""The measures of a comparison, on four cells."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
from numpy.testing import assert_allclose

from teleconnect.core.methods.som.assignment import Assignment
from teleconnect.core.methods.som.chance import ComparisonTest
from teleconnect.core.methods.som.comparison import Comparison, by_verdict
from teleconnect.core.methods.som.file import SavedSom
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.reports.som_comparison import _add_cluster_table
from teleconnect.reports.som_comparison_findings import comparison_findings, verdict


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


def compared(name, error, chance_error, p, empty_p=np.nan, margin=0.001):
    """Of two clusters. With an `empty_p`, the second has no hits."""
    reference = Assignment(Lattice(1, 2), np.arange(2), np.arange(2), np.ones(2))
    other = reference if np.isnan(empty_p) else replace(reference, units=np.zeros(2, int))
    tests = np.array([p, np.nan]), None, np.array([np.nan, empty_p])
    test = ComparisonTest(None, None, *tests, error, chance_error, margin, (0, 0), 0)
    saved = SavedSom("", None, np.arange(2), reference, np.eye(2))
    chance = test if p else "too short"
    return Comparison(name, np.arange(2), reference, other, saved, lambda: np.eye(2), chance)


def test_the_order_never_puts_one_that_differs_before_one_that_does_not():
    results = [
        compared("untested", 0, 0, 0),
        compared("short and far off", 0.2, 0.1, 0.01),
        compared("long and a little off", 0.04, 0.04, 0.01),
        compared("without a pattern", 0.1, 0.04, 0.5, empty_p=0.01),
        compared("perhaps without one", 0.04, 0.04, 0.5, empty_p=0.3),
        compared("long", 0.06, 0.04, 0.3),
        compared("short", 0.09, 0.1, 0.6),
    ]
    assert [(one.name, verdict(one)) for one in by_verdict(results)] == [
        ("short", "within chance"),
        ("long", "within chance"),
        ("perhaps without one", "lacks cluster 2; may be chance"),
        ("long and a little off", "differs"),
        ("without a pattern", "differs, and lacks cluster 2"),
        ("short and far off", "differs"),
        ("untested", "not tested"),
    ]


def test_an_empty_cluster_leads_the_findings_whatever_its_p():
    for p, empty_p in ((0.5, 0.01), (0.5, 0.4), (0, 0.4)):
        results = [compared("good", 0.1, 0.1, 0.5), compared("model", 0.1, 0.1, p, empty_p)]
        first, *others = comparison_findings("observed", results)
        assert first.startswith("model lacks a pattern of links that covers 50% of the area")
        assert "in cluster 2" in first
        assert ("is a real difference" in first) == (empty_p < 0.05)
        assert not any("much the same" in words and "model" in words for words in others)


def test_one_is_called_the_closest_only_if_its_range_is_clear_of_the_others():
    def said(margin):
        results = [compared("a", 0.05, 0, 0.01, margin=margin), compared("b", 0.1, 0, 0.01)]
        return " ".join(comparison_findings("observed", results))

    assert "a is clearly the closest" in said(0.001)
    assert "closest" not in said(0.02)


def test_an_empty_cluster_is_grey_only_if_it_may_be_chance():
    for empty_p, is_grey in ((0.01, False), (0.4, True)):
        result = compared("model", 0.1, 0.1, 0.5, empty_p)
        test = replace(result.test, low=np.zeros(2), high=np.zeros(2), rmse=np.zeros(2))
        page = Mock()
        _add_cluster_table(page, replace(result, chance=test))
        _, _, grey_rows = page.table.call_args.args
        assert list(grey_rows) == [True, is_grey]
