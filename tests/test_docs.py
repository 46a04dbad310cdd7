"""The commands and the Python examples of the README and the manual, run as they stand."""

import json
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
        labelled().chunk(time=1).to_zarr(tmp_path / "sst.zarr")
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path, ROOT]
    subprocess.run(pip, check=True)
    alone = f"import sys\nsys.modules['qgis'] = sys.modules['osgeo'] = None\n{script}"
    check = "\nassert abs(modes.loadings).max() > 0.9"
    subprocess.run([sys.executable, "-c", alone + check], cwd=tmp_path, check=True)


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


@pytest.fixture
def with_recipes(inputs, tmp_path):
    """A copy of the plugin, with the files of the development guide added and no other edit."""
    (tmp_path / "profile").mkdir()
    process = QgisProcess(tmp_path / "profile")
    for path, code in re.findall(r"```py\n# (\S+)\n(.*?)```", TEXT, re.S):
        (process.plugins / "teleconnect" / path).write_text(code, "utf-8")
    return process


def in_copy(process, script):
    """What a script prints as JSON, when `teleconnect` is that copy."""
    environment = {
        **process.environment,
        "PYTHONPATH": os.pathsep.join([str(process.plugins), *sys.path]),
    }
    command = [sys.executable, "-c", script]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def agreement_by_hand(lag, margin):
    """The percent at each cell, with the index `lag` earlier."""
    values = literal.prepare(climate().reshape(96, -1), "anomalies")[lag:]
    index = literal.prepare(climate()[: 96 - lag, 2, 2, None], "anomalies")[:, 0]
    counted = np.abs(index) > margin
    return 100 * (np.sign(values[counted]) == np.sign(index[counted, None])).mean(axis=0)


EXPLORING = """
import json, teleconnect
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.gis.read.stack import RasterSource
from teleconnect.ui import preparation, readings
subject = preparation.load_subject(RasterSource("a.tif", "a"), Workspace(), SILENT)
sentence = readings.sentence_at(subject, 26, readings.BandMap.read(subject, 0))
print(json.dumps([sentence, len(subject.provenance.stacks)]))
"""
CALLING = """
import json, xarray
from teleconnect import api
sst = xarray.open_dataset("labelled.nc")["sst"]
index = sst[:, 2, 2].rename("ONI").reset_coords(drop=True)
result = api.agreement(sst, index, lag=1, margin=0.1)
try:
    api.agreement(sst, index, margin=11)
except api.TeleconnectError as error:
    share = result.share
    print(json.dumps([share.values.ravel().tolist(), share.attrs, list(result), str(error)]))
"""


def test_a_declared_statistic_has_its_layer_sentence_report_and_sheet(with_recipes, tmp_path):
    outputs = {"SHARE": "a.tif", "P_VALUE": "p.tif", "SIGNIFICANT": "s.tif", "REPORT": "r.html"}
    with_recipes.run("agreement", INPUT="sst.nc", INDEX="oni.csv", LAG=1, MARGIN=0.1, **outputs)
    expected = agreement_by_hand(lag=1, margin=0.1)
    assert_allclose(read("a.tif").flat[0], expected, atol=1e-4)
    title = read("a.tif").tags["TELECONNECT_TITLE"]
    assert title == "Agreement of sea surface temperature with ONI 1 month earlier"
    assert 'label="60 to 70%"' in (tmp_path / "a.qml").read_text("utf-8")

    sentence, stack_count = in_copy(with_recipes, EXPLORING)
    assert stack_count == 1 and sentence.startswith(
        f"This cell has the sign of ONI 1 month earlier on {expected[26]:.3g}% of the dates. "
        "That is significant at the map's false discovery rate (p "
    )

    report = (tmp_path / "r.html").read_text("utf-8")
    assert report.count("<figure") == 1 and "binomial test" in report
    assert f"to {expected.max():.3g}%" in report and "1990–1997. Dots mark" in report

    with_recipes.run("mapsheet", INPUT="a.tif", OUTPUT="sheet.svg")
    sheet = (tmp_path / "sheet.svg").read_text("utf-8")
    for words in ("dates that agree (%)", "Agreement in sign (anomalies)", "rate of 5%"):
        assert words in sheet


def test_a_declared_statistic_has_its_function(with_recipes):
    pytest.importorskip("xarray", reason="teleconnect.api needs xarray")
    from support.labelled import labelled

    shutil.copytree(ROOT / "api", with_recipes.plugins / "teleconnect" / "api")
    labelled().rename("sst").to_netcdf("labelled.nc")
    share, attributes, names, refusal = in_copy(with_recipes, CALLING)
    assert_allclose(share, agreement_by_hand(lag=1, margin=0.1), atol=1e-4)
    assert names == ["share", "p_value", "significant"]
    assert attributes["measure"] == "dates that agree" and attributes["units"] == "%"
    assert attributes["test"] == "binomial test" and attributes["first_date"] == "1990-02-01"
    assert refusal == "`margin` is 11. Give a number from 0 to 10."


def test_the_recipe_for_a_decomposition_needs_no_other_edit(with_recipes, tmp_path):
    process = with_recipes
    values = literal.prepare(climate().reshape(96, -1), "anomalies")
    found = process.run("halves", INPUT="sst.nc", LOADINGS="p.tif", REPORT="r.html")
    halves = values.reshape(96, 2, -1).mean(axis=2)
    precision = np.linalg.inv(np.cov([values[:, 5], *halves.T]))
    partial = -precision[0, 1:] / np.sqrt(precision[0, 0] * np.diag(precision)[1:])
    assert_allclose(read(found["LOADINGS"]).flat[:, 5], partial, atol=1e-5)
    assert (tmp_path / "r.html").read_text("utf-8").count("<figure") == 2
