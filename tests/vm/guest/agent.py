"""Runs inside the virtual machine: plays the hardware, and answers the test over a serial port."""

import base64
import fcntl
import json
import os
import signal
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from touch_screen import TouchScreen

WHITE, GREEN = 17, 27
BUTTONS = {"press": 22, "next": 23, "previous": 24, "pedal": 25}
PATTERNS = {"off": 5, "white": 7, "green": 8, "both": 0}  # vivid's black, red and green
SET_CONTROL, TEST_PATTERN = 0xC008561C, 0xF0F000
SEEN = Path("/run/colpo/seen.json")
lights, touch_screens = ["off"], []


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    return done.returncode, (done.stdout + done.stderr).strip()


def line(number):
    return next(Path("/sys/devices/platform").glob(f"gpio-sim.*/gpiochip*/sim_gpio{number}"))


def plug_camera():
    return shell(
        "modprobe vivid n_devs=1 node_types=0x1 num_inputs=1 input_types=0 && "
        "v4l2-ctl -c osd_text_mode=2,test_pattern=5"
    )


def wire():
    chip = Path("/sys/kernel/config/gpio-sim/header")
    shell("modprobe -a gpio-sim uhid; mount -t configfs none /sys/kernel/config")
    (chip / "bank").mkdir(parents=True)
    (chip / "bank/num_lines").write_text("28")
    (chip / "bank/label").write_text("header")
    (chip / "live").write_text("1")
    plug_camera()


def shine():
    """The camera sees the colour that the ring's lines ask for."""
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))  # light is quick
    values = [os.open(line(number) / "value", os.O_RDONLY) for number in (WHITE, GREEN)]
    while True:
        white, green = (os.pread(value, 1, 0) == b"1" for value in values)
        light = "both" if white and green else "white" if white else "green" if green else "off"
        if light != lights[-1]:
            lights.append(light)
            with suppress(OSError), Path("/dev/video0").open("rb") as camera:
                fcntl.ioctl(camera, SET_CONTROL, struct.pack("Ii", TEST_PATTERN, PATTERNS[light]))
        time.sleep(0.03)


def dock(docked):
    """In its holder the probe sees a card, which is white to vivid."""
    PATTERNS["white"] = 6 if docked else 7


def press(*buttons):
    for button in buttons:
        for level in ("pull-down", "pull-up"):
            (line(BUTTONS[button]) / "pull").write_text(level)
            time.sleep(0.07)


def plug_touch_screen():
    touch_screens.append(TouchScreen())


def unplug_touch_screen():
    touch_screens.pop().unplug()


def tap(place, stray=None):
    touch_screens[0].tap(place, stray)


def send(number):
    process = Path("/sys/fs/cgroup/system.slice/colpo.service/cgroup.procs").read_text()
    os.kill(min(map(int, process.split())), number)


def hold_once_wrapped():
    """Stop the service as soon as the operators change."""
    before = (operators := Path("/var/lib/colpo/operators.json")).read_bytes()
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    while operators.read_bytes() == before:
        time.sleep(0.02)
    send(signal.SIGSTOP)
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def let_go():
    send(signal.SIGCONT)


def look(picture=False):
    """What the witness within the service sees."""
    SEEN.unlink(missing_ok=True)
    if picture:
        SEEN.with_name("picture-wanted").touch()
    for attempt in range(3000):
        if attempt % 100 == 0:
            send(signal.SIGUSR1)
        time.sleep(0.02)
        if SEEN.exists():
            painted = SEEN.with_name("picture.png").read_bytes() if picture else b""
            return json.loads(SEEN.read_text()) | {"picture": base64.b64encode(painted).decode()}
    raise TimeoutError("the screen does not answer")


def latest():
    """The number of the last revision, and the last exam as it then stood."""
    if "colpo" not in sys.modules:
        sys.path += map(str, Path("/opt/colpo/releases").glob("*/lib/*/site-packages"))
    import msgspec

    from colpo.device.records.store import Records

    with closing(Records(Path("/var/lib/colpo"))) as records:
        query = "SELECT id FROM exams ORDER BY revision DESC LIMIT 1"
        if not (row := records.database.execute(query).fetchone()):
            return 0, {"step": "closed"}
        revision = records.last_revision(row[0])
        return revision.number, json.loads(msgspec.json.encode(revision.record))


def light_history():
    history, lights[:] = lights[:], lights[-1:]
    return history


wire()
threading.Thread(target=shine, daemon=True).start()
shell("systemd-notify --ready")
with Path("/dev/virtio-ports/agent").open("r+b", buffering=0) as port:
    port.write(b'"up"\n')
    for request in port:
        name, *arguments = json.loads(request)
        try:
            answer = {"value": globals()[name](*arguments)}
        except Exception as error:
            answer = {"error": repr(error)}
        reply = json.dumps(answer).encode() + b"\n"
        while reply:
            reply = reply[port.write(reply) :]
