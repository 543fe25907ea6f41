"""Calibrating each light on a grey card, and noticing later that one is dim or dead."""

from dataclasses import replace
from pathlib import Path

import cv2
import msgspec

from colpo.device.errors import BadInput
from colpo.device.files.durable import read_json, write_file
from colpo.device.language import N_
from colpo.device.station.frames import colour, middle
from colpo.device.station.metering import LONGEST_US, level_channel, look, metered, steer
from colpo.hw.parts import LIGHTS, Exposure, Frame, HardwareError, Light, Part
from colpo.hw.rig import Rig

NOT_CALIBRATED = N_("Not calibrated. Fill the view with the grey card, and check the lights.")
_FILE = "calibration.json"
_GREY = 118  # an 18% card in sRGB
_NEAR = 0.15  # of that grey, for a camera whose steps are coarse
_DIM = 0.8  # of the calibrated level; with gamma, some 60% of the light
_ROOM = 0.73  # of a light's level; with gamma, the room then gives at least as much as the ring
_TOO_DIM = "Clean the ring and calibrate again, or replace it."
_TOO_BRIGHT = "Shade the card from the room's light; if this stays, calibrate again."
_SEEN = 4  # levels by which a light must outshine the dark


class Setting(msgspec.Struct, frozen=True):
    exposure: Exposure
    level: float  # as `_level` gave it


Calibration = dict[Light, Setting]


def calibrate(rig: Rig) -> Calibration:
    """Raises BadInput unless the view is of a card that each light can bring near to grey."""
    calibration = Calibration()
    with metered(rig.camera, rig.ring, rig.clock) as exposure:
        if not _is_card(_look(rig, Light.WHITE, exposure), Light.WHITE):
            raise BadInput(NOT_CALIBRATED)  # before a white balance can turn tissue grey
        for light in LIGHTS:
            frame = steer(rig.camera, rig.ring, rig.clock, light, exposure, [_GREY] * 3)
            exposure, level = frame.exposure, _level(frame, light)
            near = abs(level / _GREY - 1) < _NEAR if exposure.microseconds else level > 4 * _SEEN
            dark = _level(_look(rig, Light.OFF, exposure), light)
            # An exposure that counts on the room's light would be too short inside a speculum.
            its_own = dark <= (_ROOM * level if exposure.microseconds else level - _SEEN)
            if not (_is_card(frame, light) and near and its_own):
                raise BadInput(NOT_CALIBRATED)
            calibration[light] = Setting(replace(exposure, lens_position=None), round(level, 1))
    return calibration


def check_lights(rig: Rig, calibration: Calibration) -> dict[str, float]:
    """Raises HardwareError if a light adds nothing, or has changed on the card. Returns levels."""
    levels = {}
    with metered(rig.camera, rig.ring, rig.clock) as automatic:
        for light in LIGHTS:
            setting = calibration.get(light)
            exposure = setting.exposure if setting else automatic
            dark = _look(rig, Light.OFF, exposure)
            looks = (_look(rig, light, exposure) for _ in range(5))  # a driver may start softly
            lit = next(
                (seen for seen in looks if (colour(seen) - colour(dark)).max() >= _SEEN), None
            )
            if not lit:
                fix = "Put the probe in its holder; if this stays, check the ring's cable."
                raise HardwareError(Part.RING, f"no {light.value} light is seen. {fix}")
            # A camera whose exposure cannot be fixed makes up for a dim light.
            if setting and exposure.microseconds and _is_card(lit, light):
                levels[light.value] = share = round(_level(lit, light) / setting.level, 2)
                if not _DIM <= share <= 1 / _DIM:
                    fix = _TOO_DIM if share < _DIM else _TOO_BRIGHT
                    raise HardwareError(
                        Part.RING, f"the {light.value} light is at {share:.0%}. {fix}"
                    )
    return levels


def stored_calibrations(data: Path) -> dict[str, Calibration]:
    return read_json(data / _FILE, dict[str, Calibration], {})


def read_calibrations(data: Path) -> dict[str, Calibration]:
    """Those fit for use, by camera name. Where there is none, the screen asks for one."""
    stored = stored_calibrations(data)
    return {name: each for name, each in stored.items() if not any(map(_noisy, each.values()))}


def write_calibrations(data: Path, calibrations: dict[str, Calibration]) -> None:
    write_file(data / _FILE, msgspec.json.encode(calibrations))


def _noisy(setting: Setting) -> bool:
    """Whether it has gain where time would have done, as one made before the camera settled has."""
    time, gain = setting.exposure.microseconds, setting.exposure.gain
    return bool(setting.exposure.red_gain and time and gain and gain > 2 and time < LONGEST_US / 2)


def _look(rig: Rig, light: Light, exposure: Exposure) -> Frame:
    return look(rig.camera, rig.ring, rig.clock, light, exposure)


def _level(frame: Frame, light: Light) -> float:
    return float(colour(frame)[level_channel(light)])


def _is_card(frame: Frame, light: Light) -> bool:
    """Not if it is uneven, or red like tissue."""
    patches = cv2.resize(middle(frame), (8, 8), interpolation=cv2.INTER_AREA)
    level = _level(frame, light)
    even = patches[..., level_channel(light)].std() < 0.1 * level + 1
    return bool(even and colour(frame)[0] < 1.35 * level + 2)
