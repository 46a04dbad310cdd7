"""The sentences that lead the SOM's report, beside its table."""

import numpy as np

from teleconnect.core.methods.som.distant_links import RemoteLinks
from teleconnect.reports.som_findings import _remote_finding


def test_the_clearest_link_has_the_least_p_and_the_r_of_the_table():
    r, p, surest = np.array([[0.6, -0.4, 0.35], [1e-5, 0.0033, 0.0011], [0.6, 0.36, 0.35]])
    links = RemoteLinks(r, p, np.arange(3), surest, np.array([[0, 0], [65, 10], [-120, -5]]))
    said = _remote_finding(links, np.array([False, True, True]), [])
    assert said.endswith("that hold is that of region 3, with r = +0.35 at 5°S 120°W.")
    said = _remote_finding(links, np.array([False, True, False]), [])
    assert "region 2, with a remote r of -0.40. It is surest at another cell, 10°N 65°E" in said
