import os
from pathlib import Path

import headless
import pytest

os.environ.pop("TELECONNECT_MEMORY_MB", None)
headless.register()

# What `make quick` leaves out: whole runs in each host, failing disks, clusters and calibration.
SLOW = (
    "tests/algorithms/",
    "tests/api/test_dask.py",
    "tests/core/decomposition/test_distant_links.py",
    "tests/core/io/test_damaged_files.py",
    "tests/gis/geometry/test_any_pair.py",
    "tests/gis/read/test_magnitudes.py",
    "tests/gis/write/test_failed_writes.py",
    "tests/gis/write/test_outputs.py",
    "tests/test_calibration.py",
    "tests/test_docs.py",
    "tests/test_installed.py",
    "tests/ui/",
)
# These stay, so that every algorithm is still declared and run once.
QUICK_ALL_THE_SAME = (
    "tests/algorithms/test_every_algorithm.py::test_in_a_model",
    "tests/algorithms/test_provider.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW) and not item.nodeid.startswith(QUICK_ALL_THE_SAME):
            item.add_marker(pytest.mark.slow)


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
