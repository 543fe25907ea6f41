"""`colpo run`: the boot service."""

import json
import logging
import os
import tempfile
from contextlib import closing
from pathlib import Path

from colpo.device.app.hardware import idle_rig, open_rig
from colpo.device.app.settings import Settings, read_settings
from colpo.device.errors import BadInput
from colpo.device.screen import require_qt
from colpo.device.station.self_test import SelfTest
from colpo.device.station.station import Station
from colpo.device.usb.installed import load_installed
from colpo.hw import board
from colpo.hw.parts import HardwareError, Part
from colpo.hw.systemd import notify

POWER_OFF, RESTART = 64, 75  # exit statuses that colpo.service acts on
_FEED_EVERY_S = 1

log = logging.getLogger(__name__)


def run(config: Path | None, data: Path) -> int:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as scratch:
        return _serve(config, data, blind=not _choose_display(Path(scratch)))


def _serve(config: Path | None, data: Path, blind: bool) -> int:
    try:
        settings = read_settings(config)
        rig = open_rig(settings)
    except BadInput as error:
        settings, rig = Settings(), idle_rig(HardwareError(Part.SETTINGS, str(error)))
    try:
        station = Station(rig, data, settings, None, threaded=True)
    except Exception as error:  # whatever it is, a blank screen would help nobody
        rig.close()
        log.exception("fault: storage")
        return _show_trouble(settings, error)
    with closing(station):
        if blind:
            missing = HardwareError(Part.DISPLAY, "none found. Check its cable.")
            station.health.fail(missing, Part.DISPLAY)
        upkeep = SelfTest(station, lambda: load_installed(data))
        upkeep.self_test()  # it runs while Qt loads
        require_qt()
        from colpo.device.screen.event_loop import show

        supervision = _Supervision(upkeep, blind)
        switched_off = show(upkeep, None, supervision.tick)
    return POWER_OFF if switched_off else RESTART if supervision.restarting else 0


def _show_trouble(settings: Settings, error: Exception) -> int:
    require_qt()
    from colpo.device.screen.event_loop import show_trouble

    notify("READY=1", "STATUS=faults: storage")
    show_trouble(settings.clinic.language, str(error), lambda: notify("WATCHDOG=1"))
    return RESTART


class _Supervision:
    """Runs on the screen's thread, so a frozen screen starves the watchdog too."""

    def __init__(self, upkeep: SelfTest, blind: bool) -> None:
        self.restarting = False
        self._upkeep, self._blind = upkeep, blind
        self._ready, self._fed_s = False, 0.0

    def tick(self) -> bool:
        """False asks for a restart."""
        station = self._upkeep.station
        now_s = station.rig.clock.monotonic()
        if now_s - self._fed_s < _FEED_EVERY_S and self._ready:
            return True
        # A camera that hangs in the self-test is a verdict too.
        hung = Part.CAMERA in station.health.faults and not station.model_worker.busy
        if self._ready or not self._upkeep.jobs or hung:
            faults = ", ".join(part.value for part in station.health.faults)
            states = [f"STATUS=faults: {faults}" if faults else "STATUS=ready"]
            states += ["READY=1"] * (not self._ready) + ["WATCHDOG=1"] * self._upkeep.progressing
            notify(*states)
            self._ready, self._fed_s = True, now_s
            self.restarting = station.health.rebuild_wanted or (
                self._blind and bool(board.display())
            )
        return not self.restarting


def _choose_display(scratch: Path) -> bool:
    """Draw straight on the display. With none, run unseen until one appears."""
    if any(map(os.getenv, ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"))):
        return True
    device = board.display()
    os.environ["QT_QPA_PLATFORM"] = "linuxfb" if device else "offscreen"
    os.environ["QT_QPA_FB_HIDECURSOR"] = "1"
    # Or a barcode would reach the console too.
    os.environ["QT_QPA_EVDEV_KEYBOARD_PARAMETERS"] = "grab=1"
    if device and device.parent.name == "dri":
        (scratch / "kms.json").write_text(json.dumps({"device": str(device)}))
        os.environ.update(QT_QPA_FB_DRM="1", QT_QPA_KMS_CONFIG=str(scratch / "kms.json"))
    return bool(device)
