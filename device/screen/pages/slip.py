"""Her slip, to copy by hand or to print."""

from functools import partial

from PySide6.QtWidgets import QLayout

from colpo.device.clinic.entries import History
from colpo.device.clinic.slip import Slip, her_language, once_closed, slip
from colpo.device.language import NAMES, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Key, column, row, text


def slip_panel(host: Host, history: History) -> QLayout:
    """For an exam's last page: what will hold once it is finished."""
    history = _whole(host, history)
    language = her_language(history, host.view.language)
    more = Key(
        _("Her slip"), partial(host.open, partial(_page, history=history, language=language))
    )
    return column(_summary(_slip(host, history, language)), more, shares=(1, 0))


def open_slip(host: Host) -> None:
    if woman := host.view.register.woman:
        history = _whole(host, woman.history)
        language = her_language(history, host.view.language)
        host.open(partial(_page, history=history, language=language))


def _whole(host: Host, history: History) -> History:
    return once_closed(history, state.exam) if (state := host.view.state) else history


def _slip(host: Host, history: History, language: str) -> Slip:
    return slip(history, host.view.intervals, host.view.today, language)


def _summary(hers: Slip) -> QLayout:
    return column(text(hers.result), text(hers.step, "strong"), text(hers.when, "title"), None)


def _page(host: Host, history: History, language: str) -> Page:
    hers = _slip(host, history, language)
    languages = [
        Key(
            name.split()[0],
            partial(host.swap, partial(_page, history=history, language=code)),
            "chosen" if code == language else "quiet",
        )
        for code, name in NAMES.items()
    ]
    advice = column(*map(text, hers.advice), None)
    return Page(_("Her slip"), row(_summary(hers), advice), [back_key(host), *languages])
