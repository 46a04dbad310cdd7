"""Reading one map."""

import numpy as np

from support.files import write_tif
from teleconnect.gis.read.reader import read_map
from teleconnect.gis.read.stack import RasterSource


def test_bands_are_counted_in_the_files_order_whatever_their_dates(tmp_path):
    values = np.arange(1, 4, dtype="f4")[:, None, None] * np.ones((3, 6, 12), "f4")
    path = write_tif(tmp_path / "a.tif", values, names=["1990-03-01", "1990-01-01", "1990-02-01"])
    source = RasterSource(str(path), "a")
    assert [read_map(source, band)[1][0] for band in (1, 2, 3)] == [1, 2, 3]
