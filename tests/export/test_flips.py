"""An exported network takes its four flips as one batch, and answers as it would to each alone."""

import numpy as np
import pytest
import torch

from colpo.device.analysis import models
from colpo.export.networks import make_backbone
from colpo.export.networks.classifier import Network
from colpo.export.networks.inspector import InspectorNetwork
from colpo.export.networks.unet import UNet
from colpo.export.quantising import to_int8, to_onnx


def classifier(backbone):
    return Network([backbone], ["white"], torch.ones(2))


@pytest.mark.parametrize(("make", "outputs"), [(classifier, 4), (InspectorNetwork, 2), (UNet, 1)])
def test_a_batch_of_flips_answers_as_each_does_alone(make, outputs):
    torch.manual_seed(0)
    crop = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    crop[:20, :30] //= 4
    float32 = to_onnx(make(make_backbone("resnet18", 8)), (crop,), ["white"], [*"abcd"[:outputs]])
    network = models.Network(to_int8(float32, [(crop,)]), threads=1)
    together = network.run_flipped({"white": crop})
    for row, axes in enumerate([(), 1, 0, (0, 1)]):
        for batch, alone in zip(together, network.run(white=np.flip(crop, axes)), strict=True):
            upright = np.flip(alone, axes) if alone.ndim == 2 else alone
            assert batch[row] == pytest.approx(upright, abs=1e-5)
