"""A U-Net (Ronneberger et al., 2015) whose way down is the backbone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import Backbone, convolution

_CLEAR_SLACK = 0.05  # of the picture: about a small lesion


class _WayUp(nn.Module):
    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        widths = [max(wide // 4, channels[0] // 2) for wide in channels]
        self.outputs, self.bottom = widths[0], convolution(channels[-1], widths[-1], 1)
        self.steps = nn.ModuleList(
            convolution(widths[stage + 1] + channels[stage], widths[stage], 3)
            for stage in reversed(range(len(channels) - 1))
        )
        self.top = convolution(widths[0], widths[0], 3)

    def forward(self, stages: list[Tensor]) -> Tensor:
        maps = self.bottom(stages[-1])
        for step, skip in zip(self.steps, reversed(stages[:-1]), strict=True):
            maps = step(torch.cat([functional.interpolate(maps, skip.shape[2:]), skip], 1))
        finest: Tensor = self.top(maps)
        return finest


class UNet(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.trunk = backbone, _WayUp(backbone.channels)
        self.head = nn.Conv2d(self.trunk.outputs, 1, 1)

    def forward(self, picture: Tensor) -> Tensor:
        """The probability of lesion at each pixel."""
        return self._log_odds(picture).sigmoid()

    def loss(self, picture: Tensor, lesion: Tensor, known: Tensor) -> Tensor:
        return outline_loss(self._log_odds(picture), lesion, known)

    def _log_odds(self, picture: Tensor) -> Tensor:
        coarse = 3 * self.head(self.trunk(self.backbone(picture))) - 2  # most pixels are clear
        return functional.interpolate(coarse, picture.shape[1:3], mode="bilinear")[:, 0]


def outline_loss(log_odds: Tensor, lesion: Tensor, known: Tensor) -> Tensor:
    """Cross entropy and Dice, over the pixels that are `known`. Both maps run to 255."""
    truth, weights = lesion / 255, known / 255
    found, area = log_odds.sigmoid() * weights, truth.sum((1, 2))
    # With no more slack than a lesion gets, a speck of doubt on a clear cervix would cost as
    # much as a whole lesion missed, and the network would learn to leave faint ones out.
    slack = torch.where(area > 0, 20, _CLEAR_SLACK * truth[0].numel())
    dice = (2 * (found * truth).sum((1, 2)) + slack) / (found.sum((1, 2)) + area + slack)
    errors = functional.binary_cross_entropy_with_logits(log_odds, truth, weights)
    return errors + 1 - dice.mean()
