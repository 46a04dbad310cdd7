import os
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingUtils, QgsSettings

from support.fields import climate
from support.files import write_tif
from support.running import Feedback
from teleconnect.algorithms.framework import settings


@pytest.fixture
def python(qgis):
    if not os.environ.get("TELECONNECT_TEST_TENSORFLOW"):
        pytest.skip("TELECONNECT_TEST_TENSORFLOW does not name a Python with TensorFlow")
    yield os.environ["TELECONNECT_TEST_TENSORFLOW"]
    QgsSettings().remove("Processing/Configuration")


def agreement(first, second):
    return [
        abs(np.corrcoef(a, b)[0, 1])
        for a, b in zip(first.series("COMPONENTS").T, second.series("COMPONENTS").T)
    ]


def test_it_agrees_with_exact_repeats_and_remembers_its_python(run, tmp_path, python):
    options = {
        "INPUT": write_tif(tmp_path / "in.tif", climate(dates=240)),
        "COUNT": 2,
        "TOP_PERCENT": 15,
    }
    trained = run(
        "sata", "COMPONENTS REPORT", ENGINE="tensorflow", PYTHON=python, SEED=3, **options
    )
    assert min(agreement(trained, run("sata", "COMPONENTS", **options))) > 0.99
    assert "loss for each component" in Path(trained["REPORT"]).read_text("utf-8")
    assert (
        trained.log.count("Training with TensorFlow") == 1
        and settings.stored(settings.PYTHON) == python
    )
    short = {"ENGINE": "tensorflow", "EPOCHS": 5, "SETTLE": False, "ACTIVATION": "tanh", **options}
    one, again, other = (run("sata", "COMPONENTS", SEED=seed, **short) for seed in (1, 1, 2))
    assert one.rows("COMPONENTS") == again.rows("COMPONENTS") != other.rows("COMPONENTS")
    assert "after 5 epochs, and not yet settled" in one.warnings


def test_the_papers_settings_converge_on_real_sst(run, data, python):
    options = {"INPUT": data / "sst/era5_sst_tropics.nc", "COUNT": 2}
    trained = run("sata", "COMPONENTS", ENGINE="tensorflow", PYTHON=python, **options)
    assert min(agreement(trained, run("sata", "COMPONENTS", **options))) > 0.99


def test_a_cancel_ends_the_process(run, tmp_path, python):
    class CancelInTraining(Feedback):
        def isCanceled(self):
            return any("Training" in line for line in self.lines)

    options = {
        "INPUT": write_tif(tmp_path / "in.tif", climate()),
        "ENGINE": "tensorflow",
        "EPOCHS": 100_000,
    }
    assert "cancelled" in run.refusal(
        "sata", "COMPONENTS", feedback=CancelInTraining(), PYTHON=python, **options
    )
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    assert not list(Path(QgsProcessingUtils.tempFolder()).glob("teleconnect-*"))


@pytest.mark.parametrize("program", ["", "/no/such/python", sys.executable])
def test_without_tensorflow_the_message_says_how_to_get_it(run, tmp_path, program):
    stack = write_tif(tmp_path / "in.tif", climate())
    assert "pip install tensorflow" in run.refusal(
        "sata", "COMPONENTS", INPUT=stack, ENGINE="tensorflow", PYTHON=program
    )
