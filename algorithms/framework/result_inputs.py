"""Telling a result from a stack, where one is given in place of the other."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ...core.errors import TeleconnectError
from ...gis.read.own_format import STEP_KEY
from ...gis.read.reader import plugin_metadata, split_uri
from ...gis.read.stack import RasterSource
from ...results import keys, sidecar


def is_result_map(metadata: Mapping[str, str]) -> bool:
    """Whether a raster with this metadata of the plugin's is a result's map, and not a stack."""
    return bool(metadata) and STEP_KEY not in metadata


def source_stack_uri(result_path: str) -> str:
    """Return the first stack that went into a result, with its variable; nothing if it is gone."""
    metadata = plugin_metadata(result_path)
    if keys.SIDECAR_KEY not in metadata:
        return ""
    sidecar_path = os.path.join(os.path.dirname(result_path), metadata[keys.SIDECAR_KEY])
    try:
        content = sidecar.load(sidecar_path, metadata[keys.RUN_KEY])
        provenance = sidecar.provenance_of(sidecar_path, content)
    except TeleconnectError:
        return ""
    if not provenance.stacks:
        return ""
    link = provenance.stacks[0]
    path = os.path.normpath(os.path.join(os.path.dirname(sidecar_path), link.path))
    return path.join(link.source["around"]) if os.path.exists(path) else ""


def refuse_result(source: RasterSource) -> None:
    """Refuse a result's maps as a stack. They would be analysed as if each band were a date."""
    if not is_result_map(plugin_metadata(source.uri)):
        return
    stack_path, _ = split_uri(source_stack_uri(source.uri))
    stack_file = os.path.basename(stack_path)
    example = f", such as '{stack_file}', from which it was made" if stack_file else ""
    raise TeleconnectError(
        f"'{source.name}' is a result of Teleconnect, and not a stack: its bands are maps of "
        f"findings, and not dates. Choose a stack{example}."
    )
