"""Records for slips and referrals, by hand and at random."""

import uuid
from datetime import date, datetime, time, timedelta, timezone

from colpo.device.clinic import entries, terms
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Answers

DAY = date(2027, 3, 4)
NUMBER = "KX-770312"


def exam(day=DAY, abandoned=None, **answers):
    started = datetime.combine(day, time(9), timezone.utc)
    answers = Answers(**{"consent_care": True} | answers)
    given = uuid.uuid4().hex, NUMBER, "Nurse Okoth", "Kisumu", "phantom", False, started
    return Exam(*given, step=Step.CLOSED, answers=answers, abandoned=abandoned)


def entry(kind, day=DAY, **fields):
    who = {"patient": NUMBER, "site": "Kisumu", "operator": "Nurse Okoth", "simulated": False}
    return kind(id=uuid.uuid4().hex, day=day, **who, **fields)


def any_history(rng):
    """With the day of its last record. Most women are well, so that routine visits are met."""

    def one_of(kind, *likelier):
        return rng.choice([*kind, *likelier * 6])

    day, history = DAY, []
    for _record in range(rng.randint(1, 6)):
        day += timedelta(rng.choice([0, 20, 200, 400]))
        seen = exam(
            day,
            impression=one_of(terms.Impression, terms.Impression.NEGATIVE),
            decision=one_of(terms.Decision, terms.Decision.RESCREEN),
            hpv=one_of(terms.Hpv, None, terms.Hpv.NEGATIVE),
            cytology=one_of(terms.Cytology, *[None] * 5),
        )
        others = [
            entry(entries.Treatment, day, status=one_of(terms.Status, terms.Status.DONE)),
            entry(entries.HistologyResult, day, histology=one_of(entries.Histology)),
            entry(entries.HpvResult, day, hpv=one_of(terms.Hpv)),
            entry(entries.CytologyResult, day, cytology=one_of(terms.Cytology)),
        ]
        history.append(seen if rng.random() < 0.6 else rng.choice(others))
    return history, day
