"""Writing a run's report. matplotlib is imported only here, and only when a report is wanted."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

import numpy as np

from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import coastlines, graticule
from ...gis.read.area import AREA_LINE
from . import settings
from .job import Job
from .shared import Common
from .subjects import Subjects

if TYPE_CHECKING:
    from ...reports.atlas import Atlas
    from ...reports.page import Page

_DRAWING = threading.Lock()  # matplotlib shares fonts and parsers between threads
_SUBJECTS: ContextVar[Subjects] = ContextVar("subjects")


@contextmanager
def drawing(job: Job) -> Iterator[None]:
    """The sole use of matplotlib, for this run."""
    while not _DRAWING.acquire(timeout=0.2):
        job.progress.check()
    token = _SUBJECTS.set(job.outputs.subjects)
    try:
        yield
    finally:
        _SUBJECTS.reset(token)
        _DRAWING.release()


@contextmanager
def report(job: Job, subject: str, start: float, unused: Sequence[str] = ()) -> Iterator[Page]:
    """A page to fill, which takes the progress bar from `start` on.

    unused: parts of the algorithm's explanation that do not hold for this run.
    """
    from ...reports.page import About, Page

    with drawing(job):
        yield (page := Page(job.progress.part(start, 1)))
    record, algorithm = job.record, job.record.algorithm
    method = algorithm.EXPLANATION or algorithm.PURPOSE
    for text in unused:
        method = method.replace(f" {text}", "")
    texts = settings.version(), method, algorithm.CITATION
    title = job.outputs.subjects.titled(f"{algorithm.TITLE}: {subject}")
    areas = [line for line in dict.fromkeys(record.lines) if line.startswith(AREA_LINE)]
    log = [line for line in record.lines if line not in areas]
    about = About(title, *texts, record.settings, log, record.warnings, areas)
    page.write(job.outputs.file(Common.REPORT), about)


def atlas(grid: Grid, cells: np.ndarray, pacific: bool = False) -> Atlas:
    """Within `report`, its maps take the colours of what the run's stack on this grid is of."""
    from ...reports.atlas import Atlas

    subjects, coast = _SUBJECTS.get(None), coastlines(settings.world_map(), grid)
    meaning = subjects.meaning(grid) if subjects else ""
    return Atlas(grid, cells, coast, pacific, meaning=meaning, lines=graticule(grid))
