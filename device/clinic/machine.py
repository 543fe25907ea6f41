"""The exam's rules. An event that is not allowed, or comes too late, changes nothing."""

from collections.abc import Mapping, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from colpo.device.clinic import carried, corrections, events, marks, rules, steps, verdict
from colpo.device.clinic.events import Applied, Beep, Capture, Command, Event, Move
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import QUESTIONS, Step, with_acid
from colpo.device.clinic.record import Exam, Shot, Study
from colpo.device.clinic.terms import Abandonment, Decision, Impression, NoPictures
from colpo.device.clinic.verdict import Result
from colpo.hw.parts import Reagent

CAPTURE_TIMEOUT_S = 20
_STEADY_S = 0.9  # for which the view must have been good, before the device takes a pair
_FRESH_S = 1.5  # an older frame says nothing of the view, and nor do two this far apart
_MOST_MISSES = 2  # poor pairs in a row, after which it leaves the pair to her
_PATIENCE_S = 20  # for a good view, before she is told to press; and the least time left for it
_LAST_CHANCE_S = 5  # a pair begun later might fall outside the window
FAILED = verdict.FAILED
_DETOURS = {
    Move.IODINE: Step.APPLY_IODINE,
    Move.SWEDE: steps.SWEDE[0],
    Move.ABLATE: steps.CHECKLIST[0],
}


class State(msgspec.Struct, frozen=True):
    """The exam, which is saved, and what holds only while the program runs."""

    exam: Exam
    protocol: Protocol
    acid_s: float | None = None  # on the monotonic clock
    announced_s: float = -1  # the last mark of the timer that was beeped
    capturing: Capture | None = None
    capture_failed: bool = False
    reviewing: bool = False  # the latest shot
    said: tuple[Step, ...] = ()  # what she has answered, the latest last: Unknown leaves no trace
    good_s: tuple[float, float] | None = None  # the first and last frames of a good view, so far
    misses: int = 0  # poor pairs that the device has taken, since one was kept
    took_s: float | None = None  # when it last took a good one by itself

    @property
    def live(self) -> bool:
        """Whether the camera's view, and so the ring, is wanted."""
        in_time = steps.PICTURES.get(self.exam.step) is self.exam.reagent
        return in_time and not (self.reviewing or self.exam.answers.no_pictures)

    def has_answered(self, step: Step) -> bool:
        value = steps.given(self.exam, step)
        return value is not None or (step in self.said and steps.accepts(step, self.exam, value))

    @property
    def unanswered(self) -> list[Step]:
        """On this page."""
        return [s for s in steps.shown(self.exam, self.protocol) if not self.has_answered(s)]

    @property
    def has_rows(self) -> bool:
        """Whether the page is one that takes several answers, in any order."""
        page = steps.page_of(self.exam.step)
        return len(page) > 1 and Step.DECISION not in page

    @property
    def timer_lost(self) -> bool:
        return self.exam.reagent is Reagent.ACID and self.acid_s is None

    def seconds_since_acid(self, now_s: float) -> float | None:
        if self.exam.reagent is not Reagent.ACID or self.acid_s is None:
            return None
        return now_s - self.acid_s

    @property
    def next_pair_s(self) -> int | None:
        """When the next timed pair is due. A late pair serves for all the times before it."""
        kept = [shot for shot in self.exam.shots if shot.in_window and not shot.retaken]
        latest = (kept[-1].white.seconds_since_acid or 0) if kept else -1
        return min((due for due in self.protocol.pairs_at_s if due > latest), default=None)

    @property
    def hands_free(self) -> bool:
        """Whether the device means to take the next timed pair itself."""
        timed = self.exam.step is Step.ACID and self.live and not self.timer_lost
        able = self.misses < _MOST_MISSES and not self.capture_failed
        return self.protocol.hands_free and timed and able and self.next_pair_s is not None

    @property
    def press_from_s(self) -> int | None:
        """When she is told not to wait for the device, though it goes on trying."""
        if (due := self.next_pair_s) is None or not self.hands_free:
            return due
        return max(min(due + _PATIENCE_S, self.protocol.window_s[1] - _PATIENCE_S), due)


Transition = tuple[State, Sequence[Command]]


def resume(exam: Exam, protocol: Protocol) -> State:
    """After a restart the timer is lost, and so is any analysis that was under way."""
    shots = tuple(
        replace(shot, result=FAILED) if shot.reagent is Reagent.ACID and not shot.result else shot
        for shot in exam.shots
    )
    exam = replace(exam, shots=shots)
    if exam.step in (*steps.CHECKLIST, Step.DECISION):  # she must ask to ablate, and see the result
        exam = replace(exam, step=_deciding(exam))
    elif exam.step in QUESTIONS and not steps.choices(exam.step, exam):  # begun under older rules
        exam = replace(exam, step=steps.following(exam.step, exam, protocol))
    passed = tuple(steps.ORDER[: steps.ORDER.index(exam.step)])
    # Not tried again: whatever stopped it might stop the device again, for ever.
    state = State(_unstudied(exam) if exam.awaits_study else exam, protocol, said=passed)
    return _enter(state, exam.step) if exam.step is Step.RESULT else state


def with_history(exam: Exam, known: Mapping[Step, object]) -> Exam:
    """If it changes anything once she has the model's result, she decides again."""
    told = corrections.with_her_ablation(exam, carried.carry(exam, known))
    decided = exam.step in (*steps.CHECKLIST, *steps.ORDER[steps.ORDER.index(Step.RESULT) :])
    return replace(told, step=_deciding(told)) if decided and told != exam else told


def moves(state: State) -> set[Move]:
    """What she may do now."""
    exam, step, protocol = state.exam, state.exam.step, state.protocol
    if exam.closed or state.capturing:
        return set()
    if state.reviewing:
        return {Move.KEEP, Move.RETAKE}
    if step in steps.PICTURES:
        taken = any(s.reagent is steps.PICTURES[step] and not s.retaken for s in exam.shots)
        # A broken camera must not stop her finishing the exam by eye.
        onward = taken or state.capture_failed or not state.live
    elif state.has_rows:
        onward = not state.unanswered
    else:
        onward = step not in (*QUESTIONS, Step.RESULT)
    kept = any(shot.reagent is exam.reagent and not shot.retaken for shot in exam.shots[-1:])
    after_acid = exam.reagent is Reagent.ACID
    allowed = {
        Move.FORWARD: onward,
        Move.BACK: step not in steps.page_of(steps.ORDER[0]),
        Move.SKIP: bool(steps.skipped_with(step, exam, protocol)),
        Move.CAPTURE: state.live,
        Move.REVIEW: state.live and kept,
        Move.RETAKE: step is Step.APPLY_ACID and kept and not exam.answers.no_pictures,
        Move.ACID_AGAIN: step is Step.ACID and after_acid,
        Move.NO_ACID: step is Step.APPLY_ACID,
        Move.IODINE: step is Step.ADEQUACY and after_acid and protocol.iodine == "optional",
        Move.SWEDE: step is Step.IMPRESSION and with_acid(exam) and protocol.swede == "optional",
        Move.ABLATE: _may_answer(state, Step.DECISION)
        and not rules.ablation_ruled_out(exam.answers),
    }
    return {move for move, may in allowed.items() if may}


def advance(state: State, event: Event, now_s: float) -> Transition:
    exam = state.exam
    match event:
        case events.Analysed(ticket, result) if ticket.exam == exam.id:
            return _with_result(state, ticket.number, result), ()
        case _ if exam.closed:
            pass
        case events.Studied(exam.id, study, results) if study.study_inputs == exam.study_inputs:
            for number, result in results.items():
                state = _with_result(state, number, result)
            return replace(state, exam=replace(state.exam, study=study)), ()
        case events.StudyFailed(exam.id, exam.study_inputs):
            return replace(state, exam=_unstudied(exam)), ()
        case events.Filmed(exam.id, film) if not exam.refuses_pictures:
            return replace(state, exam=replace(exam, film=film)), ()
        case events.PlaceOpening(x, y) if exam.step is Step.RESULT and 0 <= x <= 1 and 0 <= y <= 1:
            moved = replace(exam, opening=(round(x, 3), round(y, 3)))
            return replace(state, exam=marks.following_opening(moved)), ()
        case events.PlaceMarks() | events.RemoveMark() | events.PickHour():
            return replace(state, exam=marks.after(exam, event)), ()
        case events.Act(step, move) if step is exam.step and move in moves(state):
            return _act(state, move, now_s)
        case events.Answer(Step.CONSENT_CARE, False) if _may_answer(state, Step.CONSENT_CARE):
            return _close(state, Abandonment.NO_CONSENT), ()
        case events.Answer(step, value) if _may_answer(state, step):
            return _answer(state, {step: value}), ()
        case events.AnswerTogether(answers) if any(_may_answer(state, s) for s in [*answers][:1]):
            return _answer(state, answers), ()
        case events.Renumber(patient, known):
            return _renumber(state, patient, known), ()
        case events.Abandon(reason, ablated) if not state.capturing:
            return _close(state, reason, ablated), ()
        case events.Captured(ticket, shot) if ticket == state.capturing:
            return _captured(state, ticket, shot, now_s)
        case events.CaptureFailed(ticket) if ticket == state.capturing:
            return replace(state, capturing=None, capture_failed=True), ()
        case events.Viewed(good, began_s):
            return _viewed(state, good, began_s, now_s)
        case events.Tick():
            return _tick(state, now_s)
    return state, ()


def _renumber(state: State, patient: str, known: Mapping[Step, object]) -> State:
    """What only the other woman's record had answered was never asked, so it is asked now."""
    exam = with_history(replace(state.exam, patient=patient), known)
    lost = [step for step in state.exam.carried if steps.given(exam, step) is None]
    now = replace(state, exam=exam, said=tuple(s for s in state.said if s not in lost))
    passed = steps.ORDER[: steps.ORDER.index(exam.step)]
    unasked = [s for s in passed if s in lost and steps.applies(s, exam, state.protocol)]
    return _enter(now, unasked[0]) if unasked and not state.capturing else now


def _may_answer(state: State, step: Step) -> bool:
    exam = state.exam
    if step is Step.NO_PICTURES:
        at_the_camera = exam.step in (*steps.PICTURES, Step.APPLY_ACID)
        return at_the_camera and not (state.capturing or state.reviewing)
    if step in steps.INTAKE and exam.step in steps.INTAKE:  # what was carried over, too
        return steps.applies(step, exam, state.protocol) or step is exam.step
    waiting = exam.step is Step.RESULT and exam.analysing
    return step in steps.shown(exam, state.protocol) and not waiting


def _answer(state: State, answers: Mapping[Step, object]) -> State:
    """A page of rows moves on with the answer that completes it. Once complete, it waits."""
    exam = state.exam
    for step, value in answers.items():
        if not steps.accepts(step, exam, value):
            return state
        exam = corrections.with_her_ablation(exam, steps.answered(exam, step, value), step)
    if exam.refuses_pictures:
        exam = replace(exam, film=None)
    said = (*(s for s in state.said if s not in answers), *answers)
    now = replace(state, exam=exam, said=said)
    if step is Step.NO_PICTURES:
        stays = steps.applies(exam.step, exam, state.protocol)
        return now if stays else _leave(now, exam.step)
    if Step.DECISION in answers:
        return _leave(now, Step.DECISION)
    if not state.has_rows:
        elsewhere = step in steps.INTAKE and step is not exam.step
        return now if elsewhere else _leave(now, step)
    if now.unanswered or not (state.unanswered or len(answers) > 1):
        return _enter(now, exam.step)
    return _leave(now, exam.step)


def _act(state: State, move: Move, now_s: float) -> Transition:
    exam, step = state.exam, state.exam.step
    match move:
        case Move.CAPTURE:
            return _capture(state, now_s)
        case Move.RETAKE:
            retaken = _with_shot(state, len(exam.shots) - 1, retaken=True)
            return _enter(retaken, Step.BEFORE_ACID if step is Step.APPLY_ACID else step), ()
        case Move.KEEP:
            return _keep(state), ()
        case Move.REVIEW:
            return replace(state, reviewing=True), ()
        case Move.IODINE | Move.SWEDE | Move.ABLATE:
            return _enter(state, _DETOURS[move]), ()
        case Move.BACK:
            return _enter(state, steps.preceding(step, exam, state.protocol)), ()
        case Move.NO_ACID:
            exam = steps.answered(exam, Step.IMPRESSION, Impression.CANCER)
            return _leave(replace(state, exam=exam), Step.IMPRESSION), ()
        case Move.SKIP:
            skipped = steps.skipped_with(step, exam, state.protocol)
            return _leave(replace(state, exam=_forget(exam, skipped)), skipped[-1]), ()
        case Move.FORWARD | Move.ACID_AGAIN if step is Step.APPLY_ACID or move is Move.ACID_AGAIN:
            exam = replace(exam, reagent=Reagent.ACID, step=Step.ACID)
            timed = replace(state, exam=exam, acid_s=now_s, announced_s=-1, misses=0)
            return timed, [Applied(Reagent.ACID)]
        case Move.FORWARD if step is Step.APPLY_IODINE:
            stained = replace(state, exam=replace(exam, reagent=Reagent.IODINE))
            return _leave(stained, step), [Applied(Reagent.IODINE)]
        case Move.FORWARD if step is Step.ACID and state.live and not exam.best_shot(Reagent.ACID):
            exam = steps.answered(exam, Step.NO_PICTURES, NoPictures.FAULT)  # the capture failed
            return _leave(replace(state, exam=exam), step), ()
    return _leave(state, step), ()


def _capture(state: State, now_s: float, *, hands_free: bool = False) -> Transition:
    exam = state.exam
    ticket = Capture(exam.id, len(exam.shots), exam.reagent, now_s, state.acid_s, hands_free)
    return replace(state, capturing=ticket, good_s=None), [ticket]


def _viewed(state: State, good: bool, began_s: float, now_s: float) -> Transition:
    """Only frames from after the two beeps count, so that she has heard them and holds still."""
    seconds, due = state.seconds_since_acid(began_s), state.next_pair_s
    last_s = state.protocol.window_s[1] - _LAST_CHANCE_S
    wanted = seconds is not None and due is not None and due <= seconds <= last_s
    if not (good and wanted and state.hands_free) or state.capturing or now_s - began_s > _FRESH_S:
        return replace(state, good_s=None) if state.good_s else state, ()
    unbroken = state.good_s if state.good_s and began_s - state.good_s[1] <= _FRESH_S else None
    first_s = unbroken[0] if unbroken else began_s
    if began_s - first_s < _STEADY_S:
        return replace(state, good_s=(first_s, began_s)), ()
    return _capture(state, now_s, hands_free=True)


def _keep(state: State) -> State:
    state = replace(state, misses=0)
    if state.exam.step is Step.ACID and state.next_pair_s is not None:
        return replace(state, reviewing=False)
    return _leave(state, state.exam.step)


def _deciding(exam: Exam) -> Step:
    return Step.RESULT if with_acid(exam) else Step.DECISION


def _leave(state: State, step: Step) -> State:
    exam = state.exam
    if step in steps.CHECKLIST:
        if not rules.may_ablate(exam.answers):
            return _enter(state, _deciding(exam))
        exam, step = steps.answered(exam, Step.DECISION, Decision.ABLATE), Step.DECISION
    return _enter(replace(state, exam=exam), steps.following(step, exam, state.protocol))


def _enter(state: State, step: Step) -> State:
    """On a page of rows, the exam's step is the first that has no answer."""
    state = replace(state, exam=replace(state.exam, step=step))
    if state.has_rows:
        step = next(iter(state.unanswered), step)
    exam = marks.consistent(replace(state.exam, step=step))
    if step is Step.RESULT and exam.blind_impression is None:
        exam = replace(exam, blind_impression=exam.answers.impression)
    return replace(state, exam=exam, reviewing=False)


def _close(state: State, reason: Abandonment, ablated: bool | None = None) -> State:
    exam = replace(state.exam, abandoned=reason)
    if reason is Abandonment.NO_CONSENT:
        exam = steps.answered(exam, Step.CONSENT_CARE, False)
    if reason is Abandonment.WRONG_NUMBER:
        exam = carried.without_carried(exam)
    if steps.accepts(Step.ABLATED, exam, ablated):
        exam = steps.answered(exam, Step.ABLATED, ablated)
    return _enter(replace(state, exam=exam), Step.CLOSED)


def _forget(exam: Exam, passed: list[Step]) -> Exam:
    for step in passed:
        if step in QUESTIONS:
            exam = steps.answered(exam, step, None)
    return exam


def _captured(state: State, ticket: Capture, shot: Shot, now_s: float) -> Transition:
    """A poor pair that she did not ask for is not put to her. It counts as retaken."""
    seconds = shot.white.seconds_since_acid
    shot = replace(
        shot, in_window=shot.reagent is Reagent.ACID and state.protocol.in_window(seconds)
    )
    exam = marks.consistent(replace(state.exam, shots=(*state.exam.shots, shot)))
    state = replace(state, exam=exam, capturing=None, capture_failed=False, reviewing=True)
    good = not shot.faults and (shot.in_window or shot.reagent is not Reagent.ACID)
    if not ticket.hands_free:
        return _keep(state) if good else state, [Beep(1)]
    if good:
        return _keep(replace(state, took_s=now_s)), [Beep(1)]
    state = _enter(_with_shot(state, shot.number, retaken=True), exam.step)
    state = replace(state, misses=state.misses + 1)
    return state, () if state.hands_free else [Beep(2)]


def _with_shot(state: State, number: int, **changes: object) -> State:
    shots = tuple(replace(s, **changes) if s.number == number else s for s in state.exam.shots)
    return replace(state, exam=replace(state.exam, shots=shots))


def _with_result(state: State, number: int, result: Result) -> State:
    faults = next((shot.faults for shot in state.exam.shots if shot.number == number), ())
    return _with_shot(state, number, result=verdict.with_faults(result, faults))


def _unstudied(exam: Exam) -> Exam:
    doubted = partial(verdict.with_study_lost, studied_before=exam.study is not None)
    shots = tuple(replace(s, result=doubted(s.result)) if s.result else s for s in exam.shots)
    return replace(exam, shots=shots, study=Study(exam.study_inputs))


def _tick(state: State, now_s: float) -> Transition:
    if state.capturing and now_s - state.capturing.asked_s > CAPTURE_TIMEOUT_S:
        return replace(state, capturing=None, capture_failed=True), ()
    seconds = state.seconds_since_acid(now_s)
    if seconds is None or state.exam.step is not Step.ACID:
        return state, ()
    closes = state.protocol.window_s[1]
    calls = [*state.protocol.pairs_at_s, closes]
    if state.hands_free and state.press_from_s and not state.capturing:
        calls.append(state.press_from_s)
    reached = [call for call in calls if state.announced_s < call <= seconds]
    if not reached:
        return state, ()
    return replace(state, announced_s=max(reached)), [Beep(3 if closes in reached else 2)]
