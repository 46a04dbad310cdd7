import os
from pathlib import Path

import headless
import pytest

os.environ.pop("TELECONNECT_MEMORY_MB", None)
headless.register()


@pytest.fixture(scope="session")
def qgis():
    return headless.start_qgis()


@pytest.fixture(params=["raising", "silent"])
def either_gdal(request, qgis):
    """GDAL as Processing has it, and as a bare script has it."""
    headless.gdal_exceptions(request.param == "raising")
    yield
    headless.gdal_exceptions(True)


@pytest.fixture
def run(qgis, tmp_path):
    """run("sata", "LOADINGS", INPUT=...) writes the named outputs in the test's folder."""
    from support.running import Runner

    return Runner(tmp_path)


@pytest.fixture
def project(qgis):
    from qgis.core import QgsProject

    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture(scope="session")
def local_catalogue(qgis, tmp_path_factory):
    from support.mirror import mirror

    with mirror(tmp_path_factory.mktemp("mirror")) as text:
        yield text


@pytest.fixture(scope="session")
def installed(tmp_path_factory, local_catalogue):
    """qgis_process, with the plugin's ZIP in a clean profile."""
    from command_line import QgisProcess

    process = QgisProcess(tmp_path_factory.mktemp("profile"))
    (process.plugins / "teleconnect/resources/catalogue.json").write_text(local_catalogue)
    return process


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TELECONNECT_DATA", headless.ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public test data is absent; TELECONNECT_DATA names its folder")
    return folder
