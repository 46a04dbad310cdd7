"""Against a server on the loopback interface that the test starts. Nothing else is contacted."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

import netCDF4
import numpy as np
import pytest
from build_models import Example, Step, build
from numpy.testing import assert_array_equal
from qgis.core import QgsProcessing, QgsProcessingContext, QgsProject

from support.fields import climate
from support.files import months, read, write_nc
from support.running import Feedback
from teleconnect.algorithms import download

PSL = b" 1990 1990\n 1990 1 2 3 4 5 6 7 8 7 6 5 -99.9\n -99.9\n ONI from CPC\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, length = self.server.answers[self.path.rsplit("/", 1)[1]]
        self.send_response(status)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)
        self.server.after()

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    entries = download.catalogue()
    for entry in entries.values():
        for key in {"url", "mask_url"} & set(entry):
            entry[key] = f"http://127.0.0.1:{port}{urlparse(entry[key]).path}"
    monkeypatch.setattr(download, "catalogue", lambda: entries)


@pytest.fixture
def server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answers, server.after = {}, lambda: None
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    point_at(monkeypatch, server.server_port)
    yield server
    server.shutdown()
    server.server_close()


def served_field(folder, name, values):
    path = write_nc(folder / f"{name}.nc", values, np.arange(15, 360, 30), kind="NETCDF3_CLASSIC")
    with netCDF4.Dataset(path, "a") as file:
        file.renameVariable("v", name)
    return 200, path.read_bytes(), path.stat().st_size


def test_the_catalogue_has_the_papers_data_with_credit():
    entries = download.catalogue()
    assert {"oisst", "ncep_slp", "gpcp", "oni", "mei", "amo", "amm", "pdo", "dmi", "nao"} <= set(
        entries
    )
    assert all(one["url"].startswith("https://") and one["credit"] for one in entries.values())


def test_a_field_arrives_as_a_masked_stack_with_its_credit(run, tmp_path, server):
    values, sea = climate(), np.ones((1, 6, 12), np.int16)
    sea[0, 1, 0] = 0
    server.answers = {
        "sst.mnmean.nc": served_field(tmp_path, "sst", values),
        "lsmask.nc": served_field(tmp_path, "mask", sea),
    }
    result = run("download", DATASET="oisst", OUTPUT=QgsProcessing.TEMPORARY_OUTPUT)
    out = read(result["OUTPUT"])
    assert_array_equal(out.values, np.roll(np.where(sea, values, np.nan), 6, axis=2))
    assert out.names == months(96) and "Reynolds" in out.tags["CREDIT"] and "Reynolds" in result.log
    assert run.context.willLoadLayerOnCompletion(result["OUTPUT"])


def test_an_index_arrives_as_a_table(run, tmp_path, server):
    server.answers = {"oni.data": (200, PSL, len(PSL))}
    for output in (QgsProcessing.TEMPORARY_OUTPUT, tmp_path / "oni.csv"):
        result = run("download", DATASET="oni", OUTPUT=output)
        assert result.column("OUTPUT", "ONI").tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 7, 6, 5]
    assert ".csv or .gpkg" in run.refusal("download", DATASET="oni", OUTPUT=tmp_path / "oni.tif")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((404, b"gone", 4), "could not be downloaded"),
        ((200, b"<!DOCTYPE html><p>Maintenance until 2027", 0), "a web page"),
        ((200, PSL[:30], len(PSL)), "could not be downloaded"),
        ((200, PSL[:30], 0), "cut off"),
    ],
)
def test_a_bad_answer_leaves_no_file(run, tmp_path, server, answer, words):
    server.answers = {"oni.data": answer}
    assert words in run.refusal("download", DATASET="oni", OUTPUT=tmp_path / "oni.csv")


def test_a_field_cut_off_without_a_stated_length_is_noticed(run, tmp_path, server):
    server.answers = {
        "slp.mon.mean.nc": (200, served_field(tmp_path, "slp", climate())[1][:-100], 0)
    }
    assert "cut short" in run.refusal("download", DATASET="ncep_slp", OUTPUT=tmp_path / "slp.tif")


def test_no_connection_gives_the_remedy(run, tmp_path, monkeypatch):
    with socket.socket() as silent:  # bound, so the port is ours, but not listening
        silent.bind(("127.0.0.1", 0))
        point_at(monkeypatch, silent.getsockname()[1])
        assert "proxy" in run.refusal("download", DATASET="oni", OUTPUT=tmp_path / "oni.csv")


def test_a_stalled_transfer_can_be_cancelled(run, tmp_path, server):
    feedback, finished = Feedback(), threading.Event()
    server.answers, server.after = (
        {"oni.data": (200, PSL[:30], 10**6)},
        lambda: (feedback.cancel(), finished.wait(100)),
    )
    message = run.refusal("download", feedback=feedback, DATASET="oni", OUTPUT=tmp_path / "oni.csv")
    finished.set()
    assert "cancelled" in message


def test_a_download_inside_a_model_stays_off_the_map(qgis, server):
    server.answers = {"oni.data": (200, PSL, len(PSL))}
    steps = [
        Step("get", "download", "Get", {"DATASET": "oni"}),
        Step("sort", "classifyevents", "Sort", {"INDEX": "@get.OUTPUT"}, {"OUTPUT": "Events"}),
    ]
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    results, succeeded = build(Example("", "m", "", {}, steps)).run(
        {"sort:Events": "memory:"}, context, Feedback()
    )
    assert succeeded and results and not context.layersToLoadOnCompletion()
