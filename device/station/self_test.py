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
from colpo.device.records.photos import exams_left
from colpo.device.station import lighting
from colpo.device.station.kernel_cache import warm_kernels
from colpo.device.station.station import Station
from colpo.device.station.worker import Worker
from colpo.hw import board
from colpo.hw.parts import Part

_BOARD_EVERY_S = 5
_LONGEST_STALL_S = 30


class SelfTest:
    def __init__(self, station: Station, load: Callable[[], Bundle]) -> None:
        self.station, self.load = station, load
        self.jobs = 0  # still running
        self.message = ""  # how the last calibration ended
        self._board_s = 0.0

    @property
    def progressing(self) -> bool:
        """Whether the watchdog has earned its meal."""
        stick = self.station.stick_worker  # a cheap one can take minutes to sync
        return all(
            w.stalled_s < _LONGEST_STALL_S * (10 if w is stick else 1) for w in self.station.workers
        )

    def self_test(self) -> None:
        station, self.message = self.station, ""
        for error in station.rig.missing:
            station.health.fail(error, error.part)
        self._run(station.camera_worker, Part.CAMERA, self._check_lights, self._lights_checked)
        self._run(station.model_worker, Part.STORAGE, partial(check_storage, station.data), bool)
        self.reload()

    def reload(self) -> None:
        station = self.station
        station.bundle = None
        self._run(
            station.model_worker, Part.BUNDLE, self._load, partial(setattr, station, "bundle")
        )

    def calibrate(self) -> None:
        self.message = lighting.NOT_CALIBRATED  # unless it succeeds
        self._run(self.station.camera_worker, Part.CAMERA, self._calibrate, self._calibrated)

    def tick(self) -> None:
        station = self.station
        if not station.simulated and (now_s := station.rig.clock.monotonic()) >= self._board_s:
            self._board_s = now_s + _BOARD_EVERY_S
            troubles = {error.part: error for error in board.troubles()}
            for part in (Part.POWER, Part.COOLING):
                if part in troubles:
                    station.health.fail(troubles[part], part)
                else:
                    station.health.clear(part)

    def _run(
        self, worker: Worker, part: Part, job: Callable[[], Any], done: Callable[[Any], object]
    ) -> None:
        def succeeded(value: object) -> None:
            self.jobs -= 1
            self.station.health.clear(part)
            done(value)

        def failed(error: Exception) -> None:
            self.jobs -= 1
            self.station.health.fail(error, part)

        self.jobs += 1
        worker.submit(job, succeeded, failed)

    def _load(self) -> Bundle:
        """The kernels load while the models open."""
        with ThreadPoolExecutor(1) as pool:
            warming = pool.submit(warm_kernels)
            with suppress(BadInput):
                bundle = self.load()
                warming.result()
                return bundle
        return self.load()  # the cause may have been a damaged kernel, which is mended by now

    def _check_lights(self) -> dict[str, float]:
        self.station.rig.camera.read(preview=True)  # now its name is known
        return lighting.check_lights(self.station.rig, self.station.calibration)

    def _lights_checked(self, levels: dict[str, float]) -> None:
        if Part.RING not in (error.part for error in self.station.rig.missing):
            self.station.health.clear(Part.RING)
        for light, share in levels.items():
            self.station.health.note(f"{light} light", str(share))

    def _calibrate(self) -> bool:
        station = self.station
        try:
            calibration = lighting.calibrate(station.rig)
        except BadInput:
            return False
        calibrations = station.calibrations | {station.rig.camera.name: calibration}
        lighting.write_calibrations(station.data, calibrations)
        station.calibrations = calibrations
        return True

    def _calibrated(self, succeeded: bool) -> None:
        if succeeded:
            self.message = N_("✓ Calibrated.")
            self.station.health.clear(Part.RING)
            self.station.health.note("calibrated", self.station.rig.camera.name)


def check_storage(data: Path) -> None:
    write_file(probe := data / "self-test", b"colpo")
    probe.unlink()
    if not exams_left(data):
        raise OSError(errno.ENOSPC, "No room is left for the pictures of an exam")
