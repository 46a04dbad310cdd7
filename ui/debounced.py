"""Slow work that follows a click, once the pointer rests."""

from __future__ import annotations

import gc
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any

from qgis.PyQt.QtCore import QObject, QTimer

from ..core.runtime.progress import Progress

_REST_MILLISECONDS, _POLL_MILLISECONDS = 250, 30


def collect_garbage() -> None:
    """Before starting a thread, in which Python might else collect a closed dialog's layers.

    QGIS crashes if they are deleted off the main thread.
    """
    gc.collect()


class DebouncedTask(QObject):
    """Runs only the latest work, in a thread, and hands its future to `done` on the main one."""

    def __init__(self, parent: QObject, rest: int = _REST_MILLISECONDS) -> None:
        super().__init__(parent)
        self._rest = rest
        self._pool, self._stale = ThreadPoolExecutor(1), Event()
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._step)
        self._next: Callable[[], None] | None = None

    def _step(self) -> None:
        step, self._next = self._next, None
        if step:
            step()

    def _later(self, milliseconds: int, step: Callable[[], None]) -> None:
        self._next = step
        self._timer.start(milliseconds)

    def start(self, work: Callable[[Progress], Any], done: Callable[[Future[Any]], None]) -> None:
        self.cancel()
        self._stale = Event()
        progress = Progress(cancelled=self._stale.is_set)

        def watch(future: Future[Any]) -> None:
            if future.done():
                done(future)
            else:
                self._later(_POLL_MILLISECONDS, lambda: watch(future))

        def submit() -> None:
            collect_garbage()
            watch(self._pool.submit(work, progress))

        self._later(self._rest, submit)

    def cancel(self) -> None:
        self._stale.set()
        self._next = None

    def close(self) -> None:
        """Waits for the thread, so that what it reads can then be released."""
        self.cancel()
        self._pool.shutdown()
