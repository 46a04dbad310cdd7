"""The saved components in other data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import TeleconnectError, listing, require_choice
from ..field import Source
from ..indices.table import IndexTable
from ..runtime.progress import SILENT, Progress
from ..runtime.workspace import Workspace
from ..time.joins import Join
from ..timeline import Timeline
from .saved import Saved
from .sums import CLIMATOLOGIES, Applying, Sums, sums_of

_WEAKEST = 0.2  # a mixture of components of which the cells with data show less is not estimated
_MOST_UNKNOWN = 0.3  # standard deviations by which such mixtures may move a component
_SAME = 1e-6  # standard deviations


@dataclass(frozen=True, eq=False)
class Projection:
    """The components, NaN where they can't be had, and the percent of each that had data.

    sums, rows: for each field, its `Sums`, and the rows of those, (lags, dates), behind each date.
    known: flags the dates that the saved analysis itself saw, with the same values.
    """

    table: IndexTable
    cover: np.ndarray
    sums: Sequence[Sums]
    rows: Sequence[np.ndarray]
    known: np.ndarray


def projected(
    saved: Saved,
    sources: Sequence[Source],
    settings: Applying,
    workspace: Workspace,
    progress: Progress = SILENT,
    wanted: np.ndarray | None = None,
) -> Projection:
    """The components on the dates of the first source, or on those of them that are `wanted`.

    With z a prepared map and F the filters, the components are c = Fᵀz. Missing cells are taken to
    follow the patterns, z = P c, so that c solves (I - Σ F Pᵀ) c = Σ F z, with the first sum over
    the missing cells and the second over the others. For EOFs that is least squares on the cells
    with data. A map that the saved analysis itself saw keeps the filling that it had there.

    sources: one for each of the saved fields, on its grid and in its units and step.
    """
    require_choice("climatology", settings.climatology, CLIMATOLOGIES)
    dates, rows = _joined(saved, sources, wanted, progress)
    sums = [
        sums_of(reference, source, settings, workspace, progress.share(number, len(sources)))
        for number, (reference, source) in enumerate(zip(saved.references, sources))
    ]
    observed, missing, lost = (
        np.asarray(
            sum(
                getattr(one, part)[at, lag]
                for one, own in zip(sums, rows)
                for lag, at in enumerate(own)
            )
        )
        for part in ("observed", "missing", "lost")
    )
    whole = sum((abs(one.filters) * one.spreads[:, None]).sum((0, 1)) for one in saved.references)
    cover, values = (100 * (1 - missing / whole)).round(6) + 0.0, observed.copy()
    gappy = missing.any(axis=1)
    for row in progress.still().each(np.flatnonzero(gappy).tolist()):
        values[row] = _despite_gaps(observed[row], lost[row])
    values[(cover < settings.min_cover) | (cover <= 0)] = np.nan
    earlier = _rows_in(saved.record.timeline, dates)
    known = (earlier >= 0) & (abs(observed - saved.observed[earlier]) < _SAME).all(axis=1)
    known &= observed.any(axis=1)
    filled = saved.record.values / saved.deviations - saved.observed
    values[known & gappy] = (observed + filled[earlier])[known & gappy]
    table = replace(saved.record, timeline=dates, values=values * saved.deviations)
    return Projection(table, cover, sums, rows, known)


def _despite_gaps(observed: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """NaN for the components that the cells with data can't tell from the others."""
    left, sizes, right = np.linalg.svd(np.eye(len(lost)) - lost)
    shown = sizes > _WEAKEST
    values = right[shown].T @ (left[:, shown].T @ observed / sizes[shown])
    return np.where(np.linalg.norm(right[~shown], axis=0) > _MOST_UNKNOWN, np.nan, values)


def _rows_in(record: Timeline, dates: Timeline) -> np.ndarray:
    rows = {label: row for row, label in enumerate(record.labels)}
    return np.array([rows.get(label, -1) for label in dates.labels])


def _joined(
    saved: Saved, sources: Sequence[Source], wanted: np.ndarray | None, progress: Progress
) -> tuple[Timeline, list[np.ndarray]]:
    """The dates that have every field at every lag, and each field's rows, (lags, those dates)."""
    first, lags = sources[0].timeline, saved.references[0].lags
    rows = [np.array([first.rows_at(first.ticks - lag * first.step.stride) for lag in lags])]
    for source in sources[1:]:
        join = Join(first, source.timeline, (sources[0].name, source.name), lags, base_leads=True)
        progress.log(join.words())
        rows.append(join.rows(lags))
    wanted = np.ones(len(first), bool) if wanted is None else wanted
    whole = (np.vstack(rows) >= 0).all(axis=0) & wanted
    if not whole.any():
        raise TeleconnectError(
            f"Each value needs every stack at the lags {listing(lags)}, and '{sources[0].name}' "
            f"has only {first.describe()}. Give the dates around them too, joined by `stacking`."
        )
    if lacking := int((wanted & ~whole).sum()):
        progress.log(f"{lacking:,} dates are left out, as a stack or a lag is lacking for them.")
    return first.take(whole), [own[:, whole] for own in rows]
