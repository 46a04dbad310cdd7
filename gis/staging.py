"""Outputs are written in a hidden folder beside their destination, and moved when all are whole."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import TeleconnectError

# What GDAL and QGIS keep beside a file, and would misread as belonging to its replacement.
_STALE = ("{name}.aux.xml", "{name}.ovr", "{name}.msk", "{name}-wal", "{name}-shm", "{stem}.qix")


def _identity(path: str | Path) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}
        self._claimed: dict[object, str] = {}
        self._inputs: set[object] = set()

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def protect(self, inputs: Iterable[str]) -> None:
        for path in inputs:
            self._inputs |= {_identity(path), _identity(os.path.splitext(path)[0] + ".qml")}
            if _identity(path) in self._claimed:
                raise _overwrites(self._claimed[_identity(path)], path)

    def is_free(self, path: str) -> bool:
        return _identity(path) not in self._claimed and _identity(path) not in self._inputs

    def claim(self, path: str, output: str) -> str:
        """Where to write what is to become `path`."""
        target = Path(path).absolute()
        if _identity(target) in self._inputs:
            raise _overwrites(output, path)
        if _identity(target) in self._claimed:
            raise TeleconnectError(
                f"{output} and {self._claimed[_identity(target)]} would both be written to "
                f"'{path}'. Give each its own file."
            )
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise TeleconnectError(
                f"{output} is '{path}', a folder or a read-only file. Choose another."
            )
        try:
            if target.parent not in self._folders:
                target.parent.mkdir(parents=True, exist_ok=True)
                folder = tempfile.mkdtemp(prefix=".teleconnect-", dir=target.parent)
                self._folders[target.parent] = Path(folder)
        except OSError as error:
            raise TeleconnectError(
                f"{output} cannot be written in '{target.parent}' ({error.strerror}). Choose a "
                "folder that you can write to."
            ) from error
        self._claimed[_identity(target)] = output
        return str(self._folders[target.parent] / target.name)

    def commit(self) -> None:
        """Move everything into place. If one move fails, what was there before is put back."""
        moves: list[tuple[Path, Path]] = []
        for parent, folder in self._folders.items():
            staged = sorted(folder.iterdir())
            old = {p.format(name=path.name, stem=path.stem) for path in staged for p in _STALE}
            (aside := folder / ".replaced").mkdir()
            moves += [(parent / name, aside / name) for name in old if (parent / name).is_file()]
            for path in staged:
                if _identity(parent / path.name) in self._inputs:
                    raise _overwrites("An output", str(parent / path.name))
                if (parent / path.name).exists() and path.name not in old:
                    moves.append((parent / path.name, aside / path.name))
                moves.append((path, parent / path.name))
        for done, (source, target) in enumerate(moves):
            try:
                os.replace(source, target)
            except OSError as error:
                for earlier, later in reversed(moves[:done]):
                    os.replace(later, earlier)
                raise TeleconnectError(
                    f"'{target.name}' cannot be replaced ({error.strerror}). Close it in QGIS and "
                    "other programs, or choose another name."
                ) from error


def _overwrites(output: str, path: str) -> TeleconnectError:
    return TeleconnectError(f"{output} would overwrite the input '{path}'. Choose another file.")
