"""YOLOv3 cut to one head, with large square anchors (Skerrett et al.).

The head is YOLOv3's middle one, with a cell for every 16 pixels, and each cell near the object's
middle learns its box. With a few hundred pictures, that teaches far more than one cell would.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import Backbone, convolution

ANCHORS = (0.25, 0.5, 0.8)  # sides, as shares of the picture


class _Neck(nn.Module):
    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.outputs, self.narrow = coarse // 4, convolution(coarse, coarse // 4, 1)
        self.join = nn.Sequential(
            convolution(self.outputs + fine, self.outputs, 3),
            convolution(self.outputs, self.outputs, 3),
        )

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        enlarged = functional.interpolate(self.narrow(coarse), fine.shape[2:])
        joined: Tensor = self.join(torch.cat([enlarged, fine], 1))
        return joined


class Yolo(nn.Module):
    def __init__(self, backbone: Backbone, size: int) -> None:
        super().__init__()
        cells = -(-size // 16)
        self.backbone, self.trunk = backbone, _Neck(*backbone.channels[-2:])
        self.head = nn.Conv2d(self.trunk.outputs, 5 * len(ANCHORS), 1)
        middles = (torch.arange(cells) + 0.5) / cells
        y, x, side = torch.cartesian_prod(middles, middles, torch.tensor(ANCHORS)).unbind(1)
        self.centres = nn.Buffer(torch.stack([x, y], 1))
        self.sides = nn.Buffer(side[:, None].clone())
        self.cell = 1 / cells

    def forward(self, picture: Tensor) -> Tensor:
        """A row per candidate: confidence, x0, y0, x1, y1."""
        log_odds, boxes = self._candidates(picture)
        return torch.cat([log_odds.sigmoid()[..., None], boxes], -1)

    def loss(self, picture: Tensor, truth: Tensor) -> Tensor:
        """`truth` has a box per picture, which is all zeros where there is nothing to find."""
        log_odds, boxes = self._candidates(picture)
        truth = truth[:, None]
        centre, size = (truth[..., :2] + truth[..., 2:]) / 2, truth[..., 2:] - truth[..., :2]
        near = ((self.centres - centre).abs() < (0.35 * size).clamp(min=0.75 * self.cell)).all(-1)
        # Each anchor answers for the boxes within a factor of two or so of its own size.
        misfit = (size.clamp(min=1e-6) / self.sides).log().mean(-1).abs()
        fits = (misfit < 0.7) | (misfit == misfit.amin(1, keepdim=True))
        chosen = (near & fits & (size > 0).all(-1)).float()
        shares = chosen / chosen.sum(1, keepdim=True).clamp(min=1)  # small boxes count as much
        fit = _generalised_overlap(boxes, truth)
        # Confidence learns how well its own box fits, so that the best box ranks first.
        wanted = chosen * (0.25 + 0.75 * fit.detach().clamp(min=0))
        errors = functional.binary_cross_entropy_with_logits(log_odds, wanted, reduction="none")
        return 6 * errors.mean() + (shares * (0.5 * errors + 2 * (1 - fit))).sum(1).mean()

    def _candidates(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.head(self.trunk(*self.backbone(picture)[-2:]))
        raw = maps.permute(0, 2, 3, 1).reshape(-1, self.sides.shape[0], 5)
        centre = self.centres + self.sides * raw[..., 1:3] / 3
        half = self.sides * (raw[..., 3:] / 2).clamp(-3, 3).exp() / 2
        # The offset starts every candidate near the 5% that really hold an object.
        return 2 * raw[..., 0] - 3, torch.cat([centre - half, centre + half], -1)


def _generalised_overlap(first: Tensor, second: Tensor) -> Tensor:
    """Rezatofighi et al., 2019: unlike plain overlap, it has a gradient for boxes that miss."""
    most, least = torch.maximum(first, second), torch.minimum(first, second)
    both = (least[..., 2:] - most[..., :2]).clamp(min=0).prod(-1)
    either = sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (first, second)) - both
    hull = (most[..., 2:] - least[..., :2]).prod(-1)
    return both / either - (hull - either) / hull
