"""One exam, as it is stored and exported."""

from datetime import datetime
from enum import Enum
from typing import Annotated

import msgspec

from colpo.device.analysis.assessment import Outcome, Reason
from colpo.device.exam.terms import Abandonment, Answers, Decision, Impression
from colpo.hw.parts import Exposure, Light, Reagent


class Step(Enum):
    """In the order of an exam. A question's value is its field in `Answers`."""

    CONSENT_CARE = "consent_care"
    CONSENT_REVIEW = "consent_review"
    CONSENT_TRAINING = "consent_training"
    AGE = "age"
    VISIT_TYPE = "visit_type"
    HIV = "hiv"
    PREGNANT = "pregnant"
    HPV = "hpv"
    CYTOLOGY = "cytology"
    BEFORE_ACID = "before_acid"
    APPLY_ACID = "apply_acid"
    ACID = "acid"
    APPLY_IODINE = "apply_iodine"
    IODINE = "iodine"
    ADEQUACY = "adequacy"
    JUNCTION = "junction"
    ZONE_TYPE = "zone_type"
    SWEDE_WHITENING = "swede_whitening"
    SWEDE_MARGINS = "swede_margins"
    SWEDE_VESSELS = "swede_vessels"
    SWEDE_SIZE = "swede_size"
    SWEDE_IODINE = "swede_iodine"
    IMPRESSION = "impression"
    POSITIONS = "positions"
    RESULT = "result"
    GLANDULAR = "glandular"
    LESION_VISIBLE = "lesion_visible"
    LESION_SMALL = "lesion_small"
    WITHIN_REACH = "within_reach"
    DECISION = "decision"
    SUMMARY = "summary"
    CLOSED = "closed"
    REFERRAL = "referral"  # answered weeks later, as a correction


class Photo(msgspec.Struct, frozen=True):
    """One frame on disk."""

    file: Annotated[
        str, msgspec.Meta(pattern=r"\A[a-z]+-[0-9a-f]{16}\.jpg\Z")
    ]  # in the exam's folder
    sha256: str
    width: int
    height: int
    light: Light
    seconds_since_acid: float | None  # none before acid, or if the timer was lost
    exposure: Exposure
    sharpness: float
    colour: tuple[float, float, float]  # mean R, G and B of its centre


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    outcome: Outcome
    reasons: tuple[str, ...]  # names of `Reason`
    bundle: str | None = None
    software: str | None = None
    raw_score: float | None = None
    box: tuple[int, int, int, int] | None = None
    glare_fraction: float | None = None
    features: dict[str, float] = {}
    activation: list[list[float]] | None = None


class Shot(msgspec.Struct, frozen=True):
    """What one press took: white light, then green unless under iodine."""

    number: int
    reagent: Reagent
    photos: tuple[Photo, ...]
    faults: tuple[str, ...]  # names of `Reason`
    in_window: bool = False
    retaken: bool = False
    result: Result | None = None  # of an acid pair, once it is analysed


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

    @property
    def closed(self) -> bool:
        return self.step is Step.CLOSED

    @property
    def completed(self) -> bool:
        return self.closed and not self.abandoned

    @property
    def referral_open(self) -> bool:
        referred = self.answers.decision is Decision.REFER
        # An exam that broke off at suspected cancer must not be forgotten either.
        dropped = bool(self.abandoned) and self.answers.impression is Impression.CANCER
        return self.closed and (referred or dropped) and self.answers.referral is None

    @property
    def analysing(self) -> bool:
        return any(shot.reagent is Reagent.ACID and not shot.result for shot in self.shots)

    def best_shot(self, reagent: Reagent) -> Shot | None:
        """The one to show: kept, on time, sound, with the highest score shown, and the latest."""

        def merit(shot: Shot) -> tuple[object, ...]:
            shown = self.blind_impression and shot.result and shot.result.activation
            score = shot.result.raw_score if shown and shot.result else -1
            return not shot.retaken, shot.in_window, not shot.faults, score, shot.number

        return max((s for s in self.shots if s.reagent is reagent), key=merit, default=None)

    @property
    def verdict(self) -> tuple[Outcome, tuple[Reason, ...]] | None:
        """The model's word on the whole exam. None until she has given hers (safety rule 3).

        Low needs every kept pair in the time window to be low. A retake does not erase an
        earlier pair's outcome, so retaking until the result is low gives `indeterminate`.
        """
        if self.blind_impression is None or self.analysing:
            return None
        timely = [(shot.result, shot.retaken) for shot in self.shots if shot.in_window]
        if all(retaken for _, retaken in timely):
            return Outcome.NOT_ASSESSED, (Reason.OUTSIDE_WINDOW,)
        results = [
            result
            for result, retaken in timely
            if result and not (retaken and result.outcome is Outcome.NOT_ASSESSED)
        ]
        outcomes = {result.outcome for result in results}
        if Outcome.HIGH in outcomes and Outcome.LOW in outcomes:
            return Outcome.INDETERMINATE, (Reason.DISAGREEMENT,)
        gravest = (Outcome.HIGH, Outcome.INDETERMINATE, Outcome.NOT_ASSESSED, Outcome.LOW)
        outcome = next(outcome for outcome in gravest if outcome in outcomes)
        names = (name for result in results if result.outcome is outcome for name in result.reasons)
        return outcome, tuple(Reason[name] for name in dict.fromkeys(names))
