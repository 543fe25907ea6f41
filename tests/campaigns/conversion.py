"""Cut the power at each step of encrypting a released device's records, on a nearly full card.

    python -m campaigns.conversion [CUTS]      from the tests folder, as root; 0 is every step

A cut is a copy of the mounted image, which lacks whatever only memory holds. The kernel may write
more than it was asked to, so it is all done three times: with nothing more on the card, with the
filesystem's journal committed, and with everything written. A torn sector is not modelled.
"""

import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest.mock import patch

from colpo.device.records import wraps
from colpo.device.records.conversion import convert, in_the_clear
from colpo.device.records.folders import State, private, state
from colpo.device.records.operators import Operators
from colpo.device.records.recovery_code import Code
from support.cards import RELEASED, TELLTALES, Card, contents, why_not

OLD_PIN, PIN, CODE = "2468", "8305917246", Code.draw()
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.utime"}
ORIGINAL = {
    name: (RELEASED / "data" / name).read_bytes()
    for path in in_the_clear(RELEASED / "data")
    if path.is_file() and (name := path.relative_to(RELEASED / "data").as_posix())
}


def sign_in(data):
    """As the supervisor would, whatever she finds."""
    if (operators := Operators(data)).wants_set_up:
        assert operators.verify("AB", OLD_PIN)
        operators.set_up("AB", PIN, CODE)
    else:
        assert operators.verify("AB", PIN)
    convert(data, operators.code)


def check(card):
    """Returns how the cut left it."""
    found = state(card.data)
    sign_in(card.data)
    assert state(card.data) is State.OPEN and not in_the_clear(card.data)
    kept = contents(private(card.data))
    assert kept == ORIGINAL | {"whole": b"", "recovery-code": str(CODE).encode()}
    card.trim()
    raw = card.raw()
    assert not any(sign in raw for sign in TELLTALES)
    return found


def commit_journal(card):
    with (card.root / "filler").open("ab") as file:
        os.utime(file.fileno())
        os.fsync(file.fileno())


class Steps:
    """Calls `act` before each change to a folder, and before and after each sync."""

    def __init__(self):
        self.act = None
        sys.addaudithook(lambda event, _: event in CHANGES and self._step())

    def _step(self):
        if act := self.act:
            self.act = None
            act()
            self.act = act

    def run(self, folder, at_step):
        numbers, fsync = count(), os.fsync

        def syncing(descriptor):
            self._step()
            fsync(descriptor)
            self._step()

        with closing(Card(folder, 12).with_released_records()) as card:
            card.fill(leaving=1_200_000)
            self.act = lambda: at_step(card, next(numbers))
            try:
                with patch("os.fsync", syncing):
                    sign_in(card.data)
            finally:
                self.act = None
        return next(numbers)


def main(cuts):
    if reason := why_not():
        sys.exit(reason)
    wraps.MEMORY_KIB, Operators.check_new_pin = 64, lambda *_: None  # slow, and they write nothing
    steps, found, rng = Steps(), Counter(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total = steps.run(folder / "counting", lambda card, number: None)
        for way, flush in enumerate((lambda card: None, commit_journal, Card.sync)):
            chosen = rng.sample(range(total), min(-(-cuts // 3) or total, total))

            def cut(card, number, flush=flush, chosen=chosen):
                if number in chosen:
                    flush(card)
                    with closing(card.cut(folder / "cut")) as copy:
                        found[check(copy).value] += 1
                    shutil.rmtree(folder / "cut")

            steps.run(folder / str(way), cut)
    print(f"Nothing lost in {found.total()} cuts, of {total} steps. They left {dict(found)}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
