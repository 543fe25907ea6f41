"""What the nurse records, in the clinic's terms. Findings follow IFCPC 2011.

Records keep these values, so a value never changes. Unknown is never negative.
"""

from enum import Enum

import msgspec


class VisitType(Enum):
    FIRST = "first screen"
    RESCREEN = "rescreen"
    FOLLOW_UP = "after treatment"


class Hiv(Enum):
    NEGATIVE = "negative"
    POSITIVE = "positive"


class Hpv(Enum):
    NEGATIVE = "negative"
    LOW_RISK = "low risk"
    HIGH_RISK = "high risk"  # untyped
    TYPE_16 = "16"
    TYPE_18_45 = "18/45"
    TYPE_31_GROUP = "31/33/35/52/58"
    TYPE_39_GROUP = "39/51/56/59/68"

    @property
    def high_risk(self) -> bool:
        return self not in (Hpv.NEGATIVE, Hpv.LOW_RISK)


class Cytology(Enum):
    NILM = "NILM"
    ASC_US = "ASC-US"
    ASC_H = "ASC-H"
    LSIL = "LSIL"
    HSIL = "HSIL"
    AGC = "AGC"
    AIS = "AIS"
    CARCINOMA = "carcinoma"
    UNSATISFACTORY = "unsatisfactory"


class NoPictures(Enum):
    """Why an exam was done by eye."""

    WISH = "her wish"
    FAULT = "fault"


class Adequacy(Enum):
    ADEQUATE = "adequate"
    BLEEDING = "bleeding"
    INFLAMMATION = "inflammation"
    SCAR = "scar"
    OTHER = "other"


class Junction(Enum):
    VISIBLE = "fully visible"
    PARTLY = "partly visible"
    HIDDEN = "not visible"


class Impression(Enum):
    NEGATIVE = "negative"
    POSITIVE = "positive"
    CANCER = "suspected cancer"
    UNJUDGED = "cannot be judged"

    @property
    def positive(self) -> bool | None:
        return None if self is Impression.UNJUDGED else self is not Impression.NEGATIVE


class Decision(Enum):
    RESCREEN = "rescreen"
    BIOPSY = "biopsy"
    ABLATE = "ablate"
    REFER = "refer"


class Method(Enum):
    THERMAL = "thermal ablation"
    CRYOTHERAPY = "cryotherapy"
    LLETZ = "LLETZ"
    CONE = "cold knife cone"

    @property
    def ablates(self) -> bool:
        return self in (Method.THERMAL, Method.CRYOTHERAPY)


class Status(Enum):
    """Of a treatment."""

    DONE = "done"
    POSTPONED = "postponed"
    DECLINED = "declined"
    STOPPED = "stopped"


class Referral(Enum):
    """How a referral ended."""

    ATTENDED = "attended"
    DECLINED = "declined"
    LOST = "lost"


class Abandonment(Enum):
    NO_CONSENT = "no consent"
    WRONG_NUMBER = "wrong number"
    DISCOMFORT = "discomfort"
    BLEEDING = "bleeding"
    EQUIPMENT = "equipment"
    OTHER = "other"


class Answers(msgspec.Struct, frozen=True, omit_defaults=True):
    """None is unknown, or not asked."""

    consent_care: bool | None = None
    consent_review: bool | None = None
    consent_training: bool | None = None
    no_pictures: NoPictures | None = None
    age: int | None = None
    visit_type: VisitType | None = None
    hiv: Hiv | None = None
    pregnant: bool | None = None
    hpv: Hpv | None = None
    cytology: Cytology | None = None
    cancer_referral_open: bool | None = None  # she needs cancer care; the device fills it in

    adequacy: Adequacy | None = None
    junction: Junction | None = None
    zone_type: int | None = None
    swede_whitening: int | None = None
    swede_margins: int | None = None
    swede_vessels: int | None = None
    swede_size: int | None = None
    swede_iodine: int | None = None
    impression: Impression | None = None
    positions: tuple[int, ...] | None = None  # of the clock

    glandular: bool | None = None
    lesion_visible: bool | None = None  # fully, and outside the canal
    lesion_small: bool | None = None  # under 75% of the cervix
    within_reach: bool | None = None  # of the probe, for a zone of type 2
    pregnancy_excluded: bool | None = None  # where intake left it unknown
    old_enough: bool | None = None  # where she is not known to be of screening age
    decision: Decision | None = None
    method: Method | None = None  # of her ablation at this visit
    treatment: Status | None = None  # how that went
    specimen: str | None = None  # the number of her biopsy
    biopsy_hour: int | None = None
    ablated: bool | None = None  # only where a stop or a correction leaves it in doubt
    referral: Referral | None = None

    @property
    def swede_score(self) -> int | None:
        """There is no total if an item is missing."""
        items = (
            self.swede_whitening,
            self.swede_margins,
            self.swede_vessels,
            self.swede_size,
            self.swede_iodine,
        )
        return None if None in items else sum(item or 0 for item in items)
