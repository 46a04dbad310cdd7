"""The ZIP in a clean profile under qgis_process."""

import subprocess
import sys
import time

from numpy.testing import assert_allclose
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsVectorLayer

from support import jobs
from support.fields import climate
from support.files import read, write_nc, write_tif
from support.running import Result
from teleconnect.algorithms.provider import MODELS


def test_sata_runs_and_its_files_carry_their_style(qgis, installed, tmp_path):
    files = {
        "LOADINGS": tmp_path / "l.tif",
        "CENTRES": tmp_path / "c.gpkg",
        "REPORT": tmp_path / "r.html",
    }
    result = installed.run("sata", INPUT=write_nc(tmp_path / "in.nc", climate()), COUNT=3, **files)
    assert result == {name: str(path) for name, path in files.items()}
    loadings, centres = (
        QgsRasterLayer(result["LOADINGS"], "l"),
        QgsVectorLayer(result["CENTRES"], "c"),
    )
    renderer = loadings.renderer()
    assert (renderer.type(), renderer.classificationMin(), renderer.classificationMax()) == (
        "singlebandpseudocolor",
        -1,
        1,
    )
    rules = centres.renderer().rootRule().children()
    assert [(rule.label(), rule.active()) for rule in rules] == [
        ("SC1", True),
        ("SC2", False),
        ("SC3", False),
        ("other components", True),
    ]
    assert len({phase.symbol().color().name() for phase in rules[0].children()}) == 2
    assert files["REPORT"].read_text("utf-8").count("<figure") == 3


def test_bad_input_fails_without_a_traceback(installed, tmp_path):
    done = installed.attempt(
        "sata", INPUT=write_nc(tmp_path / "in.nc", climate()[:1]), LOADINGS=tmp_path / "l.tif"
    )
    said = done.stdout + done.stderr
    assert done.returncode and "Too few dates" in said and "Traceback" not in said


def test_the_model_of_one_step_equals_sata(installed, tmp_path):
    stack = write_nc(tmp_path / "in.nc", climate(1, 96, 30, 60))
    sata = installed.run(
        "sata", INPUT=stack, COUNT=1, COMPONENTS=tmp_path / "s.csv", RESIDUALS=tmp_path / "s.tif"
    )
    files = {"profile:Component": tmp_path / "m.csv", "regress:Residuals": tmp_path / "m.tif"}
    installed.run("SATA step by hand", INPUT=stack, **files)
    assert_allclose(
        Result(m=tmp_path / "m.csv").series("m"), Result(sata).series("COMPONENTS"), atol=1e-6
    )
    assert_allclose(read(tmp_path / "m.tif").values, read(sata["RESIDUALS"]).values, atol=1e-5)


def test_a_killed_run_leaves_the_earlier_output_and_no_scratch_file(installed, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "l.tif").write_text("earlier")
    options = {
        "INPUT": write_nc(tmp_path / "in.nc", climate(0, 240, 30, 60)),
        "COUNT": 200,
        "RESAMPLES": 0,
        "LOADINGS": tmp_path / "l.tif",
        "REPORT": tmp_path / "r.html",
    }
    environment = {**installed.environment, "TELECONNECT_MEMORY_MB": "1", "TMPDIR": str(scratch)}
    process = subprocess.Popen(
        installed.command("sata", options), env=environment, stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not list(tmp_path.glob(".teleconnect-*/l.tif")):
        time.sleep(0.02)
    process.kill()
    assert process.wait() == -9
    assert (tmp_path / "l.tif").read_text() == "earlier" and not (tmp_path / "r.html").exists()
    assert sum(path.stat().st_size for path in scratch.rglob("*") if path.is_file()) < 100_000


LOADING = """
import sys
from qgis.core import QgsApplication
sys.modules["matplotlib"] = sys.modules["scipy"] = None
application = QgsApplication([], False)
application.initQgis()
import teleconnect
plugin = teleconnect.classFactory(None)
plugin.initProcessing()
import teleconnect.ui.desktop, teleconnect.ui.dock
print(len(application.processingRegistry().providerById("teleconnect").algorithms()), flush=True)
"""


def test_the_plugin_loads_without_scipy_and_matplotlib(installed):
    done = subprocess.run(
        [sys.executable, "-c", LOADING],
        cwd=installed.plugins,
        env=installed.environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(len(jobs.ALL_IDS) + len(list(MODELS.glob("*.model3"))))], (
        done.stderr
    )


def test_lists_of_netcdf_files_keep_their_names_and_order(run, installed, tmp_path):
    stacks = [write_nc(tmp_path / f"{name}.nc", climate(len(name))) for name in ("sst", "rain")]
    installed.run("extendedsata", INPUTS=stacks, COUNT=2, LOADINGS=tmp_path / "l.tif")
    run("extendedsata", INPUTS=stacks, COUNT=2, LOADINGS=tmp_path / "here.tif")
    assert_allclose(read(tmp_path / "l_rain.tif").values, read(tmp_path / "here_rain.tif").values)


def test_a_grib_with_padding_leaves_the_json_valid(installed, tmp_path):
    grib, image = tmp_path / "a.grb2", write_tif(tmp_path / "a.tif", climate()[0])
    gdal.Translate(str(grib), str(image), format="GRIB")
    grib.write_bytes(grib.read_bytes() + bytes(100))
    for algorithm, name in (
        ("buildstack", "SOURCE"),
        ("buildstack", "LAYERS"),
        ("toprank", "INPUT"),
    ):
        result = installed.run(algorithm, OUTPUT=tmp_path / "o.tif", **{name: grib})
        assert read(result["OUTPUT"]).values.shape == (1, 6, 12)
