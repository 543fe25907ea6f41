"""The self-test's verdict, calibration, and switching off."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, repeat

from colpo.device import __version__
from colpo.device.language import N_, _
from colpo.device.screen import style
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import confirm, message
from colpo.device.screen.widgets import Card, Icon, Key, column, row, text
from colpo.device.station.commands import Do

_DETAILED = 3  # faults for which there is room


def verdict(host: Host, footer: Sequence[Key], first: Key | None = None) -> Page:
    icon, head, cautions = Icon("", 44), text("", "title"), text("", "warning")
    lines = [(text("", "warning"), text("", "small")) for _place in range(_DETAILED)]
    cards = [Card(column(*labels)) for labels in lines]
    camera, model, room = text(""), text(""), text("")

    def refresh() -> None:
        condition = host.view.condition
        faults = list(condition.faults.values())
        if condition.testing:
            icon.display("clock", style.MUTED)
        else:
            icon.display(*(("warning", style.CAUTION) if faults else ("done", style.ACCENT)))
        passed = _("The self-test found faults.") if faults else _("The self-test passed.")
        head.setText(_("Testing…") if condition.testing else passed)
        for card, labels, fault in zip(cards, lines, chain(faults, repeat(("", ""))), strict=False):
            card.setVisible(any(fault))
            for label, words in zip(labels, fault, strict=True):
                label.setText(_(words)[:200])
        camera.setText(condition.camera or "-")
        model.setText(condition.model or "-")
        room.setText(str(condition.exams_left))
        notes = [] if condition.validated else [_("No model is validated for this camera.")]
        notes += [] if condition.calibrated else [_("The lights are not calibrated.")]
        cautions.setText("\n".join(notes))
        cautions.setVisible(bool(notes) and not (condition.testing or faults))
        about.setVisible(len(faults) < _DETAILED)

    facts = {"colpo": text(__version__), _("Camera"): camera, _("Model"): model}
    facts[_("Room for exams")] = room
    about = Card(row(*(column(text(name, "small"), fact) for name, fact in facts.items())))
    body = column(row(icon, head, shares=(0, 1)), *cards, cautions, None, about)
    page = Page("", body, footer, first)
    page.refresh = refresh
    return page


def device(host: Host) -> Page:
    again = Key(_("Test again"), partial(host.do, Do.SELF_TEST), icon="again")
    return verdict(host, [back_key(host), again])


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
    page = Page(_("Calibrate the lights"), message(Icon("light", 56), words), footer)
    page.refresh = refresh
    return page


def switch_off(host: Host) -> Page:
    words = _("Switch off? Wait until the screen is dark before you unplug.")
    return confirm(
        host, _("Switch off"), words, partial(setattr, host, "switching_off", True), "power"
    )
