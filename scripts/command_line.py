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
    """The one that belongs to this Python, where several QGIS are installed."""
    for path in (os.path.dirname(sys.executable), None):
        for name in names:
            if found := shutil.which(name, path=path):
                return found
    raise SystemExit(f"{names[-1]} was not found. Install QGIS with its command line tools.")


class QgisProcess:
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
        settings = [
            f"{name}={item}"
            for name, value in parameters.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        return [self.program, "--json", "run", f"teleconnect:{algorithm}", "--", *settings]

    def attempt(self, algorithm: str, **parameters: object) -> subprocess.CompletedProcess[str]:
        command = self.command(algorithm, parameters)
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def run(self, algorithm: str, **parameters: object) -> dict[str, Any]:
        done = self.attempt(algorithm, **parameters)
        if done.returncode:
            raise RuntimeError(done.stderr.strip() or done.stdout)
        return dict(json.loads(done.stdout)["results"])
