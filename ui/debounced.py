"""Putting work off: until a burst of signals is over, or until the pointer rests."""

from __future__ import annotations

import gc
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

from qgis.PyQt.QtCore import QObject, QTimer

from ..core.runtime.progress import Progress

_REST_MS = 250
_POLL_INTERVAL_MS = 30

Work = Callable[[Progress], Any]


def single_shot_timer(parent: QObject, slot: Callable[[], None]) -> QTimer:
    """Make a timer that calls `slot` once after its latest start, and is deleted with `parent`."""
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.timeout.connect(slot)
    return timer


def collect_garbage() -> None:
    """Collect garbage on the main thread. Call this before starting any other thread.

    Python might otherwise collect a closed dialog's layers in that thread, and QGIS crashes if
    they are deleted off the main one.
    """
    gc.collect()


class DebouncedTask(QObject):
    """Runs slow work in a thread, unless newer work replaces it first.

    The main thread polls for the outcome, so the worker never touches a Qt object.

    rest_ms: the milliseconds to wait for newer work before starting.
    """

    def __init__(self, parent: QObject, rest_ms: int = _REST_MS) -> None:
        super().__init__(parent)
        self._rest_ms = rest_ms
        self._pool = ThreadPoolExecutor(max_workers=1)
        self._cancelled = Event()
        self._timer = single_shot_timer(self, self._take_next_step)
        self._next_step: Callable[[], None] | None = None

    def start(self, work: Work, done: Callable[[Future[Any]], None]) -> None:
        """Cancel any earlier work, and run this after the rest.

        work: is called in the thread, with a progress that tells it if it has been cancelled.
        done: is called on the main thread with the work's future, unless it was cancelled.
        """
        self.cancel()
        self._cancelled = Event()  # a new one, since earlier work may yet have to see its own
        progress = Progress(cancelled=self._cancelled.is_set)
        self._schedule(self._rest_ms, partial(self._submit, work, progress, done))

    def cancel(self) -> None:
        """Ask any running work to stop, and drop its outcome."""
        self._cancelled.set()
        self._next_step = None

    def close(self) -> None:
        """Cancel, and wait for the thread, so that what it reads can then be released."""
        self.cancel()
        self._pool.shutdown()

    def _submit(self, work: Work, progress: Progress, done: Callable[[Future[Any]], None]) -> None:
        collect_garbage()
        future = self._pool.submit(work, progress)
        self._poll(future, done)

    def _poll(self, future: Future[Any], done: Callable[[Future[Any]], None]) -> None:
        if future.done():
            done(future)
        else:
            self._schedule(_POLL_INTERVAL_MS, partial(self._poll, future, done))

    def _schedule(self, milliseconds: int, step: Callable[[], None]) -> None:
        self._next_step = step
        self._timer.start(milliseconds)

    def _take_next_step(self) -> None:
        step = self._next_step
        self._next_step = None  # before the step, which may schedule another
        if step is not None:
            step()
