"""Writes the example models. Run it with QGIS 3.22, whose files every later QGIS opens."""

from __future__ import annotations

from dataclasses import dataclass, field

from headless import ROOT, start_qgis
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

_OUTPUT_SPACING = 45  # between boxes in the model designer


@dataclass(frozen=True)
class Step:
    """One algorithm in a model.

    values: its parameters. '@NAME' is a model input, and '@step.OUTPUT' an earlier step's output.
    outputs: the titles of those of its outputs that are also the model's.
    """

    name: str
    algorithm: str
    title: str
    values: dict[str, object]
    outputs: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """A model. Each of its `inputs` copies a parameter, named as 'algorithm.PARAMETER'."""

    file: str
    name: str
    about: str
    inputs: dict[str, str]
    steps: list[Step]


STACK = {"INPUT": "@INPUT", "FIRST_DATE": "@FIRST_DATE", "PREPROCESS": "standardized"}
PERIOD = {"START": "@START", "END": "@END"}
SIDES = ("PREDICTOR", "PREDICTOR_SEASON", "TARGET", "TARGET_SEASON")
EXAMPLES = [
    Example(
        "sata_step",
        "SATA step by hand",
        "One step of SATA from separate modules, as in Figure 2 of He and Eastman (2020). On a "
        "stack without gaps it equals SATA with one component.",
        {"INPUT": "sata.INPUT", "FIRST_DATE": "sata.FIRST_DATE"},
        [
            Step("hidden", "eof", "Hidden vector", {**STACK, "COUNT": 1}),
            Step("correlate", "correlate", "Correlate", {**STACK, "INDEX": "@hidden.COMPONENTS"}),
            Step("rank", "toprank", "Top 0.5% of r²", {"INPUT": "@correlate.R2"}),
            Step(
                "profile",
                "profile",
                "Mean in one phase",
                {**STACK, "SITES": "@rank.OUTPUT", "PHASE": "@correlate.R"},
                {"OUTPUT": "Component"},
            ),
            Step(
                "regress",
                "correlate",
                "Regress",
                {**STACK, "INDEX": "@profile.OUTPUT"},
                {"RESIDUALS": "Residuals"},
            ),
        ],
    ),
    Example(
        "sata_paper",
        "SATA paper workflow",
        "The analysis of He and Eastman (2020): SATA and EOT of standardized anomalies, and the "
        "components against climate indices and against the EOTs, as in their Table 2.",
        {
            "INPUT": "sata.INPUT",
            "INDICES": "compareindices.INDICES",
            "FIRST_DATE": "sata.FIRST_DATE",
            "START": "sata.START",
            "END": "sata.END",
        },
        [
            Step(
                "sata",
                "sata",
                "SATA",
                {**STACK, **PERIOD, "INDICES": "@INDICES"},
                {"LOADINGS": "SATA loadings", "CENTRES": "SATA centres", "REPORT": "SATA report"},
            ),
            Step("eot", "eot", "EOT", {**STACK, **PERIOD}),
            Step(
                "indices",
                "compareindices",
                "SATA against indices",
                {"SERIES": "@sata.COMPONENTS", "INDICES": "@INDICES"},
                {"OUTPUT": "SATA against indices"},
            ),
            Step(
                "methods",
                "compareindices",
                "SATA against EOT",
                {"SERIES": "@sata.COMPONENTS", "INDICES": "@eot.COMPONENTS", "MAX_LAG": 0},
                {"OUTPUT": "SATA against EOT"},
            ),
        ],
    ),
    Example(
        "som_paper",
        "SOM paper workflow",
        "The analysis of Hunt et al. (2013): a SOM of the correlation maps of an observed stack, "
        "and models measured against it.",
        {
            "INPUT": "correlationsom.INPUT",
            "INPUTS": "somcompare.INPUTS",
            "FIRST_DATE": "sata.FIRST_DATE",
        },
        [
            Step(
                "som",
                "correlationsom",
                "SOM of the reference",
                {"INPUT": "@INPUT", "FIRST_DATE": "@FIRST_DATE"},
                {"REGIONS": "Reference regions", "REPORT": "SOM report"},
            ),
            Step(
                "compare",
                "somcompare",
                "Compare the models",
                {"SOM": "@som.SOM", "INPUTS": "@INPUTS", "FIRST_DATE": "@FIRST_DATE"},
                {
                    "REGIONS": "Model regions",
                    "SUMMARY": "Comparison",
                    "REPORT": "Comparison report",
                },
            ),
        ],
    ),
    Example(
        "eomsap_paper",
        "EOMSAP paper workflow",
        "The analysis of Xue and Liao (2017): ENSO events from an index, and the patterns of "
        "several "
        "variables during them. Set the period to that of the stacks: events are defined over it.",
        {
            "INPUTS": "eomsap.INPUTS",
            "INDEX": "classifyevents.INDEX",
            "FIRST_DATE": "sata.FIRST_DATE",
            "START": "sata.START",
            "END": "sata.END",
            "CONFIDENCE": "eomsap.CONFIDENCE",
        },
        [
            Step(
                "events",
                "classifyevents",
                "Classify events",
                {"INDEX": "@INDEX", **PERIOD},
                {"REPORT": "Events report"},
            ),
            Step(
                "mine",
                "eomsap",
                "EOMSAP",
                {
                    "INPUTS": "@INPUTS",
                    "INDEX": "@events.OUTPUT",
                    "FIRST_DATE": "@FIRST_DATE",
                    "CONFIDENCE": "@CONFIDENCE",
                    **PERIOD,
                },
                {
                    "POSITIVE_MAP": "High event patterns",
                    "NEGATIVE_MAP": "Low event patterns",
                    "PATTERNS": "Patterns",
                    "REPORT": "EOMSAP report",
                },
            ),
        ],
    ),
    Example(
        "rain_outlook",
        "From SST to a rain outlook",
        "Finds the teleconnections of an SST stack with SATA, maps their links with rain, and "
        "makes an outlook of a rainy season from an earlier season of SST. The outlook finds its "
        "own components in every fit, so that no year helps to predict itself.",
        {**{name: f"outlook.{name}" for name in SIDES}, "FIRST_DATE": "sata.FIRST_DATE"},
        [
            Step(
                "sata",
                "sata",
                "SATA of SST",
                {**STACK, "INPUT": "@PREDICTOR", "COUNT": 3},
                {"LOADINGS": "SST patterns"},
            ),
            Step(
                "links",
                "correlate",
                "Rain three months later",
                {**STACK, "INPUT": "@TARGET", "INDEX": "@sata.COMPONENTS", "LAG": 3},
                {"REPORT": "Links report"},
            ),
            Step(
                "outlook",
                "outlook",
                "Outlook",
                {
                    **{name: f"@{name}" for name in (*SIDES, "FIRST_DATE")},
                    "METHOD": "sata",
                },
                {
                    "LIKELIEST": "Outlook",
                    "PROBABILITIES": "Probabilities",
                    "SKILL": "Skill",
                    "REPORT": "Outlook report",
                },
            ),
        ],
    ),
]


def parameter_source(value: object) -> QgsProcessingModelChildParameterSource:
    """Return QGIS's form of one of a `Step`'s values."""
    sources = QgsProcessingModelChildParameterSource
    text = str(value)
    if not text.startswith("@"):
        return sources.fromStaticValue(value)
    name, _, output = text[1:].partition(".")
    if output:
        return sources.fromChildOutput(name, output)
    return sources.fromModelParameter(name)


def build(example: Example) -> QgsProcessingModelAlgorithm:
    """Return the model, with its inputs in a row and its steps in a staircase below them."""
    model = QgsProcessingModelAlgorithm(example.name, "Example models")
    model.setHelpContent({"ALG_DESC": example.about})
    _add_inputs(model, example.inputs)
    y = 170
    for number, step in enumerate(example.steps):
        indent = 90 * number
        child = _child_algorithm(step, QPointF(280 + indent, y))
        outputs = _model_outputs(step, 600 + indent, y)
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(child)
        y += max(100, _OUTPUT_SPACING * len(outputs) + 20)
    model.updateDestinationParameters()
    return model


def _add_inputs(model: QgsProcessingModelAlgorithm, inputs: dict[str, str]) -> None:
    """Give the model copies of algorithms' parameters, with none of them under Advanced."""
    registry = QgsApplication.processingRegistry()
    for column, (name, origin) in enumerate(inputs.items()):
        algorithm_id, parameter_name = origin.split(".")
        algorithm = registry.algorithmById(f"teleconnect:{algorithm_id}")
        definition = algorithm.parameterDefinition(parameter_name).clone()
        definition.setFlags(definition.flags() & ~definition.Flag.FlagAdvanced)
        box = QgsProcessingModelParameter(name)
        box.setPosition(QPointF(130 + 230 * column, 50))
        model.addModelParameter(definition, box)
    model.setParameterOrder(list(inputs))


def _child_algorithm(step: Step, position: QPointF) -> QgsProcessingModelChildAlgorithm:
    child = QgsProcessingModelChildAlgorithm(f"teleconnect:{step.algorithm}")
    child.setChildId(step.name)
    child.setDescription(step.title)
    child.setPosition(position)
    # QGIS 3.22 calls a model invalid unless it spells out the defaults.
    values = {}
    for parameter in child.algorithm().parameterDefinitions():
        if not parameter.flags() & parameter.Flag.FlagOptional:
            values[parameter.name()] = parameter.defaultValue()
    values.update(step.values)
    for name, value in values.items():
        child.addParameterSources(name, [parameter_source(value)])
    return child


def _model_outputs(step: Step, x: int, y: int) -> dict[str, QgsProcessingModelOutput]:
    """Return a step's outputs by title, drawn in a column from (x, y) down."""
    outputs = {}
    for row, (name, title) in enumerate(step.outputs.items()):
        output = QgsProcessingModelOutput(title, title)
        output.setChildId(step.name)
        output.setMandatory(name == "RESIDUALS")  # or it would be off, as in its algorithm
        output.setChildOutputName(name)
        output.setPosition(QPointF(x, y + _OUTPUT_SPACING * row))
        outputs[title] = output
    return outputs


if __name__ == "__main__":
    start_qgis()
    for example in EXAMPLES:
        path = ROOT / "resources" / "models" / f"{example.file}.model3"
        if not build(example).toFile(str(path)):
            raise SystemExit(f"{example.file} was not written")
