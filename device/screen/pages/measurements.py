"""What was measured, and what the models drew. These explain the outcome, and show no score."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QLayout, QWidget

from colpo.device.analysis.outcome import Reason
from colpo.device.clinic import wording
from colpo.device.clinic.events import PlaceOpening
from colpo.device.clinic.questions import Step
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.camera import minutes
from colpo.device.screen.widgets import Key, PictureView, column, photo, row, text
from colpo.device.station.commands import Do
from colpo.device.station.view import Measurements
from colpo.kernels.arrays import Picture


def open_measurements(host: Host) -> None:
    if host.do(Do.MEASURE):
        host.open(_measurements)


def _measurements(host: Host, place: int = 0) -> Page:
    found = host.view.measurements
    assert found
    tabs = [(N_("Whitening"), _whitening), (N_("Feature maps"), _features)]
    if found.outline is not None:
        tabs.insert(1, (N_("Lesion outline"), _outline))
    title, make = tabs[place % len(tabs)]

    def turn(place: int) -> None:
        host.swap(partial(_measurements, place=place))

    keys = [
        Key(_(name), partial(turn, index), "chosen" * (name == title))
        for index, (name, _make) in enumerate(tabs)
    ]
    body = row(photo(None)) if found.cervix is None else make(host, found)
    page = Page("", body, [back_key(host), *keys])
    page.refresh = lambda: None if host.view.measurements is found else turn(place)
    return page


def _whitening(host: Host, found: Measurements) -> QLayout:
    if found.whitening is None:
        unmatched = Reason.NOT_REGISTERED.name in found.study.remarks
        words = N_("No picture before acid, so whitening is not measured.")
        note = text(_(Reason.NOT_REGISTERED.value if unmatched else words), "notice")
        return row(PictureView(found.cervix), note)
    notes = [_("Blue: whitened since the acid. A measurement, not a result.")]
    notes += [_("Red: sectors that the model suspects.")] * bool(found.suspect_hours)
    notes += [_("If the cross is not on the os, touch the os.")]
    side_panel = column(
        text(_("Share of the cervix that is white"), "strong"),
        _Curve(found.study.curve),
        text("\n".join(notes), "small"),
        shares=(0, 1, 0),
    )
    return row(_Touchable(found.whitening, lambda x, y: host.do(PlaceOpening(x, y))), side_panel)


def _outline(host: Host, found: Measurements) -> QLayout:
    lines, study = [_("The model outlines no lesion.")], found.study
    if study.outlines:
        lines = [
            _("Area: {percent}% of the cervix").format(percent=round(100 * study.lesion_area)),
            f"{_('Clock positions')}: {wording.answer(Step.POSITIONS, study.lesion_hours)}",
        ]
    return row(PictureView(found.outline), text("\n\n".join(lines), "notice"))


def _features(host: Host, found: Measurements) -> QLayout:
    tiles = (
        column(text(_(name), centred=True), PictureView(picture), shares=(0, 1))
        for name, picture in found.maps.items()
    )
    note = text(_("Purple is low, and yellow is high. Measurements, not results."), "small")
    return column(row(*tiles), note, shares=(1, 0))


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
            painter.setFont(QFont("DejaVu Sans", round(0.7 * unit)))
            painter.setPen(QColor("#b4c0cc"))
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
