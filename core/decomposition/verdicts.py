"""What the tests say of each component, in columns and in plain sentences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..indices.compare import Match, best_match
from .modes import ROBUST_PERCENT, Modes

_MOST_SENTENCES = 6


@dataclass(frozen=True)
class Verdict:
    """`stability` is in percent, and NaN if not tested. `match` is its best among the indices."""

    name: str
    variance_percent: float
    stability: float
    match: Match | None

    @property
    def robust(self) -> bool:
        """False also if it was not tested."""
        return self.stability >= ROBUST_PERCENT

    @property
    def doubtful(self) -> bool:
        """Whether it failed the test."""
        return self.stability < ROBUST_PERCENT

    @property
    def index(self) -> str:
        """The index that it is named after, if any."""
        return self.match.index if self.match and self.match.close else ""

    @property
    def title(self) -> str:
        """Its name, with its match, and a warning if it is doubtful."""
        named = f"{self.name}: {self.match.words()}" if self.match and self.index else self.name
        return f"{named} (may be chance)" if self.doubtful else named

    def words(self) -> str:
        """One or two sentences.

        >>> Verdict("SC3", 4.2, 30, None).words()
        'SC3 (4.2% of the variance) may be chance: it recurs in only 30% of the resamples.'
        """
        text = f"{self.name} ({self.variance_percent:.1f}% of the variance) "
        if self.robust:
            text += f"is robust: it recurs in {self.stability:.0f}% of the resamples."
        elif self.doubtful:
            text += f"may be chance: it recurs in only {self.stability:.0f}% of the resamples."
        else:
            text += "was not tested for stability."
        if not (match := self.match):
            return text
        if np.isnan(match.p_family):
            return f"{text} Its closest index is {match.words()}."
        if not match.significant:
            return f"{text} It matches no index beyond chance."
        return f"{text} It {match.claim()}"


def verdicts_of(modes: Modes, matches: Sequence[Match]) -> list[Verdict]:
    """One for each component."""
    rows = zip(modes.names, modes.variance_percent.tolist(), modes.stability.tolist())
    return [Verdict(*row, best_match(matches, row[0])) for row in rows]


def match_columns(verdicts: Sequence[Verdict]) -> dict[str, Sequence[str] | np.ndarray]:
    """The summary's columns on each component's best match; none if there were no indices."""
    best = [one.match for one in verdicts if one.match]
    numbers = zip(*[(one.r, one.lag, one.p_family) for one in best])
    columns = dict(zip(("match_r", "match_lag", "match_p"), map(np.array, numbers)))
    return {"match": [one.index for one in best], **columns} if best else {}


def findings(verdicts: Sequence[Verdict]) -> list[str]:
    """Which components are robust, what they match, and which may be chance."""
    doubtful = [one for one in verdicts if one.doubtful]
    others = [one for one in verdicts if not one.doubtful]
    untested = not any(one.robust or one.doubtful for one in verdicts)
    told = [one for one in others if one.robust or one.index][:_MOST_SENTENCES]
    found = [one.words() for one in told]
    if rest := [one.name for one in others if one.robust and one not in told]:
        found.append(f"Also robust: {listing(rest)}.")
    if untested:
        found.append("The components were not tested for stability, so any of them may be chance.")
    elif not others:
        found.append("No component is robust: none recurs in half the resamples of the years.")
    elif doubtful:
        found.append(
            f"May be chance, as they recur in under half the resamples of the years: "
            f"{listing([one.name for one in doubtful], 20)}."
        )
    if matched := [f"{one.name} with {one.index}" for one in doubtful if one.index]:
        found.append(f"Though unstable, some correlate with an index: {listing(matched)}.")
    return found
