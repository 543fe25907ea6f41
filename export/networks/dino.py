"""DINOv2 (Oquab et al., 2023), frozen. It only ever teaches, and never goes to a device."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import IMAGENET, weights_of

_PATCH, _HEAD_WIDTH = 14, 64


class Dino(nn.Module):
    """From weights as `facebook/dinov2-small`, `-base` and `-large` store them. It is read at
    each of `depths`, which are shares of its layers."""

    def __init__(self, source: str, depths: Sequence[float]) -> None:
        super().__init__()
        with weights_of(source) as stored:
            self.width = len(stored["layernorm.weight"])
            self.patches = nn.Conv2d(3, self.width, _PATCH, _PATCH)
            self.patches.load_state_dict(_under(stored, "embeddings.patch_embeddings.projection."))
            places = stored["embeddings.position_embeddings"]
            self.first = nn.Buffer(stored["embeddings.cls_token"] + places[:, :1])
            side = math.isqrt(places.shape[1] - 1)
            self.places = nn.Buffer(places[:, 1:].mT.reshape(1, -1, side, side))
            depth = sum(name.endswith("norm1.weight") for name in stored)
            self.taps = [math.ceil(share * depth) - 1 for share in depths]
            layers = (_under(stored, f"encoder.layer.{n}.") for n in range(max(self.taps) + 1))
            self.layers = nn.ModuleList(_layer(each, self.width) for each in layers)
        self.mean, self.spread = (nn.Buffer(255 * torch.tensor(values)) for values in IMAGENET)
        self.requires_grad_(False).eval()

    def forward(self, pictures: Tensor) -> Tensor:
        """From (batch, rows, columns, RGB) to (batch, rows, columns, features), of patches."""
        cells = self.patches(((pictures.float() - self.mean) / self.spread).permute(0, 3, 1, 2))
        cells = cells + functional.interpolate(self.places, cells.shape[2:], mode="bicubic")
        tokens = torch.cat([self.first.expand(len(cells), -1, -1), cells.flatten(2).mT], 1)
        after = [tokens := layer(tokens) for layer in self.layers]
        read = [functional.layer_norm(after[tap][:, 1:], [self.width]) for tap in self.taps]
        return torch.cat(read, 2).reshape(len(cells), *cells.shape[2:], -1)


def _layer(stored: dict[str, Tensor], width: int) -> nn.Module:
    """PyTorch's own, with each of DINO's scales folded into the layer before it."""
    heads, inner = max(width // _HEAD_WIDTH, 1), len(stored["mlp.fc1.bias"])
    layer = nn.TransformerEncoderLayer(width, heads, inner, 0, "gelu", 1e-6, True, True)
    state: dict[str, Tensor] = {}
    for kind in ("weight", "bias"):
        first, second = (stored[f"layer_scale{n}.lambda1"] for n in (1, 2))
        if kind == "weight":
            first, second = first[:, None], second[:, None]
        asked = [stored[f"attention.attention.{n}.{kind}"] for n in ("query", "key", "value")]
        state |= {
            f"self_attn.in_proj_{kind}": torch.cat(asked),
            f"self_attn.out_proj.{kind}": first * stored[f"attention.output.dense.{kind}"],
            f"linear1.{kind}": stored[f"mlp.fc1.{kind}"],
            f"linear2.{kind}": second * stored[f"mlp.fc2.{kind}"],
            **{f"norm{n}.{kind}": stored[f"norm{n}.{kind}"] for n in (1, 2)},
        }
    layer.load_state_dict(state)
    return layer


def _under(stored: dict[str, Tensor], start: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(start): each for name, each in stored.items() if name.startswith(start)
    }
