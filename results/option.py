"""The declaration of a parameter that the plugin and `api` both offer. It needs no QGIS."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
_LARGEST_NUMBER = 10**9  # a dialog's field for whole numbers holds 32 bits


class WiderRange(NamedTuple):
    """A range that `api` takes beyond the dialog's, and the reason for the difference."""

    lowest: float
    highest: float
    reason: str


@dataclass(frozen=True)
class Option(Generic[T]):
    """A parameter with its default and its range. The dialog and `api` both take them from here.

    name: the keyword in Python. In capitals, it is the algorithm's parameter.
    label, help: the words in the dialog.
    default: it also gives the type: a flag, a whole number, a real number or a text. None stands
        for a real number that may be left out.
    lowest, highest: the range of a number, with both ends.
    choices: what a text may be. Without them, it may be anything.
    in_python: the range in `api`, where that is wider.
    """

    name: str
    label: str
    help: str
    default: T
    lowest: float = -_LARGEST_NUMBER
    highest: float = _LARGEST_NUMBER
    choices: Sequence[str] = ()
    in_python: WiderRange | None = None

    @property
    def python_range(self) -> tuple[float, float]:
        """The lowest and the highest number that `api` takes."""
        if self.in_python is None:
            return self.lowest, self.highest
        return self.in_python.lowest, self.in_python.highest


def options_in(group: type) -> list[Option[Any]]:
    """List the options that are attributes of a class, with those that it inherits."""
    return [value for _, value in inspect.getmembers(group) if isinstance(value, Option)]
