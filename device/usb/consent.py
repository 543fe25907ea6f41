"""What of an exam may leave the device. Consent, as last given, decides (safety rule 7)."""

from msgspec.structs import replace

from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.rules import shares_pictures
from colpo.device.clinic.terms import Abandonment, Answers


def consents_to_care(exam: Exam) -> bool | None:
    """None if it ended before she was asked."""
    return False if exam.stopped is Abandonment.NO_CONSENT else exam.answers.consent_care


def as_consented(exam: Exam) -> Exam:
    """With no consent to care, only the fact of a visit leaves: where, on what day, and by whom."""
    if not consents_to_care(exam):
        day = exam.started.replace(hour=0, minute=0, second=0)
        bare = Exam(exam.id, "", exam.operator, exam.site, exam.camera, exam.simulated, day)
        refusal = Answers(consent_care=False)
        return replace(bare, step=Step.CLOSED, answers=refusal, abandoned=Abandonment.NO_CONSENT)
    if shares_pictures(exam.answers):
        return exam
    # A film, a map, an outline or a mark on her cervix is a picture too. Hours are answers.
    shots = (replace(s, result=s.result and replace(s.result, activation=None)) for s in exam.shots)
    study = exam.study and replace(exam.study, rise=b"", outlines=None)
    return replace(exam, shots=tuple(shots), study=study, marks=(), film=None)
