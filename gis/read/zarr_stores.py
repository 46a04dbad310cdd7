"""Finding a Zarr store from any path in it."""

from __future__ import annotations

import os
import re
from pathlib import Path

_DESCRIBING = (".zgroup", ".zarray", ".zmetadata", "zarr.json", ".zattrs")
_CHUNK = re.compile(r"c|(c\.)?\d+(\.\d+)*")


def _is_node(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _DESCRIBING[:-1])


def _is_array(folder: Path) -> bool:
    if not os.path.isfile(folder / "zarr.json"):
        return os.path.isfile(folder / ".zarray")
    kind = re.findall(rb'"node_type"\s*:\s*"(\w+)"', (folder / "zarr.json").read_bytes())
    return bool(kind) and b"group" not in kind


def store_of(path: str) -> tuple[str, str] | None:
    """The group that a folder or a file belongs to, and the variable if it is part of one."""
    name = os.path.basename(path)
    if not (name in _DESCRIBING or _CHUNK.fullmatch(name) or os.path.isdir(path)):
        return None
    folder = Path(path).absolute()
    while not _is_node(folder) and (folder.name in _DESCRIBING or _CHUNK.fullmatch(folder.name)):
        folder = folder.parent
    if not _is_node(folder) or not os.path.exists(path):
        return None
    if _is_array(folder) and _is_node(folder.parent):  # its coordinates lie beside it
        return str(folder.parent), folder.name
    return str(folder), ""


def is_version_3(store: str) -> bool:
    return os.path.isfile(os.path.join(store, "zarr.json"))


def describing_files(store: str) -> list[str]:
    """The store and its files but for the chunks, which are many and have no output's ending."""
    if not (root := Path(store)).is_dir():  # one of GDAL's virtual paths
        return [store]
    found = [store, *(str(root / name) for name in _DESCRIBING if (root / name).is_file())]
    for folder in () if _is_array(root) else filter(_is_node, root.iterdir()):
        found += describing_files(str(folder))
    return found
