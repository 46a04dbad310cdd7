"""Mining tables and grids, against a count of every pattern."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from teleconnect.core.methods.eomsap import fields
from teleconnect.core.methods.eomsap.miner import SEARCHES, Thresholds
from teleconnect.core.methods.eomsap.table import mine_table
from teleconnect.core.runtime.blocks import array_blocks
from teleconnect.core.runtime.workspace import Workspace


def linked_levels(seed, columns, gaps):
    """Variables that follow an index, or oppose it, on about half of 100 dates; and the index."""
    random = np.random.default_rng(seed)
    core, noise = random.integers(-1, 2, 100) * 1.0, random.integers(-1, 2, (100, columns))
    follows = np.outer(core, random.choice([-1, 1], columns))
    levels = np.where(random.random(noise.shape) < random.uniform(0, 0.9, columns), follows, noise)
    levels[random.random(levels.shape) < gaps] = core[random.random(100) < gaps] = np.nan
    return levels, core


@pytest.mark.parametrize("seed, gaps", [(0, 0), (1, 0), (2, 0.1), (3, 0.3)])
@pytest.mark.parametrize("limits", [(5, 20, 1), (10, 50, 1.5)])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_table_gives_the_rules_of_brute_force(search, limits, seed, gaps):
    levels, core = linked_levels(seed, 4, gaps)
    found = {rule[:2]: rule[2:] for rule in mine_table(levels, core, Thresholds(*limits, search))}
    wanted = literal.rules(levels, core, *limits, search)
    assert wanted and found.keys() == wanted.keys()
    assert_allclose([found[key] for key in wanted], list(wanted.values()))


@pytest.mark.parametrize("width, chunk", [(3, 4), (10, 100)])
def test_each_cell_of_a_grid_is_mined_as_a_table(monkeypatch, width, chunk):
    monkeypatch.setattr(fields, "CHUNK_CELLS", chunk)
    levels, core = linked_levels(0, 20, 0.05)
    levels, weights, space = levels.reshape(100, 2, 10), np.arange(1.0, 11), Workspace()
    packed = [fields.PackedField(array_blocks(levels[:, n], width), 10, space) for n in (0, 1)]
    found = fields.mine_fields(packed, core, Thresholds(5, 30), weights, 3 * weights, space)
    wanted = [literal.rules(levels[:, :, cell], core, 5, 30, 1, "paper") for cell in range(10)]
    assert {(one.event, one.pattern) for one in found.patterns} == set().union(*wanted)
    for one in found.patterns:
        measures = np.array([own.get((one.event, one.pattern), [np.nan] * 3) for own in wanted])
        strong = ~np.isnan(measures[:, 0])
        assert_allclose(one.map("lift", 10), measures[:, 2], rtol=1e-6)
        assert_allclose(one.means, np.average(measures[strong], 0, weights[strong]))
        assert one.area == 3 * weights[strong].sum()
    for own, number in zip(wanted, found.leading(1)):
        ranks = {key: (len(key[1]), rule[1]) for key, rule in own.items() if key[0] == 1}
        leader = ranks[1, found.patterns[number - 1].pattern] if number else None
        assert leader == max(ranks.values(), default=None)
