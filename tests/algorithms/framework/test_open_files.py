from pathlib import Path

import pytest

from support.fields import climate
from support.files import write_tif


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs Linux's list of open files")
def test_a_refused_run_leaves_its_input_closed(run, tmp_path):
    stack = write_tif(tmp_path / "in.tif", climate(0))
    assert "dates" in run.refusal("sata", "LOADINGS", INPUT=stack, START="1990-01", END="1990-03")
    assert Path(stack).resolve() not in [one.resolve() for one in Path("/proc/self/fd").iterdir()]
