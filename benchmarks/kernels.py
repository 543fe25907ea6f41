"""Each kernel against its strongest rival and the papers' stack, and as its input grows."""

import time

import numpy as np
import pytest

from benchmarks import peers
from benchmarks.measuring import Result, race, real_pictures
from colpo.device.analysis.measuring import texture_and_colour
from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels import colour_features, haralick, infill, specular_mask
from colpo.kernels.parallel import in_parallel
from support import references


def against_both(work, ours, cases, papers_at_least):
    """The rival and the papers' way have the kernel's name, and must give its answer."""
    peer, papers = (getattr(stack, ours.__name__) for stack in (peers, references))
    for case in cases:
        found = ours(*case)
        for theirs in (peer(*case), papers(*case)):
            if isinstance(found, dict):
                assert found == pytest.approx(theirs), work
            else:
                assert np.abs(found - theirs.astype(float)).max() <= 1, work
    ours_ms, peer_ms, papers_ms = race([ours, peer, papers], cases, clock=time.process_time)
    detail = f"{ours_ms:.2f} ms, {peer_ms:.2f} ms"
    second = {"papers": papers_ms / ours_ms, "papers_at_least": papers_at_least}
    return Result(work, peer_ms / ours_ms, "×", detail, at_least=1, **second)


def run():
    colours = [(rgb,) for rgb in real_pictures(905, 866, 10)]
    greys = [(to_grey(rgb),) for (rgb,) in colours]
    yield against_both("haralick, 905×866, to cv2.calcHist", haralick, greys, 14)
    work = "colour_features, 905×866, to cv2.calcHist"
    yield against_both(work, colour_features, colours, 14)
    glary = [(rgb, specular_mask(rgb)) for rgb in real_pictures(256, 256, 100)]
    yield against_both("infill, 256×256, to SciPy's banded Cholesky", infill, glary, 9)

    def both(threads):
        return lambda rgb: texture_and_colour(rgb, None, threads)

    def twice(rgb):
        in_parallel(both(1), [rgb, rgb], 2)

    assert both(1)(*colours[0]) == both(2)(*colours[0])
    # A virtual machine's two threads may share a core, so also time two whole, separate jobs.
    one, two, separate = race([both(1), both(2), twice], colours, repeats=15)
    detail = f"{two:.2f} ms, {one:.2f} ms; separate jobs gain {2 * one / separate:.2f}×"
    yield Result("texture and colour, two threads to one", one / two, "×", detail, at_least=1.6)

    def all_three(rgb):
        haralick(to_grey(rgb)), colour_features(rgb), infill(rgb, specular_mask(rgb))

    tiled = [np.tile(rgb, (2, 5, 1)) for (rgb,) in colours[:4]]
    (small,), (large,) = (
        race([all_three], colours[:4]),
        race([all_three], [(rgb,) for rgb in tiled]),
    )
    detail = f"{large:.0f} ms, {small:.0f} ms"
    yield Result("the kernels, ten times the pixels", large / small, "×", detail, at_most=12)
    nearly_all = np.random.default_rng(0).random((256, 256)) > 0.001
    work = "infill, 99.9% glare, to SciPy's splu, tuned"
    yield against_both(work, infill, [(glary[0][0], nearly_all)], 1)
