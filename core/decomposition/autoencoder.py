"""SATA's TensorFlow engine. It runs in another Python, as TensorFlow needs its own numpy."""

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
from ..series import Series

ACTIVATIONS = ("linear", "tanh", "sigmoid", "relu", "elu")
WORKER = Path(__file__).parents[2] / "resources" / "autoencoder_worker.py"
SET_UP = (
    "Install Python from python.org, run 'python -m venv tf' and then 'tf/bin/pip install "
    "tensorflow' (on Windows, 'tf\\Scripts\\pip'), and give that folder's python as `python`. "
    "Or use the 'exact' engine, which needs nothing."
)


@dataclass(frozen=True)
class Training:
    """With `settle`, training goes on past `epochs`, up to ten times as long, until it settles."""

    epochs: int = 500
    batch_size: int = 32
    activation: str = "linear"
    seed: int = 0
    settle: bool = True


class Autoencoder:
    """An engine for `sata`, as a context manager. `losses` has each component's loss by epoch."""

    def __init__(
        self, series: Series, python: str, training: Training, folder: str | None = None
    ) -> None:
        require_choice("activation", training.activation, ACTIVATIONS)
        if not os.path.isfile(python):
            found = (
                f"`python` is '{python}', which is not a file."
                if python
                else "`python` is not set."
            )
            raise TeleconnectError(
                f"The tensorflow engine needs a Python with TensorFlow. {found} {SET_UP}"
            )
        self._series, self._python, self._training, self._parent = series, python, training, folder
        self.losses: list[list[float]] = []
        self._replies: queue.Queue[dict[str, Any] | None] = queue.Queue()

    def __enter__(self) -> Autoencoder:
        self._folder = tempfile.TemporaryDirectory(prefix="teleconnect-", dir=self._parent)
        self._path = Path(self._folder.name)
        # QGIS points these at its own Python, which would break another.
        environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}
        try:
            with open(self._path / "errors.txt", "wb") as errors:
                # Reviewed: no shell; the program is the one the user chose, the script is ours.
                self._process = subprocess.Popen(  # nosec B603
                    [os.path.abspath(self._python), str(WORKER), str(self._path)],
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
        for pipe in (self._process.stdin, self._process.stdout):
            if pipe and not (pipe is self._process.stdout and self._listener.is_alive()):
                pipe.close()
        self._folder.cleanup()

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            if line.startswith(b"teleconnect "):
                self._replies.put(json.loads(line.split(b" ", 1)[1]))
        self._replies.put(None)

    def _reply(self, progress: Progress) -> dict[str, Any]:
        while True:
            progress.check()
            try:
                reply = self._replies.get(timeout=0.1)
            except queue.Empty:
                continue
            if reply is not None:
                return reply
            said = (self._path / "errors.txt").read_text("utf-8", "replace").strip().splitlines()
            reason = said[-1] if said else "it ended without a message"
            raise TeleconnectError(
                f"TensorFlow did not run in '{self._python}': {reason}. {SET_UP}"
            )

    def _send_series(self, progress: Progress) -> None:
        """Cells times the root of their weight make the plain loss an area-weighted one."""
        series = self._series
        roots = np.sqrt(series.shares * series.date_count * len(series.cells)).astype(np.float32)
        with open(self._path / "series.bin", "wb") as file:
            rows = series.map(lambda b: (b.values * roots[b.span]).T.tobytes(), progress.still())
            file.writelines(rows)

    def __call__(self, basis: np.ndarray, progress: Progress) -> np.ndarray:
        if not self.losses:
            progress.log(f"Training with TensorFlow {self._reply(progress)['version']}.")
            self._send_series(progress)
        np.save(self._path / "basis.npy", basis)
        if self._process.stdin:
            request = json.dumps(asdict(self._training)).encode() + b"\n"
            os.write(self._process.stdin.fileno(), request)
        losses: list[float] = []
        self.losses.append(losses)
        while "loss" in (reply := self._reply(progress)):
            losses.append(reply["loss"])
            progress.at(min(len(losses) / self._training.epochs, 1))
        outcome = f"Component {len(self.losses)}: loss {losses[-1]:.4f} after {len(losses)} epochs"
        if reply["settled"]:
            progress.log(f"{outcome}.")
        else:
            progress.warn(f"{outcome}, and not yet settled. Raise `epochs`.")
        hidden = np.load(self._path / "hidden.npy")
        if not np.isfinite(hidden).all() or hidden.std() == 0:
            raise TeleconnectError(
                "The hidden node learned nothing. Try another `seed` or `activation`."
            )
        return hidden.astype(np.float64)
