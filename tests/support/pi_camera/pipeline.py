"""A streaming sensor and its queue of requests, after libcamera's pipeline/rpi."""

from collections import deque
from functools import cache

import numpy as np

from support.pi_camera.configuration import CameraConfiguration
from support.pi_camera.controls import IDS, PROPERTIES, ControlInfo
from support.pi_camera.ipa import Ipa
from support.pi_camera.isp import Capture
from support.pi_camera.values import FrameMetadata, Rectangle, Request, Size

# Estimates: no board was timed.
_CONFIGURE_S, _START_S, _STOP_S, _RELEASE_S = 0.04, 0.06, 0.03, 0.2
_ISP_PIXELS_PER_S = {"vc4": 250e6, "pisp": 800e6}

_ALGORITHM_PERIOD_S = 0.9 / 30  # they sit out frames that come faster
_TOO_DARK_TO_FOCUS = 0.01


class Pipeline:
    """Its public methods from `acquire` to `stop` are those of `libcamera.Camera`."""

    def __init__(self, sensor, algorithms):
        self._sensor, self._chip, self._rng = sensor, sensor.chip, sensor.rng
        self.id = f"/base/soc/i2c0mux/i2c@1/{self._chip.name}@1a"
        self.ipa = Ipa(self._chip, algorithms, sensor.generation, self._rng)
        self.configuration, self.crops, self.streaming, self._acquired = None, [], False, False
        self.queue, self.ready = deque(), []
        self._stalled, self._shift = False, np.zeros(2)

    @property
    def mode(self):
        return self.configuration.mode if self.configuration else None

    @property
    def controls(self):
        offered = self.ipa.advertised(self.mode)
        if self.mode:
            crops = [Rectangle(*crop) for crop in self._default_crops()]
            least = Rectangle(*self.mode.crop[:2], 64, 64)
            offered["ScalerCrop"] = ControlInfo(least, Rectangle(*self.mode.crop), crops[0])
            if self._sensor.platform == "pisp" and len(crops) == 2:
                offered["ScalerCrops"] = ControlInfo(*crops, crops[0])
        return {IDS[name]: limits for name, limits in offered.items()}

    @property
    def properties(self):
        chip, mode = self._chip, self.mode
        known = {"Model": chip.name, "Location": 2, "Rotation": 180, "ColorFilterArrangement": 0}
        known["PixelArraySize"] = Size(*chip.array)
        known["PixelArrayActiveAreas"] = (Rectangle(0, 0, *chip.array),)
        known["ScalerCropMaximum"] = Rectangle(*mode.crop) if mode else Rectangle()
        if mode:
            known["SensorSensitivity"] = float(mode.sensitivity)
        return {PROPERTIES[name]: value for name, value in known.items()}

    def acquire(self):
        if self._acquired:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self._acquired = True

    def release(self):
        self._acquired = False
        self._sensor.spend(_RELEASE_S)

    def generate_configuration(self, roles):
        return CameraConfiguration(roles, self._chip, self._sensor.platform)

    def configure(self, configuration):
        self.configuration = configuration
        self.crops = self._default_crops()
        self._sensor.spend(_CONFIGURE_S)

    def create_request(self, cookie):
        return Request(cookie)

    def start(self, controls):
        given = {control.name: control.cast(value) for control, value in controls.items()}
        self._crop(given)
        self._registers, self._withheld = self.ipa.start(self.mode, given)
        self._sensor.spend(_START_S)
        self.streaming, self._stalled = True, False
        self._delayed, self._number, self._ran_s = deque(), 0, -1.0
        wait_us = self._registers.microseconds + self._rng.uniform(0, 10_000)
        self._read_s = self._sensor.clock.monotonic() + wait_us / 1e6

    def queue_request(self, request):
        if not self.streaming:
            raise RuntimeError("Failed to queue request: Permission denied")
        self.queue.append((self._sensor.clock.monotonic(), request))

    def stop(self):
        """Controls that were still waiting in a request are lost with it."""
        self.streaming = False
        self.queue.clear()
        self._sensor.spend(_STOP_S)

    @property
    def due_s(self):
        """When the next frame is finished. Once the cable has failed, only a restart helps."""
        self._stalled |= self.streaming and self._sensor.unplugged
        if self._stalled or not self.streaming:
            return None
        width, height = self.mode.size
        return self._end_s + width * height / _ISP_PIXELS_PER_S[self._sensor.platform]

    def skip(self, seconds):
        """Frames that nobody will see, and in which nothing changes."""
        period_s = self._registers.frame_us / 1e6
        self._read_s += seconds // period_s * period_s

    def finish_frame(self):
        """With no request waiting in time, the frame is lost, and the algorithms never see it."""
        wants_raw = any(stream.raw for stream in self.configuration)
        if self.queue and self.queue[0][0] <= (self._read_s if wants_raw else self._end_s):
            self._complete(self.queue.popleft()[1])
        self._number += 1
        before = self._registers
        while self._delayed and self._delayed[0][0] <= self._number:
            self._registers = self._delayed.popleft()[1]
        # A row cannot start its next exposure before it has been read.
        self._read_s += max(before.frame_us, self._registers.microseconds) / 1e6

    @property
    def _end_s(self):
        return self._read_s + self.mode.size[1] * self.mode.line_us / 1e6

    def _complete(self, request):
        ipa, capture = self.ipa, self._expose()
        if request.controls:
            ipa.apply(request.controls)
            self._crop(request.controls)
        capture.colour_gains = ipa.awb.value
        capture.curves = ipa.contrast.stretch, ipa.contrast.gamma
        capture.shading = ipa.alsc.strength, ipa.alsc.value if ipa.alsc.adaptive else None
        told = ipa.metadata(self._registers)
        if self._withheld or self._read_s - self._ran_s >= _ALGORITHM_PERIOD_S:
            self._run_algorithms(capture)
        # A Pi stamps the start of readout, which is why picamera2 takes the exposure off it.
        told["SensorTimestamp"] = round(self._read_s * 1e9)
        told["ScalerCrop"] = Rectangle(*self.crops[0])
        request.metadata = {IDS[name]: value for name, value in told.items()}
        request.status = Request.Status.Complete
        status = FrameMetadata.Status.Startup if self._withheld else FrameMetadata.Status.Success
        self._withheld = max(self._withheld - 1, 0)
        crops = dict(zip(self.configuration.outputs, self.crops, strict=True))
        for stream, buffer in request.buffers.items():
            buffer.metadata.status = status
            self._sensor.fill(buffer, stream, capture, crops.get(stream))
        self.ready.append(request)

    def _expose(self):
        sensor, exposed, af = self._sensor, self._registers, self.ipa.af
        view = sensor.view(self._read_s)
        self._shift = 0.97 * self._shift + self._rng.normal(0, 0.0009, 2)  # the hand wanders
        return Capture(
            sensor,
            self._chip,
            self.mode,
            self._read_s,
            exposed,
            view,
            sensor.spells(self._read_s - exposed.microseconds / 1e6, self._end_s),
            sensor.focus - af.position if af else 0,
            (0, 0) if view.patient is None else tuple(self._shift),
            self._number,
        )

    def _run_algorithms(self, capture):
        ipa, statistics = self.ipa, cache(capture.statistics)
        self._ran_s = self._read_s
        registers = ipa.agc.process(capture.exposed, statistics, ipa.awb.value)
        # They are written as a frame starts. A Pi 4 has its statistics only after the ISP.
        known_s = self.due_s if self._sensor.platform == "vc4" else self._end_s
        late = known_s > self._read_s + capture.exposed.frame_us / 1e6
        self._delayed.append((self._number + 1 + late + self._chip.delay_frames, registers))
        ipa.awb.process(statistics)
        ipa.alsc.process(statistics)
        ipa.contrast.process(statistics, ipa.awb.value)
        if ipa.af:
            light = float(statistics()[..., 1].mean()) if ipa.af.mode else 0
            measurable = self._sensor.has_detail and _TOO_DARK_TO_FOCUS < light < 0.98
            ipa.af.process(capture.defocus if measurable else None, light)

    def _default_crops(self):
        return [self.configuration.default_crop(each) for each in self.configuration.outputs]

    def _crop(self, given):
        wanted = given.get("ScalerCrops")
        if not wanted and "ScalerCrop" in given:
            wanted = [given["ScalerCrop"]] * len(self.crops)
        if wanted:
            fitted = [self.configuration.fitted(crop) for crop in wanted]
            self.crops = fitted + self.crops[len(fitted) :]
