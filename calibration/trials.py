"""Repeating a test on synthetic records, to see how often it finds a link."""

from __future__ import annotations

import importlib
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np
from noises import Case, Random
from real_nulls import RealTrial

from teleconnect.core.stats.multiple_testing import LEVEL

# A map of thousands of cells is decided by its smallest p values, and not by those near 0.05.
FAR_TAIL = 0.001


@dataclass(frozen=True)
class Trial:
    """A test, whose `run` takes a new record of a case, with or without a link, and gives its p.

    `run` may give several p, and gives NaN where it has none.

    runs: how many records measure the size; a quarter as many measure the power.
    whole_map: the test is of a whole map, for which a size under 3% is no miss.
    each_cell: the test gives each cell of a map a p, so that its far tail matters too.
    powers: what is expected in some cases, in percent.
    known_sizes: the cases in which the manual says that more than 5% pass, and up to how many.
    """

    name: str
    run: Callable[[Case, Random, bool], np.ndarray]
    runs: int
    whole_map: bool = False
    each_cell: bool = False
    powers: Mapping[str, float] = field(default_factory=dict)
    known_sizes: Mapping[str, float] = field(default_factory=dict)

    def p_values(self, case: Case, linked: bool, runs: int) -> list[np.ndarray]:
        """The p values of each of `runs` seeded records; none if most are missing."""
        seed = zlib.crc32(f"{self.name} {case.name}".encode())
        random = np.random.default_rng([seed, linked])
        records = [np.ravel(self.run(case, random, linked)) for _ in range(runs)]
        if np.isnan(np.hstack(records)).mean() >= 0.5:
            return []
        tested = [p[~np.isnan(p)] for p in records]
        return [p for p in tested if len(p)]

    def percent(self, case: Case, linked: bool, runs: int) -> float:
        """The percent of p under 0.05; NaN if the test gives no p for this case."""
        return percent_under(LEVEL, self.p_values(case, linked, runs))


def percent_under(level: float, records: Sequence[np.ndarray]) -> float:
    """The percent of all the records' p values that are under `level`; NaN with no record."""
    if not records:
        return np.nan
    return 100 * float(np.mean(np.hstack(records) < level))


def all_trials() -> dict[str, list[Trial]]:
    """The `TRIALS` of each module here whose name starts with 'of_'."""
    return {name: module.TRIALS for name, module in _modules().items()}


def all_real_trials() -> dict[str, list[RealTrial]]:
    """The `REAL_TRIALS` of those modules that have any."""
    modules = _modules().items()
    return {name: module.REAL_TRIALS for name, module in modules if hasattr(module, "REAL_TRIALS")}


def _modules() -> dict[str, ModuleType]:
    stems = sorted(path.stem for path in Path(__file__).parent.glob("of_*.py"))
    return {stem.removeprefix("of_"): importlib.import_module(stem) for stem in stems}
