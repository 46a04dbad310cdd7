"""What every algorithm shares. A subclass states its identity and parameters, and `perform`s."""

from __future__ import annotations

from collections.abc import Mapping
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
from ...gis.write.ingredients import ingredients_of
from ...gis.write.staging import Staging
from . import settings
from .job import Job
from .messages import as_messages, in_dialog_words
from .missing import with_codes, with_missing
from .outputs import Outputs
from .parameters import Definition, declared
from .record import Record
from .refreshing import Changed, refresh_layers
from .subjects import Subjects
from .values import LAYER_TYPES, plain, read_value, sources, with_model_sources

GROUPS = {
    "prepare": "Prepare",
    "series": "Series and maps",
    "patterns": "Find patterns",
    "som": "Correlation-map SOM",
    "associations": "Association patterns",
    "impacts": "Impacts and outlooks",
}


class Algorithm(QgsProcessingAlgorithm):
    """Its id is the name of its module, and its group that of the module's folder."""

    TITLE = PURPOSE = CITATION = ""
    EXPLANATION = ""  # a paragraph for the report's methods, where the purpose will not do

    def perform(self, job: Job) -> None:
        raise NotImplementedError

    def layer_files(self, values: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        """File outputs that hold a layer whose kind depends on the values, with their suffixes."""
        return {}

    def name(self) -> str:
        return type(self).__module__.split(".")[-1]

    def displayName(self) -> str:
        return self.TITLE

    def groupId(self) -> str:
        return type(self).__module__.split(".")[-2]

    def group(self) -> str:
        return GROUPS[self.groupId()]

    def icon(self) -> QIcon:
        return QIcon(settings.ICON)

    def shortHelpString(self) -> str:
        texts = (self.PURPOSE, self.EXPLANATION, self.CITATION)
        return "\n".join(escape(text, quote=False) for text in texts if text)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for definition in with_missing(one.definition() for one in declared(type(self)).values()):
            self.addParameter(definition)
        if report := self.outputDefinition("REPORT"):  # its name in the Results Viewer
            report.setDescription(f"Report: {self.TITLE}")

    def _inputs(self) -> list[Definition]:
        return [one for one in self.parameterDefinitions() if not one.isDestination()]

    def _labels(self) -> dict[str, str]:
        return {one.name(): one.description() for one in self.parameterDefinitions()}

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """In place of QGIS's check, which opens every layer and does not say what is wrong."""
        try:
            for one in self._inputs():
                if (
                    one.type() not in LAYER_TYPES
                    or plain(parameters.get(one.name()), context) is None
                ):
                    read_value(one, parameters, context)
        except TeleconnectError as error:
            return False, in_dialog_words(str(error), self._labels())
        return True, ""

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        # QGIS would replace a message raised here by its own, so it waits for the run.
        self._values: dict[str, Any] = {}
        self._refusal: TeleconnectError | None = None
        self._changed: list[Changed] = []
        try:
            values = {one.name(): read_value(one, parameters, context) for one in self._inputs()}
            self._values = with_codes(values, self._inputs())
            own = [source for one in self._inputs() for source in sources(one, parameters, context)]
            self._sources = with_model_sources(own, context, feedback)
        except TeleconnectError as error:
            self._refusal = error
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        # In this order, so that a failed run has closed its inputs before their copies go.
        with unpacking_in(QgsProcessingUtils.tempFolder()), as_messages(self._labels()):
            if self._refusal:
                raise self._refusal
            return self._run(parameters, context, feedback)

    def _run(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """In a frame of its own, which `as_messages` can clear to close the inputs."""
        workspace = Workspace(settings.memory_budget(), QgsProcessingUtils.tempFolder())
        with workspace, Staging() as staging:
            staging.protect(part for one in self._sources for part in ingredients_of(*one))
            record = Record(self, self._values, feedback or QgsProcessingFeedback())
            progress, files = record.progress(), self.layer_files(self._values)
            outputs = Outputs(record, parameters, context, staging, files, Subjects(self._values))
            self.perform(Job(self._values, record, progress, workspace, outputs))
            progress.at(1)
            results, self._changed = outputs.commit(), outputs.changed
            return results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        refresh_layers(context, self._changed)
        return {}
