"""What every algorithm shares. A subclass states its identity, `parameters` and `perform`."""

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
from ...gis.write.ingredients import made_of
from ...gis.write.staging import Staging
from . import settings
from .job import Job
from .messages import as_messages
from .outputs import Outputs
from .parameters import Parameter
from .refreshing import Changed, refresh_layers
from .values import LAYER_TYPES, plain, read_value, sources

GROUPS = {
    "prepare": "Prepare",
    "series": "Series and maps",
    "patterns": "Find patterns",
    "som": "Correlation-map SOM",
    "associations": "Association patterns",
}


class Algorithm(QgsProcessingAlgorithm):
    ID = TITLE = GROUP = SUMMARY = CITATION = ""
    METHOD = ""  # a paragraph for the report's methods, where the summary will not do

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def perform(self, job: Job) -> None:
        raise NotImplementedError

    def layer_files(self, values: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        """File outputs that hold a layer whose kind depends on the values, with their suffixes."""
        return {}

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return GROUPS[self.GROUP]

    def icon(self) -> QIcon:
        return QIcon(settings.ICON)

    def shortHelpString(self) -> str:
        texts = (self.SUMMARY, self.METHOD, self.CITATION)
        return "\n".join(escape(text, quote=False) for text in texts if text)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self.parameters():
            self.addParameter(parameter)

    def _inputs(self) -> list[Parameter]:
        return [one for one in self.parameterDefinitions() if not one.isDestination()]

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
            return False, str(error)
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
            self._values = {
                one.name(): read_value(one, parameters, context) for one in self._inputs()
            }
            self._sources = [
                source for one in self._inputs() for source in sources(one, parameters, context)
            ]
        except TeleconnectError as error:
            self._refusal = error
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        with as_messages():
            if self._refusal:
                raise self._refusal
            workspace = Workspace(settings.memory_budget(), QgsProcessingUtils.tempFolder())
            with workspace, Staging() as staging:
                staging.protect(part for one in self._sources for part in made_of(*one))
                job = Job(
                    self, self._values, feedback or QgsProcessingFeedback(), workspace, staging
                )
                job.outputs = Outputs(
                    self, parameters, context, staging, job.progress, self.layer_files(self._values)
                )
                job.outputs.metadata.update(job.provenance())
                self.perform(job)
                job.progress.at(1)
                results, self._changed = job.outputs.commit(), job.outputs.changed
                return results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        refresh_layers(context, self._changed)
        return {}
