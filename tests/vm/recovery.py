"""Each way back into locked records. They go on from `ten_exams`."""

import subprocess

from card import KEYS
from nurse import COLLEAGUE, COLLEAGUES_PIN, NAME, PIN
from secrecy import EXAMS, NUMBER, completed
from service import is_locked, wake

NEW_PIN = "5082746193"


def finds_the_records(nurse):
    nurse.key("New exam")
    assert nurse.latest()[1]["patient"] == f"{NUMBER}{EXAMS}"


def recover(vm, nurse):
    assert is_locked(vm)
    nurse.press("Use the recovery code")
    nurse.type_code((vm.work / "code").read_text().split())
    nurse.press(NAME)
    nurse.choose_pin(NEW_PIN)
    nurse.come_in()
    finds_the_records(nurse)


def by_recovery_code(vm, nurse):
    vm.boot(thaw="locked")
    nurse.press(NAME, "Forgot the PIN")
    recover(vm, nurse)
    print("With the PIN forgotten, the recovery code opened the records.")


def by_another_operator(vm, nurse):
    vm.boot(thaw="locked")
    nurse.sign_in(COLLEAGUE, COLLEAGUES_PIN)
    finds_the_records(nurse)
    print("A nurse's own PIN opened the records.")


def on_another_board(vm, nurse):
    vm.boot(thaw="locked")
    vm.shell("sed -i s/first/other/ /opt/test/board-secret && systemctl restart colpo")
    wake(vm)
    vm.screenshot("9-another-board")
    if nurse.offers(NAME):
        nurse.press(NAME)
        nurse.scan(PIN)
        nurse.wait_for_keys()
        nurse.press("Back")
    recover(vm, nurse)
    print("On another board the PIN opened nothing, and the recovery code did.")


def by_the_programmes_key(vm, _nurse):
    vm.boot(thaw="locked")
    vm.cut_power()
    key = "--key", KEYS / "programme.key"
    with vm.records() as data:
        said = subprocess.check_output(["colpo", "qa", "recovery-code", data, *key], text=True)
        assert (vm.work / "code").read_text() in said
        subprocess.run(["colpo", "records", "unlock", "--data", data, *key], check=True)
        subprocess.run(["colpo", "records", "verify", "--data", data], check=True)
        assert len(completed(data)) == EXAMS
    print("In another machine, the programme's key gave the code, and opened the card.")
