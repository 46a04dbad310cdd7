"""Whether new data are of the kind that was saved. Others would give numbers that mean nothing.

The rules and their limits are ours. Anomalies count in each cell's saved standard deviations.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import TeleconnectError, listing
from ..field import Source
from ..runtime.progress import Progress
from ..timeline import Timeline
from ..units.numbers import number_words
from ..units.words import unit_words
from .projection import Projection
from .saved import Reference, SavedModes
from .sums import ProjectionSettings, Sums

_LARGEST_ANOMALY = 8.0  # the r.m.s. of a map
_SMALLEST_RATIO = 0.15  # of the size of new data, or of their anomalies, to the saved size
_MARGIN = 3  # those two limits widen to this many times the most extreme of the saved dates
_FEWEST_DATES_FOR_VARIANCE = 6  # fewer may all lie close to the climatology
_LARGEST_CELL_BIAS = 1.0  # in a mean over `_FEWEST_YEARS_FOR_BIAS` or more
_LARGEST_COMPONENT_BIAS = 0.5  # in a mean over `_FEWEST_YEARS_FOR_CLIMATE` or more
_FEWEST_YEARS_FOR_BIAS = 3
_FEWEST_YEARS_FOR_CLIMATE = 10
_FULL_COVER = 95  # percent; with less, a value is called an estimate

_BIAS_REMEDY = "set `climatology` to 'own'"
_COVER_REMEDY = (
    "Use data that cover the pattern, with the same land and sea; make the modes again on the "
    "cells that both have, with `mask`; or lower `min_cover`."
)


def check_projection(
    saved: SavedModes,
    projection: Projection,
    sources: Sequence[Source],
    settings: ProjectionSettings,
    progress: Progress,
) -> Projection:
    """Refuse data of another kind, and warn of what is in doubt.

    The result is the `projection` with NaN on any dates whose maps are unlike the saved ones.
    """
    _require_some_cover(projection, settings)
    _warn_of_missing_values(projection, progress)
    _warn_of_estimates(projection, progress)

    stored = settings.climatology == "stored"
    values = projection.table.values.copy()
    dates = projection.table.timeline
    fields = zip(saved.references, sources, projection.sums, projection.rows)
    for reference, source, sums, rows in fields:
        outlying_maps = _outlying_maps(reference, source.name, sums, stored)
        outlying = outlying_maps[rows].any(axis=0)  # at any lag
        if outlying.any():
            values[outlying] = np.nan
            labels = listing(dates.take(outlying).labels, 5)
            progress.warn(
                f"There is no value for {labels}: '{source.name}' lies far outside "
                "anything in the saved record there. Check those maps' units and nodata value."
            )
        if stored:
            _warn_of_cell_bias(source, sums, progress)
            _warn_of_extrapolated_trend(reference, source.timeline, progress)
        else:
            _warn_of_short_base(source, settings, progress)
    if stored and not projection.in_record.all():
        _warn_of_component_bias(saved, values, dates, progress)
    table = replace(projection.table, values=values)
    return replace(projection, table=table)


def _outlying_maps(reference: Reference, name: str, sums: Sums, stored: bool) -> np.ndarray:
    """Flag the maps that are unlike the saved ones. Refuse if most are, or if they barely vary.

    stored: whether the data were prepared with the stored climatology.
    """
    anomalies = sums.rms_anomalies
    map_count = np.isfinite(anomalies).sum()
    anomaly_limit = max(_LARGEST_ANOMALY, _MARGIN * reference.largest_anomaly)
    too_far = anomalies > anomaly_limit
    if too_far.sum() > map_count / 2:
        distance = np.nanmedian(anomalies)
        fault = f"lies {distance:,.0f} standard deviations from the climatology"
        raise _other_kind_error(reference, name, fault)

    ratios = sums.size_ratios
    ratio_limit = min(_SMALLEST_RATIO, reference.smallest_size_ratio / _MARGIN)
    too_small = (ratios < ratio_limit) & stored
    if too_small.sum() > np.isfinite(ratios).sum() / 2:
        ratio = number_words(np.nanmedian(ratios), 2)
        fault = f"has values only {ratio} times as large as the climatology"
        raise _other_kind_error(reference, name, fault)

    largest_anomaly = np.fmax.reduce(anomalies, initial=0)
    variation_limit = _SMALLEST_RATIO / _MARGIN if stored else _SMALLEST_RATIO
    if map_count >= _FEWEST_DATES_FOR_VARIANCE and largest_anomaly < variation_limit:
        fault = f"varies at most {number_words(largest_anomaly, 2)} times as much as the record"
        raise _other_kind_error(reference, name, fault)
    return too_far | too_small


def _other_kind_error(reference: Reference, name: str, fault: str) -> TeleconnectError:
    units = f" ({reference.units})" if unit_words(reference.units) else ""
    return TeleconnectError(
        f"'{name}' {fault} of '{reference.name}'{units}. It may be in other units, be anomalies or "
        "another variable, or have an undeclared nodata value. Give it as the saved stack was "
        f"given. For a record of several years you can {_BIAS_REMEDY}, which removes an offset, or "
        "to 'own, rescaled', which removes a factor too."
    )


def _require_some_cover(projection: Projection, settings: ProjectionSettings) -> None:
    """Refuse data that give no value of any component."""
    if np.isnan(projection.table.values).all():
        raise TeleconnectError(
            f"No component can be had: the data cover at most {projection.cover.max():.0f}% of "
            f"any, where {settings.min_cover:g}% is needed, with enough to tell them apart. "
            f"{_COVER_REMEDY}"
        )


def _warn_of_missing_values(projection: Projection, progress: Progress) -> None:
    """Name the components that have no value on some dates."""
    descriptions = []
    for number, name in enumerate(projection.table.names):
        missing = np.isnan(projection.table.values[:, number])
        if missing.any():
            cover = np.median(projection.cover[missing, number])
            descriptions.append(f"{name} on {missing.sum():,} dates ({cover:.0f}% covered)")
    if descriptions:
        progress.warn(
            f"There is no value for {listing(descriptions, 10)}: too many of its cells are "
            f"missing, or of those that tell it from another component. {_COVER_REMEDY}"
        )


def _warn_of_estimates(projection: Projection, progress: Progress) -> None:
    """Name the components that have values from only part of their pattern."""
    has_value = ~np.isnan(projection.table.values)
    is_new = ~projection.in_record[:, None]
    estimated = (projection.cover < _FULL_COVER) & has_value & is_new
    if not estimated.any():
        return
    names = np.array(projection.table.names)[estimated.any(axis=0)]
    date_count = estimated.any(axis=1).sum()
    least_cover = projection.cover[estimated].min()
    progress.warn(
        f"{listing(names, 10)}: on {date_count:,} dates the value is an estimate from part of the "
        f"pattern, as little as {least_cover:.0f}%."
    )


def _warn_of_short_base(source: Source, settings: ProjectionSettings, progress: Progress) -> None:
    """Warn if the new data's own climatology rests on few years."""
    dates = source.timeline
    in_base = dates.select(*settings.base, prefix="base_")
    if dates.dated and _span_in_years(dates.take(in_base)) < _FEWEST_YEARS_FOR_CLIMATE:
        progress.warn(
            f"The climatology of '{source.name}' rests on under {_FEWEST_YEARS_FOR_CLIMATE} years, "
            "so it takes away part of the events themselves."
        )


def _warn_of_cell_bias(source: Source, sums: Sums, progress: Progress) -> None:
    """Warn of a large mean anomaly, in a record so long that it cannot be one event."""
    if sums.bias > _LARGEST_CELL_BIAS and _span_in_years(source.timeline) >= _FEWEST_YEARS_FOR_BIAS:
        progress.warn(
            f"The mean of '{source.name}' lies {sums.bias:.1f} standard deviations from the stored "
            "climatology, and the components include that. If it is the bias of a model or of "
            f"another product, and no change of climate, {_BIAS_REMEDY}."
        )


def _warn_of_extrapolated_trend(reference: Reference, dates: Timeline, progress: Progress) -> None:
    """Warn if the stored trend is carried past either end of its record by over half its length."""
    preparer = reference.climatology.preparer
    if not (preparer.settings.detrend and preparer.timeline.dated):
        return
    saved_years = preparer.timeline.axis()
    new_years = dates.axis()
    years_after = new_years[-1] - saved_years[-1]
    years_before = saved_years[0] - new_years[0]
    years_beyond = max(years_after, years_before)
    if years_beyond > np.ptp(saved_years) / 2:
        progress.warn(
            f"The stored trend is carried {years_beyond:.0f} years past the record that it was "
            f"fitted to. Make the modes again on a longer record, or {_BIAS_REMEDY}."
        )


def _warn_of_component_bias(
    saved: SavedModes, values: np.ndarray, dates: Timeline, progress: Progress
) -> None:
    """Warn if a component's mean differs from the saved one, over the years that both have.

    A bias that is small in every cell can still fall on one pattern.
    """
    record = saved.record
    _, new_rows, saved_rows = np.intersect1d(
        dates.labels, record.timeline.labels, return_indices=True
    )
    if not len(new_rows):
        return
    shared_dates = dates.take(np.sort(new_rows))
    if _span_in_years(shared_dates) < _FEWEST_YEARS_FOR_CLIMATE:
        return

    differences = np.ma.masked_invalid(values[new_rows] - record.values[saved_rows])
    mean_differences = np.ma.filled(differences.mean(axis=0), 0)
    biases = mean_differences / saved.deviations
    descriptions = [
        f"{name} by {bias:+.1f}"
        for name, bias in zip(record.names, biases)
        if abs(bias) > _LARGEST_COMPONENT_BIAS
    ]
    if descriptions:
        progress.warn(
            "Over the years that they share, the mean differs from the saved record's: "
            f"{listing(descriptions, 10)} standard deviations. To remove such a bias, "
            f"{_BIAS_REMEDY}."
        )


def _span_in_years(dates: Timeline) -> float:
    """Measure from the first date to a month after the last, so that 36 months are 3 years.

    An undated record has no length in years, and gives 0.
    """
    if not dates.dated:
        return 0.0
    rounding = 1e-6
    return float(np.ptp(dates.axis())) + 1 / 12 + rounding
