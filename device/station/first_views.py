"""Keeping a format 1 bundle valid on the camera that it was validated on.

Such a bundle names a sensor and a profile, but no view. That means the standard view, and also
any other that a device was running it with when the device first learnt its view.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from colpo.device.analysis.bundle import Bundle
from colpo.device.files.durable import read_json, write_file
from colpo.hw.absent import UNOPENED
from colpo.hw.parts import without_view

_FILE = "first-views.json"


class FirstViews:
    def __init__(self, data: Path) -> None:
        self._path = data / _FILE
        self._views = read_json(self._path, dict[str, str], {})

    def admit(self, bundle: Bundle, camera: str) -> Bundle:
        """The bundle, with this camera among its own if that is its due."""
        if camera == UNOPENED:
            return bundle
        plain = without_view(camera)
        viewless = bundle.card.format == 1 and bundle.valid_for(plain)
        if not self._views:  # a sensor or a profile that comes later has no past to keep
            self._views[plain] = camera if viewless else plain
            with suppress(OSError):  # on a full card, a later start notes it
                write_file(self._path, msgspec.json.encode(self._views))
        if not viewless or self._views.get(plain) != camera or bundle.valid_for(camera):
            return bundle
        cameras = (*bundle.card.cameras, camera)
        return replace(bundle, card=msgspec.structs.replace(bundle.card, cameras=cameras))
