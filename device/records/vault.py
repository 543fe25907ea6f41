"""The encrypted folder: making it, and giving the kernel its key."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.files.durable import make_folder, sync_folder, write_file
from colpo.device.language import N_
from colpo.device.records.folders import CODE, VAULT
from colpo.device.records.recovery_code import Code
from colpo.device.records.room import is_full
from colpo.hw import fscrypt

WRONG_CODE = N_("That is not this device's recovery code.")
_DRAFT = f"{VAULT}.part"


def draft(data: Path, code: Code) -> Path:
    """An encrypted folder that holds the code alone, and has shown that it can be read."""
    fscrypt.add_key(data, code.key)
    *preferred, last = fscrypt.ciphers()
    for cipher in preferred:
        try:
            return _draft(data, code, cipher)
        except OSError as error:
            if is_full(error):
                raise
    return _draft(data, code, last)


def _draft(data: Path, code: Code, cipher: fscrypt.Cipher) -> Path:
    discard_draft(data)
    make_folder(folder := data / _DRAFT)
    fscrypt.set_policy(folder, fscrypt.Policy(cipher, code.key_identifier))
    write_file(folder / CODE, str(code).encode())
    if read_from_card(folder / CODE) != str(code).encode():
        raise OSError(f"{folder}: what was written came back changed")
    return folder


def discard_draft(data: Path) -> None:
    shutil.rmtree(data / _DRAFT, ignore_errors=True)


def adopt_draft(data: Path) -> None:
    """A vault holds files, so this can never replace one."""
    (data / _DRAFT).rename(data / VAULT)
    sync_folder(data)


def try_out(data: Path) -> fscrypt.Cipher:
    """The cipher that a vault here would have. Raises OSError if there could be none."""
    try:
        policy = fscrypt.policy_of(draft(data, Code.draw()))
    finally:
        discard_draft(data)
    assert policy
    return policy.cipher


def check_code(data: Path, code: Code) -> None:
    policy = fscrypt.policy_of(data / VAULT)
    # A copy of an open vault is a plain folder.
    if policy.key_identifier != code.key_identifier if policy else kept_code(data) != code:
        raise BadInput(WRONG_CODE)


def unlock(data: Path, code: Code) -> None:
    """Until the power goes, or the card is unmounted."""
    check_code(data, code)
    if fscrypt.policy_of(data / VAULT):
        fscrypt.add_key(data, code.key)
    if kept_code(data) != code:
        with suppress(OSError):  # the records can do without it
            write_file(data / VAULT / CODE, str(code).encode())


def kept_code(data: Path) -> Code | None:
    """From an unlocked vault, so that new PINs and a new programme can be given the key."""
    with suppress(OSError, BadInput):
        code = Code.parse((data / VAULT / CODE).read_text(errors="replace"))
        policy = fscrypt.policy_of(data / VAULT)
        if not policy or policy.key_identifier == code.key_identifier:
            return code
    return None


def read_from_card(path: Path, start: int = 0, size: int = -1) -> bytes:
    """Of a synced file, past the copy that memory holds."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(start)
        return file.read(size)
