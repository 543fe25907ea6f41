"""What picamera2 needs of a Pi: libcamera, a DMA heap, two threads and the time.

Its threads only wait on descriptors and call handlers. Here the same handlers are called in turn
whenever the code under test sleeps or waits, so a run is the same every time.
"""

import importlib
import math
import os
import sys
import threading
from collections import Counter
from concurrent import futures
from contextlib import contextmanager
from functools import cache
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock, patch

from support.pi_camera import controls, values
from support.pi_camera.configuration import CameraConfiguration

_FOR_EVER_S = 60
_SETTLED_S = 8  # of a long sleep, only this much is played at each end


class Hung(BaseException):
    """On a board this call would never have returned, so no handler may swallow it."""


class _DmaHeap:
    def __init__(self):
        self._fd = os.memfd_create("dma_heap")

    def alloc(self, name, size):
        fd = os.memfd_create(name)
        os.ftruncate(fd, size)
        return SimpleNamespace(get=lambda: fd, isValid=lambda: True)

    def close(self):
        os.close(self._fd)


@contextmanager
def _importable(modules):
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(before)


@cache
def _modules():
    """picamera2 is imported once, and is then in `sys.modules` only while a camera is attached."""
    libcamera = ModuleType("libcamera")
    vars(libcamera).update({k: v for k, v in vars(values).items() if k[0].isupper()})
    libcamera.controls, libcamera.properties = controls.controls, controls.properties
    libcamera.ControlType, libcamera.CameraConfiguration = controls.ControlType, CameraConfiguration
    libcamera.CameraManager, libcamera.Camera = type("CameraManager", (), {}), object
    libcamera._libcamera = libcamera
    with _importable({"libcamera": libcamera, "kms": MagicMock()}):  # kms is for its own previews
        importlib.import_module("picamera2")
    names = [name for name in sys.modules if name.partition(".")[0] == "picamera2"]
    modules = {name: sys.modules.pop(name) for name in names}
    modules["picamera2.allocators.dmaallocator"].DmaHeap = _DmaHeap
    return modules | {"libcamera": libcamera}


class Host:
    def __init__(self, sensor):
        self._sensor, self._clock = sensor, sensor.clock
        self._core = _modules()["picamera2.picamera2"]
        self._manager = self._core.CameraManager()
        sensor.opened = self._manager.cameras
        self._turn = threading.RLock()
        self._syncs = Counter()

    def install(self, stack, tunings):
        modules, core, sensor, host = _modules(), self._core, self._sensor, self
        platform = modules["picamera2.platform"].Platform[sensor.platform.upper()]
        load = core.Picamera2.load_tuning_file

        class Future(futures.Future):
            def result(self, timeout=None):
                host.run(_FOR_EVER_S if timeout is None else timeout, self.done)
                if timeout is None and not self.done():
                    raise Hung(
                        "picamera2 is waiting, with no timeout, for a frame that never comes"
                    )
                return super().result(0)

        def replace(owner, name, value):
            stack.enter_context(patch.object(owner, name, value, create=True))

        def load_tuning_file(tuning_file, dir=None):
            return load(tuning_file, dir or str(tunings))

        stack.enter_context(_importable(modules))
        stack.enter_context(patch.dict(os.environ))
        replace(modules["libcamera"].CameraManager, "singleton", lambda: sensor.manager(tunings))
        replace(modules["picamera2.platform"], "_platform", platform)
        replace(modules["picamera2.job"], "Future", Future)
        fcntl = SimpleNamespace(ioctl=self._sync)
        replace(modules["picamera2.allocators.dmaallocator"], "fcntl", fcntl)
        replace(core.Picamera2, "platform", platform)
        replace(core.Picamera2, "_cm", self._manager)
        replace(core.Picamera2, "load_tuning_file", staticmethod(load_tuning_file))
        replace(core.CameraManager, "listen", lambda _: None)
        replace(core.NullPreview, "thread_func", lambda preview, _: preview._started.set())
        now = SimpleNamespace(monotonic_ns=lambda: round(self._clock.monotonic() * 1e9))
        replace(core, "time", SimpleNamespace(**vars(now), sleep=self.run))
        replace(self._clock, "sleep", self.run)
        stack.callback(self._close)

    def run(self, seconds, done=lambda: False):
        """Let time pass, with frames arriving, until `done`."""
        with self._turn:
            sensor, now = self._sensor, self._clock.monotonic
            began_s, until_s = now(), now() + max(seconds, 0)
            self._serve()
            while not done():
                due_s = sensor.pipeline.due_s if sensor.pipeline else None
                if due_s is None or due_s > until_s:
                    sensor.spend(until_s - now())
                    return
                if began_s + _SETTLED_S < due_s < until_s - 2 * _SETTLED_S:
                    sensor.pipeline.skip(until_s - _SETTLED_S - due_s)
                    continue
                sensor.spend(math.nextafter(due_s, math.inf) - now())
                sensor.pipeline.finish_frame()
                self._manager.handle_request()
                self._serve()

    def _serve(self):
        for camera in list(self._manager.cameras.values()):
            while camera._preview and camera.notifymeread.read():
                camera._preview.handle_request(camera)

    def _sync(self, fd, _, sync):
        """picamera2 syncs a buffer once as it arrives, and again to read it."""
        self._syncs[fd] += -1 if sync.flags & 4 else 1
        if self._syncs[fd] > 1:
            self._sensor.develop(fd)
        return 0

    def _close(self):
        for camera in list(self._manager.cameras.values()):
            camera.cancel_all_and_flush()
            camera.close()
