"""Working out the saved components in other data."""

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
from .saved import SavedModes
from .sums import CLIMATOLOGIES, ProjectionSettings, Sums, sum_over_cells

# A mixture of components is not estimated if the cells with data show no more than this of it.
_SMALLEST_SINGULAR_VALUE = 0.2
_LARGEST_UNCERTAINTY = 0.3  # standard deviations by which such mixtures may move a component
_SAME_VALUE = 1e-6  # standard deviations
_COVER_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Projection:
    """The saved components in new data.

    table: the k components in the saved units, with NaN where they cannot be estimated.
    cover: the percent of each component's weight, Σ |F| s, that had data, (dates, k).
    sums: those of each field.
    rows: for each field, the rows of its sums that lie behind each date, (lags, dates).
    in_record: flags the dates that the saved analysis itself saw, with the same values.
    """

    table: IndexTable
    cover: np.ndarray
    sums: Sequence[Sums]
    rows: Sequence[np.ndarray]
    in_record: np.ndarray


def project_onto_modes(
    saved: SavedModes,
    sources: Sequence[Source],
    settings: ProjectionSettings,
    workspace: Workspace,
    progress: Progress = SILENT,
    selected: np.ndarray | None = None,
) -> Projection:
    """Work out the saved components on the dates of the first source.

    With z a prepared map and F the filters, the components are c = Fᵀz. Missing cells are taken to
    follow the patterns, z = P c, so that c solves

        (I - Σ F Pᵀ) c = Σ F z,

    with the first sum over the missing cells and the second over the others. For EOFs that is least
    squares on the cells with data. A map that the saved analysis itself saw keeps the filling that
    it had there.

    sources: one for each of the saved fields, on its grid and in its units and step.
    selected: flags the dates of the first source to work on; None takes all.
    """
    require_choice("climatology", settings.climatology, CLIMATOLOGIES)
    dates, rows = _join_dates(saved, sources, selected, progress)
    sums = []
    for number, (reference, source) in enumerate(zip(saved.references, sources)):
        field_progress = progress.share(number, len(sources))
        sums.append(sum_over_cells(reference, source, settings, workspace, field_progress))
    observed = _total([field.observed for field in sums], rows)
    missing_weight = _total([field.missing_weight for field in sums], rows)
    missing_response = _total([field.missing_response for field in sums], rows)

    values = observed.copy()
    has_gaps = missing_weight.any(axis=1)
    rows_with_gaps = np.flatnonzero(has_gaps).tolist()
    for row in progress.still().each(rows_with_gaps):
        values[row] = _solve_with_gaps(observed[row], missing_response[row])
    cover = _cover_percent(saved, missing_weight)
    values[(cover < settings.min_cover) | (cover <= 0)] = np.nan

    record_rows = _rows_in_record(saved.record.timeline, dates)
    in_record = _matches_record(saved, observed, record_rows)
    from_filled_gaps = saved.record.values / saved.deviations - saved.observed
    reused = in_record & has_gaps
    values[reused] = observed[reused] + from_filled_gaps[record_rows[reused]]

    table = replace(saved.record, timeline=dates, values=values * saved.deviations)
    return Projection(table, cover, sums, rows, in_record)


def _total(arrays: Sequence[np.ndarray], rows: Sequence[np.ndarray]) -> np.ndarray:
    """Add up one of the sums over all the fields and lags, for each joined date.

    arrays: for each field, (its dates, lags, ...).
    rows: for each field, (lags, joined dates).
    """
    date_count = rows[0].shape[1]
    total = np.zeros((date_count, *arrays[0].shape[2:]))
    for array, field_rows in zip(arrays, rows):
        for lag, lag_rows in enumerate(field_rows):
            total += array[lag_rows, lag]
    return total


def _cover_percent(saved: SavedModes, missing_weight: np.ndarray) -> np.ndarray:
    """Work out the percent of each component's weight that had data, (dates, k)."""
    total_weight = np.zeros(missing_weight.shape[1])
    for reference in saved.references:
        weights = abs(reference.filters) * reference.spreads[:, None]
        total_weight += weights.sum(axis=(0, 1))
    percent = 100 * (1 - missing_weight / total_weight)
    return percent.round(_COVER_DECIMALS) + 0.0  # adding 0 turns -0 into 0


def _solve_with_gaps(observed: np.ndarray, missing_response: np.ndarray) -> np.ndarray:
    """Solve (I - Σ F Pᵀ) c = Σ F z for one date, by a truncated singular value decomposition.

    A component is NaN if the cells with data cannot tell it from the others.
    """
    matrix = np.eye(len(missing_response)) - missing_response
    u, singular_values, vt = np.linalg.svd(matrix)
    resolved = singular_values > _SMALLEST_SINGULAR_VALUE
    mixtures = u[:, resolved].T @ observed / singular_values[resolved]
    components = vt[resolved].T @ mixtures
    uncertainty = np.linalg.norm(vt[~resolved], axis=0)
    return np.where(uncertainty > _LARGEST_UNCERTAINTY, np.nan, components)


def _rows_in_record(record: Timeline, dates: Timeline) -> np.ndarray:
    """Find each date's row in the saved record, or -1 if it has none."""
    row_of_label = {label: row for row, label in enumerate(record.labels)}
    return np.array([row_of_label.get(label, -1) for label in dates.labels])


def _matches_record(saved: SavedModes, observed: np.ndarray, record_rows: np.ndarray) -> np.ndarray:
    """Flag the dates whose `observed` sums are not all zero, and are those of the saved date."""
    differences = abs(observed - saved.observed[record_rows])
    same_values = (differences < _SAME_VALUE).all(axis=1)
    return (record_rows >= 0) & same_values & observed.any(axis=1)


def _join_dates(
    saved: SavedModes, sources: Sequence[Source], selected: np.ndarray | None, progress: Progress
) -> tuple[Timeline, list[np.ndarray]]:
    """Find the selected dates that have every field at every lag.

    Returns those dates, and for each field its rows, (lags, those dates).
    """
    timeline = sources[0].timeline
    name = sources[0].name
    lags = saved.references[0].lags
    lagged_ticks = [timeline.ticks - lag * timeline.step.stride for lag in lags]
    rows = [np.array([timeline.rows_at(ticks) for ticks in lagged_ticks])]
    for source in sources[1:]:
        join = Join(timeline, source.timeline, (name, source.name), lags, base_leads=True)
        progress.log(join.words())
        rows.append(join.rows(lags))

    if selected is None:
        selected = np.ones(len(timeline), bool)
    complete = (np.vstack(rows) >= 0).all(axis=0)
    usable = selected & complete
    if not usable.any():
        raise TeleconnectError(
            f"Each value needs every stack at the lags {listing(lags)}, and '{name}' "
            f"has only {timeline.describe()}. Give the dates around them too, joined by `stacking`."
        )
    dropped_count = int((selected & ~complete).sum())
    if dropped_count:
        progress.log(
            f"{dropped_count:,} dates are left out, as a stack or a lag is lacking for them."
        )
    return timeline.take(usable), [field_rows[:, usable] for field_rows in rows]
