"""One of the viewer's pictures: what it shows, and what a finger on it means."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent

from colpo.device.clinic import marks
from colpo.device.clinic.events import Marked, PlaceMarks, RemoveMark
from colpo.device.clinic.record import Exam, Marking
from colpo.device.screen.gaze import WHOLE, ZOOMS, Gaze, within
from colpo.device.screen.style import scale_of
from colpo.device.screen.widgets import PictureView, text
from colpo.device.station.view import Plate
from colpo.kernels.arrays import Picture
from colpo.kernels.geometry import Affine, Place, carried, to_pixels

# In pixels of a screen 480 high.
_MARK = 9  # its radius
_FINGER = 18  # a touch this near is on a mark, and one that moves less is no drag
_TRACE = 28  # between the marks that a stroke leaves


class Pane(PictureView):
    """`changed` is told of each gesture, with the event that it makes, if any."""

    def __init__(self, gaze: Gaze, changed: Callable[[Marked | None], None]) -> None:
        super().__init__()
        self.plate: Plate | None = None
        self.caption = text("", "caption", wrap=False)
        self.caption.setParent(self)
        self._gaze, self._changed = gaze, changed
        self._exam: Exam | None = None
        self._marking: Marking | None = None
        self._opening: Place = (0.5, 0.5)
        self._stroke: list[QPointF] = []
        self._dragged = False

    @property
    def onto(self) -> Affine:
        assert self.plate
        return self._gaze.onto(self.plate, self.width(), self.height())

    @property
    def os(self) -> QPointF:
        return self.spot(self._opening) if self.plate else QPointF(self.rect().center())

    def spot(self, place: Place) -> QPointF:
        """Where a place in the visit's base picture is shown."""
        x, y = carried(self.onto, place)
        return QPointF(x * self.width(), y * self.height())

    def present(self, exam: Exam, plate: Plate | None, marking: Marking | None) -> None:
        self._exam, self.plate, self._marking = exam, plate, marking
        if plate:
            self._opening = marks.opening(exam) or plate.opening
        self._draw()

    def nudge(self, right: int, down: int) -> None:
        """By buttons: the os if she is moving it, and otherwise the view."""
        if not self.plate:
            return
        way = QPointF(right, down)
        if self._gaze.moving_os:
            self._changed(self._placing(Marking.OS, [self.os + way * 8 * scale_of(self)]))
        else:
            self._pan(way * self.height() / 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pressed = self.plate and event.button() is Qt.MouseButton.LeftButton
        self._stroke, self._dragged = [event.position()] if pressed else [], False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self._stroke and self.plate):
            return
        moved = event.position() - self._stroke[-1]
        far = math.hypot(moved.x(), moved.y()) / scale_of(self)
        if self._tracing:
            if far >= _TRACE:
                self._stroke.append(event.position())
                self._draw()
        elif self._dragged or far >= _FINGER:
            self._stroke, self._dragged = [event.position()], True
            self._pan(-moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, self._stroke = self._stroke, []
        if not (stroke and self.plate) or self._dragged:
            return
        if len(stroke) > 1:
            self._changed(self._placing(Marking.LESION, stroke))
        elif self._marking and self._gaze.moving_os:
            self._gaze.moving_os = False
            self._changed(self._placing(Marking.OS, stroke))
        elif self._marking:
            self._changed(self._removal(stroke[0]) or self._placing(self._marking, stroke))
        else:
            place, gaze = self._place(stroke[0]), self._gaze
            gaze.step(1 if gaze.zoom < ZOOMS[-2] else 1 - ZOOMS.index(gaze.zoom))
            if gaze.zoom > 1:
                gaze.look_at(self.plate, place)
            self._changed(None)

    @property
    def _tracing(self) -> bool:
        """With all the cervix in view there is nowhere to pan, so a stroke draws."""
        gaze = self._gaze
        return self._marking is Marking.LESION and gaze.zoom <= 1 and not gaze.moving_os

    def _place(self, spot: QPointF) -> Place:
        shares = spot.x() / self.width(), spot.y() / self.height()
        return carried(np.linalg.inv(self.onto).astype(float), shares)

    def _pan(self, by: QPointF) -> None:
        if self.plate and self._gaze.zoom != WHOLE:
            middle = QPointF(self.width() / 2, self.height() / 2)
            self._gaze.look_at(self.plate, self._place(middle + by))
            self._changed(None)

    def _placing(self, kind: Marking, spots: list[QPointF]) -> PlaceMarks:
        places = (self._place(spot) for spot in spots)
        return PlaceMarks(kind, tuple(p for p in places if p == within(p)), self._opening)

    def _removal(self, spot: QPointF) -> RemoveMark | None:
        assert self._exam
        away = {
            mark: math.hypot(*(self.spot((mark.x, mark.y)) - spot).toTuple())
            for mark in self._exam.marks
            if mark.kind is self._marking
        }
        near = [mark for mark in away if away[mark] <= _FINGER * scale_of(self)]
        return RemoveMark(min(near, key=away.__getitem__)) if near else None

    def _draw(self) -> None:
        self.caption.setVisible(bool(self.caption.text()))
        self.caption.adjustSize()

        self.caption.move(0, 0)
        plate = self.plate
        if not (plate and self._exam and self.width() and self.height()):
            return self.display(None)
        out = np.zeros((self.height(), self.width(), 3), np.uint8)
        laid = np.eye(3) if plate.laid is None else plate.laid
        path = to_pixels(plate.picture) @ laid @ np.linalg.inv(to_pixels(out) @ self.onto)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(plate.picture, path[:2], out.shape[1::-1], out, flags)
        return self.display(out if plate.laid is None else self._marked(out, self._exam))

    def _marked(self, out: Picture, exam: Exam) -> Picture:
        traced = [self._place(spot) for spot in self._stroke] if len(self._stroke) > 1 else []
        opening = self._opening if self._marking else None
        dial = None if self._gaze.ring else self._marking
        return marks.drawn_close(
            out, exam, self.onto, _MARK * scale_of(self), opening, dial, traced
        )
