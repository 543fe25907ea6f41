"""ResNets (He et al., 2016) at any width, under the parameter names of the ImageNet weights."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import Backbone, Stages


class _Shortcut(nn.Conv2d):
    """A strided 1×1 convolution, worked as one of stride 1 on the cells that it would visit.

    Strided, oneDNN's weight gradient writes past its buffer when the maps are channels last and
    have fewer channels than a vector register holds. That corrupts the heap or the gradient:
    https://github.com/uxlfoundation/oneDNN/issues/6035
    """

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__(inputs, outputs, 1, stride, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():  # which needs no gradient, and is faster as one node
            return super().forward(maps)
        rows, columns = self.stride
        return functional.conv2d(maps[:, :, ::rows, ::columns], self.weight)


class _Block(nn.Module):
    """Two 3×3 convolutions; or a bottleneck of 1×1, 3×3 and 1×1, four times as wide outside."""

    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        plan = [(inputs, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            plan = [(inputs, width, 1, 1), (width, width, 3, stride), (width, self.outputs, 1, 1)]
        for n, (ins, outs, size, step) in enumerate(plan, 1):
            self.add_module(f"conv{n}", nn.Conv2d(ins, outs, size, step, size // 2, bias=False))
            self.add_module(f"bn{n}", nn.BatchNorm2d(outs))
        self.depth, self.downsample = len(plan), nn.Sequential()
        if stride > 1 or inputs != self.outputs:
            self.downsample.append(_Shortcut(inputs, self.outputs, stride))
            self.downsample.append(nn.BatchNorm2d(self.outputs))

    def forward(self, maps: Tensor) -> Tensor:
        change = maps
        for n in range(1, self.depth + 1):
            change = self.get_submodule(f"bn{n}")(self.get_submodule(f"conv{n}")(change))
            change = torch.relu_(change) if n < self.depth else change
        return torch.relu_(change + self.downsample(maps))


def resnet(width: int, depths: tuple[int, ...], bottleneck: bool) -> Backbone:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, width, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(width),
        relu=nn.ReLU(inplace=True),
        maxpool=nn.MaxPool2d(3, 2, 1),
    )
    channels, inputs = [], width
    for stage, depth in enumerate(depths):
        layers[f"layer{stage + 1}"] = blocks = nn.Sequential()
        for place in range(depth):
            stride = 2 if stage and not place else 1
            blocks.append(block := _Block(inputs, width * 2**stage, stride, bottleneck))
            inputs = block.outputs
        channels.append(inputs)
    trunk = Stages(layers)
    trunk.taps = list(layers)[4:]
    return Backbone(trunk, channels)
