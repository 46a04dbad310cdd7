"""Running a script of tests/ui/sessions in the real desktop, and judging its steps."""

import json
import re
import shutil
from pathlib import Path

import desktop
import pytest

_SESSIONS = Path(__file__).parents[1] / "ui" / "sessions"


class Session:
    """A script whose `STEPS` are taken in one start of QGIS."""

    def __init__(self, file_name):
        self._script = _SESSIONS / file_name
        listed = re.search(r"^STEPS = \[(.*?)\]", self._script.read_text("utf-8"), re.S | re.M)
        self.steps = re.findall(r"\w+", listed[1])
        self._outcomes = {}
        self._printed = ""

    def play(self, folder):
        """Take the steps in a folder that holds their inputs."""
        if not shutil.which("xvfb-run"):
            pytest.skip("xvfb-run is not installed")
        self._printed = desktop.launch(self._script, folder)
        outcomes = folder / "steps.json"
        if outcomes.exists():
            self._outcomes = json.loads(outcomes.read_text())
        return self

    def require_passed(self, step):
        outcome = self._outcomes.get(step, f"It never ran. QGIS said:\n{self._printed}")
        assert outcome == "passed", outcome
