"""Raster outputs: from whole maps, from blocks, or from a statistic of each cell."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from ...core.field import Field
from ...core.runtime.blocks import Block, RawBlock, chunk_slices
from ...core.runtime.held import HeldMaps
from ...core.stats.multiple_testing import benjamini_hochberg
from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import class_polygons
from ...gis.read.own_format import LOOK_KEY, MEANING_KEY, TITLE_KEY, WORDING_KEY
from ...gis.read.stack import Stack
from ...gis.write.writer import RasterPlan, RasterWriter
from ...results import looks
from ...results.looks import Style
from ...results.wording import Wording
from . import styles
from .features import Features, geometry_of
from .job import Job
from .leftovers import STIPPLE_SUFFIX
from .parameters import Output

Piece = tuple[np.ndarray, Mapping[str, np.ndarray]]  # rising cells; (bands, cells) by measure
_MOST_STIPPLED = 100
_SINGLE = (1e-29, 1e29)  # float32's range, less a margin for the blocks that follow the first


@dataclass(frozen=True)
class Raster:
    """What an output holds and how it looks. `bands` are names, or the dates of a stack.

    The bands take several styles in turn. `meaning` is that of the stack, unless it is given.
    Greater `height` lies on top. `measure` is the statistic's map that it shows, by default its
    own name in lower case, and `finish` changes each of those maps once it is whole.
    In `cell_maps`, `scaled_by` may give for each style the bands, from 0, that set its steps.
    """

    title: str
    style: Style | Sequence[Style]
    bands: Sequence[str] | Timeline
    units: str = ""
    dtype: type = np.float32
    height: int = 1
    metadata: Mapping[str, str] = field(default_factory=dict)
    measure: str = ""
    meaning: str | None = None
    finish: Callable[[np.ndarray], np.ndarray] | None = None
    wording: Wording = field(default_factory=Wording)
    scaled_by: Sequence[Sequence[int]] = ()


def test_maps(subject: str, bands: Sequence[str], rate: float) -> tuple[Raster, Raster]:
    """The map of a statistic's `p_value`, and that of its discoveries at a false discovery rate."""
    chance = Raster(f"p {subject}", looks.P_VALUES, bands)
    passing = Raster(f"Significance {subject}", looks.SIGNIFICANCE, bands, "", np.int16, 2)
    return chance, replace(
        passing, measure="p_value", finish=partial(benjamini_hochberg, rate=rate)
    )


@contextmanager
def _writer(
    job: Job,
    output: Output,
    raster: Raster,
    grid: Grid,
    share: float = 1,
    held: HeldMaps | None = None,
) -> Iterator[RasterWriter]:
    out = job.outputs
    if not isinstance(raster.bands, Timeline):
        out.trace(output, grid)
    meaning = out.subjects.meaning(grid) if raster.meaning is None else raster.meaning
    own = {TITLE_KEY: out.subjects.titled(raster.title), MEANING_KEY: meaning, **raster.metadata}
    own[WORDING_KEY] = raster.wording.as_text()
    metadata = {key: text for key, text in {**out.metadata_of(output), **own}.items() if text}
    plan = RasterPlan(grid, raster.bands, raster.dtype, raster.units, metadata, share)
    with RasterWriter(out.file(output), plan, job.progress) as writer:
        yield writer
        wanted = [raster.style] if callable(raster.style) else raster.style
        samples = [writer.finish()] * len(wanted)
        if held is not None and raster.scaled_by:
            samples = [
                np.concatenate([held.band(raster.measure, band) for band in bands])
                for bands in raster.scaled_by
            ]
        found = [style(sample, meaning) for style, sample in zip(wanted, samples)]
        writer.annotate(LOOK_KEY, looks.as_text(found))
    qml = styles.raster_qml(styles.raster_renderer(found[0], raster.units), plan.timeline)
    out.present(output, raster.title, qml, raster.height)


def _stipple(
    job: Job,
    output: Output,
    raster: Raster,
    grid: Grid,
    flags: Iterable[np.ndarray],
    cells: np.ndarray,
) -> None:
    """Dots over the significant cells. A raster's style cannot draw those, so they are polygons."""
    if (dots := job.outputs.overlay(output, STIPPLE_SUFFIX)) is None:
        return
    names, shapes = list(raster.bands)[:_MOST_STIPPLED], []  # type: ignore[arg-type]
    for _, passed in zip(job.progress.still().each(names), flags):
        chosen = np.zeros(grid.size, np.int32)
        chosen[cells[passed == 1]] = 1
        shapes.append(geometry_of(class_polygons(grid, chosen, 1)[0]))
    table = Features({"band": np.arange(1, len(names) + 1)}, shapes, "MultiPolygon", grid.crs)
    qml = styles.vector_qml(styles.stipple_renderer(names), job.outputs.run)
    job.outputs.table(
        dots, table, raster.title.replace("Significance", "Significant cells", 1), qml
    )


def maps(
    job: Job,
    output: Output,
    raster: Raster,
    grid: Grid,
    values: Iterable[np.ndarray],
    cells: np.ndarray | None = None,
) -> None:
    """A map for each band, with a value for every cell of the grid or for each of `cells`."""
    if job.outputs.wants(output):
        with _writer(job, output, raster, grid) as writer:
            writer.write_maps(values, cells)


def blocks(
    job: Job, output: Output, raster: Raster, grid: Grid, values: Iterable[RawBlock]
) -> None:
    pieces = ((cells, {output.name.lower(): block}) for cells, block in values)
    _stream(job, {output: raster}, grid, pieces)


def stack(job: Job, output: Output, own: Stack, values: Iterable[RawBlock]) -> None:
    """A stack's own `values`."""
    job.progress.log(f"{own.name}: {own.timeline.describe()}; {own.grid.describe()}.")
    raster = Raster(own.name, looks.sequential(), own.timeline, own.units, own.reader.dtype)
    blocks(job, output, raster, own.grid, values)


def cell_maps(
    job: Job,
    source: Field,
    statistic: Callable[[Block], Mapping[str, np.ndarray]],
    table: Mapping[Output, Raster],
    keep: Sequence[str] = (),
) -> HeldMaps:
    """Write a `table` of outputs from one pass of a function that gives a block's named maps.

    The measures in `keep` are held for the report.
    """
    named = [len(one.bands) for one in table.values() if not isinstance(one.bands, Timeline)]

    def pieces(block: Block) -> Iterator[Piece]:
        for span in chunk_slices(len(block.cells), max(named, default=1)):
            job.progress.check()
            yield block.cells[span], statistic(block.columns(span))

    return _stream(job, table, source.grid, chain.from_iterable(source.map(pieces)), keep)


def _stream(
    job: Job,
    table: Mapping[Output, Raster],
    grid: Grid,
    pieces: Iterator[Piece],
    keep: Sequence[str] = (),
) -> HeldMaps:
    """Earlier outputs lie on top."""
    wanted = {
        output: replace(one, measure=one.measure or output.name.lower())
        for output, one in table.items()
        if job.outputs.wants(output)
    }
    whole = (one.measure for one in wanted.values() if one.finish or one.scaled_by)
    held = HeldMaps(job.workspace, {*keep, *whole})
    if not wanted and not keep:
        return held
    _require_rows(job, wanted.values(), grid)
    first = [next(pieces)]
    for place, (output, one) in enumerate(wanted.items()):
        if not one.finish:
            dtype = _precision(one.dtype, first[0][1][one.measure])
            wanted[output] = replace(one, dtype=dtype, height=-place)
    count = _require_rows(job, wanted.values(), grid)  # again, as some may have doubled
    with ExitStack() as files:
        writers = {
            output: files.enter_context(
                _writer(job, output, one, grid, len(one.bands) / count, held)
            )
            for output, one in wanted.items()
        }
        for own, found in chain((first.pop() for _ in range(1)), pieces):
            held.add(own, found)
            for output, one in wanted.items():
                if not one.finish:
                    writers[output].add_block(own, found[one.measure])
        for output, one in wanted.items():
            if one.finish:
                writers[output].write_maps(map(one.finish, held.maps(one.measure)), held.cells)
    for output, one in wanted.items():
        if one.finish and one.style is looks.SIGNIFICANCE:
            _stipple(job, output, one, grid, map(one.finish, held.maps(one.measure)), held.cells)
    return held


def _require_rows(job: Job, rasters: Iterable[Raster], grid: Grid) -> int:
    """The writer holds a row of every band, and a reader up to two. Gives the number of bands."""
    sizes = [max(np.dtype(one.dtype).itemsize, 4) for one in rasters for _ in range(len(one.bands))]
    what = f"writing {len(sizes):,} bands of {grid.columns:,} columns"
    needed = int(3.5 * sum(sizes)) * grid.columns
    job.workspace.require(needed, what, "ask for fewer dates, series or outputs")
    return len(sizes)


def _precision(dtype: type, values: np.ndarray) -> type:
    size = float(np.fmax.reduce(np.abs(values), axis=None, initial=0))
    return dtype if size == 0 or _SINGLE[0] < size < _SINGLE[1] else np.float64
