"""A press: a burst of locked frames under each light."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from colpo.device.analysis import quality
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
    """A burst under each light, sharpest first. The ring is off afterwards, whatever happens.

    Focus is held at what the camera chose under white light, and so are exposure and white
    balance, unless the calibration gives them.
    """
    calibration, bursts = calibration or {}, {}
    # A camera with no exposure control goes on choosing, whatever its calibration says.
    fixed = all(calibration.get(light, Exposure()).microseconds for light in lights)
    rule = FOCUSED if fixed else CONVERGED
    with metered(camera, ring, clock, rule, in_focus=True) as automatic:
        for light in lights:
            lit_s = switch(ring, clock, light)  # first, so that no locked frame is wasted
            exposure = calibration.get(light, automatic)
            wanted = camera.lock(replace(exposure, lens_position=automatic.lens_position))
            bursts[light] = frames(camera, ring, clock, light, wanted, burst, lit_s=lit_s)
    return {light: sorted(taken, key=_blur) for light, taken in bursts.items()}


def _blur(frame: Frame) -> float:
    return -quality.sharpness(quality.region(frame.rgb))
