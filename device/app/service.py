"""`colpo run`: the boot service."""

import logging
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from colpo.device.app.display import Display, can_draw, on_a_desktop, open_display
from colpo.device.app.hardware import idle_rig, open_rig
from colpo.device.app.practice import WithPractice
from colpo.device.app.settings import Settings, read_settings
from colpo.device.errors import BadInput
from colpo.device.screen import require_qt
from colpo.device.station.commands import Do
from colpo.device.station.device import Device
from colpo.device.station.health import ADVICE
from colpo.device.station.station import Station
from colpo.device.usb.installed import load_installed
from colpo.hw import board_secret
from colpo.hw.parts import HardwareError, Part
from colpo.hw.rig import Rig
from colpo.hw.systemd import notify

POWER_OFF, RESTART = 64, 75  # exit statuses that colpo.service acts on
_FEED_EVERY_S = 1

log = logging.getLogger(__name__)


def run(config: Path | None, data: Path) -> int:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        settings = read_settings(config)
        rig = open_rig(settings)
    except BadInput as error:
        settings, rig = Settings(), idle_rig(HardwareError(Part.SETTINGS, str(error)))
    if on_a_desktop():
        return _serve(settings, rig, data, None, lambda: False)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        display = open_display(settings.display.rotation)
    except HardwareError as unseen:  # run unseen until there is one to draw on
        return _serve(settings, replace(rig, missing=(*rig.missing, unseen)), data, None, can_draw)
    with closing(display):
        return _serve(settings, rig, data, display, lambda: display.lost)


def _serve(
    settings: Settings,
    rig: Rig,
    data: Path,
    display: Display | None,
    new_display: Callable[[], bool],
) -> int:
    try:
        device = Device(rig, data, settings, threaded=True, board_secret=board_secret.read)
        station = Station(device, lambda: load_installed(data))
    except Exception as error:  # whatever it is, a blank screen would help nobody
        rig.close()
        log.exception("fault: storage")
        return _show_trouble(settings, error, display)
    with closing(station):
        station.send(Do.SELF_TEST)  # it runs while Qt loads
        require_qt()
        from colpo.device.screen.event_loop import show

        supervision = _Supervision(station, new_display)
        with closing(WithPractice(station, threaded=True)) as controls:
            switched_off = show(controls, None, supervision.tick, display)
    return POWER_OFF if switched_off else RESTART if supervision.restarting else 0


def _show_trouble(settings: Settings, error: Exception, display: Display | None) -> int:
    require_qt()
    from colpo.device.screen.event_loop import show_trouble

    notify("READY=1", "STATUS=faults: storage")
    show_trouble(
        settings.clinic.language,
        ADVICE[Part.STORAGE],
        str(error),
        lambda: notify("WATCHDOG=1"),
        display,
    )
    return RESTART


class _Supervision:
    """Runs on the screen's thread, so a frozen screen starves the watchdog too."""

    def __init__(self, station: Station, new_display: Callable[[], bool]) -> None:
        self.restarting = False
        self._station, self._new_display = station, new_display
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
            self.restarting = self._station.restart_is_due(wanted=self._new_display())
        return not self.restarting
