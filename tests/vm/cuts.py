"""Power cuts during an exam."""

import json
import random
import time
from contextlib import closing

import msgspec
from card import opened
from nurse import PICTURES, SETTLE_S
from service import is_locked, wake

from colpo.device.records.recovery import read_records
from colpo.device.records.verify import verify

CUTS = 20


def cut_while_saving(vm, nurse, rng):
    """Returns after checking that the last step that the screen had left behind is on the disk."""
    number, exam = nurse.take_step()
    if exam["step"] in PICTURES:
        nurse.key("Capture")
        time.sleep(SETTLE_S)
        vm.call("press", "pedal")
        time.sleep(rng.uniform(0, 2.5))
    else:
        nurse.focus(nurse.obvious_key())
        time.sleep(SETTLE_S)
        vm.call("press", "press")
        time.sleep(rng.choice([0, rng.uniform(0, 0.3)]))
    vm.cut_power()
    with opened(vm) as data:
        assert not (problems := verify(data)), problems
        with closing(read_records(data)) as records:
            saved = {revision.number: revision.record for revision in records.revisions(exam["id"])}
    assert json.loads(msgspec.json.encode(saved[number])) == exam
    print("Nothing was lost to a power cut at", exam["step"])


def power_cuts(vm, nurse):
    """Four cuts from each of several moments of an exam. After the last, a real boot."""
    rng = random.Random(0)
    vm.boot(thaw="enrolled")
    nurse.reach("before_acid")
    for cut in range(CUTS):
        if cut % 4 == 0:
            if cut:
                vm.boot(thaw="moment")
                nurse.take_step()
            vm.freeze("moment")
        vm.boot(thaw="moment")
        cut_while_saving(vm, nurse, rng)
    vm.boot()
    wake(vm)
    assert is_locked(vm)
    nurse.sign_in()
    vm.screenshot("7-after-cuts")
    nurse.reach("closed")
    print(f"After {CUTS} power cuts, the exam went on to its end.")
