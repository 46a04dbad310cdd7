"""Where a run keeps its blocks: in memory within a budget, and in a scratch file past it."""

from __future__ import annotations

import mmap
import shutil
import tempfile
import weakref
from collections.abc import Callable
from typing import IO

import numpy as np

from .errors import TeleconnectError

DEFAULT_BUDGET_MB = 2048
MEGABYTE = 2**20
_SLAB_BYTES = 64 * MEGABYTE
Kept = Callable[[], np.ndarray]


class Workspace:
    """The scratch file has no name, so the system removes it even if the process is killed."""

    def __init__(self, budget_mb: float = DEFAULT_BUDGET_MB, folder: str | None = None) -> None:
        budget = int(budget_mb * MEGABYTE)
        # The rest of the budget covers GDAL's buffers, per-cell results and the libraries.
        self._room = budget * 3 // 10
        self.window_bytes = budget // 16
        self._folder = folder or tempfile.gettempdir()
        self._file: IO[bytes] | None = None
        self.spilled_bytes = self._slab_bytes = 0
        self._slab = np.empty(0, np.float32)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._slab = np.empty(0, np.float32)
        if self._file is not None:
            self._file.close()

    def expect(self, size: int) -> None:
        """Refuse now if `size` more bytes would fit neither the budget nor the disk."""
        needed = size - self._room
        if needed > 0 and needed > (free := shutil.disk_usage(self._folder).free):
            raise self._no_room(f"{needed // MEGABYTE:,} MB needed, {free // MEGABYTE:,} MB free")

    def keep(self, array: np.ndarray) -> Kept:
        """Store an array. Calling the result gives it back, not to be written to."""
        array = np.ascontiguousarray(array)
        if array.nbytes > self._room:
            return self._spill(array)
        self._room -= array.nbytes

        def fetch() -> np.ndarray:
            return array

        weakref.finalize(fetch, self._release, array.nbytes)
        return fetch

    def keep_single(self, array: np.ndarray) -> Kept:
        """As `keep`, in float32, cut from large slabs: the system hands those out much faster."""
        if 4 * array.size > self._room:
            return self._spill(array.astype(np.float32, order="C"))
        if array.size > len(self._slab):
            # Each slab is as large as all before it, so a small stack takes no more than it needs.
            size = max(array.size, min(self._slab_bytes, _SLAB_BYTES, self._room) // 4)
            self._slab, self._slab_bytes = np.empty(size, np.float32), self._slab_bytes + 4 * size
        copy, self._slab = self._slab[: array.size].reshape(array.shape), self._slab[array.size :]
        copy[...] = array
        return self.keep(copy)

    def _release(self, size: int) -> None:
        self._room += size

    def _spill(self, array: np.ndarray) -> Kept:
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
            "space, or raise the memory budget or change the temporary folder in Settings > "
            "Options > Processing."
        )
