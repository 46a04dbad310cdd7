"""Blocks that lie on other machines. `core` says what to do with each, and never where or when."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np


class Remote(Protocol):
    """Items in the order of their cells. Functions go to the items, so they must pickle.

    A function is given an item, and then that item's own entry in each list of `each`.
    """

    def then(self, function: Callable[..., Any], *each: Sequence[Any]) -> Remote:
        """`function` of each item, to be worked out when it is needed."""

    def kept(self) -> Remote:
        """The same, worked out once and left there for many passes."""

    def only(self, numbers: Sequence[int]) -> Remote:
        """Some of the items."""

    def followed_by(self, others: Sequence[Any]) -> Remote:
        """These items, and then those of others of its kind."""

    def results(self) -> list[Any]:
        """The items themselves, brought here."""

    def total(self) -> np.ndarray:
        """Their sum in float64, added up there."""


def remote_blocks(source: Any, keep: np.ndarray | None) -> Remote | None:
    """A source's raw blocks of the cells flagged in `keep`, if it is one that has `remote`."""
    return source.remote(keep) if hasattr(source, "remote") else None
