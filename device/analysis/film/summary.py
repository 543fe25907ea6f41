"""A film in words, and as JSON."""

from colpo.device.analysis.film.film import Film


def as_json(film: Film) -> dict[str, object]:
    return {
        "tracked_share": film.tracked_share,
        "whitened_share": film.whitened_share,
        "whitening_by_hour": film.by_hour(),
        "peak_s": film.peak_s,
        "reasons": [reason.value for reason in film.reasons],
        "reason_codes": [reason.name.lower() for reason in film.reasons],
        "features": film.features,
    }


def as_text(film: Film) -> str:
    headline = "Not measured"
    if film.measured:
        headline = f"Whitened: {film.whitened_share:.0%} of the cervix"
        if film.whitened_hours:
            headline += f", at {', '.join(map(str, film.whitened_hours))} o'clock"
        if film.peak_s is not None:
            headline += f". Peak at {film.peak_s:.0f} s"
    followed = f"Followed in {film.tracked_share:.0%} of the frames."
    reasons = (reason.value for reason in film.reasons)
    return "\n".join([f"{headline}.", *reasons, f"{followed} A measurement, not a diagnosis."])
