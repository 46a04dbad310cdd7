"""Finding the index that goes with a component among the project's tables, and saying how well."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import QgsLayerTreeGroup, QgsProject, QgsVectorLayer

from ..algorithms.framework.layers import table_source
from ..core.errors import TeleconnectError
from ..core.methods.matching.match import Match
from ..core.units.numbers import decimal_words, p_words
from ..gis.read.tables import TableSource
from ..results.findings.components import match_sentence
from .runs.intake import ANALYSIS_PROPERTY
from .runs.tree import GROUP_PROPERTY
from .subjects import is_result_map, metadata_of

# A wider or a longer table is of stations or of records, and searching it would not be quick.
_MOST_COLUMNS = 60
_MOST_ROWS = 100_000


def index_layers() -> list[QgsVectorLayer]:
    """The project's tables that may hold indices.

    Those of an analysis are its components, profiles or summaries, which would match only
    because they come from the same data.
    """
    root = QgsProject.instance().layerTreeRoot()
    layers = []
    for node in root.findLayers():
        layer = node.layer()
        if not isinstance(layer, QgsVectorLayer) or not layer.isValid() or layer.isSpatial():
            continue
        if layer.fields().count() > _MOST_COLUMNS or layer.featureCount() > _MOST_ROWS:
            continue
        if not (layer.customProperty(ANALYSIS_PROPERTY) or _is_analysis(node.parent())):
            layers.append(layer)
    return layers


def _is_analysis(group: QgsLayerTreeGroup) -> bool:
    """Whether a group is that of a run which made a map. An older project's tables are unmarked."""
    if not group.customProperty(GROUP_PROPERTY):
        return False
    return any(is_result_map(metadata_of(node.layer())) for node in group.findLayers())


def sources_of(layers: Sequence[QgsVectorLayer]) -> list[TableSource]:
    """Plain data from which a thread can read the tables. One that is refused is left out."""
    sources = []
    for layer in layers:
        try:
            sources.append(table_source(layer))
        except TeleconnectError:
            continue
    return sources


def match_words(match: Match) -> str:
    """Say how a drawn index goes with a component. One that may be chance is not called a match."""
    if match.significant:
        return f"{match.series} {match.claim()}"
    subject = f"The line is {match.timed_label}"
    r = f"r = {decimal_words(match.r)}"
    if math.isnan(match.p_family):
        return f"{subject} ({r}). The record is too short to test that, so it may be chance."
    p = p_words(match.p_family)
    return f"{subject}, but its link with {match.series} may be chance ({r}, {p})."


def unasked_match(closest: Match, among: str) -> tuple[Match | None, str]:
    """The index to draw unasked, which is none if the closest may be chance, and what to say.

    among: where the index was sought, as "the run's indices".
    """
    if closest.significant:
        return closest, match_words(closest)
    if math.isnan(closest.p_family):
        return None, f"The record is too short to test {closest.series} against {among}."
    return None, f"None of {among} matches {closest.series} beyond chance."


def without_match(verdict: str, match: Match) -> str:
    """A component's stored verdict, without the words on the run's `match` that it ends with."""
    return verdict.removesuffix(match_sentence(match)).rstrip()
