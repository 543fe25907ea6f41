"""The commands that mark a data folder for encryption, and unlock one."""

import getpass
import sys
from pathlib import Path

from tqdm import tqdm

from colpo.device.errors import BadInput, blaming
from colpo.device.records import vault
from colpo.device.records.conversion import convert
from colpo.device.records.folders import VAULT, State, mark, state
from colpo.device.records.recovery_code import Code, first_slip
from colpo.device.records.room import is_full
from colpo.device.usb import escrow
from colpo.device.usb.keys import SecretKey


def encrypt(data: Path) -> str:
    """Shows that the kernel can encrypt here, and marks the folder. It moves no record."""
    if not data.is_dir():
        raise BadInput(f"{data}: no such folder")
    if (data / VAULT).exists():
        return f"The records are {state(data).value}."
    try:
        vault.try_out(data)
    except OSError as error:
        if not is_full(error):  # the device says so, and tries again when there is room
            raise BadInput(
                f"{data}: cannot be encrypted ({error.strerror or error}). It needs ext4 with the "
                "`encrypt` feature, and Linux 5.4 or later with CONFIG_FS_ENCRYPTION."
            ) from error
    mark(data)
    return "The records will be encrypted when a supervisor next signs in."


def unlock(data: Path, key: Path | None) -> str:
    """With the programme's key, or else the recovery code. It finishes a cut conversion."""
    if not (data / VAULT).is_dir():
        raise BadInput(f"{data}: holds no encrypted records")
    code = next(iter(escrow.codes(data, SecretKey(key)).values())) if key else _typed_code()
    with blaming(data, BadInput):
        vault.unlock(data, code)
    if state(data) is State.LOCKED:
        raise BadInput(
            f"{data}: the code is right, but this kernel cannot read the records. "
            "Try `sudo modprobe adiantum`, or another machine."
        )
    with tqdm(unit="B", unit_scale=True, delay=0.5) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        convert(data, code, advance)
    return "Unlocked, until the card is unmounted or the power goes."


def _typed_code() -> Code:
    text = getpass.getpass("Recovery code: ") if sys.stdin.isatty() else sys.stdin.read(1000)
    if group := first_slip(text):
        raise BadInput(f"the recovery code has a slip in group {group}")
    return Code.parse(text)
