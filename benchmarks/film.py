"""What filming costs for each live frame, against one pass of a network."""

import time

import cv2
import numpy as np
import torch

from benchmarks.measuring import Result, real_pictures
from colpo.device.analysis.film import Filming
from colpo.device.analysis.models import Network
from colpo.export.networks import make_backbone
from colpo.export.quantising import to_int8, to_onnx
from support.clips import Clip, Patch
from support.shared import photographs

SECONDS, RATE = 36, 10  # a faster camera would spread the cost of each sample more thinly
SIZES = (640, 480), (1280, 960)


def run():
    """The mean over every frame, with a swab that passes and a view that must be searched for."""
    network, patch = _resnet(), Patch(rise_s=6, fade_s=35)
    clip = Clip(photographs()[0], 0, patch, size=SIZES[0], swabs=[(6, 9)], losses=[(24, 27)])
    Filming().add(clip.frame(0), 0)  # loads the kernels
    filmings, spent_s, passes = {size: Filming() for size in SIZES}, dict.fromkeys(SIZES, 0), []
    for second in range(SECONDS):
        for seconds in second + np.arange(RATE) / RATE:
            rgb = clip.frame(seconds)
            for size, filming in filmings.items():
                spent_s[size] += _cpu_s(filming.add, cv2.resize(rgb, size), seconds)
        passes.append(min(_cpu_s(network) for _ in range(2)))
    for size, filming in filmings.items():
        film = filming.finish()
        assert abs(film.peak_s - patch.peak_s) < 10, film.reasons
        ours_ms, pass_ms = 1000 * spent_s[size] / (SECONDS * RATE), 1000 * np.median(passes)
        detail = f"{ours_ms:.2f} ms, {pass_ms:.2f} ms; {film.tracked_share:.0%} tracked"
        work = f"filming a {size[0]}×{size[1]} frame, to an int8 ResNet-18 pass"
        yield Result(work, ours_ms / pass_ms, "×", detail, at_most=0.5)


class _Bare(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = make_backbone("resnet18", 64)  # its weights do not change its time

    def forward(self, pictures):
        return self.backbone(pictures)[-1].mean((2, 3))


def _resnet():
    examples = [(rgb,) for rgb in real_pictures(256, 256, 4)]
    model = to_int8(to_onnx(_Bare(), examples[0], ["picture"], ["pooled"]), examples)
    network = Network(model, threads=1)
    return lambda: network.run(picture=examples[0][0])


def _cpu_s(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start
