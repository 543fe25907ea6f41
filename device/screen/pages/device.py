"""The self-test's verdict, calibration, and switching off."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, repeat

from colpo.device import __version__
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import confirm
from colpo.device.screen.widgets import Key, column, text
from colpo.device.station.commands import Do

_DETAILED = 3  # faults for which there is room


def verdict(host: Host, footer: Sequence[Key], first: Key | None = None) -> Page:
    head, about = text("", "title"), text("", "small")
    lines = [(text("", "warning"), text("", "small")) for _place in range(_DETAILED)]

    def refresh() -> None:
        condition = host.view.condition
        faults = list(condition.faults.values())
        passed = _("✓ The self-test passed.") if not faults else _("The self-test found faults.")
        head.setText(_("Testing…") if condition.testing else passed)
        for labels, fault in zip(lines, chain(faults, repeat(("", ""))), strict=False):
            for label, words in zip(labels, fault, strict=True):
                label.setText(_(words)[:200])
        parts = [f"colpo {__version__}", condition.camera, condition.model]
        if not condition.testing and not faults:
            parts += [] if condition.validated else [_("No model is validated for this camera.")]
            parts += [] if condition.calibrated else [_("The lights are not calibrated.")]
        about.setText("  ·  ".join(filter(None, parts)))

    body = column(head, *(label for pair in lines for label in pair), None, about)
    page = Page("", body, footer, first)
    page.refresh = refresh
    return page


def device(host: Host) -> Page:
    return verdict(host, [back_key(host), Key(_("Test again"), partial(host.do, Do.SELF_TEST))])


def calibration(host: Host) -> Page:
    begun = False

    def start() -> None:
        nonlocal begun
        begun = host.do(Do.CALIBRATE)

    def refresh() -> None:
        condition = host.view.condition
        how = N_("Put the probe in its holder, so that the grey card fills the view.")
        idle = (begun and condition.calibration_words) or how
        words.setText(_("Working…") if condition.testing else _(idle))

    words, footer = (
        text("", "notice", centred=True),
        [back_key(host), Key(_("Start"), start, "main")],
    )
    page = Page(_("Calibrate the lights"), column(words), footer)
    page.refresh = refresh
    return page


def switch_off(host: Host) -> Page:
    words = _("Switch off? Wait until the screen is dark before you unplug.")
    return confirm(host, _("Switch off"), words, partial(setattr, host, "switching_off", True))
