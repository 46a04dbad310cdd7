"""Whether each component of a decomposition links distant places."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..methods.distant_links.search import (
    FEWEST_DATES,
    FEWEST_YEARS,
    CellSample,
    LinkSearch,
    is_long_enough,
    sample_cells,
    sample_columns,
)
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..series import Series
from ..space.sphere import distances_km
from .grades import DistantLink
from .modes import Modes

TOO_SMALL = "the area is too small for so smooth a field"
TOO_SHORT = f"that needs {FEWEST_DATES} dates in {FEWEST_YEARS} different years"
NO_PLACES = "the cells have no known place on the Earth"
_MOST_LAGS = 5
# A base point is the one cell whose correlations are largest, even if by chance. Without this
# factor on p, up to 7% of the EOTs of local noise north of 20°N had a link.
_FOR_BASE_POINTS = 3


def with_distant_links(modes: Modes, progress: Progress = SILENT) -> Modes:
    """The `modes` with their `links`. The fields' grids must give the `places` of cells.

    A component's best cell is the one that correlates most with it, in a sample of the cells. Its
    link with a distant cell is tested by `LinkSearch`. The component itself is not tested, as it is
    made of distant cells too, and so correlates with them even in noise. A link counts only as far
    as the component shares it: else any component whose best cell lay in the tropical Pacific would
    be credited with the links of ENSO.
    """
    count = len(modes.names)
    timeline = modes.series.timeline
    if not is_long_enough(timeline):
        return replace(modes, links=[DistantLink(obstacle=TOO_SHORT)] * count)
    fields = _fields_of(modes)
    samples = [_sample(series, len(fields), progress.still()) for series in progress.each(fields)]
    samples = [sample for sample in samples if len(sample.columns)]
    if not samples:
        return replace(modes, links=[DistantLink(obstacle=NO_PLACES)] * count)
    search = LinkSearch(samples, timeline)
    patterns = product(search.residuals(modes.components).T, search.cells)
    single_cells = bool(modes.centres) and all(len(c.columns) == 1 for c in modes.centres)
    factor = _FOR_BASE_POINTS if single_cells else 1
    return replace(modes, links=[_link(search, pattern, factor) for pattern in patterns])


def _fields_of(modes: Modes) -> list[Series]:
    """Each decomposed field, at a few of its lags, and any field that the components explain."""
    fields = []
    for maps in modes.maps_by_field:
        chosen = np.unique(np.linspace(0, len(maps) - 1, _MOST_LAGS).round().astype(int))
        fields += [maps[number].series for number in chosen]
    return [*fields, modes.response.series] if modes.response else fields


def _sample(series: Series, field_count: int, progress: Progress) -> CellSample:
    columns = sample_columns(series, field_count)
    places = series.field.grid.places(series.cells[columns], progress)
    return sample_cells(series, columns, places, progress)


def _link(search: LinkSearch, pattern: np.ndarray, factor: float) -> DistantLink:
    """`pattern` is a component's correlation with each of the search's cells. `factor` is on p."""
    best = int(np.abs(pattern).argmax())
    home = int(search.fields[best])
    km = distances_km(search.places[[best]], search.places)[0]
    link = search.most_significant(
        search.cells[:, best], km, pattern * np.sign(pattern[best]), home
    )
    reach_km = search.smoothness[home].reach_km
    if np.isnan(link.p):
        return DistantLink(reach_km=reach_km, obstacle=TOO_SMALL)
    return DistantLink(min(link.p * factor, 1.0), reach_km, link.r, link.km)
