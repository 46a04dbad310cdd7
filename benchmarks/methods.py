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
    field,
    modes,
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
    """(dates, cells that vary), in float32."""
    x = values.reshape(len(values), -1).astype(float)
    for month in range(12):
        x[month::12] -= x[month::12].mean(axis=0)
    return np.ascontiguousarray(x[:, x.std(axis=0) > 0], np.float32)


def public(file: str, *shape: int) -> tuple[np.ndarray, str]:
    """A public field if the test data is there, else a synthetic one of its shape."""
    if not (DATA / file).exists():
        return field(*shape), "synthetic"
    stack = open_raster(RasterSource(str(DATA / file), file))
    return stack.maps(np.arange(len(stack.timeline))), Path(file).stem


def bench_sata(folder: Path, tensorflow: str) -> None:
    x = anomalies(field(432, 150, 240))
    x /= x.std(axis=0)
    work, ours = (
        "SATA, 10 components and loadings, 432 × 36,000",
        timed(lambda: sata(Series.from_array(x)))[0],
    )
    against_limit(work, ours, "one product X Xᵀ", timed(lambda: x @ x.T)[0], 10)
    np.save(folder / "x.npy", x)
    peer = [
        tensorflow,
        "-I",
        str(Path(__file__).with_name("keras_peer.py")),
        folder / "x.npy",
        folder / "keras.npz",
    ]
    subprocess.run(peer, check=True, capture_output=True)
    keras, exact = np.load(folder / "keras.npz"), eof(Series.from_array(x), 1).components[:, 0]
    agree("Keras", abs(np.corrcoef(keras["hidden"], exact)[0, 1]), 1, 0.01)
    against_peer(work, ours, "Keras, one component times ten", 10 * float(keras["seconds"]), 2500)
    _with_reference_blas(folder / "x.npy")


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
    folders = glob.glob("/usr/lib/*/blas") + glob.glob("/usr/lib/*/lapack")
    environment = {
        "LD_LIBRARY_PATH": ":".join(folders),
        "PYTHONPATH": os.path.dirname(sys.modules["headless"].__file__),
    }
    done = subprocess.run(
        ["/usr/bin/env", "/usr/bin/python3", "-Bc", _REFERENCE, array],
        env=environment,
        capture_output=True,
        text=True,
    )
    work = "The same on Debian's numpy and scipy, with reference BLAS only"
    if done.returncode or int(done.stdout.split()[2]):
        row(work, "not measured", "needs Debian's python3-scipy, libblas3 and liblapack3", "")
        return
    ours, product = map(float, done.stdout.split()[:2])
    row(work, seconds(ours), f"one product X Xᵀ: {seconds(product)}", f"{ours / product:.1f} ×")


def bench_eof() -> None:
    import xarray
    from eofs.standard import Eof
    from xeofs.single import EOF

    x = anomalies(field(432, 150, 240))
    work, (ours, found) = "10 EOFs, 432 × 36,000", timed(lambda: eof(Series.from_array(x)))
    labelled = xarray.DataArray(x, {"time": np.arange(432), "cell": np.arange(x.shape[1])})
    for name, solve, least in (
        (
            "xeofs",
            lambda: EOF(n_modes=10).fit(labelled, "time").explained_variance_ratio().values,
            8,
        ),
        ("eofs", lambda: Eof(x).varianceFraction(10), 0),
    ):
        peer, shares = timed(solve, 3)
        agree(name, found.variance_percent, 100 * shares, 0.01)
        against_peer(work, ours, name, peer, least)


def bench_eot() -> None:
    values, name = public("sst/oisst_pacific_undated.tif", 348, 30, 140)
    x = anomalies(values)
    work, (ours, found) = (
        f"One EOT mode, {name}, 348 × {x.shape[1]:,}",
        timed(lambda: eot(Series.from_array(x), 1), 9),
    )
    against_limit(work, ours, "one product X Xᵀ", timed(lambda: x @ x.T, 9)[0], 10)
    peer, best = timed(lambda: (np.corrcoef(x.T) ** 2).sum(axis=0).argmax(), 3)
    agree("EOT", found.centres[0].columns, best, 0)
    against_peer(work, ours, "numpy, cells × cells", peer)


def bench_som() -> None:
    from minisom import MiniSom

    values, name = public("pressure/z500_global.nc", 519, 73, 144)
    x = anomalies(values[:, :72:2, ::2])

    def own_maps() -> CorrelationMaps:
        return CorrelationMaps.of(Series.from_array(x))

    ours = timed(lambda: train(Embedding(own_maps(), SILENT), SomSettings(), SILENT))[0]
    som = organise(own_maps(), SomSettings())
    maps = np.corrcoef(x.T)
    other = MiniSom(15, 20, len(maps), sigma=3, topology="hexagonal", random_seed=0)
    other.random_weights_init(maps)
    peer = timed(lambda: other.train(maps, 10, random_order=True, use_epochs=True), 1)[0]
    against_peer(
        f"Training a 15 × 20 SOM, {name} at 5°, {len(maps):,} maps",
        ours,
        "MiniSom, 10 epochs",
        peer,
        150,
    )
    error, theirs = som.quantisation_error, other.quantization_error(maps)
    prototypes = som.maps.draw(som.prototypes)[som.assignment.units]
    agree("SOM", np.linalg.norm(maps - prototypes, axis=1).mean(), error, 1e-3)
    row(
        "Its quantisation error",
        f"{error:.2f}",
        f"MiniSom: {theirs:.2f}",
        "",
        "no higher",
        error <= theirs,
    )
    row(
        "Its topographic error",
        f"{som.topographic_error:.1%}",
        "",
        "",
        "< 10%",
        som.topographic_error < 0.1,
    )


def bench_eomsap() -> None:
    import pandas
    from mlxtend.frequent_patterns import apriori

    levels = [quantize(anomalies(field(180, 100, 200, seed))) for seed in range(4)]
    core, ones = quantize(modes(180)[:, :1])[:, 0], np.ones(20_000)

    def mined() -> list:
        space = Workspace()
        packed = [PackedField(array_blocks(one), 20_000, space) for one in levels]
        return list(
            mine_fields(packed, core, Thresholds(5, 0, 1, "exhaustive"), ones, ones, space).patterns
        )

    def per_cell(cell: int) -> int:
        items = [one == s for one in (*(v[:, cell] for v in levels), core) for s in (1, -1)]
        sets = apriori(pandas.DataFrame(np.column_stack(items)), 0.05 - 1e-9)
        count = {items: round(180 * share) for share, items in sets.itertuples(index=False)}
        return sum(
            180 * both >= count[items - {event}] * count[frozenset([event])]
            for items, both in count.items()
            for event in (8, 9)
            if event in items and len(items) > 1
        )

    (ours, patterns), sampled = timed(mined), range(0, 20_000, 40)
    peer, counts = timed(lambda: [per_cell(cell) for cell in sampled], 1)
    agree(
        "mlxtend", sum(~np.isnan(one.map("lift", 20_000)[sampled]) for one in patterns), counts, 0
    )
    against_peer(
        "EOMSAP, 4 variables × 180 × 20,000", ours, "mlxtend, 500 cells times 40", 40 * peer, 100
    )
    table = np.hstack([one[:, 1500::3100] for one in levels])[:, :24]
    times = []
    for copies in (1000, 10_000):
        many, events = np.tile(table, (copies, 1)), np.tile(core, copies)
        times.append(timed(lambda: mine_table(many, events, Thresholds(7.5)), 3)[0])  # noqa: B023
    against_limit(
        "EOMSAP, 25 items, 1.8 million rows", times[1], "a tenth of the rows", times[0], 12
    )


def bench_gaps() -> None:
    from scipy.ndimage import gaussian_filter

    values = field(432, 150, 240)
    cloud = gaussian_filter(np.random.default_rng(0).standard_normal(values.shape), (0, 6, 6))
    cloudy = np.where(cloud < np.quantile(cloud, 0.25), np.nan, values)
    settings = Timeline.starting("1982", "month", 432), Preparation()
    whole, complete = timed(lambda: sata(Series.from_array(values, *settings)))
    ours, found = timed(lambda: sata(Series.from_array(cloudy, *settings)), 3)
    agree("Filling", found.variance_percent[:1], complete.variance_percent[:1], 3)
    against_peer("SATA under 25% of synthetic cloud, 432 × 36,000", ours, "with no gaps", whole)


def bench_click() -> None:
    values = field(432, 180, 360)
    timeline = Timeline.starting("1982", "month", 432)
    ready, x = (
        ReadyStack(ArraySource(values, timeline), Workspace()),
        anomalies(values),
    )
    ours, r = timed(lambda: ready.correlation_map(30_000), 9)
    base = x[:, 30_000].copy()
    limit, sums = timed(lambda: base @ x, 9)
    agree("The click", r, sums / np.linalg.norm(x, axis=0) / np.linalg.norm(base), 1e-4)
    against_limit(
        "The explorer's correlation map, 432 × 64,800", ours, "one matrix-vector product", limit, 3
    )


def run(folder: Path, tensorflow: str) -> None:
    section("Methods, on arrays")
    bench_sata(folder, tensorflow)
    for bench in (bench_eof, bench_eot, bench_gaps, bench_som, bench_eomsap, bench_click):
        bench()
