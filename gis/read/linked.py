"""Linking to a stack from the explorer's file, and opening it again as the run read it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.errors import TeleconnectError
from ...results.provenance import StackLink, fingerprint
from .reader import open_raster, split_uri
from .stack import RasterSource, Stack


def relative(path: str, folder: str) -> str:
    """So that a folder of data and results can be moved as one."""
    with suppress(ValueError):  # on Windows, it is on another drive
        if os.path.exists(os.path.dirname(os.path.abspath(path))):
            return Path(os.path.relpath(path, folder)).as_posix()
    return path


def link_to(source: RasterSource, stack: Stack, folder: str) -> StackLink:
    """From a file in `folder` to the dates that `stack` has of `source`."""
    path = split_uri(source.uri)[0]
    before, _, after = source.uri.partition(path)
    own = {name: getattr(source, name) for name in ("name", "crs", "variable", "select", "stamp")}
    own.update(around=[before, after], nodata=list(source.nodata.items()))
    if source.missing:
        own.update(missing=source.missing)
    return StackLink(relative(path, folder), fingerprint(path), own, stack.timeline, stack.bands)


def open_link(link: StackLink, folder: str, elsewhere: Sequence[str] = ()) -> Stack:
    """If the file is not where it was, any of `elsewhere` that is the same will do."""
    own, usual = dict(link.source), os.path.normpath(os.path.join(folder, link.path))
    places = [usual, *elsewhere] if link.fingerprint else [usual]
    same = (one for one in places if os.path.exists(one) and fingerprint(one) == link.fingerprint)
    if (path := next(same, None)) is None:
        fate = "has changed since the run" if os.path.exists(usual) else "is no longer where it was"
        raise TeleconnectError(
            f"The stack '{own['name']}' ({os.path.basename(usual)}) {fate}, so its series cannot "
            "be shown. Add the file that was analysed to the project, or run the analysis again."
        )
    uri, nodata = path.join(own.pop("around")), dict(own.pop("nodata"))
    stack = open_raster(RasterSource(uri, nodata=nodata, **own))
    if not np.isin(link.bands, stack.bands).all():
        raise TeleconnectError(f"'{own['name']}' has lost dates. Run the analysis again.")
    return replace(stack, timeline=link.timeline, bands=link.bands)
