"""Whether new data are of the kind that was saved. Others would give numbers that mean nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import TeleconnectError, listing
from ..field import Source
from ..runtime.progress import Progress
from ..timeline import Timeline
from ..units.words import unit_words
from .applying import Projection
from .saved import Reference, Saved
from .sums import Applying, Sums

_WILD, _FAINT = 8.0, 0.15  # r.m.s. departure in standard deviations; size against the saved
_MARGIN = 3  # times the most extreme of the saved dates
_BIASED = 1.0  # standard deviations, in a mean over `_LONG_YEARS` or more
_LONG_YEARS, _CLIMATE_YEARS = 3, 10
_SEVERAL = 6  # dates; fewer may all lie close to the climatology
_ESTIMATED = 95  # percent of cover
_OWN = "set `climatology` to 'own'"


def checked(
    saved: Saved,
    found: Projection,
    sources: Sequence[Source],
    settings: Applying,
    progress: Progress,
) -> Projection:
    """Refuse data of another kind, blank the dates that are, and warn of what is in doubt."""
    values, dates = found.table.values.copy(), found.table.timeline
    _report_cover(found, settings, progress)
    for reference, source, sums, rows in zip(saved.references, sources, found.sums, found.rows):
        wild = _require_alike(reference, source.name, sums, settings)[rows].any(axis=0)
        if wild.any():
            values[wild] = np.nan
            progress.warn(
                f"There is no value for {_some(dates, wild)}: '{source.name}' lies far outside "
                "anything in the saved record there. Check those maps' units and nodata value."
            )
        _doubt_climate(reference, source, sums, settings, progress)
    if settings.climatology == "stored" and not found.known.all():
        _doubt_means(saved, values, dates, progress)
    return replace(found, table=replace(found.table, values=values))


def _require_alike(reference: Reference, name: str, sums: Sums, settings: Applying) -> np.ndarray:
    """Gives a flag for each date that is unlike the saved ones, if only a few are."""
    stored, departures = settings.climatology == "stored", sums.departures
    wild = departures > max(_WILD, _MARGIN * reference.largest)
    faint = (sums.sizes < min(_FAINT, reference.faintest / _MARGIN)) & stored
    usual, most = np.fmax.reduce(departures, initial=0), np.isfinite(departures).sum() / 2
    units = f" ({reference.units})" if unit_words(reference.units) else ""
    if wild.sum() > most:
        fault = f"lies {np.nanmedian(departures):,.0f} standard deviations from the climatology"
    elif 2 * faint.sum() > np.isfinite(sums.sizes).sum():
        fault = f"has values only {np.nanmedian(sums.sizes):.2g} times as large as the climatology"
    elif most >= _SEVERAL / 2 and usual < (_FAINT / _MARGIN if stored else _FAINT):
        fault = f"varies at most {usual:.2g} times as much as the record"
    else:
        return wild | faint
    raise TeleconnectError(
        f"'{name}' {fault} of '{reference.name}'{units}. It may be in other units, be anomalies or "
        "another variable, or have an undeclared nodata value. Give it as the saved stack was "
        f"given. For a record of several years you can {_OWN}, which removes an offset, or to "
        "'own, rescaled', which removes a factor too."
    )


def _report_cover(found: Projection, settings: Applying, progress: Progress) -> None:
    names, empty = found.table.names, np.isnan(found.table.values)
    remedy = (
        "Use data that cover the pattern, with the same land and sea; make the modes again on the "
        "cells that both have, with `mask`; or lower `min_cover`."
    )
    if empty.all():
        raise TeleconnectError(
            f"No component can be had: the data cover at most {found.cover.max():.0f}% of any, "
            f"where {settings.min_cover:g}% is needed, with enough to tell them apart. {remedy}"
        )
    lacking = [
        f"{name} on {own.sum():,} dates ({np.median(cover[own]):.0f}% covered)"
        for name, own, cover in zip(names, empty.T, found.cover.T)
        if own.any()
    ]
    if lacking:
        progress.warn(
            f"There is no value for {listing(lacking, 10)}: too many of its cells are missing, or "
            f"of those that tell it from another component. {remedy}"
        )
    partly = (found.cover < _ESTIMATED) & ~empty & ~found.known[:, None]
    if partly.any():
        progress.warn(
            f"{listing(np.array(names)[partly.any(axis=0)], 10)}: on {partly.any(axis=1).sum():,} "
            "dates the value is an estimate from part of the pattern, as little as "
            f"{found.cover[partly].min():.0f}%."
        )


def _doubt_climate(
    reference: Reference, source: Source, sums: Sums, settings: Applying, progress: Progress
) -> None:
    fitted, dates = reference.climatology.preparer, source.timeline
    if settings.climatology != "stored":
        base = dates.take(dates.select(*settings.base, prefix="base_"))
        if dates.dated and _years(base) < _CLIMATE_YEARS:
            progress.warn(
                f"The climatology of '{source.name}' rests on under {_CLIMATE_YEARS} years, so it "
                "takes away part of the events themselves."
            )
        return
    if sums.bias > _BIASED and _years(dates) >= _LONG_YEARS:
        progress.warn(
            f"The mean of '{source.name}' lies {sums.bias:.1f} standard deviations from the stored "
            "climatology, and the components include that. If it is the bias of a model or of "
            f"another product, and no change of climate, {_OWN}."
        )
    if fitted.settings.detrend and fitted.timeline.dated:
        own, new = fitted.timeline.axis(), dates.axis()
        if (beyond := max(new[-1] - own[-1], own[0] - new[0])) > np.ptp(own) / 2:
            progress.warn(
                f"The stored trend is carried {beyond:.0f} years past the record that it was "
                f"fitted to. Make the modes again on a longer record, or {_OWN}."
            )


def _doubt_means(saved: Saved, values: np.ndarray, dates: Timeline, progress: Progress) -> None:
    """A small bias can fall on a pattern. Over the saved years, the means must be the saved."""
    record = saved.record
    _, new, old = np.intersect1d(dates.labels, record.timeline.labels, return_indices=True)
    if len(new) and _years(dates.take(np.sort(new))) >= _CLIMATE_YEARS:
        differences = np.ma.masked_invalid(values[new] - record.values[old])
        shifts = np.ma.filled(differences.mean(axis=0), 0) / saved.deviations
        off = [f"{n} by {s:+.1f}" for n, s in zip(record.names, shifts) if abs(s) > _BIASED / 2]
        if off:
            progress.warn(
                f"Over the years that they share, the mean differs from the saved record's: "
                f"{listing(off, 10)} standard deviations. To remove such a bias, {_OWN}."
            )


def _years(dates: Timeline) -> float:
    return float(np.ptp(dates.axis())) + 1 / 12 + 1e-6 if dates.dated else 0.0


def _some(dates: Timeline, chosen: np.ndarray) -> str:
    return listing(dates.take(chosen).labels, 5)
