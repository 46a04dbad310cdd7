"""The result of comparing one series with one index, and how it is put into words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...stats.multiple_testing import LEVEL
from ...time.wording import lag_words, steps_word
from ...units.numbers import decimal_words, p_words, percent_words

_LEAST_CLOSE_R = 0.5  # |r|; below it an index shares under a quarter of the variance
_STAR_LEVELS = (LEVEL, 0.01, 0.001)


class LaggedIndex(NamedTuple):
    """An index that can be put on the dates of a series at any lag.

    values: (dates of the index,).
    rows: for some lags, gives the index's row that many steps before each date of the series,
        (lags, dates of the series); -1 where it has none.
    step: the word for one step of lag, such as 'month'.
    """

    values: np.ndarray
    rows: Callable[[Sequence[int]], np.ndarray]
    step: str

    def at(self, lags: Sequence[int]) -> np.ndarray:
        """The index that many steps before, (lags, dates of the series); NaN where it has none."""
        ending_in_nan = np.append(self.values, np.nan)  # for row -1
        return ending_in_nan[self.rows(lags)]


@dataclass(frozen=True, eq=False)
class Match:
    """How a series correlates with an index, at the lag where they do so most strongly.

    series, index: their names.
    lag: in steps of `lagged_index`. At a positive lag the index comes first.
    r, n: Pearson's correlation at that lag, and its number of pairs.
    p: the SATA paper's t test, after `prewhitening` by that method. It ignores the search over the
        lags, and decides nothing.
    curve: (lags,), r at each lag; NaN where too few pairs are left.
    values: (dates,), the series as it was compared.
    lagged_index: the index as it was compared.
    p_adjusted: allows for autocorrelation and for the lags that were searched; see `MatchTest`.
    p_family: allows for all the indices and all the series too. This p decides.
    deseasoned: whether the series had a seasonal cycle, which was taken out for r.
    lag_in_doubt: whether it is significant only through lags away from the peak of r.
    index_label: the usual name of a known index, as 'ONI' for a column named 'ANOM'.
    """

    series: str
    index: str
    lag: int
    r: float
    n: int
    p: float
    prewhitening: str
    curve: np.ndarray
    values: np.ndarray
    lagged_index: LaggedIndex
    p_adjusted: float = np.nan
    p_family: float = np.nan
    deseasoned: bool = False
    lag_in_doubt: bool = False
    index_label: str = ""

    @property
    def label(self) -> str:
        """What a reader calls the index."""
        return self.index_label or self.index

    @property
    def timed_label(self) -> str:
        """The index with its lag, as 'ONI 1 month earlier'."""
        return f"{self.label} {lag_words(self.lag, self.lagged_index.step)}".rstrip()

    @property
    def aligned(self) -> np.ndarray:
        """The index on the series' dates, shifted by `lag`."""
        return self.lagged_index.at([self.lag])[0]

    @property
    def significant(self) -> bool:
        """Whether `p_family` is under 0.05."""
        return self.p_family < LEVEL

    @property
    def close(self) -> bool:
        """Whether it is significant, and strong enough to name the series after."""
        is_strong = abs(self.r) >= _LEAST_CLOSE_R
        return self.significant and is_strong and not self.lag_in_doubt

    @property
    def stars(self) -> str:
        """One, two or three asterisks for `p_family` under 0.05, 0.01 or 0.001."""
        return "".join("*" for level in _STAR_LEVELS if self.p_family < level)

    def words(self) -> str:
        """A caption such as 'ONI 1 month earlier, r = 0.93', with any doubt about it."""
        caption = f"{self.timed_label}, r = {decimal_words(self.r)}"
        if self.deseasoned:
            caption += ", without the seasonal cycle"
        if np.isnan(self.p_family):
            caption += " (not tested)"
        elif not self.significant:
            caption += " (not significant)"
        elif self.lag_in_doubt:
            caption += " (that peak may be chance)"
        elif not self.close:
            caption += " (a weak link)"
        return caption

    def claim(self) -> str:
        """For a significant match, the rest of a sentence that starts with the series' name.

        As 'matches ONI, r = 0.96 (p = 0.002), and comes 1 month after it.', or for a weaker link
        'comes 9 months before ONI, and shares 9% of its variance (r = −0.31, p = 0.01).'
        """
        r = f"r = {decimal_words(self.r)}"
        p = p_words(self.p_family)
        if self.lag_in_doubt:
            return (
                f"has some link with {self.label} ({p}), but not clearly at the lag where r is "
                f"strongest ({r}, for {self.timed_label}). That peak may be chance."
            )
        aside = ", apart from the seasonal cycle" if self.deseasoned else ""
        if self.close:
            timing = f", and {self._timing_words()} it" if self.lag else ""
            return f"matches {self.label}{aside}, {r} ({p}){timing}."
        link = self._timing_words() if self.lag else "varies with"
        share = percent_words(100 * self.r**2)
        return f"{link} {self.label}, and shares {share} of its variance{aside} ({r}, {p})."

    def _timing_words(self) -> str:
        """When the series comes, as 'comes 2 months after'."""
        steps = abs(self.lag)
        unit = steps_word(self.lagged_index.step, steps)
        order = "after" if self.lag > 0 else "before"
        return f"comes {steps} {unit} {order}"
