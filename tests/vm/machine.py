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

    def boot(self):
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
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._agent = self._connect("agent")
        assert json.loads(self._agent.readline()) == "up"
        self._monitor = self._connect("monitor")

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

    def screenshot(self, name):
        time.sleep(1)
        self.monitor(f"screendump {self.work}/screenshots/{name}.png -f png")

    def _connect(self, name):
        until((self.work / name).exists, 20, "QEMU")
        channel = socket.socket(socket.AF_UNIX)
        channel.connect(str(self.work / name))
        channel.settimeout(1800)
        return channel.makefile("rwb")
