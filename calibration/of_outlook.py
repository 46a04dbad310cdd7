"""The test behind an outlook's skill: from January to February."""

from __future__ import annotations

from functools import partial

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

CELLS = 30


def tested(whole_map: bool, case: Case, random: Random, linked: bool) -> np.ndarray:
    """Each cell's p; or 0 if the map is said to beat chance, and else 1."""
    yearly = case.timeline.step.name == "year"
    signal = case.draw(case.index, random, 3)
    predictor = signal @ random.standard_normal((3, 12)) + case.draw(case.cell, random, 12) / 2
    follows = np.roll(signal[:, :1], 0 if yearly else 1, axis=0)
    seasons = ["Jan-Dec"] * 2 if yearly else ["Jan", "Feb"]
    link = 0.7 * linked
    target = link * follows + np.sqrt(1 - link**2) * case.draw(case.cell, random, CELLS)
    try:
        fields = [
            Field(seasonal(ArraySource(values, case.timeline), season), Preparation("none"))
            for values, season in zip(
                (case.as_observed(predictor), case.as_observed(target, random)), seasons
            )
        ]
        found = outlook(*fields, Settings(), joint=yearly, hindcasts=False, retroactively=False)
    except TeleconnectError:  # too few years
        return np.array([np.nan])
    return np.array([1.0 - found.beats_chance]) if whole_map else found.maps("p_value")[0]


TRIALS = [
    Trial("A cell's link", partial(tested, False), 60, each_cell=True),
    Trial("Skill in a map", partial(tested, True), 100, whole_map=True),
]


def real_outlook(null: Null, count: int, retroactively: bool = False) -> Outlook:
    """From June-August to September-November, on so many unrelated indices."""
    sides = (null.index(count), "JJA"), (null.cells, "SON")
    fields = [
        Field(seasonal(ArraySource(values, null.timeline), season), Preparation("none"))
        for values, season in sides
    ]
    return outlook(*fields, Settings(count=count), hindcasts=False, retroactively=retroactively)


def real_link(null: Null, random: Random) -> Outcome:
    """Whether the predictor is said to have skill."""
    result = real_outlook(null, int(random.choice([1, 3])))
    return Outcome(result.maps("p_value")[0], result.beats_chance)


def real_forecast(null: Null, random: Random) -> Outcome:
    """p is 0 where any forecast is given. A map counts unless it is said to be chance."""
    result = real_outlook(null, int(random.choice([1, 3])))
    given = result.flags("skilful") | result.flags("trend_only")
    return Outcome(1.0 - given, result.beats_chance or result.trend_beats_chance)


def real_record(null: Null, random: Random) -> np.ndarray:
    """0 if the retroactive rpss reaches 0.1, which the report calls better than guessing."""
    record = real_outlook(null, 1, retroactively=True).retroactive
    return np.array([0.0 if record.rpss >= 0.1 else 1.0])


REAL_TRIALS = [
    RealTrial("Outlook: the predictor", real_link, 30),
    RealTrial("Outlook: any forecast", real_forecast, 40, lambda case: case.stationary),
    RealTrial(
        "Outlook: retroactive skill",
        real_record,
        25,
        lambda case: case.stationary and case.years >= 20,
    ),
]
