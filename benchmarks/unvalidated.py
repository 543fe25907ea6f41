"""A press on a camera that no model is validated for, by whichever version is on the path.

It is a process of its own. For each line that it reads, it presses, and prints what came of it.
"""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from benchmarks.recorded import EXAM, RecordedCamera
from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.models import Classifier, Detector
from colpo.device.station import shooting
from colpo.hw.parts import Light, Reagent

TICKET = SimpleNamespace(exam=EXAM, number=0, reagent=Reagent.ACID, acid_s=0)


def today(rig, data, burst, bundle):
    shot, press = shooting.shoot(rig, data, TICKET, burst, {}, bundle)
    return shot, shooting.assess(data, None, press)


def released(rig, data, burst, bundle):
    shot, pairs = shooting.shoot(rig, data, TICKET, burst, {})
    return shot, shooting.assess(pairs, bundle, rig.camera.name)


def main(press, folder):
    cv2.setNumThreads(1)
    bursts = {light: np.load(folder / f"{light.value}.npy") for light in (Light.WHITE, Light.GREEN)}
    rig, built_in = RecordedCamera("imx708/standard", bursts).rig, load_bundle(threads=1)
    full_size = replace(
        built_in,
        detector=Detector(folder / "bundle/detector.onnx", 1),
        classifier=Classifier(folder / "bundle/classifier.onnx", 1),
    )
    for line in sys.stdin:
        bundle = {"built-in": built_in, "full-size": full_size}[line.strip()]
        start = time.process_time()
        shot, result = press(rig, folder, len(bursts[Light.WHITE]), bundle)
        spent = {"ms": 1000 * (time.process_time() - start), "code": shooting.__file__}
        said = [[photo.sha256 for photo in shot.photos], shot.faults, result.reasons]
        print(json.dumps(spent | {"said": said, "score": result.raw_score}), flush=True)


if __name__ == "__main__":
    main({"today": today, "released": released}[sys.argv[1]], Path(sys.argv[2]))
