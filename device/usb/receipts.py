"""The programme's signed word that it holds certain pictures and films.

A receipt is a date and a sorted list of tokens. Each is hashed from an exam's random identifier
and a file's hash, so only one who has that exam's record can tell what it stands for.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.hashed_folder import FolderWriter, decode
from colpo.device.language import N_
from colpo.device.usb import keys
from colpo.device.usb.layout import plugged_in

RECEIPT = "colpo-receipt"
MAX_FILES = 1_000_000
NONE_THERE = N_("No receipt is on this stick. Make one on the laptop, after an export.")
NO_KEY = N_("No key is enrolled, so no pictures have left this device.")
NOT_OURS = N_("The receipt is altered, or was not signed by this programme's key.")

_PURPOSE = b"colpo receipt 1\n"  # so that nothing else the key has signed can pass for one
_SIGNATURE_BYTES, _TOKEN_BYTES = 64, 16
_MAX_BYTES = 22 * MAX_FILES  # tokens are in base 64


class Refused(BadInput):
    def __init__(self, path: Path, words: str) -> None:
        super().__init__(f"{path}: {words}")
        self.path, self.words = path, words  # still to be translated


class _Signed(msgspec.Struct, frozen=True):
    made: date
    tokens: bytes


@dataclass(frozen=True)
class Receipt:
    made: date
    tokens: frozenset[bytes]

    def holds(self, exam: str, sha256: str) -> bool:
        return _token(exam, sha256) in self.tokens


def write_receipt(stick: Path, files: Iterable[tuple[str, str]], key: Path, today: date) -> Path:
    """For these files, each given by its exam's identifier and its hash."""
    tokens = sorted({_token(*file) for file in files})
    if len(tokens) > MAX_FILES:
        raise BadInput(f"{stick}: a receipt is for {MAX_FILES:,} pictures at most")
    signed = msgspec.json.encode(_Signed(today, b"".join(tokens)))
    FolderWriter(stick, stick, keep_hashes=True).add(
        RECEIPT, keys.sign(_PURPOSE + signed, key) + signed
    )
    return stick / RECEIPT


def read_receipt(stick: Path, programme: keys.Programme | None) -> Receipt:
    """Raises Refused unless it is as the programme signed it."""
    path = plugged_in(stick) / RECEIPT
    if not programme:
        raise Refused(path, NO_KEY)
    if not path.is_file():
        raise Refused(path, NONE_THERE)
    with path.open("rb") as file:
        signature, signed = file.read(_SIGNATURE_BYTES), file.read(_MAX_BYTES)
    if not programme.has_signed(_PURPOSE + signed, signature):
        raise Refused(path, NOT_OURS)
    read = decode(signed, _Signed, path)
    starts = range(0, len(read.tokens), _TOKEN_BYTES)
    return Receipt(read.made, frozenset(read.tokens[at : at + _TOKEN_BYTES] for at in starts))


def _token(exam: str, sha256: str) -> bytes:
    return hashlib.sha256(_PURPOSE + f"{exam} {sha256}".encode()).digest()[:_TOKEN_BYTES]
