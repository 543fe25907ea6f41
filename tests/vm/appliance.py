"""The installed device in a virtual machine, with real DRM, evdev, V4L2, GPIO, udev and systemd.

Run it with scripts/test-appliance.
"""

import argparse
import time
from pathlib import Path

import conversion
import cuts
import parts
import recovery
import secrecy
import upgrades
from machine import Machine
from nurse import Nurse
from service import DATA, service, wait_status, write_settings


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
    vm.shell(f"install -o colpo /opt/test/data/programme.toml {DATA}")
    nurse.set_up()
    vm.shell(f"test -e {DATA}/vault/whole")
    vm.freeze("enrolled")
    vm.boot(thaw="enrolled")


STAGES = [  # those after `switch_off` each start a machine of their own
    parts.inputs,
    parts.whole_exam,
    parts.sticks,
    parts.camera_unplugged,
    parts.frozen,
    parts.contract,
    parts.doctor,
    parts.framebuffer,
    parts.display_held,
    parts.switch_off,
    secrecy.ten_exams,
    recovery.by_recovery_code,
    recovery.by_another_operator,
    recovery.on_another_board,
    recovery.by_the_programmes_key,
    cuts.power_cuts,
    conversion.conversion_cuts,
    upgrades.upgrade_released,
    upgrades.upgrade_encrypted,
    secrecy.without_aes,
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
    start.add_argument(
        "--thaw", choices=["enrolled", "locked", "failed"], help="go on from the last run"
    )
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
