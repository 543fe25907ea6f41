"""The device without ONNX Runtime. A stand-in aborts as it loads, as 1.23 can on an Orin."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from colpo.device.analysis import runtime

EXAM = """
import json, sys
from pathlib import Path
from colpo.device.analysis import runtime
runtime.OFFLINE_CORES = Path("offline")
import colpo.device.app.service
from colpo.device.station.commands import Do
from support.clinic import make_station, photos_of

station = make_station(Path("data"))
station.send(Do.SELF_TEST)
station.settle()
station.play()
((*_, exam),) = station.records.all_exams()
print(json.dumps([station.view.condition.faults, len(photos_of(exam)), exam.closed]))
"""


@pytest.mark.parametrize(
    ("module", "offline", "advice"),
    [
        ("import os; os.abort()", "4-5", "switched off (4-5). Choose a power mode"),
        ("raise ImportError('libcudnn.so.9')", "", "run the installer again (libcudnn.so.9)"),
    ],
)
def test_an_exam_is_taken_and_kept_and_the_cure_is_named(tmp_path, module, offline, advice):
    no_core_dump = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    (tmp_path / "onnxruntime.py").write_text(no_core_dump + module)
    (tmp_path / "offline").write_text(offline + "\n")
    paths = [str(tmp_path), str(Path(__file__).parents[2]), os.getenv("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    said = subprocess.check_output([sys.executable, "-c", EXAM], cwd=tmp_path, env=environment)
    faults, photos, closed = json.loads(said)
    assert list(faults) == ["bundle"]
    assert advice in faults["bundle"][1]
    assert photos
    assert closed


def test_a_runtime_that_survives_offline_cores_is_used(tmp_path, monkeypatch):
    (offline := tmp_path / "offline").write_text("4-5\n")
    monkeypatch.setattr(runtime, "OFFLINE_CORES", offline)
    runtime.load_runtime.cache_clear()
    assert "CPUExecutionProvider" in runtime.load_runtime().get_available_providers()
