"""A site's series, against numpy's masked arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import WEIGHTS, cells, field_of
from teleconnect.core.methods.profile import STATISTICS, Site, profile


@pytest.mark.parametrize("width", [5, None])
@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_site_is_summarised_over_the_cells_that_exist(statistic, width):
    values, site = cells(gaps=0.05), Site(np.arange(4, 40, 3), np.resize([1, 1, -1], 12))
    values[:, 7] = np.nan
    own, weights = np.ma.masked_invalid(values[:, site.cells] * site.signs), WEIGHTS[site.cells]
    mean = np.ma.average(own, 1, weights)
    spread = np.sqrt(np.ma.average((own - mean[:, None]) ** 2, 1, weights))
    wanted = mean, np.ma.median(own, 1), own.min(1), own.max(1), own.sum(1), spread
    found, counts = profile(field_of(values, weights=WEIGHTS, width=width), [site], statistic)
    assert_allclose(found[:, 0], wanted[STATISTICS.index(statistic)].filled(np.nan), atol=1e-8)
    assert counts.tolist() == [11]
