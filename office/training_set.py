"""A manifest for the workbench, of the exams with histology and consent to training."""

from collections.abc import Mapping
from pathlib import Path

from colpo.device.clinic import marks
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.device.clinic.record import Exam, Marking
from colpo.device.clinic.terms import Impression
from colpo.device.errors import BadInput
from colpo.device.files.tables import as_csv
from colpo.device.usb.keys import SecretKey
from colpo.hw.parts import Light, Reagent
from colpo.office.sticks import Sticks

_VIEWS = (
    ("white", Reagent.ACID, Light.WHITE),
    ("green", Reagent.ACID, Light.GREEN),
    ("before", Reagent.SALINE, Light.WHITE),
    ("iodine", Reagent.IODINE, Light.WHITE),
)
_COLUMNS = (
    *("patient", "visit", "histology", "site", "camera", "age", "hpv", "cytology", "impression"),
    *(view for view, *_ in _VIEWS),
    "film",
    *("lesion_hours", "lesion_points", "biopsy_point", "os_point", "marked_by"),
)


def write_training_set(
    sticks: Sticks,
    key: SecretKey,
    histology: Mapping[str, Diagnosis],
    out: Path,
    *,
    simulated: bool,
) -> int:
    """Real exams or simulated ones, never both. Patients get pseudonyms that stay the same."""
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise BadInput(f"{out}: not empty. Old pictures must not outlive a withdrawn consent.")
    (out / "pictures").mkdir()
    rows = []
    for visit in sticks.visits:
        digest, answers = visit.exam, visit.exam.answers
        wanted = (
            digest.simulated == simulated and answers.consent_training and digest.id in histology
        )
        if not (wanted and (exam := sticks.pictured(digest))):
            continue
        files = {}
        for view, reagent, light in _VIEWS:
            shot = exam.best_shot(reagent)
            usable = shot and not shot.retaken and (shot.in_window or reagent is not Reagent.ACID)
            photo = shot.photo(light) if shot and usable else None
            if photo and (encoded := sticks.picture(exam, photo)):
                files[view] = encoded
        if "white" not in files:
            continue
        names = {view: f"pictures/{exam.id}-{view}.jpg" for view in files}
        for view, encoded in files.items():
            (out / names[view]).write_bytes(encoded)
        hers = None if exam.blind_impression is Impression.UNJUDGED else exam.blind_impression
        terms = (term and term.value for term in (answers.hpv, answers.cytology, hers))
        who = "w" + key.pseudonym(*visit.woman[1:]), "v" + exam.id, histology[exam.id].name
        paths = (names.get(view) for view, *_ in _VIEWS)
        facts = exam.site, exam.camera, answers.age, *terms
        rows.append((*who, *facts, *paths, _write_film(sticks, exam, out), *_marks(exam)))
    (out / "manifest.csv").write_bytes(as_csv([_COLUMNS, *rows]))
    return len(rows)


def _write_film(sticks: Sticks, exam: Exam, out: Path) -> str | None:
    """Returns its cell. One of a second swab began on whitened tissue, and would teach wrongly."""
    if not exam.film or exam.film.acid_again or not (encoded := sticks.film(exam)):
        return None
    (out / (name := f"pictures/{exam.id}.film")).write_bytes(encoded)
    return name


def _marks(exam: Exam) -> tuple[str, ...]:
    """In the white picture's pixels. They are places that she touched, so they make no mask."""
    shot, hours = marks.marked_shot(exam), " ".join(map(str, exam.answers.positions or ()))
    points = ["", "", ""]
    if shot and shot is exam.best_shot(Reagent.ACID):
        right, bottom = shot.white.width - 1, shot.white.height - 1
        points = [
            "; ".join(f"{x * right:.0f} {y * bottom:.0f}" for x, y in marks.places(exam, kind))
            for kind in (Marking.LESION, Marking.BIOPSY, Marking.OS)
        ]
    return hours, *points, "nurse" if hours or any(points) else ""
