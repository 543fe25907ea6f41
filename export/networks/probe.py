"""The teacher's only trained part: a few layers that read DINO's maps."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import convolution
from colpo.export.networks.unet import outline_loss

_WIDTH = 64
_WORST_SHARE = 1 / 32  # of the crop, whose mean is the score: about a small lesion
_SCORE_WEIGHT, _MAP_WEIGHT = 0.3, 5  # a mask says far more than a grade does


class Probe(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm2d(channels, affine=False),
            nn.Dropout2d(0.2),
            convolution(channels, _WIDTH, 1),
            convolution(_WIDTH, _WIDTH, 3),
            nn.Conv2d(_WIDTH, 2 * 4, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, features: Tensor, side: int) -> tuple[Tensor, Tensor, Tensor]:
        """In log odds: a map of any lesion, a map of disease, and the score."""
        maps = self.layers(features.float().permute(0, 3, 1, 2)) - 1  # most cells are clear
        lesion, disease = functional.interpolate(maps, (side, side), mode="bilinear").unbind(1)
        worst = disease.flatten(1).topk(round(_WORST_SHARE * side**2)).values
        return lesion, disease, worst.mean(1) + 1

    def outline_loss(self, features: Tensor, lesion: Tensor, known: Tensor, _: Tensor) -> Tensor:
        return outline_loss(self(features, lesion.shape[1])[0], lesion, known)

    def score_loss(self, features: Tensor, lesion: Tensor, known: Tensor, sick: Tensor) -> Tensor:
        """Where a visit has no mask, only its grade teaches."""
        *maps, score = self(features, lesion.shape[1])
        truths = torch.stack([lesion / 255, lesion / 255 * sick[:, None, None]])
        error = functional.binary_cross_entropy_with_logits
        located = 2 * error(torch.stack(maps), truths, known / 255)
        return _SCORE_WEIGHT * error(score, sick) + _MAP_WEIGHT * located
