"""The self-test's verdict, calibration, and switching off."""

from collections.abc import Sequence
from functools import partial

from colpo.device import __version__
from colpo.device.clinic import wording
from colpo.device.language import _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import confirm
from colpo.device.screen.widgets import Key, column, text
from colpo.hw.parts import Part

_DETAILED = 3  # faults for which there is room


def verdict(host: Host, footer: Sequence[Key], first: Key | None = None) -> Page:
    station, upkeep = host.station, host.upkeep
    head, about = text("", "title"), text("", "small")
    lines = [(text("", "warning"), text("", "small")) for _place in range(_DETAILED)]

    def refresh() -> None:
        faults = [part for part in Part if part in station.health.faults]
        passed = _("✓ The self-test passed.") if not faults else _("The self-test found faults.")
        head.setText(_("Testing…") if upkeep.jobs else passed)
        for place, (advice, detail) in enumerate(lines):
            part = faults[place] if place < len(faults) else None
            advice.setText(_(wording.FAULTS[part]) if part else "")
            detail.setText(_(station.health.faults[part])[:200] if part else "")
        bundle, camera = station.bundle, station.rig.camera.name
        parts = [f"colpo {__version__}", camera, bundle.identity if bundle else ""]
        if not upkeep.jobs and not faults:
            valid = bundle and bundle.valid_for(camera)
            parts += [] if valid else [_("No model is validated for this camera.")]
            parts += [] if station.calibration else [_("The lights are not calibrated.")]
        about.setText("  ·  ".join(filter(None, parts)))

    body = column(head, *(label for pair in lines for label in pair), None, about)
    page = Page("", body, footer, first)
    page.refresh = refresh
    return page


def device(host: Host) -> Page:
    def again() -> None:
        if not host.upkeep.jobs:
            host.upkeep.self_test()

    return verdict(host, [back_key(host), Key(_("Test again"), again)])


def calibration(host: Host) -> Page:
    upkeep, words = host.upkeep, text("", "notice", centred=True)
    upkeep.message = ""
    start = Key(_("Start"), lambda: None if upkeep.jobs else upkeep.calibrate(), "main")
    page = Page(_("Calibrate the lights"), column(words), [back_key(host), start])
    how = _("Put the probe in its holder, so that the grey card fills the view.")
    page.refresh = lambda: words.setText(_("Working…") if upkeep.jobs else _(upkeep.message) or how)
    return page


def switch_off(host: Host) -> Page:
    words = _("Switch off? Wait until the screen is dark before you unplug.")
    return confirm(host, _("Switch off"), words, partial(setattr, host, "switching_off", True))
