"""What other hosts do: broken packages, and QGIS 4. Stand-ins play them."""

import gc
import re
import sys

import pytest
from qgis.core import QgsApplication, QgsProcessingException, QgsRasterFileWriter
from qgis.PyQt.QtCore import QObject, QObjectCleanupHandler

from support.fields import climate
from support.files import write_tif
from teleconnect.algorithms.framework import citations, messages
from teleconnect.gis.read.stack import RasterSource
from teleconnect.ui import desktop
from teleconnect.ui.preparation import PreparationTask

# What a package's __init__.py does, and the words of it that the user needs.
FAULTS = {
    "library": ("raise ImportError('Library not loaded: libgcc', name='_fitpack')", "libgcc"),
    "nameless": ("raise ImportError('multiarray failed to import')", "multiarray"),
    "dependency": ("import absent_dependency", "absent_dependency"),
    "other numpy": ("raise ValueError('numpy.dtype size changed')", "size changed"),
    "dll": ("raise OSError('The module could not be found')", "could not be found"),
}


@pytest.fixture
def spoil(monkeypatch, tmp_path_factory):
    """spoil(package, code) puts a package that runs `code` in the real one's place."""

    def spoil(package, code=None):
        for name in list(sys.modules):
            if name.split(".")[0] == package or name.startswith("teleconnect.reports."):
                monkeypatch.delitem(sys.modules, name)
        if code is None:
            monkeypatch.setitem(sys.modules, package, None)
            return
        folder = tmp_path_factory.mktemp("packages") / package
        folder.mkdir()
        (folder / "__init__.py").write_text(code)
        monkeypatch.syspath_prepend(folder.parent)

    return spoil


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("package", ["scipy", "matplotlib"])
def test_a_broken_package_gives_its_cause_and_a_remedy(run, tmp_path, spoil, package, fault):
    stack, (code, words) = write_tif(tmp_path / "in.tif", climate()), FAULTS[fault]
    spoil(package, code)
    message = run.refusal("sata", "LOADINGS REPORT", INPUT=stack, COUNT=1)
    assert f"package {package}" in message and words in message and "restart QGIS" in message


@pytest.mark.parametrize("code", [None, FAULTS["library"][0]], ids=["absent", "broken"])
@pytest.mark.parametrize(
    ("platform", "words"),
    [("darwin", "newest QGIS"), ("win32", "OSGeo4W Setup"), ("linux", "package manager")],
)
def test_the_remedy_suits_the_system(spoil, monkeypatch, platform, words, code):
    spoil("scipy", code)
    with pytest.raises(QgsProcessingException) as caught, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        with messages.as_messages():
            import scipy.linalg  # noqa: F401
    assert words in str(caught.value)
    assert ("python3-scipy" in str(caught.value)) == (platform != "darwin")


def test_a_compiled_module_imported_directly_is_traced_to_its_package():
    error = ImportError("dlopen failed", name="_path", path="/site/matplotlib/_path.so")
    with pytest.raises(QgsProcessingException, match="package matplotlib"), messages.as_messages():
        raise error


def test_other_errors_are_not_blamed_on_the_packages():
    from scipy.linalg import eigh

    with pytest.raises(ValueError, match="square"), messages.as_messages():
        eigh([[1, 2, 3]])
    with pytest.raises(ImportError, match="absent_dependency"), messages.as_messages():
        import absent_dependency  # noqa: F401


@pytest.mark.parametrize("code", [None, FAULTS["library"][0]], ids=["absent", "broken"])
@pytest.mark.parametrize("package", ["scipy", "matplotlib"])
def test_the_explorer_is_given_the_remedy(qgis, tmp_path, spoil, package, code):
    source = RasterSource(str(write_tif(tmp_path / "in.tif", climate())), "in")
    shown = []
    task = PreparationTask(source, shown.append)
    spoil(package, code)
    task.finished(task.run())
    assert f"package {package}" in shown[0] and "restart QGIS" in shown[0]


def test_qgis_4_is_offered_the_raster_formats_that_qgis_3_is(qgis):
    provider = QgsApplication.processingRegistry().providerById("teleconnect")
    drivers, extensions = zip(*provider.supportedOutputRasterLayerFormatAndExtensions())
    assert list(extensions) == provider.supportedOutputRasterLayerExtensions()
    assert set(drivers) == {provider.defaultRasterFileFormat()}
    # QGIS 4 gives a temporary output the first extension of the default driver.
    assert QgsRasterFileWriter.extensionsForFormat(drivers[0])[0] == "tif"


def test_an_example_opens_without_the_python_designer(qgis, monkeypatch):
    class Designer(QObject):
        def setModel(self, model):
            self.model = model

        def show(self):
            self.shown = True

    monkeypatch.setitem(sys.modules, "processing.modeler.ModelerDialog", None)
    monkeypatch.setattr(desktop, "QgsModelDesignerDialog", Designer)
    name = "teleconnect:EOMSAP paper workflow"
    designer = desktop.Desktop.open_model(name)
    assert designer.shown and designer.model.childAlgorithms()
    assert not designer.model.sourceFilePath()
    assert designer.model is not QgsApplication.processingRegistry().algorithmById(name)
    window = QObjectCleanupHandler()
    window.add(designer)
    del designer
    gc.collect()
    assert not window.isEmpty(), "Python closed the window"
    window.clear()


def test_every_citation_has_a_doi():
    cited = [text for name, text in vars(citations).items() if name.isupper()]
    assert cited and all(re.search(r"\. doi:10\.\d{4}/\S+$", text) for text in cited)
