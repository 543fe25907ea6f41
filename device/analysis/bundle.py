"""A bundle: ONNX and JSON, checked by hash and by known answers as it loads (safety rule 8)."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from colpo.device.analysis.models import Classifier, Detector
from colpo.device.analysis.pictures import decode_picture
from colpo.device.analysis.preprocessing import Preprocessing, centre_box, crop, overview
from colpo.device.errors import BadInput

BUILT_IN = Path(__file__).with_name("built_in")
MAX_BYTES = 1_000_000_000

HASHES, CARD, ANSWERS = "hashes.json", "bundle.json", "known-answers.json"
DETECTOR, CLASSIFIER = "detector.onnx", "classifier.onnx"
KNOWN_WHITE, KNOWN_GREEN = "known-white.png", "known-green.png"

# Of the size of an output. Processors round a few int8 steps apart; saturation is far more.
_TOLERANCE = 0.03

_Score = Annotated[float, msgspec.Meta(ge=0, le=1)]
_FileName = Annotated[str, msgspec.Meta(pattern=r"\A[a-z][a-z0-9.-]*\Z")]


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    low_below: _Score
    high_from: _Score
    max_strangeness: Annotated[float, msgspec.Meta(gt=0)]

    def __post_init__(self) -> None:
        if self.low_below > self.high_from:
            raise ValueError("low_below is above high_from")


class Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    format: Literal[1] = 1
    recipe: str
    preprocessing: Preprocessing
    thresholds: Thresholds
    cameras: tuple[str, ...] = ()  # on which it was validated


@dataclass(frozen=True, eq=False)
class Bundle:
    identity: str  # changes with any byte of it
    card: Card
    detector: Detector | None  # none where the training pictures had no boxes
    classifier: Classifier

    def valid_for(self, camera: str | None) -> bool:
        return camera in self.card.cameras


def load_bundle(folder: Path = BUILT_IN, threads: int = 0) -> Bundle:
    """Raises BadInput, naming the file, unless the bundle is whole and answers as it should."""
    files = read_files(folder)
    try:
        bundle = open_bundle(files, threads)
        expected = msgspec.json.decode(files[ANSWERS], type=dict[str, list[float]])
        answers = known_answers(bundle, files)
    except KeyError as error:
        raise BadInput(f"{folder / HASHES}: {error} is not listed") from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise BadInput(f"{folder}: not a bundle that this version can run ({error})") from error
    for name in sorted(expected.keys() | answers.keys()):
        if not _agree(expected.get(name, []), answers.get(name, [])):
            raise BadInput(f"{folder}: the {name} failed its known-answer test on this processor")
    return bundle


def read_files(folder: Path) -> dict[str, bytes]:
    """Every listed file, checked against its hash."""
    path = folder / HASHES
    try:
        listing = _read(path, 1_000_000)
        hashes = msgspec.json.decode(listing, type=dict[_FileName, str])
        files, room = {HASHES: listing}, MAX_BYTES
        for name, digest in hashes.items():
            path = folder / name
            files[name] = _read(path, room)
            room -= len(files[name])
            if hashlib.sha256(files[name]).hexdigest() != digest:
                raise BadInput(f"{path}: changed or damaged; its hash does not match")
    except OSError as error:
        raise BadInput(f"{path}: cannot read the bundle ({error.strerror})") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{path}: damaged ({error})") from error
    return files


def identify(hashes: bytes) -> str:
    return hashlib.sha256(hashes).hexdigest()[:12]


def open_bundle(files: dict[str, bytes], threads: int = 0) -> Bundle:
    return Bundle(
        identity=identify(files.get(HASHES, b"")),
        card=msgspec.json.decode(files[CARD], type=Card),
        detector=Detector(files[DETECTOR], threads) if DETECTOR in files else None,
        classifier=Classifier(files[CLASSIFIER], threads),
    )


def known_answers(bundle: Bundle, files: dict[str, bytes]) -> dict[str, list[float]]:
    """Raw outputs for the bundle's own pictures, from their encoded bytes onwards."""
    settings = bundle.card.preprocessing
    white, green = (decode_picture(files[name], name) for name in (KNOWN_WHITE, KNOWN_GREEN))
    box = centre_box(white)
    activation, _ = bundle.classifier.run(
        white=crop(white, box, settings).filled, green=crop(green, box, settings, green=True).filled
    )
    answers = {"classifier": activation.ravel().tolist()}
    if bundle.detector:
        (candidates,) = bundle.detector.run(picture=overview(white, settings))
        answers["detector"] = candidates[:, 0].tolist()
        answers["detector's box"] = candidates[:, 1:].ravel().tolist()
    return answers


def _read(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit or not path.is_file():
        raise BadInput(f"{path}: not a plain file of at most {limit:,} bytes")
    return path.read_bytes()


def _agree(expected: list[float], found: list[float]) -> bool:
    if len(expected) != len(found):
        return False
    error = np.linalg.norm(np.subtract(expected, found))
    return bool(error <= _TOLERANCE * max(float(np.linalg.norm(expected)), 1))
