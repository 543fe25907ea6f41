"""The kernel's encryption of folders, with version 2 policies. It needs no privilege.

See Documentation/filesystems/fscrypt.rst and <linux/fscrypt.h>. Every failure is an OSError.
"""

import errno
import os
import struct
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

KEY_BYTES = 64
_SET_POLICY, _GET_POLICY_EX, _ADD_KEY = 0x800C6613, 0xC0096616, 0xC0506617
_POLICY = struct.Struct("=BBBB4x16s")  # version, modes of contents and of names, flags, key
_VERSION, _BY_IDENTIFIER, _PAD_NAMES_TO_32 = 2, 2, 3


class Cipher(Enum):
    """The kernel's modes, for contents and for names."""

    AES_256_XTS = 1, 4
    ADIANTUM = 9, 9


@dataclass(frozen=True)
class Policy:
    cipher: Cipher
    key_identifier: bytes


def ciphers(cpuinfo: Path = Path("/proc/cpuinfo")) -> list[Cipher]:
    """The quickest on this processor first. A Pi 4 has no instructions for AES."""
    has_aes = cpuinfo.exists() and "aes" in cpuinfo.read_text().split()
    return sorted(Cipher, key=lambda cipher: (cipher is Cipher.AES_256_XTS) != has_aes)


def identifier(key: bytes) -> bytes:
    """As the kernel derives it. It tells nothing of the key."""
    return HKDF(SHA512(), 16, None, b"fscrypt\0\1").derive(key)


def add_key(anywhere: Path, key: bytes) -> None:
    """To the filesystem that holds this folder, until it is unmounted."""
    request = struct.pack("=I36xI36x", _BY_IDENTIFIER, len(key)) + key
    _control(anywhere, _ADD_KEY, bytearray(request))


def set_policy(empty: Path, policy: Policy) -> None:
    """This user must have added the key. A missing cipher shows only at the first file."""
    packed = _POLICY.pack(_VERSION, *policy.cipher.value, _PAD_NAMES_TO_32, policy.key_identifier)
    _control(empty, _SET_POLICY, bytearray(packed))


def policy_of(folder: Path) -> Policy | None:
    """None for a folder that is not encrypted. It needs no key."""
    answer = bytearray(struct.pack("=Q", _POLICY.size) + bytes(_POLICY.size))
    try:
        _control(folder, _GET_POLICY_EX, answer)
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTTY, errno.EOPNOTSUPP):
            return None
        raise
    _, contents, names, _, key_identifier = _POLICY.unpack_from(answer, 8)
    return Policy(Cipher((contents, names)), key_identifier)


def _control(folder: Path, request: int, argument: bytearray) -> None:
    if os.name == "nt":
        raise OSError(errno.ENOTTY, "Only Linux encrypts folders", str(folder))
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.ioctl(descriptor, request, argument)
    except OSError as error:
        error.filename = str(folder)
        raise
    finally:
        os.close(descriptor)
