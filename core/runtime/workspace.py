"""Where a run keeps its blocks: in memory within a budget, and in a scratch file past it."""

from __future__ import annotations

import math
import mmap
import shutil
import tempfile
import weakref
from collections.abc import Callable
from typing import IO

import numpy as np

from ..errors import TeleconnectError

DEFAULT_BUDGET_MB = 2048
MEGABYTE = 2**20
_BASE_BYTES = 108 * MEGABYTE  # the libraries, and the blocks being worked on
_LEAST_BYTES = 128 * MEGABYTE  # no smaller budget can be kept, so none refuses more than this one
REPORT_BYTES = 48 * MEGABYTE  # the part of the base that is free until a report is drawn
Fetch = Callable[[], np.ndarray]


class Workspace:
    """The scratch file has no name, so the system removes it even if the process is killed."""

    def __init__(self, budget_mb: float = DEFAULT_BUDGET_MB, folder: str | None = None) -> None:
        self._budget = budget = int(budget_mb * MEGABYTE)
        self._held = self._reserved = 0
        self.window_bytes = budget // 16
        self._folder = folder or tempfile.gettempdir()
        self._file: IO[bytes] | None = None
        self.spilled_bytes = 0

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Give up the scratch file. Arrays that went to it can no longer be fetched."""
        if self._file is not None:
            self._file.close()

    @property
    def threads(self) -> int:
        """How many may prepare blocks beside the one that reads."""
        return (self._budget - self._reserved) // _LEAST_BYTES - 1

    @property
    def _room(self) -> int:
        """For blocks. The rest of the budget covers GDAL's buffers and per-cell results."""
        unclaimed = (self._budget - _LEAST_BYTES - self._reserved) // 2
        return min(self._budget * 3 // 10, unclaimed) - self._held

    def reserve(self, size: int, what: str, remedy: str) -> None:
        """Set `size` bytes aside for the rest of the run, before the blocks take them."""
        self.require(size, what, remedy)
        self._reserved += max(size, 0)

    def require(self, size: int, what: str, remedy: str) -> None:
        """Refuse work whose `size` bytes cannot go to the scratch file and do not fit."""
        needed = _BASE_BYTES + self._reserved + size
        if needed > max(self._budget, _LEAST_BYTES):
            enough = math.ceil(needed / MEGABYTE / 16 + 1) * 16  # later steps may ask for a little
            raise TeleconnectError(
                f"The memory budget of {self._budget / MEGABYTE:,g} MB is too small for {what}. "
                f"Raise the memory budget to {enough:,} MB in `workspace.budget_mb`, or {remedy}."
            )

    def expect(self, size: int) -> None:
        """Refuse now if `size` more bytes would fit neither the budget nor the disk."""
        needed = size - max(self._room, 0)
        if needed > 0 and needed > (free := shutil.disk_usage(self._folder).free):
            raise self._no_room(f"{needed // MEGABYTE:,} MB needed, {free // MEGABYTE:,} MB free")

    def keep(self, array: np.ndarray) -> Fetch:
        """Store an array. Calling the result gives it back, not to be written to."""
        array = np.ascontiguousarray(array)
        if array.nbytes > self._room:
            return self._spill(array)
        self._held += array.nbytes

        def fetch() -> np.ndarray:
            return array

        weakref.finalize(fetch, self._release, array.nbytes)
        return fetch

    def _release(self, size: int) -> None:
        self._held -= size

    def _spill(self, array: np.ndarray) -> Fetch:
        offset, size, shape, dtype = self.spilled_bytes, array.nbytes, array.shape, array.dtype
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            self._file.seek(offset)
            rest = array.reshape(-1).view(np.uint8).data
            while len(rest):
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise self._no_room(str(error.strerror)) from error
        self.spilled_bytes += size + -size % mmap.ALLOCATIONGRANULARITY
        descriptor = self._file.fileno()

        def fetch() -> np.ndarray:
            # One mapping per block: it leaves resident memory as soon as the block is dropped.
            mapping = mmap.mmap(descriptor, size, offset=offset, access=mmap.ACCESS_READ)
            return np.frombuffer(mapping, dtype).reshape(shape)

        return fetch

    def _no_room(self, reason: str) -> TeleconnectError:
        return TeleconnectError(
            f"The scratch file cannot be written in {self._folder} ({reason}). Free some disk "
            "space, raise the memory budget in `workspace.budget_mb`, or change `workspace.folder`."
        )
