"""The camera: how it settles, how fast it runs, whether a lock holds, and what a press takes."""

from dataclasses import astuple, replace
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from colpo.device.app.doctor.findings import Notes
from colpo.device.station import lighting
from colpo.device.station.capture import capture
from colpo.device.station.frames import frames
from colpo.device.station.metering import Reading, is_steady, metered, settle
from colpo.hw.parts import Exposure, HardwareError, Light, Part
from colpo.hw.rig import Rig

EXPOSURE_COLUMNS = ("µs", "gain", "red", "blue", "lens", "kelvin")

_QUEUED = 4  # frames that may be waiting, and so come faster than the sensor makes them
_SMOOTH_FPS = 15
_HELD_S = 2
_DRIFT = 0.03  # of the level
_SLOW_PRESS_S = 5


def exercise_camera(rig: Rig, data: Path, burst: int, notes: Notes) -> str:
    camera, began_s = rig.camera, rig.clock.monotonic()
    camera.read(preview=True)
    notes.fact("name", camera.name)
    notes.fact("first frame", f"after {rig.clock.monotonic() - began_s:.2f} s")
    for name, value in camera.describe().items():
        notes.fact(name, value)
    try:
        settling = _settling(settle(camera, rig.ring, rig.clock), notes)
        # In the light, since a long exposure slows the frames.
        live, _ = _rate(rig, notes, preview=True)
        stills, size = _rate(rig, notes, preview=False)
        press = _press(rig, data, burst, notes)
    finally:
        rig.ring.show(Light.OFF)
        camera.lock(None)
    with metered(camera, rig.ring, rig.clock) as automatic:
        _hold(rig, automatic, notes)
    if live < _SMOOTH_FPS:
        notes.warn(f"live view has only {live:.0f} frames a second. Check the light, and the mode.")
    rates = f"previews at {live:.0f} fps, {size} stills at {stills:.0f} fps"
    return f"{camera.name}: {rates}; {settling}; {press}"


def exposure_cells(exposure: Exposure) -> list[str]:
    return ["-" if value is None else f"{round(value, 2):g}" for value in astuple(exposure)]


def _settling(readings: list[Reading], notes: Notes) -> str:
    last, focus = readings[-1], {True: "found", False: "not found", None: "-"}
    rows = [
        (
            f"{reading.seconds:.2f}",
            *exposure_cells(reading.exposure),
            *(f"{level:.0f}" for level in reading.colour),
            "yes" if reading.settling else "no",
            focus[reading.focused],
        )
        for reading in readings
    ]
    heads = ("s", *EXPOSURE_COLUMNS, "R", "G", "B", "settling", "focus")
    notes.table("Each preview after the white light came on", heads, *rows)
    if last.focused is False:
        notes.warn(
            "focus was not found, and the search slows a press. "
            "A plain card gives it nothing to find: try again on print."
        )
        # The lens is still searching, so the exposure is judged alone.
        readings = [
            replace(r, settling=False, exposure=replace(r.exposure, lens_position=None))
            for r in readings
        ]
        if is_steady(readings):
            return "exposure settles; focus not found"
    focused = "focus is not reported" if last.focused is None else f"focus {focus[last.focused]}"
    if last.focused:
        found = list(takewhile(lambda reading: reading.focused, reversed(readings)))
        focused += f" in {found[-1].seconds:.1f} s"
    if is_steady(readings):
        return f"settles in {last.seconds:.1f} s; {focused}"
    notes.warn("exposure or focus did not settle. Keep the probe still, and shut out other light.")
    return f"not settled after {last.seconds:.1f} s; {focused}"


def _rate(rig: Rig, notes: Notes, *, preview: bool) -> tuple[float, str]:
    """As frames reach the program, which may be slower than the sensor makes them."""
    kind, count = ("previews", 20) if preview else ("stills", 5)
    times_s = [rig.clock.monotonic()]
    for _ in range(_QUEUED + count):
        height, width = rig.camera.read(preview=preview).rgb.shape[:2]
        times_s.append(rig.clock.monotonic())
    rate, size = count / (times_s[-1] - times_s[_QUEUED]), f"{width}×{height}"
    notes.fact(kind, f"{size}, {rate:.1f} fps, the first after {times_s[1] - times_s[0]:.2f} s")
    return rate, size


def _hold(rig: Rig, exposure: Exposure, notes: Notes) -> None:
    """Whitening compares locked pictures, so the camera must not adjust them by itself."""
    wanted = rig.camera.lock(exposure)
    notes.table("Locked to", EXPOSURE_COLUMNS, exposure_cells(wanted))
    white = rig.camera, rig.ring, rig.clock, Light.WHITE, wanted
    patches: list[np.ndarray] = []
    began_s = rig.clock.monotonic()
    while len(patches) < 3 or rig.clock.monotonic() < began_s + _HELD_S:
        (frame,) = frames(*white, preview=True, by_colour=False)
        # In patches, since lens shading and contrast can move while the mean stays.
        patches.append(cv2.resize(frame.rgb, (4, 4), interpolation=cv2.INTER_AREA))
    thirds = np.array([third.mean(0) for third in np.array_split(np.array(patches, float), 3)])
    drift = float(np.ptp(thirds, axis=0).max() / max(thirds.mean(), 50))
    notes.fact("drift while locked", f"{drift:.1%} in {_HELD_S} s")
    if drift > _DRIFT:
        notes.warn(
            f"a locked picture moved by {drift:.0%}. If the probe and the light were still, "
            "the camera is adjusting it, and whitening will be misread."
        )


def _press(rig: Rig, data: Path, burst: int, notes: Notes) -> str:
    calibration = lighting.read_calibrations(data).get(rig.camera.name, {})
    exposures = {light: setting.exposure for light, setting in calibration.items()}
    steady = settle(rig.camera, rig.ring, rig.clock)[-1]  # as live view leaves it
    began_s = rig.clock.monotonic()
    try:
        capture(rig.camera, rig.ring, rig.clock, burst=burst, calibration=exposures)
    except HardwareError as error:
        if error.part is not Part.RING:
            raise
        notes.warn(f"a press failed at the {error}")
        return "no press was completed"
    seconds = rig.clock.monotonic() - began_s
    notes.fact("a press", f"{seconds:.2f} s from live view, for {burst} frames under each light")
    # A search for focus on a plain card has its own warning, and says nothing of an exam.
    if seconds > _SLOW_PRESS_S and steady.focused is not False:
        notes.warn(f"a press takes {seconds:.0f} s, which is long to hold still.")
    return f"a press takes {seconds:.1f} s"
