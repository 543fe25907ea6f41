import hashlib
import json
import shutil

import numpy as np
import pytest

from colpo.device.analysis import bundle as bundles
from colpo.device.analysis.bundle import BUILT_IN, load_bundle
from colpo.device.analysis.models import CPU
from colpo.device.errors import BadInput


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUILT_IN, tmp_path / "bundle")


def rehash(folder, **more):
    files = (path for path in folder.iterdir() if path.name != "hashes.json")
    hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    (folder / "hashes.json").write_text(json.dumps(hashes | more))


def test_the_built_in_bundle_answers_as_it_did_when_it_was_made():
    assert load_bundle().card.cameras == ("phantom",)
    assert sum(path.stat().st_size for path in BUILT_IN.iterdir()) <= 5_000_000


@pytest.mark.parametrize("name", sorted(path.name for path in BUILT_IN.iterdir()))
def test_a_changed_byte_is_refused_by_name(copy, name):
    data = bytearray((copy / name).read_bytes())
    data[0] ^= 1
    (copy / name).write_bytes(data)
    with pytest.raises(BadInput, match=name):
        load_bundle(copy)


def test_a_model_that_answers_otherwise_is_refused(copy):
    answers = json.loads((copy / "known-answers.json").read_text())
    answers["classifier"] = [0.9 * value for value in answers["classifier"]]
    (copy / "known-answers.json").write_text(json.dumps(answers))
    rehash(copy)
    with pytest.raises(BadInput, match="classifier failed its known-answer test"):
        load_bundle(copy)


def test_the_known_answers_start_from_the_picture_file(monkeypatch):
    decode = bundles.decode_picture
    monkeypatch.setattr(bundles, "decode_picture", lambda *file: decode(*file)[..., ::-1])
    with pytest.raises(BadInput, match="known-answer"):
        load_bundle()


def test_a_path_that_leaves_the_bundle_is_refused(copy):
    rehash(copy, **{"../other": "0"})
    with pytest.raises(BadInput, match=r"hashes\.json"):
        load_bundle(copy)


@pytest.mark.parametrize("healthy", [True, False])
def test_an_accelerator_is_used_only_if_it_gives_the_known_answers(monkeypatch, healthy):
    """The processor stands in for a GPU, which may get its input wrong."""
    onnxruntime = bundles.load_runtime()
    gpu, used = "CUDAExecutionProvider", set()

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers):
            super().__init__(model, options, providers[-1:])
            self.provider = providers[0]

        def run(self, outputs, inputs):
            used.add(self.provider)
            if self.provider == gpu and not healthy:
                inputs = {name: picture // 2 for name, picture in inputs.items()}
            return super().run(outputs, inputs)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [gpu, CPU])
    bundle = load_bundle()
    used.clear()
    bundle.detector.detect(np.zeros((200, 200, 3), np.uint8), bundle.card.preprocessing)
    assert used == {gpu if healthy else CPU}
