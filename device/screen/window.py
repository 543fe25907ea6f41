"""The window: it shows the page that the station's state calls for, and routes all input."""

import sqlite3
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from colpo.device.clinic import wording
from colpo.device.clinic.questions import Step
from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.screen import widgets
from colpo.device.screen.page import Host, Maker, Page
from colpo.device.screen.pages import device as upkeep_pages
from colpo.device.screen.pages import home, people
from colpo.device.screen.pages.exam import exam_page
from colpo.device.screen.style import style
from colpo.device.station.self_test import SelfTest
from colpo.device.station.stick_jobs import StickJobs
from colpo.hw.parts import Button, Part

# A second press this soon after a page appears was meant for the page before.
SETTLE_S = 0.35
_BOUNCE_S = 0.08
_KEYS = {
    Qt.Key.Key_Space: Button.PRESS,
    Qt.Key.Key_Right: Button.NEXT,
    Qt.Key.Key_Down: Button.NEXT,
    Qt.Key.Key_Left: Button.PREVIOUS,
    Qt.Key.Key_Up: Button.PREVIOUS,
}
# On a bare display these keys come with no text.
_EDITING = {Qt.Key.Key_Return: "\r", Qt.Key.Key_Enter: "\r", Qt.Key.Key_Backspace: "\b"}


class Window(QWidget):
    def __init__(self, upkeep: SelfTest, size: tuple[int, int]) -> None:
        super().__init__()
        self.upkeep, self.courier, self.switching_off = upkeep, StickJobs(upkeep), False
        self.station = station = upkeep.station
        self._starting = bool(upkeep.jobs)
        scale = min(size[0] / 800, size[1] / 480)
        station.viewfinder.size = (round(468 * scale), round(380 * scale))
        self.setWindowTitle("colpo")
        self.resize(*size)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(style(scale))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        self.patient = widgets.text("", "strong", wrap=False)
        self.patient.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._mark = widgets.text("", "mark", wrap=False)
        self._operator = widgets.text("", "small", wrap=False)
        self.alarm = widgets.text("", "alarm")
        self.page = Page("", widgets.column())
        header = widgets.row(self.patient, self._operator, self._mark, shares=(1, 0, 0))
        self._layout = widgets.column(header, self.alarm, self.page, shares=(0, 0, 1))
        self._layout.setContentsMargins(*[round(8 * scale)] * 4)
        self._layout.setSpacing(round(6 * scale))
        canvas = QWidget(self)  # of a fixed size, so that no page can outgrow the display
        canvas.setFixedSize(*size)
        canvas.setLayout(self._layout)
        self._mark.setVisible(station.simulated)

        self._over: list[Maker] = []
        self._situation: tuple[object, ...] = ()
        self._stale, self._message = True, ""
        self._shown_s = self._typed_s = self._pressed_s = -1.0
        self.refresh()

    def open(self, make: Maker) -> None:
        self._lay([*self._over, make])

    def swap(self, make: Maker) -> None:
        self._lay([*self._over[:-1], make])

    def back(self) -> None:
        self._lay(self._over[:-1])

    def home(self) -> None:
        self._lay([])

    def attempt(self, action: Callable[[], object]) -> bool:
        self._message = ""
        try:
            action()
        except BadInput as error:
            self._message = _(str(error))
        except (OSError, sqlite3.Error) as error:
            self.station.health.fail(error, Part.STORAGE)
            self._message = _("Not saved. The storage is full or faulty.")
        return not self._message

    def tick(self) -> None:
        self.station.tick()
        self.upkeep.tick()
        self.refresh()
        while not self.station.presses.empty():
            self.press(*self.station.presses.get())

    def refresh(self) -> None:
        situation, make = self._root()
        if situation != self._situation:
            self._situation, self._over, self._stale = situation, [], True
            self._message = ""
        if self._stale:
            try:
                self._show((self._over or [make])[-1](self))
            except (OSError, sqlite3.Error) as error:
                self.station.health.fail(error, Part.STORAGE)
                self.back()
        self.page.refresh()
        station, exam = self.station, self.station.exam
        healthy = station.bundle and not (station.health.faults or self.upkeep.jobs)
        idle = "colpo  " + (_("✓ The self-test passed.") if healthy else "")
        self.patient.setText(_("Patient {number}").format(number=exam.patient) if exam else idle)
        self._operator.setText(f"{station.access.name}  {station.calendar.now():%Y-%m-%d}")
        self._mark.setText(_("SIMULATED"))
        self.alarm.setText(alarm := self._alarm())
        self.alarm.setVisible(bool(alarm))

    def press(self, button: Button, at_s: float) -> None:
        """`at_s` is when it was pressed, which on a busy board may be a while ago."""
        bounced, self._pressed_s = at_s - self._pressed_s < _BOUNCE_S, at_s
        self.station.touch()
        if bounced:
            return
        if button is not Button.PRESS:
            self.focusNextPrevChild(button is Button.NEXT)
        elif isinstance(key := self.focusWidget(), widgets.Key) and not self._too_soon(at_s):
            key.click()
            self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        now_s = self.station.rig.clock.monotonic()
        scanning = now_s - self._typed_s < _BOUNCE_S  # a space in a barcode is not the button
        if event.isAutoRepeat():
            return
        if (button := _KEYS.get(Qt.Key(event.key()))) and not scanning:
            self.press(button, now_s)
        elif typed := _EDITING.get(Qt.Key(event.key()), event.text()):
            self.station.touch()
            if self.page.typed:
                self.page.typed(typed)
                self.refresh()
            self._typed_s = self.station.rig.clock.monotonic()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            return False
        self.station.touch()
        return self._too_soon(self.station.rig.clock.monotonic())

    def _too_soon(self, at_s: float) -> bool:
        return self._stale or at_s - self._shown_s < SETTLE_S

    def _lay(self, pages: list[Maker]) -> None:
        self._over, self._stale, self._message = pages, True, ""

    def _root(self) -> tuple[tuple[object, ...], Maker]:
        """The page beneath the others, which are cleared away when its situation changes."""
        station, state = self.station, self.station.state
        if self._starting and (self.upkeep.jobs or station.health.faults):
            waiting = self.upkeep.jobs and not station.health.faults
            return ("starting", bool(waiting)), partial(self._self_test, waiting=bool(waiting))
        self._starting = False
        if not station.access.operator:
            return ("locked",), partial(people.sign_in, footer=partial(home.device_keys, self))
        if station.calendar.doubtful:
            return ("date",), people.today
        if state and (exam := station.exam):
            # Moving the os starts a new study, which must not take her page away.
            working = exam.step is Step.RESULT and exam.analysing and not self._over
            details = state.reviewing, state.capture_failed, state.acid_s, working
            return (exam.id, exam.step, *details), partial(exam_page, state=state)
        return ("home", station.just_saved), home.home

    def _self_test(self, host: Host, waiting: bool) -> Page:
        carry_on = widgets.Key(_("Carry on"), partial(setattr, self, "_starting", False), "main")
        keys = [] if waiting else [*home.device_keys(host), carry_on]
        return upkeep_pages.verdict(host, keys, keys[-1] if keys else None)

    def _show(self, page: Page) -> None:
        old, self.page, self._stale = self.page, page, False
        self.setFocus()
        self._layout.replaceWidget(old, page)
        old.hide()
        old.deleteLater()
        page.show()
        self._layout.activate()
        keys = page.findChildren(widgets.Key)
        for before, after in pairwise(keys):
            self.setTabOrder(before, after)
        for widget in (page, *keys):
            widget.installEventFilter(self)
        (page.first or self).setFocus()
        self._shown_s = self.station.rig.clock.monotonic()

    def _alarm(self) -> str:
        """The most pressing line or two. The Device page lists everything."""
        faults = self.station.health.faults
        lines = [_(wording.FAULTS[part]) for part in Part if part in faults and not self._starting]
        if self.station.unsaved:
            lines.insert(0, _("NOT SAVED. Do not switch off."))
        return self._message or "  ".join(lines[:2])
