"""Which checks are run, and in what order."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from colpo.device.app import display
from colpo.device.app.bench import Bench
from colpo.device.app.doctor.apart import apart
from colpo.device.app.doctor.board import (
    exercise_clock,
    exercise_cooling,
    exercise_power,
    service_is_running,
)
from colpo.device.app.doctor.camera import exercise_camera
from colpo.device.app.doctor.controls import Ask, exercise_buttons, exercise_buzzer
from colpo.device.app.doctor.findings import Also, Finding, Notes, State, check
from colpo.device.app.doctor.ring import exercise_ring
from colpo.device.app.doctor.secrecy import exercise_vault
from colpo.device.app.doctor.storage import exercise_card, exercise_stick
from colpo.device.app.hardware import open_rig
from colpo.device.app.settings import CameraSettings, Settings, device_settings
from colpo.device.screen import require_qt
from colpo.device.station.kernel_cache import warm_kernels
from colpo.device.usb.installed import load_installed
from colpo.hw import board
from colpo.hw.clock import Clock
from colpo.hw.parts import Part
from colpo.hw.rig import Rig

_OPTICS, _CONTROLS = (Part.CAMERA, Part.RING), (Part.BUZZER, Part.BUTTONS)
_PATIENCE_S = 120
_COMPILING_S = 20 * 60  # as the service allows
_SMALL = CameraSettings(width=640, height=480)
_BOARD_TABLES = ("camera", "pins", "display", "board")  # the others name the clinic
_STOP = "it is running, and holds the parts. Run `sudo systemctl stop colpo`, and try again."


def examine(
    config: Path | None, data: Path, *, hardware: bool = True, attended: bool = False
) -> Iterator[Finding]:
    """`attended` says that someone is at a terminal, to press the switches."""
    data = data.absolute()
    settings, finding = _settings(config, data)
    yield finding
    yield check(Part.STORAGE, partial(exercise_card, data))
    yield check(Also.VAULT, partial(exercise_vault, data))
    size = settings.camera if hardware and settings else _SMALL
    yield from apart([Part.BUNDLE], partial(_bundle, data, size), _COMPILING_S)
    if not hardware:
        yield check(Part.DISPLAY, _qt)
        return
    if running := service_is_running():
        yield Finding(Also.SERVICE, State.FAULT, _STOP)
    if running or not settings:
        why = "the service holds it" if running else "the settings must be put right first"
        for part in (Part.DISPLAY, *_OPTICS, *_CONTROLS):
            yield Finding(part, State.SKIPPED, f"not checked: {why}")
    else:
        yield check(Part.DISPLAY, lambda _: display.probe(settings))
        optics = partial(examine_optics, settings=settings, data=data)
        yield from apart(_OPTICS, partial(_on_rig, settings, optics), _PATIENCE_S)
        # These come second, since opening the rig also darkens a ring that a crash left lit.
        controls = partial(examine_controls, settings=settings, ask=_say if attended else None)
        yield from apart(_CONTROLS, partial(_on_rig, settings, controls), _PATIENCE_S)
    for stick in (sticks := board.sticks()):
        yield check(Also.STICK, partial(exercise_stick, stick))
    if not sticks:
        yield Finding(Also.STICK, State.SKIPPED, "none is mounted")
    battery = bool(settings and settings.board.clock_has_battery)
    yield check(Also.CLOCK, partial(exercise_clock, Clock(), battery))
    yield check(Part.POWER, exercise_power)  # last, after the load of all the rest
    yield check(Part.COOLING, exercise_cooling)


def examine_optics(rig: Rig, settings: Settings, data: Path) -> Iterator[Finding]:
    burst = settings.protocol.burst
    yield (camera := check(Part.CAMERA, partial(exercise_camera, rig, data, burst)))
    if camera.ok:
        yield _if_open(rig, Part.RING, partial(exercise_ring, rig, data))
    else:
        unseen = "its pins are free; with no working camera, its light was not checked"
        yield _if_open(rig, Part.RING, lambda _: unseen)


def examine_controls(rig: Rig, settings: Settings, ask: Ask | None) -> Iterator[Finding]:
    yield _if_open(rig, Part.BUZZER, partial(exercise_buzzer, rig))
    yield _if_open(rig, Part.BUTTONS, partial(exercise_buttons, rig, settings.pins, ask))


def _on_rig(settings: Settings, checks: Callable[[Rig], Iterator[Finding]]) -> Iterator[Finding]:
    with closing(open_rig(settings)) as rig:
        yield from checks(rig)


def _if_open(rig: Rig, part: Part, exercise: Callable[[Notes], str]) -> Finding:
    for error in rig.missing:
        if error.part is part:
            return Finding(part, State.FAULT, str(error))
    return check(part, exercise)


def _say(words: str) -> None:
    print(f"      {words}", file=sys.stderr, flush=True)


def _settings(config: Path | None, data: Path) -> tuple[Settings | None, Finding]:
    settings = None

    def read(notes: Notes) -> str:
        nonlocal settings
        settings = device_settings(config, data)
        tables = msgspec.to_builtins(settings)
        for table in _BOARD_TABLES:
            for key, value in tables.get(table, {}).items():
                notes.fact(f"{table}.{key}", msgspec.json.encode(value).decode())
        return f"{settings.camera.driver} and {settings.pins.driver}"

    finding = check(Part.SETTINGS, read)
    if not finding.ok:  # the error may quote the file, which names the site
        cause = finding.private or finding.detail
        finding = replace(finding, detail="they cannot be used", private=cause)
    return settings, finding


def _bundle(data: Path, size: CameraSettings) -> Iterator[Finding]:
    def exercise(notes: Notes) -> str:
        warm_kernels()
        bundle = load_installed(data)
        notes.fact("valid for", cameras := ", ".join(bundle.card.cameras) or "no camera")
        notes.fact("threads", bundle.threads)
        stages = Bench(size).time(bundle, runs=1)
        rows = [(stage, f"{ms:.0f}") for stage, ms in stages.items()]
        notes.table(f"One phantom at {size.width}×{size.height}", ("stage", "ms"), *rows)
        return (
            f"{bundle.identity}, valid for {cameras}: it gives its known answers, and analyses "
            f"{size.width}×{size.height} in {stages['total'] / 1000:.1f} s"
        )

    yield check(Part.BUNDLE, exercise)


def _qt(notes: Notes) -> str:
    require_qt(offscreen=True)
    return "Qt loads; nothing was drawn"
