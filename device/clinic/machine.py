"""The exam's rules. An event that is not allowed, or comes too late, changes nothing."""

from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from colpo.device.clinic import events, marks, steps, verdict
from colpo.device.clinic.events import Applied, Beep, Capture, Command, Event, Move
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.questions import QUESTIONS, Step, with_acid
from colpo.device.clinic.record import Exam, Shot, Study
from colpo.device.clinic.terms import Abandonment, Impression
from colpo.device.clinic.verdict import Result
from colpo.hw.parts import Reagent

CAPTURE_TIMEOUT_S = 20
FAILED = verdict.FAILED


class State(msgspec.Struct, frozen=True):
    """The exam, which is saved, and what holds only while the program runs."""

    exam: Exam
    protocol: Protocol
    acid_s: float | None = None  # on the monotonic clock
    announced_s: float = -1  # the last mark of the timer that was beeped
    capturing: Capture | None = None
    capture_failed: bool = False
    reviewing: bool = False  # the latest shot

    @property
    def live(self) -> bool:
        """Whether the camera's view, and so the ring, is wanted."""
        return steps.PICTURES.get(self.exam.step) is self.exam.reagent and not self.reviewing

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


Transition = tuple[State, Sequence[Command]]


def resume(exam: Exam, protocol: Protocol) -> State:
    """After a restart the timer is lost, and so is any analysis that was under way."""
    shots = tuple(
        replace(shot, result=FAILED) if shot.reagent is Reagent.ACID and not shot.result else shot
        for shot in exam.shots
    )
    exam = replace(exam, shots=shots)
    if exam.step in QUESTIONS and not steps.choices(exam.step, exam):  # begun under older rules
        exam = replace(exam, step=steps.following(exam.step, exam, protocol))
    # Not tried again: whatever stopped it might stop the device again, for ever.
    return State(_unstudied(exam) if exam.awaits_study else exam, protocol)


def with_history(exam: Exam, cancer_referral_open: bool) -> Exam:
    """If it changes what she may decide, she goes back to before the checklist."""
    known = steps.answered(exam, Step.CANCER_REFERRAL_OPEN, cancer_referral_open or None)
    deciding = exam.step in (*steps.CHECKLIST, Step.DECISION, Step.SUMMARY) and with_acid(exam)
    return replace(known, step=Step.RESULT) if deciding and known != exam else known


def moves(state: State) -> set[Move]:
    """What she may do now."""
    exam, step = state.exam, state.exam.step
    if exam.closed or state.capturing:
        return set()
    if state.reviewing:
        return {Move.KEEP, Move.RETAKE}
    if step in steps.PICTURES:
        taken = any(s.reagent is steps.PICTURES[step] and not s.retaken for s in exam.shots)
        # A broken camera must not stop her finishing the exam by eye.
        onward = taken or state.capture_failed or not state.live
    else:
        onward = step not in QUESTIONS and not (step is Step.RESULT and exam.analysing)
    allowed = {
        Move.FORWARD: onward,
        Move.BACK: step is not steps.ORDER[0],
        Move.SKIP: bool(steps.skipped_with(step, exam, state.protocol)),
        Move.CAPTURE: state.live,
        Move.ACID_AGAIN: step is Step.ACID and state.live,
        Move.NO_ACID: step is Step.APPLY_ACID,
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
        case events.PlaceOpening(x, y) if exam.step is Step.RESULT and 0 <= x <= 1 and 0 <= y <= 1:
            moved = replace(exam, opening=(round(x, 3), round(y, 3)))
            return replace(state, exam=marks.following_opening(moved)), ()
        case events.PlaceMarks() | events.RemoveMark() | events.PickHour():
            return replace(state, exam=marks.after(exam, event)), ()
        case events.Act(step, move) if step is exam.step and move in moves(state):
            return _act(state, move, now_s)
        case events.Answer(Step.CONSENT_CARE, False) if exam.step is Step.CONSENT_CARE:
            return _close(state, Abandonment.NO_CONSENT), ()
        case events.Answer(step, value) if step is exam.step and steps.accepts(step, exam, value):
            return _leave(replace(state, exam=steps.answered(exam, step, value)), step), ()
        case events.Renumber(patient, cancer_referral_open):
            exam = with_history(replace(exam, patient=patient), cancer_referral_open)
            return replace(state, exam=exam), ()
        case events.Abandon(reason, ablated) if not state.capturing:
            return _close(state, reason, ablated), ()
        case events.Captured(ticket, shot) if ticket == state.capturing:
            return _captured(state, shot), [Beep(1)]
        case events.CaptureFailed(ticket) if ticket == state.capturing:
            return replace(state, capturing=None, capture_failed=True), ()
        case events.Tick():
            return _tick(state, now_s)
    return state, ()


def _act(state: State, move: Move, now_s: float) -> Transition:
    exam, step = state.exam, state.exam.step
    match move:
        case Move.CAPTURE:
            ticket = Capture(exam.id, len(exam.shots), exam.reagent, now_s, state.acid_s)
            return replace(state, capturing=ticket), [ticket]
        case Move.RETAKE:
            retaken = _with_shot(state, len(exam.shots) - 1, retaken=True)
            return replace(retaken, reviewing=False), ()
        case Move.KEEP if step is Step.ACID and state.next_pair_s is not None:
            return replace(state, reviewing=False), ()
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
            return replace(state, exam=exam, acid_s=now_s, announced_s=-1), [Applied(Reagent.ACID)]
        case Move.FORWARD if step is Step.APPLY_IODINE:
            stained = replace(state, exam=replace(exam, reagent=Reagent.IODINE))
            return _leave(stained, step), [Applied(Reagent.IODINE)]
    return _leave(state, step), ()


def _leave(state: State, step: Step) -> State:
    return _enter(state, steps.following(step, state.exam, state.protocol))


def _enter(state: State, step: Step) -> State:
    exam = marks.consistent(replace(state.exam, step=step))
    if step is Step.RESULT and exam.blind_impression is None:
        exam = replace(exam, blind_impression=exam.answers.impression)
    return replace(state, exam=exam, reviewing=False)


def _close(state: State, reason: Abandonment, ablated: bool | None = None) -> State:
    exam = replace(state.exam, abandoned=reason)
    if reason is Abandonment.NO_CONSENT:
        exam = steps.answered(exam, Step.CONSENT_CARE, False)
    if steps.accepts(Step.ABLATED, exam, ablated):
        exam = steps.answered(exam, Step.ABLATED, ablated)
    return _enter(replace(state, exam=exam), Step.CLOSED)


def _forget(exam: Exam, passed: list[Step]) -> Exam:
    for step in passed:
        if step in QUESTIONS:
            exam = steps.answered(exam, step, None)
    return exam


def _captured(state: State, shot: Shot) -> State:
    seconds = shot.white.seconds_since_acid
    shot = replace(
        shot, in_window=shot.reagent is Reagent.ACID and state.protocol.in_window(seconds)
    )
    exam = marks.consistent(replace(state.exam, shots=(*state.exam.shots, shot)))
    return replace(state, exam=exam, capturing=None, capture_failed=False, reviewing=True)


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
    reached = [m for m in (*state.protocol.pairs_at_s, closes) if state.announced_s < m <= seconds]
    if not reached:
        return state, ()
    return replace(state, announced_s=max(reached)), [Beep(3 if closes in reached else 2)]
