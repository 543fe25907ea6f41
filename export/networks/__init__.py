"""The networks. Each takes uint8 pictures. Only the parts named `trunk` become int8."""

from collections.abc import Callable
from functools import partial

from colpo.export.networks.backbone import Backbone
from colpo.export.networks.inception import inception_resnet_v2
from colpo.export.networks.resnet import resnet

BACKBONES: dict[str, Callable[[int], Backbone]] = {
    "resnet18": partial(resnet, depths=(2, 2, 2, 2), bottleneck=False),
    "resnet152": partial(resnet, depths=(3, 8, 36, 3), bottleneck=True),
    "inception_resnet_v2": inception_resnet_v2,
}


def make_backbone(name: str, width: int, weights: str = "") -> Backbone:
    made = BACKBONES[name](width)
    if weights:
        made.load(weights)
    return made
