"""A Dask array gives what the same values give in memory, and stays where it lies."""

import pickle
from collections.abc import Mapping

import numpy as np
import pytest

from support.cluster import cluster, losing_a_worker
from support.labelled import index_of, labelled, xr

dask = pytest.importorskip("dask", reason="teleconnect.api on Dask needs dask")
api = pytest.importorskip("teleconnect.api")
on_dask = pytest.importorskip("teleconnect.api.on_dask")
DATA, OTHER = labelled(dates=180, gaps=0.02), labelled(seed=1, dates=180, name="w")
DATA[:, :3] = DATA[7] = np.nan  # a block with no data, and an empty date
INDEX = index_of(labelled(dates=180))
SOM = {"clusters": 3, "rows": 2, "columns": 3, "resamples": 2}
CALLS = {
    "sata": lambda data: api.sata(data, 3, resamples=5),
    "images": lambda data: api.eof(data, 3, orientation="T", preprocess="none", resamples=5),
    "lags": lambda data: api.eof(data, 3, lag=[0, 2], resamples=5),
    "eot": lambda data: api.eot(data, 2, response=OTHER, lag=1, resamples=5),
    "correlate": lambda data: api.correlate(data, INDEX, extent=(0, 170, -90, 0)),
    "composite": lambda data: api.composite(data, INDEX, season="SON", resamples=99),
    "trend": lambda data: api.trend(data, months="DJF"),
    "som": lambda data: api.correlation_som(data, targets=[OTHER], method="spearman", **SOM),
    "eomsap": lambda data: api.eomsap([OTHER, data], INDEX, confidence=30, resamples=39),
}


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(on_dask, "TASK_VALUES", 1)


def same(found, expected):
    xr.testing.assert_allclose(found, expected, rtol=2e-4, atol=2e-4)


class Watching:
    """A scheduler that sends each graph through pickle, and notes the size of what comes back."""

    def __init__(self):
        self.sizes, self.keeping = [], False

    def __call__(self, graph, keys, **options):
        import cloudpickle

        # Dask 2024 hands over the graph itself, and later releases an expression that has one.
        tasks = graph if isinstance(graph, Mapping) else graph.__dask_graph__()
        found = dask.get(pickle.loads(cloudpickle.dumps(dict(tasks))), keys)
        if not self.keeping:
            self.sizes.append(len(cloudpickle.dumps(found)))
        return found


@pytest.fixture
def watching(monkeypatch):
    scheduler, persist = Watching(), on_dask.Tasks.persist

    def keeping(tasks):
        with monkeypatch.context() as patch:
            patch.setattr(scheduler, "keeping", True)
            return persist(tasks)

    monkeypatch.setattr(on_dask.Tasks, "persist", keeping)
    monkeypatch.setattr(on_dask.OnDask, "blocks", None)  # which would bring them here
    with dask.config.set(scheduler=scheduler):
        yield scheduler


@pytest.mark.parametrize("name", CALLS)
def test_every_method(watching, name):
    same(CALLS[name](DATA.chunk(time=70, lat=4)), CALLS[name](DATA))
    assert watching.sizes


@pytest.mark.parametrize("memory_mb", [2048, 0.05])
@pytest.mark.parametrize("chunks", [{"time": 1}, {"lat": 1, "lon": 5}, {}])
def test_any_chunks_on_threads_and_through_the_scratch_file(chunks, memory_mb):
    data, options = OTHER[:48, ::-1].transpose("lon", "time", "lat"), {"count": 2, "resamples": 0}
    options["mask"] = (data.lat < 60) & (data.lon != 15)
    same(api.sata(data.chunk(chunks), memory_mb=memory_mb, **options), api.sata(data, **options))


@pytest.mark.parametrize("name", ["sata", "eof", "eot", "trend", "som"])
def test_the_client_gets_far_less_than_the_data(watching, monkeypatch, name):
    from teleconnect.core.gaps import hiding
    from teleconnect.core.methods.som import organise

    monkeypatch.setattr(on_dask, "TASK_VALUES", 2**18)
    monkeypatch.setattr(hiding, "_SAMPLE_CELLS", (200, 200))
    monkeypatch.setattr(organise.SomSettings, "sample_size", lambda *_: 200)
    data = labelled(dates=120, rows=60, columns=100, gaps=0.001)
    if name == "som":
        api.correlation_som(data.chunk(time=40), **{**SOM, "resamples": 0})
    else:
        options = {} if name == "trend" else {"count": 2, "resamples": 0}
        getattr(api, name)(data.chunk(time=40), **options)
    assert 0 < max(watching.sizes) < data.nbytes / 5


def test_a_cluster_that_loses_a_worker(tmp_path):
    pytest.importorskip("distributed")
    DATA.chunk(time=30).to_dataset().to_zarr(tmp_path / "v.zarr", consolidated=False)
    stored = xr.open_zarr(tmp_path / "v.zarr", consolidated=False)
    with cluster(tmp_path) as client, losing_a_worker(client, 7) as killed:
        found = CALLS["sata"](stored)
    assert killed
    same(found, CALLS["sata"](DATA))
