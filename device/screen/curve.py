"""Whitening against the time since acid."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from colpo.device.screen import style

_BLUE = "#28a0ff"


def minutes(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


class Curve(QWidget):
    """Its axes end at `last_s` and `top`. With no `level`, each point is labelled as a share."""

    def __init__(self, last_s: float, top: float, level: tuple[float, str] | None = None) -> None:
        super().__init__()
        self.points: Sequence[tuple[float, float]] = ()
        self.cursor_s: float | None = None
        self.scrubbed: Callable[[float], object] = lambda seconds: None
        self._last_s, self._top, self._level = last_s, top, level
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def display(self, points: Sequence[tuple[float, float]], cursor_s: float | None = None) -> None:
        self.points, self.cursor_s = points, cursor_s
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        area = self._area()
        self.scrubbed((event.position().x() - area.left()) / area.width() * self._last_s)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        scale, area = style.scale_of(self), self._area()
        places = [self._place(*point) for point in self.points]
        font = QFont(style.FONT)
        font.setPixelSize(round(13 * scale))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setPen(QColor(style.MUTED))
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            for seconds in range(0, int(self._last_s) + 1, 30 if self._last_s < 200 else 120):
                self._write(painter, self._place(seconds, 0), 11, minutes(seconds))
            if self._level:
                start, end = (self._place(s, self._level[0]) for s in (0, self._last_s))
                width = painter.fontMetrics().horizontalAdvance(self._level[1])
                painter.drawText(end + QPointF(-width, 14 * scale), self._level[1])
                painter.setPen(QPen(QColor(style.EDGE), scale, Qt.PenStyle.DashLine))
                painter.drawLine(start, end)
            else:
                for place, (_seconds, share) in list(zip(places, self.points, strict=True))[1:]:
                    self._write(painter, place, -14, f"{share:.0%}")
            painter.setPen(QPen(QColor(_BLUE), 3 * scale))
            painter.drawPolyline(QPolygonF(places))
            for place in () if self._level else places:
                painter.drawEllipse(place, 3 * scale, 3 * scale)
            if self.cursor_s is not None:
                foot = self._place(self.cursor_s, 0)
                painter.setPen(QPen(QColor(style.INK), 2 * scale))
                painter.setBrush(QColor(style.INK))
                painter.drawLine(foot, QPointF(foot.x(), area.top()))
                painter.drawEllipse(QPointF(foot.x(), area.top()), 6 * scale, 6 * scale)

    def _area(self) -> QRectF:
        scale = style.scale_of(self)
        above = 8 if self._level else 24
        return QRectF(self.rect()).adjusted(18 * scale, above * scale, -18 * scale, -20 * scale)

    def _place(self, seconds: float, value: float) -> QPointF:
        area = self._area()
        x, y = max(seconds, 0) / self._last_s, max(value, 0) / self._top
        return QPointF(area.left() + area.width() * x, area.bottom() - area.height() * y)

    def _write(self, painter: QPainter, at: QPointF, below: float, words: str) -> None:
        room = QRectF(0, 0, self.width(), self.height())
        room.moveCenter(at + QPointF(0, below * style.scale_of(self)))
        painter.drawText(room, Qt.AlignmentFlag.AlignCenter, words)
