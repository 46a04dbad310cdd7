"""What the tests say of a series that a method found, as far as its title needs to know."""

from __future__ import annotations

from dataclasses import dataclass

from .matching.match import Match


@dataclass(frozen=True)
class Verdict:
    """The outcome of the tests of one series. Each kind of test has a subclass.

    name: that of the series, such as SC1.
    variance_percent: how much of the field it explains.
    stability: the percent of resamples in which it recurs, or NaN if that was not tested.
    match: its best match among the indices, or None if there were none.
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
        """The index that it is named after; empty if none matches it closely enough."""
        if self.match and self.match.close:
            return self.match.label
        return ""

    @property
    def title(self) -> str:
        """Its name, with its match and its `caveat`."""
        if self.match and self.index:
            return f"{self.name}: {self.match.words()}{self.caveat}"
        return f"{self.name}{self.caveat}"
