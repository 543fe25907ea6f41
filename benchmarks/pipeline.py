"""A default press, as the station makes it: from its 5 MP frames to a saved shot and a result.

Times are the processor's, summed over the threads, so waiting for the camera and the card is left
out. Encoding, hashing and writing the two JPEGs is in every row, on both sides.
"""

import copy
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import full_size, peers
from benchmarks.measuring import Result, race
from benchmarks.recorded import EXAM, RecordedCamera, burst_of
from colpo.device.analysis.boxes import overlap
from colpo.device.analysis.bundle import load_bundle
from colpo.device.analysis.outcome import Outcome
from colpo.device.clinic.events import Capture
from colpo.device.clinic.protocol import Protocol
from colpo.device.clinic.record import Exam
from colpo.device.station.shooting import assess, shoot
from colpo.hw.parts import LIGHTS, Reagent
from colpo.hw.sim.phantom import CAMERA
from support.clinic import MORNING

RELEASED = "7731173"
ROOT = Path(__file__).parents[1]
BURST = Protocol().burst
PASSES = {"detector": 1, "classifier": 4 * BURST, "inspector": 4 * len(LIGHTS)}


class Presses:
    """On a healthy phantom. Since the picture before acid, the probe has turned by 6°, and the
    live track knows of 5° of that."""

    def __init__(self, data):
        phantom = full_size.PHANTOM
        self._data, (width, height) = data, phantom.size
        turn, tracked = (cv2.getRotationMatrix2D((width / 2, height / 2), a, 1) for a in (6, 5))
        scale = np.diag([width, height, 1])
        self._guess = np.linalg.inv(scale) @ np.vstack([tracked, [0, 0, 1]]) @ scale
        before = {
            light: burst_of(cv2.warpAffine(scene, turn, phantom.size), 1, 0)
            for light in LIGHTS
            for scene in [phantom.scene(light, Reagent.SALINE)]
        }
        ticket = Capture(EXAM, 0, Reagent.SALINE, 0, None)
        shot, _ = shoot(RecordedCamera(CAMERA, before).rig, data, ticket, 1, {}, None)
        self._exam = Exam(EXAM, "1", "AB", "site", CAMERA, True, MORNING, shots=(shot,))
        self.bursts = {
            light: burst_of(phantom.scene(light, Reagent.ACID, 90), BURST, seed)
            for seed, light in enumerate(LIGHTS, 1)
        }
        self._rig = RecordedCamera(CAMERA, self.bursts).rig

    def __call__(self, bundle):
        ticket = Capture(EXAM, 1, Reagent.ACID, 0, 0)
        shot, press = shoot(self._rig, self._data, ticket, BURST, {}, bundle)
        result = assess(self._data, self._exam, press, self._guess)
        # With this bundle, only a picture before acid that matched can prove the acid.
        assert result.outcome is Outcome.LOW and not shot.faults, (result.reasons, shot.faults)
        return result


class Side:
    """A bundle whose networks note what they are fed. A `stack` replaces our kernels."""

    def __init__(self, presses, bundle, stack=None):
        self._presses, self._stack, self.fed = presses, stack or {}, []
        networks = {name: copy.copy(getattr(bundle, name)) for name in PASSES}
        for name, network in networks.items():
            session = network._session
            if stack:
                module, example, _ = full_size.networks()[f"{name}.onnx"]
                session = peers.TorchSession(module, example, tuned=stack is peers.OPENCV)
            network._session = _Noting(session, name, self.fed)
        self._bundle = replace(bundle, **networks)

    def press(self):
        self.fed.clear()
        with peers.in_place_of_ours(self._stack):
            self.result = self._presses(self._bundle)
        passes = dict.fromkeys(PASSES, 0)
        for name, _, feed in self.fed:
            passes[name] += len(next(iter(feed.values())))
        assert passes == PASSES, passes

    def networks_alone(self):
        for _, session, feed in self.fed:
            session.run(None, feed)

    def require_agreement(self, other):
        """As near as int8 and float32 come."""
        ours, theirs = self.result, other.result
        assert abs(ours.raw_score - theirs.raw_score) < 0.05, (ours.raw_score, theirs.raw_score)
        assert overlap(np.array(ours.box), np.array(theirs.box)) > 0.95, (ours.box, theirs.box)
        maps = np.ravel(ours.activation), np.ravel(theirs.activation)
        assert np.corrcoef(*maps)[0, 1] > 0.9, "the heat maps differ"


class _Noting:
    def __init__(self, session, name, fed):
        self._session, self._name, self._fed = session, name, fed
        self.get_inputs = session.get_inputs

    def run(self, outputs, feed):
        self._fed.append((self._name, self._session, feed))
        return self._session.run(outputs, feed)


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        presses, bundle = Presses(folder), load_bundle(full_size.write(folder / "bundle"), 1)
        yield from validated(presses, bundle)
        for light, burst in presses.bursts.items():
            np.save(folder / f"{light.value}.npy", burst)
        yield from unvalidated(folder)


def validated(presses, bundle):
    ours, peer, papers = (Side(presses, bundle, s) for s in (None, peers.OPENCV, peers.PAPERS))
    peer.press()  # TorchScript tunes itself in its first runs
    turns = ours.press, ours.networks_alone, peer.press, peer.networks_alone
    ours_ms, bare_ms, peer_ms, torch_ms = race(turns, [()], 4, time.process_time)
    (papers_ms,) = race([papers.press], [()], 1, time.process_time)
    ours.require_agreement(peer)
    ours.require_agreement(papers)
    detail = f"{ours_ms:.0f} ms, {peer_ms:.0f} ms; {sum(PASSES.values())} passes on each side, "
    detail += f"which alone are {torch_ms / bare_ms:.2f}× as fast in int8"
    work = "a default press with its JPEGs, to OpenCV and PyTorch"
    yield Result(work, peer_ms / ours_ms, "×", detail, at_least=7, papers=papers_ms / ours_ms)
    work, detail = "the same, to its networks' bare time", f"{ours_ms:.0f} ms, {bare_ms:.0f} ms"
    yield Result(work, ours_ms / bare_ms, "×", detail, at_most=1.3)


def unvalidated(folder, repeats=8):
    if not (tree := _released_tree()):
        print(f"skipped: the press against {RELEASED}, which is not in this checkout's history")
        return
    with ExitStack() as started:

        def version(name, *path):
            environment = os.environ | {"PYTHONPATH": os.pathsep.join([*path, *sys.path])}
            command = [sys.executable, "-m", "benchmarks.unvalidated", name, folder]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            return started.enter_context(subprocess.Popen(command, env=environment, **pipes))

        def press(process, networks):
            print(networks, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        versions = version("today"), version("released", str(tree))
        # Each version has its own built-in networks, trained apart. The full-size ones are shared,
        # and their four passes are most of the time on both sides.
        for networks, apart in (("built-in", 0.15), ("full-size", 0.001)):
            turns = [[press(each, networks) for each in versions] for _ in range(repeats)]
            now, then = (min(v, key=lambda p: p["ms"]) for v in zip(*turns, strict=True))
            assert Path(then["code"]).is_relative_to(tree) and now["code"] != then["code"]
            assert now["said"] == then["said"] and now["said"][2] == ["NOT_VALIDATED"], (now, then)
            assert abs(now["score"] - then["score"]) < apart, (now, then)
            work = f"unvalidated press with its JPEGs, {networks}, to {RELEASED}"
            detail = f"{now['ms']:.0f} ms, {then['ms']:.0f} ms"
            yield Result(work, then["ms"] / now["ms"], "×", detail, at_least=1.5)


def _released_tree():
    """It is kept, and its compiled kernels with it."""
    tree = ROOT / "build" / f"released-{RELEASED}"
    if not (tree / "colpo/kernels").is_dir():
        command = ["git", "archive", "--prefix=colpo/", RELEASED, "device", "hw", "kernels"]
        try:
            archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            return None
        tree.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "x"], input=archive, cwd=tree, check=True)
        (tree / "colpo/__init__.py").touch()  # or it would be merged with the installed package
    return tree
