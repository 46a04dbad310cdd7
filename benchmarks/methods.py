"""The methods on arrays in memory, beside their peers. Our times start from the array."""

from __future__ import annotations

import glob
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from measuring import (
    DATA,
    against_limit,
    against_peer,
    agree,
    best_time,
    field,
    red_series,
    row,
    seconds,
    section,
    timed,
)

from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.field import ArraySource
from teleconnect.core.methods.eomsap.fields import PackedField, mine_fields
from teleconnect.core.methods.eomsap.levels import quantize
from teleconnect.core.methods.eomsap.miner import Thresholds
from teleconnect.core.methods.eomsap.table import mine_table
from teleconnect.core.methods.som.embedding import Embedding
from teleconnect.core.methods.som.maps import CorrelationMaps
from teleconnect.core.methods.som.organise import SomSettings, organise, train
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.blocks import array_blocks
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results.exploring import ReadyStack


def anomalies(values: np.ndarray) -> np.ndarray:
    """Return the departures from each month's mean, (dates, cells that vary), in float32."""
    x = values.reshape(len(values), -1).astype(float)
    for month in range(12):
        x[month::12] -= x[month::12].mean(axis=0)
    return np.ascontiguousarray(x[:, x.std(axis=0) > 0], np.float32)


def public_field(file: str, *shape: int) -> tuple[np.ndarray, str]:
    """Return a public field and its name, or without the test data a synthetic one of its shape."""
    if not (DATA / file).exists():
        return field(*shape), "synthetic"
    stack = open_raster(RasterSource(str(DATA / file), file))
    return stack.maps(np.arange(len(stack.timeline))), Path(file).stem


def bench_sata(folder: Path, tensorflow: str) -> None:
    """Time SATA, beside one matrix product and the paper's training in Keras."""
    x = anomalies(field(432, 150, 240))
    x /= x.std(axis=0)
    work = "SATA, 10 components and loadings, 432 × 36,000"
    ours = best_time(lambda: sata(Series.from_array(x)))
    against_limit(work, ours, "one product X Xᵀ", best_time(lambda: x @ x.T), 10)

    np.save(folder / "x.npy", x)
    script = str(Path(__file__).with_name("keras_peer.py"))
    command = [tensorflow, "-I", script, folder / "x.npy", folder / "keras.npz"]
    subprocess.run(command, check=True, capture_output=True)
    keras = np.load(folder / "keras.npz")
    exact = eof(Series.from_array(x), 1).components[:, 0]
    correlation = np.corrcoef(keras["hidden"], exact)[0, 1]
    agree("Keras", abs(correlation), 1, 0.01)
    against_peer(work, ours, "Keras, one component times ten", 10 * float(keras["seconds"]), 2500)
    _with_reference_blas(folder / "x.npy")


# Prints the seconds for SATA, those for one product, and 1 if OpenBLAS was loaded after all.
_REFERENCE = """
import sys, time, numpy, headless
headless.register()
from teleconnect.core import sata, series
x = numpy.load(sys.argv[1])
sata.sata(series.Series.from_array(x[:, :500]))
for work in (lambda: sata.sata(series.Series.from_array(x)), lambda: x @ x.T):
    start = time.perf_counter(); work(); print(time.perf_counter() - start)
print(int("openblas" in open("/proc/self/maps").read()))
"""


def _with_reference_blas(array: Path) -> None:
    """Time SATA in Debian's Python, without an optimised BLAS."""
    folders = glob.glob("/usr/lib/*/blas") + glob.glob("/usr/lib/*/lapack")
    environment = {
        "LD_LIBRARY_PATH": ":".join(folders),
        "PYTHONPATH": os.path.dirname(sys.modules["headless"].__file__),
    }
    completed = subprocess.run(
        ["/usr/bin/env", "/usr/bin/python3", "-Bc", _REFERENCE, array],
        env=environment,
        capture_output=True,
        text=True,
    )
    work = "The same on Debian's numpy and scipy, with reference BLAS only"
    printed = completed.stdout.split()
    if completed.returncode or int(printed[2]):
        row(work, "not measured", "needs Debian's python3-scipy, libblas3 and liblapack3", "")
        return
    ours, product = map(float, printed[:2])
    row(work, seconds(ours), f"one product X Xᵀ: {seconds(product)}", f"{ours / product:.1f} ×")


def bench_eof() -> None:
    """Time ten EOFs, beside xeofs and eofs."""
    import xarray
    from eofs.standard import Eof
    from xeofs.single import EOF

    x = anomalies(field(432, 150, 240))
    work = "10 EOFs, 432 × 36,000"
    ours, result = timed(lambda: eof(Series.from_array(x)))
    labelled = xarray.DataArray(x, {"time": np.arange(432), "cell": np.arange(x.shape[1])})

    def with_xeofs() -> np.ndarray:
        return EOF(n_modes=10).fit(labelled, "time").explained_variance_ratio().values

    def with_eofs() -> np.ndarray:
        return Eof(x).varianceFraction(10)

    for name, solve, least in (("xeofs", with_xeofs, 8), ("eofs", with_eofs, 0)):
        peer, shares = timed(solve, 3)
        agree(name, result.variance_percent, 100 * shares, 0.01)
        against_peer(work, ours, name, peer, least)


def bench_eot() -> None:
    """Time one EOT mode, beside the correlation of every cell with every other."""
    values, name = public_field("sst/oisst_pacific_undated.tif", 348, 30, 140)
    x = anomalies(values)
    work = f"One EOT mode, {name}, 348 × {x.shape[1]:,}"
    ours, result = timed(lambda: eot(Series.from_array(x), 1), 9)
    against_limit(work, ours, "one product X Xᵀ", best_time(lambda: x @ x.T, 9), 10)
    peer, base_point = timed(lambda: (np.corrcoef(x.T) ** 2).sum(axis=0).argmax(), 3)
    agree("EOT", result.centres[0].columns, base_point, 0)
    against_peer(work, ours, "numpy, cells × cells", peer)


def bench_som() -> None:
    """Time the training of a SOM, and compare its errors with MiniSom's."""
    from minisom import MiniSom

    values, name = public_field("pressure/z500_global.nc", 519, 73, 144)
    x = anomalies(values[:, :72:2, ::2])

    def our_maps() -> CorrelationMaps:
        return CorrelationMaps.of(Series.from_array(x))

    ours = best_time(lambda: train(Embedding(our_maps(), SILENT), SomSettings(), SILENT))
    som = organise(our_maps(), SomSettings())
    maps = np.corrcoef(x.T)
    minisom = MiniSom(15, 20, len(maps), sigma=3, topology="hexagonal", random_seed=0)
    minisom.random_weights_init(maps)
    peer = best_time(lambda: minisom.train(maps, 10, random_order=True, use_epochs=True), 1)
    work = f"Training a 15 × 20 SOM, {name} at 5°, {len(maps):,} maps"
    against_peer(work, ours, "MiniSom, 10 epochs", peer, 150)

    error = som.quantisation_error
    peer_error = minisom.quantization_error(maps)
    prototypes = som.maps.draw(som.prototypes)[som.assignment.units]
    agree("SOM", np.linalg.norm(maps - prototypes, axis=1).mean(), error, 1e-3)
    row(
        "Its quantisation error",
        ours=f"{error:.2f}",
        other=f"MiniSom: {peer_error:.2f}",
        ratio="",
        target="no higher",
        met=error <= peer_error,
    )
    row(
        "Its topographic error",
        ours=f"{som.topographic_error:.1%}",
        other="",
        ratio="",
        target="< 10%",
        met=som.topographic_error < 0.1,
    )


def bench_eomsap() -> None:
    """Time the mining of four fields, beside mlxtend on every fortieth cell, and then of tables."""
    import pandas
    from mlxtend.frequent_patterns import apriori

    dates = 180
    cells = 20_000
    levels = [quantize(anomalies(field(dates, 100, 200, seed))) for seed in range(4)]
    core = quantize(red_series(dates)[:, :1])[:, 0]
    ones = np.ones(cells)

    def our_patterns() -> list:
        space = Workspace()
        packed = [PackedField(array_blocks(variable), cells, space) for variable in levels]
        mined = mine_fields(packed, core, Thresholds(5, 0, 1, "exhaustive"), ones, ones, space)
        return list(mined.patterns)

    def peer_pattern_count(cell: int) -> int:
        """Count a cell's frequent patterns that have a lift of at least 1."""
        columns = []
        for series in [variable[:, cell] for variable in levels] + [core]:
            columns += [series == 1, series == -1]
        frequent = apriori(pandas.DataFrame(np.column_stack(columns)), 0.05 - 1e-9)
        counts = {items: round(dates * share) for share, items in frequent.itertuples(index=False)}
        total = 0
        for items, joint_count in counts.items():
            for event in (8, 9):  # the columns of the core series
                if event in items and len(items) > 1:
                    product = counts[items - {event}] * counts[frozenset([event])]
                    total += dates * joint_count >= product
        return total

    ours, patterns = timed(our_patterns)
    sampled = range(0, cells, 40)
    peer, expected = timed(lambda: [peer_pattern_count(cell) for cell in sampled], 1)
    actual = sum(~np.isnan(pattern.map("lift", cells)[sampled]) for pattern in patterns)
    agree("mlxtend", actual, expected, 0)
    against_peer(
        "EOMSAP, 4 variables × 180 × 20,000", ours, "mlxtend, 500 cells times 40", 40 * peer, 100
    )
    table = np.hstack([variable[:, 1500::3100] for variable in levels])
    _bench_table_mining(table[:, :24], core)


def _bench_table_mining(table: np.ndarray, core: np.ndarray) -> None:
    """Check that the time to mine a table grows in proportion to its rows."""

    def time_mining(copies: int) -> float:
        rows = np.tile(table, (copies, 1))
        events = np.tile(core, copies)
        return best_time(lambda: mine_table(rows, events, Thresholds(7.5)), 3)

    short = time_mining(1000)
    long = time_mining(10_000)
    against_limit("EOMSAP, 25 items, 1.8 million rows", long, "a tenth of the rows", short, 12)


def bench_gaps() -> None:
    """Time SATA on a field with gaps to fill, beside the same field without."""
    from scipy.ndimage import gaussian_filter

    values = field(432, 150, 240)
    cloud = gaussian_filter(np.random.default_rng(0).standard_normal(values.shape), (0, 6, 6))
    cloudy = np.where(cloud < np.quantile(cloud, 0.25), np.nan, values)
    timeline = Timeline.starting("1982", "month", 432)
    preparation = Preparation()
    no_gaps, expected = timed(lambda: sata(Series.from_array(values, timeline, preparation)))
    ours, result = timed(lambda: sata(Series.from_array(cloudy, timeline, preparation)), 3)
    agree("Filling", result.variance_percent[:1], expected.variance_percent[:1], 3)
    against_peer("SATA under 25% of synthetic cloud, 432 × 36,000", ours, "with no gaps", no_gaps)


def bench_click() -> None:
    """Time the correlation map that the explorer draws at a click."""
    values = field(432, 180, 360)
    timeline = Timeline.starting("1982", "month", 432)
    ready = ReadyStack(ArraySource(values, timeline), Workspace())
    x = anomalies(values)
    ours, r = timed(lambda: ready.correlation_map(30_000), 9)
    base = x[:, 30_000].copy()
    limit, products = timed(lambda: base @ x, 9)
    expected = products / np.linalg.norm(x, axis=0) / np.linalg.norm(base)
    agree("The click", r, expected, 1e-4)
    against_limit(
        "The explorer's correlation map, 432 × 64,800", ours, "one matrix-vector product", limit, 3
    )


def run(folder: Path, tensorflow: str) -> None:
    """Print this part's table. `tensorflow` is a Python that has it."""
    section("Methods, on arrays")
    bench_sata(folder, tensorflow)
    for bench in (bench_eof, bench_eot, bench_gaps, bench_som, bench_eomsap, bench_click):
        bench()
