"""A scripted nurse, who runs one exam on the simulator."""

from collections.abc import Callable, Mapping

from colpo.device.clinic import machine, steps, terms
from colpo.device.clinic.events import Abandon, Act, Answer, Move
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.station.commands import Begin, ConfirmDate, Controls, Do
from colpo.hw.clock import Clock

OPERATOR, PIN = "DEMO", "1234"
ANSWERS: Mapping[Step, object] = {
    Step.AGE: 38,
    Step.HIV: terms.Hiv.NEGATIVE,
    Step.PREGNANT: False,
    Step.HPV: terms.Hpv.TYPE_16,
    Step.CYTOLOGY: None,
    Step.ZONE_TYPE: 2,
    **dict.fromkeys(steps.SWEDE, 2),
    Step.IMPRESSION: terms.Impression.POSITIVE,
    Step.POSITIONS: (5, 6, 7),
    Step.GLANDULAR: False,
    Step.DECISION: terms.Decision.REFER,
}
_FILM_EVERY_S = 3
_WARY_S = 6  # before a pair is due, so that `watch` sees the wait
_GLANCES, _GLANCE_S = 10, 0.55


def play(
    station: Controls,
    clock: Clock,
    patient: str = "DEMO-001",
    answers: Mapping[Step, object] = ANSWERS,
    watch: Callable[[], None] = lambda: None,
    *,
    filming: bool = False,
) -> Exam:
    """Where `answers` is silent she picks the first choice. `watch` is called at each screen.

    She uses iodine and gives the Swede score wherever they are offered, and lets stand what the
    woman's history has answered. She skips the wait for a timed pair, unless she is `filming`.
    """
    if station.view.date_doubtful:
        station.send(ConfirmDate(station.view.date_guess))
    station.send(Abandon(terms.Abandonment.OTHER))  # one that an earlier run left open
    settle(station, clock)
    station.send(Begin(patient))
    return carry_on(station, clock, answers, watch, filming=filming)


def carry_on(
    station: Controls,
    clock: Clock,
    answers: Mapping[Step, object] = ANSWERS,
    watch: Callable[[], None] = lambda: None,
    *,
    filming: bool = False,
) -> Exam:
    """With the exam that has begun, until it closes."""
    while state := station.view.state:
        station.send(Do.TOUCH)
        if state.live:
            _aim(station, clock, state, filming)
        watch()
        if not answers.get(Step.NO_PICTURES) and _left_to_the_device(station, clock, state):
            continue
        station.send(event := _next_event(state, answers))
        exam = machine.advance(state, event, 0)[0].exam  # once it closes, the view no longer has it
        settle(station, clock)
    return exam


def settle(station: Controls, clock: Clock) -> None:
    """Let a capture and its analysis finish."""
    station.tick()
    while station.view.working:
        clock.sleep(0.01)
        station.tick()


def summary(exam: Exam) -> str:
    outcome, reasons = exam.verdict or (None, ())
    photos = sum(len(shot.photos) for shot in exam.shots)
    words = outcome.words.lower() if outcome else "none"
    head = f"SIMULATED exam of {exam.patient}: {photos} pictures saved. Outcome: {words}."
    return "\n".join([head, *(reason.value for reason in reasons)])


def _aim(station: Controls, clock: Clock, state: machine.State, filming: bool) -> None:
    if filming and state.hands_free:
        while _until_due_s(clock, state) > _WARY_S:
            clock.sleep(_FILM_EVERY_S)
            station.tick()
        return
    if state.next_pair_s and state.seconds_since_acid(clock.monotonic()) is not None:
        clock.sleep(_until_due_s(clock, state) + 2)
    for _ in range(2 if state.hands_free else 5):
        clock.sleep(0.1)
        station.tick()


def _left_to_the_device(station: Controls, clock: Clock, state: machine.State) -> bool:
    """She holds still for a few seconds. Returns whether it took a pair."""
    if not state.hands_free:
        return False
    clock.sleep(max(_until_due_s(clock, state), 0))
    for _ in range(_GLANCES):
        clock.sleep(_GLANCE_S)
        settle(station, clock)
        now = station.view.state
        took = bool(now and len(now.exam.shots) > len(state.exam.shots))
        if took or not (now and now.hands_free):
            return took
    return False


def _until_due_s(clock: Clock, state: machine.State) -> float:
    return (state.next_pair_s or 0) - (state.seconds_since_acid(clock.monotonic()) or 0)


def _next_event(state: machine.State, answers: Mapping[Step, object]) -> Act | Answer:
    exam, step, moves = state.exam, state.exam.step, machine.moves(state)
    if state.reviewing:
        return Act(step, Move.KEEP)
    if state.live and (why := answers.get(Step.NO_PICTURES)):
        return Answer(Step.NO_PICTURES, why)
    if state.live and not state.capture_failed:
        return Act(step, Move.CAPTURE)
    untried = exam.answers.glandular is None
    wanted = {
        Move.IODINE: True,
        Move.SWEDE: exam.answers.swede_whitening is None,
        Move.ABLATE: untried and answers.get(Step.DECISION) is terms.Decision.ABLATE,
        Move.FORWARD: True,
    }
    if move := next((move for move in wanted if wanted[move] and move in moves), None):
        return Act(step, move)
    step = Step.DECISION if step is Step.RESULT else step
    known = step in answers and steps.accepts(step, exam, answers[step])
    return Answer(step, answers[step] if known else steps.choices(step, exam)[0])
