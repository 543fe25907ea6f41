"""Live view. It lights the ring while it is wanted, and keeps watch on the camera when not."""

from dataclasses import dataclass
from functools import partial

from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.guidance import Advice, advise
from colpo.device.analysis.overlays import fitted
from colpo.device.station.health import Health
from colpo.device.station.worker import Worker
from colpo.hw.parts import HardwareError, Light, Part
from colpo.hw.rig import Rig
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

ZOOMS = (1, 2, 4)
_ADVICE_EVERY_S = 0.3
_IDLE_CHECK_EVERY_S = 2
_STALLED_S = 8
_REST_S = 5  # after the longest on-time


@dataclass(frozen=True)
class _Request:
    light: Light
    zoom: int
    iodine: bool
    since_s: float  # older frames may show another light, or another woman


class Viewfinder:
    def __init__(self, rig: Rig, worker: Worker, health: Health, longest_light_s: float) -> None:
        self.green, self.zoom = False, 1
        self.size = (640, 480)
        self.bundle: Bundle | None = None  # one that is valid for this camera
        self.picture: Picture | None = None
        self.advice: Advice | None = None
        self.resting = False
        self._rig, self._worker, self._health = rig, worker, health
        self._longest_light_s = longest_light_s
        self._request = _Request(Light.OFF, 1, False, 0)
        self._dark_s = self._next_s = self._advised_s = rig.clock.monotonic()
        self._advised: Picture | None = None

    def wake(self) -> None:
        if self._rig.clock.monotonic() - self._request.since_s >= _REST_S:
            self.resting = False

    def tick(self, live: bool, iodine: bool = False) -> None:
        now_s = self._rig.clock.monotonic()
        self.resting = live and (self.resting or now_s - self._dark_s > self._longest_light_s)
        light = Light.GREEN if self.green and not iodine else Light.WHITE
        if not live or self.resting:
            light, self._dark_s = Light.OFF, now_s
        if not live:
            self.green, self.zoom = False, 1
        if (light, self.zoom) != (self._request.light, self._request.zoom):
            self._request, self._next_s = _Request(light, self.zoom, iodine, now_s), now_s
            self._advised = None
            if light is Light.OFF:
                self.picture = self.advice = None
        if self._worker.stalled_s > _STALLED_S:
            self._failed(HardwareError(Part.CAMERA, "it has stopped answering."))
        elif not self._worker.busy and now_s >= self._next_s:
            request = self._request
            advising = now_s - self._advised_s >= _ADVICE_EVERY_S and request.zoom == 1
            look = partial(self._look, request, advising, self._advised)
            self._worker.submit(look, partial(self._seen, request), self._failed)

    def _look(
        self, request: _Request, advising: bool, earlier: Picture | None
    ) -> tuple[Picture, Advice | None] | None:
        self._rig.ring.show(request.light)
        frame = self._rig.camera.read(preview=request.zoom == 1)
        if request.light is Light.OFF or frame.began_s < request.since_s:
            return None
        height, width = frame.rgb.shape[:2]
        if request.zoom > 1:
            x, y = (round(side * (1 - 1 / request.zoom) / 2) for side in (width, height))
            size = self.size[0], round(self.size[0] * height / width)
            return resample(frame.rgb, *size, (x, y, width - x, height - y)), None
        picture = fitted(frame.rgb, *self.size)
        if not advising:
            return picture, None
        green = request.light is Light.GREEN
        return picture, advise(picture, earlier, self.bundle, green=green, iodine=request.iodine)

    def _seen(self, request: _Request, seen: tuple[Picture, Advice | None] | None) -> None:
        self._health.clear(Part.CAMERA)
        now_s = self._rig.clock.monotonic()
        if request is not self._request:
            return
        if request.light is Light.OFF:
            self._next_s = now_s + _IDLE_CHECK_EVERY_S
        elif seen:
            self.picture, advice = seen
            if advice or request.zoom > 1:
                self.advice, self._advised, self._advised_s = advice, self.picture, now_s

    def _failed(self, error: Exception) -> None:
        self._rig.ring.show(Light.OFF)
        self._health.fail(error, Part.CAMERA)
        self.picture = self.advice = None
        self._next_s = self._rig.clock.monotonic() + _IDLE_CHECK_EVERY_S
