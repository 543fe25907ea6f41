"""`colpo doctor` and `colpo bench`."""

import os
import re
import subprocess
import sys

from colpo.device.app.cli import main

COLPO = [
    sys.executable,
    "-c",
    "import sys; from colpo.device.app.cli import main; sys.exit(main())",
]


def test_the_doctor_names_each_missing_part(tmp_path, capsys):
    assert main(["doctor", "--data", str(tmp_path)]) == 1
    faults = set(re.findall(r"^FAULT (\w+)", capsys.readouterr().out, re.M))
    assert faults - {"display"} == {"camera", "ring", "buttons", "buzzer"}


def test_a_damaged_kernel_cache_is_rebuilt(tmp_path):
    def doctor():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [*COLPO, "doctor", "--software", "--data", tmp_path]
        subprocess.run(command, env=environment, check=True)
        return list(tmp_path.rglob("*.nb[ci]"))

    for path in (compiled := doctor()):
        path.write_bytes(b"")
    assert len(compiled) > 20
    assert all(path.stat().st_size for path in doctor())


def test_bench_times_each_stage(tmp_path, capsys):
    (config := tmp_path / "colpo.toml").write_text("[camera]\nwidth = 640\nheight = 480")
    assert main(["bench", "--config", str(config), "--data", str(tmp_path)]) == 0
    stages = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert {"detect", "features", "whitening", "outline", "classify", "total"} <= stages
