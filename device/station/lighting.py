"""Calibrating each light on a grey card, and noticing later that one is dim or dead."""

from dataclasses import replace
from pathlib import Path

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from colpo.device.errors import BadInput
from colpo.device.files.durable import read_json, write_file
from colpo.device.language import N_
from colpo.device.station.capture import frames, metered
from colpo.hw.parts import LIGHTS, Exposure, Frame, HardwareError, Light, Part
from colpo.hw.rig import Rig

NOT_CALIBRATED = N_("Not calibrated. Fill the view with the grey card, and check the lights.")
_FILE = "calibration.json"
_GREY = 118  # an 18% card in sRGB
_LONGEST_US = 33_000  # beyond this a hand's shake shows
_DIM = 0.8  # of the calibrated level; with gamma, some 60% of the light
_SEEN = 4  # levels by which a light must outshine the dark


class Setting(msgspec.Struct, frozen=True):
    exposure: Exposure
    level: float  # as `_card_level` gave it


Calibration = dict[Light, Setting]


def calibrate(rig: Rig) -> Calibration:
    """A coloured light keeps white's balance, or the camera would turn it grey."""
    with metered(rig.camera, rig.ring, rig.clock) as exposure:
        calibration = Calibration()
        for light in LIGHTS:
            calibration[light] = _converge(rig, light, exposure)
            exposure = calibration[light].exposure
    return calibration


def check_lights(rig: Rig, calibration: Calibration) -> dict[str, float]:
    """Raises HardwareError if a light adds nothing, or is dim on the card. Returns its levels."""
    levels = {}
    with metered(rig.camera, rig.ring, rig.clock, by_colour=False) as automatic:
        for light in LIGHTS:
            setting = calibration.get(light)
            exposure = setting.exposure if setting else automatic
            dark = _look(rig, Light.OFF, exposure)
            looks = (_look(rig, light, exposure) for _ in range(5))  # a driver may start softly
            lit = next(
                (look for look in looks if (_colour(look) - _colour(dark)).max() >= _SEEN), None
            )
            if not lit:
                fix = "Put the probe in its holder; if this stays, check the ring's cable."
                raise HardwareError(Part.RING, f"no {light.value} light is seen. {fix}")
            if setting and (level := _card_level(lit, light)) is not None:
                levels[light.value] = share = round(level / setting.level, 2)
                if share < _DIM:
                    fix = "Clean the ring and calibrate again, or replace it."
                    raise HardwareError(
                        Part.RING, f"the {light.value} light is at {share:.0%}. {fix}"
                    )
    return levels


def read_calibrations(data: Path) -> dict[str, Calibration]:
    """By camera name. Where there is none, the screen asks for one."""
    return read_json(data / _FILE, dict[str, Calibration], {})


def write_calibrations(data: Path, calibrations: dict[str, Calibration]) -> None:
    write_file(data / _FILE, msgspec.json.encode(calibrations))


def _converge(rig: Rig, light: Light, exposure: Exposure) -> Setting:
    for _ in range(12):
        frame = _look(rig, light, exposure)
        if (level := _card_level(frame, light)) is None:
            break
        red, green, blue = _colour(frame).clip(1).tolist()
        balancing = light is Light.WHITE and exposure.red_gain and exposure.blue_gain
        errors = [_GREY / max(level, 1) if exposure.microseconds else 1]
        errors += [green / red, green / blue] if balancing else [1, 1]
        if all(abs(error - 1) < 0.03 for error in errors) and level > 4 * _SEEN:
            return Setting(exposure, round(level, 1))
        # This power settles whether the camera's response is linear or has sRGB's gamma.
        brighter, redder, bluer = (min(max(error**1.4, 0.3), 3) for error in errors)
        exposure = _brighten(exposure, brighter)
        if exposure.red_gain and exposure.blue_gain:
            gains = exposure.red_gain * redder, exposure.blue_gain * bluer
            exposure = replace(exposure, red_gain=gains[0], blue_gain=gains[1])
    raise BadInput(NOT_CALIBRATED)


def _brighten(exposure: Exposure, factor: float) -> Exposure:
    if not exposure.microseconds:
        return exposure
    wanted = exposure.microseconds * factor
    gain = exposure.gain and exposure.gain * max(wanted / _LONGEST_US, 1)
    return replace(exposure, microseconds=max(round(min(wanted, _LONGEST_US), -2), 100), gain=gain)


def _look(rig: Rig, light: Light, exposure: Exposure) -> Frame:
    wanted = rig.camera.lock(exposure)
    return frames(rig.camera, rig.ring, rig.clock, light, wanted, preview=True, by_colour=False)[0]


def _middle(frame: Frame) -> NDArray[np.uint8]:
    height, width = frame.rgb.shape[:2]
    return frame.rgb[height // 4 : -(height // 4), width // 4 : -(width // 4)]


def _colour(frame: Frame) -> NDArray[np.float64]:
    return np.array(cv2.mean(_middle(frame))[:3])


def _card_level(frame: Frame, light: Light) -> float | None:
    """In the light's own channel, or green for white. None if it is uneven, or red like tissue."""
    channel, colour = 1 if light is Light.WHITE else light.channel, _colour(frame)
    patches = cv2.resize(_middle(frame), (8, 8), interpolation=cv2.INTER_AREA)[..., channel]
    level = float(colour[channel])
    return level if patches.std() < 0.1 * level + 1 and colour[0] < 1.35 * level + 2 else None
