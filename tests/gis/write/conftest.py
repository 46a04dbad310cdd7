import pytest

from support.fields import climate
from support.files import write_tif


@pytest.fixture
def stack(tmp_path):
    return write_tif(tmp_path / "in.tif", climate())
