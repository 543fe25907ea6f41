"""Live view, the acid and its timer, and the review of what a press took."""

from functools import partial

from colpo.device.analysis.outcome import Advice, Reason
from colpo.device.clinic import wording
from colpo.device.clinic.events import Act, Answer, Move
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import NoPictures
from colpo.device.language import N_, _
from colpo.device.screen.curve import minutes
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.exam_keys import footer, move_key, next_key
from colpo.device.screen.pages.lists import confirm, menu
from colpo.device.screen.pages.questions import beside
from colpo.device.screen.widgets import Action, Key, PictureView, column, photo, row, text
from colpo.device.station.commands import Do, SwitchLight
from colpo.device.station.view import OTHER_LIGHTS, SIGHTS, Live, View

_TITLES = {
    Step.BEFORE_ACID: N_("Before acid"),
    Step.ACID: N_("After acid"),
    Step.IODINE: N_("After iodine"),
}


def live(host: Host, state: State) -> Page:
    step = state.exam.step
    view, advice, timing = PictureView(), text("", "strong"), text("", "warning")
    capture = Key(_("Capture"), partial(host.do, Act(step, Move.CAPTURE)), "main", "camera")
    lights = {
        light: Key(_(light.words), partial(host.do, SwitchLight(light)), "quiet")
        for light in (() if step is Step.IODINE else OTHER_LIGHTS)
    }
    tools = [*lights.values(), zoom := Key("", partial(host.do, Do.ZOOM), "quiet")]
    last = move_key(host, state, _("Last pictures"), Move.REVIEW, "quiet")
    by_eye = Key(_("No pictures"), partial(host.open, _why_no_pictures), "quiet")
    again = [_acid_again(host)] if step is Step.ACID else []
    onward = next_key(host, state, "") or move_key(host, state, _("Skip"), Move.SKIP)
    # She may change her mind while the device films, and means to take another pair.
    refusal = [by_eye] if step is Step.ACID or not last else []
    lines = [[*tools, *again], [*last, *refusal, *onward], footer(host, state)]
    page = beside(view, _(_TITLES[step]), [capture, timing, advice], lines, capture)

    def refresh() -> None:
        now, finder = host.view.state or state, host.view.live
        seconds = now.seconds_since_acid(host.view.now_s)
        timing.setText(_hands_free(now, seconds, finder) or _timing(now, seconds))
        view.display(finder.picture)
        view.instead.setText(_("The light is resting. Touch the screen.") if finder.resting else "")
        zoom.label.setText(_("Zoom {times}×").format(times=finder.zoom))
        for light, key in lights.items():
            key.setCheckable(True)
            key.setChecked(light is finder.light)
        advice.setText(_advice(now, host.view))

    page.refresh = refresh
    return page


def before_acid(host: Host, state: State) -> Page:
    """She looks at the picture that she has just taken, and puts the acid on."""
    assert host.view.album
    picture = host.view.album.best.get(SIGHTS["Before acid"])
    start = move_key(host, state, _("Acid is on: start the timer"), Move.FORWARD, "main", "timer")
    role = "" if picture is None else "small"
    parts = [
        text(_("Swab the cervix with 3 to 5% acetic acid, and start the timer at once."), role),
        *start,
        text(_("If you see a growth or an ulcer, apply no acid."), role),
        *move_key(host, state, _("Growth or ulcer"), Move.NO_ACID, "", "warning"),
    ]
    more = move_key(host, state, _("Retake"), Move.RETAKE, "quiet", "again")
    lines = [[*more, *_pictures_after_all(host, state)], footer(host, state)]
    view = None if picture is None else photo(picture)
    return beside(view, _("Acetic acid"), parts, lines, start[0])


def timer(host: Host, state: State) -> Page:
    """For an exam with no pictures."""
    clock, timing = text("", "large", centred=True), text("", "notice", centred=True)
    keys = [*footer(host, state), *_pictures_after_all(host, state), _acid_again(host)]
    page = Page(_("After acid"), column(None, clock, timing, None), keys + next_key(host, state))
    opens, closes = map(minutes, state.protocol.window_s)
    when = _("Judge the cervix by eye, from {opens} to {closes}.").format(
        opens=opens, closes=closes
    )

    def refresh() -> None:
        seconds = state.seconds_since_acid(host.view.now_s)
        in_time = seconds is not None and seconds <= state.protocol.window_s[1]
        clock.setText("" if seconds is None else minutes(seconds))
        timing.setText(when if in_time else _timing(state, seconds))

    page.refresh = refresh
    return page


def taken_earlier(host: Host, state: State) -> Page:
    """She has gone back past a reagent, so these pictures cannot be taken again."""
    assert host.view.album
    pictures = host.view.album.taken_at(state.exam.step)
    keys = [*footer(host, state), *next_key(host, state)]
    return Page(_(_TITLES[state.exam.step]), row(*map(photo, pictures)), keys)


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


def _acid_again(host: Host) -> Key:
    words = _("Have you applied acid again? The timer starts from zero.")
    again = partial(host.do, Act(Step.ACID, Move.ACID_AGAIN))
    ask = partial(confirm, title=_("Acid again"), words=words, action=again)
    return Key(_("Acid again"), partial(host.open, ask), "quiet")


def _why_no_pictures(host: Host) -> Page:
    step = Step.NO_PICTURES
    keys = [
        Key(wording.answer(step, why), partial(host.do, Answer(step, why))) for why in NoPictures
    ]
    return menu(_(step.question.words), keys, [back_key(host)])


def _pictures_after_all(host: Host, state: State) -> list[Key]:
    if not (why := state.exam.answers.no_pictures):
        return []
    action: Action = partial(host.do, Answer(Step.NO_PICTURES, None))
    if why is NoPictures.WISH:
        words = _("Does she now consent to pictures?")
        ask = partial(confirm, title=_("Take pictures"), words=words, action=action)
        action = partial(host.open, ask)
    return [Key(_("Take pictures"), action, "quiet", "camera")]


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


def _hands_free(state: State, seconds: float | None, finder: Live) -> str:
    """What the device waits for. Nothing, where it has no part in the next pair."""
    due, closes = state.next_pair_s, state.protocol.window_s[1]
    if seconds is None or due is None or seconds > closes or state.capturing:
        return ""
    if not state.hands_free:
        return _("The pictures were poor. Press Capture.") if state.misses else ""
    if seconds < due:
        return _("It captures by itself at {time}.").format(time=minutes(due))
    if seconds >= (state.press_from_s or due):
        return _("Press Capture before {time}.").format(time=minutes(closes))
    if not finder.plain:
        return _("Waiting for white light and zoom 1×.")
    if state.misses:
        return _("The pictures were poor. It will try again.")
    return _("It captures when the view is good.")


def _advice(state: State, view: View) -> str:
    if state.capturing:
        return _("Capturing. Hold still.")
    if state.capture_failed and not view.condition.exams_left:
        return _("No picture: the card is full. Go on by eye.")
    if state.capture_failed:
        return _("No picture was saved. Try again.")
    advice = view.live.advice
    return ("✓ " if advice is Advice.GOOD else "⚠ ") + _(advice.value) if advice else ""
