"""Holding a Picamera2 so that nothing blocks for long, and no failure leaves anything behind.

The station retries every two seconds, all day. picamera2 tidies up only when all has gone well,
and has no public way to restart libcamera, so this file alone reaches into it.
"""

import json
import os
import tempfile
import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

from colpo.hw.parts import HardwareError, Part
from colpo.hw.picamera.tuning import steady_tuning

_FRAME_WAIT_S = 2.0
_CALL_WAIT_S = 4.0
_TUNING_VARIABLE = "LIBCAMERA_RPI_TUNING_FILE"
_FIX = "Switch off, reseat the camera's ribbon cable, and switch on."
_REINSTALL = "Run the installer again."

T = TypeVar("T")


class Connection:
    _worker: threading.Thread | None = None  # one for the process, as libcamera is

    def __init__(self) -> None:
        try:
            from picamera2 import Picamera2
            from picamera2.allocators import PersistentAllocator
        except (ImportError, ValueError) as error:  # ValueError: built for another NumPy
            raise _fault(f"picamera2 does not load ({error}). {_REINSTALL}") from error
        self._library = Picamera2
        self._camera: Any = None
        self._buffers: Any = None
        self._closed = False
        self._refuse_if_stuck()
        try:
            _, model = self._find()
        except RuntimeError as error:
            raise _fault(f"libcamera does not start ({error}). {_FIX}") from error
        try:
            tuning = steady_tuning(Picamera2.load_tuning_file, model)
        except (RuntimeError, OSError, ValueError, KeyError) as error:
            raise _fault(f"no usable tuning for {model} ({error}). {_REINSTALL}") from error
        try:
            self.call(lambda _: self._open(tuning, PersistentAllocator))
        except HardwareError:
            self.close()
            raise

    @property
    def frames(self) -> int:
        """How many have arrived, read or not."""
        return int(self._camera.frames)

    def call(self, job: Callable[[Any], T]) -> T:
        """Do a job with the Picamera2. With a loose cable, a stop can hang in the kernel."""
        self._refuse_if_stuck()
        result: futures.Future[T] = futures.Future()

        def work() -> None:
            try:
                result.set_result(job(self._camera))
            except Exception as error:
                result.set_exception(error)

        self._work(work)
        self._refuse_if_stuck()
        try:
            return result.result(0)
        except HardwareError:
            raise
        except Exception as error:
            raise _fault(f"does not start ({error.__cause__ or error}). {_FIX}") from error

    def capture(self) -> tuple[Any, dict[str, Any]]:
        """The next frame's pixels and metadata."""
        self._refuse_if_stuck()
        try:
            request = self._camera.capture_request(wait=_FRAME_WAIT_S)
        except (futures.TimeoutError, RuntimeError) as error:
            self._camera.cancel_all_and_flush()  # or the job would stay queued
            raise _fault(f"no picture is coming. {_FIX}") from error
        try:
            return request.make_array("main"), request.get_metadata()
        finally:
            request.release()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._work(self._shut)

    def _find(self) -> tuple[int, str]:
        for index, found in enumerate(self._library.global_camera_info()):
            if "/usb" not in found["Id"]:
                return index, found["Model"]
        raise _fault(f"none found. {_FIX}")

    def _open(self, tuning: dict[str, Any], allocator: Callable[[], Any]) -> None:
        self._buffers = allocator()  # which keeps them from one mode to the next
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(tuning, file)
            file.flush()
            # libcamera reads the tuning as it starts, and it had to start to name the sensor.
            os.environ[_TUNING_VARIABLE] = file.name
            try:
                self._library._cm.reset()
                index, _ = self._find()
                # In two steps, so that there is something to tidy if the second fails.
                self._camera = self._library.__new__(self._library)
                self._camera.__init__(index, tuning=file.name, allocator=self._buffers)
            finally:
                del os.environ[_TUNING_VARIABLE]  # with the file gone, it would hide the camera

    def _shut(self) -> None:
        camera, buffers, self._camera, self._buffers = self._camera, self._buffers, None, None
        if hasattr(camera, "notifymeread"):
            with suppress(Exception):
                camera.close()
            if not camera.notifymeread.closed:  # it never opened, or it failed to stop
                camera.is_open = False
                camera.notifymeread.close()
                os.close(camera.notifyme_w)
                with suppress(AttributeError, KeyError):
                    camera._cm.cleanup(camera.camera_idx)
            camera.camera = camera.allocator = None  # each holds descriptors until it is dropped
        if buffers:
            if buffers.buffer_key not in buffers.buffer_dict:  # memory ran out part of the way
                for descriptor in buffers.open_fds:
                    os.close(descriptor)
            buffers.close()
            buffers.dmaHeap.close()

    @classmethod
    def _stuck(cls) -> bool:
        return cls._worker is not None and cls._worker.is_alive()

    @classmethod
    def _refuse_if_stuck(cls) -> None:
        if cls._stuck():
            raise _fault(f"it has stopped answering. {_FIX}")

    @classmethod
    def _work(cls, job: Callable[[], None]) -> None:
        """Wait a while for the job. Behind a stuck one, it is left to run if ever that ends."""
        ahead = cls._worker if cls._stuck() else None

        def in_turn() -> None:
            if ahead:
                ahead.join()
            job()

        cls._worker = threading.Thread(target=in_turn, name="camera", daemon=True)
        cls._worker.start()
        if not ahead:
            cls._worker.join(_CALL_WAIT_S)


def _fault(detail: str) -> HardwareError:
    return HardwareError(Part.CAMERA, detail)
