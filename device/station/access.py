"""Signing in, and locking an idle screen."""

from contextlib import suppress

from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.operators import Operator, Operators
from colpo.hw.clock import Clock

_FREE_TRIES = 5
_FIRST_WAIT_S, _LONGEST_WAIT_S = 30, 900


class Access:
    def __init__(self, operators: Operators, clock: Clock) -> None:
        self.operators = operators
        self.operator: Operator | None = None
        self._clock = clock
        self._touched_s = self._started_s = clock.monotonic()
        self._failed_s: dict[str, float] = {}

    @property
    def name(self) -> str:
        return self.operator.name if self.operator else ""

    def check(self, name: str, pin: str) -> Operator:
        """Raises BadInput. After five wrong PINs each further try waits twice as long."""
        operator, now_s = self.operators.by_name[name], self._clock.monotonic()
        if (extra := operator.failures - _FREE_TRIES) >= 0:
            wait_s = min(_FIRST_WAIT_S * 2**extra, _LONGEST_WAIT_S)
            if now_s - self._failed_s.get(name, self._started_s) < wait_s:
                raise BadInput(N_("Too many wrong PINs. Wait, and try again."))
        right = operator.has_pin(pin)
        with suppress(OSError):  # a full disk must not lock everyone out
            self.operators.count_failures(name, 0 if right else operator.failures + 1)
        if not right:
            self._failed_s[name] = now_s
            raise BadInput(N_("Wrong PIN."))
        return operator

    def sign_in(self, name: str, pin: str) -> None:
        self.operator = self.check(name, pin)
        self.touch()

    def touch(self) -> None:
        self._touched_s = self._clock.monotonic()

    def lock(self) -> None:
        self.operator = None

    def lock_if_idle(self, after_s: float) -> None:
        if self._clock.monotonic() - self._touched_s > after_s:
            self.lock()
