"""The way to the records: PINs, the recovery code, and the move into the vault.

Nothing is written for a recovery code until she has typed it back. Nobody is let in until the
records are open, in the vault if there is one.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records import recovery_code
from colpo.device.records.folders import State, state
from colpo.device.records.operators import STILL_LOCKED, Operators
from colpo.device.records.pins import LONG_PIN_DIGITS, check_long
from colpo.device.records.recovery_code import Code
from colpo.device.records.room import is_full
from colpo.device.station import commands, unlocking
from colpo.device.station.device import Device
from colpo.device.station.examination import Examination
from colpo.device.station.view import Ask, Doorway

_CHECKING = N_("Checking…")
_UNLOCKING = N_("Unlocking…")
ENCRYPTING = N_("Encrypting the records. Keep the power on.")
_NOT_ENCRYPTED = N_("The records could not be encrypted. They are unharmed, and exams can go on.")
NOT_OPENED = N_("The records cannot be opened. Sign in again, or call the technician.")
_NOT_SAVED = N_("Not saved. The storage is full or faulty.")
_WRITING_S = 900  # to find paper, and copy the code


@dataclass(frozen=True, repr=False)
class _Asked:
    ask: Ask | None = None
    code: Code | None = None  # to be shown, or which she has given
    name: str = ""  # of the first supervisor, with her PIN
    pin: str = ""
    trouble: tuple[str, str] = ("", "")


class Door:
    def __init__(self, device: Device, examination: Examination) -> None:
        self._device, self._examination = device, examination
        self._access, self._worker = device.access, device.door_worker
        self._asked, self._working, self._refusal = _Asked(), "", ""
        self._stop = Event()
        self._survey()

    @property
    def view(self) -> Doorway:
        asked, busy = self._asked, self._worker.busy
        shown = asked.code if asked.ask is not Ask.SUPERVISOR else None
        return replace(
            self._surveyed,
            pin_digits=self._pin_digits,
            quick=self._access.quick,
            asks=asked.ask,
            code=shown.groups if shown else (),
            trouble=asked.trouble,
            working=self._working if busy else "",
            progress=self._worker.progress if busy else "",
            refusal=self._refusal,
        )

    def obey(self, command: commands.OfTheDoor) -> None:
        if self._worker.busy:
            raise BadInput(N_("The device is busy. Try again in a moment."))
        asked, self._refusal = self._asked, ""
        match command:
            case commands.EnterPin(name, pin, sign_in):
                self._enter(name, pin, sign_in=sign_in)
            case commands.ProposePin(name, pin) if self._pin_digits == LONG_PIN_DIGITS:
                self._with_keys(_CHECKING, lambda operators: operators.check_new_pin(name, pin), id)
            case commands.Enrol(name, pin) if asked.ask is Ask.SUPERVISOR and (code := asked.code):
                self._let_in(name, pin, lambda operators: operators.recover(code, name, pin))
            case commands.Enrol(name, pin) if self._setting_up:
                check_long(pin)
                self._asked = _Asked(Ask.CODE, Code.draw(), name, pin)
            case commands.Enrol(name, pin, supervisor):
                self._enrol(name, pin, supervisor=supervisor)
            case commands.RemoveOperator(name):
                self._access.operators.remove(name)
                self._access.forget(name)
                self._survey()
            case commands.TypeCode(groups):
                self._confirm(groups) if asked.ask is Ask.CODE else self._recover(groups)

    def show_code(self) -> None:
        if not (self._access.supervised and (code := self._access.operators.code)):
            raise BadInput(N_("This needs a supervisor's PIN."))
        self._asked = _Asked(code=code)

    def leave(self) -> None:
        if not self._worker.busy:
            self._asked = _Asked()

    def lock(self) -> None:
        self._access.lock()
        if self._asked.ask is not Ask.TROUBLE:
            self.leave()

    def lock_if_idle(self) -> None:
        after_s = self._device.settings.clinic.lock_after_s
        if self._access.idle_s > max(after_s, _WRITING_S * (self._asked.ask is Ask.CODE)):
            self.lock()

    def close(self) -> None:
        self._stop.set()

    @property
    def _setting_up(self) -> bool:
        first = self._wants_set_up and not self._access.operators.by_name
        return first or self._asked.ask is Ask.ENCRYPT

    @property
    def _pin_digits(self) -> int:
        long = self._setting_up or self._asked.ask is Ask.SUPERVISOR
        return LONG_PIN_DIGITS if long else self._surveyed.pin_digits

    @property
    def _at_rest(self) -> bool:
        """Whether the records could be closed and moved, with nothing lost or kept waiting."""
        device, examination = self._device, self._examination
        writing = device.stick_worker.busy or device.film_worker.busy
        return not (writing or examination.timing or examination.working or examination.unsaved)

    def _survey(self) -> None:
        """What takes the card or the board to find out, and so is not asked on every tick."""
        operators = self._access.operators
        found = State.PLAIN if self._device.simulated else state(self._device.data)
        self._wants_set_up = operators.wants_set_up
        self._surveyed = Doorway(
            keyed=operators.keyed,
            encrypted=found not in (State.PLAIN, State.MARKED),
            unencrypted=found is State.MARKED,
            code_alone=operators.wants_recovery,
            has_code=bool(operators.code),
            code_groups=recovery_code.GROUPS,
            pin_digits=operators.min_digits,
            need_pins=frozenset(filter(operators.needs_new_pin, operators.by_name)),
        )

    def _enter(self, name: str, pin: str, *, sign_in: bool) -> None:
        def verified(right: bool) -> None:
            access.judge(name, pin, right=right)
            if sign_in:
                self._open(name)

        access = self._access
        if access.is_slow(name):
            access.allow(name, pin)
            words = _CHECKING if self._device.has_records else _UNLOCKING
            self._with_keys(words, lambda operators: operators.verify(name, pin), verified)
            return
        access.check(name, pin)
        if sign_in:
            self._open(name)

    def _enrol(self, name: str, pin: str, *, supervisor: bool) -> None:
        def work(operators: Operators) -> None:
            operators.enrol(name, pin, supervisor=supervisor)

        def done(_result: None) -> None:
            self._asked = _Asked()
            access.remember(name, pin) if name == access.name else access.forget(name)

        access = self._access
        if self._pin_digits == LONG_PIN_DIGITS:
            self._with_keys(_CHECKING, work, done)
        else:
            work(access.operators)

    def _confirm(self, groups: tuple[str, ...]) -> None:
        name, pin, code = self._asked.name, self._asked.pin, self._asked.code
        assert code
        if groups != code.groups[: len(groups)]:
            raise BadInput(N_("That group is wrong. Check it, or go back to see the code again."))
        if len(groups) == recovery_code.GROUPS:
            self._let_in(name, pin, lambda operators: operators.set_up(name, pin, code))

    def _recover(self, groups: tuple[str, ...]) -> None:
        slip = recovery_code.first_slip(typed := " ".join(groups))
        sized = all(len(group) == recovery_code.GROUP_DIGITS for group in groups)
        if not sized or (slip and slip <= len(groups)):
            raise BadInput(N_("That group is wrong. Check it, and type it again."))
        if len(groups) == recovery_code.GROUPS:
            self._access.operators.check_code(code := Code.parse(typed))
            self._asked = _Asked(Ask.SUPERVISOR, code)

    def _let_in(self, name: str, pin: str, work: Callable[[Operators], object]) -> None:
        """`work` gives her this PIN, and the key."""

        def done(_result: object) -> None:
            self._access.remember(name, pin)
            self._open(name, at_once=True)

        self._with_keys(_UNLOCKING, work, done)

    def _open(self, name: str, *, at_once: bool = False) -> None:
        """A conversion that could not begin is tried again by a supervisor, between exams."""
        device, operators = self._device, self._access.operators
        code, self._asked = operators.code, _Asked()
        wanted = at_once or (operators.by_name[name].supervisor and not self._examination.state)
        due = code and self._surveyed.unencrypted and wanted and self._at_rest
        if device.has_records and not due:
            self._admit(name)
            return
        if not code:
            raise BadInput(STILL_LOCKED)

        def prepare() -> None:
            job = partial(unlocking.prepare, device.data, code, device.settings)
            self._run(_UNLOCKING, job, lambda _: self._opened(name), self._not_opened)

        def failed(error: Exception) -> None:
            if state(device.data) is not State.MARKED:
                self._not_opened(error)
                return
            self._tell(_NOT_ENCRYPTED, error)
            prepare()

        def encrypted(_result: None) -> None:
            device.health.note("encrypted", "the records")
            prepare()

        self._access.lock()
        self._examination.suspend()
        device.close_records()
        if state(device.data) is State.OPEN:
            prepare()
        else:
            job = partial(unlocking.encrypt, device.data, code, self._worker.progressed, self._stop)
            self._run(ENCRYPTING, job, encrypted, failed)

    def _opened(self, name: str) -> None:
        try:
            self._device.open_records()
            self._examination.resume()
        except (BadInput, OSError, ValueError, sqlite3.Error) as error:
            self._not_opened(error)
        else:
            self._access.admit(name)

    def _not_opened(self, error: Exception) -> None:
        self._examination.suspend()
        self._device.close_records()
        self._tell(NOT_OPENED, error)

    def _admit(self, name: str) -> None:
        """To records that are open. Her exam is never held up while its timer runs."""
        operators = self._access.operators
        self._access.admit(name)
        if self._wants_set_up and operators.by_name[name].supervisor and self._at_rest:
            self._asked = _Asked(Ask.ENCRYPT)
        elif name in self._surveyed.need_pins and self._surveyed.encrypted and self._at_rest:
            self._asked = _Asked(Ask.NEW_PIN)

    def _tell(self, words: str, error: Exception) -> None:
        """The health log gets no detail but the kind of error, for a path may name a file."""
        known = isinstance(error, BadInput | OSError | sqlite3.Error)
        detail = str(error) if known else type(error).__name__
        self._asked = _Asked(Ask.TROUBLE, trouble=(words, detail))
        cause = error.strerror if isinstance(error, OSError) else None
        self._device.health.note("fault", f"{words} ({cause or type(error).__name__})")

    def _with_keys(
        self, words: str, work: Callable[[Operators], Any], then: Callable[[Any], object]
    ) -> None:
        def done(result: tuple[Operators, object]) -> None:
            self._access.operators = result[0]
            self._survey()
            then(result[1])

        def failed(error: Exception) -> None:
            if isinstance(error, BadInput):
                self._refusal = str(error)
            else:
                self._tell(_NOT_SAVED if is_full(error) else NOT_OPENED, error)

        self._run(words, unlocking.on_a_copy(self._access.operators, work), done, failed)

    def _run(
        self,
        words: str,
        job: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object],
    ) -> None:
        def report(to: Callable[[Any], object], value: object) -> None:
            try:
                to(value)
            except BadInput as error:
                self._refusal = str(error)
            self._survey()

        self._working = words
        self._worker.submit(job, partial(report, done), partial(report, failed))
