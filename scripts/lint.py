"""Every static check: style, types, import rules, readability, Qt 6 readiness and Bandit."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import build_zip

ROOT = build_zip.ROOT


def main() -> int:
    """Run every check, and give the number that failed."""
    with tempfile.TemporaryDirectory() as folder:
        # Checked as shipped. mypy also needs the folder to have the package's name.
        with zipfile.ZipFile(build_zip.build(Path(folder) / "plugin.zip")) as archive:
            archive.extractall(folder)
        shutil.copytree(ROOT / "api", Path(folder, "teleconnect", "api"))  # in the wheel only
        settings = str(ROOT / "pyproject.toml")
        checks = [
            (ROOT, ["-m", "ruff", "check", "--no-cache", "."]),
            (ROOT, ["-m", "ruff", "format", "--no-cache", "--check", "--quiet", "."]),
            (ROOT, ["scripts/check_imports.py"]),
            (ROOT, ["scripts/check_readability.py"]),
            (folder, ["-m", "mypy", "--config-file", settings, "-p", "teleconnect"]),
            (
                folder,
                ["-m", "flake8", "--select", "QGS1,QGS4", "--ignore", "QGS105", "teleconnect"],
            ),
            (folder, ["-m", "bandit", "--quiet", "--recursive", "teleconnect"]),
        ]
        failed = [
            " ".join(check)
            for place, check in checks
            if subprocess.run([sys.executable, *check], cwd=place).returncode
        ]
    print("\n".join(f"Failed: {check}" for check in failed) or "All static checks passed.")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())
