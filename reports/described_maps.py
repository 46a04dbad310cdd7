"""The report of any maps, made from nothing but their descriptions and their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.runtime.stored_maps import StoredMaps
from ..core.stats.multiple_testing import benjamini_hochberg
from ..core.units.numbers import number_words, percent_words
from ..core.units.words import unit_words
from ..results.declared.significance import P_VALUE
from ..results.description import ChanceTest, Description
from .atlas import Atlas, map_figure
from .page import Page
from .ramps import Stepped

_MOST_DRAWN_BANDS = 12  # of each map
_SIGNIFICANT_TITLE = "Significant (% of area)"


class DescribedMap(NamedTuple):
    """One of a statistic's maps. `name` is its key among the stored maps."""

    name: str
    band_names: Sequence[str]
    description: Description


class _Summary(NamedTuple):
    """One band over the area. The last is in percent of the area, and NaN without a test."""

    subject: str
    lowest: float
    mean: float
    highest: float
    significant_percent: float


def described_maps_report(
    page: Page,
    maps: Sequence[DescribedMap],
    whole_maps: StoredMaps,
    weights: np.ndarray,
    atlas: Atlas,
) -> None:
    """A figure, a row of a table and a finding for each band of each map.

    whole_maps: their values, and p if their descriptions name a test.
    weights: the area of each of its cells.
    """
    summaries = []
    row_names = []
    findings = []
    for described in page.progress.each(maps):
        description = described.description
        page.heading(description.heading or description.title)
        if len(described.band_names) > _MOST_DRAWN_BANDS:
            page.paragraph(f"The first {_MOST_DRAWN_BANDS} bands are drawn; the table has all.")
        for band, values in enumerate(whole_maps.maps(described.name)):
            passed = _passed(description, whole_maps, band)
            summary = _summary(_subject(described, band), values, passed, weights)
            summaries.append(summary)
            row_names.append(_with_units(summary.subject, description))
            if band < _MOST_DRAWN_BANDS:
                _figure(page, atlas, described, band, values, passed)
                findings.append(_finding(summary, description))
        if description.note:
            findings.append(description.note)
    page.heading("Summary")
    columns = {
        "Lowest": [summary.lowest for summary in summaries],
        "Mean": [summary.mean for summary in summaries],
        "Highest": [summary.highest for summary in summaries],
    }
    formats = dict.fromkeys(columns, ".3g")
    significant_percents = [summary.significant_percent for summary in summaries]
    if not np.isnan(significant_percents).all():
        columns[_SIGNIFICANT_TITLE] = significant_percents
        formats[_SIGNIFICANT_TITLE] = ".1f"
        findings.append(_test_finding(maps[0].description.test))
    page.table({"Map": row_names, **columns}, formats)
    page.findings(findings)


def _with_units(label: str, description: Description) -> str:
    if not description.units:
        return label
    return f"{label}, in {unit_words(description.units)}"


def _subject(described: DescribedMap, band: int) -> str:
    description = described.description
    title = description.heading or description.title
    if len(described.band_names) == 1:
        return title
    return f"{title}: {description.caption(band) or described.band_names[band]}"


def _passed(description: Description, whole_maps: StoredMaps, band: int) -> np.ndarray:
    """1 where a cell is significant, 0 where it is not, and NaN where it was not tested."""
    if not description.test.over_map:
        return np.full(len(whole_maps.cells), np.nan)
    return benjamini_hochberg(whole_maps.band(P_VALUE.name, band), description.test.level)


def _summary(subject: str, values: np.ndarray, passed: np.ndarray, weights: np.ndarray) -> _Summary:
    valid = np.isfinite(values)
    if not valid.any():
        return _Summary(subject, np.nan, np.nan, np.nan, np.nan)
    values = values[valid]
    passed = passed[valid]
    shares = weights[valid] / weights[valid].sum()
    significant_percent = np.nan if np.isnan(passed).all() else 100 * shares[passed == 1].sum()
    return _Summary(subject, values.min(), shares @ values, values.max(), significant_percent)


def _figure(
    page: Page,
    atlas: Atlas,
    described: DescribedMap,
    band: int,
    values: np.ndarray,
    passed: np.ndarray,
) -> None:
    description = described.description
    band_name = described.band_names[band]
    label = description.measure(band) or band_name
    if description.units:
        label = f"{label} ({unit_words(description.units)})"
    look = description.looks[band % len(description.looks)]
    limits = (min(look.values), max(look.values))
    figure, axes = map_figure(atlas, values, label, limits, Stepped(look))
    caption = ", ".join(
        filter(None, [_subject(described, band), description.period_words(band_name)])
    )
    caption += "."
    if (passed == 1).any():
        atlas.stipple(axes, passed == 1)
        caption += " Dots mark the significant cells."
    page.figure(figure, caption)


def _finding(summary: _Summary, description: Description) -> str:
    if np.isnan(summary.mean):
        return f"{summary.subject} has no values."
    lowest, mean, highest = (
        number_words(value, units=description.units)
        for value in (summary.lowest, summary.mean, summary.highest)
    )
    finding = f"{summary.subject} runs from {lowest} to {highest}, with a mean of {mean}."
    if np.isnan(summary.significant_percent):
        return f"{finding} It was not tested against chance."
    if summary.significant_percent == 0:
        return f"{finding} No cell is significant, so this may be chance."
    return (
        f"{finding} It is significant in {percent_words(summary.significant_percent)} of the area."
    )


def _test_finding(test: ChanceTest) -> str:
    return (
        f"The test was: {test.name}. On average, at most {100 * test.level:g}% of a map's "
        "significant cells are so by chance."
    )
