"""The description of a variable that the rules work on, and the log that they report to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

# Attributes by which a variable names others that serve it.
LINKING_ATTRIBUTES = ("bounds", "climatology", "coordinates", "cell_measures")


class CFVariable(ABC):
    """A variable or a coordinate of a file. Its values are read only when a rule needs them.

    name: without its group.
    path: with its group, as /forecast/time.
    dimensions, shape: the name and the length of each dimension.
    is_numeric: False for text.
    """

    name: str
    path: str
    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    is_numeric: bool

    @property
    @abstractmethod
    def attributes(self) -> Mapping[str, Any]:
        """Its attributes by name."""

    @abstractmethod
    def numbers(self) -> np.ndarray:
        """Read a numeric variable, unpacked, as float64 of its `shape`."""

    @abstractmethod
    def texts(self) -> list[str]:
        """Read a variable of text that has one dimension."""

    @property
    def units(self) -> str:
        """Its `units` attribute, or an empty text."""
        return str(self.attributes.get("units", ""))

    def labels(self) -> list[str]:
        """Return a coordinate's values as a user would type them."""
        if self.is_numeric:
            return [f"{value:.8g}" for value in self.numbers()]
        return self.texts()

    def numbers_at(self, positions: Mapping[str, int]) -> np.ndarray:
        """Read it at a position along each dimension in `positions`, and all along the rest."""
        index = tuple(positions.get(name, slice(None)) for name in self.dimensions)
        return np.asarray(self.numbers()[index])


def auxiliary_names(variables: Iterable[CFVariable]) -> set[str]:
    """Return the names of the bounds, coordinates and cell areas that any variable links to."""
    names: set[str] = set()
    for variable in variables:
        for key in LINKING_ATTRIBUTES:
            names.update(str(variable.attributes.get(key, "")).split())
    return names


class ReadingLog(Protocol):
    """Where the rules say how they understood a variable."""

    def warn(self, text: str) -> None:
        """Report a doubt that the user should check."""

    def record_missing(self, text: str) -> None:
        """Report values that are taken as missing. An empty text is ignored."""

    def record_conversion(self, text: str) -> None:
        """Report how stored numbers become physical values."""
