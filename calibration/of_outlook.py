"""The test behind an outlook's skill: from January to February."""

from __future__ import annotations

from functools import partial

import numpy as np
from noises import Case, Random
from trials import Trial

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.outlook.model import Settings
from teleconnect.core.outlook.verified import outlook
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
                (case.dressed(predictor), case.dressed(target, random)), seasons
            )
        ]
        found = outlook(*fields, Settings(), joint=yearly, hindcasts=False)
    except TeleconnectError:  # too few years
        return np.array([np.nan])
    return np.array([1.0 - found.beats_chance]) if whole_map else found.maps("p_value")[0]


TRIALS = [
    Trial("A cell's link", partial(tested, False), 60),
    Trial("Skill in a map", partial(tested, True), 100, whole_map=True),
]
