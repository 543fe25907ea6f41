"""What the analysis says of a pair of pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from colpo.device.analysis.lesion import Lesion
from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.analysis.preprocessing import Crop
from colpo.device.analysis.registration import Matrix
from colpo.device.analysis.whitening import Whitening
from colpo.kernels.arrays import Box, Floats, Picture


@dataclass(frozen=True, eq=False)
class Context:
    """What else is known of the visit."""

    before: Picture | None = None  # in white light, before acid
    iodine: Picture | None = None
    # From `clinic.history.features` and `Film.features`.
    history: Mapping[str, float] = field(default_factory=dict)
    opening: tuple[float, float] | None = None  # of the cervix, where the nurse put it
    # From shares of the white picture's width and height to those of `before`, as the film has it.
    before_guess: Matrix | None = None


@dataclass(frozen=True, eq=False)
class Assessment:
    outcome: Outcome
    reasons: tuple[Reason, ...]
    raw_score: float | None = None  # kept for research; show `score` instead
    raw_scores: Mapping[str, float] = field(default_factory=dict)  # of every method
    remarks: tuple[Reason, ...] = ()
    box: Box | None = None
    confidence: float | None = None  # the detector's
    glare_fraction: float = 0
    features: Mapping[str, float] = field(default_factory=dict)
    timings_ms: Mapping[str, float] = field(default_factory=dict)
    white: Crop | None = None
    green: Crop | None = None
    opening: tuple[float, float] | None = None
    whitening: Whitening | None = None
    # Only with an outcome:
    activation: Floats | None = None
    lesion: Lesion | None = None
    suspect_hours: tuple[int, ...] = ()

    @property
    def score(self) -> float | None:
        """The score that may be shown: none without an outcome (safety rule 1)."""
        return None if self.outcome is Outcome.NOT_ASSESSED else self.raw_score
