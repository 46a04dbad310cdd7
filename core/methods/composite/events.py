"""From a stack and an index, or listed years, to the seasons and phases of a composite."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...errors import TeleconnectError
from ...field import Field, Source
from ...indices.table import IndexTable
from ...runtime.progress import Progress
from ...seasonal import leading_means
from .phases import Phases, phases_of_index, phases_of_years, require_years


def require_one_kind(has_index: bool, year_lists: tuple[str, str]) -> None:
    """Refuse events that come from both an index and lists of years, or from neither."""
    if any(year_lists) == has_index:
        raise TeleconnectError(
            "Give either `index`, or the years in `positive_years` and `negative_years`, but not "
            "both."
        )


def listed_events(field: Field, year_lists: tuple[str, str]) -> Phases:
    """The phases of a field of seasonal means, from lists of the positive and negative years."""
    require_years(field.timeline, field.name)
    positive, negative = year_lists
    return phases_of_years(positive, negative, field.timeline)


def indexed_events(
    seasons: Source,
    field_of: Callable[[Source], Field],
    index: IndexTable,
    lag: int,
    limits: tuple[float, float | None],
    detrend: bool,
    progress: Progress,
) -> tuple[Field, Phases]:
    """The field of seasonal means in the years for which an index has a value, and their phases.

    seasons: the stack, with one value a year.
    field_of: makes the field from those of its years that are left.
    lag: in months, by which the index comes first.
    limits, detrend: as for `phases_of_index`.
    """
    index = index.require_one_series()
    means = leading_means(index, seasons.timeline, seasons.name, [lag], progress)
    values = means[0, :, 0]
    has_index = ~np.isnan(values)
    require_years(seasons.timeline.take(has_index), f"{seasons.name}' with '{index.title}")
    if not has_index.all():
        progress.log(
            f"{(~has_index).sum():,} of the {len(has_index):,} seasons of '{seasons.name}' are "
            f"left out, as '{index.title}' has no value for them."
        )

    field = field_of(seasons.take(has_index))
    require_years(field.timeline, field.name)
    values = values[has_index][field.rows]
    name = index.names[0]
    phases = phases_of_index(name, values, field.timeline, limits, detrend)
    return field, replace(phases, identity=index.identities[name])
