"""Stages for the hardware: inputs, sticks, the camera, the display and the watchdog."""

import json
import subprocess
import time
from contextlib import suppress

from machine import until
from nurse import PIN, SETTLE_S
from PIL import Image
from service import DATA, PYTHON, back_to_work, service, wait_status, write_settings

BARCODE = "KE-7319-00"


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
    (exam,) = json.loads(vm.shell(f"colpo records list --data {DATA} --json"))
    assert (exam["status"], exam["simulated"]) == ("completed", False)
    assert exam["outcome"] == "not_assessed"
    print("An exam, with the lines going white, green, off.")


def sticks(vm, nurse):
    nurse.reach("closed")
    for kind in ("vfat", "exfat"):
        image = vm.work / f"{kind}.img"
        image.write_bytes(bytes(80_000_000))
        subprocess.run([f"mkfs.{kind}", image], check=True, capture_output=True)
        vm.monitor(f"drive_add 0 if=none,id={kind},format=raw,file={image}")
        vm.monitor(f"device_add usb-storage,drive={kind},id=stick")
        until(lambda: "/media/colpo/" in vm.shell("mount"), 60, "the stick to be mounted")
        nurse.press("Supervisor")
        nurse.scan(PIN[:4])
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
    nurse.reach("before_acid")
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
    nurse.reach("closed")
    type_by_touch(vm, nurse, "8-turned-by-setting")
    nurse.press("Back")
    print("It stayed up while the display was held, took it when it was free, and turned by 270°.")


def switch_off(vm, nurse):
    nurse.reach("closed")
    nurse.press("Switch off")
    nurse.focus("Yes")
    time.sleep(SETTLE_S)
    with suppress(json.JSONDecodeError):  # it may be off before the agent can answer
        vm.call("press", "press")
    assert vm.process.wait(120) == 0
    print("It switched off from the screen.")
