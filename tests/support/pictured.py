"""Made-up exams that have real files, and a programme that gives receipts for them."""

from contextlib import closing
from datetime import date
from functools import cache

import cv2
import numpy as np
from msgspec.structs import replace

from colpo.device.analysis.pictures import encode_jpeg
from colpo.device.clinic.record import FilmFile
from colpo.device.files.durable import write_file
from colpo.device.files.hashed_folder import sha256
from colpo.device.records.photos import exam_folder
from colpo.device.records.store import Records
from colpo.hw.parts import Light
from support.programme import NOW, PHOTO, colpo, made_up

SIZE = (800, 600)
TODAY = date(2027, 3, 1)
SHARED = {"consent_review": True, "consent_training": True}


@cache
def _jpeg(light):
    picture = np.full((*SIZE[::-1], 3), 30, np.uint8)
    cv2.circle(
        picture, (400, 300), 220, (200, 110, 110) if light is Light.WHITE else (0, 99, 0), -1
    )
    cv2.circle(picture, (400, 300), 25, (70, 20, 20), -1)
    return encode_jpeg(picture + np.random.default_rng(0).integers(0, 20, picture.shape, np.uint8))


def save(data, record):
    with closing(Records(data, create=True)) as records:
        records.save(record, NOW.replace(month=1), "AB", "summary")
    return record


def pictured(data, patient, day="2027-01-04", change=None, **answers):
    """With two pictures and a film, which she shares unless `answers` say otherwise."""
    exam = made_up(patient, day, **SHARED | answers)

    def write(pattern, content):
        digest = sha256(content := content + exam.id.encode())
        write_file(exam_folder(data, exam.id) / (name := pattern.format(digest[:16])), content)
        return {"file": name, "sha256": digest}

    size = {"width": SIZE[0], "height": SIZE[1]}
    photos = tuple(
        replace(PHOTO, light=light, **size, **write(light.value + "-{}.jpg", _jpeg(light)))
        for light in (Light.WHITE, Light.GREEN)
    )
    film = FilmFile(
        **write("film-{}.bin", bytes(9000)), places={}, tracked_share=1, whitened_share=0
    )
    shots = (replace(exam.shots[0], photos=photos),)
    return save(data, replace(exam, shots=shots, film=film, **change or {}))


def originals(data, exam):
    return sorted(
        p.name for p in exam_folder(data, exam.id).iterdir() if p.suffix in (".jpg", ".bin")
    )


def export_and_receipt(data, stick, *options):
    """With `keys` and `kept` beside the stick."""
    stick.mkdir(exist_ok=True)
    colpo("qa", "export", stick, "--data", data, *options)
    key = stick.with_name("keys") / "programme.key"
    colpo("qa", "receipt", stick, "--key", key, "--keep", stick.with_name("kept"))
