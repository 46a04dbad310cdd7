"""The example models, and a user's own in the model designer."""

import re

import processing
from desktop import finish, layers
from dialog_steps import added_by
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsExpression,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelParameter,
    QgsProcessingParameterExtent,
)
from qgis.core import QgsProcessingModelChildAlgorithm as Child
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QGraphicsView, QLineEdit
from stepping import HERE, problems


def run_the_models():
    sst, rain, pressure, model, index = (
        layers()[f"Synthetic {n}"]
        for n in ("SST", "rain", "pressure", "model pressure", "ENSO index")
    )
    ramp = "singlebandpseudocolor"
    for name, inputs, expected in (
        ("SATA step by hand", {"INPUT": sst}, {"Component": None, "Residuals": ramp}),
        (
            "SATA paper workflow",
            {"INPUT": sst, "INDICES": [index]},
            {
                "SATA loadings": ramp,
                "SATA centres": "RuleRenderer",
                "SATA against indices": None,
                "SATA against EOT": None,
            },
        ),
        (
            "SOM paper workflow",
            {"INPUT": pressure, "INPUTS": [model]},
            {"Reference regions": "paletted", "Model regions": "paletted", "Comparison": None},
        ),
        (
            "EOMSAP paper workflow",
            {"INPUTS": [sst, rain], "INDEX": index},
            {"El Niño patterns": "paletted", "La Niña patterns": "paletted", "Patterns": None},
        ),
    ):
        assert (added := added_by(name, **inputs)) == expected, added
        designer = utils.plugins["teleconnect"].desktop.open_model(f"teleconnect:{name}")
        assert designer.model().validate()[0], designer.model().validate()
        assert len(designer.findChild(QGraphicsView).items()) > 8
        designer.close()
    # QGIS itself first tries each of a model's intermediate rasters as a vector layer.
    problems[:] = [one for one in problems if not re.match(r"OGR: Cannot open \S+\.tif", one)]


def edited(model, step, change):
    """The step as the designer saves it, once `change` has had the box's widget."""
    window = ModelerParametersDialog(step.algorithm(), model, step.childId(), step.configuration())
    (line,) = window.findChildren(QLineEdit, "mCondensedLineEdit")
    change(line)
    model.setChildAlgorithm(window.createAlgorithm())
    window.reject()
    return model.childAlgorithm(step.childId())


def typing(text):
    return lambda line: (line.selectAll(), QTest.keyClicks(line, text))


def model_with_a_box(source):
    model, step = QgsProcessingModelAlgorithm("boxed"), Child("teleconnect:eof")
    model.addModelParameter(QgsProcessingParameterExtent("box"), QgsProcessingModelParameter("box"))
    stack = QgsExpression.quotedString(layers()["Synthetic SST"].source())
    step.addParameterSources("INPUT", [Source.fromExpression(stack)])
    step.addParameterSources("EXTENT", [source])
    return model, model.childAlgorithm(model.addChildAlgorithm(step))


def run_model(model, typed):
    assert model.toFile(str(HERE / "boxed.model3"))
    assert (saved := QgsProcessingModelAlgorithm()).fromFile(str(HERE / "boxed.model3"))
    saved.setProvider(QgsApplication.processingRegistry().providerById("model"))
    window = processing.createAlgorithmDialog(saved.create())
    window.show()
    QTest.keyClicks(window.findChild(QLineEdit, "mCondensedLineEdit"), typed)
    return finish(window)


def design_a_box_across_the_date_line():
    model, step = model_with_a_box(Source.fromStaticValue(None))
    step = edited(model, step, lambda line: None)
    assert not step.parameterSources()["EXTENT"][0].staticValue()
    step = edited(model, step, typing("171E,171W,6S,6N"))
    edited(model, step, lambda line: None)
    assert " 24 cells analysed" in (log := run_model(model, "0,30,0,30")), log
    earlier = len(problems)
    edited(model, step, typing("171,-171,-6"))
    assert "Write it as 170,190" in (log := run_model(model, "0,30,0,30")), log
    del problems[earlier:]  # QGIS logs the refusal


def give_a_model_a_box_across_the_date_line():
    model, step = model_with_a_box(Source.fromModelParameter("box"))
    edited(model, step, lambda line: None)
    assert " 24 cells analysed" in (log := run_model(model, "171,-171,-6,6")), log
    assert "teleconnect.ui.widgets.Box" in (HERE / "boxed.model3").read_text("utf-8")  # as stored
