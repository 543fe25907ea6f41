"""Controls in and metadata out, after libcamera's ipa_base.cpp.

It lives as long as libcamera's CameraManager, so what it was told outlasts stop and configure.
"""

from support.pi_camera.af import Af
from support.pi_camera.agc import Agc
from support.pi_camera.colour import Alsc, Awb, Contrast
from support.pi_camera.controls import ControlInfo, controls, single
from support.pi_camera.values import Rectangle

_ANYWHERE = ControlInfo(Rectangle(), Rectangle(65535, 65535, 65535, 65535), Rectangle())
# Accepted, and without effect here.
_UNMODELLED = {
    "AeMeteringMode": ControlInfo(0, 3, 0),
    "AeConstraintMode": ControlInfo(0, 3, 0),
    "AeExposureMode": ControlInfo(0, 3, 0),
    "AeFlickerMode": ControlInfo(0, 1, 0),
    "AwbMode": ControlInfo(0, 7, 0),
    "HdrMode": ControlInfo(0, 4, 0),
    "NoiseReductionMode": ControlInfo(0, 4, 0),
    "Brightness": ControlInfo(-1.0, 1.0, 0.0),
    "Contrast": ControlInfo(0.0, 32.0, 1.0),
    "Saturation": ControlInfo(0.0, 32.0, 1.0),
    "Sharpness": ControlInfo(0.0, 16.0, 1.0),
}
_LONGEST_LINES = 65535


class Ipa:
    def __init__(self, chip, algorithms, generation, rng):
        self._chip, self._has_modes = chip, generation == "modes"
        self.agc = Agc(chip, algorithms["rpi.agc"])
        self.awb = Awb(chip, algorithms["rpi.awb"], int(rng.integers(10)))
        self.alsc = Alsc(algorithms.get("rpi.alsc"), int(rng.integers(12)))
        self.contrast = Contrast(algorithms.get("rpi.contrast"))
        self.af = Af(algorithms["rpi.af"], rng) if chip.has_lens else None
        self._started = False

    def advertised(self, mode):
        """The limits are only true once a mode is configured."""
        offered = _UNMODELLED | {
            "AeEnable": ControlInfo(False, True, True),
            "ExposureTime": ControlInfo(1, 66666, 20000),
            "AnalogueGain": ControlInfo(1.0, 16.0, 1.0),
            "ExposureValue": ControlInfo(-8.0, 8.0, 0.0),
            "FrameDurationLimits": ControlInfo(33333, 250_000_000, (33333, 33333)),
            "AwbEnable": ControlInfo(False, True),
            "ColourGains": ControlInfo(0.0, 32.0),
            "ScalerCrop": _ANYWHERE,
        }
        if self._has_modes:
            offered |= dict.fromkeys(("ExposureTimeMode", "AnalogueGainMode"), ControlInfo(0, 1, 0))
        if self.af:
            highest = {"AfMode": 2, "AfRange": 2, "AfSpeed": 1, "AfMetering": 1, "AfTrigger": 1}
            offered |= {name: ControlInfo(0, most, 0) for name, most in highest.items()}
            offered |= {"AfPause": ControlInfo(0, 2, 0), "AfWindows": _ANYWHERE}
            offered["LensPosition"] = ControlInfo(*(self.af.limits if mode else (0.0, 32.0, 1.0)))
        if mode:
            chip, longest = self._chip, int(_LONGEST_LINES * mode.line_us)
            shortest, margin = (
                chip.advertised_lines * mode.line_us,
                chip.margin_lines * mode.line_us,
            )
            offered["ExposureTime"] = ControlInfo(int(shortest), int(longest - margin), 20000)
            offered["AnalogueGain"] = ControlInfo(*map(single, chip.gain_limits), 1.0)
            offered["FrameDurationLimits"] = ControlInfo(int(mode.frame_us), longest, (33333,) * 2)
        return offered

    def start(self, mode, given):
        """The first registers, and how many frames to withhold while the algorithms start."""
        self.apply(given)
        if self.af:
            self.af.start()
        converging = max(self.agc.convergence_frames, 3 * self.awb.automatic)
        withheld = converging + 1 if converging and not self._started else 0
        self._started = True
        return self.agc.switch(mode), withheld

    def apply(self, given):
        self._apply_exposure(given)
        if "FrameDurationLimits" in given:
            least, most = given["FrameDurationLimits"]
            self.agc.frame_limits = least or 33333, max(most or 250e6, least)
        self.agc.ev = given.get("ExposureValue", self.agc.ev)
        if given.get("AwbEnable"):
            self.awb.automatic = True
        elif "AwbEnable" in given:
            self.awb.hold()
        if "ColourGains" in given and all(given["ColourGains"]):
            self.awb.hold(*given["ColourGains"])
        elif "ColourGains" in given:
            self.awb.automatic = True
        if self.af:
            self.af.apply(given)

    def _apply_exposure(self, given):
        agc = self.agc
        for name, fixed, chosen in (
            ("ExposureTime", "fixed_us", agc.microseconds),
            ("AnalogueGain", "fixed_gain", agc.gain),
        ):
            manual = given.get(f"{name}Mode")
            if manual and not self._has_modes:
                manual = None  # picamera2 adds it; its forerunners sent the bare value
            if manual is None and "AeEnable" in given:
                manual = not given["AeEnable"]
            if manual is not None:
                setattr(agc, fixed, chosen if manual else 0)
            if name in given and (getattr(agc, fixed) or not self._has_modes):
                setattr(agc, fixed, given[name])

    def metadata(self, exposed):
        red, _, blue = self.awb.value
        told = {
            "ExposureTime": int(exposed.microseconds),
            "AnalogueGain": single(exposed.gain),
            "DigitalGain": single(exposed.digital_gain),
            "FrameDuration": int(exposed.frame_us),
            "ColourGains": (float(red), float(blue)),
        }
        if not self._has_modes:
            told["AeLocked"] = self.agc.locked
        elif self.agc.manual:
            told["AeState"] = int(controls.AeStateEnum.Idle)
        else:
            states = controls.AeStateEnum
            told["AeState"] = int(states.Converged if self.agc.locked else states.Searching)
        if self.af:
            told["LensPosition"] = single(self.af.position)
            told["AfState"], told["AfPauseState"] = int(self.af.state), 2 * self.af.paused
        return told
