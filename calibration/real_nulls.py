"""Repeating a test on real records that cannot be related, to see how often it finds a link.

A module `of_*.py` adds a column to the table of real nulls by listing it in `REAL_TRIALS`:

    def correlated(null: Null, random: Random) -> np.ndarray:
        return p_of_each_cell(null.timeline, null.index(), null.cells)

    REAL_TRIALS = [RealTrial("Pearson", correlated, runs=40)]
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from noises import CHANGES, Random
from records import Record, record

from teleconnect.core.stats.multiple_testing import LEVEL, benjamini_hochberg
from teleconnect.core.timeline import Timeline

YEARS_APART = 15
CHANGE_SIZE = 4  # over the record, in standard deviations of each series' anomalies
CONTROL = "control run"
TUNING_INDICES = ("Niño 3.4", "DMI", "AMO", "NAO")
HELD_OUT_INDICES = ("PDO", "SOI", "AMM", "PNA")


@dataclass(frozen=True)
class RealCase:
    """Windows of some `years` of a `field`, each with records of other years beside it.

    change: 'line', 'parabola' or 'step', which is added to every series of both sides.
    held_out: no constant or method was chosen by looking at this case. Keep it so.
    """

    field: str
    years: int = 30
    change: str = ""
    held_out: bool = False

    @property
    def name(self) -> str:
        """The case's row in the tables."""
        change = f", plus a {self.change}" if self.change else ""
        return f"{self.field}, {self.years} years{change}"

    @property
    def stationary(self) -> bool:
        """Whether the field has no trend, and so is a null for a test of trend too."""
        return self.field == CONTROL and not self.change


class Null:
    """One random window of a case's field, and records that cannot be related to it.

    `cells` is (months, cells) on `timeline`, in the file's units and with its seasonal cycle.
    `field` holds the same, with the cells' `places`, `weights` and `mask`.
    """

    def __init__(self, case: RealCase, random: Random) -> None:
        self.case = case
        self._random = random
        self._change = np.zeros(12 * case.years)
        if case.change:
            time = np.linspace(0, 1, 12 * case.years)
            self._change = CHANGE_SIZE * CHANGES[case.change](time, random.uniform(0.2, 0.8))
        source = record(case.field)
        self._first_year = int(random.choice(source.starts(case.years)))
        self.field = self._changed(source.window(self._first_year, case.years))
        self.cells = self.field.values
        self.timeline: Timeline = self.field.timeline

    def index(self, count: int = 1) -> np.ndarray:
        """(months, `count`): up to four observed indices, each from distant years."""
        names = HELD_OUT_INDICES if self.case.held_out else TUNING_INDICES
        chosen = self._random.choice(names, count, replace=False)
        return np.hstack([self._distant(str(name)).values for name in chosen])

    def other_field(self) -> Record:
        """A second real field from distant years, on the same dates: SST, or else pressure."""
        is_sst = self.case.field.endswith("SST")
        return self._distant("sea level pressure" if is_sst else "tropical SST")

    def _distant(self, name: str) -> Record:
        source = record(name)
        starts = source.starts(self.case.years)
        distant = starts[np.abs(starts - self._first_year) >= YEARS_APART]
        return self._changed(source.window(int(self._random.choice(distant)), self.case.years))

    def _changed(self, window: Record) -> Record:
        by_year = window.values.reshape(window.years, 12, -1)
        deviations = np.sqrt(by_year.var(axis=0).mean(axis=0))
        values = window.values + np.outer(self._change, deviations)
        # The control run's own years start at 101, which not every tool can write.
        first_year = self._first_year + (1800 if self.case.field == CONTROL else 0)
        return replace(window, first_year=first_year, values=values)


class Outcome(NamedTuple):
    """For a test that decides a map in its own way: each `p`, and whether the map shows a link."""

    p: np.ndarray
    any_significant: bool


class Shares(NamedTuple):
    """The percent of cells with p under 0.05, and of maps with any significant cell."""

    cells: float
    maps: float


@dataclass(frozen=True)
class RealTrial:
    """`run` tests one `Null`. It gives an `Outcome`, or else the p of each cell or series, and a
    map then counts if any p passes at a false discovery rate of 5%. NaN stands for no test.

    runs: how many nulls of each case are drawn.
    applies: whether a case is a null for this test.
    """

    name: str
    run: Callable[[Null, Random], np.ndarray | Outcome]
    runs: int
    applies: Callable[[RealCase], bool] = lambda case: True

    def shares(self, case: RealCase, runs: int) -> Shares:
        """Both are NaN if the test gives no p for this case."""
        random = np.random.default_rng(zlib.crc32(f"{self.name} {case.name}".encode()))
        outcomes = [_outcome(self.run(Null(case, random), random)) for _ in range(runs)]
        tested = [outcome for outcome in outcomes if not np.isnan(outcome.p).all()]
        if not tested:
            return Shares(np.nan, np.nan)
        p = np.hstack([np.ravel(outcome.p) for outcome in tested])
        cells = np.mean(p[~np.isnan(p)] < LEVEL)
        maps = np.mean([outcome.any_significant for outcome in tested])
        return Shares(100 * float(cells), 100 * float(maps))


def _outcome(result: np.ndarray | Outcome) -> Outcome:
    if isinstance(result, Outcome):
        return result
    p = np.ravel(result)
    return Outcome(p, bool((benjamini_hochberg(p, LEVEL) == 1).any()))


REAL_CASES = {
    case.name: case
    for case in (
        RealCase(CONTROL, 15),
        RealCase(CONTROL, 40),
        RealCase("tropical SST"),
        RealCase("sea level pressure"),
        RealCase("Australian rain", 25),
        RealCase(CONTROL, change="line"),
        RealCase("tropical SST", change="parabola"),
        RealCase("sea level pressure", change="step"),
        RealCase(CONTROL, 25, held_out=True),
        RealCase("global SST", held_out=True),
        RealCase("500 hPa height", held_out=True),
        RealCase("Bali's rain", held_out=True),
        RealCase("500 hPa height", change="parabola", held_out=True),
        RealCase("global SST", change="step", held_out=True),
    )
}
