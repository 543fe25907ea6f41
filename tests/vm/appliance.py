"""The installed device in a virtual machine, with real DRM, evdev, V4L2, GPIO, udev and systemd.

Run it with scripts/test-appliance.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from machine import Machine, until
from nurse import NAME, PICTURES, PIN, SETTLE_S, Nurse
from PIL import Image

PYTHON = "/opt/colpo/current/bin/python"
REVISION = "SELECT CAST(record AS TEXT) FROM revisions WHERE number = ?"
BARCODE = "KE-0071"
CUTS = 20


def service(vm, key):
    return vm.shell(f"systemctl show --value -p {key} colpo")


def wait_status(vm, status):
    assert service(vm, "ActiveState") != "inactive" or service(vm, "Job")
    vm.shell("systemctl start colpo")  # waits for that job, and leaves it the processor
    until(lambda: service(vm, "StatusText") == status, 180, f"the status {status!r}")
    assert service(vm, "ActiveState") == "active"


def back_to_work(vm, nurse):
    wait_status(vm, "ready")
    if not vm.has_reader:
        vm.plug_reader()
    nurse.sign_in()


def finish_exam(nurse):
    while nurse.latest()[1]["step"] != "closed":
        nurse.take_step()


def write_settings(vm, more=""):
    vm.shell(f"echo '{more}' | cat /opt/test/colpo.toml - >/etc/colpo/colpo.toml && sync")


def installer(vm, _nurse):
    """The installer under real systemd, on a bare machine. Otherwise it has run in a chroot."""
    vm.fit_disks("bare.img")
    vm.boot()
    vm.shell("mount -t 9p -o trans=virtio,msize=512000 share /mnt")
    print(vm.shell("/mnt/colpo/systemd/install --offline /mnt/packages"))
    write_settings(vm)
    vm.cut_power()


def first_boot(vm, nurse):
    """With no touch screen and no reader: both come once the service is up."""
    vm.boot()
    wait_status(vm, "ready")
    print("Ready at", int(service(vm, "ActiveEnterTimestampMonotonic")) // 10**6, "s after boot.")
    assert vm.shell("readlink -f /sys/class/drm/card0").endswith("vgem/drm/card0")
    assert vm.shell("cat /sys/class/drm/card1-*/status") == "connected"
    seen = vm.call("look")
    assert seen["size"] == [1280, 720]
    nurse.check_picture("1-ready")
    print(f"Qt {seen['qt']} draws on card1, turned to landscape.")
    vm.plug_reader()
    nurse.press("Add the first supervisor")
    for text in (NAME, PIN, PIN):
        nurse.scan(text)
    nurse.sign_in()
    nurse.key("New exam")
    vm.freeze("enrolled")
    vm.boot(thaw="enrolled")


def type_by_touch(vm, nurse, name):
    """Near each corner of a key in turn, with a second finger straying onto another."""
    vm.call("plug_touch_screen")
    vm.wait_for_input("Test touch screen")
    assert vm.shell("ls /sys/bus/hid/drivers/hid-multitouch | grep -c 1209") == "1"
    nurse.touch("New exam")
    for place, digit in enumerate("1506"):
        across, down = (0.06 + 0.88 * side for side in divmod(place, 2))
        nurse.touch(digit, across=across, down=down, stray="3")
    assert "1506" in vm.call("look")["words"]
    nurse.check_picture(name)
    vm.call("unplug_touch_screen")


def inputs(vm, nurse):
    process = service(vm, "MainPID")
    for _ in range(2):
        type_by_touch(vm, nurse, "2-touched")
        nurse.press("Back")
    vm.unplug_reader()
    vm.plug_reader()
    nurse.scan(BARCODE)
    until(lambda: nurse.latest()[1].get("patient") == BARCODE, 30, "the barcode")
    assert service(vm, "MainPID") == process
    print("A touch screen and a reader worked when plugged in late, and again when replugged.")


def whole_exam(vm, nurse):
    while nurse.take_step(lambda name: vm.screenshot(f"3-{name}"))[1]["step"] != "closed":
        pass
    (exam,) = json.loads(vm.shell("colpo records list --data /var/lib/colpo --json"))
    assert (exam["status"], exam["simulated"]) == ("completed", False)
    assert exam["outcome"] == "not_assessed"
    print("An exam, with the lines going white, green, off.")


def sticks(vm, nurse):
    finish_exam(nurse)
    for kind in ("vfat", "exfat"):
        image = vm.work / f"{kind}.img"
        image.write_bytes(bytes(80_000_000))
        subprocess.run([f"mkfs.{kind}", image], check=True, capture_output=True)
        vm.monitor(f"drive_add 0 if=none,id={kind},format=raw,file={image}")
        vm.monitor(f"device_add usb-storage,drive={kind},id=stick")
        until(lambda: "/media/colpo/" in vm.shell("mount"), 60, "the stick to be mounted")
        nurse.press("Supervisor")
        nurse.scan(PIN)
        nurse.press("Export everything again")
        nurse.key("Back")
        vm.shell("ls /media/colpo/*/colpo/*/hashes.json")
        vm.screenshot(f"4-export-{kind}")
        vm.monitor("device_del stick")
        until(lambda: "/media/colpo/" not in vm.shell("mount"), 60, "the stick to go")
        nurse.press("Back", "Back")
    print("FAT32 and exFAT sticks were mounted on insertion, and exported to.")


def camera_unplugged(vm, _nurse):
    # vivid comes back when its last user lets go, so something has to hold on to it.
    vm.shell(
        "systemd-run -u holder sh -c 'sleep 600 </dev/video0'; sleep 2; v4l2-ctl -c disconnect=1"
    )
    until(lambda: "camera" in service(vm, "StatusText"), 10, "the fault")
    vm.screenshot("5-camera-unplugged")
    vm.shell("systemctl stop holder")
    wait_status(vm, "ready")
    vm.screenshot("5-camera-back")
    print("The camera was missed, and found again.")


def frozen(vm, nurse):
    while nurse.take_step()[1]["step"] != "before_acid":
        pass
    until(lambda: vm.call("light_history")[-1] == "white", 10, "live view")
    process = service(vm, "MainPID")
    vm.shell(f"kill -STOP {process}")
    until(lambda: service(vm, "MainPID") not in (process, "0"), 90, "the watchdog")
    assert vm.call("light_history")[:2] == ["white", "off"]
    wait_status(vm, "ready")
    assert "Watchdog timeout" in vm.shell("journalctl -u colpo")
    assert vm.call("light_history")[-1] == "off"
    vm.screenshot("6-restarted")
    print("The watchdog restarted a frozen process, with the ring off.")
    nurse.sign_in()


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
    with vm.records() as data:
        verify = ["colpo", "records", "verify", "--data", data]
        subprocess.run(verify, check=True, stdout=subprocess.DEVNULL)
        with closing(sqlite3.connect(data / "records.sqlite")) as database:
            assert json.loads(database.execute(REVISION, [number]).fetchone()[0]) == exam
    print("Nothing was lost to a power cut at", exam["step"])


def power_cuts(vm, nurse):
    """Four cuts from each of several moments of an exam. After the last, a real boot."""
    rng = random.Random(0)
    while nurse.latest()[1]["step"] != "before_acid":
        nurse.take_step()
    for cut in range(CUTS):
        if cut % 4 == 0:
            if cut:
                vm.boot(thaw="moment")
                nurse.take_step()
            vm.freeze("moment")
        vm.boot(thaw="moment")
        cut_while_saving(vm, nurse, rng)
    vm.boot()
    back_to_work(vm, nurse)
    vm.screenshot("7-after-cuts")
    finish_exam(nurse)
    print(f"After {CUTS} power cuts, the exam went on to its end.")


def contract(vm, _nurse):
    vm.shell("systemctl stop colpo")
    vm.call("dock", True)
    vm.shell("v4l2-ctl -c contrast=64")  # or the card is burnt out, and never counts as settled
    print(vm.shell(f"sudo -u colpo {PYTHON} /opt/test/camera_contract.py"))
    vm.shell("v4l2-ctl -c contrast=128")
    vm.call("dock", False)


def doctor(vm, _nurse):
    """From a home folder, which the service's user can neither read nor write."""
    vm.shell("systemctl stop colpo")
    print(vm.shell("cd /root && sudo -u colpo colpo doctor --report /tmp/report.txt"))
    (vm.work / "report.txt").write_text(report := vm.shell("cat /tmp/report.txt"))
    assert "/dev/dri/card1, 1280×720, turned 90°" in report
    assert "QEMU USB Keyboard" in report
    assert BARCODE not in report


def framebuffer(vm, _nurse):
    vm.shell("systemctl stop colpo")
    paint = """import numpy, pathlib, time
from colpo.hw.panel import open_panel
panel = open_panel(pathlib.Path("/dev/fb0"))
pixels = numpy.zeros((*panel.size[::-1], 4), numpy.uint8)
pixels[600:, 300:] = 10, 20, 200, 0
panel.show(pixels)
time.sleep(1)"""
    vm.shell(f"sudo -u colpo {PYTHON} -c '{paint}'")
    shown = Image.open(vm.screenshot("8-framebuffer")).convert("RGB")
    corner = [shown.getpixel(place) for place in ((300, 600), (299, 600), (300, 599))]
    assert corner == [(200, 20, 10), (0, 0, 0), (0, 0, 0)], corner
    print("It draws on a framebuffer device too.")


def display_held(vm, nurse):
    """A display that is there, but cannot be had."""
    vm.shell("systemctl stop colpo")
    vm.shell("systemd-run -u holder sh -c 'sleep 900 <>/dev/dri/card1'")
    write_settings(vm, "[display]\nrotation = 270")
    vm.shell("systemctl start colpo")
    wait_status(vm, "faults: display")
    process = service(vm, "MainPID")
    time.sleep(20)
    assert (service(vm, "MainPID"), service(vm, "NRestarts")) == (process, "0")
    assert "another program holds /dev/dri/card1" in vm.shell("journalctl -u colpo")
    vm.shell("systemctl stop holder")
    until(lambda: service(vm, "MainPID") not in (process, "0"), 90, "a restart onto the display")
    nurse.rotation = 270
    back_to_work(vm, nurse)
    finish_exam(nurse)
    type_by_touch(vm, nurse, "8-turned-by-setting")
    nurse.press("Back")
    print("It stayed up while the display was held, took it when it was free, and turned by 270°.")


def switch_off(vm, nurse):
    finish_exam(nurse)
    nurse.press("Switch off")
    nurse.focus("Yes")
    time.sleep(SETTLE_S)
    with suppress(json.JSONDecodeError):  # it may be off before the agent can answer
        vm.call("press", "press")
    assert vm.process.wait(120) == 0
    print("It switched off from the screen.")


STAGES = [
    inputs,
    whole_exam,
    sticks,
    camera_unplugged,
    frozen,
    power_cuts,
    contract,
    doctor,
    framebuffer,
    display_held,
    switch_off,
]


def run(stage, vm, nurse):
    started = time.monotonic()
    try:
        stage(vm, nurse)
    except Exception:
        if vm.process.poll() is None:
            vm.screenshot("failure")
            print(vm.shell("journalctl -n 20 -u colpo", check=False))
            vm.freeze("failed")
        raise
    print(f"PASSED {stage.__name__} in {time.monotonic() - started:.0f} s")


def main():
    names = [stage.__name__ for stage in STAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--stages", nargs="+", choices=names, default=names)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--installer", action="store_true", help=installer.__doc__)
    start.add_argument("--thaw", choices=["enrolled", "failed"], help="go on from the last run")
    options = parser.parse_args()
    vm = Machine(options.work.resolve())
    nurse = Nurse(vm)
    (vm.work / "screenshots").mkdir(exist_ok=True)
    try:
        if options.thaw:
            vm.boot(thaw=options.thaw)
        else:
            run(installer, vm, nurse) if options.installer else vm.fit_disks("installed.img")
            run(first_boot, vm, nurse)
        for stage in STAGES:
            if stage.__name__ in options.stages:
                run(stage, vm, nurse)
    finally:
        vm.cut_power()
    print(f"All passed. The screenshots are in {vm.work / 'screenshots'}.")


if __name__ == "__main__":
    main()
