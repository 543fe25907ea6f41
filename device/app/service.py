"""`colpo run`: the boot service."""

import json
import logging
import os
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from colpo.device.app.hardware import idle_rig, open_rig
from colpo.device.app.settings import Settings, read_settings
from colpo.device.errors import BadInput
from colpo.device.screen import require_qt
from colpo.device.station.commands import Do
from colpo.device.station.device import Device
from colpo.device.station.health import ADVICE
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
    if blind:
        unseen = HardwareError(Part.DISPLAY, "none found. Check its cable.")
        rig = replace(rig, missing=(*rig.missing, unseen))
    try:
        station = Station(Device(rig, data, settings, threaded=True), lambda: load_installed(data))
    except Exception as error:  # whatever it is, a blank screen would help nobody
        rig.close()
        log.exception("fault: storage")
        return _show_trouble(settings, error)
    with closing(station):
        station.send(Do.SELF_TEST)  # it runs while Qt loads
        require_qt()
        from colpo.device.screen.event_loop import show

        supervision = _Supervision(station, blind)
        switched_off = show(station, None, supervision.tick)
    return POWER_OFF if switched_off else RESTART if supervision.restarting else 0


def _show_trouble(settings: Settings, error: Exception) -> int:
    require_qt()
    from colpo.device.screen.event_loop import show_trouble

    notify("READY=1", "STATUS=faults: storage")
    show_trouble(
        settings.clinic.language, ADVICE[Part.STORAGE], str(error), lambda: notify("WATCHDOG=1")
    )
    return RESTART


class _Supervision:
    """Runs on the screen's thread, so a frozen screen starves the watchdog too."""

    def __init__(self, station: Station, blind: bool) -> None:
        self.restarting = False
        self._station, self._blind = station, blind
        self._ready, self._fed_s = False, 0.0

    def tick(self) -> bool:
        """False asks for a restart."""
        now_s, condition = self._station.view.now_s, self._station.view.condition
        if now_s - self._fed_s >= _FEED_EVERY_S if self._ready else condition.started:
            faults = ", ".join(condition.faults)
            states = [f"STATUS=faults: {faults}" if faults else "STATUS=ready"]
            states += ["READY=1"] * (not self._ready) + ["WATCHDOG=1"] * condition.progressing
            notify(*states)
            self._ready, self._fed_s = True, now_s
            display = self._blind and bool(board.display())
            self.restarting = self._station.restart_is_due(wanted=display)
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
