"""One run of an algorithm: its values, and where it reports, works and writes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from ...gis.write.ingredients import ingredients_of
from .outputs import Outputs
from .parameters import Parameter
from .record import Record

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """What an algorithm's `perform` is passed. `job[parameter]` is that parameter's value.

    values: the value of each input parameter by its name, as plain data.
    record: the run's settings, log and warnings, which the outputs and the report repeat.
    progress: the progress bar and the log. It raises an error once the user has cancelled.
    workspace: the memory budget, and the place for data that exceed it.
    outputs: the outputs, which are staged until the run has succeeded.
    """

    values: Mapping[str, Any]
    record: Record
    progress: Progress
    workspace: Workspace
    outputs: Outputs

    def __getitem__(self, parameter: Parameter[T]) -> T:
        return self.values[parameter.name]

    def get(self, parameter: Parameter[T], default: T) -> T:
        """Return a parameter's value, or `default` if this algorithm has no such parameter."""
        return self.values.get(parameter.name, default)

    def protect(self, files: Sequence[str]) -> None:
        """Keep outputs off files that no parameter names, such as those in a folder."""
        ingredients = []
        for file in files:
            ingredients += ingredients_of(file, table="", listed=True)
        self.outputs.staging.protect(ingredients)
