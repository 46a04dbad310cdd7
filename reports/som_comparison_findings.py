"""The sentences that lead the report of a comparison with a SOM."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import listing
from ..core.methods.som.chance import ComparisonTest
from ..core.methods.som.comparison import Comparison
from ..core.methods.som.groups import Groups
from ..core.stats.multiple_testing import LEVEL
from ..core.units.numbers import p_words, percent_words
from .phrases import plural
from .som_findings import list_clusters

# The datasets that were tested, each with its test.
_Tested = Sequence[tuple[Comparison, ComparisonTest]]
_NOTABLE_TREND_PERCENT = 5  # of a cell's variance
_FEWEST_SHARED_DATES = 12  # fewer are the noise of that estimate


def verdict(result: Comparison) -> str:
    """A few words for a table, which agree with the `comparison_findings`."""
    lacks = ""
    if result.empty.any():
        lacks = f"lacks {_numbered('cluster', result.empty)}"
    if result.test is None:
        return f"{lacks}; not tested" if lacks else "not tested"
    if result.test.differs:
        return f"differs, and {lacks}" if lacks else "differs"
    return f"{lacks}; may be chance" if lacks else "within chance"


def comparison_findings(reference: str, results: Sequence[Comparison]) -> list[str]:
    """Empty clusters come first, then the datasets that differ, and then those that do not.

    reference: the name of the dataset that the SOM was made from.
    """
    tested = [(result, result.test) for result in results if result.test]
    differing = [(result, test) for result, test in tested if test.differs]
    return [
        *(_empty_finding(reference, result) for result in results if result.empty.any()),
        *_difference_findings(reference, differing),
        *_closest_findings(reference, differing),
        *_within_chance_findings(reference, tested),
        *_untested_findings(results),
        *_trend_findings(reference, tested),
        *_shared_date_findings(reference, tested),
    ]


def _empty_finding(reference: str, result: Comparison) -> str:
    """Name the clusters in which a dataset has no cell, and say if that could be chance."""
    percent = result.reference.frequency_percent[result.empty].sum()
    text = (
        f"{result.name} lacks a pattern of links that covers {percent_words(percent)} of the area "
        f"in {reference}: none of its cells falls in {_numbered('cluster', result.empty)}."
    )
    if result.test is None:
        return text
    p = result.test.empty_p  # NaN for the clusters that have cells
    significant = p < LEVEL
    uncertain = p >= LEVEL
    if significant.any():
        text += (
            f" For {_numbered('cluster', significant)}, that is a real difference: chance and the "
            f"records' trends do not explain it ({p_words(np.nanmin(p))})."
        )
    if uncertain.any():
        text += (
            f" For {_numbered('cluster', uncertain)}, it is not certain that the difference is "
            "real: a record of that length, with its own trend, can lack a pattern by chance ("
            f"{p_words(p[uncertain].min())})."
        )
    return text


def _difference_findings(reference: str, differing: _Tested) -> list[str]:
    sentences = []
    for result, test in differing:
        significant = test.p < LEVEL
        if significant.any():
            sentences.append(
                f"Places are linked differently in {result.name} than in {reference}, for "
                f"{significant.sum()} of the {len(significant)} regions. The difference is more "
                f"than chance in {_numbered('region', significant)} "
                f"({p_words(np.nanmin(test.p))})."
            )
    return sentences


def _closest_findings(reference: str, differing: _Tested) -> list[str]:
    """Name the dataset that is clearly closer than all the others that differ, if there is one."""
    for result, test in differing:
        rivals = [other for _, other in differing if other is not test]
        if rivals and all(test.beats(rival) for rival in rivals):
            return [
                f"Of the datasets that differ, {result.name} is clearly the closest to {reference} "
                f"(error beyond chance {test.excess_error:.3f})."
            ]
    return []


def _within_chance_findings(reference: str, tested: _Tested) -> list[str]:
    datasets = [
        f"{result.name} ({p_words(test.overall_p)})"
        for result, test in tested
        if not test.differs and not result.empty.any()
    ]
    if not datasets:
        return []
    return [
        f"Places are linked in much the same way in {listing(datasets)} as in {reference}: the "
        "differences are no larger than chance gives. The shorter a record, the larger the "
        "differences that it can hide."
    ]


def _untested_findings(results: Sequence[Comparison]) -> list[str]:
    """A sentence for each reason why some datasets had no test."""
    names_by_reason: dict[str, list[str]] = {}
    for result in results:
        if isinstance(result.chance, str):
            names_by_reason.setdefault(result.chance, []).append(result.name)
    return [
        f"{listing(names)} can't be tested against chance: {reason}. The differences below may "
        "be chance or come from different trends, and are larger for shorter records."
        for reason, names in names_by_reason.items()
    ]


def _trend_findings(reference: str, tested: _Tested) -> list[str]:
    """Say how the tests treat trends, and how large those are if any is notable."""
    if not tested:
        return []
    text = (
        "A long-term trend, such as warming, is never counted as a difference. The changes in "
        "the regions' sizes (frequency) include each record's own trend, and so does their "
        "expected range. A region's p is for the error of its pattern (RMSE) without trends."
    )
    # Each test has the reference's percent, and then the dataset's.
    _, first_test = tested[0]
    percent_by_name = {reference: first_test.trend_percent[0]}
    for result, test in tested:
        percent_by_name[result.name] = test.trend_percent[1]
    if max(percent_by_name.values()) < _NOTABLE_TREND_PERCENT:
        return [text]
    shares = listing(f"{percent:.0f}% in {name}" for name, percent in percent_by_name.items())
    return [f"{text} The trend's share of the variance at an average cell is {shares}."]


def _shared_date_findings(reference: str, tested: _Tested) -> list[str]:
    datasets = [
        f"{result.name} (about {test.shared_dates:,} dates)"
        for result, test in tested
        if test.shared_dates >= _FEWEST_SHARED_DATES
    ]
    if not datasets:
        return []
    return [
        f"Some of the weather of {reference} is also in {listing(datasets)}. Shared dates "
        "cannot differ by chance, and the tests allow for that."
    ]


def group_findings(groups: Groups, results: Sequence[Comparison]) -> list[str]:
    """A finding for each dataset whose groups were tested."""
    sentences = []
    for result in results:
        if result.test and result.test.groups:
            verdicts = _group_verdicts(groups, result.test.groups)
            sentences.append(f"How the named patterns differ in {result.name}. {verdicts}")
    return sentences


def _group_verdicts(groups: Groups, test: ComparisonTest) -> str:
    p = np.fmin(test.p, test.empty_p)
    flags_by_verdict = {
        "No hits": ~np.isnan(test.empty_p),
        "Beyond chance": p < LEVEL,
        "Within chance": p >= LEVEL,
        "Not tested": np.isnan(p),
    }
    sentences = []
    for words, flags in flags_by_verdict.items():
        names = [name for name, flag in zip(groups.names, flags) if flag]
        if names:
            sentences.append(f"{words}: {listing(names)}.")
    return " ".join(sentences)


def _numbered(noun: str, flags: np.ndarray) -> str:
    """The flagged ones by number, as 'cluster 3' or 'regions 1, 4'."""
    return f"{plural(noun, flags.sum())} {list_clusters(flags)}"
