"""Putting a run's outputs in place, all together or not at all.

A run changes only the files and tables that the user named, with their own sidecars, and never
anything that an input is made of. Everything is written in a hidden folder beside its destination,
and takes its place only when all of it is complete.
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
from typing import NamedTuple
from urllib.parse import quote

from ...core.errors import TeleconnectError
from . import geopackage
from .ingredients import Ingredient, sidecars

# Files with these endings are not layers, so QGIS applies no style of the same stem to them.
_NOT_LAYERS = (
    *(".qml", ".qmd", ".tfw", ".qgs", ".qgz", ".model3"),  # QGIS's own
    *(".som", ".modes", ".npz", ".html", ".pdf", ".svg"),  # our other outputs
    *(".log", ".md", ".py", ".sh", ".bat", ".docx"),  # users' notes and scripts
)


def file_identity(path: str | Path) -> object:
    """Return a key that is equal for every name of a file, as through links or in another case.

    It is the device and inode where the file exists and has them, and else its real path.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.normcase(os.path.realpath(path))
    if status.st_ino:
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


@dataclass(frozen=True)
class _Claim:
    """The destination of an output: a file, or a table in a file.

    output: the output's name, for messages.
    table: empty if the output is the entire file.
    table_is_explicit: whether the user named the table, rather than only its file.
    """

    output: str
    path: Path
    table: str = ""
    table_is_explicit: bool = False

    @property
    def files(self) -> list[Path]:
        """The files that writing this output may change."""
        if self.table:
            return [self.path]
        return [self.path, *sidecars(self.path)]

    def collides_with(self, other: _Claim) -> bool:
        """Tell whether both would change the same file, other than in two different tables."""
        if self.table and other.table and self.table.lower() != other.table.lower():
            return False
        return not set(map(file_identity, self.files)).isdisjoint(map(file_identity, other.files))


class _Move(NamedTuple):
    source: Path
    target: Path


class Staging:
    """The outputs of a run, from the choice of their destinations until they are in place.

    Use it as a context manager. `protect` the inputs and `claim` each output, in either order;
    write to the paths that `claim` returns; then `commit`. Whatever has not been committed is
    removed on leaving the block.
    """

    def __init__(self) -> None:
        self._hidden_folders: dict[Path, Path] = {}  # by the folder of the destination
        self._created_folders: list[Path] = []  # of destinations, that did not exist before
        self._claims: list[_Claim] = []
        self._staged_files: dict[_Claim, Path] = {}
        # By the identity of each input file: the tables used in it, as in `Ingredient`.
        self._input_tables: dict[object, set[str | None]] = defaultdict(set)

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._hidden_folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        for folder in sorted(self._created_folders, reverse=True):  # the deepest first
            with suppress(OSError):  # it holds the outputs
                folder.rmdir()

    def protect(self, ingredients: Iterable[Ingredient]) -> None:
        """Refuse any output, claimed already or later, that would overwrite these inputs."""
        for path, table in ingredients:
            lower_case_table = None if table is None else table.lower()
            self._input_tables[file_identity(path)].add(lower_case_table)
        for claim in self._claims:
            self._require_inputs_spared(claim)

    def claim(self, path: str, output: str, table: str = "") -> str:
        """Reserve a destination, and return the path at which to write the output meanwhile.

        path: the file that the user named.
        output: the output's name, for messages.
        table: its table, if `path` is a GeoPackage. By default that is named after the file.
        """
        target = Path(path).absolute()
        if not table and target.suffix.lower() == ".gpkg":
            claim = _Claim(output, target, target.stem)
        else:
            claim = _Claim(output, target, table, table_is_explicit=bool(table))
        self._register(claim)
        _require_replaceable(claim)
        folder = self._hidden_folder(claim)
        if claim.table:  # several tables may share a file name
            folder = folder / f".{len(self._staged_files)}"
            folder.mkdir()
        self._staged_files[claim] = folder / target.name
        return str(self._staged_files[claim])

    def claim_in_place(self, place: str, output: str, table: str) -> None:
        """Check and reserve a destination that QGIS writes in place, and that cannot be staged.

        That is a table in a database, or rows added to a layer.
        """
        self._register(_Claim(output, Path(place), table, table_is_explicit=bool(table)))

    def save_style(self, path: str, qml: str) -> None:
        """Stage the style of the output at `path`, as a .qml file beside it.

        QGIS finds a style by the stem, so it is left out where it would be another layer's. It
        ends in a mark that names its layer, by which a later run knows that it may replace it.
        """
        target = Path(path).absolute()
        style = target.with_suffix(".qml")
        mark = f"<?teleconnect style of {quote(target.name)}?>"
        output_files = {file_identity(file) for claim in self._claims for file in claim.files}
        if file_identity(style) in output_files or file_identity(style) in self._input_tables:
            return
        has_our_mark = style.is_file() and mark.encode() in style.read_bytes()
        layers = [file for file in _namesakes(target) if file.suffix.lower() not in _NOT_LAYERS]
        if has_our_mark or all(file_identity(file) in output_files for file in layers):
            staged_style = Path(self.claim(str(style), "The style"))
            staged_style.write_text(f"{qml}{mark}\n", "utf-8")

    def commit(self) -> None:
        """Put everything in place. If any part fails, what was there before is put back.

        Tables go into open transactions, then the files are moved, and only then are the
        transactions committed. So a failure in either step can still undo the other.
        """
        to_move = {claim: file for claim, file in self._staged_files.items() if file.exists()}
        with ExitStack() as transactions:
            for claims in _tables_by_geopackage(to_move):
                first = claims[0]
                tables = {claim.table: to_move.pop(claim) for claim in claims}
                if geopackage.table_kinds(first.path):
                    transactions.enter_context(geopackage.joining(first.path, tables))
                else:
                    to_move[first] = _merge_staged_tables(tables, first.table)
            moves: list[_Move] = []
            for claim, staged_file in to_move.items():
                moves += _moves_into_place(staged_file, claim.path)
            with _undoable_moves(moves):
                transactions.close()

    def _register(self, claim: _Claim) -> None:
        """Record a claim, unless it would overwrite an input or another output."""
        self._require_inputs_spared(claim)
        for other in self._claims:
            if claim.collides_with(other):
                raise TeleconnectError(
                    f"{claim.output} and {other.output} would both be written to '{claim.path}'. "
                    "Give each its own file or table."
                )
        self._claims.append(claim)

    def _require_inputs_spared(self, claim: _Claim) -> None:
        """Refuse an output in an input's file, unless the user named a table that is no input."""
        for file in claim.files:
            input_tables = self._input_tables.get(file_identity(file))
            if not input_tables:
                continue
            if claim.table_is_explicit and _is_other_table(claim, input_tables):
                continue
            destination = "table" if claim.table_is_explicit else "file"
            raise TeleconnectError(
                f"{claim.output} would overwrite the input '{file}'. Choose another {destination}."
            )

    def _hidden_folder(self, claim: _Claim) -> Path:
        """Return the staging folder beside a destination, which is created on first use."""
        parent = Path(os.path.realpath(claim.path.parent))
        if parent in self._hidden_folders:
            return self._hidden_folders[parent]
        self._created_folders += [path for path in (parent, *parent.parents) if not path.exists()]
        # Not mkdtemp: on Windows its folder's files stay private to their owner when moved.
        folder = parent / f".teleconnect-{uuid.uuid4().hex[:12]}"
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise TeleconnectError(
                f"{claim.output} cannot be written in '{parent}' ({error.strerror}). Choose a "
                "folder that you can write to."
            ) from error
        self._hidden_folders[parent] = folder
        return folder


def _is_other_table(claim: _Claim, input_tables: set[str | None]) -> bool:
    """Tell whether the claimed table is certainly none of those that the inputs read.

    A view, or a table reached through a VRT, may draw on any table that exists. With such an
    input, only a new table is safe.
    """
    kinds = geopackage.table_kinds(claim.path)
    uses_view = any(kinds.get(table or "") == "view" for table in input_tables)
    if None in input_tables or uses_view:
        return bool(kinds) and claim.table.lower() not in kinds
    return claim.table.lower() not in input_tables


def _namesakes(path: Path) -> list[Path]:
    """Return the other files in the folder that have the same stem, in any letter case."""
    stem = path.stem.lower()
    other_names = [name for name in os.listdir(path.parent) if name != path.name]
    return [path.with_name(name) for name in other_names if Path(name).stem.lower() == stem]


def _require_replaceable(claim: _Claim) -> None:
    """Refuse a destination whose fault would otherwise show only after the work, or not at all."""
    path = claim.path
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise TeleconnectError(
            f"{claim.output} is '{path}', a folder or a read-only file. Choose another."
        )
    kinds = geopackage.table_kinds(path) if claim.table else {}
    if kinds:
        if kinds.get(claim.table.lower(), "features") not in geopackage.PLAIN_TABLES:
            raise TeleconnectError(
                f"{claim.output} would replace '{claim.table}' in '{path}', which is not a plain "
                f"table. Name another, as in {path.name}|layername=result."
            )
        return
    if path.parent.is_dir():
        _require_namesakes_spared(claim)
    for file in filter(os.path.isfile, claim.files):
        _replace(file, file)  # changes nothing, but Windows refuses it if the file is open


def _require_namesakes_spared(claim: _Claim) -> None:
    """Refuse an output whose sidecars belong to another dataset, as a.prj to a.shp and a.asc."""
    output_sidecars = set(sidecars(claim.path))
    for other in _namesakes(claim.path):
        # A .dbf that has no shapefile yet is a table in its own right.
        is_lone_table = (
            other in output_sidecars and other.suffix == ".dbf" and not claim.path.exists()
        )
        if is_lone_table or not output_sidecars.isdisjoint(sidecars(other)):
            raise TeleconnectError(
                f"{claim.output} is '{claim.path}', whose files would change '{other.name}'. "
                "Choose another name."
            )


def _tables_by_geopackage(claims: Iterable[_Claim]) -> list[list[_Claim]]:
    """Group the claims that are tables by the file that they go into."""
    groups: dict[object, list[_Claim]] = defaultdict(list)
    for claim in claims:
        if claim.table:
            groups[file_identity(claim.path)].append(claim)
    return list(groups.values())


def _merge_staged_tables(tables: dict[str, Path], first_table: str) -> Path:
    """Make a new GeoPackage by copying the other tables into the staged file of the first."""
    merged_file = tables[first_table]
    other_tables = {table: file for table, file in tables.items() if table != first_table}
    if other_tables:
        with geopackage.joining(merged_file, other_tables):
            pass
    return merged_file


def _replace(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        raise TeleconnectError(
            f"'{target.name}' cannot be replaced ({error.strerror}). Remove its layer from QGIS "
            "and close it in other programs, or choose another name."
        ) from error


def _moves_into_place(staged_file: Path, destination: Path) -> Iterator[_Move]:
    """Yield the moves that set the old file and its sidecars aside, and put the new ones there.

    Every old sidecar goes, since GDAL would take it for the new file's. A new file gets the
    permissions of the file that it replaces.
    """
    new_files = (staged_file, *sidecars(staged_file))
    old_files = (destination, *sidecars(destination))
    backup_folder = staged_file.parent / ".replaced"
    for new, old in zip(new_files, old_files):
        if old.is_file():
            if new.exists():
                with suppress(OSError):  # some network drives have no permissions to set
                    shutil.copymode(old, new)
            backup_folder.mkdir(exist_ok=True)
            yield _Move(old, backup_folder / old.name)
        if new.exists():
            yield _Move(new, old)


@contextmanager
def _undoable_moves(moves: list[_Move]) -> Iterator[None]:
    """Make the moves, and reverse them all if any of them, or the block, fails."""
    with ExitStack() as undo:
        for source, target in moves:
            _replace(source, target)
            undo.callback(os.replace, target, source)
        yield
        undo.pop_all()
