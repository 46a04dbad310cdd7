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
WORKER_MB, STORE = 320, (432, 750, 1500)


def coordinates(dates: int, rows: int, columns: int) -> dict[str, np.ndarray]:
    return {
        "time": (np.datetime64("1982-01") + np.arange(dates)).astype("M8[ns]"),
        "lat": 90 - (np.arange(rows) + 0.5) * 180 / rows,
        "lon": (np.arange(columns) + 0.5) * 360 / columns,
    }


def with_xeofs(data: xr.DataArray) -> np.ndarray:
    from xeofs.single import EOF

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = EOF(n_modes=10, use_coslat=True, random_state=0).fit(data, "time")
        return 100 * model.explained_variance_ratio().values


def beside_xeofs() -> None:
    """Both remove only each cell's mean, and weight by area."""
    data = xr.DataArray(field(432, 150, 240), coordinates(432, 150, 240))
    for where, own, least in (("in memory", data, 10), ("on Dask", data.chunk(lat=30), 3)):
        ours, found = timed(partial(api.eof, own, preprocess="none", resamples=0))
        peer, shares = timed(partial(with_xeofs, own), 3 if own is data else 1)
        agree("xeofs", found.variance_percent, shares, 0.01)
        against_peer(f"`api.eof`, 10 modes, 432 × 36,000, {where}", ours, "xeofs", peer, least)


def write_store(path: Path) -> xr.DataArray:
    import dask.array
    import zarr

    empty = dask.array.empty(STORE, dtype=np.float32, chunks=(108, 6, -1))
    whole = xr.DataArray(empty, coordinates(*STORE), name="v")
    encoding = {"v": {"compressors": None}}
    whole.to_zarr(path, compute=False, consolidated=False, encoding=encoding)
    stored, top = zarr.open_array(path / "v"), 0
    for strip in strips(*STORE):
        stored[:, top : (top := top + strip.shape[1])] = strip
    return xr.open_zarr(path, consolidated=False).v


def on_a_cluster(folder: Path) -> None:
    from support.cluster import cluster, losing_a_worker, traffic

    data = write_store(folder / "v.zarr")
    sata = partial(api.sata, data, 2, resamples=0)
    one, alone = timed(sata, 1)
    size = f"{data.nbytes / 1e6:,.0f} MB of Zarr on two workers of {WORKER_MB} MB"
    with cluster(folder, f"{WORKER_MB}MB") as client:
        with traffic(client) as moved:
            ours, found = timed(sata, 1)
        with losing_a_worker(client, 4) as killed:
            again, despite = timed(sata, 1)
    if not killed:
        raise SystemExit("No worker was killed.")
    for own in (found, despite):
        agree("centres", own.centres, alone.centres, 0)
        for name in ("components", "loadings", "variance_percent"):
            agree(name, own[name], alone[name], 1e-3)
    times = data.nbytes / (2e6 * WORKER_MB)
    ratio = f"{times:.1f} × their memory"
    row(
        f"`api.sata`, 2 components, {size}",
        seconds(ours),
        f"one process: {seconds(one)}",
        ratio,
        "≥ 3",
        times >= 3,
    )
    row("The same, with a worker killed", seconds(again), "", "the same result")
    for way, count in moved.items():
        row(f"Moved {way}", f"{count / 1e6:,.0f} MB", "", f"{count / data.nbytes:.2g} × the data")


def run(folder: Path) -> None:
    section("On xarray and Dask")
    beside_xeofs()
    on_a_cluster(folder)
