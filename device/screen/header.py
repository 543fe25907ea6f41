"""The strip above every page: whose exam it is, where it stands, and the time since acid."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame

from colpo.device.clinic import wording
from colpo.device.language import _
from colpo.device.screen import icons, style
from colpo.device.screen.keys import Legend
from colpo.device.screen.page import Page
from colpo.device.station.view import View

_PIP, _ICON, _SPACE = 14, 18, 14


class Header(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.patient, self.step, self.timer, self.mark = (
            Legend("", self) for _part in range(5)
        )
        self.step.setProperty("tone", "muted")
        self.mark.setProperty("tone", "mark")
        self.mark.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._words: tuple[str, ...] = ("",) * 5
        self._progress = (0, 0)
        self._pips_x = 0

    def display(self, view: View, page: Page) -> None:
        words = (*_whose(view), _step(view, page), _timer(view), _mark(view))
        progress = 0, 0  # which stage of how many
        if view.state:
            progress = wording.stage(view.state.exam.step)[1], len(wording.STAGES)
        if (words, progress) != (self._words, self._progress):
            self._words, self._progress = words, progress
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """From the right. Only her name is ever cut short: her number never is."""
        scale, height = style.scale_of(self), self.height() - 1
        left, space = round(style.MARGIN * scale), round(_SPACE * scale)
        right = self.width() - left
        labels = self.name, self.patient, self.step, self.timer, self.mark
        for label, words, size in zip(labels, self._words, (16, 15, 14, 18, 12), strict=True):
            label.setText(words)
            label.set_type(size, bold=label not in (self.step, self.patient))
            label.setVisible(bool(words))

        def width(label: Legend) -> int:
            return label.needs(self.rect()).width() + 1

        def place(label: Legend, before: float = 0, padding: int = 0) -> None:
            nonlocal right
            if label.text():
                wide = width(label) + 2 * padding
                label.setGeometry(right - wide, padding, wide, height - 2 * padding)
                right -= wide + round(before * scale) + space

        place(self.mark, padding=round(6 * scale))
        place(self.timer, before=_ICON + 4)
        pips = self._progress[1] * _PIP
        if left + width(self.patient) + width(self.step) + pips * scale + 2 * space > right:
            self.step.setText("")
        self._pips_x = right - round(pips * scale)
        right = self._pips_x - space // 2 if pips else right
        place(self.step, before=-_SPACE)
        room = right - left - width(self.patient) - 2 * space
        cut = self.name.fontMetrics().elidedText(self._words[0], Qt.TextElideMode.ElideRight, room)
        self.name.setText(cut)
        self.name.setGeometry(left, 0, width(self.name), height)
        left += width(self.name) + space if cut else 0
        self.patient.fit(QRect(left, 0, right - left, height), (15, 13, 11), bold=not cut)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        scale, (reached, stages) = style.scale_of(self), self._progress
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.timer.text():
                left = self.timer.x() - (_ICON + 4) * scale
                place = QRectF(left, 0, _ICON * scale, self.height())
                icons.draw(painter, "drop", place, style.ACCENT, 2.2)
            for stage in range(1, stages + 1):  # past stages are solid, and this one is larger
                side = (11 if stage == reached else 7) * scale
                x = self._pips_x + (stage - 0.5) * _PIP * scale
                painter.setPen(QColor(style.ACCENT if stage <= reached else style.MUTED))
                painter.setBrush(QColor(style.ACCENT if stage <= reached else style.WELL))
                painter.drawEllipse(QRectF(x - side / 2, (self.height() - side) / 2, side, side))


def _whose(view: View) -> tuple[str, str]:
    if view.state:
        number, woman = view.state.exam.patient, view.register.woman
        person = woman.person if view.names and woman and woman.patient == number else None
        return person.name if person else "", _("Patient {number}").format(number=number)
    condition = view.condition
    passed = condition.model and not (condition.faults or condition.testing or view.practising)
    return "colpo", "✓ " + _("The self-test passed.") if passed else ""


def _step(view: View, page: Page) -> str:
    if view.state:
        return page.step or wording.stage(view.state.exam.step)[0]
    return page.step or f"{view.operator}   {view.today}".strip()


def _timer(view: View) -> str:
    if not view.state or view.state.acid_s is None:
        return "-:--" if view.state and view.state.timer_lost else ""
    minutes, seconds = divmod(int(view.now_s - view.state.acid_s), 60)
    return f"{minutes}:{seconds:02}"


def _mark(view: View) -> str:
    if view.practising:
        return _("PRACTICE")
    return _("SIMULATED") if view.simulated else ""
