"""The p of a trend. The link is a rise of 1.5 standard deviations over the record."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from noises import Case, Random
from trials import Trial

from teleconnect.core.prepare import Preparation
from teleconnect.core.stats.trend import Trend


def tested(method: str, case: Case, random: Random, linked: bool) -> np.ndarray:
    cells = replace(case, trend=1.5 * linked).dressed(case.draw(case.cell, random, 200), random)
    block = Preparation(min_valid=30).fit(cells, case.timeline).apply(cells, case.timeline)
    return Trend(case.timeline, method, tau=False)(block)["p_value"][0]


TRIALS = [
    Trial("Theil-Sen", partial(tested, "theil-sen"), 20),
    Trial("Least squares", partial(tested, "least squares"), 20),
]
