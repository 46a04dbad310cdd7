"""Running the plugin through qgis_process, from its ZIP, in a profile of its own."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import build_zip


def program(*names: str) -> str:
    """Return the path of the first of these programs that exists.

    This Python's folder is searched before the PATH, since several QGIS may be installed.
    """
    for folder in (os.path.dirname(sys.executable), None):
        for name in names:
            path = shutil.which(name, path=folder)
            if path:
                return path
    raise SystemExit(f"{names[-1]} was not found. Install QGIS with its command line tools.")


class QgisProcess:
    """qgis_process, with the plugin installed and enabled in a new profile in `folder`."""

    def __init__(self, folder: Path) -> None:
        # Debian's qgis_process is a wrapper that passes an option which the program rejects.
        self.program = program("qgis_process.bin", "qgis_process")
        self.plugins = folder / "profiles" / "default" / "python" / "plugins"
        with zipfile.ZipFile(build_zip.build(folder / "teleconnect.zip")) as archive:
            archive.extractall(self.plugins)
        self.environment = {
            **os.environ,
            "QT_QPA_PLATFORM": "offscreen",
            "QGIS_CUSTOM_CONFIG_PATH": str(folder),
        }
        enable = [self.program, "plugins", "enable", "teleconnect"]
        subprocess.run(enable, env=self.environment, capture_output=True, check=True)

    def command(self, algorithm: str, parameters: dict[str, object]) -> list[str]:
        """Return the command line for an algorithm. A list repeats its parameter."""
        settings = []
        for name, value in parameters.items():
            items = value if isinstance(value, list) else [value]
            settings += [f"{name}={item}" for item in items]
        return [self.program, "--json", "run", f"teleconnect:{algorithm}", "--", *settings]

    def attempt(self, algorithm: str, **parameters: object) -> subprocess.CompletedProcess[str]:
        """Run an algorithm, and return the finished process, even if it failed."""
        command = self.command(algorithm, parameters)
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def run(self, algorithm: str, **parameters: object) -> dict[str, Any]:
        """Run an algorithm and return its results, or raise `RuntimeError` if it fails."""
        completed = self.attempt(algorithm, **parameters)
        if completed.returncode:
            error = completed.stderr.strip()
            raise RuntimeError(error if error else completed.stdout)
        return dict(json.loads(completed.stdout)["results"])
