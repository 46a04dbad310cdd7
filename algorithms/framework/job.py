"""One run of an algorithm: its values, progress, workspace and outputs."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import QgsProcessingFeedback

from ...core.indices.table import IndexTable
from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from ...gis.geometry import outlines
from ...gis.geometry.grid import Grid
from ...gis.geometry.shapes import Box, Place, Shapes
from ...gis.read.reader import dated, open_raster
from ...gis.read.stack import RasterSource, Stack
from ...gis.read.tables import TableSource, read_table
from ...gis.write.ingredients import made_of
from ...gis.write.staging import Staging
from . import settings
from .outputs import ALGORITHM_KEY, Outputs

if TYPE_CHECKING:
    from ...reports.atlas import Atlas
    from ...reports.page import Page
    from .base import Algorithm

_DRAWING = threading.Lock()  # matplotlib shares fonts and parsers between threads


class Job:
    outputs: Outputs

    def __init__(
        self,
        algorithm: Algorithm,
        values: Mapping[str, Any],
        feedback: QgsProcessingFeedback,
        workspace: Workspace,
        staging: Staging,
    ) -> None:
        self._algorithm, self._values, self._staging = algorithm, values, staging
        self.feedback, self.workspace = feedback, workspace
        self._log: list[str] = []
        self._warnings: list[str] = []
        self._percent = 0
        self.progress = Progress(self._show, feedback.isCanceled, self._note, self._warn)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def get(self, name: str, otherwise: Any = None) -> Any:
        return self._values.get(name, otherwise)

    def _show(self, fraction: float) -> None:
        if int(100 * fraction) > self._percent:
            self._percent = int(100 * fraction)
            self.feedback.setProgress(self._percent)

    def _note(self, text: str) -> None:
        self._log.append(text)
        self.feedback.pushInfo(text)

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)
            self.feedback.pushWarning(text)

    def settings(self) -> list[tuple[str, str, str]]:
        """The label, name and value of each parameter that is set."""
        rows = [(name, _described(value)) for name, value in self._values.items()]
        label = self._algorithm.parameterDefinition
        return [(label(name).description(), name, value) for name, value in rows if value]

    def provenance(self) -> dict[str, str]:
        parameters = {name: value for _, name, value in self.settings()}
        return {
            ALGORITHM_KEY: self._algorithm.ID,
            "TELECONNECT_VERSION": settings.version(),
            "TELECONNECT_PARAMETERS": json.dumps(parameters, ensure_ascii=False),
        }

    def protect(self, files: Sequence[str]) -> None:
        """Keep outputs off files that no parameter names, such as those in a folder."""
        self._staging.protect(part for file in files for part in made_of(file, "", listed=True))

    def adopt(self, stack: Stack, months: bool = True) -> Stack:
        """Date a stack and cut it to the period, with any base period."""
        self.protect(stack.files)
        stack = dated(stack, self.get("FIRST_DATE", ""), self.get("STEP", "month"), self.progress)
        period = (
            self.get("START", ""),
            self.get("END", ""),
            self.get("MONTHS", "") if months else "",
        )
        chosen = stack.timeline.select(*period)
        base = (self.get("BASE_START", ""), self.get("BASE_END", ""))
        if any(base):
            chosen |= stack.timeline.select(*base, period[2], "BASE_")
        return stack.take(chosen)

    def stack(self, source: RasterSource, months: bool = True) -> Stack:
        return self.adopt(open_raster(source), months)

    def index(
        self, source: TableSource, fields: Sequence[str] = (), dated: bool = True
    ) -> IndexTable:
        table = read_table(source, self.get("MISSING", ""), dated, self.progress).pick(fields)
        self.progress.log(f"{source.name}: {table.trimmed().timeline.describe()}.")
        return table

    @contextmanager
    def report(self, subject: str, start: float = 0.9) -> Iterator[Page]:
        from ...reports.page import About, Page

        while not _DRAWING.acquire(timeout=0.2):
            self.progress.check()
        try:
            page = Page(self.progress.part(start, 1))
            yield page
        finally:
            _DRAWING.release()
        algorithm = self._algorithm
        about = About(
            f"{algorithm.TITLE}: {subject}",
            settings.version(),
            algorithm.METHOD or algorithm.SUMMARY,
            algorithm.CITATION,
            self.settings(),
            self._log,
            self._warnings,
        )
        Path(self.outputs.file("REPORT")).write_text(page.html(about), "utf-8", "replace")

    def atlas(self, grid: Grid, cells: np.ndarray, pacific: bool = False) -> Atlas:
        from ...reports.atlas import Atlas

        return Atlas(grid, cells, outlines.coastlines(settings.world_map(), grid), pacific)


def _described(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_described, value[:50])) + (", …" if len(value) > 50 else "")
    if isinstance(value, (RasterSource, TableSource, Shapes)):
        return value.name
    if isinstance(value, (Box, Place)):
        return ", ".join(f"{number:.10g}" for number in value[:-1])
    if isinstance(value, bool):
        return "yes" if value else "no"
    if (
        isinstance(value, str) and Path(value).is_absolute()
    ):  # reports are shared; folders are private
        return Path(value).name
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
