"""Runs inside the virtual machine: plays the hardware, and answers the test over a serial port."""

import fcntl
import json
import os
import sqlite3
import struct
import subprocess
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

WHITE, GREEN = 17, 27
BUTTONS = {"press": 22, "next": 23, "previous": 24, "pedal": 25}
PATTERNS = {"off": 5, "white": 7, "green": 8, "both": 0}  # vivid's black, red and green
SET_CONTROL, TEST_PATTERN = 0xC008561C, 0xF0F000
lights = ["off"]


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
    shell("modprobe gpio-sim; mount -t configfs none /sys/kernel/config")
    (chip / "bank").mkdir(parents=True)
    (chip / "bank/num_lines").write_text("28")
    (chip / "bank/label").write_text("header")
    (chip / "live").write_text("1")
    plug_camera()


def shine():
    """The camera sees the colour that the ring's lines ask for."""
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))  # light is quick
    values = [line(number) / "value" for number in (WHITE, GREEN)]
    while True:
        white, green = (value.read_text().strip() == "1" for value in values)
        light = "both" if white and green else "white" if white else "green" if green else "off"
        if light != lights[-1]:
            lights.append(light)
            with suppress(OSError), Path("/dev/video0").open("rb") as camera:
                fcntl.ioctl(camera, SET_CONTROL, struct.pack("Ii", TEST_PATTERN, PATTERNS[light]))
        time.sleep(0.03)


def press(*buttons):
    for button in buttons:
        for level in ("pull-down", "pull-up"):
            (line(BUTTONS[button]) / "pull").write_text(level)
            time.sleep(0.07)


def query(sql, *values):
    for _ in range(50):  # a journal left by a cut blocks a reader until the service has opened it
        with suppress(sqlite3.OperationalError):
            uri = "file:/var/lib/colpo/records.sqlite?mode=ro"
            with closing(sqlite3.connect(uri, uri=True)) as database:
                return database.execute(sql, values).fetchall()
        time.sleep(0.1)
    raise TimeoutError(sql)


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
        port.write(json.dumps(globals()[name](*arguments)).encode() + b"\n")
