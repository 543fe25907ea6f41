"""PINs, wraps and the recovery code, none of which needs a kernel that encrypts."""

import math
import random

import pytest

from colpo.device.errors import BadInput
from colpo.device.records import pins, wraps
from colpo.device.records.folders import mark
from colpo.device.records.operators import Operators
from colpo.device.records.recovery_code import GROUPS, Code, first_slip

PIN, OTHER_PIN, CODE = "8305917246", "5072938164", Code.draw()


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(wraps, "MEMORY_KIB", 64)
    mark(tmp_path)
    return tmp_path


def on_board(data, secret):
    def read():
        if isinstance(secret, OSError):
            raise secret
        return secret

    return Operators(data, board=read)


def test_a_code_always_gives_the_same_key():
    """Worked out with `openssl kdf`. A change here would shut every clinic out."""
    code = Code.parse(" ".join(f"{11000 + place}" for place in range(GROUPS)))
    assert code.key.hex().startswith("79f78aeccaff6d63825c55c15c055cea")


def test_every_wrong_digit_and_swap_is_caught_in_its_group():
    digits = "".join(CODE.groups)
    assert Code.parse(digits) == Code.parse("-".join(CODE.groups) + "\n") == CODE
    for at in range(len(digits)):
        slips = {digits[:at] + digit + digits[at + 1 :] for digit in "0123456789x٣"}
        slips.add(digits[:at] + digits[at : at + 2][::-1] + digits[at + 2 :])
        assert {first_slip(slip) for slip in slips - {digits}} == {at // 5 + 1}
    assert first_slip(" ".join(reversed(CODE.groups))) == first_slip("") == 1
    assert first_slip(digits[:-5]) == 10 and first_slip(digits + "0") == 11
    assert CODE.groups[0] not in repr(CODE)


def test_a_code_has_128_bits():
    seen = {int(group) // 11 for _ in range(800) for group in Code.draw().groups}
    assert len(seen) > 5100  # 8,000 draws from 2**12.8 values would give 4,820
    assert GROUPS * math.log2(10**5 // 11) > 128


@pytest.mark.parametrize(
    "pin",
    [
        *("830591724", "830591724\u0666", "0000000000", "1234567890", "0987654321", "1122334455"),
        *("1234512345", "1357924680", "1234554321", "1472583690", "1234567891", "2580258025"),
    ],
)
def test_short_and_trivial_pins_are_refused(pin):
    with pytest.raises(BadInput):
        pins.check_long(pin)


def test_random_pins_are_seldom_refused():
    rng, refused = random.Random(0), 0
    for _ in range(3000):
        try:
            pins.check_long(f"{rng.randrange(10**10):010}")
        except BadInput:
            refused += 1
    assert refused < 15


def test_a_wrap_costs_what_is_promised():
    wrap = wraps.wrap(CODE, PIN, None)
    assert (wrap.memory_kib, wrap.passes) == (256 * 1024, 3)


def test_no_quick_hash_gives_away_part_of_a_long_pin(data):
    (operators := Operators(data)).enrol("AB", "5917", supervisor=True)
    with pytest.raises(BadInput, match="old one"):
        operators.set_up("AB", PIN, CODE)
    operators.set_up("AB", OTHER_PIN, CODE)
    assert not Operators(data).by_name["AB"].pin_hash
    with pytest.raises(BadInput, match="ten digits"):
        operators.enrol("CD", "2468")
    assert Operators(data, simulated=True).enrol("CD", "2468").has_pin("2468")


def test_the_boards_secret_is_taken_up_and_then_needed(data):
    Operators(data).set_up("AB", PIN, CODE)
    assert on_board(data, OSError()).verify("AB", PIN)
    assert on_board(data, b"a" * 32).verify("AB", PIN)
    wrap = Operators(data).by_name["AB"].wrap
    assert wrap.open(PIN, b"a" * 32) == CODE
    assert wrap.open(PIN, None) is wrap.open(PIN, b"b" * 32) is None
    for secret in (None, b"b" * 32):
        assert on_board(data, secret).wants_recovery
        with pytest.raises(BadInput, match="no longer opens"):
            on_board(data, secret).verify("AB", PIN)


def test_an_unreadable_secret_bars_only_the_pins_that_need_it(data):
    (failing := on_board(data, OSError())).set_up("AB", PIN, CODE)
    failing.enrol("CD", OTHER_PIN)
    assert on_board(data, b"a" * 32).verify("AB", PIN)
    failing = on_board(data, OSError())
    assert failing.verify("CD", OTHER_PIN)
    with pytest.raises(BadInput, match="cannot be read"):
        failing.verify("AB", PIN)
    assert failing.by_name["AB"].wrap.board
    failing.recover(CODE, "AB", OTHER_PIN)
    assert on_board(data, OSError()).verify("AB", OTHER_PIN)


def test_a_changed_wrap_gives_way_to_its_copy(data):
    Operators(data).set_up("AB", PIN, CODE)
    path = data / "operators.json"
    path.write_text(path.read_text().replace('"passes":3', '"passes":2'))
    assert Operators(data).verify("AB", PIN) and not Operators(data).verify("AB", OTHER_PIN)
