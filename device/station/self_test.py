"""The device looking after itself: the self-test, calibration, heat and power."""

import errno
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from colpo.device.analysis.bundle import Bundle
from colpo.device.errors import BadInput
from colpo.device.files.durable import write_file
from colpo.device.language import N_
from colpo.device.records.room import exams_left
from colpo.device.station import lighting
from colpo.device.station.device import Device
from colpo.device.station.first_views import FirstViews
from colpo.device.station.health import ADVICE
from colpo.device.station.kernel_cache import warm_kernels
from colpo.device.station.view import Condition
from colpo.device.station.worker import Worker
from colpo.hw import board
from colpo.hw.parts import Part
from colpo.hw.rig import Rig

_BOARD_EVERY_S = 5
_LONGEST_STALL_S = 30

_Calibrations = dict[str, lighting.Calibration]


class SelfTest:
    def __init__(self, device: Device, load: Callable[[], Bundle]) -> None:
        self.jobs = 0  # still running
        self._device, self._load = device, load
        self._calibration_words, self._board_s = "", 0.0
        self._first_views = FirstViews(device.data)

    @property
    def view(self) -> Condition:
        device, faults = self._device, self._device.health.faults
        # A cheap stick can take minutes to sync, and a large database longer to rebuild.
        patience = {device.stick_worker: 10, device.door_worker: 40}
        needed = (w for w in device.workers if w is not device.film_worker)
        stall_s = max(w.stalled_s / patience.get(w, 1) for w in needed)
        return Condition(
            faults={part.value: (ADVICE[part], faults[part]) for part in Part if part in faults},
            testing=bool(self.jobs),
            # A camera that hangs in the self-test is a verdict too.
            started=not self.jobs or (Part.CAMERA in faults and not device.model_worker.busy),
            progressing=stall_s < _LONGEST_STALL_S,
            camera=device.rig.camera.name,
            model=device.bundle.identity if device.bundle else "",
            validated=bool(device.validated_bundle),
            calibrated=bool(device.calibration),
            calibration_words=self._calibration_words,
            exams_left=exams_left(device.data),
        )

    def run(self) -> None:
        device = self._device
        for error in device.rig.missing:
            device.health.fail(error, error.part)
        check = partial(_check_lights, device.rig, device.calibrations)
        self._run(device.camera_worker, Part.CAMERA, check, self._lights_checked)
        self._run(device.model_worker, Part.STORAGE, partial(check_storage, device.data), bool)
        self.reload()

    def reload(self) -> None:
        self._device.bundle, loaded = None, partial(setattr, self._device, "bundle")
        self._run(self._device.model_worker, Part.BUNDLE, partial(_loaded, self._load), loaded)

    def calibrate(self) -> None:
        device, self._calibration_words = self._device, ""
        if not self.jobs:
            self._calibration_words = lighting.NOT_CALIBRATED  # unless it succeeds
            job = partial(_calibrate, device.rig, device.data, device.calibrations)
            self._run(device.camera_worker, Part.CAMERA, job, self._calibrated)

    def tick(self) -> None:
        device = self._device
        if device.bundle and not device.simulated:
            device.bundle = self._first_views.admit(device.bundle, device.rig.camera.name)
        if not device.simulated and (now_s := device.rig.clock.monotonic()) >= self._board_s:
            self._board_s = now_s + _BOARD_EVERY_S
            troubles = {error.part: error for error in board.troubles()}
            for part in (Part.POWER, Part.COOLING):
                if part in troubles:
                    device.health.fail(troubles[part], part)
                else:
                    device.health.clear(part)

    def _run(
        self, worker: Worker, part: Part, job: Callable[[], Any], done: Callable[[Any], object]
    ) -> None:
        def succeeded(value: object) -> None:
            self.jobs -= 1
            self._device.health.clear(part)
            done(value)

        def failed(error: Exception) -> None:
            self.jobs -= 1
            self._device.health.fail(error, part)

        self.jobs += 1
        worker.submit(job, succeeded, failed)

    def _lights_checked(self, levels: dict[str, float]) -> None:
        if Part.RING not in (error.part for error in self._device.rig.missing):
            self._device.health.clear(Part.RING)
        for light, share in levels.items():
            self._device.health.note(f"{light} light", str(share))

    def _calibrated(self, calibrations: _Calibrations | None) -> None:
        if calibrations:
            self._device.calibrations, self._calibration_words = calibrations, N_("✓ Calibrated.")
            self._device.health.clear(Part.RING)
            self._device.health.note("calibrated", self._device.rig.camera.name)


def _loaded(load: Callable[[], Bundle]) -> Bundle:
    """The kernels load while the models open."""
    with ThreadPoolExecutor(1) as pool:
        warming = pool.submit(warm_kernels)
        with suppress(BadInput):
            bundle = load()
            warming.result()
            return bundle
    return load()  # the cause may have been a damaged kernel, which is mended by now


def _check_lights(rig: Rig, calibrations: _Calibrations) -> dict[str, float]:
    rig.camera.read(preview=True)  # now its name is known
    return lighting.check_lights(rig, calibrations.get(rig.camera.name, {}))


def _calibrate(rig: Rig, data: Path, calibrations: _Calibrations) -> _Calibrations | None:
    try:
        calibration = lighting.calibrate(rig)
    except BadInput:
        return None
    lighting.write_calibrations(data, calibrations := calibrations | {rig.camera.name: calibration})
    return calibrations


def check_storage(data: Path) -> None:
    write_file(probe := data / "self-test", b"colpo")
    probe.unlink()
    if not exams_left(data):
        raise OSError(errno.ENOSPC, "No room is left for the pictures of an exam")
