"""What every camera owes the station. Each check takes a Rig, and needs no pytest.

`MANNERS` hold for any camera. `IN_THE_LIGHT` need one that looks at its ring, on the grey card.
`LOCKED` also need one whose exposure can be set.
"""

from dataclasses import replace

import numpy as np

from colpo.device.station import lighting
from colpo.device.station.capture import capture
from colpo.device.station.frames import as_wanted, colour, frames
from colpo.device.station.metering import is_steady, look, metered, settle
from colpo.hw.parts import LIGHTS, Exposure, Light


def _parts(rig):
    return rig.camera, rig.ring, rig.clock


def _locked_stills(rig, exposure, count, light=Light.WHITE):
    wanted = rig.camera.lock(exposure)
    return wanted, frames(*_parts(rig), light, wanted, count, by_colour=False)


def it_has_a_name_and_describes_itself(rig):
    rig.camera.read()
    assert rig.camera.name not in ("", "unknown")
    described = rig.camera.describe()
    assert described
    assert all(isinstance(text, str) and text for pair in described.items() for text in pair)


def previews_and_stills_are_pictures_of_one_shape(rig):
    still, preview = rig.camera.read().rgb, rig.camera.read(preview=True).rgb
    for rgb in (still, preview):
        assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)
    assert abs(still.shape[1] / still.shape[0] - preview.shape[1] / preview.shape[0]) < 0.02


def a_frame_is_its_readers_to_keep(rig):
    kept = rig.camera.read().rgb
    copy = kept.copy()
    frames(*_parts(rig), Light.GREEN, Exposure(), 8, by_colour=False)
    assert (kept == copy).all()


def frames_began_in_the_past_and_catch_up_after_a_pause(rig):
    rig.camera.read(preview=True)
    rig.clock.sleep(3)
    woken_s, times = rig.clock.monotonic(), []
    for _ in range(12):
        times.append(rig.camera.read(preview=True).began_s)
        assert times[-1] <= rig.clock.monotonic()
    assert times[-1] > woken_s


def it_reports_what_it_locked_to_and_that_is_a_fixed_point(rig):
    with metered(*_parts(rig)) as chosen:
        for factor in (1, 0.613, 1.377):
            time = chosen.microseconds and chosen.microseconds * factor
            wanted, _ = _locked_stills(rig, replace(chosen, microseconds=time), 1)
            assert all(as_wanted(rig.camera.read().exposure, wanted) for _ in range(4))
            assert as_wanted(rig.camera.lock(wanted), wanted)


def what_is_beyond_its_limits_is_brought_within_them(rig):
    with metered(*_parts(rig)) as chosen:
        wanted, _ = _locked_stills(rig, replace(chosen, microseconds=0.01, gain=1e4), 1)
    assert wanted.microseconds is None or wanted.microseconds > 0.01
    assert wanted.gain is None or wanted.gain < 1e4


def it_settles_from_the_dark_and_then_stays(rig):
    rig.ring.show(Light.OFF)
    rig.camera.read(preview=True)
    rig.clock.sleep(3)
    readings = settle(*_parts(rig))
    assert is_steady(readings)
    later = frames(*_parts(rig), Light.WHITE, Exposure(), 60, preview=True)[-1]
    assert np.allclose(readings[-1].colour, colour(later), rtol=0.04)


def locking_what_it_chose_keeps_the_picture(rig):
    chosen = settle(*_parts(rig))[-1].colour
    (frame,) = capture(*_parts(rig), [Light.WHITE])[Light.WHITE]
    assert np.allclose(colour(frame), chosen, rtol=0.08)


def a_locked_preview_is_as_bright_as_a_still(rig):
    with metered(*_parts(rig)) as chosen:
        preview = look(*_parts(rig), Light.WHITE, chosen)
        _, (still,) = _locked_stills(rig, chosen, 1)
    assert np.allclose(colour(preview), colour(still), atol=3)


def a_locked_picture_does_not_adapt(rig):
    """After seconds in another light, the same settings give the same picture, to its corners."""
    with metered(*_parts(rig)) as chosen:
        _, (before,) = _locked_stills(rig, chosen, 1)
        frames(*_parts(rig), Light.GREEN, Exposure(), 40, preview=True, by_colour=False)
        _, (after,) = _locked_stills(rig, chosen, 1)
    for rows, columns in ((slice(20), slice(20)), (slice(None), slice(None))):
        first, second = (frame.rgb[rows, columns].mean((0, 1)) for frame in (before, after))
        assert np.allclose(first, second, atol=2)


def it_calibrates_and_holds_steady(rig):
    calibration = lighting.calibrate(rig)
    for setting in calibration.values():
        time, gain = setting.exposure.microseconds, setting.exposure.gain
        assert not setting.exposure.red_gain or gain < 1.2 or time > 30_000
    levels = lighting.check_lights(rig, calibration)
    assert all(abs(levels[light.value] - 1) <= 0.05 for light in LIGHTS)


def pairs_show_their_light_in_every_row(rig):
    exposures = {light: setting.exposure for light, setting in lighting.calibrate(rig).items()}
    for press in range(6):
        rig.clock.sleep(0.007 * press)  # each meets the sensor in another phase
        bursts = capture(*_parts(rig), calibration=exposures)
        assert tuple(bursts) == LIGHTS
        for light, (frame,) in bursts.items():
            red, *others = rows = frame.rgb[:, ::8].mean(1).T
            if light is Light.WHITE:
                assert (np.max(others, 0) <= 1.3 * red).all()
            else:
                assert (rows[light.channel] > 1.3 * red).all()
            assert rows.max(0).min() > 0.5 * np.median(rows.max(0))


MANNERS = (
    it_has_a_name_and_describes_itself,
    previews_and_stills_are_pictures_of_one_shape,
    a_frame_is_its_readers_to_keep,
    frames_began_in_the_past_and_catch_up_after_a_pause,
    it_reports_what_it_locked_to_and_that_is_a_fixed_point,
    what_is_beyond_its_limits_is_brought_within_them,
)
IN_THE_LIGHT = (
    it_settles_from_the_dark_and_then_stays,
    locking_what_it_chose_keeps_the_picture,
    a_locked_preview_is_as_bright_as_a_still,
    pairs_show_their_light_in_every_row,
)
LOCKED = (a_locked_picture_does_not_adapt, it_calibrates_and_holds_steady)
