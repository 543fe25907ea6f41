"""Finding an exposure: waiting for the camera's own choice, or steering it by hand."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace

import numpy as np

from colpo.device.station.frames import colour, frames, switch
from colpo.hw.clock import Clock
from colpo.hw.parts import Camera, Exposure, Frame, Light, Ring

LONGEST_US = 33_000  # beyond this a hand's shake shows
_PATIENCE_S = 4.0  # a Pi's white balance moves 5% of the way in a frame: 99.8% in this time
_FOCUS_PATIENCE_S = 6.0  # for a sweep of the whole lens, where phase detection fails
_CLIPPED = 250
_TRIES = 14
_CLOSE = 0.015


@dataclass(frozen=True)
class Reading:
    seconds: float  # since the light came on
    exposure: Exposure
    colour: tuple[float, ...]
    settling: bool
    focused: bool | None


@dataclass(frozen=True)
class Steadiness:
    """Over so many frames, how far each level and each setting may move, as a share."""

    frames: int
    level: float
    settings: Exposure


# A Pi judges its white balance every tenth frame, and in 12 it moves half of what is left.
CONVERGED = Steadiness(12, 0.03, Exposure(0.03, 0.05, 0.007, 0.007, temperature_k=0.02))
# Enough for the lens, where a calibration gives the rest.
FOCUSED = Steadiness(4, 0.05, Exposure(lens_position=0.02))


def is_steady(readings: Sequence[Reading], rule: Steadiness = CONVERGED) -> bool:
    last = readings[-rule.frames :]
    # A burnt-out picture looks steady for as long as the camera's answer is on its way.
    if len(last) < rule.frames or last[-1].settling or min(last[-1].colour) > _CLIPPED:
        return False
    series = zip(*((*r.colour, *astuple(r.exposure)) for r in last), strict=True)
    limits = [(rule.level, 1)] * 3 + [(share, 0) for share in astuple(rule.settings)]
    return all(
        share is None or None in values or max(values) - min(values) <= share * max(values) + noise
        for values, (share, noise) in zip(series, limits, strict=True)
    )


def settle(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    rule: Steadiness = CONVERGED,
    *,
    in_focus: bool = False,
) -> list[Reading]:
    """Light the white, and watch the camera until it is steady, or has had time to be.

    A hand that moves keeps it from ever being steady, and a blank card from ever being in focus.
    """
    (frame,) = frames(camera, ring, clock, Light.WHITE, Exposure(), preview=True, by_colour=False)
    lit_s, readings = clock.monotonic(), []
    while True:
        seconds, levels = clock.monotonic() - lit_s, tuple(colour(frame).tolist())
        readings.append(Reading(seconds, frame.exposure, levels, frame.settling, frame.focused))
        searching = in_focus and frame.focused is False
        patience_s = _FOCUS_PATIENCE_S if searching else _PATIENCE_S
        if seconds > patience_s or (is_steady(readings, rule) and not searching):
            return readings
        frame = camera.read(preview=True)


@contextmanager
def metered(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    rule: Steadiness = CONVERGED,
    *,
    in_focus: bool = False,
) -> Iterator[Exposure]:
    """The camera's own choice under white light. Afterwards it is unlocked, and the ring is off."""
    try:
        chosen = settle(camera, ring, clock, rule, in_focus=in_focus)[-1]
        if chosen.exposure.microseconds or rule is FOCUSED:
            yield chosen.exposure
        else:  # it keeps its choice to itself, so find settings that give the same picture
            yield steer(camera, ring, clock, Light.WHITE, chosen.exposure, chosen.colour).exposure
    finally:
        ring.show(Light.OFF)
        camera.lock(None)


def look(camera: Camera, ring: Ring, clock: Clock, light: Light, exposure: Exposure) -> Frame:
    """One locked preview. Its exposure is what the sensor took, which may not be what was asked."""
    lit_s, wanted = switch(ring, clock, light), camera.lock(exposure)
    (frame,) = frames(
        camera, ring, clock, light, wanted, preview=True, by_colour=False, lit_s=lit_s
    )
    return replace(frame, exposure=wanted)


def level_channel(light: Light) -> int:
    """Where a light's brightness is read: its own channel, or green for white."""
    return 1 if light is Light.WHITE else light.channel


def steer(
    camera: Camera,
    ring: Ring,
    clock: Clock,
    light: Light,
    exposure: Exposure,
    target: Sequence[float],
) -> Frame:
    """The frame nearest to this colour that the sensor's steps allow, with the least gain.

    Under a coloured light the white balance is left alone, or it would turn the light grey.
    """
    least_gain = camera.lock(replace(exposure, gain=1)).gain if exposure.red_gain else None
    tried: dict[Exposure, tuple[float, Frame]] = {}
    for _ in range(_TRIES):
        frame = look(camera, ring, clock, light, _in_reach(exposure, 1, least_gain))
        if (exposure := frame.exposure) in tried:
            break
        ratios = np.divide(np.clip(target, 1, None), colour(frame).clip(1)).tolist()
        brighter = ratios[level_channel(light)]
        redder, bluer = (ratios[c] / brighter if light is Light.WHITE else 1 for c in (0, 2))
        if not exposure.red_gain:  # a colour temperature can only trade red for blue
            redder = math.sqrt(redder / bluer) if exposure.temperature_k else 1
            bluer = 1 / redder
        errors = [brighter if exposure.microseconds else 1, redder, bluer]
        misses = [abs(math.log(error)) for error in errors]
        tried[exposure] = sum(misses), frame
        if max(misses) < _CLOSE:
            return frame
        # This power settles whether the camera's response is linear or has sRGB's gamma.
        brighter, redder, bluer = (min(max(error**1.4, 0.25), 4) for error in errors)
        exposure = _rebalanced(_in_reach(exposure, brighter, least_gain), redder, bluer)
    return min(tried.values(), key=lambda pair: pair[0])[1]


def _in_reach(exposure: Exposure, factor: float, least_gain: float | None) -> Exposure:
    """So much brighter: by time first, and by gain only then. A USB camera's gain has no known
    unit, so there is no `least_gain`, and it is left as it is."""
    if not exposure.microseconds:
        return exposure
    wanted = exposure.microseconds * factor
    if not (least_gain and exposure.gain):
        return replace(exposure, microseconds=min(wanted, LONGEST_US))
    gain = max(wanted * exposure.gain / LONGEST_US, least_gain)
    return replace(exposure, microseconds=wanted * exposure.gain / gain, gain=gain)


def _rebalanced(exposure: Exposure, redder: float, bluer: float) -> Exposure:
    red, blue, kelvin = exposure.red_gain, exposure.blue_gain, exposure.temperature_k
    if red and blue:
        return replace(exposure, red_gain=red * redder, blue_gain=blue * bluer)
    return replace(exposure, temperature_k=kelvin and kelvin * redder)
