"""What the sessions share. They run inside the QGIS desktop, in a folder that a test has filled."""

import json
import os
import sys
import traceback
from pathlib import Path

from desktop import WINDOW, settle
from qgis import utils
from qgis.core import Qgis, QgsApplication
from qgis.utils import iface

HERE = Path.cwd()
# QGIS logs as warnings its success in saving a view's CRS, and our offer of a view.
VIEW_MESSAGES = ("Saved user CRS", "In this CRS the map is not whole", "This CRS is made for")
problems = []  # uncaught errors, and warnings in QGIS's log


def dock():
    return utils.plugins["teleconnect"].desktop.dock


def take(steps, harmless):
    """Leaves each step's outcome in steps.json, and ends QGIS."""

    def note_problem(message, tag, level):
        serious = level in (Qgis.MessageLevel.Warning, Qgis.MessageLevel.Critical)
        is_about_view = any(words in message for words in VIEW_MESSAGES)
        if serious and not is_about_view and not harmless(tag, message):
            problems.append(f"{tag}: {message}")

    iface.mainWindow().resize(*WINDOW)
    settle()
    sys.excepthook = lambda *error: problems.append("".join(traceback.format_exception(*error)))
    QgsApplication.messageLog().messageReceived.connect(note_problem)
    outcomes = {}
    for step in steps:
        try:
            step()
            outcomes[step.__name__] = "passed"
        except Exception:
            outcomes[step.__name__] = traceback.format_exc() + "\n".join(problems)
            iface.mainWindow().grab().save(f"{step.__name__}.png")
        (HERE / "steps.json").write_text(json.dumps(outcomes))
    os._exit(0)
