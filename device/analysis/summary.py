"""An assessment in words, and as JSON."""

from colpo.device.analysis.assessment import Assessment


def as_json(assessment: Assessment) -> dict[str, object]:
    lesion = assessment.lesion
    return {
        "outcome": assessment.outcome.value,
        "reasons": [reason.value for reason in assessment.reasons],
        "reason_codes": [reason.name.lower() for reason in assessment.reasons],
        "raw_score": assessment.raw_score,
        "raw_scores": dict(assessment.raw_scores),
        "remarks": [remark.value for remark in assessment.remarks],
        "whitening_by_hour": assessment.whitening.ring if assessment.whitening else None,
        "suspect_hours": assessment.suspect_hours,
        "lesion": lesion and {"area": lesion.area, "hours": lesion.hours},
        "box": assessment.box,
        "confidence": assessment.confidence,
        "glare_fraction": assessment.glare_fraction,
        "features": dict(assessment.features),
        "timings_ms": {stage: round(ms, 2) for stage, ms in assessment.timings_ms.items()},
    }


def as_text(assessment: Assessment) -> str:
    score = "" if assessment.score is None else f" (score {assessment.score:.2f})"
    notes = (reason.value for reason in assessment.reasons + assessment.remarks)
    return "\n".join([assessment.outcome.words + score, *notes])
