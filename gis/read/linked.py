"""Linking to a stack from a result's sidecar, and opening it again as the run read it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import TeleconnectError
from ...results.provenance import StackLink, fingerprint
from .reader import open_raster, split_uri
from .stack import RasterSource, Stack

_PLAIN_FIELDS = ("name", "crs", "variable", "select", "stamp")  # of a source, stored as they are


def relative(path: str, folder: str) -> str:
    """A path as seen from a folder, so that data and results can be moved together.

    It stays as it is if it is no local file's, or if on Windows it is on another drive.
    """
    is_local = os.path.exists(os.path.dirname(os.path.abspath(path)))
    return path_from(folder, path) if is_local else path


def path_from(folder: str, path: str) -> str:
    """A path as seen from a folder, with slashes. It stays if it is empty, or on another drive."""
    with suppress(ValueError):
        return Path(os.path.relpath(path, folder)).as_posix()
    return path


def link_to(source: RasterSource, stack: Stack, folder: str) -> StackLink:
    """A link from a file in `folder` to the dates that `stack` has of `source`."""
    path = split_uri(source.uri)[0]
    before_path, _, after_path = source.uri.partition(path)
    fields: dict[str, Any] = {name: getattr(source, name) for name in _PLAIN_FIELDS}
    fields["around"] = [before_path, after_path]
    fields["nodata"] = list(source.nodata.items())
    if source.missing:
        fields["missing"] = source.missing
    return StackLink(relative(path, folder), fingerprint(path), fields, stack.timeline, stack.bands)


def open_link(link: StackLink, folder: str, elsewhere: Sequence[str] = ()) -> Stack:
    """The stack of a link from a file in `folder`, with the dates that the run read.

    elsewhere: files to try if it is no longer where it was. One with the same content will do.
    """
    path = _find_file(link, folder, elsewhere)
    fields = dict(link.source)
    uri = path.join(fields.pop("around"))
    nodata = dict(fields.pop("nodata"))
    stack = open_raster(RasterSource(uri, nodata=nodata, **fields))
    if not np.isin(link.bands, stack.bands).all():
        raise TeleconnectError(f"'{fields['name']}' has lost dates. Run the analysis again.")
    return replace(stack, timeline=link.timeline, bands=link.bands)


def _find_file(link: StackLink, folder: str, elsewhere: Sequence[str]) -> str:
    linked_path = os.path.normpath(os.path.join(folder, link.path))
    candidates = [linked_path]
    if link.fingerprint:  # a folder has none, so nothing else can be known to be the same
        candidates += elsewhere
    for path in candidates:
        if os.path.exists(path) and fingerprint(path) == link.fingerprint:
            return path
    fault = "is no longer where it was"
    if os.path.exists(linked_path):
        fault = "has changed since the run"
    raise TeleconnectError(
        f"The stack '{link.source['name']}' ({os.path.basename(linked_path)}) {fault}, so its "
        "series cannot be shown. Add the file that was analysed to the project, or run the "
        "analysis again."
    )
