"""What was measured, and what the models drew. These explain the outcome, and show no score."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QLayout, QWidget

from colpo.device.analysis import feature_maps, overlays
from colpo.device.analysis.gabor import gabor_region
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.clinic import wording
from colpo.device.clinic.events import PlaceOpening
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, Study
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.camera import minutes
from colpo.device.screen.photos import cervix
from colpo.device.screen.widgets import Key, PictureView, column, row, text
from colpo.hw.parts import Reagent
from colpo.kernels.arrays import Picture


def measurements(host: Host, view: int = 0) -> Page:
    exam = host.station.exam
    assert exam and exam.study
    study = exam.study
    crop = cervix(host, exam, exam.shots[study.shot].photos[0], study.box)
    views = [(N_("Whitening"), _whitening), (N_("Feature maps"), _features)]
    if study.outlines is not None and _assessed(exam):
        views.insert(1, (N_("Lesion outline"), _outline))
    title, make = views[view % len(views)]
    keys = [
        Key(
            _(name),
            partial(host.swap, partial(measurements, view=index)),
            "chosen" * (name == title),
        )
        for index, (name, _make) in enumerate(views)
    ]
    body = (
        column(text(_("No picture"), "notice", centred=True))
        if crop is None
        else make(host, exam, study, crop)
    )
    page = Page("", body, [back_key(host), *keys])
    again = partial(host.swap, partial(measurements, view=view))
    page.refresh = lambda: host.station.exam and host.station.exam.study is not study and again()
    return page


def _assessed(exam: Exam) -> bool:
    return exam.verdict is not None and exam.verdict[0] is not Outcome.NOT_ASSESSED


def _whitening(host: Host, exam: Exam, study: Study, crop: Picture) -> QLayout:
    if not (study.rise and study.opening):
        words = Reason.NOT_REGISTERED.value if Reason.NOT_REGISTERED.name in study.remarks else ""
        note = text(
            _(words) or _("No picture before acid, so whitening is not measured."), "notice"
        )
        return row(PictureView(crop), note)
    side = math.isqrt(len(study.rise))
    rise = np.divide(np.frombuffer(study.rise, np.uint8), 255, dtype=np.float32).reshape(side, side)
    suspect = study.suspect_hours if _assessed(exam) else ()
    picture = overlays.clock_ring(
        overlays.whitening_map(crop, rise), study.opening, study.ring, suspect
    )
    notes = [_("Blue: whitened since the acid. A measurement, not a result.")]
    notes += [_("Red: sectors that the model suspects.")] * bool(suspect)
    notes += [_("If the cross is not on the os, touch the os.")]
    side_panel = column(
        text(_("Share of the cervix that is white"), "strong"),
        _Curve(study.curve),
        text("\n".join(notes), "small"),
        shares=(0, 1, 0),
    )
    return row(_Touchable(picture, lambda x, y: host.station.send(PlaceOpening(x, y))), side_panel)


def _outline(host: Host, exam: Exam, study: Study, crop: Picture) -> QLayout:
    lines = [_("The model outlines no lesion.")]
    if study.outlines:
        lines = [
            _("Area: {percent}% of the cervix").format(percent=round(100 * study.lesion_area)),
            f"{_('Clock positions')}: {wording.answer(Step.POSITIONS, study.lesion_hours)}",
        ]
    picture = PictureView(overlays.outlined(crop, study.outlines or []))
    return row(picture, text("\n\n".join(lines), "notice"))


def _features(host: Host, exam: Exam, study: Study, crop: Picture) -> QLayout:
    maps = {
        _("Redness"): feature_maps.redness(crop),
        _("Texture"): feature_maps.roughness(crop),
    }
    if _assessed(exam):  # it would pass for an outline (safety rule 1)
        maps[_("Palest region")] = overlays.dimmed(crop, gabor_region(crop))
    stained = exam.best_shot(Reagent.IODINE)
    if stained and (iodine := cervix(host, exam, stained.photos[0], study.box)) is not None:
        maps[_("Iodine")] = feature_maps.yellowness(iodine)
    tiles = (column(text(n, centred=True), PictureView(p), shares=(0, 1)) for n, p in maps.items())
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
