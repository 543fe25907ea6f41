"""The picture that she judges by, as large as fits, with its own keys."""

import math
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QPointF, QRect
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from colpo.device.clinic import marks
from colpo.device.clinic.events import Marked, PickHour
from colpo.device.clinic.record import Exam
from colpo.device.clinic.record import Marking as Marking
from colpo.device.language import N_, _
from colpo.device.screen.gaze import WHOLE, Gaze
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pane import Pane
from colpo.device.screen.style import scale_of
from colpo.device.screen.widgets import Action, Key, column
from colpo.device.station.commands import Show
from colpo.device.station.view import SIGHTS, Sight, Wanted, base_sight

_SHORT = {  # a sight's key: its word and its icon
    "Before acid": (N_("Before"), "eye"),
    "After acid": (N_("After"), "drop"),
    "Green light": (N_("Green"), "light"),
    "After iodine": (N_("Iodine"), "drop"),
}
_NAMES = {sight: name for name, sight in SIGHTS.items()}
_DAMAGED = N_("This picture is damaged or missing.")
_ARROWS = {"←": (-1, 0), "↑": (0, -1), "↓": (0, 1), "→": (1, 0)}
# In pixels of a screen 480 high.
_KEY, _RAIL, _TALLEST, _GAP = 50, 84, 68, 4
_RING = 138  # the least radius at which twelve keys do not overlap

# Her place outlasts the widget, as when she enlarges it. Each question starts afresh.
_GAZES = WeakKeyDictionary[Host, tuple[object, Gaze]]()


class Viewer(QWidget):
    """Of the exam under way, unless given a closed one. `sight` is the picture to begin with."""

    def __init__(
        self,
        host: Host,
        sight: Sight | None = None,
        marking: Marking | None = None,
        *,
        exam: Exam | None = None,
        full: bool = False,
    ) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._host, self._asked, self._closed, self._full = host, marking, exam, full
        self._exam = exam = self._current()
        self._again = partial(Viewer, sight=sight, marking=marking, exam=self._closed, full=True)
        self._last = None if self._closed else _last_visit(host, exam)
        self._sights = [one for one in _NAMES if Wanted.of(exam, one)]
        self._base = base_sight(exam)
        asked = exam.id, exam.step, sight, marking, len(exam.shots)
        if _GAZES.get(host, (None,))[0] != asked:
            _GAZES[host] = asked, Gaze(sight if sight and sight in self._sights else self._base)
        self._gaze = _GAZES[host][1]
        if not full:  # a question is never asked beside an old picture that she left up
            self._gaze.paired = self._gaze.earlier = False
        self.panes = [Pane(self._gaze, self._changed) for _side in range(2)]
        for pane in self.panes:
            pane.setParent(self)
        self._make_keys()
        self._present()

    def refresh(self) -> None:
        if self._current() is not self._exam:
            self._present()

    def showEvent(self, event: QShowEvent) -> None:
        for pane in self.panes:  # a touch keeps the screen awake, and a stray second one is dropped
            pane.installEventFilter(self.window())
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    @property
    def _marking(self) -> Marking | None:
        return self._asked if self._asked and marks.may_mark(self._exam, self._asked) else None

    def _current(self) -> Exam:
        state = self._host.view.state
        return self._closed or (state.exam if state else self._exam)

    def _make_keys(self) -> None:
        def key(words: str, action: Action, icon: str = "", checks: bool = True) -> Key:
            def act() -> None:
                action()
                self._present()

            made = Key(words, act, "quiet" if icon else "", icon)
            made.setParent(self)
            made.setCheckable(checks)
            return made

        def switch(words: str, name: str, icon: str) -> Key:
            return key(words, lambda: setattr(gaze, name, not getattr(gaze, name)), icon)

        gaze, marking = self._gaze, self._asked
        self._sight_keys: dict[Sight, Key] = {}
        for sight in self._sights:
            word, icon = _SHORT.get(_NAMES[sight], (_NAMES[sight], "light"))
            self._sight_keys[sight] = key(_(word), partial(self._flip, sight), icon)
        self._earlier = switch(_("Last visit"), "earlier", "history")
        self._paired = key(_("Compare"), self._pair, "compare")
        if self._full:
            self._size = key(_("Back"), self._host.back, "back", checks=False)
        else:
            self._size = key(_("Enlarge"), self._enlarge, "zoom", checks=False)
        self._os = switch(_("Move os"), "moving_os", "mark")
        self._ring = switch(_("Hours"), "ring", "clock")
        self._hours = {
            hour: key(str(hour), partial(self._host.do, PickHour(marking, hour)))
            for hour in marks.HOURS
            if marking
        }
        self._closer = key("+", partial(gaze.step, 1), checks=False)
        self._further = key("−", partial(gaze.step, -1), checks=False)
        self._arrows = {
            way: key(sign, partial(self.panes[0].nudge, *way), checks=False)
            for sign, way in _ARROWS.items()
        }

    def _flip(self, sight: Sight) -> None:
        self._gaze.sight = sight

    def _pair(self) -> None:
        self._gaze.paired = not self._gaze.paired
        if not self._full:  # two pictures need all the width
            self._enlarge()

    def _enlarge(self) -> None:
        again = self._again  # which must outlive this widget

        def page(host: Host) -> Page:
            return Page("", column(again(host), shares=(1,)), step=_("Pictures"), edge_to_edge=True)

        self._host.open(page)

    def _changed(self, event: Marked | None) -> None:
        if event:
            self._host.do(event)
        self._present()

    def _sides(self) -> list[tuple[Exam, Sight]]:
        """Side by side, the older picture is on the left."""
        gaze, exam = self._gaze, self._exam
        earlier = [(self._last, gaze.sight)] if self._last and gaze.earlier else []
        if not (gaze.paired and self._full):
            return earlier or [(exam, gaze.sight)]
        if earlier:
            return [*earlier, (exam, gaze.sight)]
        others = (sight for sight in (gaze.sight, *self._sights) if sight != self._base)
        pair = {self._base, next(others, self._base)}
        return [(exam, sight) for sight in _NAMES if sight in pair]

    def _present(self) -> None:
        self._exam, gaze = self._current(), self._gaze
        if not self._marking:
            gaze.ring = gaze.moving_os = False
        sides = self._sides()
        wanted = [Wanted.of(exam, sight, whole=gaze.zoom > 1) for exam, sight in sides]
        base = Wanted.of(self._exam, self._base)
        now = tuple(filter(None, (base, *wanted)))
        if any(one not in self._host.view.plates for one in now):
            soon = filter(None, (Wanted.of(self._exam, sight) for sight in self._sights))
            self._host.do(Show(now, tuple(soon)))
        plates = self._host.view.plates
        self._blind = not (base and plates.get(base))
        for pane, (exam, sight), one in zip(self.panes, sides, wanted, strict=False):
            plate = plates.get(one) if one else None
            astray = bool(plate and plate.laid is None)
            name = _NAMES[sight]
            day = _("Today") if exam is self._exam else f"{exam.started:%Y-%m-%d}"
            notes = [day] * gaze.earlier + [_(name)] * (gaze.earlier or len(sides) > 1)
            notes += [_("Not aligned")] * astray + [_("Touch the os")] * gaze.moving_os
            small = _("Small copy") if plate and plate.small else ""
            pane.caption.setText(f"{' · '.join(notes)}\n{small}".strip())
            pane.instead.setText(_(_DAMAGED if one else N_("No picture")))
            pane.present(exam, plate, None if astray or exam is not self._exam else self._marking)
        self._arrange()

    def _arrange(self) -> None:
        gaze, unit, count = self._gaze, scale_of(self), len(self._sides())
        side, gap, pictured = round(_KEY * unit), round(_GAP * unit), bool(self._sights)
        marking = self._marking if pictured and not self._blind else None
        rail = [*self._sight_keys.values()] * (len(self._sights) > 1)
        rail += [self._earlier] * bool(self._last and not self._marking)
        rail += [self._paired] * bool(pictured and len(rail) > 0 and not self._marking)
        rail += [self._size] * (pictured or self._full)
        rail += [self._os, self._ring] * bool(marking)
        wide = round(_RAIL * unit)
        tall = min((self.height() + gap) // max(len(rail), 1), round(_TALLEST * unit))
        places = {key: QRect(0, index * tall, wide, tall - gap) for index, key in enumerate(rail)}
        room = self.rect().adjusted(wide + gap if rail else 0, 0, 0, 0)
        each = (room.width() + gap) // count
        for index, pane in enumerate(self.panes):
            pane.setVisible(index < count)
            pane.setGeometry(room.left() + index * each, 0, each - gap, room.height())

        def at(right: int, down: int) -> QRect:
            """Along the room's edge. A round cervix leaves its corners free."""
            x = room.left() + (room.width() - side) * (right + 1) // 2
            return QRect(x, (room.height() - side) * (down + 1) // 2, side, side)

        if any(pane.plate for pane in self.panes[:count]):
            places |= {self._closer: at(1, -1), self._further: at(1, 1)}
            if gaze.moving_os or (gaze.zoom not in (WHOLE, 1) and not gaze.ring):
                places |= {key: at(*way) for way, key in self._arrows.items()}
        if self._marking and (self._blind or (gaze.ring and not gaze.moving_os)):
            places |= self._round_the_os(room, side)
        picked = marks.hours(self._exam, self._marking) if self._marking else ()
        chosen = [key for hour, key in self._hours.items() if hour in picked]
        chosen += [self._sight_keys[s] for _exam, s in self._sides() if s in self._sight_keys]
        chosen += [self._earlier] * gaze.earlier + [self._paired] * (count > 1)
        chosen += [self._os] * gaze.moving_os + [self._ring] * gaze.ring
        for key in self.findChildren(Key):
            key.setVisible(key in places)
            key.setChecked(key in chosen)
            key.setGeometry(places.get(key, QRect()))

    def _round_the_os(self, room: QRect, side: int) -> dict[Key, QRect]:
        """Where the os is near an edge, the ring gives way, so that every hour stays in reach."""
        os, half = self.panes[0].os, side / 2
        clear = min(os.x(), os.y(), room.width() - os.x(), room.height() - os.y()) - half
        widest = min(room.width(), room.height()) / 2 - half
        radius = min(max(clear, _RING * scale_of(self)), widest)
        x = room.left() + min(max(os.x() - half, radius), room.width() - side - radius)
        y = min(max(os.y() - half, radius), room.height() - side - radius)
        places = {}
        for hour, key in self._hours.items():
            turn = hour * math.pi / 6
            corner = QPointF(x + radius * math.sin(turn), y - radius * math.cos(turn)).toPoint()
            places[key] = QRect(corner.x(), corner.y(), side, side)
        return places


def _last_visit(host: Host, exam: Exam) -> Exam | None:
    visits = host.view.register.visits
    return next((visit for visit in visits if visit.shots and visit.id != exam.id), None)
