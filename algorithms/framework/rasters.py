"""Raster outputs: from whole maps, from blocks, or from a statistic of each cell."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from ...core.errors import listing
from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.runtime.blocks import Block, RawBlock, chunk_slices
from ...core.runtime.stored_maps import StoredMaps
from ...core.stats.multiple_testing import benjamini_hochberg
from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...gis.read.stack import Stack
from ...gis.write.writer import RasterPlan, RasterWriter
from ...results import looks, stored
from ...results.cell_status import CellTest
from ...results.declaration import BlockStatistic, CellMap
from ...results.declared import significance
from ...results.description import ChanceTest, Description
from ...results.looks import Look, Style
from .assessment import NOTHING_SIGNIFICANT
from .job import Job
from .parameters import Output, raster_output

Piece = tuple[np.ndarray, Mapping[str, np.ndarray]]  # rising cells; named maps, (bands, cells)
# float32's range, less a margin for the blocks that follow the first.
_LEAST_IN_FLOAT32 = 1e-29
_MOST_IN_FLOAT32 = 1e29
_ROW_COPIES = 3.5  # the writer holds a row of every band, and a reader up to two


@dataclass(frozen=True)
class Raster:
    """What an output holds and how it looks.

    style: one, or several that the bands take in turn.
    bands: their names, or the dates of a stack.
    height: a greater one lies on top.
    metadata: further items for its file.
    meaning: what it is of. By default, what the run's stack on its grid is of.
    description: what only its algorithm can say of it. Its title, units, meaning and looks come
        from the fields here, and the run adds the rest.

    The others are for `cell_maps`:
    map_name: which of the statistic's maps it shows. By default, the output's name in lower case.
    finish: changes each band once that is whole.
    scaled_by: for each style, the bands (from 0) that set its steps. By default, all.
    """

    title: str
    style: Style | Sequence[Style]
    bands: Sequence[str] | Timeline
    units: str = ""
    dtype: type = np.float32
    height: int = 1
    metadata: Mapping[str, str] = field(default_factory=dict)
    meaning: str | None = None
    description: Description = field(default_factory=Description)
    map_name: str = ""
    finish: Callable[[np.ndarray], np.ndarray] | None = None
    scaled_by: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, cell_map: CellMap, subject: str, bands: Sequence[str], units: str = "") -> Raster:
        """The raster of a declared map; see `CellMap.describe`."""
        description = cell_map.describe(subject, units)
        return cls(
            description.title, cell_map.style, bands, description.units, description=description
        )

    @property
    def band_names(self) -> Sequence[str]:
        """The names of its bands, which for a stack are its dates."""
        return self.bands.labels if isinstance(self.bands, Timeline) else self.bands

    def described(self, change: Callable[[Description], Description]) -> Raster:
        """The same raster, with a change to its description."""
        return replace(self, description=change(self.description))


def output_of(cell_map: CellMap) -> Output:
    """The output parameter of a declared map."""
    return raster_output(cell_map.label, cell_map.help, cell_map.by_default)


def test_maps(
    job: Job,
    test: ChanceTest,
    outputs: tuple[Output, Output],
    subject: str,
    bands: Sequence[str],
) -> dict[Output, Raster]:
    """Declare the run's `test`, and give the rasters of its two `outputs` for `cell_maps`.

    The first shows the statistic's map `p_value`. The second shows the cells that pass at the
    test's level, as a false discovery rate. Both are stored with the run's other maps, whether or
    not these outputs are to be written.
    """
    p_output, significance_output = outputs
    job.outputs.declare_test(test, p_output, significance_output)
    significant_cells = replace(
        Raster.of(significance.SIGNIFICANT, subject, bands),
        dtype=np.int16,
        height=2,
        map_name=significance.P_VALUE.name,
        finish=partial(benjamini_hochberg, rate=test.level),
    )
    return {
        p_output: Raster.of(significance.P_VALUE, subject, bands),
        significance_output: significant_cells,
    }


def paired_with_index(
    job: Job, table: Mapping[Output, Raster], index: IndexTable, lags: Sequence[int]
) -> dict[Output, Raster]:
    """Rasters with a band for each series, described with the lags and dates of those.

    index: on the stack's dates. lags: one for each series, or one for all.
    """
    by_season = bool(job.values.get("SEASON"))
    return {
        output: replace(raster, description=raster.description.paired_with(index, lags, by_season))
        for output, raster in table.items()
    }


def description_of(
    job: Job, output: Output, raster: Raster, grid: Grid, whole_maps: StoredMaps
) -> Description:
    """The description of a map from `cell_maps`, whether or not its output was to be written."""
    if job.outputs.wants(output):
        return job.outputs.description_of(output)
    first_band = whole_maps.band(raster.map_name, 0)
    declared = _declared(job, raster, grid, first_band[~np.isnan(first_band)], whole_maps)
    return job.outputs.describe_unwritten(declared, grid, output.name)


def maps(
    job: Job,
    output: Output,
    raster: Raster,
    grid: Grid,
    values: Iterable[np.ndarray],
    cells: np.ndarray | None = None,
) -> None:
    """Write a map for each band, with a value for every cell of the grid or for each of `cells`."""
    _offer(job, output, raster, grid)
    if job.outputs.wants(output):
        with _writer(job, output, raster, grid) as writer:
            writer.write_maps(values, cells)


def blocks(
    job: Job, output: Output, raster: Raster, grid: Grid, values: Iterable[RawBlock]
) -> None:
    """Write all bands at once, a block of cells at a time."""
    pieces = ((cells, {output.name.lower(): block}) for cells, block in values)
    _stream(job, {output: raster}, grid, pieces)


def stack(job: Job, output: Output, source: Stack, values: Iterable[RawBlock]) -> None:
    """Write a stack's own `values`, with its name, dates and units."""
    job.progress.log(f"{source.name}: {source.timeline.describe()}; {source.grid.describe()}.")
    title = job.outputs.subjects.of(source)
    raster = Raster(title, looks.sequential(), source.timeline, source.units, source.reader.dtype)
    blocks(job, output, raster, source.grid, values)


def cell_maps(
    job: Job,
    source: Field,
    statistic: BlockStatistic,
    table: Mapping[Output, Raster],
    keep: Sequence[str] = (),
    review: Callable[[StoredMaps], None] | None = None,
) -> StoredMaps:
    """Write a `table` of outputs from one pass of a function that gives a block's named maps.

    The maps that `keep` names are given back, as for a report. Earlier outputs lie on top.
    `review` gets those maps before the outputs are described, so that its warnings are stored.
    """
    band_counts = [
        len(raster.bands) for raster in table.values() if not isinstance(raster.bands, Timeline)
    ]
    most_bands = max(band_counts, default=1)
    if any(map(_is_of_test, table.values())):
        most_bands *= 2  # a test holds as many arrays again

    def pieces(block: Block) -> Iterator[Piece]:
        for span in chunk_slices(len(block.cells), most_bands):
            job.progress.check()
            yield block.cells[span], statistic(block.columns(span))

    all_pieces = chain.from_iterable(source.map(pieces))
    return _stream(job, table, source.grid, all_pieces, keep, review)


def _offer(job: Job, output: Output, raster: Raster, grid: Grid) -> None:
    """Note what a raster is, for a report that is written without it."""
    job.outputs.offer(output, _titled(raster), grid)


def _titled(raster: Raster) -> Description:
    """A raster's description with its title and units, and for a stack with its own dates."""
    description = replace(raster.description, title=raster.title, units=raster.units)
    if isinstance(raster.bands, Timeline) and not description.dates:
        return description.on_dates(raster.bands)
    return description


@contextmanager
def _writer(
    job: Job,
    output: Output,
    raster: Raster,
    grid: Grid,
    buffer_share: float = 1,
    whole_maps: StoredMaps | None = None,
) -> Iterator[RasterWriter]:
    """A writer for an output's values. After the last, the raster is described and named."""
    outputs = job.outputs
    if not isinstance(raster.bands, Timeline):
        outputs.trace(output, grid)
    metadata = {**outputs.metadata_of(output), **raster.metadata}
    plan = RasterPlan(grid, raster.bands, raster.dtype, raster.units, metadata, buffer_share)
    with RasterWriter(outputs.file(output), plan, job.progress) as writer:
        yield writer
        declared = _declared(job, raster, grid, writer.finish(), whole_maps)
        description = outputs.describe(output, declared, grid, plan.timeline)
        for key, text in stored.as_metadata(description).items():
            writer.annotate(key, text)
        if writer.value_counts is not None:
            outputs.note_cells(output, grid, raster.band_names, writer.value_counts)
    outputs.present(output, raster.title, "", raster.height)


def _declared(
    job: Job, raster: Raster, grid: Grid, sample: np.ndarray, whole_maps: StoredMaps | None
) -> Description:
    """All that an algorithm says of a raster, given a `sample` of its values."""
    meaning = job.outputs.subjects.meaning(grid) if raster.meaning is None else raster.meaning
    band_looks = _looks(raster, sample, meaning, whole_maps)
    return replace(_titled(raster), meaning=meaning, looks=band_looks)


def _looks(
    raster: Raster, sample: np.ndarray, meaning: str, whole_maps: StoredMaps | None
) -> list[Look]:
    """The look that each style gives, from a `sample` of all bands or from those that scale it."""
    band_styles = [raster.style] if callable(raster.style) else raster.style
    if whole_maps is None or not raster.scaled_by:
        return [style(sample, meaning) for style in band_styles]
    band_looks = []
    for style, bands in zip(band_styles, raster.scaled_by):
        values = np.concatenate([whole_maps.band(raster.map_name, band) for band in bands])
        band_looks.append(style(values, meaning))
    return band_looks


def _stream(
    job: Job,
    table: Mapping[Output, Raster],
    grid: Grid,
    pieces: Iterator[Piece],
    keep: Sequence[str] = (),
    review: Callable[[StoredMaps], None] | None = None,
) -> StoredMaps:
    """Write the outputs of a `table` side by side, from the `pieces` of their maps."""
    for output, raster in table.items():
        _offer(job, output, raster, grid)
    rasters = {
        output: replace(raster, map_name=raster.map_name or output.name.lower())
        for output, raster in table.items()
        if job.outputs.wants(output)
    }
    needed_whole = [
        raster.map_name for raster in rasters.values() if raster.finish or raster.scaled_by
    ]
    tested = next((raster for raster in table.values() if _is_of_test(raster)), None)
    has_map = any(not isinstance(raster.bands, Timeline) for raster in rasters.values())
    if tested and has_map:
        needed_whole.append(tested.map_name)
    stored_names = {*keep, *needed_whole}
    whole_maps = StoredMaps(job.workspace, stored_names)
    if not rasters and not keep:
        return whole_maps
    _require_rows(job, rasters.values(), grid)
    # In a list, from which it is popped, so that nothing holds it while the others are written.
    first_piece = [next(pieces)]
    rasters = _with_precision_and_height(rasters, first_piece[0][1])
    band_count = _require_rows(job, rasters.values(), grid)  # again, as some may have doubled
    with ExitStack() as open_files:
        writers = {}
        for output, raster in rasters.items():
            buffer_share = len(raster.bands) / band_count
            writer = _writer(job, output, raster, grid, buffer_share, whole_maps)
            writers[output] = open_files.enter_context(writer)
        for cells, named_maps in chain(_popped(first_piece), pieces):
            whole_maps.add(cells, named_maps)
            for output, raster in rasters.items():
                if not raster.finish:
                    writers[output].add_block(cells, named_maps[raster.map_name])
        if tested and tested.finish and tested.map_name in stored_names:
            p_of_band = partial(whole_maps.band, tested.map_name)
            test = CellTest(tested.band_names, whole_maps.cells, p_of_band, tested.finish)
            job.outputs.assessment.add_cell_test(test)
            job.outputs.assessment.caution(_chance_warning(test, tested.description))
        if review:
            review(whole_maps)
        for output, raster in rasters.items():
            if raster.finish:
                bands = map(raster.finish, whole_maps.maps(raster.map_name))
                writers[output].write_maps(bands, whole_maps.cells)
    return whole_maps


def _chance_warning(test: CellTest, description: Description) -> str:
    """Name the bands that were tested and have no significant cell, if there are any."""
    labels = description.pairing.labels
    names = []
    for band, name in enumerate(test.bands):
        verdicts = test.verdicts(test.p(band))
        if (verdicts == 0).any() and not (verdicts == 1).any():
            caption, _, _ = description.caption(band).partition(",")  # the rest is detail
            names.append(caption or labels.get(name, name))
    if not names:
        return ""
    if len(names) == len(test.bands) and not labels:
        return NOTHING_SIGNIFICANT
    return f"No cell is significant for {listing(names)}: such a map may be chance."


def _is_of_test(raster: Raster) -> bool:
    """Whether it is the map of significant cells from `test_maps`."""
    return raster.finish is not None and raster.map_name == significance.P_VALUE.name


def _popped(pieces: list[Piece]) -> Iterator[Piece]:
    while pieces:
        yield pieces.pop()


def _with_precision_and_height(
    rasters: Mapping[Output, Raster], first_maps: Mapping[str, np.ndarray]
) -> dict[Output, Raster]:
    """In float64 where float32 cannot hold the first block, and with earlier outputs on top."""
    adjusted = dict(rasters)
    for position, (output, raster) in enumerate(rasters.items()):
        if raster.finish:
            continue
        largest = float(np.fmax.reduce(np.abs(first_maps[raster.map_name]), axis=None, initial=0))
        fits = largest == 0 or _LEAST_IN_FLOAT32 < largest < _MOST_IN_FLOAT32
        dtype = raster.dtype if fits else np.float64
        adjusted[output] = replace(raster, dtype=dtype, height=-position)
    return adjusted


def _require_rows(job: Job, rasters: Iterable[Raster], grid: Grid) -> int:
    """Refuse rasters of which the budget cannot hold a row. Gives their number of bands."""
    band_count = 0
    bytes_per_cell = 0
    for raster in rasters:
        value_bytes = max(np.dtype(raster.dtype).itemsize, 4)  # integers wait as float32
        band_count += len(raster.bands)
        bytes_per_cell += len(raster.bands) * value_bytes
    job.workspace.require(
        int(_ROW_COPIES * bytes_per_cell) * grid.columns,
        f"writing {band_count:,} bands of {grid.columns:,} columns",
        "ask for fewer dates, series or outputs",
    )
    return band_count
