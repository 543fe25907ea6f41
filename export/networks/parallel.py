"""Two branches, one for each light, joined before the last layer (Skerrett et al.)."""

import torch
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
        self.white, self.green = white, green
        # A linear layer commutes with the mean over the maps. Applied first, it gives the class
        # activation map for nothing, and that map's mean is the log odds.
        self.head = nn.Conv2d(white.channels[-1] + green.channels[-1], 1, 1)
        self.class_weights = nn.Buffer(class_weights)
        self.usual = nn.Buffer(torch.zeros(white.channels[0] + green.channels[0]))
        self.whitening = nn.Buffer(torch.eye(len(self.usual)))

    def forward(self, white: Tensor, green: Tensor) -> tuple[Tensor, Tensor]:
        """The activation map, and the Mahalanobis distance from the training pictures."""
        activation, look = self.see(white, green)
        return activation, ((look - self.usual) @ self.whitening).square().mean(1).sqrt()

    def see(self, white: Tensor, green: Tensor) -> tuple[Tensor, Tensor]:
        """The activation map, and the pair's look: its mean colours and textures.

        The look comes from the first stage. Later ones keep only what bears on the label, and
        find a picture of something else entirely ordinary.
        """
        branches = self.white(white), self.green(green)
        look = torch.cat([stages[0].mean((2, 3)) for stages in branches], 1)
        return self.head(torch.cat([stages[-1] for stages in branches], 1))[:, 0], look

    def loss(self, white: Tensor, green: Tensor, clear: Tensor, positive: Tensor) -> Tensor:
        """`clear` marks what is known to hold no lesion."""
        activation, _ = self.see(white, green)
        weights = self.class_weights[positive.long()]
        log_odds = activation.mean((1, 2))
        wrong = functional.binary_cross_entropy_with_logits(log_odds, positive.float(), weights)
        # Every cell sees nearly the whole crop, so unguided evidence can settle anywhere.
        away = -functional.adaptive_max_pool2d(-clear.float(), activation.shape[1:])
        return wrong + 0.5 * (away * activation.relu()).mean()

    def remember(self, looks: Tensor) -> None:
        """Learn what is usual from the looks of the training pictures."""
        spread = looks.std(0) + 0.05 * looks.std(0).mean() + 1e-6
        variances, axes = torch.linalg.eigh((looks / spread).T.double().cov())
        # The floor keeps int8's rounding, along axes that barely vary, from counting as strange.
        self.whitening.copy_(axes / (variances + 0.005).sqrt() / spread[:, None])
        self.usual.copy_(looks.mean(0))
