"""The networks. Each takes uint8 pictures. Only the parts named `trunk` become int8."""

from colpo.export.networks.backbone import Backbone
from colpo.export.networks.inception import inception_resnet_v2
from colpo.export.networks.resnet import resnet18, resnet152

BACKBONES = {
    "resnet18": resnet18,
    "resnet152": resnet152,
    "inception_resnet_v2": inception_resnet_v2,
}


def make_backbone(name: str, width: int, weights: str = "") -> Backbone:
    made = BACKBONES[name](width)
    if weights:
        made.load(weights)
    return made
