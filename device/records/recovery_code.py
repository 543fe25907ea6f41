"""The code that a supervisor writes down. The vault's key is derived from it alone, so that no
lost file and no dead board can keep it from opening the records."""

import re
import secrets
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.hashes import SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.hw import fscrypt

GROUPS, GROUP_DIGITS = 10, 5
# Divided by 11, a group leaves its own place. That catches any wrong digit, any two neighbours
# swapped, and any group out of place. It leaves 9,090 values to a group: 131 bits in all.
_CHECK = 11


@dataclass(frozen=True)
class Code:
    groups: tuple[str, ...] = field(repr=False)

    @classmethod
    def draw(cls) -> "Code":
        values = 10**GROUP_DIGITS // _CHECK
        drawn = (secrets.randbelow(values) * _CHECK + place for place in range(GROUPS))
        return cls(tuple(f"{number:0{GROUP_DIGITS}}" for number in drawn))

    @classmethod
    def parse(cls, text: str) -> "Code":
        if first_slip(text):
            raise BadInput(N_("The recovery code has a slip in it. Check each group."))
        return cls(tuple(_groups(text)))

    def __str__(self) -> str:
        return " ".join(self.groups)

    @property
    def key(self) -> bytes:
        digits = "".join(self.groups).encode()
        return HKDF(SHA512(), fscrypt.KEY_BYTES, None, b"colpo vault").derive(digits)

    @property
    def key_identifier(self) -> bytes:
        return fscrypt.identifier(self.key)


def first_slip(text: str) -> int | None:
    """The first group that is wrong, missing or one too many, counted from 1."""
    groups = _groups(text)
    for place, group in enumerate(groups[:GROUPS]):
        if not re.fullmatch("[0-9]" * GROUP_DIGITS, group) or int(group) % _CHECK != place:
            return place + 1
    return None if len(groups) == GROUPS else min(len(groups), GROUPS) + 1


def _groups(text: str) -> list[str]:
    digits = re.sub(r"[\s-]", "", text)
    return [digits[at : at + GROUP_DIGITS] for at in range(0, len(digits), GROUP_DIGITS)]
