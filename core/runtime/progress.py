"""Progress, messages and cancelling, free of any user interface."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar

from ..errors import Cancelled

T = TypeVar("T")
_CANCEL_POLL_SECONDS = 0.1


class GraveWarning(str):
    """A warning that a result may mislead as a whole. It is shown before all others."""


class SideNote(str):
    """A warning that is only about files or settings. It is logged, but not put on a map."""


def _ignore(_: object) -> None:
    return None


def _never() -> bool:
    return False


@dataclass(frozen=True)
class Progress:
    """A stretch of a run's progress bar. Reporting on it raises `Cancelled` after a cancel.

    show: moves the whole bar to a fraction from 0 to 1.
    cancelled: tells whether the user has asked to stop.
    log, warn: pass a message on to the user. A warning is also stored with the run's maps; give
        it as a `GraveWarning` or a `SideNote` to put it first there, or to keep it off them.
    start, length: where this stretch lies, as fractions of the whole bar.
    """

    show: Callable[[float], None] = _ignore
    cancelled: Callable[[], bool] = _never
    log: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    start: float = 0.0
    length: float = 1.0

    def check(self) -> None:
        """Raise `Cancelled` if the run was cancelled, without moving the bar."""
        if self.cancelled():
            raise Cancelled("The run was cancelled. No output was written.")

    def at(self, fraction: float) -> None:
        """Move the bar to a `fraction`, from 0 to 1, of this stretch."""
        self.check()
        self.show(self.start + self.length * fraction)

    def part(self, begin: float, end: float) -> Progress:
        """The stretch between two fractions of this one, to hand to a step of the work."""
        start = self.start + self.length * begin
        length = self.length * (end - begin)
        return replace(self, start=start, length=length)

    def share(self, index: int, count: int) -> Progress:
        """The part with this `index`, from 0, when the stretch is cut into `count` equal parts."""
        return self.part(index / count, (index + 1) / count)

    def still(self) -> Progress:
        """A copy for inner loops, which notices a cancel and logs, but never moves the bar."""
        return replace(self, show=_ignore)

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Yield the items in turn, moving the bar and checking for a cancel before each."""
        for index, item in enumerate(items):
            self.at(index / len(items))
            yield item

    def wait_for(self, work: Callable[[], T]) -> T:
        """Run a long library call that cannot be interrupted, and return its result.

        It runs in a thread of its own, which is abandoned if the user cancels.
        """
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        while thread.is_alive():
            self.check()
            thread.join(_CANCEL_POLL_SECONDS)
        return outcome.result()


SILENT = Progress()  # shows nothing, and is never cancelled


def gravest_first(warnings: Sequence[str]) -> list[str]:
    """Each of the warnings once, with the grave ones first and otherwise in their order.

    >>> gravest_first(["Few dates.", GraveWarning("No skill."), "Few dates."])
    ['No skill.', 'Few dates.']
    """
    in_order = sorted(warnings, key=lambda text: not isinstance(text, GraveWarning))
    return list(dict.fromkeys(map(str, in_order)))
