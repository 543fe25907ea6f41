"""A quick binned mode for the live view, and the full mode for stills and whenever locked.

A change of settings restarts the stream. libcamera then applies them to the very first frame,
whereas in a running stream they take half a dozen frames, each a tenth of a second.
"""

import math
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import cv2

from colpo.hw.parts import Exposure, Frame, HardwareError, Part
from colpo.hw.picamera.connection import Connection
from colpo.hw.picamera.modes import Stream, plan
from colpo.hw.picamera.tuning import HANDHELD_US

# libcamera's enumerations
_AF_MANUAL, _AF_CONTINUOUS = 0, 2
_AF_RANGE_FULL = 2  # the normal range ends at 8 cm, and the macro range may end at 25
_AF_SCANNING, _AF_FOCUSED, _AF_FAILED = 1, 2, 3
_AE_CONVERGED = 2

# Zero hands exposure time and gain back to the camera; AeEnable alone has failed to.
_AUTOMATIC = {"ExposureTime": 0, "AnalogueGain": 0, "AwbEnable": True}
_LONGEST_US = 250_000  # so that a read returns in good time
_STILL_FRAME_US = (100, _LONGEST_US + 10_000)
_LEAST_COLOUR_GAIN = 0.1  # zero would mean automatic
_LENS_FRAMES = 24  # it moves 1.5 dioptres a frame, and the widest lens has 35
_HANDOVER_FRAMES = 6  # for a control to pass through the queue of requests
_READOUT_S = 0.001  # the stamp may come a few rows after the first has been read


class PiCamera:
    simulated = False

    def __init__(self, profile: str, width: int, height: int) -> None:
        self._stream: Stream | None = None
        self._locked: Exposure | None = None
        self._chosen: Exposure | None = None  # by the camera, before it was locked
        self._unread: Frame | None = None
        self._handed_over = 0  # the frame by which an unlocking has landed
        self._connection = Connection()
        try:
            self._plan = self._connection.call(lambda it: plan(it, profile, (width, height)))
            if "ColourGains" not in self._plan.limits:
                raise HardwareError(Part.CAMERA, "it is monochrome. Fit a colour camera.")
            self._start(self._plan.live, _AUTOMATIC | self._focus(None))
        except HardwareError:
            self.close()
            raise
        self.name = self._plan.name

    def read(self, *, preview: bool = False) -> Frame:
        stream = self._plan.live if preview and not self._locked else self._plan.still
        if stream is not self._stream:
            self._start(stream, _AUTOMATIC | self._focus(None))
        frame, self._unread = self._unread or self._next(), None
        if preview and self._locked:
            small: Any = cv2.resize(frame.rgb, self._plan.live.size, interpolation=cv2.INTER_AREA)
            return replace(frame, rgb=small)
        return frame

    def lock(self, exposure: Exposure | None) -> Exposure:
        if exposure is None:
            self._unlock()
            return Exposure()
        held = self._locked
        if held is None:
            held = self._chosen = self._next().exposure
        given = {name: value for name, value in asdict(exposure).items() if value is not None}
        wanted = self._within_limits(replace(held, **given))
        found = self._hold(wanted)
        # libcamera makes up for the sensor's steps with digital gain, which no Exposure records.
        if not math.isclose(_amount(found), _amount(wanted), rel_tol=0.01):
            found = self._hold(found)
        return found

    def describe(self) -> dict[str, str]:
        def span(control: str) -> str:
            least, most, _ = self._plan.limits[control]
            return f"{least:g} to {min(most, _LONGEST_US):g}"

        still, live = self._plan.still, self._plan.live
        return {
            "driver": "picamera2",
            "picamera2": version("picamera2"),
            "libcamera": self._connection.call(lambda camera: camera.camera_manager.version),
            "modes": "; ".join(map(str, self._plan.modes)),
            "stills": "{}x{} from {}".format(*still.size, still.mode),
            "live view": "{}x{} from {}".format(*live.size, live.mode),
            "crop": "{2}x{3} at {0}, {1}".format(*self._plan.crop),
            "exposure (microseconds)": span("ExposureTime"),
            "gain": span("AnalogueGain"),
            "focus (dioptres)": span("LensPosition") if self._has_lens else "fixed",
        }

    def close(self) -> None:
        self._connection.close()

    @property
    def _has_lens(self) -> bool:
        return "LensPosition" in self._plan.limits

    def _start(
        self, stream: Stream, controls: dict[str, Any], then: dict[str, Any] | None = None
    ) -> None:
        def restart(camera: Any) -> None:
            camera.stop()
            if stream is not self._stream:
                camera.configure(stream.configuration)
            if stream is self._plan.still:
                camera.set_controls({"FrameDurationLimits": _STILL_FRAME_US})
            camera.set_controls(controls)
            camera.start()
            with camera.request_lock:  # or a frame that is just being recycled could wipe them
                camera.set_controls(then or {})

        self._connection.call(restart)
        self._stream, self._unread = stream, None
        self._handed_over = self._connection.frames + _HANDOVER_FRAMES if then else 0

    def _hold(self, exposure: Exposure) -> Exposure:
        """Returns what the sensor made of it, which holds for any sensor and any kernel."""
        lens = exposure.lens_position
        self._start(self._plan.still, _fixed(exposure) | self._focus(lens))
        self._locked = exposure
        for _ in range(_LENS_FRAMES):
            self._unread = self._next()
            reached = self._unread.exposure.lens_position
            if lens is None or reached is None or abs(reached - lens) < 0.01:
                break
        assert self._unread
        self._locked = self._unread.exposure
        return self._locked

    def _unlock(self) -> None:
        """Carry on from the camera's last choice. From green's, it would take seconds to return."""
        if not (self._locked and self._chosen):
            return
        live = self._plan.live
        microseconds = (self._chosen.microseconds or 0) / self._brightening(live)
        resumed = _fixed(replace(self._chosen, microseconds=microseconds))
        self._start(live, resumed | self._focus(None), then=_AUTOMATIC)
        self._locked = None

    def _focus(self, dioptres: float | None) -> dict[str, Any]:
        if not self._has_lens:
            return {}
        if dioptres is None:
            return {"AfMode": _AF_CONTINUOUS, "AfRange": _AF_RANGE_FULL}
        return {"AfMode": _AF_MANUAL, "LensPosition": dioptres}

    def _within_limits(self, exposure: Exposure) -> Exposure:
        def within(control: str, value: float | None, floor: float = 0) -> float | None:
            if value is None or control not in self._plan.limits:
                return None
            least, most, _ = self._plan.limits[control]
            return float(min(max(value, least, floor), most, _LONGEST_US))

        return Exposure(
            within("ExposureTime", exposure.microseconds),
            within("AnalogueGain", exposure.gain),
            within("ColourGains", exposure.red_gain, _LEAST_COLOUR_GAIN),
            within("ColourGains", exposure.blue_gain, _LEAST_COLOUR_GAIN),
            within("LensPosition", exposure.lens_position),
        )

    def _brightening(self, stream: Stream) -> float:
        return stream.sensitivity / self._plan.still.sensitivity

    def _next(self) -> Frame:
        assert self._stream
        rgb, said = self._connection.capture()
        microseconds = said["ExposureTime"]
        # A Pi stamps a frame as its first row is read out, whatever libcamera's manual says.
        began_s = said["SensorTimestamp"] / 1e9 - microseconds / 1e6 - _READOUT_S

        # Report what would make a still as bright: more time if the hand allows, else more gain.
        needed = microseconds * self._brightening(self._stream)
        microseconds = min(needed, max(microseconds, HANDHELD_US))
        gain = said["AnalogueGain"] * (needed / microseconds)
        red, blue = said.get("ColourGains", (None, None))
        exposure = Exposure(microseconds, gain, red, blue, said.get("LensPosition"))
        if self._locked:
            return Frame(rgb, began_s, exposure)

        # libcamera said AeLocked until 0.5.
        converged = said.get("AeLocked", said.get("AeState") == _AE_CONVERGED)
        focus = said.get("AfState")
        handing_over = self._connection.frames < self._handed_over
        settling = handing_over or not converged
        focused = focus == _AF_FOCUSED if focus in (_AF_SCANNING, _AF_FOCUSED, _AF_FAILED) else None
        return Frame(rgb, began_s, exposure, settling, focused)


def _fixed(exposure: Exposure) -> dict[str, Any]:
    # libcamera rounds down, both what it is given and what it reports. Without a nudge, a value
    # that it reported would come back a step lower.
    controls = {
        "ExposureTime": int(exposure.microseconds or 0) + 1,
        "AnalogueGain": (exposure.gain or 1) * 1.00001,
        "AwbEnable": False,
    }
    if exposure.red_gain and exposure.blue_gain:
        return controls | {"ColourGains": (exposure.red_gain, exposure.blue_gain)}
    return controls


def _amount(exposure: Exposure) -> float:
    return (exposure.microseconds or 0) * (exposure.gain or 0)
