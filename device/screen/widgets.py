"""The pieces that pages are made of. All text is plain: nothing a user typed is ever markup."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QMargins, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from colpo.device.analysis.outcome import Outcome
from colpo.device.language import _
from colpo.device.screen import icons, style
from colpo.device.screen.keys import Action as Action
from colpo.device.screen.keys import Key as Key
from colpo.device.screen.keys import ListRow as ListRow
from colpo.device.screen.style import scale_of
from colpo.kernels.arrays import Picture

NOTHING = object()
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


class Choices(QWidget):
    """One question on a line: its words, then a key for each answer. The chosen one is ticked.

    With None chosen, an answer whose value is None is ticked. Give NOTHING if she has not answered.
    """

    def __init__(
        self,
        label: str,
        options: Sequence[tuple[str, Any]],
        chosen: object,
        pick: Callable[[Any], object],
    ) -> None:
        super().__init__()
        self.label, self._pick = text(label, "label"), pick
        self._values = [value for _words, value in options]
        self.keys = [Key(words, partial(self._picked, value)) for words, value in options]
        layout = row(self.label, row(*self.keys), shares=(1, 2))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.label.setVisible(bool(label))
        self.label.setProperty("tone", "question")
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choose(chosen)

    def choose(self, chosen: object) -> None:
        for key, value in zip(self.keys, self._values, strict=True):
            key.tick(value == chosen)

    def paintEvent(self, event: QPaintEvent) -> None:
        """A band leads the eye from the question to its own keys."""
        if self.label.text() and self.keys:
            band, radius = QRectF(self.keys[0].geometry()), style.RADIUS * scale_of(self)
            band.setLeft(0)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(style.BAND))
                painter.drawRoundedRect(band, radius, radius)

    def _picked(self, value: object) -> None:
        if self._pick(value) is not False:  # as `Host.do` answers a refusal
            self.choose(value)


class Card(QFrame):
    """A panel that holds things together."""

    def __init__(self, inside: QLayout) -> None:
        super().__init__()
        self._inside = inside
        self.setLayout(inside)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Polish:
            self._inside.setContentsMargins(QMargins(14, 8, 14, 8) * scale_of(self))
        return super().event(event)


class Icon(QWidget):
    def __init__(self, name: str, side: int = 24, colour: str = style.ACCENT) -> None:
        super().__init__()
        self.name, self.colour, self._side = name, colour, side
        self.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)

    def display(self, name: str, colour: str = style.ACCENT) -> None:
        if (name, colour) != (self.name, self.colour):
            self.name, self.colour = name, colour
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(self._side, self._side) * scale_of(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            weight = 1.8 if self._side < 40 else 1.3
            icons.draw(painter, self.name, QRectF(self.rect()), self.colour, weight)


def row(*parts: QWidget | QLayout | None, shares: Sequence[int] = ()) -> QHBoxLayout:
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
            layout.addStretch(share or 1)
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
                painter.fillRect(self.rect(), QColor(style.WELL))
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
