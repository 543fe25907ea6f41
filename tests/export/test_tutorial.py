"""The tutorial's own commands, and what must fail after them. One test, as they share its data."""

import json
import random
import re
import shlex
from pathlib import Path

from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.kernels import resample
from support.programme import colpo
from support.workbench import manifest_of, rows_of, tiny, workbench

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^colpo.*", TUTORIAL.read_text(), re.M):
        program, *arguments = shlex.split(line)
        {"colpo": colpo, "colpo-export": workbench}[program](*arguments)
    assert "Outcome: high" in capsys.readouterr().out
    assert load_bundle(Path("bundle")).card.cameras == ("phantom",)
    assert all(words in Path("bundle-card.html").read_text() for words in ("Model or nurse", "ROC"))
    everyone, unseen = rows_of(Path("pictures/manifest.csv")), rows_of(Path("bundle-test.csv"))

    def validate(rows, status, bundle="bundle", camera="phantom"):
        workbench(
            "validate", bundle, manifest_of(tmp_path, rows), "--camera", camera, status=status
        )
        return "".join(capsys.readouterr())

    seen = next(row for row in everyone if row["patient"] not in {row["patient"] for row in unseen})
    write_picture(Path("copy.png"), resample(read_picture(seen["white"]), 600, 450))
    for intruder in ({"patient": seen["patient"]}, {"white": Path("copy.png"), "box": ""}):
        assert "1 visits overlap with training" in validate([unseen[0] | intruder, unseen[1]], 2)
    assert "no visit with histology" in validate(unseen[:3], 2, camera="imx708/standard")
    assert "Not met: 30 patients" in validate(unseen[::7][:20], 1)
    assert load_bundle(Path("bundle")).card.cameras == ()

    labels = [row["histology"] for row in everyone]
    random.Random(0).shuffle(labels)
    shuffled = [
        {"patient": row["patient"], "histology": label, "white": row["white"]}
        for row, label in zip(everyone, labels, strict=True)
    ]
    options = tiny(tmp_path, split={"test": 0.5})
    workbench("train", manifest_of(tmp_path, shuffled), "--out", "chance", *options)
    assert json.loads(Path("chance/bundle.json").read_text())["recipe"] == "white-balanced"
    report = validate(rows_of(Path("chance-test.csv")), 1, "chance")
    low, high = map(float, re.search(r"AUC .*\((\S+) to (\S+)\)", report).groups())
    assert low < 0.5 < high
