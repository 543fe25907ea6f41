"""Every rule by which a pair's result, or an exam's, is not low (safety rule 2)."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec.structs import replace

from colpo.device.analysis.outcome import Outcome, Reason
from colpo.device.clinic import rules
from colpo.device.clinic.terms import Answers, NoPictures

ReasonName = Annotated[str, msgspec.Meta(pattern=rf"\A({'|'.join(Reason.__members__)})\Z")]
Verdict = tuple[Outcome, tuple[Reason, ...]]


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    outcome: Outcome
    reasons: tuple[ReasonName, ...]
    bundle: str | None = None
    software: str | None = None
    raw_score: float | None = None
    box: tuple[int, int, int, int] | None = None
    glare_fraction: float | None = None
    activation: list[list[float]] | None = None


FAILED = Result(Outcome.NOT_ASSESSED, (Reason.FAILED.name,))
_WHY_NO_PAIR = {
    NoPictures.WISH: Reason.NO_PICTURES_WISHED,
    NoPictures.FAULT: Reason.NO_PICTURES_FAULT,
    None: Reason.OUTSIDE_WINDOW,
}


def with_faults(result: Result, faults: tuple[str, ...]) -> Result:
    """A pair that she was told is poor never reads low, whatever the analysis makes of it."""
    if faults and result.outcome is Outcome.LOW:
        return replace(result, outcome=Outcome.NOT_ASSESSED, reasons=faults, activation=None)
    return result


def with_before_lost(result: Result) -> Result:
    """The picture from before the acid might have shown that the acid did not act."""
    if result.outcome is Outcome.LOW:
        return replace(with_faults(result, FAILED.reasons), box=None, glare_fraction=0)
    return result


def with_study_lost(result: Result, *, studied_before: bool) -> Result:
    """A low that an earlier study gave may rest on an answer that has changed since."""
    return FAILED if studied_before and result.outcome is Outcome.LOW else result


def of_exam(timely: Sequence[tuple[Result, bool]], answers: Answers) -> Verdict:
    """From the result of each pair in the time window, and whether that pair was retaken.

    Low needs every kept pair to be low. A retake does not erase an earlier pair's outcome, so
    retaking until the result is low gives `indeterminate`. Nor is an exam low if she could not
    judge it, or could not see the whole zone.
    """
    if all(retaken for _, retaken in timely):
        return Outcome.NOT_ASSESSED, (_WHY_NO_PAIR[answers.no_pictures],)
    results = [
        result
        for result, retaken in timely
        if not (retaken and result.outcome is Outcome.NOT_ASSESSED)
    ]
    outcomes = {result.outcome for result in results}
    if Outcome.HIGH in outcomes and Outcome.LOW in outcomes:
        return Outcome.INDETERMINATE, (Reason.DISAGREEMENT,)
    gravest = (Outcome.HIGH, Outcome.INDETERMINATE, Outcome.NOT_ASSESSED, Outcome.LOW)
    outcome = next(outcome for outcome in gravest if outcome in outcomes)
    if outcome is Outcome.LOW and rules.inadequate(answers):
        return Outcome.NOT_ASSESSED, (Reason.INADEQUATE,)
    if outcome is Outcome.LOW and not rules.whole_zone_seen(answers):
        return Outcome.NOT_ASSESSED, (Reason.ZONE_NOT_SEEN,)
    names = (name for result in results if result.outcome is outcome for name in result.reasons)
    return outcome, tuple(Reason[name] for name in dict.fromkeys(names))
