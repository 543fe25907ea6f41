"""Keys: how they are drawn, and how their words are fitted."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QMargins, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget

from colpo.device.screen import icons, style
from colpo.device.screen.style import scale_of

Action = Callable[[], object]
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ICON, _NARROW = 20, 104  # a narrow key has its icon above its words


class Legend(QLabel):
    """Words whose size and place are given by their owner, who is told when they change."""

    def __init__(self, words: str, parent: QWidget, changed: Action = lambda: None) -> None:
        super().__init__(parent)
        self._changed = changed
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAlignment(_LEFT)
        super().setText(words)

    def setText(self, words: str) -> None:
        if words != self.text():
            super().setText(words)
            self._changed()

    def set_type(self, size: float, bold: bool = False) -> None:
        font = QFont(style.FONT)
        font.setPixelSize(round(size * scale_of(self)))
        font.setBold(bold)
        self.setFont(font)

    def needs(self, room: QRect) -> QRect:
        flags = int(self.alignment()) | (Qt.TextFlag.TextWordWrap if self.wordWrap() else 0)
        return QFontMetrics(self.font()).boundingRect(room, flags, self.text())

    def fit(self, room: QRect, sizes: Sequence[float], bold: bool = False) -> bool:
        """Take the first of these sizes at which the words fit, or else the last."""
        self.setGeometry(room)
        for size in sizes:
            self.set_type(size, bold)
            needed = self.needs(room)
            if needed.width() <= room.width() and needed.height() <= room.height():
                return True
        return False


class Key(QPushButton):
    """A button whose words wrap. Its icon gives way to them where there is no room for both.

    The roles are main (the way on), chosen, quiet, and tile (twice as tall, where there is room).
    """

    def __init__(self, words: str, action: Action, role: str = "", icon: str = "") -> None:
        super().__init__()
        self.icon_name, self._icon_place = icon, QRectF()
        self.label = Legend(words, self, self._arrange)
        self.label.setWordWrap(True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a touch leaves the pedal on its key
        self.clicked.connect(lambda: action())

    @property
    def ticked(self) -> bool:
        return self.isChecked() or self.property("role") == "chosen"

    def tick(self, chosen: bool) -> None:
        self.setProperty("role", "chosen" if chosen else "")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(1, 1) * round(style.KEY * scale_of(self))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the window decides what a keyboard or a barcode reader means

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        scale, (fill, edge, ink) = scale_of(self), self._colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                draw_focus(painter, self)
            inset = 5.5 * scale if self.hasFocus() else scale / 2
            painter.setPen(QPen(QColor(edge), scale))
            painter.setBrush(QColor(fill))
            radius = style.RADIUS * scale - inset * 0.8
            painter.drawRoundedRect(_within(self, inset), radius, radius)
            self._decorate(painter, ink)

    def _colours(self) -> tuple[str, str, str]:
        """Of its face, its edge and its icon."""
        role = self.property("role")
        if not self.isEnabled():
            return style.GROUND, style.LINE, style.FADED
        if role == "main":
            return style.INK if self.isDown() else style.ACCENT, style.ACCENT, style.WELL
        if self.isDown():
            return style.PRESSED, style.EDGE, style.INK
        if self.ticked:
            return style.CHOSEN, style.ACCENT, style.INK
        if role == "quiet":
            return style.GROUND, style.PRESSED, style.MUTED
        return style.SURFACE, style.PRESSED, style.ACCENT

    def _arrange(self) -> None:
        scale, role = scale_of(self), self.property("role")
        words, bold, narrow = self.label.text(), role == "main", self.width() < _NARROW * scale
        whole = self.rect() - QMargins(4, 2, 4, 2) * scale
        room = whole if narrow else self.rect() - QMargins(7, 5, 7, 5) * scale
        sign = len(words) == 1 or (len(words) == 2 and words.isdigit())
        usual = 20 if sign else 15 if role == "quiet" else 17
        side = (36 if role == "tile" else _ICON) * scale
        self._icon_place = QRectF()
        self.update()
        if self.icon_name and not words:
            self._icon_place = QRectF(0, (self.height() - side) / 2, self.width(), side)
            return
        if self.icon_name and (narrow or role == "tile"):
            above = room - QMargins(0, round(side * (1.1 if narrow else 1.3)), 0, 0)
            if self.label.fit(above, (13,) if narrow else (usual, 15), bold):
                top = self.label.needs(above).top() - (above.top() - room.top())
                self._icon_place = QRectF(0, top + scale, self.width(), side)
                return
        elif self.icon_name:
            beside = room - QMargins(round(side * 1.3), 0, 0, 0)
            if self.label.fit(beside, (usual, 15, 14), bold):
                left = self.label.needs(beside).left() - (beside.left() - room.left())
                self._icon_place = QRectF(left, 0, side, self.height())
                return
        if not self.label.fit(room, (usual, 15, 14), bold):
            self.label.fit(whole, (14, 13), bold)

    def _decorate(self, painter: QPainter, ink: str) -> None:
        if not self._icon_place.isEmpty():
            icons.draw(painter, self.icon_name, self._icon_place, ink)
        if not self.ticked:
            return
        scale, words = scale_of(self), self.label.needs(self.label.geometry())
        if not self.icon_name and words.left() >= 30 * scale:
            place = QRectF(words.left() - 24 * scale, 0, 18 * scale, self.height())
            icons.draw(painter, "tick", place, style.INK, 3.5)
        else:
            corner = QRectF(self.width() - 16 * scale, 0, 16 * scale, 16 * scale)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(style.INK))
            painter.drawEllipse(corner)
            inner = corner.adjusted(2 * scale, 2 * scale, -2 * scale, -2 * scale)
            icons.draw(painter, "tick", inner, style.WELL, 4)


class ListRow(Key):
    """A line of a list. An urgent one has a bar, and its words are heavy."""

    def __init__(
        self,
        icon: str,
        title: str,
        detail: str,
        aside: str,
        action: Action,
        urgent: bool = False,
    ) -> None:
        super().__init__(title, action, icon=icon)
        self.urgent = urgent
        self.detail = Legend(detail, self, self._arrange)
        self.aside = Legend(aside, self, self._arrange)
        self.detail.setProperty("tone", "muted")
        self.aside.setProperty("tone", "urgent" if urgent else "muted")
        self.aside.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.label.setAlignment(_LEFT)
        self.label.setWordWrap(not detail)

    def _arrange(self) -> None:
        scale = scale_of(self)
        room = self.rect() - QMargins(52 if self.icon_name else 16, 4, 14, 4) * scale
        self.aside.fit(room, (14,), self.urgent)
        self.aside.setGeometry(aside := self.aside.needs(room))
        room.setRight(aside.left() - round(8 * scale))
        split = round(room.height() * 0.56) if self.detail.text() else room.height()
        above, below = QMargins(0, 0, 0, room.height() - split), QMargins(0, split, 0, 0)
        self.label.fit(room - above, (17, 15, 13), self.urgent)
        self.detail.fit(room - below, (14, 13, 12))

    def _decorate(self, painter: QPainter, ink: str) -> None:
        scale, ink = scale_of(self), style.URGENT if self.urgent else ink
        icons.draw(painter, self.icon_name, QRectF(17 * scale, 0, 24 * scale, self.height()), ink)
        if self.urgent:
            bar = QRectF(7 * scale, 9 * scale, 4 * scale, self.height() - 18 * scale)
            painter.fillRect(bar, QColor(ink))


class KeyRow(QWidget):
    """Keys that the three buttons pass in one move. A press goes in among them."""

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self.keys = keys
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for key in keys:
            layout.addWidget(key, 1)
        self._ring = _Ring(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ring.setGeometry(self.rect())


class _Ring(QWidget):
    """Lies over a row's keys, to show that the row has the focus."""

    def __init__(self, row: QWidget) -> None:
        super().__init__(row)
        self._row = row
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._row.hasFocus():
            with QPainter(self) as painter:
                draw_focus(painter, self)


def draw_focus(painter: QPainter, widget: QWidget) -> None:
    """Nothing else on the screen has a thick white edge."""
    scale = scale_of(widget)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("white"), 3.5 * scale))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    radius = (style.RADIUS - 1) * scale
    painter.drawRoundedRect(_within(widget, 1.75 * scale), radius, radius)


def _within(widget: QWidget, inset: float) -> QRectF:
    return QRectF(widget.rect()).adjusted(inset, inset, -inset, -inset)
