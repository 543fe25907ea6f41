"""What the doctor runs on. No library is loaded to find out, since that may be what fails."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from colpo.device import __version__
from colpo.device.app.doctor.board import output_of

_ABSENT = "not installed"
_WHEELS = {
    "Qt": "PySide6-Essentials",
    "ONNX Runtime": "onnxruntime",
    "ONNX Runtime GPU": "onnxruntime-gpu",
    "NumPy": "numpy",
    "Numba": "numba",
    "OpenCV": "opencv-python-headless",
    **{name: name for name in ("simplejpeg", "picamera2", "gpiozero", "lgpio", "gpiod")},
}
_DEBS = {"libcamera": "python3-libcamera", "Jetson Linux": "nvidia-l4t-core"}


def versions() -> dict[str, str]:
    found = {
        "colpo": __version__,
        "Python": platform.python_version(),
        "system": platform.system(),
        "kernel": f"{platform.release()} {platform.machine()}",
        "board": "not named",
        "cores": str(os.cpu_count()),
        "memory": f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') / 2**30:.1f} GiB",
    }
    with suppress(OSError):
        found["system"] = platform.freedesktop_os_release()["PRETTY_NAME"]
    with suppress(OSError):
        found["board"] = Path("/proc/device-tree/model").read_text(errors="replace").strip("\0\n")
    for name, wheel in _WHEELS.items():
        found[name] = _ABSENT
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(wheel)
    for name, deb in _DEBS.items():
        found[name] = output_of("dpkg-query", "--show", "--showformat=${Version}", deb) or _ABSENT
    return found
