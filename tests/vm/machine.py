"""A Debian virtual machine, with a monitor and an agent."""

import json
import socket
import subprocess
import time

AGENT_UNIT = """[Unit]
Before=colpo.service
Requires=dev-virtio\\x2dports-agent.device
After=dev-virtio\\x2dports-agent.device
[Service]
Type=notify
NotifyAccess=all
ExecStart=/usr/bin/python3 /agent.py
[Install]
WantedBy=multi-user.target
"""


def until(condition, seconds, what):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return value


class Machine:
    def __init__(self, work):
        self.work, self.process = work, None

    def boot(self, thaw=False):
        """With `thaw`, go on from the moment of the last `freeze`."""
        if thaw:
            self._copy("frozen.img", "root.img")
        work, boot = self.work, self.work / "root/boot"
        for name in ("agent", "monitor"):
            (work / name).unlink(missing_ok=True)
        options = f"""-accel tcg -cpu Nehalem -m 1G
            -display none -nic none -vga none -device virtio-vga,xres=800,yres=480 -device qemu-xhci
            -kernel {next(boot.glob("vmlinuz-*"))} -initrd {next(boot.glob("initrd.img-*"))}
            -drive file={work}/root.img,format=raw,if=virtio -serial file:{work}/console.log
            -virtfs local,path={work}/share,mount_tag=share,security_model=none,readonly=on
            -monitor unix:{work}/monitor,server,nowait
            -chardev socket,id=agent,path={work}/agent,server=on,wait=on
            -device virtio-serial -device virtserialport,chardev=agent,name=agent"""
        append = ["-append", "root=/dev/vda ro console=ttyS0 quiet mitigations=off"]
        command = ["qemu-system-x86_64", *options.split(), *append]
        command += ["-incoming", f"exec:cat {work}/frozen.ram"] * thaw
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._agent = self._connect("agent")
        self._monitor = self._connect("monitor")
        if thaw:
            until(lambda: "inmigrate" not in self._ask("info status"), 60, "the thaw")
            self.monitor("cont")
        else:
            assert json.loads(self._agent.readline()) == "up"

    def freeze(self):
        """Keep the machine as it is now. Going on from there is far quicker than booting."""
        self.shell("umount -q /mnt", check=False)
        self.monitor("stop")
        self.monitor("migrate_set_parameter max-bandwidth 10G")
        self.monitor(f'migrate "exec:cat >{self.work}/frozen.ram"')
        until(lambda: "completed" in self._ask("info migrate"), 120, "the freeze")
        time.sleep(1)
        self.cut_power()
        self._copy("root.img", "frozen.img")

    def on_disk(self, command):
        """Run a command within the disk of a machine that is off, once its journal is replayed."""
        (place := self.work / "disk").mkdir(exist_ok=True)
        subprocess.run(["mount", "-o", "loop", self.work / "root.img", place], check=True)
        try:
            return subprocess.check_output(
                ["chroot", place, *command], text=True, stderr=subprocess.PIPE
            )
        finally:
            subprocess.run(["umount", place], check=True)

    def cut_power(self):
        """The guest's page cache is lost, as it is when a plug is pulled."""
        self.process.kill()
        self.process.wait()

    def call(self, *request):
        self._agent.write(json.dumps(request).encode() + b"\n")
        self._agent.flush()
        return json.loads(self._agent.readline())

    def shell(self, command, check=True):
        status, output = self.call("shell", command)
        assert not (check and status), f"{command}: {output}"
        return output

    def monitor(self, command):
        self._monitor.write(command.encode() + b"\n")
        self._monitor.flush()
        time.sleep(0.15)

    def type(self, digits):
        """As a barcode reader does."""
        for key in (*digits, "ret"):
            self.monitor(f"sendkey {key} 30")

    def picture(self):
        self.monitor(f"screendump {self.work}/screen.ppm")
        return (self.work / "screen.ppm").read_bytes()

    def screenshot(self, name):
        time.sleep(1)
        self.monitor(f"screendump {self.work}/screenshots/{name}.png -f png")

    def _ask(self, command):
        self.monitor(command)
        self.monitor("print 271828")  # marks the end of the answer
        lines = iter(lambda: self._monitor.readline().decode(), "0x425d4\r\n")
        return "".join(lines)

    def _copy(self, source, target):
        subprocess.run(
            ["cp", "--sparse=always", self.work / source, self.work / target], check=True
        )

    def _connect(self, name):
        until((self.work / name).exists, 20, "QEMU")
        channel = socket.socket(socket.AF_UNIX)
        channel.connect(str(self.work / name))
        channel.settimeout(1800)
        return channel.makefile("rwb")
