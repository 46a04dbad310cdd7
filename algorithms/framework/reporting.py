"""Writing a run's report. matplotlib is imported only here, and only when a report is wanted."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import coastlines
from . import settings
from .job import Job
from .shared import One

if TYPE_CHECKING:
    from ...reports.atlas import Atlas
    from ...reports.page import Page

_DRAWING = threading.Lock()  # matplotlib shares fonts and parsers between threads


@contextmanager
def report(job: Job, subject: str, start: float) -> Iterator[Page]:
    """A page to fill, which takes the progress bar from `start` on."""
    from ...reports.page import About, Page

    while not _DRAWING.acquire(timeout=0.2):
        job.progress.check()
    try:
        yield (page := Page(job.progress.part(start, 1)))
    finally:
        _DRAWING.release()
    record, algorithm = job.record, job.record.algorithm
    texts = settings.version(), algorithm.EXPLANATION or algorithm.PURPOSE, algorithm.CITATION
    about = About(
        f"{algorithm.TITLE}: {subject}", *texts, record.settings, record.lines, record.warnings
    )
    Path(job.outputs.file(One.REPORT)).write_text(page.html(about), "utf-8", "replace")


def atlas(grid: Grid, cells: np.ndarray, pacific: bool = False) -> Atlas:
    from ...reports.atlas import Atlas

    return Atlas(grid, cells, coastlines(settings.world_map(), grid), pacific)
