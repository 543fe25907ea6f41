"""Signing in, and locking an idle screen."""

import hmac
from contextlib import suppress
from dataclasses import dataclass

from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.operators import Operator, Operators
from colpo.device.records.pins import LONG_PIN_DIGITS
from colpo.hw.clock import Clock

_FREE_TRIES = 5
_FIRST_WAIT_S, _LONGEST_WAIT_S = 30, 900
_QUICK_DIGITS, _QUICK_TRIES = 4, 3


@dataclass(repr=False)
class _Given:
    """A long PIN that has been found right. It is held in memory alone."""

    pin: str
    tries: int = _QUICK_TRIES

    def matches(self, typed: str) -> bool:
        wanted = self.pin[:_QUICK_DIGITS] if len(typed) == _QUICK_DIGITS else self.pin
        return hmac.compare_digest(typed.encode(), wanted.encode())


class Access:
    def __init__(self, operators: Operators, clock: Clock) -> None:
        self.operators = operators
        self.operator: Operator | None = None
        self.supervised = False  # a supervisor has given her PIN since the screen was last locked
        self._clock = clock
        self._touched_s = self._started_s = clock.monotonic()
        self._failed_s: dict[str, float] = {}
        self._given: dict[str, _Given] = {}

    @property
    def name(self) -> str:
        return self.operator.name if self.operator else ""

    @property
    def quick(self) -> frozenset[str]:
        """Those whose first four digits will do."""
        return frozenset(self._given)

    @property
    def idle_s(self) -> float:
        return self._clock.monotonic() - self._touched_s

    def is_slow(self, name: str) -> bool:
        """Whether checking her PIN takes the memory-hard function."""
        return bool(self.operators.by_name[name].wrap) and name not in self._given

    def allow(self, name: str, pin: str) -> None:
        """Raises BadInput. After five wrong PINs each further try waits twice as long."""
        if (extra := self.operators.by_name[name].failures - _FREE_TRIES) >= 0:
            wait_s = min(_FIRST_WAIT_S * 2**extra, _LONGEST_WAIT_S)
            if self._clock.monotonic() - self._failed_s.get(name, self._started_s) < wait_s:
                raise BadInput(N_("Too many wrong PINs. Wait, and try again."))
        if self.is_slow(name) and len(pin) < LONG_PIN_DIGITS:
            raise BadInput(N_("Enter your whole PIN."))

    def judge(self, name: str, pin: str, *, right: bool) -> Operator:
        """Count a try that was allowed. Raises BadInput if it was wrong."""
        operator = self.operators.by_name[name]
        with suppress(OSError):  # a full disk must not lock everyone out
            self.operators.count_failures(name, 0 if right else operator.failures + 1)
        given = self._given.get(name)
        if right:
            self.remember(name, given.pin if given else pin)
            self.supervised |= operator.supervisor
            return operator
        self._failed_s[name] = self._clock.monotonic()
        if given:
            given.tries -= 1
            if not given.tries:
                self.forget(name)
                raise BadInput(N_("Wrong PIN. Enter your whole PIN."))
        raise BadInput(N_("Wrong PIN."))

    def check(self, name: str, pin: str) -> Operator:
        """All of it at once, on the caller's thread."""
        self.allow(name, pin)
        given = self._given.get(name)
        right = given.matches(pin) if given else self.operators.verify(name, pin)
        return self.judge(name, pin, right=right)

    def remember(self, name: str, pin: str) -> None:
        if self.operators.by_name[name].wrap:
            self._given[name] = _Given(pin)

    def forget(self, name: str) -> None:
        self._given.pop(name, None)

    def admit(self, name: str) -> None:
        self.operator = self.operators.by_name[name]
        self.touch()

    def touch(self) -> None:
        self._touched_s = self._clock.monotonic()

    def lock(self) -> None:
        self.operator, self.supervised = None, False
