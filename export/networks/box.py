"""The Wenzhou paper's crop: one box, regressed from the whole picture."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import Backbone


class BoxRegression(nn.Module):
    """Beyond the paper it has a confidence, so that it can say that no cervix is in view."""

    def __init__(self, backbone: Backbone, size: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = nn.Linear(backbone.channels[-1] * (-(-size // 32)) ** 2, 5)
        nn.init.zeros_(self.head.weight)

    def forward(self, picture: Tensor) -> Tensor:
        log_odds, box = self._guess(picture)
        return torch.cat([log_odds.sigmoid(), box], 1)[:, None]

    def loss(self, picture: Tensor, truth: Tensor) -> Tensor:
        (log_odds, box), present = self._guess(picture), truth.any(1, keepdim=True).float()
        placing = (present * (box - truth).abs()).mean()
        return functional.binary_cross_entropy_with_logits(log_odds, present) + 10 * placing

    def _guess(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        raw = self.head(self.backbone(picture)[-1].flatten(1)) / 10
        centre, half = raw[:, 1:3].sigmoid(), raw[:, 3:].sigmoid() / 2
        return 4 * raw[:, :1], torch.cat([centre - half, centre + half], 1)
