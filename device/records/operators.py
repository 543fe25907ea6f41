"""Who may use the device.

With no key, a PIN is kept as a salted scrypt hash. Once there is one, a PIN is known only by the
wrap that it opens, since a quick hash beside the wrap would be the easier thing to guess.
"""

import hashlib
import hmac
import logging
import os
import secrets
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.durable import write_file
from colpo.device.files.wiping import overwrite, wipe
from colpo.device.language import N_
from colpo.device.records import pins, vault, wraps
from colpo.device.records.folders import VAULT, State, state
from colpo.device.records.pins import LONG_PIN_DIGITS, MIN_PIN_DIGITS
from colpo.device.records.recovery_code import Code
from colpo.device.records.room import is_full
from colpo.device.records.wraps import Wrap

NO_BOARD = N_("The board's secret cannot be read. Restart the device, or use the recovery code.")
NO_PIN = N_("This PIN no longer opens the device. Ask a supervisor, or use the recovery code.")
STILL_LOCKED = N_("The records are locked. Someone with a long PIN must sign in first.")
HAS_KEY = N_("This device is already encrypted. Use the recovery code.")
LAST_KEY = N_("Nobody else can unlock the records. First give someone a new PIN.")
_LONGEST_OLD_PIN = 12  # that is looked for within a new one

log = logging.getLogger(__name__)


class Operator(msgspec.Struct, frozen=True):
    name: str
    supervisor: bool
    salt: bytes = b""
    pin_hash: bytes = b""
    failures: int = 0  # wrong PINs in a row; a restart does not forgive them
    wrap: Wrap | None = None

    def has_pin(self, pin: str) -> bool:
        """Of a PIN that guards no key."""
        return bool(self.pin_hash) and hmac.compare_digest(_hash(pin, self.salt), self.pin_hash)


class Operators:
    """The simulator has a list of its own, so that its published PIN opens nothing real.

    Whatever makes or opens a wrap takes a second or more.
    """

    def __init__(
        self,
        data: Path,
        *,
        simulated: bool = False,
        board: Callable[[], bytes | None] = lambda: None,
    ) -> None:
        name = "simulated-operators" if simulated else "operators"
        # Twice, since losing the list would let anyone enrol as the first supervisor.
        self._paths = data / f"{name}.json", data / f"{name}-copy.json"
        self._data, self._simulated, self._board = data, simulated, board
        self.code: Code | None = None  # once someone has given it, or a PIN that unwraps it
        self.by_name: dict[str, Operator] = {}
        lists = []
        for path in reversed(self._paths):
            # An unreadable list must not pass for an empty one, unless a vault keeps strangers out.
            unread = OSError if self.by_name or self._has_vault else FileNotFoundError
            with suppress(unread, ValueError):
                self.by_name = msgspec.json.decode(path.read_bytes(), type=dict[str, Operator])
                lists.append(self.by_name)
        self._in_step = lists == [self.by_name] * len(self._paths)

    @property
    def keyed(self) -> bool:
        return self._has_vault or bool(self._wraps)

    @property
    def min_digits(self) -> int:
        return LONG_PIN_DIGITS if self.keyed else MIN_PIN_DIGITS

    @property
    def wants_set_up(self) -> bool:
        return not (self._simulated or self.keyed) and state(self._data) is State.MARKED

    @property
    def wants_recovery(self) -> bool:
        """Whether there is a key, and no PIN that opens it on this board."""
        return self.keyed and all(map(self.needs_new_pin, self.by_name))

    def needs_new_pin(self, name: str) -> bool:
        if not (wrap := self.by_name[name].wrap):
            return self.keyed
        try:
            return bool(wrap.board) and not wrap.fits(self._secret())
        except BadInput:  # it may well be her board
            return False

    def verify(self, name: str, pin: str) -> bool:
        """A right PIN unlocks the vault. BadInput means that she cannot come in by any PIN."""
        operator = self.by_name[name]
        if not (wrap := operator.wrap):
            if not operator.pin_hash:
                raise BadInput(NO_PIN)
            right = operator.has_pin(pin)
            if right and self._has_vault and state(self._data) is State.LOCKED:
                raise BadInput(STILL_LOCKED)
            return right
        if not wrap.fits(secret := self._secret() if wrap.board else None):
            raise BadInput(NO_PIN)
        if not (code := wrap.open(pin, secret)):
            return False
        self._take(code)
        with suppress(BadInput, OSError):  # she is in; her next sign-in tries again
            if not wrap.board and (secret := self._secret()):
                self._put(name, False, wrap=wraps.wrap(code, pin, secret))
        return True

    def check_new_pin(self, name: str, pin: str) -> None:
        """Her old PIN's quick hash may outlive it on the card, and must give away no digit."""
        pins.check_long(pin)
        sizes = {*range(MIN_PIN_DIGITS, _LONGEST_OLD_PIN + 1), len(pin)}
        parts = {pin[at : at + size] for size in sizes for at in range(len(pin) - size + 1)}
        if name in self.by_name and any(map(self.by_name[name].has_pin, parts)):
            raise BadInput(N_("The new PIN must not contain the old one."))

    def check_code(self, code: Code) -> None:
        if self._has_vault:
            vault.check_code(self._data, code)
        elif code.key_identifier not in {wrap.key_identifier for wrap in self._wraps}:
            raise BadInput(vault.WRONG_CODE)

    def set_up(self, name: str, pin: str, code: Code) -> None:
        """The first key, once a supervisor has shown that she has written its code down."""
        if self.keyed or Operators(self._data).keyed:
            raise BadInput(HAS_KEY)
        self.check_new_pin(name, pin)
        self._put(name, True, wrap=self._wrap(code, pin))
        self.code = code

    def recover(self, code: Code, name: str, pin: str) -> None:
        """Unlock with the code, and make her a supervisor with this PIN."""
        self.check_new_pin(name, pin)
        self._take(code)
        self._put(name, True, wrap=self._wrap(code, pin))

    def enrol(self, name: str, pin: str, *, supervisor: bool = False) -> Operator:
        """Add an operator, or give one a new PIN."""
        if not self.keyed:
            pins.check_short(pin)
            salt = secrets.token_bytes(16)
            return self._put(name, supervisor, salt=salt, pin_hash=_hash(pin, salt))
        # With the list lost there is nobody to vouch for her, though the vault may be open.
        if not (code := self.code or (vault.kept_code(self._data) if self.by_name else None)):
            raise BadInput(STILL_LOCKED if self.by_name else HAS_KEY)
        self.check_code(code)
        self.check_new_pin(name, pin)
        return self._put(name, supervisor, wrap=self._wrap(code, pin))

    def remove(self, name: str) -> None:
        others = {key: operator for key, operator in self.by_name.items() if key != name}
        if self.keyed and not self.wants_recovery and all(map(self.needs_new_pin, others)):
            raise BadInput(LAST_KEY)
        self._write(others)

    def count_failures(self, name: str, failures: int) -> None:
        """It also mends a copy that is damaged, or that a cut left with a removed operator."""
        if self.by_name[name].failures != failures or not self._in_step:
            self.by_name[name] = msgspec.structs.replace(self.by_name[name], failures=failures)
            self._write(self.by_name)

    def without_wraps(self) -> dict[str, bytes]:
        """The list's files, by name, for a backup."""
        bare = {name: msgspec.structs.replace(one, wrap=None) for name, one in self.by_name.items()}
        return {path.name: msgspec.json.encode(bare) for path in self._paths if bare}

    def take_in(self, restored: "Operators") -> None:
        """A backup's operators, who have no wraps. Whoever can open the vault here stays."""
        if self.keyed:
            here = {name: one for name, one in self.by_name.items() if one.wrap}
            self._write(restored.by_name | here)
        elif any(one.supervisor and one.pin_hash for one in restored.by_name.values()):
            self._write(restored.by_name)  # else nobody could sign in, or give the others PINs

    @property
    def _has_vault(self) -> bool:
        return not self._simulated and (self._data / VAULT).exists()

    @property
    def _wraps(self) -> list[Wrap]:
        return [operator.wrap for operator in self.by_name.values() if operator.wrap]

    def _secret(self) -> bytes | None:
        try:
            return self._board()
        except OSError as error:
            raise BadInput(NO_BOARD) from error

    def _wrap(self, code: Code, pin: str) -> Wrap:
        """A board that will not answer must bar nobody. The wrap says that it lacks the secret,
        and her first sign-in at which the board answers adds it."""
        try:
            secret = self._secret()
        except BadInput:
            log.warning("the board's secret cannot be read; a new PIN goes without it for now")
            secret = None
        return wraps.wrap(code, pin, secret)

    def _take(self, code: Code) -> None:
        self.check_code(code)
        if self._has_vault:
            vault.unlock(self._data, code)
        self.code = code

    def _put(
        self,
        name: str,
        supervisor: bool,
        *,
        salt: bytes = b"",
        pin_hash: bytes = b"",
        wrap: Wrap | None = None,
    ) -> Operator:
        supervisor |= name in self.by_name and self.by_name[name].supervisor
        operator = Operator(name, supervisor, salt, pin_hash, 0, wrap)
        self._write(self.by_name | {name: operator})
        return operator

    def _write(self, by_name: dict[str, Operator]) -> None:
        """The list that it replaces is overwritten, lest a removed wrap linger in free blocks.

        A full card must not bar the new PIN with which she would free it. There each file is
        changed in place, and the other outlives a cut.
        """
        content = msgspec.json.encode(by_name)
        for path in self._paths:
            with ExitStack() as files:
                old = None
                if self.keyed or any(operator.wrap for operator in by_name.values()):
                    with suppress(OSError):
                        old = files.enter_context(path.open("r+b"))
                try:
                    write_file(path, content)
                except OSError as error:
                    if not (old and is_full(error) and overwrite(old, content)):
                        raise
                if old and not os.fstat(old.fileno()).st_nlink:
                    wipe(old)
        self.by_name, self._in_step = by_name, True


def _hash(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**13, r=8, p=1, dklen=32)
