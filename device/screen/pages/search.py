"""Finding a woman by her number, name or phone, and the exams that have no woman."""

from functools import partial

from colpo.device.clinic import care_wording
from colpo.device.clinic.plan import Listed
from colpo.device.clinic.woman import folded, patient_number
from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages import corrections
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import Entry, listed, notice
from colpo.device.screen.pages.rows import stacked, turning, woman_row
from colpo.device.screen.pages.woman import open_woman
from colpo.device.screen.widgets import Key
from colpo.device.station.commands import Do, Search
from colpo.device.station.view import MOST_FOUND, ROWS


def find(host: Host) -> None:
    host.do(Do.LIST_MISNUMBERED)
    host.open(_ask)


def _ask(host: Host) -> Page:
    def entered(typed: str) -> None:
        if not typed.strip():
            raise BadInput(N_("Enter the patient number."))
        host.send(Search(typed))
        found = host.view.register.found
        if len(found) == 1 and folded(found[0].patient) == folded(typed):
            open_woman(host, found[0], host.swap)
        else:
            host.swap(partial(_found, typed=patient_number(typed), offset=0))

    footer = [back_key(host)]
    if host.view.register.misnumbered:
        wrong = partial(host.open, _misnumbered)
        footer.append(Key(_("Stopped for a wrong number"), wrong, "quiet"))
    title = _("Number, name or phone") if host.view.names else _("Patient number")
    return keypad(host, title, entered, footer, letters=True)


def _found(host: Host, typed: str, offset: int) -> Page:
    found, site = host.view.register.found, host.view.site
    footer = [back_key(host)]
    known = any((folded(one.patient), one.site) == (folded(typed), site) for one in found)
    if not known and any(map(str.isdigit, typed)):  # her HPV result may come before any exam
        add = partial(open_woman, host, Listed(typed, site, None, None), host.swap)
        footer.append(Key(_("Use as a new number"), add, "quiet", "plus"))
    if not found:
        return notice(typed, _("Nobody was found."), footer)
    footer += turning(
        offset, len(found), ROWS, lambda to: host.swap(partial(_found, typed=typed, offset=to))
    )
    rows = [
        woman_row(
            host,
            one,
            partial(open_woman, host, one, host.swap),
            care_wording.particulars(one.person),
        )
        for one in found[offset : offset + ROWS]
    ]
    title = _("Found: {count}").format(count=len(found))
    if len(found) >= MOST_FOUND:
        title = _("There may be more. Type more of it.")
    return Page(title, stacked(rows), footer)


def _misnumbered(host: Host) -> Page:
    def entries() -> list[Entry]:
        return [
            (
                f"{exam.patient}\n{exam.started:%Y-%m-%d %H:%M}  {exam.operator}",
                partial(corrections.number, host, exam),
            )
            for exam in host.view.register.misnumbered
        ]

    return listed(host, _("Stopped for a wrong number"), entries)
