"""A `distributed` cluster of two processes on the loopback address, for tests and the benchmark."""

import os
import signal
import sys
from contextlib import contextmanager
from unittest import mock

from headless import ROOT


@contextmanager
def cluster(folder, memory_limit="1GB"):
    """Its client. The workers find the checkout as `teleconnect` through a link in `folder`."""
    from distributed import Client, LocalCluster

    (folder / "path").mkdir()
    (folder / "path" / "teleconnect").symlink_to(ROOT)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(folder)}
    # The scheduler has a small HTTP server even without a dashboard.
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        mock.patch("sys.path", [*sys.path, str(folder / "path")]),
        LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit=memory_limit, silence_logs=50, **local
        ) as own,
        Client(own) as client,
    ):
        yield client


@contextmanager
def losing_a_worker(client, after):
    """Kills the worker that holds most, once `after` results have been fetched. Gives its id."""
    killed, fetched, gather = [], [], client.gather

    def counting(*args, **options):
        found = gather(*args, **options)
        fetched.append(None)
        if len(fetched) == after:
            held = client.run(lambda dask_worker: (len(dask_worker.data), os.getpid()))
            killed.append(max(held.values())[1])
            os.kill(killed[0], signal.SIGKILL)
        return found

    with mock.patch.object(client, "gather", counting):
        yield killed


@contextmanager
def traffic(client):
    """Fills a dictionary with the bytes of the graphs, the results and the workers' exchanges."""
    from distributed.protocol import pickle

    moved = dict.fromkeys(["from the client", "to the client", "between workers"], 0)
    gather, send = client.gather, client._send_to_scheduler

    def gathering(*args, **options):
        found = gather(*args, **options)
        moved["to the client"] += len(pickle.dumps(found))
        return found

    def sending(message):
        moved["from the client"] += len(pickle.dumps(message))
        send(message)

    def received():
        logs = client.run(
            lambda dask_worker: [one["total"] for one in dask_worker.transfer_incoming_log]
        )
        return sum(map(sum, logs.values()))

    def keep_all(dask_worker):
        dask_worker.transfer_incoming_log = []

    client.run(keep_all)
    with mock.patch.multiple(client, gather=gathering, _send_to_scheduler=sending):
        yield moved
    moved["between workers"] = received()
