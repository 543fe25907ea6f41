"""Marks that must read on any tissue."""

import numpy as np
import pytest

from colpo.device.analysis.overlays import clock_ring


@pytest.mark.parametrize("tissue", [(50, 15, 20), (240, 225, 225)], ids=["dark", "white"])
def test_the_clocks_numerals_stand_out(tissue):
    ring = clock_ring(np.full((400, 400, 3), tissue, np.uint8), (0.5, 0.5), [0] * 12, ())
    for x, y in ((352, 200), (200, 352), (48, 200), (200, 48)):
        assert np.ptp(ring[y - 12 : y + 12, x - 14 : x + 14, 1]) > 180
