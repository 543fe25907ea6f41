"""The real photographs beside the checkout (Kvasir-SEG: Jha et al., MMM 2020)."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def photographs(part="validation"):
    return sorted((DATA / "mucosa" / part / "images").glob("*.jpg"))
