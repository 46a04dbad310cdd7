"""`teleconnect.api` beside xeofs, and on a cluster with too little memory for its Zarr store."""

from __future__ import annotations

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from headless import ROOT
from measuring import against_peer, agree, field, row, seconds, section, strips, timed

from teleconnect import api

sys.path.append(str(ROOT / "tests"))
WORKER_MB = 320
STORE_SHAPE = (432, 750, 1500)


def coordinates(dates: int, rows: int, columns: int) -> dict[str, np.ndarray]:
    """Return the coordinates of a global monthly field that starts in 1982."""
    return {
        "time": (np.datetime64("1982-01") + np.arange(dates)).astype("M8[ns]"),
        "lat": 90 - (np.arange(rows) + 0.5) * 180 / rows,
        "lon": (np.arange(columns) + 0.5) * 360 / columns,
    }


def with_xeofs(data: xr.DataArray) -> np.ndarray:
    """Return the percent of variance that each of ten EOFs explains, by xeofs."""
    from xeofs.single import EOF

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = EOF(n_modes=10, use_coslat=True, random_state=0).fit(data, "time")
        return 100 * model.explained_variance_ratio().values


def beside_xeofs() -> None:
    """Time the EOF of both. They remove only each cell's mean, and weight by area."""
    data = xr.DataArray(field(432, 150, 240), coordinates(432, 150, 240))
    for where, array, least in (("in memory", data, 10), ("on Dask", data.chunk(lat=30), 3)):
        ours, result = timed(partial(api.eof, array, preprocess="none", resamples=0))
        repeats = 3 if array is data else 1
        peer, shares = timed(partial(with_xeofs, array), repeats)
        agree("xeofs", result.variance_percent, shares, 0.01)
        against_peer(f"`api.eof`, 10 modes, 432 × 36,000, {where}", ours, "xeofs", peer, least)


def write_store(path: Path) -> xr.DataArray:
    """Write the synthetic field to an uncompressed Zarr store, strip by strip, and open it."""
    import dask.array
    import zarr

    empty = dask.array.empty(STORE_SHAPE, dtype=np.float32, chunks=(108, 6, -1))
    template = xr.DataArray(empty, coordinates(*STORE_SHAPE), name="v")
    encoding = {"v": {"compressors": None}}
    template.to_zarr(path, compute=False, consolidated=False, encoding=encoding)
    stored = zarr.open_array(path / "v")
    top = 0
    for strip in strips(*STORE_SHAPE):
        bottom = top + strip.shape[1]
        stored[:, top:bottom] = strip
        top = bottom
    return xr.open_zarr(path, consolidated=False).v


def on_a_cluster(folder: Path) -> None:
    """Time SATA in one process, on a cluster, and on a cluster that loses a worker."""
    from support.cluster import cluster, losing_a_worker, traffic

    data = write_store(folder / "v.zarr")
    sata = partial(api.sata, data, 2, resamples=0)
    local_time, expected = timed(sata, 1)
    with cluster(folder, f"{WORKER_MB}MB") as client:
        with traffic(client) as moved:
            cluster_time, cluster_result = timed(sata, 1)
        with losing_a_worker(client, 4) as killed:
            recovery_time, recovered_result = timed(sata, 1)
    if not killed:
        raise SystemExit("No worker was killed.")
    for result in (cluster_result, recovered_result):
        agree("centres", result.centres, expected.centres, 0)
        for name in ("components", "loadings", "variance_percent"):
            agree(name, result[name], expected[name], 1e-3)

    size = f"{data.nbytes / 1e6:,.0f} MB of Zarr on two workers of {WORKER_MB} MB"
    size_ratio = data.nbytes / (2e6 * WORKER_MB)
    row(
        f"`api.sata`, 2 components, {size}",
        ours=seconds(cluster_time),
        other=f"one process: {seconds(local_time)}",
        ratio=f"{size_ratio:.1f} × their memory",
        target="≥ 3",
        met=size_ratio >= 3,
    )
    row("The same, with a worker killed", seconds(recovery_time), "", "the same result")
    for way, count in moved.items():
        row(f"Moved {way}", f"{count / 1e6:,.0f} MB", "", f"{count / data.nbytes:.2g} × the data")


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section("On xarray and Dask")
    beside_xeofs()
    on_a_cluster(folder)
