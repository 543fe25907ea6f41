"""The classifier: a branch for each light, joined before the last layer (Skerrett et al.)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from colpo.export.networks.backbone import Backbone

_TEMPERATURE = 3  # of distillation (Hinton et al., 2015)


def class_weights(counts: Sequence[int], loss: str, beta: float) -> Tensor:
    """Class-balanced is (1−β)/(1−βⁿ) for a class of n (Cui et al., 2019). Their mean is 1."""
    sizes = torch.tensor(counts, dtype=torch.float64).clamp(min=1)
    weights = {
        "plain": torch.ones_like(sizes),
        "inverse_frequency": 1 / sizes,
        "class_balanced": (1 - beta) / (1 - beta**sizes),
    }[loss]
    return (weights * sizes.sum() / (weights * sizes).sum()).float()


class Network(nn.Module):
    """Two lights on one branch are stacked. Classes from `first_positive` are disease."""

    def __init__(
        self,
        branches: Sequence[Backbone],
        lights: Sequence[str],
        weights: Tensor,
        first_positive: int = 1,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.branches, self.lights = nn.ModuleList(branches), tuple(lights)
        self.first_positive, self.dropout = first_positive, nn.Dropout2d(dropout)
        # A linear layer commutes with the mean over the maps. Applied first, it gives the class
        # activation maps for nothing.
        self.head = nn.Conv2d(sum(branch.channels[-1] for branch in branches), len(weights), 1)
        self.weights = nn.Buffer(weights)
        self.usual = nn.Buffer(torch.zeros(sum(branch.channels[0] for branch in branches)))
        self.whitening = nn.Buffer(torch.eye(len(self.usual)))

    def forward(self, *crops: Tensor) -> tuple[Tensor, ...]:
        """The score, its activation map, the Mahalanobis distance from the training pictures, and
        the probability of each class."""
        maps, look = self.see(crops)
        classes = maps.mean((2, 3)).softmax(1)
        distance = ((look - self.usual) @ self.whitening).square().mean(1).sqrt()
        score = classes[:, self.first_positive :].sum(1).clamp(max=1)
        return score, self._evidence(maps), distance, classes

    def see(self, crops: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """A map for each class, and the crops' look: their mean colours and textures.

        The look comes from the first stage. Later ones keep only what bears on the label, and
        find a picture of something else entirely ordinary.
        """
        inputs = crops if len(crops) == len(self.branches) else [torch.cat(list(crops), 3)]
        stages = [branch(crop) for branch, crop in zip(self.branches, inputs, strict=True)]
        look = torch.cat([maps[0].mean((2, 3)) for maps in stages], 1)
        return self.head(self.dropout(torch.cat([maps[-1] for maps in stages], 1))), look

    def choose(self, white: Tensor, green: Tensor) -> list[Tensor]:
        return [white if light == "white" else green for light in self.lights]

    def loss(
        self,
        white: Tensor,
        green: Tensor,
        clear: Tensor,
        label: Tensor,
        guess: Tensor | None = None,
        teacher: "Network | None" = None,
    ) -> Tensor:
        """`clear` marks what is known to hold no lesion. Where a `guess` of the chance of disease
        is a number, it stands in for the label."""
        maps, _ = self.see(self.choose(white, green))
        logits = maps.mean((2, 3))
        wrong = functional.cross_entropy(logits, label, self.weights, reduction="none")
        if guess is not None:
            well, sick = logits.tensor_split([self.first_positive], 1)
            odds, chance = sick.logsumexp(1) - well.logsumexp(1), guess.nan_to_num()
            guessed = functional.binary_cross_entropy_with_logits(odds, chance, reduction="none")
            wrong = torch.where(guess.isnan(), wrong, guessed)
        wrong = wrong.mean()
        if teacher:
            with torch.no_grad():
                taught = teacher.see(teacher.choose(white, green))[0].mean((2, 3)) / _TEMPERATURE
            soft = functional.cross_entropy(logits / _TEMPERATURE, taught.softmax(1))
            wrong = (wrong + _TEMPERATURE**2 * soft) / 2
        # Every cell sees nearly the whole crop, so unguided evidence can settle anywhere.
        away = -functional.adaptive_max_pool2d(-clear.float(), maps.shape[2:])
        return wrong + 0.5 * (away * self._evidence(maps).relu()).mean()

    def remember(self, looks: Tensor) -> None:
        """Learn what is usual from the looks of the training pictures."""
        spread = looks.std(0) + 0.05 * looks.std(0).mean() + 1e-6
        variances, axes = torch.linalg.eigh((looks / spread).T.double().cov())
        # The floor keeps int8's rounding, along axes that barely vary, from seeming unfamiliar.
        self.whitening.copy_(axes / (variances + 0.005).sqrt() / spread[:, None])
        self.usual.copy_(looks.mean(0))

    def _evidence(self, maps: Tensor) -> Tensor:
        return maps[:, self.first_positive :].amax(1) - maps[:, : self.first_positive].amax(1)
