"""The clinical rules. The exam, corrections, lists, sheets and indicators all ask these."""

from colpo.device.clinic.terms import Adequacy, Answers, Cytology, Decision, Impression, Junction

ADULT = 18  # no younger woman is ablated here
SCREENING_AGE = 25  # WHO's earliest, for women with HIV
CANCER_CYTOLOGY = (Cytology.AIS, Cytology.CARCINOMA)


def shares_pictures(answers: Answers) -> bool:
    return bool(answers.consent_review or answers.consent_training)


def inadequate(answers: Answers) -> bool:
    return (
        answers.adequacy not in (None, Adequacy.ADEQUATE)
        or answers.impression is Impression.UNJUDGED
    )


def whole_zone_seen(answers: Answers) -> bool:
    return answers.junction is Junction.VISIBLE and answers.zone_type != 3


def zone_types(answers: Answers) -> tuple[int | None, ...]:
    """A junction that is not fully visible makes the zone type 3, and nothing else does."""
    return (1, 2, None) if answers.junction is Junction.VISIBLE else (3,)


def impressions(answers: Answers, *, with_acid: bool) -> tuple[Impression, ...]:
    """A poor view can show disease, but never its absence. Without acid, only a growth shows."""
    if not with_acid:
        return Impression.CANCER, Impression.UNJUDGED
    if answers.adequacy is Adequacy.ADEQUATE:
        return Impression.NEGATIVE, Impression.POSITIVE, Impression.CANCER
    return Impression.POSITIVE, Impression.CANCER, Impression.UNJUDGED


def cancer_suspected(answers: Answers) -> bool:
    """By her eye, or by the laboratory."""
    by_cytology = answers.cytology in CANCER_CYTOLOGY
    return by_cytology or answers.impression is Impression.CANCER


def needs_referral(answers: Answers) -> bool:
    """Suspected cancer is followed up, whatever else was recorded and however the exam ended."""
    return answers.decision is Decision.REFER or cancer_suspected(answers)


def sent_on(answers: Answers) -> bool:
    """To another clinic, or for a biopsy."""
    return needs_referral(answers) or answers.decision is Decision.BIOPSY


def ablation_ruled_out(answers: Answers) -> bool:
    """By what is known before the checklist."""
    return (
        cancer_suspected(answers)
        or answers.cancer_referral_open is True
        or answers.adequacy is not Adequacy.ADEQUATE
        or not whole_zone_seen(answers)
        or answers.zone_type is None
        or answers.cytology is Cytology.AGC
        or answers.pregnant is True
        or (answers.age is not None and answers.age < ADULT)
    )


def of_screening_age(answers: Answers) -> bool:
    return answers.age is not None and answers.age >= SCREENING_AGE


def may_ablate(answers: Answers) -> bool:
    """Unknown is never a yes."""
    return (
        not ablation_ruled_out(answers)
        and answers.glandular is False
        and answers.lesion_visible is True
        and answers.lesion_small is True
        and (answers.zone_type == 1 or answers.within_reach is True)
        and (answers.pregnant is False or answers.pregnancy_excluded is True)
        and (of_screening_age(answers) or answers.old_enough is True)
    )


def counts_as_eligible(answers: Answers) -> bool:
    """For the indicator. The checklist is asked only of a woman whom the nurse means to ablate, so
    one who was sent home counts too, unless something is known against it."""
    checked = (answers.lesion_visible, answers.lesion_small, answers.within_reach)
    refused = answers.glandular or False in (
        *checked,
        answers.pregnancy_excluded,
        answers.old_enough,
    )
    sent_home = answers.decision is Decision.RESCREEN
    return may_ablate(answers) or (sent_home and not (refused or ablation_ruled_out(answers)))


def decisions(answers: Answers) -> tuple[Decision, ...]:
    if cancer_suspected(answers):
        return Decision.BIOPSY, Decision.REFER
    return tuple(d for d in Decision if d is not Decision.ABLATE or may_ablate(answers))
