"""One visit, for another clinic: a printable referral sheet, and DICOM files."""

import uuid
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from colpo.device import __version__
from colpo.device.analysis.overlays import data_url
from colpo.device.analysis.pictures import decode_picture
from colpo.device.clinic import care_wording, marks, rules, wording
from colpo.device.clinic.entries import Biopsy, CareGiven, LabResult, Treatment, day_of, person
from colpo.device.clinic.questions import QUESTIONS, Section, Step
from colpo.device.clinic.record import Exam, Photo
from colpo.device.clinic.woman import folded
from colpo.device.errors import BadInput
from colpo.device.files import pages
from colpo.device.usb.digest import Digest
from colpo.hw.parts import Reagent
from colpo.kernels.arrays import Picture
from colpo.office.census import Visit, at_site, sites_of
from colpo.office.sticks import Sticks
from colpo.office.whitening import film_shown
from colpo.office.women import Women

_MARKS = "The nurse's marks: rings for the lesion, a square for the biopsy, a cross for the os."


def choose_visit(
    women: Women, patient: str, site: str | None, day: date | None
) -> tuple[Visit, list[Visit]]:
    """The visit whose referral is open, or else the latest that called for care, or else the
    latest. Also returns her other visits."""
    hers = [v for v in women.visits if v.identified and folded(patient) in women.numbers(v)]
    hers = [visit for visit in hers if not visit.exam.simulated] or hers
    if len(sites := sites_of(hers := at_site(hers, site) if site else hers)) > 1:
        raise BadInput(f"patient {patient}: {' and '.join(sites)} each have one; give --site")
    fitting = [v for v in hers if v.calls_for_care or not v.exam.stopped]
    if not (fitting := [visit for visit in fitting if day in (None, visit.exam.day)]):
        raise BadInput(f"patient {patient}: the sticks hold no such visit")
    chosen = max(reversed(fitting), key=lambda visit: _urgency(visit, women))
    return chosen, [visit for visit in hers if visit is not chosen]


def write_visit(sticks: Sticks, visit: Visit, others: Sequence[Visit], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise BadInput(f"{out}: not empty. Two visits must never share a folder.")
    shown, seen = [], set()
    if exam := sticks.pictured(visit.exam):
        marked = marks.marked_shot(exam)
        for number, (caption, photo, taken, rgb) in enumerate(_pictures(sticks, exam), 1):
            # A replayed photograph is the same before and after acid, but is two instances.
            instance = f"{photo.sha256} {number}" if photo.sha256 in seen else photo.sha256
            seen.add(photo.sha256)
            image = _dicom(exam, instance, taken, rgb, caption, number)
            image.save_as(out / f"{number}.dcm", enforce_file_format=True)
            if marked and photo is marked.white:  # on the sheet only: DICOM's are the originals
                caption, rgb = f"{caption}. {_MARKS}", marks.drawn_on(rgb, exam)
            shown.append((caption, data_url(rgb, 900)))
    women = sticks.women
    history = women.history(visit.woman)
    care = [r for r in history if isinstance(r, Treatment | Biopsy | LabResult | CareGiven)]
    sheet = pages.fill(
        Path(__file__).with_name("templates") / "referral.html",
        exam=visit.exam,
        her=person(history),
        particulars=care_wording.particulars(person(history)),
        numbers=sorted(women.numbers(visit) - {folded(visit.exam.patient)}),
        next_step=care_wording.next_step(women.plan(history), women.today),
        care=[(day_of(record), care_wording.line(record)) for record in sorted(care, key=day_of)],
        findings=_findings(visit.exam, referral_open=visit.exam.id in women.open_referrals),
        pictures=shown,
        film=film_shown(sticks, visit.exam),
        elsewhere=sticks.is_elsewhere(visit.exam),
        others=[(other.exam.day, _in_brief(other.exam)) for other in others],
    )
    (out / "referral.html").write_text(sheet, encoding="utf-8")


def _urgency(visit: Visit, women: Women) -> tuple[bool, ...]:
    referred = visit.exam.id in women.open_referrals
    return referred and rules.cancer_suspected(visit.exam.answers), referred, visit.calls_for_care


def _pictures(sticks: Sticks, exam: Exam) -> Iterator[tuple[str, Photo, datetime, Picture]]:
    for reagent in Reagent:
        if not (shot := exam.best_shot(reagent)):
            continue
        for photo in shot.photos:
            if encoded := sticks.picture(exam, photo):
                seconds = photo.seconds_since_acid if reagent is Reagent.ACID else None
                timing = "" if seconds is None else f", {seconds:.0f} s"
                caption = f"{reagent.value.capitalize()}, {photo.light.value} light{timing}"
                yield (
                    caption,
                    photo,
                    shot.taken or exam.started,
                    decode_picture(encoded, photo.file),
                )


def _findings(exam: Digest, *, referral_open: bool) -> list[tuple[str, str]]:
    findings = [
        (step.question.name, wording.answer(step, value))
        for step in QUESTIONS
        if step.question.section is not Section.CONSENT
        and (value := getattr(exam.answers, step.value)) is not None
    ]
    if exam.answers.swede_score is not None:
        findings.append(("Swede score", f"{exam.answers.swede_score} of 10"))
    if exam.ablated and not exam.answers.ablated:
        findings.append((Step.ABLATED.question.name, "Yes"))
    if referral_open and not exam.answers.referral:
        findings.append((Step.REFERRAL.question.name, wording.answer(Step.REFERRAL, None)))
    if exam.stopped:
        findings.append(("Stopped", wording.STOPS[exam.stopped]))
    return [*findings, ("Model", exam.outcome.words)] if exam.outcome else findings


def _in_brief(exam: Digest) -> str:
    main = Step.IMPRESSION, Step.ABLATED, Step.DECISION, Step.REFERRAL
    return ". ".join(["Stopped"] * bool(exam.stopped) + wording.findings(exam.answers, main))


def _dicom(
    exam: Exam, instance: str, taken: datetime, rgb: Picture, caption: str, number: int
) -> Dataset:
    def identifier(part: str) -> uid.UID:
        return uid.UID(f"2.25.{uuid.uuid5(uuid.UUID(exam.id), part).int}")

    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.SpecificCharacterSet = "ISO_IR 192"
    image.SOPClassUID, image.SOPInstanceUID = uid.VLEndoscopicImageStorage, identifier(instance)
    image.StudyInstanceUID, image.SeriesInstanceUID = identifier("study"), identifier("series")
    image.PatientID = exam.patient.replace("\\", "/")  # in DICOM a backslash parts two values
    image.PatientName, image.PatientBirthDate, image.PatientSex = "", "", "F"
    image.StudyDate, image.StudyTime = f"{exam.started:%Y%m%d}", f"{exam.started:%H%M%S}"
    image.ContentDate, image.ContentTime = f"{taken:%Y%m%d}", f"{taken:%H%M%S}"
    image.StudyDescription = (
        "SIMULATED cervical screening" if exam.simulated else "Cervical screening"
    )
    image.StudyID, image.AccessionNumber, image.ReferringPhysicianName = exam.id[:16], "", ""
    image.Modality, image.BodyPartExamined = "ES", "CERVIX"
    image.SeriesNumber, image.InstanceNumber, image.ImageComments = 1, number, caption
    image.Manufacturer, image.SoftwareVersions = "colpo", __version__
    image.ImageType, image.PatientOrientation = ["ORIGINAL", "PRIMARY"], ""
    image.LossyImageCompression, image.LossyImageCompressionMethod = "01", "ISO_10918_1"
    image.AcquisitionContextSequence = []
    image.set_pixel_data(rgb, "RGB", 8, generate_instance_uid=False)
    return image
