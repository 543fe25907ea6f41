"""The ring, as the camera sees it: each light's level, colour and steadiness."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from colpo.device.app.doctor.camera import EXPOSURE_COLUMNS, exposure_cells
from colpo.device.app.doctor.findings import Notes
from colpo.device.errors import BadInput
from colpo.device.station import lighting
from colpo.device.station.frames import frames
from colpo.device.station.metering import metered
from colpo.hw.parts import LIGHTS, Exposure, Light
from colpo.hw.rig import Rig

_FRAMES, _WARMING = 12, 4  # a driver may start softly
_GRID = 48
_UNSTEADY = 0.02  # standard deviation over level
_STRAY = 0.25  # of the white light's level
_TINT = 1.3
_HIGH_GAIN = 4


@dataclass(frozen=True)
class _Look:
    colour: NDArray[np.float64]
    flicker: float
    banding: float


def exercise_ring(rig: Rig, data: Path, notes: Notes) -> str:
    looks = _looks(rig)
    rows = [
        (light.value, *(f"{level:.0f}" for level in look.colour))
        + (("-", "-") if light is Light.OFF else (f"{look.flicker:.1%}", f"{look.banding:.1%}"))
        for light, look in looks.items()
    ]
    heads = ("light", "R", "G", "B", "flicker", "banding")
    notes.table("Levels of 255, at the exposure chosen for white", heads, *rows)
    calibration = lighting.read_calibrations(data).get(rig.camera.name, {})
    _review(lighting.stored_calibrations(data).get(rig.camera.name, {}), notes)
    if not calibration:
        notes.warn("no calibration is in use for this camera. Calibrate it from the screen.")
    shares = lighting.check_lights(rig, calibration)
    _check_colours(looks)
    for light in LIGHTS:
        if (worst := max(looks[light].flicker, looks[light].banding)) > _UNSTEADY:
            notes.warn(
                f"the {light.value} light flickers or bands by {worst:.0%}. If the probe was in "
                "its holder, look for a PWM dimmer, a weak supply or a room lamp."
            )
    if looks[Light.OFF].colour.mean() > _STRAY * looks[Light.WHITE].colour.mean():
        notes.warn("the picture is bright with the ring off. Shut out the room's light.")
    if calibration and len(shares) < len(calibration):
        notes.warn("the grey card is not in view, so not every light met its calibration.")
    against = [f"; {name} is at {share:.0%} of its calibration" for name, share in shares.items()]
    return "each light is seen, in its own colour" + "".join(against)


def _looks(rig: Rig) -> dict[Light, _Look]:
    with metered(rig.camera, rig.ring, rig.clock) as automatic:
        wanted = rig.camera.lock(automatic)
        return {light: _look(rig, light, wanted) for light in Light}


def _look(rig: Rig, light: Light, wanted: Exposure) -> _Look:
    parts = rig.camera, rig.ring, rig.clock
    taken = frames(*parts, light, wanted, _WARMING + _FRAMES, preview=True, by_colour=False)
    small = [cv2.resize(f.rgb, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for f in taken]
    middle = np.array(small[_WARMING:], float)[:, 6:-6, 6:-6]
    levels = middle[..., light.channel]
    level = max(levels.mean(), 50)  # in a dark picture, noise would pass for flicker
    # A rolling shutter turns flicker into stripes along the rows. The scene has no such bias.
    banding = max(_ripple(levels.mean(2)) - _ripple(levels.mean(1)), 0)
    return _Look(middle.mean((0, 1, 2)), levels.mean((1, 2)).std() / level, banding / level)


def _ripple(profiles: NDArray[np.float64]) -> float:
    """What is left of each frame's profile without the smooth fall of light towards its edges."""
    basis = np.vander(np.linspace(-1, 1, profiles.shape[1]), 3)
    return float((profiles.T - basis @ np.linalg.lstsq(basis, profiles.T)[0]).std())


def _check_colours(looks: dict[Light, _Look]) -> None:
    """Against white, so that neither the scene's colour nor the white balance matters."""
    added = {light: (looks[light].colour - looks[Light.OFF].colour).clip(1) for light in LIGHTS}
    for light in LIGHTS:
        if light is Light.WHITE:
            continue
        share = added[light] / added[Light.WHITE]
        tint = share[light.channel] / share[np.argmin(light.colour)]
        if tint < 1 / _TINT:
            raise BadInput(
                f"the white and {light.value} strings are swapped. "
                "Exchange their wires, or their pins in the settings file."
            )
        if tint < _TINT:
            raise BadInput(
                f"the {light.value} light has the colour of the white one. "
                "Check its LEDs, and that the two strings are not joined."
            )


def _review(calibration: lighting.Calibration, notes: Notes) -> None:
    if not calibration:
        return
    rows = [
        (light.value, *exposure_cells(setting.exposure), setting.level)
        for light, setting in calibration.items()
    ]
    notes.table("The stored calibration", ("light", *EXPOSURE_COLUMNS, "level"), *rows)
    for light, setting in calibration.items():
        if (gain := setting.exposure.gain or 1) > _HIGH_GAIN:
            notes.warn(
                f"the {light.value} light is calibrated at gain {gain:.0f}, so pictures are noisy. "
                "Calibrate again; if it stays, the light is too weak."
            )
