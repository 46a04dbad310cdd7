"""The series that go under a result's maps, from its sidecar: components, or an index's events."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.indices.table import IndexTable
from ...core.methods.matching.compare import Matching
from ...core.methods.matching.match import Match
from ...core.runtime.progress import Progress
from ...core.units.numbers import decimal_words
from ...core.units.words import unit_words
from ...gis.read.stack import Stack
from ...gis.read.tables import TableSource, read_table
from ...maps.sheet import Key, SeriesPlot, Sheet
from ...results import colours, sidecar
from ...results.description import Description
from ...results.keys import RUN_KEY, SIDECAR_KEY
from ...results.provenance import Provenance
from ...results.sidecar import ModesView
from .index_search import best_matches, column_matches
from .sheet_bands import component_of
from .sheet_options import SheetOptions
from .sheet_words import with_unit

_RESPONSE_SUFFIX = "_response"  # of the series of a coupled mode's second field
_NO_MATCH = "No index matches"


def with_plots(sheet: Sheet, plots: Sequence[SeriesPlot | None]) -> Sheet:
    """Put each series under its map, and credit their indices. A shared series is drawn once."""
    indices = dict.fromkeys(plot.index_name for plot in plots if plot and plot.index_name)
    if indices:
        sheet = replace(sheet, notes=[*sheet.notes, f"Index: {', '.join(indices)}"])
    if len(plots) > 1 and all(plot is plots[0] for plot in plots):
        return replace(sheet, plot=plots[0])
    panels = [replace(panel, plot=plot) for panel, plot in zip(sheet.panels, plots)]
    return replace(sheet, panels=panels)


def stored_plots(
    stack: Stack,
    description: Description,
    band_names: Sequence[str],
    options: SheetOptions,
    progress: Progress,
) -> list[SeriesPlot | None]:
    """The series of each of some bands of a result. Bands with the same series share one object."""
    if SIDECAR_KEY not in stack.metadata or stack.timeline.dated:
        return [None] * len(band_names)
    path = os.path.join(os.path.dirname(stack.files[0]), stack.metadata[SIDECAR_KEY])
    try:
        content = sidecar.load(path, stack.metadata.get(RUN_KEY, ""))
        provenance = sidecar.provenance_of(path, content)
    except TeleconnectError as error:
        progress.warn(f"No series can be drawn under the map. {error}")
        return [None] * len(band_names)
    if not isinstance(content, ModesView):
        is_of_events = isinstance(content, Provenance)
        return [_events_plot(provenance, description) if is_of_events else None] * len(band_names)
    if options.indices:
        content = replace(content, matches=())
    plots = {
        name: _component_plot(content, number, provenance, description)
        for number, name in enumerate(content.components.names)
    }
    if options.indices:
        responses = provenance.index if description.of_response else None
        components = responses or content.components
        matches = _asked_matches(components, content, options, progress)
        for name, match in zip(content.components.names, matches):
            plots[name] = _with_match(plots[name], match)
    return [plots.get(component_of(name)) for name in band_names]


def _asked_matches(
    components: IndexTable, modes: ModesView, options: SheetOptions, progress: Progress
) -> Sequence[Match | None]:
    """The index to lay over each component. It is sought and tested as in the explorer."""
    settings = Matching(preparation=modes.preparation)
    if options.index_column:
        return column_matches(components, options.indices, options.index_column, settings, progress)
    matches = best_matches(components, options.indices, settings, progress)
    return [match if match is not None and match.significant else None for match in matches]


def table_plots(
    source: TableSource, band_names: Sequence[str], meaning: str, progress: Progress
) -> list[SeriesPlot | None]:
    """A table's series for each band that has its name, or its only one for all bands."""
    table = read_table(source, progress=progress)
    plots = {}
    for name, values in zip(table.names, table.values.T):
        if not np.isnan(values).all():
            label = f"{table.label(name)}, from {source.name}"
            plots[name] = SeriesPlot(label, table.timeline, values, meaning)
    chosen = [plots.get(component_of(name)) for name in band_names]
    if any(chosen):
        return chosen
    if len(plots) == 1:
        return [*plots.values()] * len(band_names)
    raise TeleconnectError(
        f"`series_table` has the series {listing(table.names)}, and none is named as a band that "
        "is drawn. Choose a table with such a column, or with just one series."
    )


def _component_plot(
    modes: ModesView, number: int, provenance: Provenance, description: Description
) -> SeriesPlot:
    """A component with its matched index, or a coupled mode with its partner."""
    components = modes.components
    name = components.names[number]
    values = components.values[:, number]
    label = with_unit(name, unit_words(modes.units))
    plot = SeriesPlot(label, components.timeline, values, description.meaning)
    partners = provenance.index
    if partners and name + _RESPONSE_SUFFIX in partners.names:
        return _coupled_plot(plot, name, partners, description.of_response)
    if not modes.matches:
        return plot
    match = modes.matches[number]
    if match is not None and not (match.significant or np.isnan(match.p_family)):
        match = None
    return _with_match(plot, match)


def _with_match(plot: SeriesPlot, match: Match | None) -> SeriesPlot:
    """A component under its index, or with the words that it has none."""
    if match is None:
        return plot if plot.index is not None else replace(plot, index_label=_NO_MATCH)
    plot = replace(plot, index_name=match.label)
    return _with_index(plot, match.aligned, match.words(), match.r)


def _coupled_plot(
    plot: SeriesPlot, name: str, partners: IndexTable, of_response: bool
) -> SeriesPlot:
    """The series of the field that is mapped, under that of the other field."""
    other = partners.values[:, list(partners.names).index(name + _RESPONSE_SUFFIX)]
    r = float(np.corrcoef(plot.values, other)[0, 1])
    label = f"{name} of the other field, r = {decimal_words(r)}"
    if not of_response:
        return _with_index(plot, other, label, r)
    response = replace(plot, label=name, timeline=partners.timeline, values=other)
    return _with_index(response, plot.values, label, r)


def _with_index(plot: SeriesPlot, index: np.ndarray, label: str, r: float) -> SeriesPlot:
    """Lay an index over a series, with that one's mean and spread on the dates that both have."""
    shared = ~np.isnan(index) & ~np.isnan(plot.values)
    if not shared.any() or not index[shared].std():
        return plot
    scores = (index - index[shared].mean()) / index[shared].std()
    if r < 0:
        scores = -scores
    scaled = plot.values[shared].mean() + plot.values[shared].std() * scores
    treatment = "scaled and inverted" if r < 0 else "scaled"
    return replace(plot, index=scaled, index_label=f"{label}; {treatment}")


def _events_plot(provenance: Provenance, description: Description) -> SeriesPlot | None:
    """The index whose events a composite is of, with those in the colours of their phases."""
    index = provenance.index
    if index is None or not index.title or not any(provenance.events):
        return None
    levels = np.array(provenance.events)
    shades = colours.by_phase(description.phases, colours.RISE, colours.DROP)
    events = []
    for level, phase, shade in zip((1, -1), description.phases, shades):
        if (levels == level).any():
            events.append((Key.of_colour(shade, phase), np.flatnonzero(levels == level)))
    label = description.pairing.series or index.label(index.names[0])
    return SeriesPlot(label, index.timeline, index.values[:, 0], events=events)
