"""The parts, the records and the workers, which all of the station shares."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from colpo.device.analysis.bundle import Bundle
from colpo.device.errors import BadInput
from colpo.device.language import speak
from colpo.device.records.operators import Operators
from colpo.device.records.recovery import open_records
from colpo.device.station.access import Access
from colpo.device.station.calendar import Calendar
from colpo.device.station.health import Health
from colpo.device.station.lighting import Calibration, read_calibrations
from colpo.device.station.settings import StationSettings
from colpo.device.station.worker import Worker
from colpo.device.usb.installed import with_installed
from colpo.hw.parts import Light, Part, Ring
from colpo.hw.rig import Rig


class Device:
    """Only the station's thread writes here. A job is given frozen input, and returns a result."""

    def __init__(
        self,
        rig: Rig,
        data: Path,
        settings: StationSettings,
        bundle: Bundle | None = None,
        *,
        threaded: bool,
    ) -> None:
        self.data, self.bundle, self.simulated = data, bundle, rig.camera.simulated
        self.base_settings = self.settings = settings
        self.records = open_records(data, simulated=self.simulated)
        trusty = settings.board.clock_has_battery or self.simulated
        self.calendar = Calendar(rig.clock, self.records.last_time(), has_battery=trusty)
        self.health = Health(self.records, self.calendar)
        self.access = Access(Operators(data, simulated=self.simulated), rig.clock)
        self.rig = replace(rig, ring=_RingThread(rig.ring)) if threaded else rig
        self.workers = tuple(Worker(rig.clock, threaded=threaded) for _ in range(4))
        self.camera_worker, self.model_worker, self.stick_worker, self.film_worker = self.workers
        self.calibrations = read_calibrations(data)
        self.reload_settings()

    @property
    def calibration(self) -> Calibration:
        return self.calibrations.get(self.rig.camera.name, {})

    @property
    def validated_bundle(self) -> Bundle | None:
        return self.bundle if self.bundle and self.bundle.valid_for(self.rig.camera.name) else None

    def reload_settings(self) -> None:
        """Lay what was installed from a stick over the builder's settings."""
        try:
            self.settings = with_installed(self.base_settings, self.data)
        except BadInput as error:
            self.health.fail(error, Part.SETTINGS)
        settings = self.settings
        speak(settings.clinic.language)
        try:
            self.records.govern(settings.care, settings.clinic.site, settings.qa.shared_numbers)
        except (sqlite3.Error, OSError) as error:
            self.health.fail(error, Part.STORAGE)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
        self.rig.close()
        self.records.close()


class _RingThread:
    """The one thread that drives the ring. It cannot be the camera's, for the ring must go dark
    when that has hung."""

    def __init__(self, ring: Ring) -> None:
        self._ring, self._thread = ring, ThreadPoolExecutor(1, "ring")

    def show(self, light: Light) -> None:
        self._thread.submit(self._ring.show, light).result()

    def close(self) -> None:
        with self._thread:
            self._thread.submit(self._ring.close).result()
