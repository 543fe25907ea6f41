"""What every backbone shares: uint8 pictures in, feature maps out, ImageNet weights by name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from colpo.device.errors import BadInput

WEIGHTS = "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")  # an owner, and her model
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class Stages(nn.Sequential):
    """Returns the maps after each of the layers that are named in `taps`."""

    taps: Sequence[str] = ()

    def forward(self, maps: Tensor) -> list[Tensor]:
        tapped = []
        for name, layer in self.named_children():
            maps = layer(maps)
            if name in self.taps:
                tapped.append(maps)
        return tapped


class Backbone(nn.Module):
    """Takes (batch, rows, columns, RGB), or two pictures stacked as six channels."""

    def __init__(
        self, trunk: Stages, channels: Sequence[int], norms: Sequence[Sequence[float]] = IMAGENET
    ) -> None:
        super().__init__()
        self.trunk, self.channels = trunk, channels
        self.mean, self.spread = (nn.Buffer(255 * torch.tensor(values)) for values in norms)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        # Broadcast three numbers at a time, these took ONNX Runtime a tenth of a ResNet-18's pass.
        mean, spread = (norm.repeat(int(pictures.shape[2]), 1) for norm in (self.mean, self.spread))
        stages: list[Tensor] = self.trunk(((pictures.float() - mean) / spread).permute(0, 3, 1, 2))
        return stages

    def load(self, source: str) -> None:
        with weights_of(source) as stored:
            heads = ("fc.", "classif.")
            self.trunk.load_state_dict({k: v for k, v in stored.items() if not k.startswith(heads)})

    def freeze(self, layers: int) -> None:
        for layer in list(self.trunk)[:layers]:
            layer.requires_grad_(False)

    def stack(self) -> None:
        """Take six channels, with the first layer's weights shared out between the two lights."""
        first = next(layer for layer in self.trunk.modules() if isinstance(layer, nn.Conv2d))
        first.weight, first.in_channels = nn.Parameter(first.weight.repeat(1, 2, 1, 1) / 2), 6
        self.mean, self.spread = (nn.Buffer(norm.repeat(2)) for norm in (self.mean, self.spread))


@contextmanager
def weights_of(source: str) -> Iterator[dict[str, Tensor]]:
    """Of a Hugging Face model or a folder. If they do not fit, that too is blamed on them."""
    folder = Path(source)
    if not folder.is_dir() and not _HUB_NAME.fullmatch(source):
        raise BadInput(f"{source}: no such folder, and no name of a Hugging Face model")
    try:
        yield load_file(folder / WEIGHTS if folder.is_dir() else hf_hub_download(source, WEIGHTS))
    except KeyError as error:
        raise BadInput(f"{source}: its weights are another network's, and lack {error}") from error
    except Exception as error:  # the hub's, the network's and the file's share no base
        raise BadInput(
            f"{source}: cannot load its weights ({str(error).splitlines()[0]}). "
            f"With no network, give a folder that holds {WEIGHTS} to --weights or --teacher."
        ) from error


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
