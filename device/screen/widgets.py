"""The pieces that pages are made of. All text is plain: nothing a user typed is ever markup."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from colpo.device.analysis.outcome import Outcome
from colpo.device.language import _
from colpo.kernels.arrays import Picture

Action = Callable[[], object]
_CENTRE = Qt.AlignmentFlag.AlignCenter


def text(words: str, role: str = "", *, centred: bool = False, wrap: bool = True) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(words)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    if centred:
        label.setAlignment(_CENTRE)
    return label


class Key(QPushButton):
    """A button whose words wrap."""

    def __init__(self, words: str, action: Action, role: str = "") -> None:
        super().__init__()
        self.label = text(words, centred=True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(5, 2, 5, 2)
        layout.addWidget(self.label)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.clicked.connect(lambda: action())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the window decides what a keyboard or a barcode reader means


def row(*parts: QWidget | QLayout, shares: Sequence[int] = ()) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, shares or [1] * len(parts))
    return layout


def column(*parts: QWidget | QLayout | None, shares: Sequence[int] = ()) -> QVBoxLayout:
    """None stands for empty space."""
    layout = QVBoxLayout()
    _fill(layout, parts, shares or [0] * len(parts))
    return layout


def grid(keys: Sequence[QWidget], columns: int) -> QGridLayout:
    layout = QGridLayout()
    for index, key in enumerate(keys):
        layout.addWidget(key, *divmod(index, columns))
    for index in range(columns):
        layout.setColumnStretch(index, 1)
    return layout


def _fill(
    layout: QHBoxLayout | QVBoxLayout,
    parts: Sequence[QWidget | QLayout | None],
    shares: Sequence[int],
) -> None:
    for part, share in zip(parts, shares, strict=True):
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, share)
        else:
            layout.addLayout(part, share)


class PictureView(QWidget):
    """A picture in its own proportions, or words where there is none."""

    def __init__(self, picture: Picture | None = None, instead: str = "") -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.instead = text(instead, "small", centred=True)
        QVBoxLayout(self).addWidget(self.instead)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.display(picture)

    def display(self, picture: Picture | None) -> None:
        self.instead.setVisible(picture is None)
        if picture is not self.picture:
            self.picture = picture
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture is None:
                painter.fillRect(self.rect(), QColor("#05070a"))
                return
            pixels = np.ascontiguousarray(self.picture)
            height, width = pixels.shape[:2]
            image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.place(), image)

    def place(self) -> QRectF:
        """Where the picture lies within the widget."""
        height, width = self.picture.shape[:2] if self.picture is not None else (1, 1)
        scale = min(self.width() / width, self.height() / height)
        place = QRectF(0, 0, round(width * scale), round(height * scale))
        return place.translated(
            (self.width() - place.width()) // 2, (self.height() - place.height()) // 2
        )


def photo(picture: Picture | None) -> PictureView:
    return PictureView(picture, _("No picture"))


class OutcomeShape(QWidget):
    """Each outcome has a shape of its own, for those who cannot tell the colours apart."""

    _COLOURS = ("#3ecf8e", "#ffd166", "#ff5d5d", "#9aa7b4")  # in the order of Outcome
    _CORNERS = (
        (),
        ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)),
        ((0.5, 0.03), (1, 0.95), (0, 0.95)),
        ((0, 0.36), (1, 0.36), (1, 0.64), (0, 0.64)),
    )

    def __init__(self, outcome: Outcome) -> None:
        super().__init__()
        self.outcome = outcome

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Polish:
            self.setFixedSize(*[self.window().height() // 10] * 2)
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        index, side = list(Outcome).index(self.outcome), self.height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self._COLOURS[index]))
            if corners := self._CORNERS[index]:
                painter.drawPolygon(QPolygonF([QPointF(x * side, y * side) for x, y in corners]))
            else:
                painter.drawEllipse(self.rect())
