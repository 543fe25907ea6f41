"""Live view. It lights the ring while it is wanted, and keeps watch on the camera when not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.guidance import advise
from colpo.device.analysis.outcome import Advice
from colpo.device.analysis.overlays import fitted
from colpo.device.clinic.machine import State
from colpo.device.station.device import Device
from colpo.device.station.view import Live
from colpo.hw.parts import Frame, HardwareError, Light, Part, Reagent
from colpo.hw.rig import Rig
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_ZOOMS = (1, 2, 4)
_ADVICE_EVERY_S = 0.3
_IDLE_CHECK_EVERY_S = 2
_STALLED_S = 8
_REST_S = 5  # after the longest on-time
_RECOVERY_S = 1  # of the picture, once the ring is lit: a USB camera does not say that it settles


@dataclass(frozen=True)
class _Request:
    light: Light
    zoom: int
    iodine: bool
    since_s: float  # older frames may show another light, or another woman


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A live frame, at the screen's size."""

    frame: Frame
    advice: Advice | None  # only now and then
    plain: bool  # in white light, unzoomed, and with a settled exposure


class Viewfinder:
    def __init__(self, device: Device, glimpsed: Callable[[Glimpse], None]) -> None:
        self.size, self.covered, self._glimpsed = (640, 480), False, glimpsed
        self._lit_s: float | None = None  # from when the ring is known to have shone as requested
        self._shots = 0
        self._device, self._rig, self._worker = device, device.rig, device.camera_worker
        self._light, self._zoom, self._resting = Light.WHITE, 1, False
        self._picture: Picture | None = None
        self._advice: Advice | None = None
        self._request = _Request(Light.OFF, 1, False, 0)
        self._dark_s = self._next_s = self._advised_s = device.rig.clock.monotonic()
        self._advised: Picture | None = None

    @property
    def view(self) -> Live:
        return Live(
            self._picture, self._advice, self._light, self._zoom, self._resting, self.covered
        )

    def switch(self, light: Light) -> None:
        self._light = Light.WHITE if light is self._light else light

    def next_zoom(self) -> None:
        self._zoom = _ZOOMS[(_ZOOMS.index(self._zoom) + 1) % len(_ZOOMS)]

    def wake(self) -> None:
        if self._rig.clock.monotonic() - self._request.since_s >= _REST_S:
            self._resting = False

    def tick(self, state: State | None) -> None:
        """`state` is of the exam that is on the screen."""
        now_s, live = self._rig.clock.monotonic(), bool(state and state.live)
        iodine = bool(state and state.exam.reagent is Reagent.IODINE)
        shots = len(state.exam.shots) if state else 0
        pressed, self._shots = bool(state and state.capturing) or shots != self._shots, shots
        longest_s = self._device.settings.board.longest_light_s
        self._resting = live and (self._resting or now_s - self._dark_s > longest_s)
        light = Light.WHITE if iodine else self._light
        if not live or self._resting:
            light, self._dark_s = Light.OFF, now_s
        if not live:
            self._light, self._zoom = Light.WHITE, 1
        if pressed or (light, self._zoom) != (self._request.light, self._request.zoom):
            self._lit_s = None
            self._request, self._next_s = _Request(light, self._zoom, iodine, now_s), now_s
            self._advised, self._advised_s = None, now_s  # its first frames may still be dark
            if light is Light.OFF:
                self._picture = self._advice = None
        if self._worker.stalled_s > _STALLED_S:
            self._failed(HardwareError(Part.CAMERA, "it has stopped answering."))
        elif not self._worker.busy and now_s >= self._next_s:
            request = self._request
            advising = now_s - self._advised_s >= _ADVICE_EVERY_S and request.zoom == 1
            given = self.size, advising, self._advised, self._device.validated_bundle
            look = partial(_look, self._rig, request, *given)
            self._worker.submit(look, partial(self._seen, request), self._failed)

    def _seen(self, request: _Request, seen: tuple[Frame, Advice | None] | None) -> None:
        self._device.health.clear(Part.CAMERA)
        now_s = self._rig.clock.monotonic()
        if request is not self._request:
            return
        if request.light is Light.OFF:
            self._next_s = now_s + _IDLE_CHECK_EVERY_S
        elif seen:
            frame, advice = seen
            self._picture, self._lit_s = frame.rgb, self._lit_s or now_s
            if advice or request.zoom > 1:
                self._advice, self._advised, self._advised_s = advice, self._picture, now_s
            settled = frame.began_s >= self._lit_s + _RECOVERY_S and not frame.settling
            plain = settled and (request.light, request.zoom) == (Light.WHITE, 1)
            self._glimpsed(Glimpse(frame, advice, plain))

    def _failed(self, error: Exception) -> None:
        self._rig.ring.show(Light.OFF)
        self._device.health.fail(error, Part.CAMERA)
        self._picture = self._advice = self._lit_s = None
        self._next_s = self._rig.clock.monotonic() + _IDLE_CHECK_EVERY_S


def _look(
    rig: Rig,
    request: _Request,
    fit: tuple[int, int],
    advising: bool,
    earlier: Picture | None,
    bundle: Bundle | None,
) -> tuple[Frame, Advice | None] | None:
    rig.ring.show(request.light)
    frame = rig.camera.read(preview=request.zoom == 1)
    if request.light is Light.OFF or frame.began_s < request.since_s:
        return None
    height, width = frame.rgb.shape[:2]
    if request.zoom > 1:
        x, y = (round(side * (1 - 1 / request.zoom) / 2) for side in (width, height))
        size = fit[0], round(fit[0] * height / width)
        return replace(frame, rgb=resample(frame.rgb, *size, (x, y, width - x, height - y))), None
    frame = replace(frame, rgb=fitted(frame.rgb, *fit))
    if not advising or frame.settling or request.light not in (Light.WHITE, Light.GREEN):
        return frame, None
    green = request.light is Light.GREEN
    return frame, advise(frame.rgb, earlier, bundle, green=green, iodine=request.iodine)
