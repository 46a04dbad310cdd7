import os
from pathlib import Path

import headless
import pytest

os.environ.pop("TELECONNECT_MEMORY_MB", None)
headless.register()


@pytest.fixture(scope="session")
def qgis():
    return headless.start_qgis()


@pytest.fixture
def run(qgis, tmp_path):
    """run("sata", "LOADINGS", INPUT=...) writes the named outputs in the test's folder."""
    from support.running import Runner

    return Runner(tmp_path)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TELECONNECT_DATA", headless.ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public test data is absent; TELECONNECT_DATA names its folder")
    return folder
