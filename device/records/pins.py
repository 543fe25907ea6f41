"""What makes a PIN good enough: a short one for the screen alone, a long one to guard a key."""

from itertools import pairwise

from colpo.device.errors import BadInput
from colpo.device.language import N_

MIN_PIN_DIGITS, LONG_PIN_DIGITS = 4, 10
_KEYPAD_WALKS = "147258369", "1472583690", "1470258369", "1472580369", "789456123", "7894561230"


def check_short(pin: str) -> None:
    if len(pin) < MIN_PIN_DIGITS or not (pin.isascii() and pin.isdigit()):
        raise BadInput(N_("A PIN has four digits or more."))


def check_long(pin: str) -> None:
    if len(pin) < LONG_PIN_DIGITS or not (pin.isascii() and pin.isdigit()):
        raise BadInput(N_("A PIN has ten digits or more."))
    if _is_trivial(pin):
        raise BadInput(N_("That PIN is too easy to guess. Choose another."))


def _is_trivial(pin: str) -> bool:
    """Few digits, a repeat, a mirror, counting, or a walk over the keypad."""
    steps = [(int(b) - int(a)) % 10 for a, b in pairwise(pin)]
    return (
        len(set(pin)) < 4
        or any(pin[period:] == pin[:-period] for period in range(1, len(pin) // 2 + 1))
        or pin == pin[::-1]
        or any(_repeats(steps, period) >= len(steps) - period - 2 for period in (1, 2))
        or any(pin in walk * 3 or pin[::-1] in walk * 3 for walk in _KEYPAD_WALKS)
    )


def _repeats(steps: list[int], period: int) -> int:
    return sum(a == b for a, b in zip(steps, steps[period:], strict=False))
