"""Standing in for parts that are not there. None of these pretends to work (safety rule 4)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from colpo.hw.parts import Button, Camera, Exposure, Frame, HardwareError, Light, Part

UNOPENED = "unknown"  # the name of a camera that has yet to answer


class Absent:
    """A ring, buttons or a buzzer that could not be opened. `Rig.missing` says why."""

    def show(self, light: Light) -> None: ...

    def listen(self, pressed: Callable[[Button], None]) -> None: ...

    def beep(self, times: int) -> None: ...

    def close(self) -> None: ...


class Reconnecting:
    """Opens a camera when it is first used, and again after any failure."""

    simulated = False

    def __init__(self, open_camera: Callable[[], Camera]) -> None:
        self.name = UNOPENED
        self._open = open_camera
        self._camera: Camera | None = None

    def read(self, *, preview: bool = False) -> Frame:
        with self._connected() as camera:
            return camera.read(preview=preview)

    def lock(self, exposure: Exposure | None) -> Exposure:
        if exposure is None and not self._camera:  # it will open unlocked
            return Exposure()
        with self._connected() as camera:
            return camera.lock(exposure)

    def describe(self) -> dict[str, str]:
        with self._connected() as camera:
            return camera.describe()

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            camera.close()

    @contextmanager
    def _connected(self) -> Iterator[Camera]:
        try:
            if not self._camera:
                self._camera = self._open()
                self.name = self._camera.name
            yield self._camera
        except HardwareError:
            self.close()
            raise
        except Exception as error:
            self.close()
            raise HardwareError(Part.CAMERA, f"{error!r}. Check its cable.") from error
