"""Progress, messages and cancelling, free of any user interface."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar

from ..errors import Cancelled

T = TypeVar("T")


def _ignore(_: object) -> None:
    return None


def _never() -> bool:
    return False


@dataclass(frozen=True)
class Progress:
    """A stretch of a run's progress bar. Reporting on it raises `Cancelled` after a cancel."""

    show: Callable[[float], None] = _ignore
    cancelled: Callable[[], bool] = _never
    log: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    start: float = 0.0
    length: float = 1.0

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled("The run was cancelled. No output was written.")

    def at(self, fraction: float) -> None:
        self.check()
        self.show(self.start + self.length * fraction)

    def part(self, begin: float, end: float) -> Progress:
        start = self.start + self.length * begin
        return replace(self, start=start, length=self.length * (end - begin))

    def share(self, index: int, count: int) -> Progress:
        return self.part(index / count, (index + 1) / count)

    def still(self) -> Progress:
        """For inner loops, which must notice a cancel but have no say in the bar."""
        return replace(self, show=_ignore)

    def each(self, items: Sequence[T]) -> Iterator[T]:
        for index, item in enumerate(items):
            self.at(index / len(items))
            yield item

    def wait_for(self, work: Callable[[], T]) -> T:
        """Run one long library call in a thread, which a cancel abandons."""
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
            thread.join(0.1)
        return outcome.result()


SILENT = Progress()
