"""Loading ONNX Runtime so that its failure costs the models, and not the device."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from colpo.device.errors import BadInput, blaming

OFFLINE_CORES = Path("/sys/devices/system/cpu/offline")
_TRIAL = """
from onnxruntime import InferenceSession, datasets
InferenceSession(datasets.get_example("sigmoid.onnx"), providers=["CPUExecutionProvider"])
"""


@cache
def load_runtime() -> Any:
    """On Arm, version 1.23 sizes a list by the count of cores, and indexes it by their numbers.
    With some switched off it can overrun and abort, and JetPack 6 gets no later version. No
    handler survives an abort, so another process goes first."""
    if cores := _offline_cores():
        trial = subprocess.run([sys.executable, "-c", _TRIAL], capture_output=True, check=False)
        if trial.returncode < 0:
            raise BadInput(
                f"ONNX Runtime crashes while processor cores are switched off ({cores}). Choose a "
                "power mode that uses them all (on a Jetson, `sudo nvpmodel -m 0`), and reboot."
            )
    with blaming("ONNX Runtime", ImportError, fault="does not load; run the installer again"):
        import onnxruntime
    return onnxruntime


def _offline_cores() -> str:
    try:
        return OFFLINE_CORES.read_text().strip()
    except OSError:
        return ""
