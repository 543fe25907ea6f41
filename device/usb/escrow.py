"""The recovery code, encrypted to the programme: on the card, in the clear part, and on exports."""

from contextlib import suppress
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.files.durable import write_file
from colpo.device.records import vault
from colpo.device.records.recovery_code import Code
from colpo.device.usb import keys
from colpo.device.usb.layout import EXPORTS

SEALED = "recovery-code.age"


def sealed(data: Path, code: Code | None = None) -> dict[str, bytes]:
    """By file name. Nothing without a programme, or without the code or an unlocked vault."""
    if (code := code or vault.kept_code(data)) and (programme := keys.enrolled(data)):
        return {SEALED: programme.encrypt(f"{code}\n".encode())}
    return {}


def keep(data: Path, code: Code | None = None) -> None:
    """Written afresh each time, which mends a damaged one and follows a change of programme."""
    with suppress(BadInput, OSError):  # a full card must not keep anyone out
        for name, content in sealed(data, code).items():
            write_file(data / name, content)


def keep_for(data: Path, code: Code, key: keys.SecretKey) -> None:
    """Before any programme is enrolled, as when a restore begins."""
    write_file(data / SEALED, key.encrypt(f"{code}\n".encode()))


def codes(place: Path, key: keys.SecretKey) -> dict[Path, Code]:
    """From a data folder, a stick, or one device's folder on it. By folder."""
    patterns = SEALED, f"device-*/{SEALED}", f"{EXPORTS}/device-*/{SEALED}"
    found, refusal = {}, BadInput(f"{place}: holds no {SEALED}. Try a stick with a later export.")
    for path in sorted(path for pattern in patterns for path in place.glob(pattern)):
        try:
            with path.open("rb") as file:
                plain = key.decrypt(file.read(10_000), path)
            found[path.parent] = Code.parse(plain.decode(errors="replace"))
        except BadInput as error:  # another programme's device may share the stick
            refusal = error
    if not found:
        raise refusal
    return found
