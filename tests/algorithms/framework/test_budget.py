"""What cannot fit the memory budget is refused at once, and the rest is worked in small pieces."""

import re
import tracemalloc
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.linalg
import scipy.special  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal

from support import jobs
from support.fields import climate
from support.files import read, write_index, write_tif
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching.compare import Matching, compare_indices
from teleconnect.core.methods.som import maps, nearest
from teleconnect.core.methods.som.lattice import Lattice
from teleconnect.core.methods.som.organise import SomSettings, organise, reserve_matrices
from teleconnect.core.runtime import blocks
from teleconnect.core.runtime.workspace import MEGABYTE, Workspace
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline
from teleconnect.gis.geometry.grid import Grid
from teleconnect.gis.write.writer import RasterPlan, RasterWriter
from teleconnect.results import sidecar


@contextmanager
def allocating_under(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] / MEGABYTE < megabytes
    finally:
        tracemalloc.stop()


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape)


def table(path, dates, count):
    return write_index(path, {f"s{n}": own for n, own in enumerate(noise(dates, count).T)})


def too_much(case, folder):
    """The algorithm, its output and its parameters."""
    if case == "pairs":
        index = table(folder / "a.csv", 24, 40)
        return "compareindices", "OUTPUT", {"SERIES": index, "INDICES": [index], "MAX_LAG": 1000}
    if case == "a row of bands":
        values, place = np.zeros((300, 1, 20_000), np.int16), (0, 0.01, 0, 0, 0, -0.01)
        values[::7] = 1
        return "anomalies", "OUTPUT", {"INPUT": write_tif(folder / "a.tif", values, place)}
    if case == "units":
        stack = write_tif(folder / "a.tif", climate())
        return "correlationsom", "SUMMARY", {"INPUT": stack, "ROWS": 30, "COLUMNS": 30, "EPOCHS": 1}
    given = {"INPUT": write_tif(folder / "a.tif", climate(0, 800, 40, 40), (0, 1, 0, 20, 0, -1))}
    if case == "dates":
        return "correlationsom", "SUMMARY", {**given, "EPOCHS": 1}
    if case == "sites":
        classes = np.arange(1600, dtype=np.int16).reshape(40, 40)
        sites = write_tif(folder / "sites.tif", classes, (0, 1, 0, 20, 0, -1), None)
        return "profile", "OUTPUT", {**given, "SITES": sites}
    given["INDEX"] = table(folder / "a.csv", 800, 500)
    return ("partialr", "OUTPUT", given) if case == "series" else ("correlate", "RESIDUALS", given)


@pytest.mark.parametrize(
    "case", ["dates", "units", "series", "residuals", "sites", "pairs", "a row of bands"]
)
def test_a_refusal_names_a_budget_that_will_do(run, tmp_path, monkeypatch, case):
    algorithm, output, parameters = too_much(case, tmp_path)
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "128")
    message = run.refusal(algorithm, output, **parameters)
    assert "budget of 128 MB is too small" in message
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", re.search(r"budget to (\d+) MB", message)[1])
    assert output in run(algorithm, output, **parameters)


def test_the_default_budget_holds_the_largest_som():
    workspace = Workspace()
    reserve_matrices(workspace, 5000, 2500)
    with pytest.raises(TeleconnectError, match="budget of 2,048 MB"):
        reserve_matrices(workspace, 5000, 2500)


def test_many_lags_are_taken_a_few_at_a_time():
    timeline, values = Timeline.starting("1990-01-01", "day", 3000), noise(3000, 3)
    series = IndexTable("a", timeline, ["a"], np.roll(values[:, 1:2], 700, axis=0))
    with allocating_under(32):
        matches = compare_indices(
            series, [IndexTable("b", timeline, list("xyz"), values)], Matching(1000, resamples=19)
        )
    assert (matches[1].lag, matches[1].n, matches[1].r) == (700, 2300, pytest.approx(1))
    assert_array_equal(matches[1].aligned, np.append(np.full(700, np.nan), values[:2300, 1]))
    literal = [np.corrcoef(series.values[n:, 0], values[: 3000 - n, 2])[0, 1] for n in range(1001)]
    assert_allclose(matches[2].curve[1000:], literal, atol=1e-12)


def test_many_series_are_correlated_in_pieces(run, tmp_path, monkeypatch):
    values = climate(0, 24, 90, 180)
    stack = write_tif(tmp_path / "a.tif", values, (-180, 2, 0, 90, 0, -2))
    given = {"INPUT": stack, "INDEX": table(tmp_path / "a.csv", 24, 200), "PREPROCESS": "none"}
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "128")
    with allocating_under(60):
        result = run("correlate", "R R2 SLOPE INTERCEPT", **given)
    literal = np.corrcoef(noise(24, 200).T, values.reshape(24, -1).T[::97])[:200, 200:]
    assert_allclose(read(result["R"]).flat[:, ::97], literal, atol=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "outputs"),
    [
        ("correlate", "R R2 SLOPE INTERCEPT P_VALUE SIGNIFICANT RESIDUALS"),
        ("correlate", "SIGNIFICANT"),
        ("partialr", "OUTPUT"),
    ],
)
def test_the_pieces_change_no_map(run, tmp_path, monkeypatch, algorithm, outputs):
    values = climate(0, 60, 18, 36, gaps=0.01)
    index = write_index(tmp_path / "a.csv", {f"s{n}": values[:, 0, n] for n in range(9)})
    given = {"INPUT": write_tif(tmp_path / "a.tif", values, jobs.GRID), "INDEX": index}
    whole = run(algorithm, outputs, **given)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 3000)
    monkeypatch.setattr(blocks, "CHUNK_VALUES", 120)
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "0.01")
    pieces = run(algorithm, outputs, **given)
    for name in outputs.split():
        assert_allclose(read(pieces[name]).values, read(whole[name]).values, 1e-5, 1e-9)


def test_many_units_on_few_dates_stay_small(monkeypatch):
    field = maps.CorrelationMaps.of(Series.from_array(climate(0, 12, 200, 200)))
    settings = SomSettings(Lattice(20, 20), epochs=2)
    organise(maps.CorrelationMaps.of(Series.from_array(climate())), settings)  # imports scipy
    with allocating_under(50):
        whole = organise(field, settings).assignment.units
    monkeypatch.setattr(maps, "BLOCK_VALUES", 2**16)
    monkeypatch.setattr(nearest, "BLOCK_VALUES", 2**16)
    assert_array_equal(organise(field, settings).assignment.units, whole)


def test_the_writer_holds_one_strip(qgis, tmp_path):
    plan = RasterPlan(Grid(0, 0, 1, 1, 4, 2000, ""), [f"b{n}" for n in range(1000)])
    values = np.ones((1000, 100), np.float32)
    with allocating_under(20), RasterWriter(str(tmp_path / "a.tif"), plan) as writer:
        for first in range(0, 8000, 100):
            writer.add_block(np.arange(first, first + 100), values * first)
    assert_array_equal(read(tmp_path / "a.tif").flat[-1], np.arange(8000) // 100 * 100)


LARGE, THREE = 50_000_000, np.arange(3)
RULES = {"kind": "rules", "patterns": [["a", "b"]]}, {"cells": THREE, "measures": np.ones((3, 3))}
SOM = (
    {"kind": "som", "lattice": {"rows": 1, "columns": 3}},
    {**dict.fromkeys(("cells", "units", "unit_clusters", "weights"), THREE), "patterns": np.eye(3)},
)
MODES = (
    {"kind": "modes", "names": ["a"], "step": {"name": "band"}, "calendar": "", "length": 3},
    {"values": np.ones((3, 1)), "ticks": THREE, "dates": np.empty((0, 4), int)},
)


@pytest.mark.parametrize(
    ("file", "name", "sound", "swollen"),
    [
        (RULES, "counts", np.array([3]), np.array([LARGE])),
        (SOM, "units", THREE, np.array([0, 1, LARGE])),
        (SOM, "unit_clusters", THREE, np.array([0, 1, LARGE])),
        (MODES, "dates", np.empty((0, 4), int), np.empty((LARGE // 10, 0), int)),
        (MODES, "length", 3, LARGE),
    ],
)
def test_a_small_explorer_file_cannot_ask_for_much(tmp_path, file, name, sound, swollen):
    def load(value):
        header, arrays = ({**part} for part in file)
        (header if name in header else arrays)[name] = value
        sidecar.FORMAT.write(str(tmp_path / "a.npz"), {"run": "r", **header}, arrays)
        return sidecar.load(str(tmp_path / "a.npz"), "r")

    assert load(sound)
    with allocating_under(1), pytest.raises(TeleconnectError, match="damaged.*again"):
        load(swollen)


def test_a_small_som_file_cannot_ask_for_much(run, tmp_path, monkeypatch):
    _, parameters = jobs.job(run, "somcompare")
    with zipfile.ZipFile(parameters["SOM"]) as old, zipfile.ZipFile(tmp_path / "b.som", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for key, value in ((b'"rows": 18', b'"rows": 1000000'), (b't": 10.0', b't": 0.0001')):
                content = content.replace(key, value) if name == "header.json" else content
            new.writestr(name, content)
    monkeypatch.setenv("TELECONNECT_MEMORY_MB", "128")
    message = run.refusal("somcompare", "SUMMARY", **{**parameters, "SOM": tmp_path / "b.som"})
    assert "too small for the reference's grid of 36,000,000 cells" in message
