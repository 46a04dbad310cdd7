"""What a run says of itself: in QGIS's log, in its rasters' metadata and in its report."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsProcessingFeedback

from ...core.runtime.progress import GraveWarning, Progress, SideNote
from ...gis.geometry.shapes import Box, Place, Shapes
from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource
from ...results import keys, run_settings
from . import settings
from .messages import in_dialog_words, labelled
from .parameters import without_example

_MOST_LISTED = 50  # items of a list parameter


class Setting(NamedTuple):
    """A parameter that is set: its label in the dialog, its name, and its value as text."""

    label: str
    name: str
    text: str


class Record:
    """A run's `settings`, and the `lines` of its log and its `warnings` so far.

    map_warnings: those of the warnings that bear on a result, each still of its kind.
    """

    def __init__(
        self, algorithm: Any, values: Mapping[str, Any], feedback: QgsProcessingFeedback
    ) -> None:
        self.algorithm = algorithm
        self.feedback = feedback
        self.lines: list[str] = []
        self.warnings: list[str] = []
        self.map_warnings: list[str] = []
        self.settings: list[Setting] = []
        self._percent_done = 0
        for name, value in values.items():
            text = _as_text(value)
            if text:
                label = without_example(algorithm.parameterDefinition(name).description())
                self.settings.append(Setting(label, name, text))

    @property
    def settings_by_name(self) -> dict[str, str]:
        """The text of each parameter that is set."""
        return {setting.name: setting.text for setting in self.settings}

    def progress(self) -> Progress:
        """The whole progress bar. What is logged on it goes to QGIS and into this record."""
        return Progress(self._show, self.feedback.isCanceled, self._log, self._warn)

    def method_line(self, base_period: str = "") -> str:
        """One line on how the run made its results; see `run_settings.method_line`."""
        return run_settings.method_line(
            self.algorithm.TITLE,
            self.algorithm.name(),
            self.settings_by_name,
            settings.version(),
            base_period,
        )

    def with_labels(self, text: str) -> str:
        """A text for a map's reader, with the dialog's labels in place of parameters' names."""
        labels = {
            definition.name(): without_example(definition.description())
            for definition in self.algorithm.parameterDefinitions()
        }
        return labelled(text, labels)

    def metadata(self) -> dict[str, str]:
        """The items that tell what made a raster."""
        return {
            keys.ALGORITHM_KEY: self.algorithm.name(),
            keys.VERSION_KEY: settings.version(),
            keys.PARAMETERS_KEY: json.dumps(self.settings_by_name, ensure_ascii=False),
        }

    def _show(self, fraction: float) -> None:
        percent = int(100 * fraction)
        if percent > self._percent_done:
            self._percent_done = percent
            self.feedback.setProgress(percent)

    def _log(self, text: str) -> None:
        text = in_dialog_words(text)
        self.lines.append(text)
        self.feedback.pushInfo(text)

    def _warn(self, text: str) -> None:
        worded = str(in_dialog_words(text))
        if worded in self.warnings:
            return
        self.warnings.append(worded)
        self.feedback.pushWarning(worded)
        if isinstance(text, GraveWarning):
            self.map_warnings.append(GraveWarning(worded))
        elif not isinstance(text, SideNote):
            self.map_warnings.append(worded)


def _as_text(value: Any) -> str:
    """A parameter's value for a reader. Empty if it is not set."""
    if value is None:
        return ""
    if isinstance(value, list):
        text = ", ".join(map(_as_text, value[:_MOST_LISTED]))
        return f"{text}, …" if len(value) > _MOST_LISTED else text
    if isinstance(value, (RasterSource, TableSource, Shapes)):
        return value.name
    if isinstance(value, (Box, Place)):
        coordinates = value[:-1]  # the last field is the CRS
        return ", ".join(f"{number:.10g}" for number in coordinates)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, str) and Path(value).is_absolute():
        return Path(value).name  # reports are shared; folders are private
    return str(value)
