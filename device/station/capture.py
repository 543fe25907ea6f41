"""A press: a burst of locked frames under each light."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from colpo.device.records.photos import Still
from colpo.device.station.frames import frames, switch
from colpo.device.station.metering import CONVERGED, FOCUSED, metered
from colpo.hw.clock import Clock
from colpo.hw.parts import LIGHTS, Camera, Exposure, Frame, Light, Ring


def capture(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    lights: Sequence[Light] = LIGHTS,
    burst: int = 1,
    calibration: Mapping[Light, Exposure] | None = None,
) -> dict[Light, list[Frame]]:
    """A burst under each light, sharpest first."""
    bursts = dict(expose(camera, ring, clock, lights, burst, calibration))
    return {light: [each.frame for each in by_sharpness(taken)] for light, taken in bursts.items()}


def expose(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    lights: Sequence[Light],
    burst: int,
    calibration: Mapping[Light, Exposure] | None,
) -> Generator[tuple[Light, list[Frame]], None, None]:
    """Each light's burst, as soon as it is taken. Once this ends or is closed, the ring is off.

    Focus is held at what the camera chose under white light, and so are exposure and white
    balance, unless the calibration gives them.
    """
    calibration = calibration or {}
    # A camera with no exposure control goes on choosing, whatever its calibration says.
    fixed = all(calibration.get(light, Exposure()).microseconds for light in lights)
    rule = FOCUSED if fixed else CONVERGED
    with metered(camera, ring, clock, rule, in_focus=True) as automatic:
        for light in lights:
            lit_s = switch(ring, clock, light)  # first, so that no locked frame is wasted
            exposure = calibration.get(light, automatic)
            wanted = camera.lock(replace(exposure, lens_position=automatic.lens_position))
            yield light, frames(camera, ring, clock, light, wanted, burst, lit_s=lit_s)


def by_sharpness(taken: Sequence[Frame]) -> list[Still]:
    return sorted(map(Still.of, taken), key=lambda still: -still.sharpness)
