"""One visit, for another clinic: a printable referral sheet, and DICOM files."""

import uuid
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from colpo.device import __version__
from colpo.device.analysis.pictures import decode_picture
from colpo.device.errors import BadInput
from colpo.device.exam import steps, wording
from colpo.device.exam.record import Exam, Photo, Step
from colpo.device.qa import pages
from colpo.device.qa.sticks import Sticks
from colpo.hw.parts import Reagent
from colpo.kernels.arrays import Picture


def write_visit(sticks: Sticks, patient: str, day: date | None, out: Path) -> Exam:
    """Her latest visit, or her latest on that day."""
    hers = [e for e in sticks.exams if e.patient.upper() == patient.strip().upper()]
    hers = [exam for exam in hers if exam.completed and day in (None, exam.day)]
    if not hers:
        raise BadInput(f"patient {patient}: the sticks hold no such completed visit")
    exam = sticks.exam(sorted(hers, key=lambda exam: not exam.simulated)[-1].id)
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise BadInput(f"{out}: not empty. Two visits must never share a folder.")
    shown = []
    for number, (caption, photo, rgb) in enumerate(_pictures(sticks, exam), 1):
        _dicom(exam, photo, rgb, caption, number).save_as(
            out / f"{number}.dcm", enforce_file_format=True
        )
        shown.append((caption, pages.inline(rgb, 900)))
    sheet = pages.fill(pages.ours("referral.html"), exam=exam, facts=_facts(exam), pictures=shown)
    (out / "referral.html").write_text(sheet, encoding="utf-8")
    return exam


def _pictures(sticks: Sticks, exam: Exam) -> Iterator[tuple[str, Photo, Picture]]:
    for reagent in Reagent:
        for photo in shot.photos if (shot := exam.best_shot(reagent)) else ():
            if encoded := sticks.picture(exam, photo):
                seconds = photo.seconds_since_acid if reagent is Reagent.ACID else None
                timing = "" if seconds is None else f", {seconds:.0f} s"
                caption = f"{reagent.value.capitalize()}, {photo.light.value} light{timing}"
                yield caption, photo, decode_picture(encoded, photo.file)


def _facts(exam: Exam) -> list[tuple[str, str]]:
    asked = steps.QUESTIONS[steps.QUESTIONS.index(Step.AGE) :]
    answers = [(step, getattr(exam.answers, step.value)) for step in asked]
    facts = [(wording.QUESTIONS[s][1], wording.answer(s, v)) for s, v in answers if v is not None]
    if exam.answers.swede_score is not None:
        facts.append(("Swede score", f"{exam.answers.swede_score} of 10"))
    return [*facts, ("Model", exam.verdict[0].words)] if exam.verdict else facts


def _dicom(exam: Exam, photo: Photo, rgb: Picture, caption: str, number: int) -> Dataset:
    def identifier(part: str) -> uid.UID:
        return uid.UID(f"2.25.{uuid.uuid5(uuid.UUID(exam.id), part).int}")

    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.SpecificCharacterSet = "ISO_IR 192"
    image.SOPClassUID, image.SOPInstanceUID = uid.VLEndoscopicImageStorage, identifier(photo.sha256)
    image.StudyInstanceUID, image.SeriesInstanceUID = identifier("study"), identifier("series")
    image.PatientID = exam.patient.replace("\\", "/")  # in DICOM a backslash parts two values
    image.PatientName, image.PatientBirthDate, image.PatientSex = "", "", "F"
    image.StudyDate, image.StudyTime = f"{exam.started:%Y%m%d}", f"{exam.started:%H%M%S}"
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
