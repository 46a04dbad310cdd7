"""The links between a run's files: finding them, and rewriting them when the files are copied.

A raster links to its sidecar, its report and the rasters of its test. The sidecar links to the
run's rasters and stacks. Each link is a path from the folder of the file that holds it.
"""

from __future__ import annotations

import json
import os
import shutil
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import TeleconnectError
from ...results import keys, sidecar
from ...results.provenance import Provenance, fingerprint
from ...results.stored import read_description
from ..read.linked import path_from
from ..read.reader import plugin_metadata
from .annotating import annotate
from .canvas_files import canvas_files

_LINK_KEYS = (keys.SIDECAR_KEY, keys.REPORT_KEY, keys.SIGNIFICANCE_KEY)
_TEST_LINKS = ("significance_map", "p_map")


def linked_files(raster_path: str) -> list[str]:
    """The other files of a result's run that exist: its sidecar, rasters, overlays and report."""
    raster_path = os.path.abspath(raster_path)
    metadata = plugin_metadata(raster_path)
    run = metadata.get(keys.RUN_KEY)
    if not run:
        return []
    links = [metadata.get(keys.SIGNIFICANCE_KEY, ""), read_description(metadata).test.p_map]
    rasters = [raster_path, *(_target(raster_path, link) for link in links if link)]
    files = []
    sidecar_path, provenance = _sidecar_of(raster_path, metadata)
    if sidecar_path:
        files.append(sidecar_path)
        rasters += [_target(sidecar_path, link) for link, _ in (provenance.rasters or {}).values()]
    for raster in rasters:
        if plugin_metadata(raster).get(keys.RUN_KEY) == run:
            files += [raster, *map(str, canvas_files(Path(raster), run))]
    if keys.REPORT_KEY in metadata:
        files.append(_target(raster_path, metadata[keys.REPORT_KEY]))
    return [file for file in dict.fromkeys(files) if file != raster_path and os.path.isfile(file)]


def linked_stacks(raster_path: str) -> list[str]:
    """The stacks that a result was made from, if they are still where its sidecar says."""
    raster_path = os.path.abspath(raster_path)
    sidecar_path, provenance = _sidecar_of(raster_path, plugin_metadata(raster_path))
    paths = [_target(sidecar_path, link.path) for link in provenance.stacks]
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def _sidecar_of(raster_path: str, metadata: Mapping[str, str]) -> tuple[str, Provenance]:
    """A result's sidecar and the provenance in it. Both are empty unless it is still the run's."""
    if keys.SIDECAR_KEY in metadata:
        path = _target(raster_path, metadata[keys.SIDECAR_KEY])
        with suppress(TeleconnectError):
            content = sidecar.load(path, metadata.get(keys.RUN_KEY, ""))
            return path, sidecar.provenance_of(path, content)
    return "", Provenance()


def _target(holder: str, link: str) -> str:
    """The absolute path that a link in the file `holder` leads to."""
    return os.path.normpath(os.path.join(os.path.dirname(holder), link))


def relink(moves: Mapping[str, str], copies: Mapping[str, str], home: str) -> None:
    """Rewrite the links in copies of a run's files, for the places that the files will have.

    A file whose links all stay is not touched. All paths are absolute.

    moves: the final path of every file that moves, or has moved, by its old path.
    copies: where the copy of each file to rewrite is now, by its old path.
    home: a folder that may later be moved as a whole. A link to a file that stays outside it
        becomes absolute, so that it survives such a move.
    """
    plan = _Moves(_by_normal_path(moves), _by_normal_path(copies), os.path.abspath(home))
    for old_path, copy in plan.copies.items():
        _relink_raster(plan, old_path, copy)
    # After the rasters, as a sidecar holds the fingerprints of its stacks.
    for old_path, copy in plan.copies.items():
        if old_path.endswith(sidecar.SUFFIX):
            _relink_sidecar(plan, old_path, copy)


def _by_normal_path(paths: Mapping[str, str]) -> dict[str, str]:
    return {os.path.abspath(old): new for old, new in paths.items()}


@dataclass(frozen=True)
class _Moves:
    """The arguments of `relink`."""

    final_paths: Mapping[str, str]
    copies: Mapping[str, str]
    home: str

    def new_link(self, holder: str, link: str) -> str:
        """What a link in the file that was at `holder` must become. A broken link stays."""
        target = _target(holder, link)
        has_moved = target in self.final_paths
        if not link or not (has_moved or os.path.exists(target)):
            return link
        target = self.final_paths.get(target, target)
        if not has_moved and Path(self.home) not in Path(target).parents:
            return Path(target).as_posix()
        folder = os.path.dirname(self.final_paths[holder])
        return Path(path_from(folder, target)).as_posix()

    def new_fingerprint(self, old_path: str, stored: str) -> str:
        """That of a stack's copy, whose own links may have been rewritten, if it was unchanged."""
        if old_path not in self.final_paths or fingerprint(old_path) != stored:
            return stored
        return fingerprint(self.copies.get(old_path, self.final_paths[old_path])) or stored


def _relink_raster(plan: _Moves, old_path: str, copy: str) -> None:
    metadata = plugin_metadata(copy)
    items = {key: plan.new_link(old_path, metadata[key]) for key in _LINK_KEYS if key in metadata}
    # A description that is damaged, or has no test, has no link to mend.
    with suppress(KeyError, TypeError, ValueError):
        description = json.loads(metadata[keys.DESCRIPTION_KEY])
        test = description["test"]
        links = {name: plan.new_link(old_path, test[name]) for name in _TEST_LINKS}
        if any(test[name] != link for name, link in links.items()):
            test.update(links)
            items[keys.DESCRIPTION_KEY] = json.dumps(description)
    changed = {key: text for key, text in items.items() if text != metadata[key]}
    if changed:
        annotate(copy, changed)


def _relink_sidecar(plan: _Moves, old_path: str, copy: str) -> None:
    """A sidecar that is damaged, or has no provenance, stays as it is."""
    with suppress(zipfile.BadZipFile, KeyError, TypeError, ValueError):
        with zipfile.ZipFile(copy) as archive:
            member = sidecar.provenance_member(archive.namelist())
            text = archive.read(member)
        header: dict[str, Any] = json.loads(text)
        for stack in header["stacks"]:
            stack_path = _target(old_path, stack["path"])
            stack["fingerprint"] = plan.new_fingerprint(stack_path, stack["fingerprint"])
            stack["path"] = plan.new_link(old_path, stack["path"])
        for raster in header["rasters"].values():
            raster[0] = plan.new_link(old_path, raster[0])
        if header != json.loads(text):
            _replace_member(copy, member, json.dumps(header, indent=1))


def _replace_member(path: str, name: str, text: str) -> None:
    """Write a ZIP anew with another text in one member. The others are copied piece by piece."""
    new_path = f"{path}.new"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(new_path, "w") as new:
        for member in old.namelist():
            if member == name:
                new.writestr(zipfile.ZipInfo(name), text)
                continue
            with old.open(member) as reader, new.open(member, "w", force_zip64=True) as writer:
                shutil.copyfileobj(reader, writer)
    os.replace(new_path, path)
