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
    values: Mapping[str, Any]
    record: Record
    progress: Progress
    workspace: Workspace
    outputs: Outputs

    def __getitem__(self, parameter: Parameter[T]) -> T:
        return self.values[parameter.name]

    def get(self, parameter: Parameter[T], otherwise: T) -> T:
        """For a parameter that not every algorithm has."""
        return self.values.get(parameter.name, otherwise)

    def protect(self, files: Sequence[str]) -> None:
        """Keep outputs off files that no parameter names, such as those in a folder."""
        self.outputs.staging.protect(
            part for file in files for part in ingredients_of(file, "", True)
        )
