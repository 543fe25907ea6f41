"""One exam, as it is stored and exported."""

import zlib
from datetime import date, datetime
from enum import Enum
from typing import Annotated

import msgspec
import numpy as np

from colpo.device.clinic import rules, verdict
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Abandonment, Answers, Decision, Impression, NoPictures, Status
from colpo.device.clinic.verdict import ReasonName, Result, Verdict
from colpo.hw.parts import Exposure, Light, Reagent
from colpo.kernels.geometry import Affine, between

EARLIEST = date(2026, 1, 1)  # no colpo ran before this

_FileName = Annotated[str, msgspec.Meta(pattern=r"\A[a-z]+-[0-9a-f]{16}\.jpg\Z")]
_FilmName = Annotated[str, msgspec.Meta(pattern=r"\Afilm-[0-9a-f]{16}\.bin\Z")]
_Matrix = Annotated[tuple[float, ...], msgspec.Meta(min_length=9, max_length=9)]
_AFTER_PICTURES = frozenset(
    list(Step)[list(Step).index(Step.ADEQUACY) : list(Step).index(Step.CLOSED)]
)


class Photo(msgspec.Struct, frozen=True):
    """One frame on disk."""

    file: _FileName  # in the exam's folder
    sha256: str
    width: int
    height: int
    light: Light
    seconds_since_acid: float | None  # none before acid, or if the timer was lost
    exposure: Exposure
    sharpness: float
    colour: tuple[float, float, float]  # mean R, G and B of its centre


class Shot(msgspec.Struct, frozen=True):
    """What one press took: a photo under each light, or under iodine only the white one."""

    number: int
    reagent: Reagent
    photos: tuple[Photo, ...]
    faults: tuple[ReasonName, ...]
    in_window: bool = False
    retaken: bool = False
    result: Result | None = None  # of an acid pair, once it is analysed
    taken: datetime | None = None  # none in records of format 1

    def __post_init__(self) -> None:
        if not self.photo(Light.WHITE):
            raise ValueError("a shot has no photo in white light")

    @property
    def white(self) -> Photo:
        return next(photo for photo in self.photos if photo.light is Light.WHITE)

    def photo(self, light: Light) -> Photo | None:
        return next((photo for photo in self.photos if photo.light is light), None)


class Study(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the pictures show together. Places are shares of `box`, in `shot`'s white picture."""

    study_inputs: str = msgspec.field(name="basis")  # the exam's, when it was made
    shot: int = 0
    box: tuple[int, int, int, int] | None = None  # none if it failed
    opening: tuple[float, float] | None = msgspec.field(name="os", default=None)
    remarks: tuple[ReasonName, ...] = ()
    ring: tuple[float, ...] = ()  # the whitened share of each hour
    rise: bytes = b""  # a square map of whitening, times 255
    curve: tuple[tuple[float, float], ...] = ()  # seconds since acid, and the whitened share
    raw_scores: dict[str, float] = {}
    # Only where the bundle gave an outcome:
    suspect_hours: tuple[int, ...] = ()
    outlines: list[list[tuple[float, float]]] | None = None
    lesion_area: float = 0
    lesion_hours: tuple[int, ...] = ()


class FilmFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """The film of the whitening, on disk. It is a picture of her, and never gives an outcome."""

    file: _FilmName  # in the exam's folder
    sha256: str
    # By the number of each shot that it could be placed on, row by row: from shares of the film's
    # square to shares of that shot's white picture.
    places: dict[int, _Matrix]
    tracked_share: float
    whitened_share: float | None  # none if it measured nothing
    peak_s: float | None = None
    reasons: tuple[str, ...] = ()  # the names of the film's own
    acid_again: bool = False  # it is of a later swab, so the tissue may have been white already

    def place_on(self, shot: Shot | None) -> Affine | None:
        place = self.places.get(shot.number) if shot else None
        return np.reshape(place, (3, 3)) if place else None


class Marking(Enum):
    LESION = "lesion"
    BIOPSY = "biopsy"
    OS = "os"  # that the hours of the others go round; an exam with marks has exactly one


class Mark(msgspec.Struct, frozen=True):
    """A place that she touched, as shares of the width and height of `shot`'s white picture."""

    kind: Marking
    shot: int
    x: Annotated[float, msgspec.Meta(ge=0, le=1)]
    y: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Exam(msgspec.Struct, frozen=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # unique across devices
    patient: str
    operator: str
    site: str
    camera: str
    simulated: bool
    started: datetime
    step: Step = Step.CONSENT_CARE
    answers: Answers = Answers()
    reagent: Reagent = Reagent.SALINE
    shots: tuple[Shot, ...] = ()
    blind_impression: Impression | None = None  # hers, before the model's result was first shown
    abandoned: Abandonment | None = None
    # Where she put the cervix's opening, if the device was wrong.
    opening: tuple[float, float] | None = msgspec.field(name="os", default=None)
    study: Study | None = None
    marks: tuple[Mark, ...] = ()
    carried: tuple[Step, ...] = ()  # the answers that her history gave, and not the nurse
    film: FilmFile | None = None

    @property
    def closed(self) -> bool:
        return self.step is Step.CLOSED

    @property
    def stopped(self) -> Abandonment | None:
        """Why it does not count as an exam. Consent may be withdrawn long after it closed."""
        return Abandonment.NO_CONSENT if self.answers.consent_care is False else self.abandoned

    @property
    def completed(self) -> bool:
        return self.closed and not self.stopped

    @property
    def misnumbered(self) -> bool:
        """Its number is another woman's, so it belongs in nobody's history."""
        return self.abandoned is Abandonment.WRONG_NUMBER

    @property
    def refuses_pictures(self) -> bool:
        return self.answers.no_pictures is NoPictures.WISH

    @property
    def ablated(self) -> bool:
        if self.answers.treatment:
            return self.answers.treatment is Status.DONE
        # Records of format 1 do not say how a treatment went.
        finished = self.closed and not self.abandoned
        return bool(self.answers.ablated) or (finished and self.answers.decision is Decision.ABLATE)

    @property
    def referral_open(self) -> bool:
        return self.closed and rules.needs_referral(self.answers) and self.answers.referral is None

    @property
    def study_inputs(self) -> str:
        """Changes with anything that the study rests on."""
        history = self.answers.age, self.answers.hpv, self.answers.cytology
        inputs = [shot.retaken for shot in self.shots], history, self.opening
        film = self.film.sha256 if self.film else ""
        return f"{zlib.crc32((repr(inputs) + film).encode()):x}"

    @property
    def awaits_result(self) -> bool:
        return any(shot.reagent is Reagent.ACID and not shot.result for shot in self.shots)

    @property
    def awaits_study(self) -> bool:
        due = self.step in _AFTER_PICTURES and any(s.reagent is Reagent.ACID for s in self.shots)
        return due and not (self.study and self.study.study_inputs == self.study_inputs)

    @property
    def analysing(self) -> bool:
        return self.awaits_result or self.awaits_study

    def best_shot(self, reagent: Reagent) -> Shot | None:
        """The one to show: kept, on time, sound, and the latest. No score has a say in it."""
        shots = (shot for shot in self.shots if shot.reagent is reagent)
        return max(
            shots, key=lambda s: (not s.retaken, s.in_window, not s.faults, s.number), default=None
        )

    def tracked(self, shot: Shot, onto: Shot | None) -> Affine | None:
        """From shares of one white picture to shares of another, as the film has it."""
        return between(self.film.place_on(shot), self.film.place_on(onto)) if self.film else None

    @property
    def verdict(self) -> Verdict | None:
        """The model's word on the whole exam. None until she has given hers (safety rule 3)."""
        if self.blind_impression is None or self.awaits_result:
            return None
        timely = [(s.result or verdict.FAILED, s.retaken) for s in self.shots if s.in_window]
        return verdict.of_exam(timely, self.answers)
