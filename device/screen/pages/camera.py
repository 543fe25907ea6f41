"""Live view, and the review of what a press took."""

from collections.abc import Sequence
from functools import partial

from colpo.device.analysis.outcome import Advice, Reason
from colpo.device.clinic.events import Act, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page
from colpo.device.screen.pages.lists import confirm
from colpo.device.screen.widgets import Key, PictureView, column, photo, row, text
from colpo.device.station.commands import Do, SwitchLight
from colpo.device.station.view import OTHER_LIGHTS, View

_TITLES = {
    Step.BEFORE_ACID: N_("Before acid"),
    Step.ACID: N_("After acid"),
    Step.IODINE: N_("After iodine"),
}


def minutes(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def live(host: Host, state: State, footer: Sequence[Key]) -> Page:
    step = state.exam.step
    view, advice, timing = PictureView(), text("", "strong"), text("", "warning")
    title = text("", "title")
    words = _("Have you applied acid again? The timer starts from zero.")
    again = partial(host.do, Act(step, Move.ACID_AGAIN))
    acid_again = partial(confirm, title=_("Acid again"), words=words, action=again)

    capture = Key(_("Capture"), partial(host.do, Act(step, Move.CAPTURE)), "main")
    lights = {
        light: Key(_(light.words), partial(host.do, SwitchLight(light)), "quiet")
        for light in (() if step is Step.IODINE else OTHER_LIGHTS)
    }
    tools = [*lights.values(), zoom := Key("", partial(host.do, Do.ZOOM), "quiet")]
    if step is Step.ACID:
        tools.append(Key(_("Acid again"), partial(host.open, acid_again), "quiet"))
    side = column(title, timing, advice, capture, row(*tools), shares=(0, 0, 1, 2, 1))
    page = Page("", row(view, side, shares=(3, 2)), footer, capture)

    def refresh() -> None:
        now, finder = host.view.state or state, host.view.live
        seconds = now.seconds_since_acid(host.view.now_s)
        title.setText(_title(step, seconds))
        timing.setText(_timing(now, seconds))
        view.display(finder.picture)
        view.instead.setText(_("The light is resting. Touch the screen.") if finder.resting else "")
        zoom.label.setText(_("Zoom {times}×").format(times=finder.zoom))
        for light, key in lights.items():
            key.setCheckable(True)
            key.setChecked(light is finder.light)
        advice.setText(_advice(now, host.view))

    page.refresh = refresh
    return page


def taken_earlier(host: Host, state: State, footer: Sequence[Key]) -> Page:
    """She has gone back past a reagent, so these pictures cannot be taken again."""
    assert host.view.album
    pictures = host.view.album.taken_at(state.exam.step)
    return Page(_(_TITLES[state.exam.step]), row(*map(photo, pictures)), footer)


def review(host: Host, state: State) -> Page:
    assert host.view.album
    exam, shot, timed = state.exam, state.exam.shots[-1], state.exam.step is Step.ACID
    views = map(photo, host.view.album.review)
    faults = [_(Reason[name].value) for name in shot.faults]
    if timed and not shot.in_window:
        faults.append(_("Not within the acid's time window."))
    verdict = text("\n".join(faults), "warning") if faults else text(_("✓ Good pictures"), "good")
    keys = {
        move: Key(words, partial(host.do, Act(exam.step, move)), "main" * advised)
        for move, words, advised in (
            (Move.RETAKE, _("Retake"), bool(shot.faults)),
            (Move.KEEP, _("Keep"), not shot.faults),
        )
    }
    title = _title(exam.step, shot.white.seconds_since_acid if timed else None)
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


def _advice(state: State, view: View) -> str:
    if state.capturing:
        return _("Capturing. Hold still.")
    if state.capture_failed and not view.condition.exams_left:
        return _("No picture: the card is full. Go on by eye.")
    if state.capture_failed:
        return _("No picture was saved. Try again.")
    advice = view.live.advice
    return ("✓ " if advice is Advice.GOOD else "⚠ ") + _(advice.value) if advice else ""
