"""The encrypted device through its real screen, on a real ext4 image."""

import errno
import hashlib
import logging
import re
import shutil
import threading
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from colpo.device.clinic.events import Abandon
from colpo.device.clinic.terms import Abandonment
from colpo.device.errors import BadInput
from colpo.device.records import conversion, wraps
from colpo.device.records.folders import State, mark, state
from colpo.device.records.operators import Operators
from colpo.device.records.recovery_code import Code
from colpo.device.station import commands
from colpo.device.station.commands import Begin, Do, EnterPin
from colpo.device.usb import escrow, keys
from colpo.hw import fscrypt
from colpo.hw.parts import HardwareError, Part
from support import cards
from support.clinic import StationUnderTest, make_rig
from support.damage import held, stored, wipe_header
from support.owner import trespasses
from support.programme import colpo

RELEASE = Path(__file__).parents[2] / "released/7731173"
LONG, OTHER = "7305918264", "9046172835"
BOARD = bytes(range(32))
scrypt_once = cache(hashlib.scrypt)  # every part of a new PIN is tried against the released one


class Clinic:
    """A device whose power can be cut, and whoever is in front of it."""

    def __init__(self, card, hire):
        self.card, self.data, self._hire, self.station = card, card.data, hire, None

    def off(self):
        if self.station:
            self.station.close()
        self.station = None

    def boot(self, secret=BOARD, *, buttons=False, threaded=False):
        self.off()
        self.card.restart()
        rig = make_rig(real=True, size=(240, 180))
        self.station = StationUnderTest(
            rig, self.data, threaded=threaded, board_secret=lambda: secret
        )
        self.nurse = self._hire(self.station, buttons=buttons)
        return self.nurse

    def released(self, *, mid_exam=False):
        shutil.copytree(RELEASE / "data", self.data, dirs_exist_ok=True)
        if not mid_exam:
            with closing(StationUnderTest(make_rig(real=True), self.data)) as station:
                station.send(Abandon(Abandonment.OTHER))
        return stored(self.data)[0]

    def encrypted(self):
        """A released device that AB has converted. CD still has her short PIN."""
        self.released()
        Operators(self.data, board=lambda: BOARD).set_up("AB", LONG, code := Code.draw())
        conversion.convert(self.data, code)
        return code

    def enter(self, *entries):
        for entry in entries:
            for character in entry + "\r":
                self.nurse.window.page.typed(character)
            self.nurse.window.refresh()
            while self.station.view.door.working:
                self.nurse.window.tick()
        self.nurse.wait(0.8)

    def sign_in(self, name, pin):
        self.nurse.wait()
        self.nurse.choose(name)
        self.enter(pin)
        self.confirm_date()

    def confirm_date(self):
        if "This is today" in self.nurse.keys:
            self.nurse.choose("This is today")

    def read_code(self):
        return re.findall(r"^\d{5}$", self.nurse.words, re.MULTILINE)

    def write_down_and_type_back(self):
        groups = self.read_code()
        self.nurse.choose("I have written it down")
        self.enter(*groups)
        return groups

    def convert(self):
        self.sign_in("AB", "2468")
        self.nurse.choose("Encrypt now")
        self.enter(LONG, LONG)
        return self.write_down_and_type_back()

    @property
    def exams(self):
        return held(self.station.records)[0]


@pytest.fixture
def clinic(tmp_path, hire, monkeypatch):
    if why := cards.why_not():
        pytest.skip(why)
    monkeypatch.setattr(wraps, "MEMORY_KIB", 64)
    monkeypatch.setattr(hashlib, "scrypt", scrypt_once)
    with closing(cards.Card(tmp_path)) as card:
        mark(card.data)
        yield (clinic := Clinic(card, hire))
        clinic.off()


def test_a_first_supervisor_confirms_the_code_and_then_the_card_tells_nothing(clinic, caplog):
    caplog.set_level(logging.INFO)
    nurse = clinic.boot()
    nurse.choose("Add the first supervisor")
    clinic.enter("AB", "4321")
    assert "ten digits" in nurse.words
    clinic.enter(LONG, LONG)
    groups = clinic.read_code()
    assert groups[0] not in repr(clinic.station.view.door)
    nurse.choose("I have written it down")
    assert not clinic.read_code()
    clinic.enter(groups[1])
    assert "That group is wrong" in nurse.words
    clinic.enter(*groups[:-1])

    nurse = clinic.boot()  # one group short
    assert (state(clinic.data), clinic.station.view.operators) == (State.MARKED, {})
    nurse.choose("Add the first supervisor")
    clinic.enter("AB", LONG, LONG)
    written = clinic.write_down_and_type_back()
    assert written != groups
    clinic.confirm_date()
    assert "not encrypted" not in nurse.words
    nurse.scan("ZQ-40417")
    assert clinic.station.exam.patient == "ZQ-40417"

    nurse = clinic.boot()
    assert (state(clinic.data), "ZQ-40417" in nurse.words) == (State.LOCKED, False)
    clinic.station.device.health.fail(HardwareError(Part.BUZZER, "is mute"), Part.BUZZER)
    clinic.sign_in("AB", LONG)
    assert "Patient ZQ-40417" in nurse.words
    log = repr(clinic.station.records.health())
    assert "is mute" in log
    clinic.off()
    raw = clinic.card.raw()
    for secret in ("ZQ-40417", LONG, " ".join(written[:2])):
        assert secret.encode() not in raw
        assert secret not in log + caplog.text


def test_a_released_device_works_on_until_a_supervisor_converts_it(clinic):
    before, nurse = clinic.released(), clinic.boot()
    clinic.sign_in("CD", "1357")
    assert "not encrypted yet. A supervisor must sign in" in nurse.words
    nurse.choose("Lock")
    clinic.sign_in("AB", "2468")
    nurse.choose("Later")
    assert clinic.exams == before
    clinic.station.send(Do.LOCK)
    nurse.wait()
    groups = clinic.convert()
    assert (state(clinic.data), clinic.exams) == (State.OPEN, before)
    sealed = escrow.codes(clinic.data, keys.SecretKey(RELEASE / "keys/programme.key"))
    assert [code.groups for code in sealed.values()] == [tuple(groups)]

    nurse = clinic.boot()
    clinic.sign_in("CD", "1357")
    assert "Someone with a long PIN must sign in first" in nurse.words
    nurse.choose("Back")
    clinic.sign_in("AB", LONG)
    nurse.choose("Lock")
    clinic.sign_in("CD", "1357")
    nurse.choose("Choose a new PIN")
    clinic.enter(OTHER, OTHER)
    clinic.boot()
    clinic.sign_in("CD", OTHER)
    assert (clinic.station.view.operator, clinic.exams) == ("CD", before)


def test_four_digits_do_only_after_the_whole_pin_and_guessing_slows_down(clinic):
    clinic.encrypted()
    nurse = clinic.boot()
    clinic.sign_in("AB", LONG[:4])
    assert "Enter your whole PIN" in nurse.words
    clinic.enter(OTHER)
    assert "Wrong PIN" in nurse.words
    assert state(clinic.data) is State.LOCKED
    clinic.enter(LONG)
    nurse.wait(301)
    clinic.sign_in("AB", LONG[:4])
    nurse.choose("Lock", "AB")
    assert "the first 4 digits" in nurse.words
    clinic.enter("0000", "0001", "0002", LONG[:4])
    assert "Enter your whole PIN" in nurse.words
    assert "the first 4 digits" not in nurse.words
    clinic.enter(OTHER, OTHER)
    nurse = clinic.boot()
    clinic.sign_in("AB", LONG)
    assert "Too many wrong PINs" in nurse.words
    nurse.wait(31)
    clinic.enter(LONG)
    assert clinic.station.view.operator == "AB"


def test_a_supervisor_gives_pins_takes_them_away_and_alone_sees_the_code(clinic):
    code, nurse = clinic.encrypted(), clinic.boot()
    clinic.sign_in("AB", LONG)
    nurse.choose("Supervisor")
    clinic.enter(LONG[:4])
    nurse.choose("Operators", "CD needs a new PIN")
    clinic.enter(OTHER, OTHER)
    assert "CD needs a new PIN" not in nurse.keys

    nurse = clinic.boot()
    clinic.sign_in("CD", OTHER)
    with pytest.raises(BadInput, match="supervisor's PIN"):
        clinic.station.send(Do.SHOW_CODE)
    nurse.choose("Supervisor")
    clinic.enter(OTHER)
    assert "Wrong PIN" in nurse.words
    clinic.enter(LONG)
    nurse.choose("Recovery code")
    assert tuple(clinic.read_code()) == code.groups
    nurse.wait(301)
    assert (clinic.read_code(), clinic.station.view.door.code) == ([], ())
    clinic.sign_in("AB", LONG[:4])
    nurse.choose("Supervisor")
    clinic.enter(LONG[:4])
    nurse.choose("Operators", "Remove CD", "Yes")
    assert clinic.station.view.door.quick == {"AB"}
    assert "CD" not in clinic.boot().keys


@pytest.mark.parametrize("loss", ["the PIN", "the board", "the list"])
def test_the_recovery_code_opens_the_records_whatever_was_lost(clinic, loss):
    code = clinic.encrypted()
    before = stored(clinic.data)[0]
    for path in clinic.data.glob("operators*.json") if loss == "the list" else ():
        path.write_bytes(b"{\0")
    nurse = clinic.boot(bytes(32) if loss == "the board" else BOARD, buttons=loss == "the PIN")
    if loss == "the PIN":
        nurse.choose("AB", "Forgot the PIN")
    assert "the programme's key can give it" in nurse.words
    assert "Add the first supervisor" not in nurse.keys
    nurse.choose("Use the recovery code")
    if loss == "the board":
        clinic.enter(code.groups[1])
        assert "That group is wrong" in nurse.words
        clinic.enter(*Code.draw().groups)
        assert "not this device's recovery code" in nurse.words
        nurse.choose("Back", "Use the recovery code")
    nurse.type(code.groups[0])
    clinic.enter(*code.groups[1:])
    nurse.choose("Add a supervisor" if loss == "the list" else "AB")
    clinic.enter(*["AB"] * (loss == "the list"), OTHER, OTHER)
    assert (clinic.station.view.operator, clinic.exams) == ("AB", before)
    clinic.boot(bytes(32) if loss == "the board" else BOARD)
    clinic.sign_in("AB", OTHER)
    assert clinic.station.view.operator == "AB"


def test_a_card_too_full_to_encrypt_says_so_and_works_on_and_is_tried_again(clinic):
    before = clinic.released()
    clinic.card.fill(leaving=500_000)
    nurse = clinic.boot()
    clinic.convert()
    assert "too full to be encrypted" in nurse.words
    nurse.choose("OK", "This is today")
    assert "not encrypted yet" in nurse.words
    assert (state(clinic.data), clinic.exams) == (State.MARKED, before)
    (clinic.card.root / "filler").unlink()
    nurse.choose("Lock")
    clinic.sign_in("AB", LONG[:4])
    assert (state(clinic.data), clinic.exams) == (State.OPEN, before)


def test_half_way_nobody_gets_in_and_the_next_sign_in_finishes_it(clinic, monkeypatch):
    before, move, moved = clinic.released(mid_exam=True), conversion.move, []

    def failing(*arguments):
        moved.append(move(*arguments))
        if len(moved) == 5:
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(conversion, "move", failing)
    nurse = clinic.boot()
    clinic.convert()
    assert "The records cannot be opened" in nurse.words
    assert state(clinic.data) is State.CONVERTING
    assert not (clinic.station.view.operator or clinic.station.view.register.worklist)
    with pytest.raises(BadInput):
        clinic.station.send(Begin("1"))
    clinic.boot()
    clinic.sign_in("AB", LONG)
    assert (clinic.exams, conversion.in_the_clear(clinic.data)) == (before, [])
    assert "Patient 014" in clinic.nurse.words


def test_the_programmes_key_finishes_a_conversion_that_was_cut(clinic, monkeypatch):
    def cut(*_arguments):
        raise OSError(errno.EIO, "Input/output error")

    before = clinic.released()
    clinic.boot()
    with monkeypatch.context() as patch:
        patch.setattr(conversion, "move", cut)
        clinic.convert()
    clinic.off()
    clinic.card.restart()
    colpo("records", "unlock", "--data", clinic.data, "--key", RELEASE / "keys/programme.key")
    assert (state(clinic.data), stored(clinic.data)[0]) == (State.OPEN, before)


@pytest.mark.parametrize("encrypted", [True, False])
def test_on_a_card_with_no_room_the_code_gives_a_pin_and_an_operator_can_go(clinic, encrypted):
    groups = clinic.encrypted().groups if encrypted else None
    if not encrypted:
        clinic.released()
    clinic.card.fill_to_the_brim()
    if not encrypted:
        clinic.boot()
        groups = clinic.convert()
        assert "too full to be encrypted" in clinic.nurse.words
    nurse = clinic.boot()
    nurse.choose("AB", "Forgot the PIN", "Use the recovery code")
    clinic.enter(*groups)
    nurse.choose("AB")
    clinic.enter(OTHER, OTHER)
    assert clinic.station.view.operator == "AB"
    clinic.station.send(commands.RemoveOperator("CD"))
    assert not any(b'"CD"' in path.read_bytes() for path in clinic.data.glob("operators*"))
    assert "CD" not in clinic.boot().keys
    clinic.sign_in("AB", OTHER)
    assert clinic.station.view.operator == "AB"


def test_the_last_pin_that_unlocks_the_records_cannot_be_removed(clinic):
    clinic.released()
    Operators(clinic.data).enrol("EF", "9753", supervisor=True)
    nurse = clinic.boot()
    clinic.convert()
    nurse.choose("This is today", "Lock")
    clinic.sign_in("EF", "9753")
    nurse.choose("Later", "Supervisor", "EF")
    clinic.enter("9753")
    nurse.choose("Operators", "Remove AB", "Yes")
    assert "Nobody else can unlock the records" in nurse.words
    nurse.choose("Back", "EF needs a new PIN")
    clinic.enter(OTHER, OTHER)
    nurse.choose("Remove AB", "Yes")
    assert "AB" not in clinic.boot().keys
    clinic.sign_in("EF", OTHER)
    assert clinic.station.view.operator == "EF"


@pytest.mark.parametrize("fault", ["stale", "damaged"])
def test_a_sign_in_mends_the_lists_copy(clinic, fault):
    clinic.encrypted()
    earlier = (copy := clinic.data / "operators-copy.json").read_bytes()
    Operators(clinic.data).remove("CD")
    copy.write_bytes(earlier if fault == "stale" else b"{")
    clinic.boot()
    clinic.sign_in("AB", LONG)
    (clinic.data / "operators.json").unlink()
    assert list(Operators(clinic.data).by_name) == ["AB"]


def test_a_kernel_that_cannot_open_the_vault_lets_nobody_in(clinic, monkeypatch):
    def unsupported(*_arguments):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    clinic.encrypted()
    monkeypatch.setattr(fscrypt, "add_key", unsupported)
    nurse = clinic.boot()
    clinic.sign_in("AB", LONG)
    assert "The records cannot be opened" in nurse.words
    nurse.choose("OK")
    assert "Who is examining?" in nurse.words
    assert conversion.in_the_clear(clinic.data) == []


def test_a_damaged_database_is_rebuilt_within_the_vault(clinic):
    clinic.encrypted()
    before = stored(clinic.data)[0]
    wipe_header(clinic.data / "vault")
    clinic.boot()
    clinic.sign_in("AB", LONG)
    assert (clinic.exams, conversion.in_the_clear(clinic.data)) == (before, [])


def test_a_long_conversion_leaves_the_screen_and_the_watchdog_alive(clinic, monkeypatch):
    clinic.released()
    Operators(clinic.data).set_up("AB", LONG, Code.draw())
    move, held_up, go_on = conversion.move, threading.Event(), threading.Event()

    def slow(*arguments):
        move(*arguments)
        held_up.set()
        go_on.wait(20)

    def until(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, nurse.words
            time.sleep(0.01)
            nurse.wait(0, ticks=1)

    def leap(seconds):
        """Between two looks at the camera, or the leap would be that job's stall."""
        until(lambda: not station.device.camera_worker.busy)
        nurse.wait(seconds, ticks=1)

    monkeypatch.setattr(conversion, "move", slow)
    nurse, station = clinic.boot(threaded=True), clinic.station
    with trespasses() as found:
        nurse.window.send(EnterPin("AB", LONG))
        until(held_up.is_set)
        leap(600)
        assert re.search(r"Encrypting the records.*\n\d+ %", nurse.words)
        assert station.view.condition.progressing
        assert not station.restart_is_due(wanted=True)
        leap(700)
        assert not station.view.condition.progressing  # a card that hangs is not waited for
        go_on.set()
        until(lambda: station.view.operator)
    assert {kind for kind, _ in found} <= {"Operators"}  # the job's own copy
    assert state(clinic.data) is State.OPEN


def test_no_command_tells_a_pin_or_a_code():
    sent = (
        EnterPin("AB", LONG),
        commands.Enrol("AB", LONG, True),
        commands.ProposePin("AB", LONG),
        commands.TypeCode((LONG,)),
    )
    assert LONG not in repr(sent)
