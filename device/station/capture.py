"""Taking frames under a known light."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace

from colpo.device.analysis import quality
from colpo.hw.clock import Clock
from colpo.hw.parts import LIGHTS, Camera, Exposure, Frame, HardwareError, Light, Part, Ring

_PATIENCE_S = 3.0
_SETTLE_S = 0.002  # for the LED driver
_DARKNESS = 12  # mean level below which no light is on


def capture(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    lights: Sequence[Light] = LIGHTS,
    burst: int = 1,
    calibration: Mapping[Light, Exposure] | None = None,
) -> dict[Light, list[Frame]]:
    """A burst under each light, sharpest first. The ring is off afterwards, whatever happens.

    Focus is held at what the camera chose under white light, and so are exposure and white
    balance, unless the calibration gives them.
    """
    bursts = {}
    with metered(camera, ring, clock) as automatic:
        for light in lights:
            exposure = (calibration or {}).get(light, automatic)
            wanted = camera.lock(replace(exposure, lens_position=automatic.lens_position))
            bursts[light] = frames(camera, ring, clock, light, wanted, burst)
    return {light: sorted(taken, key=_blur) for light, taken in bursts.items()}


@contextmanager
def metered(
    camera: Camera, ring: Ring, clock: Clock, *, by_colour: bool = True
) -> Iterator[Exposure]:
    """The camera's own choice under white light. Afterwards it is unlocked, and the ring is off."""
    try:
        (frame,) = frames(
            camera, ring, clock, Light.WHITE, Exposure(), preview=True, by_colour=by_colour
        )
        yield frame.exposure
    finally:
        ring.show(Light.OFF)
        camera.lock(None)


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
) -> list[Frame]:
    """Switch the ring, and return frames that show it by their time, settings and colour."""
    ring.show(light)
    lit_s = clock.monotonic() + _SETTLE_S
    taken: list[Frame] = []
    deadline_s = lit_s + _PATIENCE_S
    fault = Part.CAMERA, "its frames come too late. Restart the device."
    while len(taken) < count:
        if clock.monotonic() > deadline_s:
            raise HardwareError(*fault)
        frame = camera.read(preview=preview)
        if frame.began_s < lit_s:
            continue
        if not _as_wanted(frame.exposure, wanted):
            fault = Part.CAMERA, "it does not hold the exposure asked for. Calibrate it again."
        elif by_colour and not _shows(frame, light):
            fix = "Move closer, and check the ring's cable."
            fault = Part.RING, f"no {light.value} light is seen. {fix}"
        else:
            taken.append(frame)
            deadline_s = clock.monotonic() + _PATIENCE_S
    return taken


def _as_wanted(found: Exposure, wanted: Exposure) -> bool:
    """Sensors round each setting to a step of their own, such as a row's time."""
    steps = astuple(Exposure(60, 0.07, 0.01, 0.01, 0.05, 10))
    return all(
        want is None or (got is not None and math.isclose(got, want, rel_tol=0.02, abs_tol=step))
        for got, want, step in zip(astuple(found), astuple(wanted), steps, strict=True)
    )


def _shows(frame: Frame, light: Light) -> bool:
    height, width = frame.rgb.shape[:2]
    middle = frame.rgb[height // 8 : height - height // 8, width // 8 : width - width // 8]
    lit = middle[:: height // 32 + 1, :: width // 32 + 1].max(2).mean() > _DARKNESS
    return bool(lit) and quality.light_matches(middle, light.channel)


def _blur(frame: Frame) -> float:
    return -quality.sharpness(quality.region(frame.rgb))
