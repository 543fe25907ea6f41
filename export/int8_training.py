"""Quantisation-aware training: a network learns with int8's rounding in its forward pass."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize


def _rounded(values: Tensor, step: Tensor) -> Tensor:
    """The gradient passes straight through (Bengio et al., 2013)."""
    step = step.detach().clamp(min=1e-8)
    return values + ((values / step).round() * step - values).detach()


class _SevenBits(nn.Module):
    """Per channel, so it is the same before and after batch normalisation is folded in."""

    def forward(self, weight: Tensor) -> Tensor:
        return _rounded(weight, weight.abs().amax((1, 2, 3), keepdim=True) / 64)


class _EightBits:
    """Over the widest range seen, as static calibration will choose."""

    def __init__(self) -> None:
        self.low = self.high = torch.zeros(())

    def __call__(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
        (maps,) = inputs
        self.low = torch.minimum(self.low, maps.detach().min())
        self.high = torch.maximum(self.high, maps.detach().max())
        return _rounded(maps, (self.high - self.low) / 255)


@contextmanager
def rounding(network: nn.Module) -> Iterator[None]:
    """Afterwards the weights stay as they were rounded."""
    with ExitStack() as undo:
        for name, layer in list(network.named_modules()):
            if isinstance(layer, nn.Conv2d) and "trunk" in name:
                parametrize.register_parametrization(layer, "weight", _SevenBits())
                undo.callback(parametrize.remove_parametrizations, layer, "weight")
                undo.callback(layer.register_forward_pre_hook(_EightBits()).remove)
        yield
