"""The commands and the Python examples of the README and the manual, run as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from command_line import QgisProcess
from headless import ROOT
from numpy.testing import assert_allclose

from support import literal
from support.fields import climate
from support.files import read, write_index, write_nc, write_tif

TEXT = "\n".join(page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
SCRIPTS = re.findall(r"```python\n(.*?)```", TEXT, re.S)
COMMANDS = re.findall(r"^ *(qgis_process .*)", TEXT, re.M)


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("sst", "rain")):
        write_nc(tmp_path / f"{name}.nc", climate(seed))
    write_index(tmp_path / "oni.csv", {"ONI": climate()[:, 2, 2]})


def test_the_examples_are_found():
    assert len(SCRIPTS) >= 2 and len(COMMANDS) >= 3


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command(installed, inputs, tmp_path, command):
    words = shlex.split(command)[1:]
    if "enable" in words:
        subprocess.run(
            [installed.program, "plugins", "disable", words[-1]], env=installed.environment
        )
    subprocess.run([installed.program, *words], env=installed.environment, check=True)
    files = re.findall(r"=([\w.]+\.[a-z]+)", command)
    assert [file for file in files if not (tmp_path / file).stat().st_size] == []


@pytest.mark.parametrize("script", [script for script in SCRIPTS if "processing" in script])
def test_a_script_in_qgis(qgis, inputs, script):
    exec(script, {})
    assert np.abs(read(re.findall(r"\w+\.tif", script)[-1]).values).max() > 0.9


@pytest.mark.parametrize("script", [script for script in SCRIPTS if "processing" not in script])
def test_a_script_with_the_installed_package_and_no_qgis(tmp_path, script):
    if "xarray" in script:
        pytest.importorskip("distributed", reason="teleconnect.api needs xarray and dask")
        from support.labelled import labelled

        labelled().to_netcdf(tmp_path / "sst.nc")
        labelled().chunk(time=1).to_zarr(tmp_path / "sst.zarr", zarr_format=2)
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path, ROOT]
    subprocess.run(pip, check=True)
    alone = f"import sys\nsys.modules['qgis'] = sys.modules['osgeo'] = None\n{script}"
    check = "\nassert abs(modes.loadings).max() > 0.9"
    environment = {**os.environ, "PYTHONPATH": ""}
    subprocess.run([sys.executable, "-c", alone + check], cwd=tmp_path, env=environment, check=True)


def test_the_targets_of_make_exist():
    targets = set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M))
    assert {"demo", "test"} <= set(re.findall(r"(?:`|^    )make (\w+)", TEXT, re.M)) <= targets


@pytest.mark.parametrize("own_stack", [False, True])
def test_make_zip_and_make_demo(tmp_path, own_stack):
    copy = shutil.copytree(ROOT, tmp_path / "checkout", ignore=shutil.ignore_patterns(".*", "demo"))
    stack = write_tif(tmp_path / "my.tif", climate(), names=None)
    words = [f"INPUT={stack}", "FIRST_DATE=1982-01"] if own_stack else ["zip"]
    subprocess.run(["make", "demo", *words, f"PYTHON={sys.executable}"], cwd=copy, check=True)
    assert list(copy.glob("demo/*.html")) and list(copy.glob("demo/*.qg?"))
    assert own_stack or (copy / "dist" / "teleconnect.zip").exists()


def test_the_recipes_for_new_algorithms_need_no_other_edit(inputs, tmp_path):
    (tmp_path / "profile").mkdir()
    process = QgisProcess(tmp_path / "profile")
    for path, code in re.findall(r"```py\n# (\S+)\n(.*?)```", TEXT, re.S):
        (process.plugins / "teleconnect" / path).write_text(code, "utf-8")
    values = literal.prepare(climate().reshape(96, -1), "anomalies")
    found = process.run("extremes", INPUT="sst.nc", LOWEST="l.tif", HIGHEST="h.tif")
    assert_allclose(read(found["LOWEST"]).flat[0], values.min(axis=0), atol=1e-5)
    assert_allclose(read(found["HIGHEST"]).flat[0], values.max(axis=0), atol=1e-5)
    found = process.run("halves", INPUT="sst.nc", LOADINGS="p.tif", REPORT="r.html")
    halves = values.reshape(96, 2, -1).mean(axis=2)
    precision = np.linalg.inv(np.cov([values[:, 5], *halves.T]))
    partial = -precision[0, 1:] / np.sqrt(precision[0, 0] * np.diag(precision)[1:])
    assert_allclose(read(found["LOADINGS"]).flat[:, 5], partial, atol=1e-5)
    assert (tmp_path / "r.html").read_text("utf-8").count("<figure") == 2
