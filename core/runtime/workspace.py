"""The memory budget of a run, and the scratch file that takes the blocks which exceed it.

A method states only the bytes of its own arrays. What the libraries and a report need besides is
known here alone.
"""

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
_REPORT_BYTES = 48 * MEGABYTE  # the part of the base that is free until a report is drawn
_RESULT_ROW_BYTES = 3000  # one result as an object, with its rows in a table and a report
# No smaller budget can be met, so a smaller one refuses no more work than this one does.
_SMALLEST_BUDGET_BYTES = 128 * MEGABYTE
_ADVICE_STEP_MB = 16  # the budget that a refusal suggests is a multiple of this

# Gives back an array that a workspace has stored.
Fetch = Callable[[], np.ndarray]


class Workspace:
    """Stores a run's arrays in memory within a budget, and in a scratch file beyond it.

    The scratch file has no name, so the system removes it even if the process is killed.

    budget_mb: the memory that the whole run may use, in MB.
    folder: where the scratch file goes; by default, the system's temporary folder.

    `window_bytes` is how much a reader may take from its source at once, and `spilled_bytes` how
    much has gone to the scratch file.
    """

    def __init__(self, budget_mb: float = DEFAULT_BUDGET_MB, folder: str | None = None) -> None:
        self._budget_bytes = int(budget_mb * MEGABYTE)
        self._stored_bytes = 0
        self._reserved_bytes = 0
        self._folder = folder or tempfile.gettempdir()
        self._file: IO[bytes] | None = None
        self.window_bytes = self._budget_bytes // 16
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
        """How many threads the budget allows to prepare blocks, beside the one that reads."""
        unreserved = self._budget_bytes - self._reserved_bytes
        return unreserved // _SMALLEST_BUDGET_BYTES - 1

    @property
    def _free_bytes(self) -> int:
        """The memory that more blocks may take.

        Blocks get at most 30% of the budget. The rest covers GDAL's buffers and per-cell results.
        """
        unclaimed = self._budget_bytes - _SMALLEST_BUDGET_BYTES - self._reserved_bytes
        allowance = min(self._budget_bytes * 3 // 10, unclaimed // 2)
        return allowance - self._stored_bytes

    def require(self, size: int, what: str, remedy: str, result_rows: int = 0) -> None:
        """Refuse work that does not fit the budget and cannot go to the scratch file.

        size: the bytes of its arrays.
        what: names the work in the message, after "too small for".
        remedy: ends the message, after "or".
        result_rows: how many results it lists one by one, each as a row of a table.
        """
        needed = _BASE_BYTES + self._reserved_bytes + size + result_rows * _RESULT_ROW_BYTES
        if needed <= max(self._budget_bytes, _SMALLEST_BUDGET_BYTES):
            return
        # Suggest one step more than is needed, as later stages may ask for a little.
        enough_mb = math.ceil(needed / MEGABYTE / _ADVICE_STEP_MB + 1) * _ADVICE_STEP_MB
        raise TeleconnectError(
            f"The memory budget of {self._budget_bytes / MEGABYTE:,g} MB is too small for {what}. "
            f"Raise the memory budget to {enough_mb:,} MB in `workspace.budget_mb`, or {remedy}."
        )

    def reserve(self, size: int, what: str, remedy: str) -> None:
        """As `require`, and set the bytes aside for the rest of the run, so no block takes them."""
        self.require(size, what, remedy)
        self._reserved_bytes += max(size, 0)

    def require_temporary(self, size: int, what: str, remedy: str) -> None:
        """As `require`, for arrays that are dropped when the calculation ends."""
        self.require(_beyond_report_room(size), what, remedy)

    def reserve_temporary(self, size: int, what: str, remedy: str, lasting: int = 0) -> None:
        """As `reserve`, for arrays that are dropped when the calculation ends.

        lasting: more bytes that are needed at the same time, and may outlive the calculation.
        """
        self.reserve(_beyond_report_room(size) + lasting, what, remedy)

    def expect(self, size: int) -> None:
        """Refuse now if `size` more bytes of blocks would fit neither the budget nor the disk."""
        needed = size - max(self._free_bytes, 0)
        if needed <= 0:
            return
        free = shutil.disk_usage(self._folder).free
        if needed > free:
            reason = f"{needed // MEGABYTE:,} MB needed, {free // MEGABYTE:,} MB free"
            raise self._scratch_file_error(reason)

    def keep(self, array: np.ndarray) -> Fetch:
        """Store an array. Calling the result gives it back, and it must not be written to.

        Its memory counts against the budget for as long as the result is referred to.
        """
        array = np.ascontiguousarray(array)
        if array.nbytes > self._free_bytes:
            return self._spill(array)
        self._stored_bytes += array.nbytes

        def fetch() -> np.ndarray:
            return array

        weakref.finalize(fetch, self._release, array.nbytes)
        return fetch

    def _release(self, size: int) -> None:
        self._stored_bytes -= size

    def _spill(self, array: np.ndarray) -> Fetch:
        """Append an array to the scratch file."""
        offset = self.spilled_bytes
        # `fetch` must not refer to the array itself, or that would stay in memory.
        size = array.nbytes
        shape = array.shape
        dtype = array.dtype
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            self._file.seek(offset)
            unwritten = array.reshape(-1).view(np.uint8).data
            while len(unwritten):
                written = self._file.write(unwritten)
                unwritten = unwritten[written:]
        except OSError as error:
            raise self._scratch_file_error(str(error.strerror)) from error
        padding = -size % mmap.ALLOCATIONGRANULARITY  # a mapping must start on such a boundary
        self.spilled_bytes += size + padding
        descriptor = self._file.fileno()

        def fetch() -> np.ndarray:
            # One mapping per block: it leaves resident memory as soon as the block is dropped.
            mapping = mmap.mmap(descriptor, size, offset=offset, access=mmap.ACCESS_READ)
            return np.frombuffer(mapping, dtype).reshape(shape)

        return fetch

    def _scratch_file_error(self, reason: str) -> TeleconnectError:
        return TeleconnectError(
            f"The scratch file cannot be written in {self._folder} ({reason}). Free some disk "
            "space, raise the memory budget in `workspace.budget_mb`, or change `workspace.folder`."
        )


def _beyond_report_room(size: int) -> int:
    """What temporary arrays cost, given that they can use the room of a report not yet drawn."""
    return max(size - _REPORT_BYTES, 0)
