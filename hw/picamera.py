"""A Raspberry Pi camera, through picamera2."""

import contextlib
import threading
from concurrent.futures import TimeoutError as JobTimeout
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from colpo.hw.parts import Exposure, Frame, HardwareError, Part

_WAIT_S = 2.0
_PREVIEW_WIDTH = 832  # a multiple of 64, so that its rows need no padding
_AF_MANUAL, _AF_CONTINUOUS = 0, 2  # libcamera's AfModeEnum
_FIX = "Switch off, reseat the camera's ribbon cable, and switch on."


class PiCamera:
    simulated = False

    def __init__(self, profile: str, width: int, height: int) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:  # ValueError: built for another NumPy
            raise HardwareError(
                Part.CAMERA, f"picamera2 does not load ({error}). Run the installer again."
            ) from error
        try:
            self._camera = Picamera2()
        except (RuntimeError, IndexError) as error:
            raise HardwareError(Part.CAMERA, f"none found. {_FIX}") from error
        try:
            self.name = f"{self._camera.camera_properties['Model']}/{profile}"
            preview_width = min(_PREVIEW_WIDTH, width // 64 * 64)
            self._preview_size = (preview_width, round(preview_width * height / width / 2) * 2)
            configuration = self._camera.create_still_configuration(
                main={"size": (width, height), "format": "BGR888"},  # R, G, B in memory
                lores={"size": self._preview_size, "format": "YUV420"},  # a Pi 4 has no other
                raw=None,
                buffer_count=3,
            )
            self._camera.configure(configuration)
            self._camera.start()
        except (RuntimeError, OSError) as error:
            self.close()
            raise HardwareError(Part.CAMERA, f"does not start ({error}). {_FIX}") from error

    def read(self, *, preview: bool = False) -> Frame:
        try:
            request = self._camera.capture_request(wait=_WAIT_S)
        except (TimeoutError, JobTimeout, RuntimeError) as error:
            self._camera.cancel_all_and_flush()  # or the job would stay queued
            raise HardwareError(Part.CAMERA, f"no picture is coming. {_FIX}") from error
        try:
            metadata = request.get_metadata()
            pixels = request.make_array("lores" if preview else "main")
        finally:
            request.release()
        red, blue = metadata.get("ColourGains", (None, None))
        microseconds = metadata["ExposureTime"]
        exposure = Exposure(
            microseconds, metadata.get("AnalogueGain"), red, blue, metadata.get("LensPosition")
        )
        began_s = metadata["SensorTimestamp"] / 1e9 - microseconds / 1e6
        return Frame(self._from_yuv(pixels) if preview else pixels, began_s, exposure)

    def lock(self, exposure: Exposure | None) -> Exposure:
        # Zero hands exposure time and gain back to the camera; AeEnable alone has failed to.
        controls: dict[str, Any] = {
            "ExposureTime": round(exposure.microseconds or 0) if exposure else 0,
            "AnalogueGain": (exposure.gain or 0) if exposure else 0,
            "AwbEnable": exposure is None,
            "AfMode": _AF_CONTINUOUS if exposure is None else _AF_MANUAL,
        }
        offered = self._camera.camera_controls
        exposure = exposure or Exposure()
        if exposure.red_gain and exposure.blue_gain:
            controls["ColourGains"] = (exposure.red_gain, exposure.blue_gain)
        if "LensPosition" not in offered:
            exposure = replace(exposure, lens_position=None)
        elif exposure.lens_position is not None:
            controls["LensPosition"] = exposure.lens_position
        self._camera.set_controls({name: controls[name] for name in controls if name in offered})
        return exposure

    def describe(self) -> dict[str, str]:
        return {"driver": "picamera2"}

    def close(self) -> None:
        # With a loose cable, stopping can hang in the kernel. Leave that thread behind.
        closing = threading.Thread(target=self._close, daemon=True)
        closing.start()
        closing.join(_WAIT_S)

    def _close(self) -> None:
        with contextlib.suppress(RuntimeError, OSError):
            self._camera.close()

    def _from_yuv(self, planes: Any) -> Any:
        # The stream is full-range YCbCr, whereas OpenCV's 4:2:0 conversions expect video range.
        width, height = self._preview_size
        luma = planes[:height, :width]
        chroma = planes[height:].reshape(2, height // 2, -1)[..., : width // 2]
        blue, red = (cv2.resize(np.ascontiguousarray(plane), (width, height)) for plane in chroma)
        return cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB)
