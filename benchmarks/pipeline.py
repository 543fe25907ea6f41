"""From 5 MP frames to a result with full-size networks, against the papers' stack."""

from functools import cache

import numpy as np
import torch
from skimage.color import rgb2gray
from skimage.transform import resize
from skimage.util import img_as_ubyte

from benchmarks.measuring import Result, race, real_pictures, speed_up
from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.boxes import centre_box
from colpo.device.analysis.bundle import (
    BUILT_IN,
    CLASSIFIER,
    DETECTOR,
    OUTLINER,
    Bundle,
    Card,
    Thresholds,
    read_files,
)
from colpo.device.analysis.models import Classifier, Detector
from colpo.device.analysis.preprocessing import Pair, Preprocessing
from colpo.export.bundling import with_known_answers, write_bundle
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import Network
from colpo.export.networks.unet import UNet
from colpo.export.networks.yolo import Yolo
from colpo.export.quantising import to_int8, to_onnx
from colpo.hw.parts import Light
from colpo.hw.sim.optics import relight
from support import references

# The detector's head is untrained, so both sides run it and then crop the centre: 1555×1555.
SETTINGS = Preprocessing(min_confidence=1)
WEIGHTS = "timm/resnet18.tv_in1k"


@cache
def networks():
    """Float32 modules, and the int8 ONNX made from them."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    backbones = [make_backbone("resnet18", 64, WEIGHTS) for _ in range(3)]
    with torch.no_grad():  # or the two branches would be stored as one
        for weight in backbones[2].parameters():
            weight *= 1 + 0.01 * torch.randn_like(weight)
    yolo = Yolo(backbones[0], SETTINGS.detector_size).eval()
    parallel = Network(backbones[1:], ("white", "green"), torch.ones(2)).eval()
    small = [(rgb,) for rgb in real_pictures(*[SETTINGS.detector_size] * 2, 8)]
    pairs = [(rgb, relight(rgb, Light.GREEN)) for rgb in real_pictures(256, 256, 8)]
    detector = to_int8(to_onnx(yolo, small[0], ["picture"], ["candidates"]), small)
    float32 = to_onnx(
        parallel, pairs[0], ["white", "green"], ["score", "activation", "strangeness", "classes"]
    )
    return yolo, parallel, detector, to_int8(float32, pairs)


def full_size_bundle():
    *_, detector, classifier = networks()
    card = Card(
        recipe="benchmark",
        preprocessing=SETTINGS,
        outcome_by="network",
        thresholds={"network": Thresholds(0.3, 0.6)},
    )
    return Bundle("benchmark", card, Detector(detector, 1), Classifier(classifier, 1))


def five_megapixel_pairs(count):
    return [(rgb, relight(rgb, Light.GREEN)) for rgb in real_pictures(2592, 1944, count)]


def run():
    (yolo, parallel, *_), bundle = networks(), full_size_bundle()

    def ours(white, green):
        assert analyse(Pair(white, green), bundle, flips=False).raw_score is not None

    @torch.inference_mode()
    def papers(white, green):
        yolo(torch.from_numpy(_resized(white, SETTINGS.detector_size))[None])
        x0, y0, x1, y1 = centre_box(white)
        white, green = white[y0:y1, x0:x1], green[y0:y1, x0:x1]
        references.haralick(img_as_ubyte(rgb2gray(white)), mask=~(white > 220).all(2))
        references.colour_features(white, ~(white > 220).all(2))
        white, green = _resized(white, 256), _resized(green, 256)
        white = references.infill(white, (white > 220).all(2))
        green = references.infill(green, green[..., 1] > 220)
        parallel(torch.from_numpy(white)[None], torch.from_numpy(green)[None])

    frames = five_megapixel_pairs(4)
    yield speed_up(
        "5 MP frames to result, to the papers' stack", ours, papers, frames, 10, repeats=2
    )

    def bare(*_):
        bundle.detector.run(picture=overview)
        bundle.classifier.run(white=crop, green=crop)

    overview, crop = (real_pictures(size, size, 1)[0] for size in (SETTINGS.detector_size, 256))
    whole_ms, bare_ms = race([ours, bare], frames, repeats=5)
    detail = f"{whole_ms:.0f} ms, {bare_ms:.0f} ms"
    yield Result(
        "the same, to its networks' bare time", whole_ms / bare_ms, "×", detail, at_most=1.7
    )


def write_full_size_bundle(folder):
    """The built-in bundle, with its networks at full size."""
    *_, detector, classifier = networks()
    small = [(rgb,) for rgb in real_pictures(*[SETTINGS.outline_size] * 2, 8)]
    unet = UNet(make_backbone("resnet18", 64, WEIGHTS))
    outliner = to_int8(to_onnx(unet, small[0], ["picture"], ["lesion"]), small)
    files = read_files(BUILT_IN) | {DETECTOR: detector, CLASSIFIER: classifier, OUTLINER: outliner}
    write_bundle(folder, with_known_answers(files))


def _resized(rgb, size):
    return np.rint(resize(rgb, (size, size), preserve_range=True)).astype(np.uint8)
