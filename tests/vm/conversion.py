"""Power cuts while a released device's records are being encrypted."""

import hashlib
import random
import sqlite3
from contextlib import closing

from card import DATABASE_ROW, JPEG, RELEASED, features_after_a_cut, found_on_card, opened
from machine import until
from nurse import NAME
from service import DATA, is_locked, wake
from upgrades import fit_released_card, leave_free

from colpo.device.records.folders import private
from colpo.device.records.verify import verify

OLD_PIN, MARKS = "2468", (DATABASE_ROW, JPEG)
# By the bytes that are free. The last is less than the database.
CUTS = {1_000_000_000: 8, 5_000_000: 6, 1_200_000: 6}
GROW = """import sqlite3
with sqlite3.connect("records.sqlite") as database:
    at, kind = database.execute("SELECT at, kind FROM health").fetchone()
    notes = [(at, kind, "x" * 999)] * 2000
    database.executemany("INSERT INTO health VALUES (NULL, ?, 0, ?, ?)", notes)
"""


def contents(folder):
    with closing(sqlite3.connect(f"file:{folder}/records.sqlite?immutable=1", uri=True)) as rows:
        revisions = rows.execute("SELECT * FROM revisions ORDER BY number").fetchall()
    files = (path for path in folder.glob("exams/**/*") if path.is_file())
    digests = {p.relative_to(folder): hashlib.sha256(p.read_bytes()).digest() for p in files}
    return revisions, digests


def begin(vm, nurse):
    """Freezes it as `converting`, once the key is wrapped and before any record has moved."""
    vm.boot(thaw="enrolled")
    fit_released_card(vm)
    vm.shell(f"cd {DATA} && sudo -u colpo python3 -c '{GROW}'")
    found = found_on_card(vm, MARKS, disks=["data"])
    assert len(found) == len(MARKS)
    print("The released card shows", dict(found))
    vm.shell(f"cd {DATA} && exec 3>orphan && rm orphan && sync")  # journals the old superblock
    vm.shell(f"python3 /opt/test/systemd/encryption.py {DATA}")
    assert " encrypt " in features_after_a_cut(vm)
    vm.shell(f"sudo -u colpo colpo records encrypt --data {DATA}")
    vm.shell("systemctl restart colpo-trim.path && systemctl start colpo")
    wake(vm)
    nurse.press(NAME)
    nurse.scan(OLD_PIN)
    nurse.press("Encrypt now")
    nurse.choose_pin()
    *groups, last = nurse.write_code_down("conversion-code")
    nurse.type_code(groups)
    vm.shell("systemctl service-watchdogs no")  # or holding it would count as a hang
    vm.scan(last)
    vm.call("hold_once_wrapped")
    vm.freeze("converting")


def go_on(vm, free):
    vm.boot(thaw="converting")
    leave_free(vm, free)
    before = vm.writes()
    vm.call("let_go")
    return before


def check(vm):
    """Returns where the cut fell."""
    with vm.records() as data:
        begun, clear = (data / "vault").exists(), len(list(data.glob("exams/*/*/*")))
        if not begun:
            assert not verify(data) and contents(data) == contents(RELEASED)
            return "before the vault was made"
    with opened(vm, "conversion-code") as data:
        assert not (problems := verify(data)), problems
        assert contents(private(data)) == contents(RELEASED)
        assert not (data / "exams").exists() and not (data / "records.sqlite").exists()
    return f"with {clear} of the exams' files still in the clear"


def conversion_cuts(vm, nurse):
    """The cuts are spread over the disk's writes. After the last, a real boot finishes the work."""
    rng = random.Random(0)
    begin(vm, nurse)
    for free, cuts in CUTS.items():
        before = go_on(vm, free)
        vm.shell(f"timeout 120 sh -c 'until test -e {DATA}/vault/whole; do sleep 0.2; done'")
        writes = vm.writes() - before
        for cut in range(cuts):
            cut_after(vm, free, share := writes * (cut + rng.random()) / cuts)
            print(f"{free} bytes free, write {share:.0f} of {writes}: nothing lost,", check(vm))
    cut_after(vm, free, writes / 2)
    vm.boot()
    wake(vm, "faults: storage")  # it has no room for an exam
    assert is_locked(vm)
    nurse.press("Carry on")
    nurse.sign_in()
    assert nurse.latest()[1]["patient"] == "014"
    until(lambda: "Finished" in vm.shell("journalctl -b -u colpo-trim"), 120, "the trim")
    vm.cut_power()
    check(vm)
    assert not (found := found_on_card(vm, MARKS, disks=["data"])), found
    print("Signing in finished a conversion that was cut, and the card then showed nothing.")


def cut_after(vm, free, writes):
    before = go_on(vm, free)
    until(lambda: vm.writes() - before >= writes, 120, "the writes", every_s=0.01)
    vm.cut_power()
