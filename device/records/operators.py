"""Who may use the device. PINs are kept as salted scrypt hashes."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.durable import write_file
from colpo.device.language import N_

MIN_PIN_DIGITS = 4


class Operator(msgspec.Struct, frozen=True):
    name: str
    supervisor: bool
    salt: bytes
    pin_hash: bytes
    failures: int = 0  # wrong PINs in a row; a restart does not forgive them

    def has_pin(self, pin: str) -> bool:
        return hmac.compare_digest(_hash(pin, self.salt), self.pin_hash)


class Operators:
    """The simulator has a list of its own, so that its published PIN opens nothing real."""

    def __init__(self, data: Path, *, simulated: bool = False) -> None:
        name = "simulated-operators" if simulated else "operators"
        # Twice, since losing the list would let anyone enrol as the first supervisor.
        self._paths = data / f"{name}.json", data / f"{name}-copy.json"
        self.by_name: dict[str, Operator] = {}
        for path in reversed(self._paths):
            with suppress(FileNotFoundError, ValueError):
                self.by_name = msgspec.json.decode(path.read_bytes(), type=dict[str, Operator])

    def enrol(self, name: str, pin: str, *, supervisor: bool = False) -> Operator:
        """Add an operator, or give one a new PIN."""
        if len(pin) < MIN_PIN_DIGITS or not (pin.isascii() and pin.isdigit()):
            raise BadInput(N_("A PIN has four digits or more."))
        salt = secrets.token_bytes(16)
        supervisor |= name in self.by_name and self.by_name[name].supervisor
        operator = Operator(name, supervisor, salt, _hash(pin, salt))
        self._write(self.by_name | {name: operator})
        return operator

    def remove(self, name: str) -> None:
        self._write({key: operator for key, operator in self.by_name.items() if key != name})

    def count_failures(self, name: str, failures: int) -> None:
        if self.by_name[name].failures != failures:
            self.by_name[name] = msgspec.structs.replace(self.by_name[name], failures=failures)
            self._write(self.by_name)

    def _write(self, by_name: dict[str, Operator]) -> None:
        for path in self._paths:
            write_file(path, msgspec.json.encode(by_name))
        self.by_name = by_name


def _hash(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**13, r=8, p=1, dklen=32)
