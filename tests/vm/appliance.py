"""The installed device in a virtual machine, with real V4L2, GPIO, udev and systemd.

Run it with scripts/test-appliance.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from machine import AGENT_UNIT, Machine, until

HERE = Path(__file__).parent
SETTINGS = """
[protocol]
ask = ["age"]
swede = "off"
window_s = [0, 600]
pairs_at_s = [0]
burst = 2
[camera]
driver = "v4l2"
width = 640
height = 480
[pins]
driver = "gpiod"
chip = "header"
"""
LATEST = "SELECT number, CAST(record AS TEXT) FROM revisions ORDER BY number DESC LIMIT 1"
REVISION = """import sqlite3, sys
query = "SELECT CAST(record AS TEXT) FROM revisions WHERE number = " + sys.argv[1]
print(*sqlite3.connect("/var/lib/colpo/records.sqlite").execute(query).fetchone())"""
LAST_KEY = ("previous", "press")


def lay_out(work):
    root, source = work / "root", work / "share/colpo"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(HERE.parents[1], source, ignore=shutil.ignore_patterns(".*", "build", "__py*"))
    shutil.copy(HERE / "agent.py", root)
    (root / "etc/systemd/system/agent.service").write_text(AGENT_UNIT)
    subprocess.run(["chroot", root, "systemctl", "-q", "enable", "agent"], check=True)
    (work / "screenshots").mkdir(exist_ok=True)
    (work / "root.img").unlink(missing_ok=True)
    subprocess.run(["mke2fs", "-qt", "ext4", "-d", root, work / "root.img", "8G"], check=True)


def service(vm, key):
    return vm.shell(f"systemctl show --value -p {key} colpo")


def wait_ready(vm):
    until(lambda: service(vm, "StatusText") == "ready", 600, "the self-test to pass")
    assert service(vm, "ActiveState") == "active"


def install(vm):
    vm.shell("mount -t 9p -o trans=virtio,msize=512000 share /mnt")
    return vm.shell("/mnt/colpo/systemd/install --offline /mnt/packages")


def use(vm, *actions):
    """Each action is digits to type, or buttons to press. Like a person, it watches the screen."""
    for action in actions:
        for move in [action] if isinstance(action, str) else action:
            before, patience = vm.picture(), time.monotonic() + 4
            vm.type(move) if move.isdigit() else vm.call("press", move)
            with suppress(AssertionError):
                until(lambda before=before: vm.picture() != before, 3, "a change")
            while move not in ("next", "previous") and (now := vm.picture()) != before:
                before = now
                time.sleep(0.7)
                if time.monotonic() > patience:  # a timer never stands still
                    break


def sign_in(vm):
    use(vm, ("next", "press"), "1234", LAST_KEY)


def latest(vm):
    rows = vm.call("query", LATEST)
    return (rows[0][0], json.loads(rows[0][1])) if rows else (0, {"step": "closed"})


def take_step(vm, watch=lambda name: None):
    """One step of an exam, by buttons and barcode. Returns the revision that it saved."""
    before, exam = latest(vm)
    step = exam["step"]
    time.sleep(1)
    watch(step)
    if step in ("before_acid", "acid", "iodine"):
        vm.call("light_history")
        use(vm, ("pedal",))
        until(lambda: len(latest(vm)[1]["shots"]) > len(exam["shots"]), 60, "a picture")
        time.sleep(2)
        lights = vm.call("light_history")
        assert lights[-3:] == ["white", "green", "off"] or step == "iodine", lights
        watch(f"{step}-review")
        use(vm, ("next", "press"))  # a test pattern is a poor picture, so Retake is first
    elif step in ("closed", "age"):
        use(vm, "38")
    elif step in ("apply_acid", "result", "summary"):
        until(
            lambda: all(s["result"] or s["reagent"] != "acid" for s in latest(vm)[1]["shots"]),
            60,
            "results",
        )
        use(vm, ("press",))
    else:
        use(vm, LAST_KEY if step == "apply_iodine" else ("next", "press"))
    until(lambda: latest(vm)[1]["step"] != step, 30, f"the step after {step}")
    assert latest(vm)[0] > before
    return latest(vm)


def installing(vm):
    vm.boot()
    print(install(vm))
    vm.shell(f"cat >/etc/colpo/colpo.toml <<'END'{SETTINGS}END\nsync")
    vm.cut_power()


def first_boot(vm):
    vm.boot()
    wait_ready(vm)
    vm.screenshot("1-ready")
    print("Ready at", int(service(vm, "ActiveEnterTimestampMonotonic")) // 10**6, "s after boot.")
    use(vm, ("next", "press"), "1", "1234", "1234")


def whole_exam(vm):
    sign_in(vm)
    while take_step(vm, lambda name: vm.screenshot(f"2-{name}"))[1]["step"] != "closed":
        pass
    (exam,) = json.loads(vm.shell("colpo records list --data /var/lib/colpo --json"))
    assert (exam["status"], exam["simulated"]) == ("completed", False)
    assert exam["outcome"] == "not_assessed"
    print("An exam, with the lines going white, green, off. Memory:", service(vm, "MemoryPeak"))


def sticks(vm):
    for kind in ("vfat", "exfat"):
        image = vm.work / f"{kind}.img"
        image.write_bytes(bytes(80_000_000))
        subprocess.run([f"mkfs.{kind}", image], check=True, capture_output=True)
        vm.monitor(f"drive_add 0 if=none,id={kind},format=raw,file={image}")
        vm.monitor(f"device_add usb-storage,drive={kind},id=stick")
        until(lambda: "/media/colpo/" in vm.shell("mount"), 60, "the stick to be mounted")
        use(vm, ("next", "next", "next", "press"), "1234", ("next", "press"))
        until(
            lambda: vm.shell("ls /media/colpo/*/colpo/*/hashes.json 2>/dev/null", False),
            60,
            "the export",
        )
        vm.screenshot(f"3-export-{kind}")
        vm.monitor("device_del stick")
        until(lambda: "/media/colpo/" not in vm.shell("mount"), 60, "the stick to go")
        use(vm, ("next", "press"), LAST_KEY)
    print("FAT32 and exFAT sticks were mounted on insertion, and exported to.")


def camera_unplugged(vm):
    # vivid comes back when its last user lets go, so something has to hold on to it.
    vm.shell(
        "systemd-run -u holder sh -c 'sleep 600 </dev/video0'; sleep 2; v4l2-ctl -c disconnect=1"
    )
    until(lambda: "camera" in service(vm, "StatusText"), 10, "the fault")
    vm.screenshot("4-camera-unplugged")
    vm.shell("systemctl stop holder")
    wait_ready(vm)
    vm.screenshot("4-camera-back")
    print("The camera was missed, and found again.")


def frozen(vm):
    while take_step(vm)[1]["step"] != "before_acid":
        pass
    until(lambda: vm.call("light_history")[-1] == "white", 10, "live view")
    process = service(vm, "MainPID")
    vm.shell(f"kill -STOP {process}")
    until(lambda: service(vm, "MainPID") not in (process, "0"), 90, "the watchdog")
    assert vm.call("light_history")[:2] == ["white", "off"]
    wait_ready(vm)
    assert "Watchdog timeout" in vm.shell("journalctl -u colpo")
    assert vm.call("light_history")[-1] == "off"
    vm.screenshot("5-restarted")
    print("The watchdog restarted a frozen process, with the ring off.")


def cut_while_saving(vm, rng):
    """Returns after checking that the last step that the screen had left behind is on the disk."""
    number, exam = take_step(vm)
    if exam["step"] in ("before_acid", "acid", "iodine"):
        vm.call("press", "pedal")
        time.sleep(rng.uniform(0, 2.5))
    else:
        use(vm, ("next",))
        vm.call("press", "press")
        time.sleep(rng.choice([0, rng.uniform(0, 0.3)]))
    vm.cut_power()
    vm.on_disk(["/usr/local/bin/colpo", "records", "verify", "--data", "/var/lib/colpo"])
    assert json.loads(vm.on_disk(["/usr/bin/python3", "-c", REVISION, str(number)])) == exam
    print("Nothing was lost to a power cut at", exam["step"])


def power_cuts(vm, cuts):
    """Four cuts from each of several moments of an exam. After the last, a real boot."""
    rng = random.Random(0)
    for cut in range(cuts):
        if cut % 4 == 0:
            if cut:
                vm.boot(thaw=True)
                take_step(vm)
            vm.freeze()
        vm.boot(thaw=True)
        cut_while_saving(vm, rng)
    vm.boot()
    wait_ready(vm)
    sign_in(vm)
    vm.screenshot("6-after-cuts")
    take_step(vm)
    print(f"After {cuts} power cuts, the exam went on.")


def switch_off(vm):
    while latest(vm)[1]["step"] != "closed":
        take_step(vm)
    time.sleep(2)
    use(vm, LAST_KEY, LAST_KEY)
    assert vm.process.wait(120) == 0
    print("It switched off from the screen.")


def main(work, cuts):
    lay_out(work)
    vm = Machine(work)
    try:
        for scene in (installing, first_boot, whole_exam, sticks, camera_unplugged, frozen):
            scene(vm)
        sign_in(vm)
        power_cuts(vm, cuts)
        switch_off(vm)
    except AssertionError:
        vm.screenshot("failure")
        print(vm.shell("journalctl -n 40 -u colpo", check=False))
        raise
    finally:
        vm.cut_power()
    print(f"All passed. The screenshots are in {work / 'screenshots'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 20)
