"""Trials of the tests behind an outlook's skill, on synthetic records and unrelated real ones."""

from __future__ import annotations

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.outlook.model import Settings
from teleconnect.core.methods.outlook.verified import Outlook, outlook
from teleconnect.core.prepare import Preparation
from teleconnect.core.seasonal import seasonal
from teleconnect.core.timeline import Timeline

PREDICTOR_MODES = 3
PREDICTOR_CELLS = 12
TARGET_CELLS = 30
LINK_CORRELATION = 0.7  # of each cell of a linked target with the predictor's first mode
REAL_INDEX_COUNTS = [1, 3]
GOOD_RPSS = 0.1  # from which the report says "better than guessing"


def season_field(values: np.ndarray, timeline: Timeline, season: str) -> Field:
    """One season a year of (dates, cells), as an outlook takes it."""
    return Field(seasonal(ArraySource(values, timeline), season), Preparation("none"))


def synthetic_outlook(case: Case, random: Random, linked: bool) -> Outlook | None:
    """An outlook from January to February; None if the case has too few years.

    If `linked`, the target follows the predictor's first mode by one date. A yearly case has no
    months, so its two sides join year by year.
    """
    is_yearly = case.timeline.step.name == "year"
    modes = case.draw(case.index, random, PREDICTOR_MODES)
    patterns = random.standard_normal((PREDICTOR_MODES, PREDICTOR_CELLS))
    predictor_noise = case.draw(case.cell, random, PREDICTOR_CELLS)
    predictor = modes @ patterns + predictor_noise / 2

    signal = np.roll(modes[:, :1], 0 if is_yearly else 1, axis=0)
    r = LINK_CORRELATION if linked else 0.0
    target_noise = case.draw(case.cell, random, TARGET_CELLS)
    target = r * signal + np.sqrt(1 - r**2) * target_noise

    predictor = case.as_observed(predictor)
    target = case.as_observed(target, random)
    try:
        return outlook(
            season_field(predictor, case.timeline, "Jan-Dec" if is_yearly else "Jan"),
            season_field(target, case.timeline, "Jan-Dec" if is_yearly else "Feb"),
            Settings(),
            joint=is_yearly,
            hindcasts=False,
            retroactively=False,
        )
    except TeleconnectError:
        return None


def cell_p(case: Case, random: Random, linked: bool) -> np.ndarray:
    """The p of each cell's link with the predictor."""
    result = synthetic_outlook(case, random, linked)
    if result is None:
        return np.array([np.nan])
    return result.maps("p_value")[0]


def map_p(case: Case, random: Random, linked: bool) -> np.ndarray:
    """A p of 0 if the map is said to beat chance, and else of 1."""
    result = synthetic_outlook(case, random, linked)
    if result is None:
        return np.array([np.nan])
    return np.array([0.0 if result.beats_chance else 1.0])


TRIALS = [
    Trial("A cell's link", cell_p, 60, each_cell=True),
    Trial("Skill in a map", map_p, 100, whole_map=True),
]


def real_outlook(null: Null, index_count: int, retroactively: bool = False) -> Outlook:
    """An outlook of a real field's September-November, from unrelated indices of June-August."""
    return outlook(
        season_field(null.index(index_count), null.timeline, "JJA"),
        season_field(null.cells, null.timeline, "SON"),
        Settings(count=index_count),
        hindcasts=False,
        retroactively=retroactively,
    )


def real_link(null: Null, random: Random) -> Outcome:
    """Each cell's p, and whether the predictor is said to beat chance."""
    result = real_outlook(null, int(random.choice(REAL_INDEX_COUNTS)))
    return Outcome(result.maps("p_value")[0], result.beats_chance)


def real_forecast(null: Null, random: Random) -> Outcome:
    """A p of 0 where any forecast is given. A map counts unless it is said to be chance."""
    result = real_outlook(null, int(random.choice(REAL_INDEX_COUNTS)))
    p = np.where(result.has_skill, 0.0, 1.0)
    return Outcome(p, result.beats_chance or result.trend_beats_chance)


def real_retroactive(null: Null, random: Random) -> np.ndarray:
    """A p of 0 if the retroactive rpss reaches `GOOD_RPSS`, and else of 1."""
    record = real_outlook(null, 1, retroactively=True).retroactive
    return np.array([0.0 if record.rpss >= GOOD_RPSS else 1.0])


REAL_TRIALS = [
    RealTrial("Outlook: the predictor", real_link, 30),
    RealTrial("Outlook: any forecast", real_forecast, 40, lambda case: case.stationary),
    RealTrial(
        "Outlook: retroactive skill",
        real_retroactive,
        25,
        lambda case: case.stationary and case.years >= 20,
    ),
]
