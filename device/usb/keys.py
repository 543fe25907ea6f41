"""The programme's keys: age for what goes out, Ed25519 for what comes in."""

import hashlib
import hmac
import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import pyrage
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from colpo.device.errors import BadInput, blaming
from colpo.device.files.durable import write_file
from colpo.device.files.hashed_folder import HashedFolder
from colpo.device.files.toml import Table, read_toml

PUBLIC, SECRET, SIGNING = "programme.toml", "programme.key", "signing.key"
Hex32 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]  # a public key, or a hash


class Programme(Table, frozen=True):
    """The public halves, which a device holds."""

    encrypt_to: str
    signed_by: Hex32

    def __post_init__(self) -> None:
        try:
            pyrage.x25519.Recipient.from_str(self.encrypt_to)
        except pyrage.RecipientError as error:
            raise ValueError("encrypt_to is not an age public key") from error

    @property
    def fingerprint(self) -> str:
        both = f"{self.encrypt_to} {self.signed_by}".encode()
        return hashlib.sha256(both).digest()[:8].hex(" ", 2)

    def encrypt(self, plain: bytes) -> bytes:
        return bytes(pyrage.encrypt(plain, [pyrage.x25519.Recipient.from_str(self.encrypt_to)]))

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        return has_signed(self.signed_by, message, signature)


class SecretKey:
    """An age identity file, as `age-keygen` writes it too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            words = re.findall(r"(?<!\S)AGE-SECRET-KEY-\S*", file.read(10_000))
        try:
            self._identities: list[Any] = [pyrage.x25519.Identity.from_str(word) for word in words]
        except pyrage.IdentityError as error:
            raise BadInput(f"{path}: the key is damaged") from error
        if not words:
            raise BadInput(f"{path}: not a secret key; give {SECRET}")
        self._secret = words[0].encode()

    def decrypt(self, sealed: bytes, source: Path) -> bytes:
        wrong = f"{self.path} is the wrong key for it"
        with blaming(source, pyrage.DecryptError, OSError, fault=wrong):
            return bytes(pyrage.decrypt(sealed, self._identities))

    def encrypt(self, plain: bytes) -> bytes:
        """So that this key opens it."""
        return bytes(pyrage.encrypt(plain, [one.to_public() for one in self._identities]))

    def read(self, folder: HashedFolder, name: str) -> bytes:
        return self.decrypt(folder.read(name), folder.folder / name)

    def pseudonym(self, site: str, patient: str) -> str:
        who = f"{site}\n{patient}" if site else patient
        return hmac.new(self._secret, who.encode(), "sha256").hexdigest()[:16]


def make_keys(folder: Path) -> Programme:
    if there := [name for name in (PUBLIC, SECRET, SIGNING) if (folder / name).exists()]:
        raise BadInput(f"{folder / there[0]}: already there. A key is never overwritten.")
    identity, signer = pyrage.x25519.Identity.generate(), Ed25519PrivateKey.generate()
    programme = Programme(str(identity.to_public()), signer.public_key().public_bytes_raw().hex())
    pem = signer.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, secret in ((SECRET, f"{identity}\n".encode()), (SIGNING, pem)):
        with open(folder / name, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(secret)
    (folder / PUBLIC).write_bytes(msgspec.toml.encode(programme))
    return programme


def sign(message: bytes, key: Path) -> bytes:
    try:
        signer = serialization.load_pem_private_key(key.read_bytes(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        signer = None
    if not isinstance(signer, Ed25519PrivateKey):
        raise BadInput(f"{key}: not an Ed25519 key; give {SIGNING}")
    return signer.sign(message)


def has_signed(public: str, message: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public)).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def enrolled(data: Path) -> Programme | None:
    return read_toml(data / PUBLIC, Programme) if (data / PUBLIC).exists() else None


def enrol(data: Path, programme: Programme) -> None:
    write_file(data / PUBLIC, msgspec.toml.encode(programme))
