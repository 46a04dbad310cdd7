"""Finding a Zarr store from any path in it."""

from __future__ import annotations

import os
import re
from pathlib import Path

_NODE_FILES = (".zgroup", ".zarray", ".zmetadata", "zarr.json")  # each marks a group or an array
_METADATA_FILES = (*_NODE_FILES, ".zattrs")
_CHUNK_NAME = re.compile(r"c|(c\.)?\d+(\.\d+)*")


def store_of(path: str) -> tuple[str, str] | None:
    """Return the group that a folder or a file belongs to, and its variable or an empty text.

    The result is None if the path is no part of a Zarr store.
    """
    if not (_is_part_of_node(os.path.basename(path)) or os.path.isdir(path)):
        return None
    folder = Path(path).absolute()
    while not _is_node(folder) and _is_part_of_node(folder.name):
        folder = folder.parent
    if not _is_node(folder) or not os.path.exists(path):
        return None
    if _is_array(folder) and _is_node(folder.parent):  # its coordinates lie beside it
        return str(folder.parent), folder.name
    return str(folder), ""


def is_version_3(store: str) -> bool:
    """Whether a group or an array is in version 3 of the format."""
    return os.path.isfile(os.path.join(store, "zarr.json"))


def metadata_files(store: str) -> list[str]:
    """List a store and its files but for the chunks, which are many and have no output's ending."""
    root = Path(store)
    if not root.is_dir():  # one of GDAL's virtual paths
        return [store]
    paths = [store]
    paths += [str(root / name) for name in _METADATA_FILES if (root / name).is_file()]
    if not _is_array(root):
        for folder in filter(_is_node, root.iterdir()):
            paths += metadata_files(str(folder))
    return paths


def _is_part_of_node(name: str) -> bool:
    """Whether this is the name of a file of metadata, a chunk, or a folder of chunks."""
    return name in _METADATA_FILES or bool(_CHUNK_NAME.fullmatch(name))


def _is_node(folder: Path) -> bool:
    """Whether a folder is a group or an array."""
    return any(os.path.isfile(folder / name) for name in _NODE_FILES)


def _is_array(folder: Path) -> bool:
    if not is_version_3(str(folder)):
        return os.path.isfile(folder / ".zarray")
    node_types = re.findall(rb'"node_type"\s*:\s*"(\w+)"', (folder / "zarr.json").read_bytes())
    return bool(node_types) and b"group" not in node_types
