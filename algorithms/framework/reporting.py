"""Writing a run's report. matplotlib is imported only once something is to be drawn."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.runtime.progress import Progress
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import borders, coastlines, graticule
from ...gis.read.area import AREA_LINE
from ...results.description import Description
from ...results.facts import facts_of
from . import settings
from .job import Job
from .outputs import Outputs
from .shared import Common

if TYPE_CHECKING:
    from ...reports.atlas import Atlas
    from ...reports.page import About, Page

_DRAWING_LOCK = threading.Lock()  # matplotlib shares fonts and parsers between threads
_SECONDS_BETWEEN_CHECKS = 0.2  # for a cancel, while another run is drawing
_OUTPUTS: ContextVar[Outputs] = ContextVar("outputs")  # of the run that is drawing


@contextmanager
def sole_use_of_matplotlib(progress: Progress) -> Iterator[None]:
    """Wait until no other thread is drawing, and keep the others waiting."""
    while not _DRAWING_LOCK.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
        progress.check()
    try:
        yield
    finally:
        _DRAWING_LOCK.release()


@contextmanager
def drawing(job: Job) -> Iterator[None]:
    """Give this run the sole use of matplotlib, and its maps the colours of its stacks."""
    with sole_use_of_matplotlib(job.progress):
        token = _OUTPUTS.set(job.outputs)
        try:
            yield
        finally:
            _OUTPUTS.reset(token)


@contextmanager
def report(
    job: Job,
    subject: str,
    start: float,
    unused: Sequence[str] = (),
) -> Iterator[Page]:
    """Yield a page to fill, and then write it to REPORT with the run's method, settings and log.

    subject: what was analysed, for the title.
    start: where the progress bar stands, from 0 to 1. The report takes it to the end.
    unused: parts of the algorithm's explanation that do not hold for this run.
    """
    from ...reports.page import Page

    with drawing(job):
        page = Page(job.progress.part(start, 1), job.outputs.subjects.of)
        yield page
    about = _about_run(job, subject, unused, job.outputs.main_description())
    page.write(job.outputs.file(Common.REPORT), about)


def _dates_used_lines(description: Description) -> list[str]:
    lines = [
        f"The results use {dates.count:,} dates, from {dates.first} to {dates.last}."
        for dates in description.dates
    ]
    if description.band_dates:
        lines.append("Some of the series have only a part of those dates.")
    return lines


def _about_run(job: Job, subject: str, unused: Sequence[str], result: Description) -> About:
    from ...reports.page import About

    record = job.record
    algorithm = record.algorithm
    method = algorithm.EXPLANATION or algorithm.PURPOSE
    for text in unused:
        method = method.replace(f" {text}", "")
    area_lines = [line for line in dict.fromkeys(record.lines) if line.startswith(AREA_LINE)]
    other_lines = [line for line in record.lines if line not in area_lines]
    warnings = map(record.with_labels, record.warnings)
    return About(
        title=job.outputs.subjects.titled(f"{algorithm.TITLE}: {subject}"),
        version=settings.version(),
        method=method,
        citation=algorithm.CITATION,
        parameters=record.settings,
        log=[*other_lines, *_dates_used_lines(result)],
        warnings=[text for text in warnings if text not in result.warnings],
        with_labels=record.with_labels,
        areas=area_lines,
        facts=facts_of(result),
    )


def atlas(
    grid: Grid, cells: np.ndarray, pacific: bool = False, with_borders: bool = False
) -> Atlas:
    """Return what draws a report's maps of these cells, with coasts and a graticule.

    Call it within `report`, so that the maps take the colours of what the run's stack on this grid
    is of, such as rain, and show the cells that had data and were left out.
    """
    from ...reports.result_atlas import ResultAtlas

    world_map = settings.world_map()
    options: dict[str, Any] = {"lines": graticule(grid)}
    if with_borders:
        options["borders"] = borders(world_map, grid)
    left_out = np.empty(0, int)
    outputs = _OUTPUTS.get(None)
    if outputs:
        options["meaning"] = outputs.subjects.meaning(grid)
        left_out = np.setdiff1d(np.flatnonzero(outputs.tracing.cells_with_data(grid)), cells)
    return ResultAtlas(grid, cells, left_out, coastlines(world_map, grid), pacific, **options)
