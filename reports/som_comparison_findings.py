"""The sentences that lead the report of a comparison with a SOM."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import listing
from ..core.methods.som.comparison import Comparison
from ..core.methods.som.groups import Groups
from ..core.methods.som.permutation_test import Chance
from ..core.stats.multiple_testing import LEVEL

_NOTABLE_TREND_PERCENT = 5  # of a cell's variance


def verdict(result: Comparison) -> str:
    """A few words for a table, which agree with the `comparison_findings`."""
    lacks = f"lacks {_named('cluster', result.empty)}" if result.empty.any() else ""
    if result.test is None:
        return f"{lacks}; not tested" if lacks else "not tested"
    if result.test.differs:
        return f"differs, and {lacks}" if lacks else "differs"
    return f"{lacks}; may be chance" if lacks else "within chance"


def comparison_findings(reference: str, results: Sequence[Comparison]) -> list[str]:
    """Empty clusters come first, then the datasets that differ, and then those that do not."""
    tested = [(result, result.test) for result in results if result.test]
    sentences = [_empty_finding(reference, result) for result in results if result.empty.any()]
    differing = [(result, test) for result, test in tested if test.differs]
    for result, test in differing:
        if (test.p < LEVEL).any():
            sentences.append(
                f"{result.name} differs from {reference} by more than chance (p = "
                f"{np.nanmin(test.p):.2g}), in {_named('region', test.p < LEVEL)}."
            )
    sentences += _closest_finding(reference, differing)
    if alike := [
        f"{result.name} (p = {test.overall_p:.2g})"
        for result, test in tested
        if not (test.differs or result.empty.any())
    ]:
        sentences.append(
            f"No further from {reference} than chance, at that length of record: {listing(alike)}. "
            "The shorter a record, the larger the differences that it can hide."
        )
    untested: dict[str, list[str]] = {}
    for result in results:
        if isinstance(result.chance, str):
            untested.setdefault(result.chance, []).append(result.name)
    for reason, names in untested.items():
        sentences.append(
            f"{listing(names)} can't be tested against chance: {reason}. The differences below may "
            "be chance or come from different trends, and are larger for shorter records."
        )
    if tested:
        sentences.append(_trend_finding(reference, tested))
    if sharing := [
        f"{result.name} (about {test.shared_dates:,} dates)"
        for result, test in tested
        if test.shared_dates >= 12  # fewer are the noise of that estimate
    ]:
        sentences.append(
            f"Some of the weather of {reference} is also in {listing(sharing)}. Shared dates "
            "cannot differ by chance, and the tests allow for that."
        )
    return sentences


def _empty_finding(reference: str, result: Comparison) -> str:
    area = result.reference.frequency_percent[result.empty].sum()
    sentence = (
        f"{result.name} lacks the pattern of {_named('cluster', result.empty)}: none of its cells "
        f"falls there, against {area:.1f}% of the area in {reference}."
    )
    if result.test is None:
        return sentence
    p = result.test.empty_p
    if (p < LEVEL).any():
        sentence += (
            f" For {_named('cluster', p < LEVEL)}, that is a real difference: chance and the "
            f"records' trends do not explain it (p = {np.nanmin(p):.2g})."
        )
    if (p >= LEVEL).any():
        sentence += (
            f" For {_named('cluster', p >= LEVEL)}, it is not certain that the difference is real: "
            "a record of that length, with its own trend, can lack a pattern by chance (p = "
            f"{p[p >= LEVEL].min():.2g})."
        )
    return sentence


def _closest_finding(reference: str, differing: Sequence[tuple[Comparison, Chance]]) -> list[str]:
    for result, test in differing:
        rivals = [other for _, other in differing if other is not test]
        if rivals and all(map(test.beats, rivals)):
            return [
                f"Of the datasets that differ, {result.name} is clearly the closest to {reference} "
                f"(error beyond chance {test.excess_error:.3f})."
            ]
    return []


def _trend_finding(reference: str, tested: Sequence[tuple[Comparison, Chance]]) -> str:
    sentence = (
        "A trend is never counted as a difference. The changes in frequency include each record's "
        "own trend, and so does their expected range. A region's p is for its RMSE without "
        "trends."
    )
    percents = {reference: tested[0][1].trend_percent[0]}
    percents.update((result.name, test.trend_percent[1]) for result, test in tested)
    if max(percents.values()) < _NOTABLE_TREND_PERCENT:
        return sentence
    shares = listing(f"{percent:.0f}% in {name}" for name, percent in percents.items())
    return f"{sentence} The trend's share of the variance at an average cell is {shares}."


def group_findings(groups: Groups, results: Sequence[Comparison]) -> list[str]:
    """A sentence for each dataset whose groups were tested."""
    sentences = []
    for result in results:
        if not (result.test and (test := result.test.groups)):
            continue
        p = np.fmin(test.p, test.empty_p)
        verdicts = {
            "No hits": ~np.isnan(test.empty_p),
            "Beyond chance": p < LEVEL,
            "Within chance": p >= LEVEL,
            "Not tested": np.isnan(p),
        }
        lists = (
            f"{words}: {listing(name for name, flag in zip(groups.names, flags) if flag)}."
            for words, flags in verdicts.items()
            if flags.any()
        )
        sentences.append(f"How the named patterns differ in {result.name}. {' '.join(lists)}")
    return sentences


def _named(noun: str, flags: np.ndarray) -> str:
    """As 'cluster 3' or 'regions 1, 4'."""
    return f"{noun}{'s' if flags.sum() > 1 else ''} {listing(np.flatnonzero(flags) + 1, 30)}"
