"""What a thief finds on the card."""

import json
import subprocess

from card import DATABASE_ROW, JPEG, found_on_card, opened
from machine import WITHOUT_AES, until
from nurse import COLLEAGUE, COLLEAGUES_PIN, PIN
from service import DATA, PYTHON, back_to_work, is_locked, service, wake

NUMBER, HER_NAME = "KE-7319-", "WANJIRU"
MARKS = NUMBER.encode(), HER_NAME.encode(), DATABASE_ROW.encode(), JPEG
EXAMS, ON_THE_SCREEN = 10, 2
PATIENTS = [f"{NUMBER}{number:02}" for number in range(1, EXAMS + 1)]
CRASH_REPORTER = "echo '|/usr/bin/dd of=/var/tmp/core' >/proc/sys/kernel/core_pattern"


def on_the_screen(vm, nurse):
    vm.boot(thaw="enrolled")
    nurse.press("Supervisor")
    nurse.scan(PIN[:4])
    nurse.press("Operators", "Add a nurse, or reset a PIN")
    nurse.scan(COLLEAGUE)
    nurse.choose_pin(COLLEAGUES_PIN)
    nurse.wait_for_keys()
    nurse.press("Back", "Back")
    for patient in PATIENTS[:ON_THE_SCREEN]:
        nurse.register(patient, HER_NAME)
        nurse.reach("closed")


def ten_exams(vm, nurse):
    """Then a crash, a power cut and a start, which it leaves frozen as `locked`."""
    on_the_screen(vm, nurse)
    inside = f"nsenter -m -t {service(vm, 'MainPID')}"
    assert vm.shell(f"{inside} stat -fc %T /run/colpo/tmp") == "tmpfs"
    assert vm.shell(f"{inside} touch /tmp/a /var/tmp/a", check=False).count("Read-only") == 2
    vm.shell(f"{CRASH_REPORTER}; systemctl kill -s SEGV colpo")
    until(lambda: "SEGV" in vm.shell("journalctl -u colpo"), 60, "the crash")
    vm.shell("systemctl stop colpo; test ! -e /var/tmp/core")
    words = " ".join([PIN, HER_NAME, *PATIENTS[ON_THE_SCREEN:]])
    scripted = f"NUMBA_CACHE_DIR=/var/cache/colpo/kernels {PYTHON} /opt/test/exams.py"
    vm.shell(f"echo {words} | runuser -u colpo -- env {scripted}")  # the journal keeps arguments
    journal = vm.shell("journalctl --sync; sync; journalctl --all")  # its files are compressed
    assert NUMBER not in journal and HER_NAME not in journal
    vm.cut_power()
    assert not (found := found_on_card(vm, MARKS)), found
    with opened(vm) as data:
        assert sorted(completed(data)) == PATIENTS
        within = b"".join(path.read_bytes() for path in data.glob("vault/**/*") if path.is_file())
    assert all(mark in within for mark in MARKS)
    print("Neither disk has what the key shows:", {mark: within.count(mark) for mark in MARKS})
    vm.boot()
    wake(vm)
    assert is_locked(vm)
    vm.screenshot("9-locked")
    vm.freeze("locked")
    vm.boot(thaw="locked")
    nurse.sign_in()
    assert nurse.latest()[1]["patient"] == PATIENTS[-1]
    print("It started locked, tested itself, and opened to her PIN.")


def without_aes(vm, nurse):
    vm.fit_disks("installed.img")
    vm.boot(cpu=WITHOUT_AES)
    wake(vm)
    nurse.set_up("without-aes")
    nurse.register(NUMBER + "11", HER_NAME)
    nurse.reach("apply_acid")
    assert "adiantum(xchacha12,aes)" in vm.shell("cat /proc/crypto")
    vm.shell(f"systemctl stop colpo && umount {DATA} && mount {DATA} && systemctl start colpo")
    assert is_locked(vm)
    assert not (found := found_on_card(vm, MARKS, disks=["data"])), found
    back_to_work(vm, nurse)
    assert nurse.latest()[1]["shots"]
    vm.shell(f"colpo records verify --data {DATA}")
    print("With no AES in the processor, Adiantum hid a picture, and gave it back.")


def completed(data):
    listing = ["colpo", "records", "list", "--json", "--data", data]
    exams = json.loads(subprocess.run(listing, check=True, capture_output=True).stdout)
    return [exam["patient"] for exam in exams if exam["status"] == "completed"]
