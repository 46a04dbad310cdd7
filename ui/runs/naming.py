"""Telling a new run apart from earlier ones that have the same title."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProject

from ...results.migration import RasterFacts
from ...results.provenance import Provenance
from ...results.stored import read_description
from ..subjects import is_result_map, metadata_of
from .run import Run


def title_of(layer: QgsMapLayer) -> str:
    """A layer's name. If that is only its file's, the title that the file stores comes first."""
    name = str(layer.name())
    path = Path(layer.source())
    metadata = metadata_of(layer) if name == path.stem else {}
    if not metadata:
        return name
    title = read_description(metadata, RasterFacts(name, path.name, "", (), Provenance())).title
    return name if title in ("", name) else f"{title} ({name})"


def name_apart(run: Run, runs: Sequence[Run]) -> None:
    """Give a new run a title that no other of `runs` has.

    Its stacks get the same ending where they need it, as dialogs list them by their names alone.
    """
    others = [other for other in runs if other is not run]
    title = run.title or run.layers[0].name()
    ending = _ending(run, title, others)
    run.title = title + ending
    for layer in run.layers:
        metadata = metadata_of(layer)
        is_stack = bool(metadata) and not is_result_map(metadata)
        if is_stack and len(QgsProject.instance().mapLayersByName(layer.name())) > 1:
            layer.setName(layer.name() + ending)


def _ending(run: Run, title: str, others: Sequence[Run]) -> str:
    """The name of its first input, in brackets, if that is what differs; and else a number."""
    input_names = {other.title: _first_input_name(other) for other in others}
    if title not in input_names:
        return ""
    input_name = _first_input_name(run)
    if input_name not in ("", input_names[title]) and f"{title} ({input_name})" not in input_names:
        return f" ({input_name})"
    number = 2
    while f"{title} ({number})" in input_names:
        number += 1
    return f" ({number})"


def _first_input_name(run: Run) -> str:
    return next((source.name for source in run.all_inputs()), "")
