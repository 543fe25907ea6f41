"""Live view, and the review of what a press took."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLabel

from colpo.device.analysis.guidance import Advice
from colpo.device.analysis.outcome import Reason
from colpo.device.analysis.overlays import marked
from colpo.device.clinic.events import Act, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.language import N_, _
from colpo.device.records.photos import exams_left
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.lists import confirm
from colpo.device.screen.photos import photo_view, reduced
from colpo.device.screen.widgets import Key, PictureView, column, row, text
from colpo.device.station.viewfinder import ZOOMS
from colpo.hw.parts import Light, Reagent

_TITLES = {
    Step.BEFORE_ACID: N_("Before acid"),
    Step.ACID: N_("After acid"),
    Step.IODINE: N_("After iodine"),
}


def minutes(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def live(host: Host, state: State, footer: Sequence[Key]) -> Page:
    station, step, finder = host.station, state.exam.step, host.station.viewfinder
    view, advice, timing = PictureView(), text("", "strong"), text("", "warning")
    title = text("", "title")

    def switch_light() -> None:
        finder.green = not finder.green

    def next_zoom() -> None:
        finder.zoom = ZOOMS[(ZOOMS.index(finder.zoom) + 1) % len(ZOOMS)]

    def acid_again() -> Page:
        words = _("Have you applied acid again? The timer starts from zero.")
        return confirm(
            host, _("Acid again"), words, lambda: station.send(Act(step, Move.ACID_AGAIN))
        )

    capture = Key(_("Capture"), lambda: station.send(Act(step, Move.CAPTURE)), "main")
    green, zoom = Key(_("Green light"), switch_light, "quiet"), Key("", next_zoom, "quiet")
    green.setCheckable(True)
    tools = [zoom] if step is Step.IODINE else [green, zoom]
    if step is Step.ACID:
        tools.append(Key(_("Acid again"), lambda: host.open(lambda _: acid_again()), "quiet"))
    side = column(title, timing, advice, capture, row(*tools), shares=(0, 0, 1, 2, 1))
    page = Page("", row(view, side, shares=(3, 2)), footer, capture)

    def refresh() -> None:
        now = station.state or state
        seconds = now.seconds_since_acid(station.rig.clock.monotonic())
        title.setText(_title(step, seconds))
        timing.setText(_timing(now, seconds))
        view.display(finder.picture)
        view.instead.setText(_("The light is resting. Touch the screen.") if finder.resting else "")
        zoom.label.setText(_("Zoom {times}×").format(times=finder.zoom))
        green.setChecked(finder.green)
        _advise(advice, now, finder.advice, host.station.data)

    page.refresh = refresh
    return page


def taken_earlier(host: Host, state: State, footer: Sequence[Key]) -> Page:
    """She has gone back past a reagent, so these pictures cannot be taken again."""
    reagent = Reagent.SALINE if state.exam.step is Step.BEFORE_ACID else Reagent.ACID
    views = (photo_view(host, state.exam, reagent, green=green) for green in (False, True))
    return Page(_(_TITLES[state.exam.step]), row(*views), footer)


def review(host: Host, state: State) -> Page:
    exam, station = state.exam, host.station
    shot = exam.shots[-1]
    views = []
    for photo in shot.photos:
        picture = reduced(host, exam, photo)
        if picture is not None:
            picture = marked(picture, None, (), green=photo.light is Light.GREEN)
        views.append(PictureView(picture, _("No picture")))
    faults = [_(Reason[name].value) for name in shot.faults]
    if shot.reagent is Reagent.ACID and not shot.in_window:
        faults.append(_("Not within the acid's time window."))
    verdict = text("\n".join(faults), "warning") if faults else text(_("✓ Good pictures"), "good")
    keys = {
        move: Key(words, partial(station.send, Act(exam.step, move)), "main" * advised)
        for move, words, advised in (
            (Move.RETAKE, _("Retake"), bool(shot.faults)),
            (Move.KEEP, _("Keep"), not shot.faults),
        )
    }
    seconds = shot.photos[0].seconds_since_acid if shot.reagent is Reagent.ACID else None
    title = _title(exam.step, seconds)
    first = keys[Move.RETAKE if shot.faults else Move.KEEP]
    return Page(title, column(row(*views), verdict, shares=(1, 0)), list(keys.values()), first)


def _title(step: Step, seconds_since_acid: float | None) -> str:
    timer = "" if seconds_since_acid is None else f"  {minutes(seconds_since_acid)}"
    return _(_TITLES[step]) + timer


def _timing(state: State, seconds: float | None) -> str:
    if state.timer_lost:
        return _("The timer was lost in a restart. Apply acid again.")
    if seconds is None:
        return ""
    if seconds > state.protocol.window_s[1]:
        return _("The time window is over.")
    if (due := state.next_pair_s) is None:
        return _("All the timed pictures are taken.")
    if seconds >= due:
        return _("Capture now.")
    return _("Capture at {time}.").format(time=minutes(due))


def _advise(label: QLabel, state: State, advice: Advice | None, data: Path) -> None:
    if state.capturing:
        label.setText(_("Capturing. Hold still."))
    elif state.capture_failed and not exams_left(data):
        label.setText(_("No picture: the card is full. Go on by eye."))
    elif state.capture_failed:
        label.setText(_("No picture was saved. Try again."))
    else:
        mark = "✓ " if advice is Advice.GOOD else "⚠ "
        label.setText(mark + _(advice.value) if advice else "")
