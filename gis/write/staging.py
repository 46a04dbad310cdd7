"""The one rule for outputs.

A run changes only the files and tables that the user named, with their own sidecars, and never
anything that an input is made of. Everything is written in a hidden folder beside its destination,
and takes its place only when all of it is whole.
"""

from __future__ import annotations

import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ...core.errors import TeleconnectError
from . import geopackage
from .ingredients import Ingredient, sidecars

_NOT_LAYERS = (".qml", ".qmd", ".html", ".som", ".npz", ".qgs", ".qgz", ".pdf", ".model3", ".tfw")


def identity(path: str | Path) -> object:
    """The same for every name of a file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


@dataclass(frozen=True)
class _Claim:
    """A file, or with `table` one of its tables. `chosen` is whether the user named that table."""

    output: str
    path: Path
    table: str = ""
    chosen: bool = False

    @property
    def files(self) -> list[Path]:
        return [self.path] if self.table else [self.path, *sidecars(self.path)]


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}
        self._made: list[Path] = []
        self._claims: list[_Claim] = []
        self._staged: dict[_Claim, Path] = {}
        self._inputs: dict[object, set[str | None]] = defaultdict(set)

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        for folder in sorted(self._made, reverse=True):
            with suppress(OSError):  # it holds the outputs
                folder.rmdir()

    def protect(self, ingredients: Iterable[Ingredient]) -> None:
        for path, table in ingredients:
            self._inputs[identity(path)].add(table and table.lower())
        for claim in self._claims:
            self._spare_inputs(claim)

    def claim(self, path: str, output: str, table: str = "") -> str:
        """Where to write what is to become the file `path`, or a table in that GeoPackage."""
        target = Path(path).absolute()
        shared = target.suffix.lower() == ".gpkg"
        claim = _Claim(output, target, table or target.stem * shared, bool(table))
        self._admit(claim)
        _require_replaceable(claim)
        folder = self._folder(claim)
        if claim.table:  # several may share a file name
            (folder := folder / f".{len(self._staged)}").mkdir()
        self._staged[claim] = folder / target.name
        return str(self._staged[claim])

    def allow(self, place: str, output: str, table: str) -> None:
        """For what QGIS writes in place: a table in a database, or rows added to a layer."""
        self._admit(_Claim(output, Path(place), table, bool(table)))

    def save_style(self, path: str, qml: str) -> None:
        """QGIS finds a style by the stem, so it is left out where it would be another layer's."""
        target = Path(path).absolute()
        style, mark = target.with_suffix(".qml"), f"<?teleconnect style of {quote(target.name)}?>"
        ours = {identity(file) for claim in self._claims for file in claim.files}
        if identity(style) in {*ours, *self._inputs}:
            return
        replaces_own = style.is_file() and mark.encode() in style.read_bytes()
        others = [one for one in _namesakes(target) if one.suffix.lower() not in _NOT_LAYERS]
        if replaces_own or all(identity(one) in ours for one in others):
            Path(self.claim(str(style), "The style")).write_text(f"{qml}{mark}\n", "utf-8")

    def _admit(self, claim: _Claim) -> None:
        self._spare_inputs(claim)
        own = set(map(identity, claim.files))
        for other in self._claims:
            apart = claim.table and other.table and claim.table.lower() != other.table.lower()
            if not apart and own & set(map(identity, other.files)):
                raise TeleconnectError(
                    f"{claim.output} and {other.output} would both be written to '{claim.path}'. "
                    "Give each its own file or table."
                )
        self._claims.append(claim)

    def _spare_inputs(self, claim: _Claim) -> None:
        for file in claim.files:
            used = self._inputs.get(identity(file))
            if used and not (claim.chosen and _is_other_table(claim, used)):
                raise TeleconnectError(
                    f"{claim.output} would overwrite the input '{file}'. Choose another "
                    f"{'table' if claim.chosen else 'file'}."
                )

    def _folder(self, claim: _Claim) -> Path:
        parent = Path(os.path.realpath(claim.path.parent))
        if parent not in self._folders:
            self._made += [one for one in (parent, *parent.parents) if not one.exists()]
            # Not mkdtemp: on Windows its folder's files stay private to their owner when moved.
            folder = parent / f".teleconnect-{uuid.uuid4().hex[:12]}"
            try:
                folder.mkdir(parents=True)
            except OSError as error:
                raise TeleconnectError(
                    f"{claim.output} cannot be written in '{parent}' ({error.strerror}). Choose a "
                    "folder that you can write to."
                ) from error
            self._folders[parent] = folder
        return self._folders[parent]

    def commit(self) -> None:
        """Put everything in place. If any part fails, what was there before is put back."""
        written = {claim: file for claim, file in self._staged.items() if file.exists()}
        packages: dict[object, list[_Claim]] = defaultdict(list)
        for claim in [claim for claim in written if claim.table]:
            packages[identity(claim.path)].append(claim)
        with ExitStack() as undoable:
            for first, *others in packages.values():
                tables = {claim.table: written.pop(claim) for claim in (first, *others)}
                if geopackage.contents(first.path):
                    undoable.enter_context(geopackage.joining(first.path, tables))
                    continue
                written[first] = tables.pop(first.table)
                if tables:
                    with geopackage.joining(written[first], tables):
                        pass
            with _moved([move for claim, file in written.items() for move in _moves(file, claim)]):
                undoable.close()


def _is_other_table(claim: _Claim, used: set[str | None]) -> bool:
    """A view, or a table reached through a VRT, may draw on any table that exists."""
    kinds = geopackage.contents(claim.path)
    if None in used or any(kinds.get(table or "") == "view" for table in used):
        return bool(kinds) and claim.table.lower() not in kinds
    return claim.table.lower() not in used


def _namesakes(path: Path) -> list[Path]:
    names = (name for name in os.listdir(path.parent) if name != path.name)
    return [path.with_name(name) for name in names if Path(name).stem.lower() == path.stem.lower()]


def _require_replaceable(claim: _Claim) -> None:
    """What would otherwise show only after the work, or not at all."""
    path, output = claim.path, claim.output
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise TeleconnectError(
            f"{output} is '{path}', a folder or a read-only file. Choose another."
        )
    if claim.table and (kinds := geopackage.contents(path)):
        if kinds.get(claim.table.lower(), "features") not in geopackage.PLAIN_TABLES:
            raise TeleconnectError(
                f"{output} would replace '{claim.table}' in '{path}', which is not a plain table. "
                f"Name another, as in {path.name}|layername=result."
            )
        return
    own = set(sidecars(path))
    for other in _namesakes(path) if path.parent.is_dir() else ():
        lone_table = other in own and other.suffix == ".dbf" and not path.exists()
        if lone_table or own & set(sidecars(other)):
            raise TeleconnectError(
                f"{output} is '{path}', whose files would change '{other.name}'. Choose another "
                "name."
            )
    for file in filter(os.path.isfile, claim.files):
        _replace(file, file)  # changes nothing, but Windows refuses it if the file is open


def _replace(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        raise TeleconnectError(
            f"'{target.name}' cannot be replaced ({error.strerror}). Remove its layer from QGIS "
            "and close it in other programs, or choose another name."
        ) from error


def _moves(staged: Path, claim: _Claim) -> Iterator[tuple[Path, Path]]:
    """Every old sidecar goes, since GDAL would take it for the new file's."""
    for new, old in zip((staged, *sidecars(staged)), (claim.path, *sidecars(claim.path))):
        if old.is_file():
            if new.exists():
                with suppress(OSError):  # some network drives have no permissions to set
                    shutil.copymode(old, new)
            (aside := staged.parent / ".replaced").mkdir(exist_ok=True)
            yield old, aside / old.name
        if new.exists():
            yield new, old


@contextmanager
def _moved(moves: list[tuple[Path, Path]]) -> Iterator[None]:
    with ExitStack() as undo:
        for source, target in moves:
            _replace(source, target)
            undo.callback(os.replace, target, source)
        yield
        undo.pop_all()
