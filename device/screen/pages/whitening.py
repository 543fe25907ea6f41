"""Where and when the cervix whitened: from the film, or else from the pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLayout, QWidget

from colpo.device.analysis.outcome import Reason
from colpo.device.clinic.events import PlaceOpening
from colpo.device.language import N_, _
from colpo.device.screen import style
from colpo.device.screen.curve import Curve, minutes
from colpo.device.screen.page import Host
from colpo.device.screen.widgets import Key, PictureView, photo, row, text
from colpo.device.station.view import Footage, Layer, Measurements
from colpo.kernels.arrays import Picture
from colpo.kernels.geometry import Place, carried

Tab = tuple[QWidget, list[QWidget | QLayout]]  # a picture, and what stands beside it

_STEP_S = 10  # of the time-lapse, at each press


@dataclass
class Choice:
    """What she is looking at. It outlives the page, which may be drawn afresh at any time."""

    layer: int | None = 0  # none for the time-lapse
    point: Place | None = None  # in the film's square
    hour: int = 0  # whose whitest point that is, if any
    moment: int = 0
    moving_os: bool = False


def whitening(host: Host, choice: Choice, found: Measurements) -> Tab:
    def place_os(place: Place) -> None:
        host.do(PlaceOpening(*place))

    notes = [_(words) for words in found.remarks]
    suspects = [_("Red: sectors that the model suspects.")] * bool(found.suspect_hours)
    if found.footage:
        notes = [_("A measurement, not a result."), *suspects, *notes]
        shown = _Film(found.footage, choice, place_os if host.view.state else None)
        return shown.picture, [*shown.parts, text(" ".join(notes), "small")]
    if found.whitening is None:
        unmatched = Reason.NOT_REGISTERED.name in found.study.remarks
        words = N_("No picture before acid, so whitening is not measured.")
        why = text(_(Reason.NOT_REGISTERED.value if unmatched else words))
        return photo(found.cervix), [why, text(" ".join(notes), "small")]
    notes = [_("Blue: whitened since the acid. A measurement, not a result."), *suspects, *notes]
    notes += [_("If the cross is not on the os, touch the os.")] * bool(host.view.state)
    points = ((0.0, 0.0), *found.study.curve)
    times, shares = zip(*points, strict=True)
    curve = Curve(max(180, *times), max(0.2, *shares))
    curve.display(points)
    heading = text(_("Share of the cervix that is white"), "small")
    return _Touchable(found.whitening, place_os), [heading, curve, text("\n".join(notes), "small")]


class _Film:
    """Its keys change it in place, so that the buttons stay where they are."""

    def __init__(
        self, footage: Footage, choice: Choice, place_os: Callable[[Place], None] | None
    ) -> None:
        self._footage, self._choice, self._place_os = footage, choice, place_os
        self._film = film = footage.film

        self.picture = _Touchable(footage.layers[0].picture, self._touched)
        top = max(2.5 * footage.white, float(np.nanmax(film.strength)))
        self._curve = Curve(float(film.seconds[-1]), top, (footage.white, _("white")))
        self._curve.scrubbed = self._scrub
        self._heading, self._scale = text("", "label", wrap=False), _Scale()
        self._ends = text("", "small", wrap=False), text("", "small", wrap=False)
        self._views: dict[Layer | None, Key] = {
            which: Key(_(which.words), partial(self._turn, which)) for which in footage.layers
        }
        lapse = self._views[None] = Key(_("Time-lapse"), partial(self._turn, None))
        self._left, self._right = Key("", self._left_key), Key("", self._right_key)
        self.parts: list[QWidget | QLayout] = [
            row(*(self._views[which] for which in footage.layers)),
            row(self._ends[0], self._scale, self._ends[1], shares=(0, 1, 0)),
            self._heading,
            self._curve,
            row(lapse, self._left, self._right),
        ]
        self._show()

    @property
    def _which(self) -> Layer | None:
        return None if self._choice.layer is None else self._footage.layers[self._choice.layer]

    def _turn(self, which: Layer | None) -> None:
        self._choice.layer = self._footage.layers.index(which) if which else None
        self._choice.moving_os = False
        self._show()

    def _left_key(self) -> None:
        self._next_hour() if self._which else self._step(-1)

    def _right_key(self) -> None:
        if not self._which:
            return self._step(1)
        self._choice.moving_os = not self._choice.moving_os
        return self._show()

    def _step(self, way: int) -> None:
        seconds, was = self._film.seconds.clip(0), self._choice.moment
        nearest = int(np.abs(seconds - seconds[was] - way * _STEP_S).argmin())
        self._choice.moment = min(
            max(was + way if nearest == was else nearest, 0), len(seconds) - 1
        )
        self._show()

    def _scrub(self, seconds: float) -> None:
        self._choice.moment = int(np.abs(self._film.seconds.clip(0) - seconds).argmin())
        self._turn(None)

    def _next_hour(self) -> None:
        """To the whitest point of each hour that was measured, and then to all of it again."""
        whitest = self._footage.whitest
        self._choice.hour = min((hour for hour in whitest if hour > self._choice.hour), default=0)
        self._choice.point = whitest.get(self._choice.hour)
        self._show()

    def _touched(self, place: Place) -> None:
        if self._choice.moving_os and self._place_os:
            self._choice.moving_os = False
            self._place_os(place)
        else:
            onto_film = np.linalg.pinv(self._footage.laid) if self._which else np.eye(3)
            self._choice.point, self._choice.hour = carried(onto_film.astype(float), place), 0
        self._show()

    def _show(self) -> None:
        film, which, point = self._film, self._which, self._choice.point
        moment_s = max(float(film.seconds[self._choice.moment]), 0)
        self.picture.point = carried(self._footage.laid, point) if point and which else point
        self.picture.display(which.picture if which else film.still(self._choice.moment))
        self.picture.update()
        for view, key in self._views.items():
            key.tick(view is which)
        self._left.label.setText(_("Next point") if which else _("Earlier"))
        self._right.label.setText(_("Move os") if which else _("Later"))
        self._right.tick(self._choice.moving_os)
        self._right.setEnabled(bool(self._place_os) or not which)
        when = _("{time} after the acid").format(time=minutes(moment_s))
        lapse = when if self._choice.moment else _("Before acid"), ""
        for label, words in zip(self._ends, map(_, which.ends) if which else lapse, strict=True):
            label.setText(words)
        self._scale.display(which.colours if which else ())
        typical = film.whitened if film.whitened.any() else film.region
        seconds, rises = film.curve(*point) if point else film.mean_curve(typical)
        points = list(zip(seconds.tolist(), rises.tolist(), strict=True))
        self._curve.display(points, None if which else moment_s)
        self._heading.setText(self._of_the_curve(measured=bool(points)))

    def _of_the_curve(self, *, measured: bool) -> str:
        if self._choice.moving_os:
            return _("Touch the os.")
        if not measured:
            return _("This point was not measured.")
        if self._choice.hour:
            return _("The whitest point at {hour} o'clock").format(hour=self._choice.hour)
        if self._choice.point:
            return _("This point")
        if self._film.whitened.any():
            return _("All that whitened. Touch a point.")
        return _("Nothing whitened. Touch a point.")


class _Scale(QWidget):
    """A map's colours, from least to most. They darken as they go, and each is taller."""

    def __init__(self) -> None:
        super().__init__()
        self._colours: Sequence[tuple[int, int, int]] = ()

    def display(self, colours: Sequence[tuple[int, int, int]]) -> None:
        self._colours = colours
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, 20) * style.scale_of(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        bands = self._colours
        with QPainter(self) as painter:
            painter.setPen(QColor(style.MUTED))
            for index, colour in enumerate(bands):
                width, bottom = (self.width() - 1) / len(bands), self.height() - 1
                height = bottom * (index + 2) / (len(bands) + 1)
                painter.setBrush(QColor(*colour))
                painter.drawRect(QRectF(index * width, bottom - height, width, height))


class _Touchable(PictureView):
    def __init__(self, picture: Picture, touched: Callable[[Place], object]) -> None:
        super().__init__(picture)
        self.point: Place | None = None
        self._touched = touched

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self.place()
        if place.contains(event.position()):
            point = event.position() - place.topLeft()
            self._touched((point.x() / place.width(), point.y() / place.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.point:
            return
        place, scale = self.place(), style.scale_of(self)
        at = place.topLeft() + QPointF(
            self.point[0] * place.width(), self.point[1] * place.height()
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in (("black", 6), ("white", 2.5)):
                painter.setPen(QPen(QColor(colour), width * scale))
                painter.drawEllipse(at, 11 * scale, 11 * scale)
