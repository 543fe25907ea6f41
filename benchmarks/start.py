"""From starting the service to its being ready, with full-size networks and no hardware.

So the wait for a real camera's frames is not in it.
"""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import full_size
from benchmarks.measuring import Result, race
from colpo.device.analysis.bundle import read_files
from colpo.device.app.settings import Settings
from colpo.device.station.kernel_cache import warm_kernels
from colpo.device.usb.installed import install
from colpo.hw.parts import Part

SERVICE = "from colpo.device.app.cli import main; main()"
BARE = """
import sys, pathlib, cv2, gpiozero, msgspec, numba, numpy, onnxruntime, polib, simplejpeg
import PIL.Image, PIL.ImageCms, PySide6.QtWidgets
opened = [onnxruntime.InferenceSession(path) for path in pathlib.Path(sys.argv[1]).glob("*.onnx")]
print(len(opened), flush=True)
"""
_PATIENCE_S = 120


def run():
    warm_kernels()  # as the installer does
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        folder = Path(scratch)
        files = read_files(full_size.write(folder / "bundle"))
        models = sum(name.endswith(".onnx") for name in files)
        install(folder / "data", {f"bundle/{n}": data for n, data in files.items()}, Settings())
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(_PATIENCE_S)

        def service():
            with _launched(folder, SERVICE, "run", "--data", folder / "data"):
                while "READY=1" not in (said := systemd.recv(1000).decode()):
                    pass
            assert Part.BUNDLE.value not in said, f"the service opened no models: {said}"

        def bare():
            with _launched(folder, BARE, folder / "bundle") as process:
                said = process.stdout.readline()
            assert said == f"{models}\n", f"the baseline failed: {(folder / 'log').read_text()}"

        ours, peer = race([service, bare], [()], repeats=8)
    work, detail = "start to ready, to imports and opening models", f"{ours:.0f} ms, {peer:.0f} ms"
    yield Result(work, ours / peer, "×", f"{detail}; {models} models", at_most=1.5)


@contextmanager
def _launched(folder, code, *arguments):
    environment = os.environ | {"NOTIFY_SOCKET": str(folder / "notify")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed colpo has its bytecode
    command = [sys.executable, "-c", code, *arguments]
    with (folder / "log").open("w") as log:
        streams = {"stdout": subprocess.PIPE, "stderr": log, "text": True}
        with subprocess.Popen(command, env=environment, **streams) as process:
            try:
                yield process
            finally:
                process.kill()
