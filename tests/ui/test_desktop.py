"""One session of the real desktop. Its steps are in sessions/desktop_session.py."""

import json
import shutil
from pathlib import Path

import pytest

from support import jobs
from support.running import Runner
from support.sessions import Session

SESSION = Session("desktop_session.py")


@pytest.fixture(scope="module")
def session(tmp_path_factory, local_catalogue):
    folder = tmp_path_factory.mktemp("desktop")
    (folder / "catalogue.json").write_text(local_catalogue)
    shutil.copy(Path(__file__).parents[1] / "stored" / "v2" / "boxed.model3", folder)
    inputs = {}
    for name in jobs.ALL_IDS:
        (folder / name).mkdir()
        inputs[name] = jobs.job(Runner(folder / name), name, netcdf=True)[1]
    (folder / "inputs.json").write_text(json.dumps(inputs, default=str))
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)
