"""What was measured, and what the models drew. These explain the outcome, and show no score."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from colpo.device.analysis.outcome import Reason
from colpo.device.clinic import wording
from colpo.device.clinic.events import PlaceOpening
from colpo.device.clinic.questions import Step
from colpo.device.language import N_, _
from colpo.device.screen import style
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.camera import minutes
from colpo.device.screen.pages.questions import beside
from colpo.device.screen.widgets import Key, PictureView, grid, photo, text
from colpo.device.station.commands import Do
from colpo.device.station.view import Measurements
from colpo.kernels.arrays import Picture

_Tab = tuple[QWidget, list[QWidget]]  # a picture, and what stands beside it


def open_measurements(host: Host) -> None:
    if host.do(Do.MEASURE):
        host.open(_measurements)


def _measurements(host: Host, place: int = 0, which: int = 0) -> Page:
    found = host.view.measurements
    assert found

    def turn(place: int, which: int = 0) -> None:
        host.swap(partial(_measurements, place=place, which=which))

    features = partial(_features, which=which, turn=partial(turn, place))
    tabs: list[tuple[str, Callable[[Measurements], _Tab]]] = [
        (N_("Whitening"), partial(_whitening, host)),
        (N_("Feature maps"), features),
    ]
    if found.outline is not None:
        tabs.insert(1, (N_("Lesion outline"), _outline))
    title, make = tabs[place % len(tabs)]
    keys = [
        Key(_(name), partial(turn, index), "chosen" * (name == title))
        for index, (name, _make) in enumerate(tabs)
    ]
    picture, notes = (photo(None), []) if found.cervix is None else make(found)
    page = beside(picture, _(title), notes, [keys[:2], [back_key(host), *keys[2:]]])
    page.step = _("Measurements")
    page.refresh = lambda: None if host.view.measurements is found else turn(place, which)
    return page


def _whitening(host: Host, found: Measurements) -> _Tab:
    if found.whitening is None:
        unmatched = Reason.NOT_REGISTERED.name in found.study.remarks
        words = N_("No picture before acid, so whitening is not measured.")
        return photo(found.cervix), [text(_(Reason.NOT_REGISTERED.value if unmatched else words))]
    notes = [_("Blue: whitened since the acid. A measurement, not a result.")]
    notes += [_("Red: sectors that the model suspects.")] * bool(found.suspect_hours)
    notes += [_("If the cross is not on the os, touch the os.")]
    return _Touchable(found.whitening, lambda x, y: host.do(PlaceOpening(x, y))), [
        text(_("Share of the cervix that is white"), "small"),
        _Curve(found.study.curve),
        text("\n".join(notes), "small"),
    ]


def _outline(found: Measurements) -> _Tab:
    lines, study = [_("The model outlines no lesion.")], found.study
    if study.outlines:
        lines = [
            _("Area: {percent}% of the cervix").format(percent=round(100 * study.lesion_area)),
            f"{_('Clock positions')}: {wording.answer(Step.POSITIONS, study.lesion_hours)}",
        ]
    return photo(found.outline), [text(line) for line in lines]


def _features(found: Measurements, which: int, turn: Callable[[int], None]) -> _Tab:
    shown = list(found.maps)[which % len(found.maps)]
    keys = [
        Key(_(name), partial(turn, index), "chosen" * (name == shown))
        for index, name in enumerate(found.maps)
    ]
    choice, layout = QWidget(), grid(keys, 2)
    layout.setContentsMargins(0, 0, 0, 0)
    choice.setLayout(layout)
    note = text(_("Purple is low, and yellow is high. Measurements, not results."), "small")
    return photo(found.maps[shown]), [choice, note]


class _Touchable(PictureView):
    def __init__(self, picture: Picture, touched: Callable[[float, float], object]) -> None:
        super().__init__(picture)
        self._touched = touched

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self.place()
        if place.contains(point := event.position()):
            self._touched(
                (point.x() - place.x()) / place.width(), (point.y() - place.y()) / place.height()
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()


class _Curve(QWidget):
    def __init__(self, points: tuple[tuple[float, float], ...]) -> None:
        super().__init__()
        self._points = ((0.0, 0.0), *points)

    def sizeHint(self) -> QSize:
        return QSize(200, 110) * style.scale_of(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        unit = self.window().height() / 30
        area = QRectF(self.rect()).adjusted(unit, 2 * unit, -2 * unit, -2 * unit)
        last = max(180, *(seconds for seconds, _share in self._points))
        top = max(0.2, *(share for _seconds, share in self._points))
        places = [
            QPointF(
                area.left() + area.width() * seconds / last,
                area.bottom() - area.height() * share / top,
            )
            for seconds, share in self._points
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(QFont(style.FONT, round(0.7 * unit)))
            painter.setPen(QColor(style.MUTED))
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            for place, (seconds, share) in list(zip(places, self._points, strict=True))[1:]:
                painter.drawText(place + QPointF(-unit, -0.7 * unit), f"{share:.0%}")
                painter.drawText(
                    QPointF(place.x() - unit, area.bottom() + 1.4 * unit), minutes(seconds)
                )
            painter.setPen(QPen(QColor("#28a0ff"), unit / 5))
            painter.drawPolyline(QPolygonF(places))
            for place in places:
                painter.drawEllipse(place, unit / 5, unit / 5)
