"""The list of runs in the project's file, as one entry of JSON. docs/results.md has its form."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from qgis.core import QgsProject

from ...gis.read.linked import path_from
from ...results.decoding import decode, parse_json
from .run import Run, Source

_SCOPE = "teleconnect"
_KEY = "runs"


@dataclass(frozen=True)
class _StoredRun:
    """A `Run` whose paths are relative to the project's folder, and whose settings are JSON.

    elsewhere: the absolute paths of the files outside that folder, which may move without them.
    """

    id: str
    algorithm: str = ""
    title: str = ""
    settings: str = "{}"
    inputs: Mapping[str, Sequence[Source]] = field(default_factory=dict)
    outputs: Mapping[str, Source] = field(default_factory=dict)
    main: str = ""
    files: Sequence[str] = ()
    folder: str = ""
    is_dragged_in: bool = False
    elsewhere: Mapping[str, str] = field(default_factory=dict)


def store_runs(runs: Sequence[Run]) -> None:
    """Put the runs in the project, whose file must by now have its name."""
    project = QgsProject.instance()
    if runs:
        entries = [asdict(_as_stored(run, project.absolutePath())) for run in runs]
        project.writeEntry(_SCOPE, _KEY, json.dumps(entries))
    elif project.readEntry(_SCOPE, _KEY)[1]:
        project.removeEntry(_SCOPE, _KEY)


def stored_runs() -> list[Run]:
    """The project's runs. A damaged one is left out, and its layers then count as dragged in."""
    project = QgsProject.instance()
    entries = []
    with suppress(ValueError):
        entries = parse_json(project.readEntry(_SCOPE, _KEY, "[]")[0])
    runs = []
    for entry in entries if isinstance(entries, list) else ():
        with suppress(ValueError, TypeError):
            runs.append(_as_run(decode(_StoredRun, entry), project.absolutePath()))
    return runs


def _paths_of(run: Run) -> set[str]:
    sources = [*run.outputs.values(), *run.all_inputs()]
    return {run.folder, *run.files, *(source.path for source in sources)} - {""}


def _as_stored(run: Run, home: str) -> _StoredRun:
    relative = {path: _relative(path, home) for path in _paths_of(run)}
    return _StoredRun(
        id=run.id,
        algorithm=run.algorithm,
        title=run.title,
        settings=json.dumps(run.settings),
        inputs={
            name: [source.moved(relative) for source in sources]
            for name, sources in run.inputs.items()
        },
        outputs={name: source.moved(relative) for name, source in run.outputs.items()},
        main=run.main,
        files=[relative[path] for path in run.files],
        folder=relative.get(run.folder, ""),
        is_dragged_in=run.is_dragged_in,
        elsewhere={link: path for path, link in sorted(relative.items()) if link.startswith("../")},
    )


def _relative(path: str, home: str) -> str:
    return path_from(home, path) if home else path


def _as_run(stored: _StoredRun, home: str) -> Run:
    run = Run(
        id=stored.id,
        algorithm=stored.algorithm,
        title=stored.title,
        settings=dict(parse_json(stored.settings)),
        inputs={name: list(sources) for name, sources in stored.inputs.items()},
        outputs=dict(stored.outputs),
        main=stored.main,
        files=list(stored.files),
        folder=stored.folder,
        is_dragged_in=stored.is_dragged_in,
    )
    absolute = {}
    for link in _paths_of(run):
        path = os.path.normpath(os.path.join(home, link))
        absolute[link] = path if os.path.exists(path) else stored.elsewhere.get(link, path)
    run.follow_moves(absolute)
    run.folder = absolute.get(run.folder, "")
    return run
