"""What the tests say of each component, in columns and in plain sentences.

There are two separate questions. Would other years give the component? That is its stability. Does
it link distant places? A component that passes both is robust.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..methods.matching.compare import Match, best_match
from ..stats.multiple_testing import LEVEL
from ..stats.time_shapes import TimeShape
from .grades import FAIRLY_STABLE_PERCENT, DistantLink, is_robust, stability_grade
from .modes import Modes

NOT_TESTED = "The components were not tested for stability, or for links between distant places."
_MOST_SENTENCES = 6


@dataclass(frozen=True)
class Verdict:
    """What a title needs to know of a tested series. Each kind of test has a subclass.

    stability: in percent, and NaN if it was not tested. match: the best among the indices.
    """

    name: str
    variance_percent: float
    stability: float
    match: Match | None

    @property
    def doubtful(self) -> bool:
        """Whether it failed a test, and so is shown in grey."""
        raise NotImplementedError

    def words(self) -> str:
        """The result of each test, in whole sentences."""
        raise NotImplementedError

    @property
    def caveat(self) -> str:
        """A few words in brackets to follow its name; empty if it needs none."""
        return " (may be chance)" if self.doubtful else ""

    @property
    def index(self) -> str:
        """The index that it is named after, if any."""
        return self.match.index if self.match and self.match.close else ""

    @property
    def title(self) -> str:
        """Its name, with its match and its `caveat`."""
        named = f"{self.name}: {self.match.words()}" if self.match and self.index else self.name
        return named + self.caveat


@dataclass(frozen=True)
class ComponentVerdict(Verdict):
    """Of a component of SATA, EOT or EOF.

    >>> link, shape = DistantLink(0.4, 2700), TimeShape(0.1, "line", 0.01)
    >>> ComponentVerdict("SC3", 4.2, 30, None, link, shape).title
    'SC3 (unstable, no distant link found)'
    """

    link: DistantLink
    in_time: TimeShape

    @property
    def robust(self) -> bool:
        """As in the summary's column, but False if it was not tested."""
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
        return (self.unstable or self.unlinked) and not self.in_time.is_trend

    @property
    def caveat(self) -> str:
        """That it is a trend, or else whatever keeps it from being stable with a distant link."""
        if self.in_time.is_trend:
            return " (trend)"
        grade = stability_grade(self.stability)
        caveats = [] if grade in ("", "stable") else [grade]
        if self.unlinked:
            caveats.append("no distant link found")
        elif self.link.obstacle:
            caveats.append("distant link not tested")
        return f" ({', '.join(caveats)})" if caveats else ""

    def words(self) -> str:
        """What it is, its stability, its distant link and its best match, a sentence for each."""
        subject = f"{self.name} ({self.variance_percent:.1f}% of the variance)"
        if self.in_time.is_trend:
            opening = f"{subject} is a trend: {self.in_time.words()}. It"
        elif self.robust and self.linked:
            opening = f"{subject} is robust. It"
        else:
            opening = subject
        sentences = [
            f"{opening} {self._stability_words()}",
            self._link_words(),
            self._match_words(),
        ]
        return " ".join(filter(None, sentences))

    def stability_summary(self) -> str:
        """For a table: the grade and the percent."""
        if np.isnan(self.stability):
            return "not tested"
        return f"{stability_grade(self.stability)} ({self._whole_percent}%)"

    def link_summary(self) -> str:
        """For a table: the verdict on a distant link, and its p."""
        if np.isnan(self.link.p):
            return "not tested"
        return f"{'found' if self.linked else 'none found'} ({_p_words(self.link.p)})"

    @property
    def _whole_percent(self) -> int:
        """Rounded down, so that 89.6% does not read as the 90% of the next grade."""
        return int(self.stability + 1e-9)

    def _stability_words(self) -> str:
        if np.isnan(self.stability):
            return "was not tested for stability."
        recurs = f"recurs in {self._whole_percent}% of the resamples of the years"
        if self.unstable and self.in_time.is_trend:
            return f"{recurs}, as part of a record holds only part of a trend."
        return f"is {stability_grade(self.stability)}: it {recurs}."

    def _link_words(self) -> str:
        link = self.link
        if link.obstacle:
            return f"Whether it links distant places could not be tested: {link.obstacle}."
        if self.linked:
            subject = "Apart from the trend, it" if self.in_time.is_trend else "It"
            return (
                f"{subject} links distant places: its best cell correlates with one "
                f"{float(f'{link.km:.2g}'):,g} km away (r = {link.r:.2f}, {_p_words(link.p)})."
            )
        if self.unlinked:
            opening = "Apart from the trend, no" if self.in_time.is_trend else "No"
            return (
                f"{opening} link was found between its best cell and a place over "
                f"{link.reach_km:,g} km away ({_p_words(link.p)})."
            )
        return ""

    def _match_words(self) -> str:
        if not self.match:
            return ""
        if np.isnan(self.match.p_family):
            return f"Its closest index is {self.match.words()}."
        if not self.match.significant:
            return "It matches no index beyond chance."
        return f"It {self.match.claim()}"


def _p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def verdicts_of(modes: Modes, matches: Sequence[Match]) -> list[ComponentVerdict]:
    """One for each component."""
    links = modes.links or [DistantLink()] * len(modes.names)
    rows = zip(modes.names, modes.variance_percent, modes.stability, links, modes.time_shapes)
    return [
        ComponentVerdict(
            name, float(variance), float(stability), best_match(matches, name), link, shape
        )
        for name, variance, stability, link, shape in rows
    ]


def match_columns(verdicts: Sequence[Verdict]) -> dict[str, Sequence[str] | np.ndarray]:
    """The summary's columns on each component's best match; none if there were no indices."""
    best = [verdict.match for verdict in verdicts if verdict.match]
    numbers = zip(*[(match.r, match.lag, match.p_family) for match in best])
    columns = dict(zip(("match_r", "match_lag", "match_p"), map(np.array, numbers)))
    return {"match": [match.index for match in best], **columns} if best else {}


def findings(verdicts: Sequence[ComponentVerdict]) -> list[str]:
    """The robust components, the trends and the named ones in full, and the others in brief."""
    sound = [verdict for verdict in verdicts if not verdict.doubtful]
    notable = [v for v in sound if v.robust or v.index or v.in_time.is_trend]
    sentences = [verdict.words() for verdict in notable[:_MOST_SENTENCES]]
    if further := [verdict.title for verdict in notable[_MOST_SENTENCES:]]:
        sentences.append(f"Also of note: {'; '.join(further[:20])}.")
    if np.isnan([verdict.stability for verdict in verdicts]).all():
        return [*sentences, NOT_TESTED]
    if not any(verdict.robust for verdict in verdicts):
        sentences.insert(0, "No component is robust: none both recurs and links distant places.")
    doubtful = [verdict for verdict in verdicts if verdict.doubtful]
    sentences += _doubts(doubtful)
    related = [v for v in doubtful if v.match and v.match.significant]
    return (
        sentences
        + [
            f"{verdict.name} {verdict.match.claim()}"  # type: ignore[union-attr]
            for verdict in related[:_MOST_SENTENCES]
        ]
    )


def _doubts(doubtful: Sequence[ComponentVerdict]) -> list[str]:
    sentences = []
    if local := [verdict.name for verdict in doubtful if not verdict.unstable]:
        sentences.append(
            f"Stable or fairly stable, but with no distant link found: {listing(local, 20)}. "
            "Neighbouring cells that vary together give such patterns too, with no teleconnection. "
            "A short record can hide a weak link."
        )
    if unstable := [verdict for verdict in doubtful if verdict.unstable]:
        sentence = (
            "Unstable, as they recur in under half the resamples of the years: "
            f"{listing([verdict.name for verdict in unstable], 20)}. Other years would probably "
            "give other patterns."
        )
        if linked := [verdict.name for verdict in unstable if verdict.linked]:
            sentence += f" Even so, a link between distant places was found in {listing(linked)}."
        sentences.append(sentence)
    return sentences
