"""What the tests say of each component, in columns and in plain sentences.

There are two separate questions. Would other years give the component? That is its stability. Does
it link distant places? A component that passes both is robust.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.decomposition.grades import (
    FAIRLY_STABLE_PERCENT,
    DistantLink,
    is_robust,
    stability_grade,
)
from ...core.decomposition.modes import Modes
from ...core.errors import listing
from ...core.methods.matching.compare import best_match
from ...core.methods.matching.match import Match
from ...core.methods.verdict import Verdict
from ...core.stats.multiple_testing import LEVEL
from ...core.stats.time_shapes import TimeShape
from ...core.units.numbers import decimal_words, number_words, p_words

NOT_TESTED = "The components were not tested for stability, or for links between distant places."
_MOST_DESCRIBED = 6  # components that get sentences of their own
_MOST_LISTED = 20  # components that are named in one sentence


@dataclass(frozen=True)
class ComponentVerdict(Verdict):
    """What the tests say of a component of SATA, EOT or EOF.

    link: its link with a distant place.
    time_shape: whether it follows a line, a curve or a step in time.

    >>> link, shape = DistantLink(0.4, 2700), TimeShape(0.1, "line", 0.01)
    >>> ComponentVerdict("SC3", 4.2, 30, None, link, shape).title
    'SC3 (unstable, no distant link found)'
    """

    link: DistantLink
    time_shape: TimeShape

    @property
    def robust(self) -> bool:
        """Whether it passed both tests, as in the summary; False if stability was not tested."""
        return bool(is_robust(self.stability, self.link.p))

    @property
    def unstable(self) -> bool:
        """Whether it has the lowest grade of stability."""
        return self.stability < FAIRLY_STABLE_PERCENT

    @property
    def linked(self) -> bool:
        """Whether a distant link was found."""
        return self.link.p < LEVEL

    @property
    def unlinked(self) -> bool:
        """Whether a distant link was sought, and none found."""
        return self.link.p >= LEVEL

    @property
    def doubtful(self) -> bool:
        """Whether it failed either test. A trend is a finding of its own, and is not in doubt."""
        return (self.unstable or self.unlinked) and not self.time_shape.is_trend

    @property
    def caveat(self) -> str:
        """That it is a trend, or else whatever keeps it from being stable with a distant link."""
        if self.time_shape.is_trend:
            return " (trend)"
        grade = stability_grade(self.stability)
        caveats = []
        if grade and grade != "stable":
            caveats.append(grade)
        if self.unlinked:
            caveats.append("no distant link found")
        elif self.link.obstacle:
            caveats.append("distant link not tested")
        if not caveats:
            return ""
        return f" ({', '.join(caveats)})"

    def words(self) -> str:
        """What it is, its stability, its distant link and its best match, a sentence for each."""
        subject = f"{self.name} ({self.variance_percent:.1f}% of the variance)"
        if self.time_shape.is_trend:
            opening = f"{subject} is a trend: {self.time_shape.words()}. It"
        elif self.robust and self.linked:
            opening = f"{subject} is robust. It"
        else:
            opening = subject
        sentences = [
            f"{opening} {self._stability_words()}",
            self._link_words(),
            match_sentence(self.match),
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    def stability_summary(self) -> str:
        """The grade of its stability and the percent, for a cell of a table."""
        if np.isnan(self.stability):
            return "not tested"
        return f"{stability_grade(self.stability)} ({self._stability_rounded_down}%)"

    def link_summary(self) -> str:
        """Whether a distant link was found, and its p, for a cell of a table."""
        if np.isnan(self.link.p):
            return "not tested"
        outcome = "found" if self.linked else "none found"
        return f"{outcome} ({p_words(self.link.p)})"

    @property
    def _stability_rounded_down(self) -> int:
        """The stability rounded down, so that 89.6% does not read as the 90% of the next grade."""
        return int(self.stability + 1e-9)

    def _stability_words(self) -> str:
        """The end of a sentence whose subject is the component."""
        if np.isnan(self.stability):
            return "was not tested for stability."
        recurs = f"recurs in {self._stability_rounded_down}% of the resamples of the years"
        if self.unstable and self.time_shape.is_trend:
            return f"{recurs}, as part of a record holds only part of a trend."
        return f"is {stability_grade(self.stability)}: it {recurs}."

    def _link_words(self) -> str:
        link = self.link
        if link.obstacle:
            return f"Whether it links distant places could not be tested: {link.obstacle}."
        if self.linked:
            subject = "Apart from the trend, it" if self.time_shape.is_trend else "It"
            return (
                f"{subject} links distant places: its best cell correlates with one "
                f"{number_words(link.km, 2)} km away (r = {decimal_words(link.r)}, "
                f"{p_words(link.p)})."
            )
        if self.unlinked:
            opening = "Apart from the trend, no" if self.time_shape.is_trend else "No"
            return (
                f"{opening} link was found between its best cell and a place over "
                f"{number_words(link.reach_km)} km away ({p_words(link.p)})."
            )
        return ""


def match_sentence(match: Match | None) -> str:
    """The sentence on its closest index that a component's verdict ends with, if it has one."""
    if not match:
        return ""
    if np.isnan(match.p_family):
        return f"Its closest index is {match.words()}."
    if not match.significant:
        return "It matches no index beyond chance."
    return f"It {match.claim()}"


def verdicts_of(modes: Modes, matches: Sequence[Match]) -> list[ComponentVerdict]:
    """The verdict on each component, given the `matches` of all of them with the indices."""
    verdicts = []
    for number, name in enumerate(modes.names):
        verdict = ComponentVerdict(
            name=name,
            variance_percent=float(modes.variance_percent[number]),
            stability=float(modes.stability[number]),
            match=best_match(matches, name),
            link=modes.links[number] if modes.links else DistantLink(),
            time_shape=modes.time_shapes[number],
        )
        verdicts.append(verdict)
    return verdicts


def match_columns(verdicts: Sequence[Verdict]) -> dict[str, Sequence[str] | np.ndarray]:
    """The summary's columns on each component's best match; none if there were no indices."""
    matches = [verdict.match for verdict in verdicts if verdict.match]
    if not matches:
        return {}
    return {
        "match": [match.index for match in matches],
        "match_r": np.array([match.r for match in matches]),
        "match_lag": np.array([match.lag for match in matches]),
        "match_p": np.array([match.p_family for match in matches]),
    }


def component_findings(verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """Describe the robust components, trends and named ones in full, and the others in brief."""
    sentences = _notable_findings(verdicts)
    if all(np.isnan(verdict.stability) for verdict in verdicts):
        return [*sentences, NOT_TESTED]
    if not any(verdict.robust for verdict in verdicts):
        sentences.insert(0, "No component is robust: none both recurs and links distant places.")

    doubtful = [verdict for verdict in verdicts if verdict.doubtful]
    sentences += _unlinked_findings(doubtful)
    sentences += _unstable_findings(doubtful)
    significant_matches = [
        f"{verdict.name} {verdict.match.claim()}"
        for verdict in doubtful
        if verdict.match and verdict.match.significant
    ]
    return sentences + significant_matches[:_MOST_DESCRIBED]


def _notable_findings(verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """Sentences on the components that are not in doubt, and are robust, named or a trend."""
    notable = []
    for verdict in verdicts:
        is_of_interest = verdict.robust or verdict.index or verdict.time_shape.is_trend
        if is_of_interest and not verdict.doubtful:
            notable.append(verdict)
    sentences = [verdict.words() for verdict in notable[:_MOST_DESCRIBED]]
    other_titles = [verdict.title for verdict in notable[_MOST_DESCRIBED:]]
    if other_titles:
        titles = "; ".join(other_titles[:_MOST_LISTED])
        sentences.append(f"Also of note: {titles}.")
    return sentences


def _unlinked_findings(doubtful: Sequence[ComponentVerdict]) -> list[str]:
    """A finding on the components that failed only the test of a distant link, if any did."""
    names = [verdict.name for verdict in doubtful if not verdict.unstable]
    if not names:
        return []
    return [
        f"Stable or fairly stable, but with no distant link found: {listing(names, _MOST_LISTED)}. "
        "Neighbouring cells that vary together give such patterns too, with no teleconnection. "
        "A short record can hide a weak link."
    ]


def _unstable_findings(doubtful: Sequence[ComponentVerdict]) -> list[str]:
    """A finding on the components that failed the test of stability, if any did."""
    unstable = [verdict for verdict in doubtful if verdict.unstable]
    if not unstable:
        return []
    names = [verdict.name for verdict in unstable]
    finding = (
        "Unstable, as they recur in under half the resamples of the years: "
        f"{listing(names, _MOST_LISTED)}. Other years would probably give other patterns."
    )
    linked_names = [verdict.name for verdict in unstable if verdict.linked]
    if linked_names:
        finding += f" Even so, a link between distant places was found in {listing(linked_names)}."
    return [finding]
