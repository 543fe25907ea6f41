"""ResNet-18 (He et al., 2016) at any width, under the parameter names of the ImageNet weights."""

from collections import OrderedDict
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from colpo.device.errors import BadInput

STRIDE = 32


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(maps)))))
        return torch.relu(change + self.downsample(maps))


class Backbone(nn.Module):
    """From uint8 pictures (batch, rows, columns, RGB) to feature maps."""

    def __init__(self, width: int, weights: str | None) -> None:
        super().__init__()
        self.channels = [width * 2**stage for stage in range(4)]
        layers: OrderedDict[str, nn.Module] = OrderedDict(
            conv1=nn.Conv2d(3, width, 7, 2, 3, bias=False),
            bn1=nn.BatchNorm2d(width),
            relu=nn.ReLU(inplace=True),
            maxpool=nn.MaxPool2d(3, 2, 1),
        )
        for stage in range(4):
            outputs, stride = width * 2**stage, 2 if stage else 1
            layers[f"layer{stage + 1}"] = nn.Sequential(
                _Block(outputs // stride, outputs, stride), _Block(outputs, outputs, 1)
            )
        self.trunk = nn.Sequential(layers)
        self.mean = nn.Buffer(255 * torch.tensor([0.485, 0.456, 0.406]))  # ImageNet's
        self.spread = nn.Buffer(255 * torch.tensor([0.229, 0.224, 0.225]))
        if weights:
            self._load(weights)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """The maps after each of the four stages, at 1/4 to 1/32 of the size."""
        maps, stages = ((pictures.float() - self.mean) / self.spread).permute(0, 3, 1, 2), []
        for name, layer in self.trunk.named_children():
            maps = layer(maps)
            if name.startswith("layer"):
                stages.append(maps)
        return stages

    def _load(self, source: str) -> None:
        name = "model.safetensors"
        try:
            path = Path(source, name) if Path(source).is_dir() else hf_hub_download(source, name)
            tensors = load_file(path)
            self.trunk.load_state_dict({k: v for k, v in tensors.items() if k[:3] != "fc."})
        except Exception as error:  # the hub's, the network's and the file's share no base
            raise BadInput(
                f"{source}: cannot load ResNet-18 weights ({str(error).splitlines()[0]}). "
                f"With no network, give --weights a folder that holds {name}."
            ) from error
