"""Passes over a field's blocks."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import literal
from support.arrays import cells, field_of


def values_of(field):
    return field.join(lambda block: block.values)


@pytest.mark.parametrize("method", ["none", "zscore"])
def test_every_pass_gives_the_same_blocks_and_leaves_the_source_alone(method):
    values = cells(gaps=0.03)
    field = field_of(values, method, width=10)
    for _ in range(3):
        assert_allclose(values_of(field), literal.prepare(values, method), atol=1e-9)
    assert_array_equal(values, cells(gaps=0.03))


def test_a_pass_that_was_left_unfinished_takes_nothing_from_the_next():
    field = field_of(cells(), width=10)
    unfinished = field.map(lambda block: block.cells)
    assert next(unfinished).tolist() == list(range(10))
    assert field.join(lambda block: block.cells).tolist() == list(range(72))
    assert np.concatenate(list(unfinished)).tolist() == list(range(10, 72))


@pytest.mark.parametrize("width", [1, 7, 72])
def test_sums_and_joins_do_not_depend_on_the_blocks(width):
    values, keep = cells(gaps=0.03), np.arange(72) % 9 > 2
    field = replace(field_of(values, "anomalies", width=width), keep=keep)
    wanted = literal.prepare(values[:, keep], "anomalies")
    assert_allclose(values_of(field), wanted, atol=1e-9)
    total = field.sum(lambda block: np.nansum(block.values, axis=1))
    assert_allclose(total, np.nansum(wanted, axis=1), atol=1e-9)


def test_a_date_is_dropped_only_if_every_block_lacks_it():
    values = cells()
    values[5] = values[9, :60] = values[11, 10:] = np.nan
    field = field_of(values, width=10)
    assert len(field.timeline) == 95 and "1990-06-01" not in field.timeline.labels
    for _ in range(2):
        assert_allclose(values_of(field), np.delete(values, 5, axis=0))
