"""From a stack and an index, or listed years, to what a composite is made of."""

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


def require_one_kind(indexed: bool, listed: tuple[str, str]) -> None:
    """Refuse events that come from both an index and lists of years, or from neither."""
    if any(listed) == indexed:
        raise TeleconnectError(
            "Give either `index`, or the years in `positive_years` and `negative_years`, but not "
            "both."
        )


def listed_events(field: Field, listed: tuple[str, str]) -> Phases:
    """The phases of a field of seasonal means, from the positive and the negative years."""
    require_years(field.timeline, field.name)
    return phases_of_years(*listed, field.timeline)


def indexed_events(
    seasons: Source,
    field_of: Callable[[Source], Field],
    index: IndexTable,
    lag: int,
    limits: tuple[float, float | None],
    detrend: bool,
    progress: Progress,
) -> tuple[Field, Phases]:
    """The `seasons` on the years that an index can class, and their phases."""
    values = leading_means(
        index.require_one_series(), seasons.timeline, seasons.name, [lag], progress
    )
    known = ~np.isnan(values[0, :, 0])
    require_years(seasons.timeline.take(known), f"{seasons.name}' with '{index.title}")
    if not known.all():
        progress.log(
            f"{(~known).sum():,} of the {len(known):,} seasons of '{seasons.name}' are left out, "
            f"as '{index.title}' has no value for them."
        )
    field = field_of(seasons.take(known))
    require_years(field.timeline, field.name)
    name = index.names[0]
    phases = phases_of_index(name, values[0, known, 0][field.rows], field.timeline, limits, detrend)
    return field, replace(phases, identity=index.identities[name])
