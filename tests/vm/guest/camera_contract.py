"""The camera contract, on the kernel's `vivid` with the ring's real lines."""

import sys
import traceback
from contextlib import closing

from colpo.device.app.hardware import open_rig
from colpo.device.app.settings import read_settings
from colpo.hw.parts import Light
from support.contract import IN_THE_LIGHT, MANNERS

failures = 0
with closing(open_rig(read_settings(None))) as rig:
    assert not rig.missing, rig.missing
    for check in MANNERS + IN_THE_LIGHT:  # vivid has no exposure to lock
        try:
            check(rig)
            print("ok", check.__name__)
        except Exception:
            failures += 1
            traceback.print_exc()
        rig.camera.lock(None)
        rig.ring.show(Light.OFF)
sys.exit(failures)
