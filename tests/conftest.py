import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests themselves run in parallel

import pytest
from hypothesis import settings

from colpo.device.analysis.bundle import load_bundle
from colpo.export.phantoms import write_phantoms

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bundle():
    return load_bundle(threads=1)


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    """The manifest of a small set that no bundle has seen."""
    return write_phantoms(tmp_path_factory.mktemp("phantoms"), 24, seed=7)
