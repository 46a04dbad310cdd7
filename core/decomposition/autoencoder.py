"""SATA's TensorFlow engine. It runs in another Python, as TensorFlow needs its own numpy.

The two processes share a temporary folder for the arrays: series.bin and basis.npy go to the
worker, and hidden.npy comes back. A request is a line of JSON on the worker's standard input, and
each reply is a marked line of JSON on its standard output.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess  # nosec B404
import tempfile
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..series import Series

ACTIVATIONS = ("linear", "tanh", "sigmoid", "relu", "elu")
WORKER = Path(__file__).parents[2] / "resources" / "autoencoder_worker.py"
SET_UP = (
    "Install Python from python.org, run 'python -m venv tf' and then 'tf/bin/pip install "
    "tensorflow' (on Windows, 'tf\\Scripts\\pip'), and give that folder's python as `python`. "
    "Or use the 'exact' engine, which needs nothing."
)
_REPLY_MARK = b"teleconnect "  # sets a reply apart from whatever else is printed
_POLL_SECONDS = 0.1  # between checks for a cancellation
# QGIS points these at its own Python, which would break another.
_PYTHON_VARIABLES = ("PYTHONHOME", "PYTHONPATH")


@dataclass(frozen=True)
class Training:
    """How the network is trained. The worker reads these fields by name.

    With `settle`, training goes on past `epochs`, up to ten times as long, until the hidden vector
    stops changing.
    """

    epochs: int = 500
    batch_size: int = 32
    activation: str = "linear"
    seed: int = 0
    settle: bool = True


class Autoencoder:
    """An `engine` for `sata`. It is a context manager, which starts the worker and stops it.

    python: the path of a Python that has TensorFlow.
    folder: where to make the temporary folder; by default the system's place.
    losses: for each component so far, its loss at each epoch.
    """

    def __init__(
        self, series: Series, python: str, training: Training, folder: str | None = None
    ) -> None:
        require_choice("activation", training.activation, ACTIVATIONS)
        if not os.path.isfile(python):
            if python:
                problem = f"`python` is '{python}', which is not a file."
            else:
                problem = "`python` is not set."
            raise TeleconnectError(
                f"The tensorflow engine needs a Python with TensorFlow. {problem} {SET_UP}"
            )
        self._series = series
        self._python = python
        self._training = training
        self._parent_folder = folder
        self.losses: list[list[float]] = []
        self._replies: queue.Queue[dict[str, Any] | None] = queue.Queue()

    def __enter__(self) -> Autoencoder:
        self._folder = tempfile.TemporaryDirectory(prefix="teleconnect-", dir=self._parent_folder)
        self._path = Path(self._folder.name)
        environment = dict(os.environ)
        for name in _PYTHON_VARIABLES:
            environment.pop(name, None)
        command = [os.path.abspath(self._python), str(WORKER), str(self._path)]
        try:
            with open(self._path / "errors.txt", "wb") as errors:
                # Reviewed: no shell; the program is the one the user chose, the script is ours.
                self._process = subprocess.Popen(  # nosec B603
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env=environment,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            self._folder.cleanup()
            raise TeleconnectError(
                f"'{self._python}' cannot be started: {error}. {SET_UP}"
            ) from error
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join(1)
        if self._process.stdin:
            self._process.stdin.close()
        # To close a pipe that the listener is still reading would block.
        if self._process.stdout and not self._listener.is_alive():
            self._process.stdout.close()
        self._folder.cleanup()

    def __call__(self, basis: np.ndarray, progress: Progress) -> np.ndarray:
        """Train on the residuals of the `basis`, (k, dates), and give the hidden vector."""
        if not self.losses:
            version = self._next_reply(progress)["version"]
            progress.log(f"Training with TensorFlow {version}.")
            self._send_series(progress)
        self._request_training(basis)
        self._follow_training(progress)
        hidden = np.load(self._path / "hidden.npy")
        if not np.isfinite(hidden).all() or hidden.std() == 0:
            raise TeleconnectError(
                "The hidden node learned nothing. Try another `seed` or `activation`."
            )
        return hidden.astype(np.float64)

    def _send_series(self, progress: Progress) -> None:
        """Write the series in float32, cell after cell, scaled to a mean square of 1.

        Each cell is multiplied by the root of its weight, so that the plain loss is area-weighted.
        """
        series = self._series
        weights = series.shares * series.date_count * len(series.cells)
        roots = np.sqrt(weights).astype(np.float32)

        def block_bytes(block: Stored) -> bytes:
            return (block.values * roots[block.span]).T.tobytes()

        with open(self._path / "series.bin", "wb") as file:
            file.writelines(series.map(block_bytes, progress.still()))

    def _request_training(self, basis: np.ndarray) -> None:
        np.save(self._path / "basis.npy", basis)
        if self._process.stdin:
            request = json.dumps(asdict(self._training)) + "\n"
            os.write(self._process.stdin.fileno(), request.encode())

    def _follow_training(self, progress: Progress) -> None:
        """Record each epoch's loss until the worker has finished, and log how it ended."""
        losses: list[float] = []
        self.losses.append(losses)
        reply = self._next_reply(progress)
        while "loss" in reply:
            losses.append(reply["loss"])
            progress.at(min(len(losses) / self._training.epochs, 1))
            reply = self._next_reply(progress)
        outcome = f"Component {len(self.losses)}: loss {losses[-1]:.4f} after {len(losses)} epochs"
        if reply["settled"]:
            progress.log(f"{outcome}.")
        else:
            progress.warn(f"{outcome}, and not yet settled. Raise `epochs`.")

    def _listen(self) -> None:
        """Queue the worker's replies, and None when it ends. This runs in a thread of its own."""
        for line in self._process.stdout or ():
            if line.startswith(_REPLY_MARK):
                self._replies.put(json.loads(line.removeprefix(_REPLY_MARK)))
        self._replies.put(None)

    def _next_reply(self, progress: Progress) -> dict[str, Any]:
        """Wait for the worker's next reply, unless the run is cancelled or the worker ends."""
        while True:
            progress.check()
            try:
                reply = self._replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if reply is None:
                raise TeleconnectError(
                    f"TensorFlow did not run in '{self._python}': {self._last_error()}. {SET_UP}"
                )
            return reply

    def _last_error(self) -> str:
        errors = (self._path / "errors.txt").read_text("utf-8", "replace")
        lines = errors.strip().splitlines()
        return lines[-1] if lines else "it ended without a message"
