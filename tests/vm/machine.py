"""A Debian virtual machine, with a monitor and an agent."""

import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile

PANEL = 720, 1280  # as Touch Display 2
READER = "usb-kbd,id=reader,port=1"
INPUTS = "/proc/bus/input/devices"
WITH_AES, WITHOUT_AES = "Westmere", "Nehalem"  # as a Pi 5, and as a Pi 4


def until(condition, seconds, what, every_s=0.2):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(every_s)
    return value


class Machine:
    def __init__(self, work):
        self.work, self.process, self.has_reader = work, None, False
        self.image = "installed.img"

    def fit_disks(self, image):
        """The records have a small disk of their own, which is quick to copy and to check."""
        self.image = image
        fresh = ["qemu-img", "create", "-qf", "qcow2", "-F", "raw", "-b", image, "root.qcow2"]
        subprocess.run(fresh, cwd=self.work, check=True)
        blank = ["cp", "--sparse=always", "blank.img", "data.img"]
        subprocess.run(blank, cwd=self.work, check=True)

    def boot(self, thaw=None, cpu=WITH_AES):
        """With `thaw`, go on from the moment that was frozen under that name."""
        work, self.has_reader = self.work, bool(thaw)
        self.cut_power()
        if thaw:
            self._copy_disks(work / thaw, work)
        for name in ("agent", "monitor"):
            (work / name).unlink(missing_ok=True)
        options = f"""-accel tcg -cpu {cpu} -m 1G -machine pc,i8042=off,vmport=off
            -display none -nic none -vga none -device qemu-xhci
            -device virtio-gpu-pci,xres={PANEL[0]},yres={PANEL[1]}
            -kernel {work}/kernel -initrd {work}/initrd -serial file:{work}/console.log
            -drive file={work}/root.qcow2,if=virtio
            -drive file={work}/data.img,format=raw,if=virtio,discard=unmap
            -virtfs local,path={work}/share,mount_tag=share,security_model=none,readonly=on
            -monitor unix:{work}/monitor,server,nowait
            -chardev socket,id=agent,path={work}/agent,server=on,wait=on
            -device virtio-serial -device virtserialport,chardev=agent,name=agent"""
        append = ["-append", "root=/dev/vda ro console=ttyS0 quiet mitigations=off"]
        command = ["qemu-system-x86_64", *options.split(), *append]
        command += ["-device", READER, "-incoming", f"exec:cat {work}/{thaw}/ram"] if thaw else []
        self.process = subprocess.Popen(command, stderr=(work / "qemu.log").open("w"))
        self._agent = self._connect("agent")
        self._monitor = self._connect("monitor")
        if thaw:
            until(lambda: "inmigrate" not in self.monitor("info status"), 60, "the thaw")
            self.monitor("cont")
        else:
            assert json.loads(self._agent.readline()) == "up"

    def freeze(self, name):
        """Keep the machine as it is now. Going on from there is far quicker than booting."""
        if not self.has_reader:
            self.plug_reader()
        (self.work / name).mkdir(exist_ok=True)
        self.shell("umount -q /mnt", check=False)
        self.monitor("stop")
        self.monitor("migrate_set_parameter max-bandwidth 10G")
        self.monitor(f'migrate "exec:cat >{self.work / name}/ram"')
        until(lambda: "completed" in self.monitor("info migrate"), 120, "the freeze")
        time.sleep(1)
        self.cut_power()
        self._copy_disks(self.work, self.work / name)

    @contextmanager
    def records(self):
        """The data folder of a machine that is off, once its journal is replayed."""
        (place := self.work / "disk").mkdir(exist_ok=True)
        subprocess.run(["mount", "-o", "loop", self.work / "data.img", place], check=True)
        try:
            yield place
        finally:
            subprocess.run(["umount", place], check=True)

    def cut_power(self):
        """The guest's page cache is lost, as it is when a plug is pulled."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def call(self, *request):
        self._agent.write(json.dumps(request).encode() + b"\n")
        self._agent.flush()
        answer = json.loads(self._agent.readline())
        assert "error" not in answer, f"{request}: {answer['error']}"
        return answer["value"]

    def shell(self, command, check=True):
        status, output = self.call("shell", command)
        assert not (check and status), f"{command}: {output}"
        return output

    def monitor(self, command):
        self._monitor.write(f"{command}\nprint 271828\n".encode())  # marks the end of the answer
        self._monitor.flush()
        return b"".join(takewhile(b"0x425d4\r\n".__ne__, self._monitor)).decode()

    def writes(self):
        """How many the records' disk has taken."""
        return int(re.search(r"virtio1:.*wr_operations=(\d+)", self.monitor("info blockstats"))[1])

    def plug_reader(self):
        self.monitor(f"device_add {READER}")
        self.has_reader = True
        self.wait_for_input("QEMU USB Keyboard")

    def unplug_reader(self):
        self.monitor("device_del reader")
        self.has_reader = False
        until(lambda: "USB Keyboard" not in self.shell(f"cat {INPUTS}"), 30, "the reader to go")

    def wait_for_input(self, name):
        until(lambda: name in self.shell(f"cat {INPUTS}"), 60, name)
        self.shell("udevadm settle; sleep 2")

    def scan(self, text):
        """As a barcode reader does."""
        self.type_in(text)
        self.monitor("sendkey ret 10")

    def type_in(self, text):
        for character in text:
            key = {"-": "minus"}.get(character, character.lower())
            self.monitor(f"sendkey {'shift-' * character.isupper()}{key} 10")
            time.sleep(0.1)  # QEMU's keyboard holds 16 events, and drops the rest

    def screenshot(self, name):
        path = self.work / f"screenshots/{name}.png"
        self.monitor(f"screendump {path} -f png")
        return path

    def _copy_disks(self, source, target):
        disks = source / "root.qcow2", source / "data.img"
        subprocess.run(["cp", "--sparse=always", *disks, target], check=True)

    def _connect(self, name):
        until((self.work / name).exists, 20, "QEMU")
        channel = socket.socket(socket.AF_UNIX)
        channel.connect(str(self.work / name))
        channel.settimeout(1800)
        return channel.makefile("rwb")
