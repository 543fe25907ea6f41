"""Women as the rows of a list, and lists a page at a time."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QLayout

from colpo.device.clinic import care_wording
from colpo.device.clinic.entries import Need
from colpo.device.clinic.plan import Listed
from colpo.device.language import _
from colpo.device.screen.page import Host
from colpo.device.screen.widgets import Action, Key, ListRow, column


def woman_row(host: Host, woman: Listed, action: Action, *notes: str) -> ListRow:
    plan, view = woman.plan, host.view
    site = woman.site if woman.site != view.site else ""
    need = _(care_wording.NEEDS[plan.need]) if plan else _("No next step")
    title = shortened(care_wording.who(woman.patient, woman.person), 44)
    detail = shortened(" · ".join(filter(None, (need, *notes, site))), 60)
    if woman.unreadable:
        return ListRow("warning", title, _("Her records are damaged."), "", action, urgent=True)
    if not plan:
        return ListRow("person", title, detail, "", action)
    late = plan.overdue(view.today)
    aside = f"{_('Overdue') if late else _('Due')}\n{plan.due}"
    urgent = late or plan.need is Need.CANCER_CARE
    return ListRow(plan.need.name.lower(), title, detail, aside, action, urgent)


def stacked(rows: Sequence[Key | QLayout]) -> QLayout:
    layout = column(*rows, shares=[1] * len(rows))
    layout.addStretch(0)  # what keys at their tallest leave over
    return layout


def turning(offset: int, total: int, places: int, turn: Callable[[int], object]) -> list[Key]:
    """Keys to the page before and the page after. None if there is only one."""
    if total <= places and not offset:
        return []
    up = Key(_("Up"), lambda: turn(max(offset - places, 0)), "quiet", "up")
    down = Key(_("Down"), lambda: turn(offset + places), "quiet", "down")
    up.setEnabled(offset > 0)
    down.setEnabled(offset + places < total)
    return [up, down]


def shortened(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1] + "…"
