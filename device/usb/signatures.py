"""A device's signature on a hashed folder.

It is one of the folder's listed files, and covers the hashes of all the others. So the list of
hashes is still the last thing written, and no cut leaves a whole folder with no signature.
"""

import secrets
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Annotated

import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.durable import read_json, write_file
from colpo.device.files.hashed_folder import HASHES, FolderWriter, HashedFolder, decode, sha256
from colpo.device.files.locks import alone
from colpo.device.records.folders import private
from colpo.device.records.naming import DEVICE
from colpo.device.usb.device_key import device_key
from colpo.device.usb.keys import Hex32, has_signed

CHAIN = "chain.json"
# Used in turn where the old folder must stay valid until the new one is.
SIGNATURES = "signature.json", "signature-2.json"
_DOMAIN = b"colpo device 1\n"  # so that nothing else a key has signed can pass for a statement
Token = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]
_Place = Annotated[int, msgspec.Meta(ge=0, le=10**6)]


class Purpose(Enum):
    EXPORT = "export"
    BATCH = "batch"
    BACKUP = "backup"


class Batches(msgspec.Struct, frozen=True):
    """Those that an export is about to write, or a batch's own place.

    A series is numbered from 1, and between them its batches hold every exam.
    """

    series: Token
    first: _Place
    last: _Place


class Link(msgspec.Struct, frozen=True):
    """A place in a chain of signatures. No device ever signs twice at one place."""

    chain: Token
    sequence: Annotated[int, msgspec.Meta(ge=1)] = 1
    previous: str = ""  # the hash of the statement before


class Statement(msgspec.Struct, frozen=True):
    purpose: Purpose
    device: Annotated[str, msgspec.Meta(pattern=rf"\A{DEVICE.pattern}\Z")]
    key: Hex32
    upgraded: bool  # whether unsigned exports may have borne its name
    link: Link
    contents: Hex32
    batches: Batches | None = None


class _Signed(msgspec.Struct, frozen=True):
    statement: msgspec.Raw
    signature: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{128}\Z")]


class _Head(msgspec.Struct, frozen=True):
    key: str
    next: Link


class SignedFolder(HashedFolder):
    """Raises BadInput if a signature is there and does not fit. `hashes` leaves it out.

    Whether the key is the device's, and whether none will do, is for the reader to judge.
    """

    def __init__(self, folder: Path, purpose: Purpose) -> None:
        super().__init__(folder)
        self.statement: Statement | None = None
        self.identity = sha256(self.listing)  # of the statement, where there is one
        if name := next((name for name in SIGNATURES if name in self.hashes), None):
            path = folder / name
            signed = decode(self.read(name, 10**6), _Signed, path)
            self.statement = said = decode(text := bytes(signed.statement), Statement, path)
            self.identity = sha256(text)
            del self.hashes[name]
            if not has_signed(said.key, _DOMAIN + text, bytes.fromhex(signed.signature)):
                raise BadInput(f"{path}: altered; {said.device} did not sign this")
            if said.contents != _contents(self.hashes):
                raise BadInput(f"{folder / HASHES}: altered since {said.device} signed it")
            if said.purpose is not purpose:
                raise BadInput(f"{path}: {said.device} did not sign it as its {purpose.value}")


def seal(
    writer: FolderWriter, data: Path, device: str, purpose: Purpose, batches: Batches | None = None
) -> None:
    """In place of the writer's own `seal`."""
    key, contents = device_key(data), _contents(writer.hashes)
    with alone(folder := private(data)):
        head = read_json(folder / CHAIN, _Head, None)
        link = head.next if head and head.key == key.public else Link(token())
        who = purpose, device, key.public, key.born_as != device
        statement = Statement(*who, link, contents, batches)
        if not _advance(folder / CHAIN, statement):
            statement = Statement(*who, Link(token()), contents, batches)
    text = msgspec.json.encode(statement)
    signed = _Signed(msgspec.Raw(text), key.sign(_DOMAIN + text).hex())
    in_use = SIGNATURES[0] in read_json(writer.folder / HASHES, dict[str, str], dict[str, str]())
    name, other = reversed(SIGNATURES) if in_use else SIGNATURES
    writer.add(name, msgspec.json.encode(signed))
    writer.seal()
    (writer.folder / other).unlink(missing_ok=True)


def token() -> str:
    return secrets.token_hex(8)


def _advance(path: Path, statement: Statement) -> bool:
    """Before the stick is written: a gap in a chain is harmless, but a place used twice tells of
    a copied card. So a card that cannot record its place signs in a new chain."""
    link = statement.link
    following = Link(link.chain, link.sequence + 1, sha256(msgspec.json.encode(statement)))
    with suppress(OSError):
        write_file(path, msgspec.json.encode(_Head(statement.key, following)))
        return True
    return False


def _contents(hashes: dict[str, str]) -> str:
    return sha256(msgspec.json.encode(hashes, order="sorted"))
