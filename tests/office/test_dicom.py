"""A visit's DICOM files, as David Clunie's validators see them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pydicom
import pytest
from msgspec.structs import replace

from colpo.device.clinic.record import Shot
from colpo.device.records.photos import Still, save_photo
from colpo.device.usb.keys import enrol, make_keys
from colpo.hw.parts import LIGHTS, Exposure, Frame, Reagent
from support.programme import colpo, made_up, store

pytestmark = pytest.mark.skipif(not shutil.which("dciodvfy"), reason="dicom3tools is not installed")
NUMBERS = ["007", "=1+1", "A\\B^C=D", "Ngũgĩ-Ñ 12", "9" * 32, "é" * 32, "患者" * 10, "ሀ𞤀" * 9]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_of(patient, *, alike=False, seconds=70.0, **changes):
    """Of a visit with a picture under every light and every reagent, each of an odd size."""
    exam, data = made_up(patient, "2026-03-04T09:05:06", consent_review=True), Path("data")
    data.mkdir()
    rng, shots = np.random.default_rng(0), []
    for number, reagent in enumerate(Reagent):
        photos = []
        for light in LIGHTS:
            rgb = rng.integers(0, 1 if alike else 256, (33, 45, 3), np.uint8)
            still = Still.of(Frame(rgb, 0, Exposure()))
            photos.append(save_photo(data, exam.id, still, light, seconds))
        shots.append(Shot(number, reagent, tuple(photos), ()))
    store(data, [replace(exam, shots=tuple(shots), **changes)])
    enrol(data, make_keys(Path("keys")))
    Path("stick").mkdir()
    colpo("qa", "export", "stick", "--data", data)
    key = "keys/programme.key"
    colpo("qa", "visit", "stick", "--key", key, "--patient", patient, "--out", "visit")
    files = sorted(Path("visit").glob("*.dcm"))
    assert len(files) == len(Reagent) * len(LIGHTS)
    return files


def said(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.returncode, (done.stdout + done.stderr).splitlines()


def assert_valid(files):
    """A validator with nothing to say of a file gives only its kind."""
    for file in files:
        assert said("dciodvfy", file) == (0, ["VLEndoscopicImage"])
    assert said("dcentvfy", *files) == (0, [])


@pytest.mark.parametrize("patient", NUMBERS)
def test_the_validators_have_nothing_to_say_whatever_her_number(patient):
    assert_valid(files := files_of(patient))
    assert pydicom.dcmread(files[0]).PatientID == patient.replace("\\", "/")


def test_a_number_of_more_than_64_bytes_is_kept_whole():
    """DICOM allows 64 characters (PS3.5, 6.2), where dciodvfy counts bytes. A number cut short
    could be another woman's."""
    file = files_of(patient := "患者" * 16)[0]
    assert pydicom.dcmread(file).PatientID == patient
    length, summary, kind = said("dciodvfy", file)[1]
    assert "Patient ID" in length
    assert "Length invalid for this VR = 96, expected <= 64" in length
    assert "invalid data values" in summary
    assert kind == "VLEndoscopicImage"


def test_the_files_are_valid_when_little_is_known():
    assert_valid(files_of("1", seconds=None, operator="", site="", camera="", simulated=True))


def test_pictures_that_are_alike_are_still_separate_instances():
    assert_valid(files_of("1", alike=True))


def test_a_picture_with_no_time_of_its_own_has_the_exams():
    """They are required of pictures that are related in time. One file cannot show that they
    are, so the validators do not ask for them."""
    for image in map(pydicom.dcmread, files_of("1")):
        assert (image.ContentDate, image.ContentTime) == ("20260304", "090506")
