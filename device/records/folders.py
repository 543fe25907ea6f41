"""Where the private things of a data folder lie, and whether they can be reached."""

from enum import Enum
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.files.durable import write_file

VAULT, MARK = "vault", "encryption-wanted"
CODE, WHOLE = "recovery-code", "whole"  # in the vault, whose names show only while it has its key


class State(Enum):
    PLAIN = "not encrypted"
    MARKED = "not yet encrypted"
    LOCKED = "encrypted, and locked"
    CONVERTING = "partly encrypted"
    OPEN = "encrypted, and open"


SHUT = State.LOCKED, State.CONVERTING


class Locked(BadInput):
    """The records are there, but cannot be read until someone signs in."""


def state(data: Path) -> State:
    if not (vault := data / VAULT).exists():
        return State.MARKED if (data / MARK).exists() else State.PLAIN
    if (vault / WHOLE).exists():
        return State.OPEN
    return State.CONVERTING if (vault / CODE).exists() else State.LOCKED


def private(data: Path) -> Path:
    """The folder of all that is of a patient, or secret. Raises Locked."""
    if (found := state(data)) in SHUT:
        raise Locked(
            f"{data}: the records are {found.value}. "
            f"Sign in on the device, or run `colpo records unlock --data {data}`."
        )
    return data / VAULT if found is State.OPEN else data


def mark(data: Path) -> None:
    """From now on the device asks a supervisor to encrypt this folder."""
    write_file(data / MARK, b"")
