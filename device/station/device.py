"""The parts, the records and the workers, which all of the station shares."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from colpo.device.analysis.bundle import Bundle
from colpo.device.errors import BadInput
from colpo.device.language import N_, speak
from colpo.device.records.folders import Locked
from colpo.device.records.operators import Operators
from colpo.device.records.recovery import open_records
from colpo.device.records.store import Records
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
        board_secret: Callable[[], bytes | None] = lambda: None,
    ) -> None:
        self.data, self.bundle, self.simulated = data, bundle, rig.camera.simulated
        self.base_settings = self.settings = settings
        self._records: Records | None = None
        trusty = settings.board.clock_has_battery or self.simulated
        self.calendar = Calendar(rig.clock, has_battery=trusty)
        self.health = Health(self.calendar)
        operators = Operators(data, simulated=self.simulated, board=board_secret)
        self.access = Access(operators, rig.clock)
        self.reload_settings()
        with suppress(Locked):  # until someone signs in
            self.open_records()
        self.rig = replace(rig, ring=_RingThread(rig.ring)) if threaded else rig
        self.workers = tuple(Worker(rig.clock, threaded=threaded) for _ in range(5))
        self.camera_worker, self.model_worker, self.stick_worker = self.workers[:3]
        self.film_worker, self.door_worker = self.workers[3:]
        self.calibrations = read_calibrations(data)

    @property
    def has_records(self) -> bool:
        return self._records is not None

    @property
    def records(self) -> Records:
        if not self._records:
            raise BadInput(N_("Sign in first."))
        return self._records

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
        speak(self.settings.clinic.language)
        if self._records:
            self._govern()

    def open_records(self) -> None:
        records = open_records(self.data, simulated=self.simulated)
        self.calendar.judge(records.last_time())
        self._records = records
        self.health.keep_in(records)
        self._govern()

    def close_records(self) -> None:
        records, self._records = self._records, None
        self.health.keep_in(None)
        if records:
            records.close()

    def _govern(self) -> None:
        settings = self.settings
        try:
            self.records.govern(settings.care, settings.clinic.site, settings.qa.shared_numbers)
        except (sqlite3.Error, OSError) as error:
            self.health.fail(error, Part.STORAGE)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
        self.rig.close()
        self.close_records()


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
