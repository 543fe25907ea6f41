"""The window: it shows the page that the station's view calls for, and routes all input."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from colpo.device.clinic.questions import Step
from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.screen import focus, widgets
from colpo.device.screen.header import Header
from colpo.device.screen.page import Host, Maker, Page
from colpo.device.screen.pages import device, door, home, people, practice
from colpo.device.screen.pages.exam import exam_page, exam_situation
from colpo.device.screen.style import HEADER, scale_of, style
from colpo.device.station.commands import Command, Controls, Do, FitPictures
from colpo.device.station.view import Press, View

# A second press this soon after a page appears was meant for the page before.
SETTLE_S = 0.35
# So was one this soon after the device took a pair: her hand was already on its way.
OVERTAKEN_S = 1.5
_BOUNCE_S = 0.08
_KEYS = {  # each as a button's move
    Qt.Key.Key_Space: 0,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Up: -1,
}
# On a bare display these keys come with no text.
_EDITING = {Qt.Key.Key_Return: "\r", Qt.Key.Key_Enter: "\r", Qt.Key.Key_Backspace: "\b"}


class Window(QWidget):
    def __init__(self, station: Controls, size: tuple[int, int]) -> None:
        super().__init__()
        self._station, self.switching_off = station, False
        self._starting = self.view.condition.testing
        scale = min(size[0] / 800, size[1] / 480)
        station.send(FitPictures((round(556 * scale), round(417 * scale))))
        self.setWindowTitle("colpo")
        self.resize(*size)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(style(scale))

        self.header, self.alarm = Header(), widgets.text("", "alarm")
        self.header.setFixedHeight(round(HEADER * scale))
        self.page = Page("", widgets.column())
        self._layout = widgets.column(self.header, self.alarm, self.page, shares=(0, 0, 1))
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        canvas = QWidget(self)  # of a fixed size, so that no page can outgrow the display
        canvas.setFixedSize(*size)
        canvas.setLayout(self._layout)

        self._over: list[Maker] = []
        self._waiting = False  # for the door, whose page lies over all the others
        self._then: Callable[[], object] | None = None
        self._situation: tuple[object, ...] = ()
        self._stale, self._answered, self._message = True, False, ""
        self._shown_s = self._typed_s = self._pressed_s = -1.0
        self.refresh()

    @property
    def view(self) -> View:
        return self._station.view

    def send(self, command: Command) -> None:
        self._station.send(command)
        if self.view.door.working and not self._waiting:  # it may be over by the next refresh
            self._waiting = self._stale = True

    def do(self, command: Command) -> bool:
        return self.attempt(partial(self.send, command))

    def ask(self, command: Command, then: Callable[[], object]) -> None:
        self.send(command)
        if self.view.door.working:
            self._then = then
        else:
            then()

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
        return not self._message

    def tick(self) -> None:
        self._station.tick()
        presses = self.view.presses
        self.refresh()
        for press in presses:
            self.press(press)

    def refresh(self) -> None:
        situation, make = self._root()
        if situation != self._situation:
            self._situation, self._over, self._stale = situation, [], True
            self._message, self._then = "", None
        self._follow_door()
        if bool(self._over) != self.view.live.covered:
            self.send(Do.COVER if self._over else Do.UNCOVER)
        if self._stale:
            self._show(door.waiting(self) if self._waiting else (self._over or [make])[-1](self))
        self.page.refresh()
        self.header.display(self.view, self.page)
        self.alarm.setText(alarm := self._alarm())
        self.alarm.setVisible(bool(alarm))

    def press(self, press: Press) -> None:
        """On a busy board it may have come a while ago."""
        bounced, self._pressed_s = abs(press.at_s - self._pressed_s) < _BOUNCE_S, press.at_s
        self.send(Do.TOUCH)
        if bounced:
            return
        if press.move:
            answered, self._answered = self._answered, False
            goal = focus.moved(self.page, self.focusWidget(), press.move, answered=answered)
            (goal or self).setFocus()
        elif not self._too_soon(press.at_s):
            self._answered = True
            focus.press(self.focusWidget())
            self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.isAutoRepeat():
            return
        self.send(Do.TOUCH)
        # A barcode's space is no button. The time steps back as a practice ends.
        scanning = abs(self.view.now_s - self._typed_s) < _BOUNCE_S
        if (move := _KEYS.get(Qt.Key(event.key()))) is not None and not scanning:
            self.press(Press(move, self.view.now_s))
        elif typed := _EDITING.get(Qt.Key(event.key()), event.text()):
            if self.page.typed:
                self.page.typed(typed)
                self.refresh()
            self.send(Do.LOOK)
            self._typed_s = self.view.now_s

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            return False
        self.send(Do.TOUCH)
        return self._too_soon(self.view.now_s)

    def _follow_door(self) -> None:
        if self._waiting == bool(self.view.door.working):
            return
        self._waiting, self._stale = not self._waiting, True
        if not self._waiting:
            then, self._then, refusal = self._then, None, self.view.door.refusal
            self._message = refusal and _(refusal)
            if then and not refusal:
                self.attempt(then)

    def _too_soon(self, at_s: float) -> bool:
        took_s = self.view.state.took_s if self.view.state else None
        overtaken = took_s is not None and at_s - took_s < OVERTAKEN_S
        return self._stale or overtaken or at_s - self._shown_s < SETTLE_S

    def _lay(self, pages: list[Maker]) -> None:
        self._over, self._stale, self._message = pages, True, ""

    def _root(self) -> tuple[tuple[object, ...], Maker]:
        """The page beneath the others, which are cleared away when its situation changes."""
        view, condition = self.view, self.view.condition
        if self._starting and (condition.testing or condition.faults):
            waiting = condition.testing and not condition.faults
            return ("starting", waiting), partial(self._self_test, waiting=waiting)
        self._starting = False
        if view.door.asks:
            return ("door", view.door.asks), door.asked
        if not view.operator:
            return ("locked",), partial(people.sign_in, footer=partial(home.device_keys, self))
        if view.date_doubtful:
            return ("date",), people.today
        if view.feedback:
            return ("feedback",), partial(practice.feedback, feedback=view.feedback)
        if state := view.state:
            exam = state.exam
            # Moving the opening starts a new study, which must not take her page away.
            working = exam.step is Step.RESULT and exam.analysing and not self._over
            return (*exam_situation(state), working), partial(exam_page, state=state)
        return ("home", view.just_saved), home.home

    def _self_test(self, host: Host, waiting: bool) -> Page:
        carry_on = widgets.Key(_("Carry on"), partial(setattr, self, "_starting", False), "main")
        keys = [] if waiting else [*home.device_keys(host), carry_on]
        return device.verdict(host, keys, keys[-1] if keys else None)

    def _show(self, page: Page) -> None:
        old, self.page, self._stale = self.page, page, False
        first = focus.kept(old, page) or page.first
        self.setFocus()
        self._layout.replaceWidget(old, page)
        old.hide()
        old.deleteLater()
        page.fit(scale_of(self))
        page.show()
        self._layout.activate()
        keys = page.findChildren(widgets.Key)
        for widget in (page, *keys):
            widget.installEventFilter(self)
        (first or self).setFocus()
        self._station.send(Do.LOOK)
        self._shown_s = self.view.now_s

    def _alarm(self) -> str:
        """The most pressing line or two. The Device page lists everything."""
        faults = {} if self._starting else self.view.condition.faults
        lines = [_(advice) for advice, _detail in faults.values()]
        if self.view.unsaved:
            lines.insert(0, _("NOT SAVED. Do not switch off."))
        return self._message or "  ".join(lines[:2])
