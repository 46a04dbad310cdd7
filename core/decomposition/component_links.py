"""Whether each component of a decomposition links distant places."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..distant_links.search import (
    FEWEST_DATES,
    FEWEST_YEARS,
    CellSample,
    LinkSearch,
    is_long_enough,
    sample_cells,
)
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..series import Series
from ..space.sphere import distances_km
from .grades import DistantLink
from .modes import Modes

# Why a link could not be tested. Each ends a sentence.
TOO_SMALL = "the area is too small for so smooth a field"
TOO_SHORT = f"that needs {FEWEST_DATES} dates in {FEWEST_YEARS} different years"
NO_PLACES = "the cells have no known place on the Earth"

_MOST_LAGS = 5  # of each field's lagged copies, spread evenly
# A base point is the one cell whose correlations are largest, even if by chance. Without this
# factor on p, up to 7% of the EOTs of local noise north of 20°N had a link.
_BASE_POINT_FACTOR = 3


def with_distant_links(modes: Modes, progress: Progress = SILENT) -> Modes:
    """The `modes` with their `links`. The fields' grids must give the `places` of cells.

    A component's best cell is the one that correlates most with it, in a sample of the cells. Its
    link with a distant cell is tested by `LinkSearch`. The component itself is not tested, as it is
    made of distant cells too, and so correlates with them even in noise. A link counts only as far
    as the component shares it: else any component whose best cell lay in the tropical Pacific would
    be credited with the links of ENSO.
    """
    timeline = modes.series.timeline
    if not is_long_enough(timeline):
        return _untested(modes, TOO_SHORT)
    fields = _fields_to_search(modes)
    samples = [_sample(series, len(fields), progress.still()) for series in progress.each(fields)]
    samples = [sample for sample in samples if len(sample.columns)]
    if not samples:
        return _untested(modes, NO_PLACES)

    search = LinkSearch(samples, timeline)
    patterns = product(search.residuals(modes.components).T, search.cells)
    centre_sizes = {len(centres.columns) for centres in modes.centres}
    has_base_points = centre_sizes == {1}
    p_factor = _BASE_POINT_FACTOR if has_base_points else 1
    links = [_link(search, pattern, p_factor) for pattern in patterns]
    return replace(modes, links=links)


def _untested(modes: Modes, obstacle: str) -> Modes:
    return replace(modes, links=[DistantLink(obstacle=obstacle) for _ in modes.names])


def _fields_to_search(modes: Modes) -> list[Series]:
    """Each decomposed field, at a few of its lags, and any field that the components explain."""
    fields = []
    for maps in modes.maps_by_field:
        positions = np.linspace(0, len(maps) - 1, _MOST_LAGS).round().astype(int)
        fields += [maps[position].series for position in np.unique(positions)]
    if modes.response:
        fields.append(modes.response.series)
    return fields


def _sample(series: Series, field_count: int, progress: Progress) -> CellSample:
    """The cells of one of `field_count` fields among which links are sought."""
    places = series.field.grid.places(series.cells, progress)
    return sample_cells(series, places, field_count, progress=progress)


def _link(search: LinkSearch, pattern: np.ndarray, p_factor: float) -> DistantLink:
    """The most significant link of a component's best cell, with its p times `p_factor`.

    pattern: the component's correlation with each of the search's cells.
    """
    best = int(np.abs(pattern).argmax())
    best_field = int(search.fields[best])
    km = distances_km(search.places[[best]], search.places)[0]
    pattern_in_phase = pattern * np.sign(pattern[best])
    link = search.most_significant(search.cells[:, best], km, pattern_in_phase, best_field)
    reach_km = search.smoothness[best_field].reach_km
    if np.isnan(link.p):
        return DistantLink(reach_km=reach_km, obstacle=TOO_SMALL)
    p = min(link.p * p_factor, 1.0)
    return DistantLink(p, reach_km, link.r, link.km)
