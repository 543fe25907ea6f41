"""Frames that are known to show a light."""

import math
from dataclasses import astuple

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.device.analysis import quality
from colpo.hw.clock import Clock
from colpo.hw.parts import Camera, Exposure, Frame, HardwareError, Light, Part, Ring

_PATIENCE_S = 3.0
_RISE_S = 0.002  # for the LED driver
_DARKNESS = 12  # mean level below which no light is on
_SLACK = astuple(Exposure(1, 0, 0, 0, 0.05, 0))  # reports are rounded, and a lens has its steps


def switch(ring: Ring, clock: Clock, light: Light) -> float:
    """Returns the time from which frames show it."""
    ring.show(light)
    return clock.monotonic() + _RISE_S


def frames(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    light: Light,
    wanted: Exposure,
    count: int = 1,
    *,
    preview: bool = False,
    by_colour: bool = True,
    lit_s: float | None = None,
) -> list[Frame]:
    """Switch the ring, and return frames that show it by their time, settings and colour.

    `lit_s` is for a ring that has been switched already.
    """
    lit_s = switch(ring, clock, light) if lit_s is None else lit_s
    taken: list[Frame] = []
    deadline_s = clock.monotonic() + _PATIENCE_S
    fault = HardwareError(Part.CAMERA, "its frames come too late. Restart the device.")
    while len(taken) < count:
        if clock.monotonic() > deadline_s:
            raise fault
        frame = camera.read(preview=preview)
        if frame.began_s < lit_s:
            continue
        if not as_wanted(frame.exposure, wanted):
            words = "it does not hold the exposure asked for. Calibrate it again."
            fault = HardwareError(Part.CAMERA, words)
        elif by_colour and not _shows(frame, light):
            words = f"no {light.value} light is seen. Move closer, and check the ring's cable."
            fault = HardwareError(Part.RING, words)
        else:
            taken.append(frame)
            deadline_s = clock.monotonic() + _PATIENCE_S
    return taken


def as_wanted(found: Exposure, wanted: Exposure) -> bool:
    return all(
        want is None or (got is not None and math.isclose(got, want, rel_tol=0.005, abs_tol=slack))
        for got, want, slack in zip(astuple(found), astuple(wanted), _SLACK, strict=True)
    )


def middle(frame: Frame) -> NDArray[np.uint8]:
    height, width = frame.rgb.shape[:2]
    return frame.rgb[height // 4 : -(height // 4), width // 4 : -(width // 4)]


def colour(frame: Frame) -> NDArray[np.float64]:
    """The mean R, G and B of its middle."""
    return np.array(cv2.mean(middle(frame))[:3])


def _shows(frame: Frame, light: Light) -> bool:
    height, width = frame.rgb.shape[:2]
    inner = frame.rgb[height // 8 : height - height // 8, width // 8 : width - width // 8]
    lit = inner[:: height // 32 + 1, :: width // 32 + 1].max(2).mean() > _DARKNESS
    return bool(lit) and quality.light_matches(inner, light.channel)
