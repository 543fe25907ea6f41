"""From 5 MP frames to a result with full-size networks, against the papers' stack."""

from functools import cache

import numpy as np
import torch
from skimage.color import rgb2gray
from skimage.transform import resize
from skimage.util import img_as_ubyte

from benchmarks.measuring import real_pictures, speed_up
from colpo.device.analysis.analyse import analyse
from colpo.device.analysis.assessment import Pair
from colpo.device.analysis.bundle import Bundle, Card, Thresholds
from colpo.device.analysis.models import Classifier, Detector
from colpo.device.analysis.preprocessing import Preprocessing, centre_box
from colpo.export.networks.parallel import Parallel
from colpo.export.networks.resnet import Backbone
from colpo.export.networks.yolo import Yolo
from colpo.export.quantising import to_int8, to_onnx
from colpo.hw.parts import Light
from colpo.hw.sim.optics import relight
from support import references

# The detector's head is untrained, so both sides run it and then crop the centre: 1555×1555.
SETTINGS = Preprocessing(min_confidence=1)


@cache
def networks():
    """Float32 modules, and the int8 ONNX made from them."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    backbones = [Backbone(64, "timm/resnet18.tv_in1k") for _ in range(3)]
    yolo = Yolo(backbones[0], SETTINGS.detector_size).eval()
    parallel = Parallel(*backbones[1:], torch.ones(2)).eval()
    small = [(rgb,) for rgb in real_pictures(*[SETTINGS.detector_size] * 2, 8)]
    pairs = [(rgb, relight(rgb, Light.GREEN)) for rgb in real_pictures(256, 256, 8)]
    detector = to_int8(to_onnx(yolo, small[0], ["picture"], ["candidates"]), small)
    float32 = to_onnx(parallel, pairs[0], ["white", "green"], ["activation", "strangeness"])
    return yolo, parallel, detector, to_int8(float32, pairs)


def full_size_bundle():
    *_, detector, classifier = networks()
    card = Card(recipe="benchmark", preprocessing=SETTINGS, thresholds=Thresholds(0.3, 0.6, 1))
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
        white, green = _resized(white, 256), _resized(green, 256)
        white = references.infill(white, (white > 220).all(2))
        green = references.infill(green, green[..., 1] > 220)
        parallel(torch.from_numpy(white)[None], torch.from_numpy(green)[None])

    frames = five_megapixel_pairs(4)
    yield speed_up("5 MP frames to result, to the papers' stack", ours, papers, frames, 5)


def _resized(rgb, size):
    return np.rint(resize(rgb, (size, size), preserve_range=True)).astype(np.uint8)
