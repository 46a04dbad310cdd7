"""The base class of every algorithm, which connects it to QGIS's Processing framework.

QGIS runs an algorithm in three stages:

1. `prepareAlgorithm`, on the main thread, turns the parameters' values into plain data.
2. `processAlgorithm`, on a worker thread, calls `perform` and then moves the outputs into place.
3. `postProcessAlgorithm`, on the main thread, refreshes the layers whose files were replaced.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import TeleconnectError
from ...core.runtime.workspace import Workspace
from ...gis.read.archives import unpacking_in
from ...gis.write.ingredients import Ingredient, ingredients_of
from ...gis.write.staging import Staging
from . import settings
from .input_files import input_files
from .job import Job
from .layer_values import LAYER_TYPES
from .messages import as_messages, in_dialog_words
from .missing import with_missing_codes, with_missing_parameter
from .outputs import Outputs
from .parameters import Definition, declared
from .record import Record
from .refreshing import ChangedFile, refresh_layers
from .subjects import Subjects
from .unwrapping import plain_value
from .values import read_value

# The folder of each group of algorithms, and its name in the toolbox.
GROUPS = {
    "prepare": "Prepare",
    "series": "Series and maps",
    "patterns": "Find patterns",
    "som": "Correlation-map SOM",
    "associations": "Association patterns",
    "impacts": "Impacts and outlooks",
}
# Functions that get an algorithm just before its dialog is made. The desktop adds its own.
DIALOG_PREPARERS: list[Callable[[QgsProcessingAlgorithm], object]] = []


class Algorithm(QgsProcessingAlgorithm):
    """A Processing algorithm. A subclass sets its texts and parameters, and defines `perform`.

    Its id is the name of its module, and its group is the module's folder. Its parameters are its
    class attributes, in the dialog's order.
    """

    TITLE = ""
    PURPOSE = ""
    CITATION = ""
    EXPLANATION = ""  # a paragraph for the report's methods, where the purpose will not do
    TAKES_RESULTS = False  # whether its stack may also be a result, whose bands are no dates

    def perform(self, job: Job) -> None:
        """Do the algorithm's work. This runs on a worker thread, so it must not touch a layer."""
        raise NotImplementedError

    def layer_files(self, values: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        """Return the allowed suffixes of each file output that holds a layer.

        This is for an output that is a raster or a table depending on the run's `values`.
        """
        return {}

    def name(self) -> str:
        """Return the id within the provider, which is the module's name."""
        return type(self).__module__.split(".")[-1]

    def displayName(self) -> str:
        """Return the name in the toolbox."""
        return self.TITLE

    def groupId(self) -> str:
        """Return the group's id, which is the name of the module's folder."""
        return type(self).__module__.split(".")[-2]

    def group(self) -> str:
        """Return the group's name in the toolbox."""
        return GROUPS[self.groupId()]

    def icon(self) -> QIcon:
        """Return the plugin's icon, which all algorithms share."""
        return QIcon(settings.ICON)

    def shortHelpString(self) -> str:
        """Return the HTML that the dialog shows beside the parameters."""
        texts = (self.PURPOSE, self.EXPLANATION, self.CITATION)
        return "\n".join(escape(text, quote=False) for text in texts if text)

    def createInstance(self) -> Algorithm:
        """Return a new instance, of which QGIS takes one for each run."""
        return type(self)()

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """Leave the dialog to QGIS, but let the desktop know that it is about to be made."""
        for prepare in DIALOG_PREPARERS:
            prepare(self)

    def initAlgorithm(self, configuration: Any = None) -> None:
        """Register the declared parameters, and MISSING if the algorithm reads data."""
        parameters = declared(type(self)).values()
        definitions = [parameter.definition() for parameter in parameters]
        for definition in with_missing_parameter(definitions):
            self.addParameter(definition)
        report = self.outputDefinition("REPORT")
        if report:
            report.setDescription(f"Report: {self.TITLE}")  # its name in the Results Viewer

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """Return whether the values can be used, and if not, why. No layer is read.

        This replaces QGIS's check, which opens every layer and does not say what is wrong.
        """
        try:
            for definition in self._input_definitions():
                if not _names_layer(definition, parameters, context):
                    read_value(definition, parameters, context)
        except TeleconnectError as error:
            return False, in_dialog_words(str(error), self._labels())
        return True, ""

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Read the values as plain data, and note the files that no output may overwrite."""
        self._values: dict[str, Any] = {}
        self._refusal: TeleconnectError | None = None
        self._changed: list[ChangedFile] = []
        definitions = self._input_definitions()
        try:
            values = {
                definition.name(): read_value(definition, parameters, context)
                for definition in definitions
            }
            self._values = with_missing_codes(values, definitions)
            self._input_files = input_files(definitions, parameters, context, feedback)
        except TeleconnectError as error:
            # QGIS would replace a message raised here by its own, so it waits for the run.
            self._refusal = error
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """Run the algorithm, and return where each output is. A user's mistake is a message."""
        # In this order, so that a failed run has closed its inputs before their copies go.
        with unpacking_in(QgsProcessingUtils.tempFolder()), as_messages(self._labels()):
            if self._refusal:
                raise self._refusal
            return self._run(parameters, context, feedback)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """Refresh the project's layers whose files the run has replaced."""
        refresh_layers(context, self._changed)
        return {}

    def _run(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """Perform the job, and commit its outputs.

        This has a stack frame of its own, which `as_messages` can clear to close the inputs.
        """
        workspace = Workspace(settings.memory_budget(), QgsProcessingUtils.tempFolder())
        with workspace, Staging() as staging:
            staging.protect(self._protected_files())
            record = Record(self, self._values, feedback or QgsProcessingFeedback())
            progress = record.progress()
            layer_files = self.layer_files(self._values)
            outputs = Outputs(
                record, parameters, context, staging, layer_files, Subjects(self._values)
            )
            self.perform(Job(self._values, record, progress, workspace, outputs))
            progress.at(1)
            results = outputs.commit()
            self._changed = outputs.changed
            return results

    def _protected_files(self) -> Iterator[Ingredient]:
        """Yield the input files, and every file that they need in turn."""
        for path, table in self._input_files:
            yield from ingredients_of(path, table)

    def _input_definitions(self) -> list[Definition]:
        definitions = self.parameterDefinitions()
        return [definition for definition in definitions if not definition.isDestination()]

    def _labels(self) -> dict[str, str]:
        """Return the dialog's label for each parameter's name."""
        definitions = self.parameterDefinitions()
        return {definition.name(): definition.description() for definition in definitions}


def _names_layer(
    definition: Definition, parameters: dict[str, Any], context: QgsProcessingContext
) -> bool:
    """Return whether the parameter takes layers and is set."""
    if definition.type() not in LAYER_TYPES:
        return False
    return plain_value(parameters.get(definition.name()), context) is not None
