"""What can happen to an exam, and what it can ask for in return."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import FilmFile, Mark, Marking, Shot, Study
from colpo.device.clinic.terms import Abandonment
from colpo.device.clinic.verdict import Result
from colpo.hw.parts import Reagent


class Move(Enum):
    FORWARD = auto()
    BACK = auto()
    SKIP = auto()
    CAPTURE = auto()
    KEEP = auto()
    RETAKE = auto()
    ACID_AGAIN = auto()
    NO_ACID = auto()  # she sees a growth or an ulcer
    REVIEW = auto()  # of a pair that was kept
    IODINE = auto()
    SWEDE = auto()
    ABLATE = auto()  # it becomes her decision only if the checklist is then met


@dataclass(frozen=True)
class Act:
    """Like an answer, it names the step it was meant for, so a repeat cannot fall on the next."""

    step: Step
    move: Move


@dataclass(frozen=True)
class Answer:
    step: Step
    value: object


@dataclass(frozen=True)
class AnswerTogether:
    """By one key. All are taken, or none."""

    answers: Mapping[Step, object]


@dataclass(frozen=True)
class Abandon:
    reason: Abandonment
    ablated: bool | None = None  # asked if she had already decided to ablate


@dataclass(frozen=True)
class Renumber:
    patient: str
    known: Mapping[Step, object]  # from the history of the woman of that number


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class Viewed:
    """A live frame was judged. It is `good` if it is centred, still and sharp, in white light and
    unzoomed, and she has it in front of her with her hands off the screen."""

    good: bool
    began_s: float


@dataclass(frozen=True)
class Capture:
    """A command, and the ticket by which its answer is known."""

    exam: str
    number: int
    reagent: Reagent
    asked_s: float
    acid_s: float | None
    hands_free: bool = False


@dataclass(frozen=True)
class Captured:
    ticket: Capture
    shot: Shot


@dataclass(frozen=True)
class CaptureFailed:
    ticket: Capture


@dataclass(frozen=True)
class Analysed:
    ticket: Capture
    result: Result


@dataclass(frozen=True)
class Studied:
    exam: str
    study: Study
    results: Mapping[int, Result]  # that replace those of these shots


@dataclass(frozen=True)
class StudyFailed:
    exam: str
    study_inputs: str


@dataclass(frozen=True)
class Filmed:
    exam: str
    film: FilmFile


@dataclass(frozen=True)
class PlaceOpening:
    x: float
    y: float


@dataclass(frozen=True)
class PlaceMarks:
    """In shares of the picture that she marks. `around` is where the screen showed the os."""

    kind: Marking
    points: tuple[tuple[float, float], ...]
    around: tuple[float, float]


@dataclass(frozen=True)
class RemoveMark:
    mark: Mark


@dataclass(frozen=True)
class PickHour:
    """On the ring. Picked again, it is taken away, with its marks."""

    kind: Marking
    hour: int


@dataclass(frozen=True)
class Beep:
    times: int


@dataclass(frozen=True)
class Applied:
    """Tells a simulator what the nurse has put on the cervix."""

    reagent: Reagent


Marked = PlaceMarks | RemoveMark | PickHour
_Hers = Marked | Act | Answer | AnswerTogether | Abandon | Renumber | PlaceOpening
_Reported = Captured | CaptureFailed | Analysed | Studied | StudyFailed | Filmed
Event = _Hers | Tick | Viewed | _Reported
Command = Capture | Beep | Applied
