"""Two branches, one for each light, joined before the last layer (Skerrett et al.)."""

import torch
from sklearn.covariance import ledoit_wolf
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.resnet import Backbone


def class_balanced_weights(counts: list[int], beta: float) -> Tensor:
    """(1−β)/(1−βⁿ) for a class of n (Cui et al., 2019), scaled to a mean of 1 per example."""
    sizes = torch.tensor(counts, dtype=torch.float64)
    weights = (1 - beta) / (1 - beta**sizes)
    return (weights * sizes.sum() / (weights * sizes).sum()).float()


class Parallel(nn.Module):
    def __init__(self, white: Backbone, green: Backbone, class_weights: Tensor) -> None:
        super().__init__()
        channels = white.channels + green.channels
        self.white, self.green = white, green
        # A linear layer commutes with the mean over the maps. Applied first, it gives the class
        # activation map for nothing, and that map's mean is the log odds.
        self.head = nn.Conv2d(channels, 1, 1)
        self.class_weights = nn.Buffer(class_weights)
        self.usual = nn.Buffer(torch.zeros(channels))
        self.whitening = nn.Buffer(torch.eye(channels))

    def forward(self, white: Tensor, green: Tensor) -> tuple[Tensor, Tensor]:
        """The activation map, and the Mahalanobis distance from the training pictures."""
        maps = self.maps(white, green)
        whitened = (maps.mean((2, 3)) - self.usual) @ self.whitening
        return self.head(maps)[:, 0], whitened.square().mean(1).sqrt()

    def maps(self, white: Tensor, green: Tensor) -> Tensor:
        return torch.cat([self.white(white), self.green(green)], 1)

    def loss(self, white: Tensor, green: Tensor, positive: Tensor) -> Tensor:
        log_odds = self.head(self.maps(white, green)).mean((1, 2, 3))
        weights = self.class_weights[positive.long()]
        return functional.binary_cross_entropy_with_logits(log_odds, positive.float(), weights)

    def remember(self, features: Tensor) -> None:
        """Learn what is usual from the pooled maps of the training pictures."""
        covariance = torch.from_numpy(ledoit_wolf(features.double().numpy())[0])
        variances, axes = torch.linalg.eigh(covariance)
        # The floor keeps int8's rounding, along axes that barely vary, from counting as strange.
        self.whitening.copy_(axes / (variances + 0.05 * variances.mean() + 1e-9).sqrt())
        self.usual.copy_(features.mean(0))
