"""The training loop: on a GPU if there is one, across processes under torchrun, and resumable.

A batch is always worked in shards of a set size, each with its own statistics and seeds. So
the result does not depend on how many processes share the shards.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn
from tqdm import tqdm

from colpo.export.examples import Examples
from colpo.export.networks.backbone import Backbone
from colpo.export.processes import join, keep, processor, rank, resumed
from colpo.export.recipe import Schedule

_SETTLING_SHARDS = 16

Loss = Callable[..., Tensor]


class _Epoch(NamedTuple):
    size: int | None
    head_only: bool
    place: int  # within its cycle
    cycle: int


def fit(
    network: nn.Module,
    loss: Loss,
    examples: Examples,
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
) -> None:
    """AdamW, on a cosine cycle for each step of the schedule. Leaves the network on the CPU."""
    world = join()
    network.to(processor(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(_groups(network, schedule), weight_decay=0.02, fused=True)
    epochs, batches = list(_epochs(schedule)), max(len(examples) // schedule.batch, 1)
    done = _resume(network, optimiser, checkpoint)
    progress = tqdm(
        desc=f"training {checkpoint.stem.split('-')[0]}",
        total=len(epochs) * batches,
        initial=done * batches,
        mininterval=2,
        disable=rank() > 0,
    )
    for number, epoch in list(enumerate(epochs))[done:]:
        network.train()
        order = np.random.default_rng([seed, number]).permutation(len(examples))
        for step, batch in enumerate(np.array_split(order, batches)):
            optimiser.zero_grad(set_to_none=False)
            shards = np.array_split(batch, max(len(batch) // schedule.shard, 1))
            for shard in shards[rank() :: world]:
                part = loss(*_load(examples, shard, [seed, number], epoch.size))
                torch.autograd.backward(part * len(shard) / len(batch))
                progress.set_postfix(loss=f"{part.item():.3f}", refresh=False)
            along = (epoch.place + (step + 0.5) / batches) / epoch.cycle
            _step(optimiser, schedule, epoch, along, world)
            progress.update()
        keep(checkpoint, [number + 1, network.state_dict(), optimiser.state_dict()])
    progress.close()
    _settle(network, loss, examples, seed)
    network.cpu().eval()


def _epochs(schedule: Schedule) -> Iterator[_Epoch]:
    for size in schedule.sizes or [None]:
        for head_only, count in ((True, schedule.head_epochs), (False, schedule.epochs)):
            yield from (_Epoch(size, head_only, place, count) for place in range(count))


def _groups(network: nn.Module, schedule: Schedule) -> list[dict[str, Any]]:
    """The backbones' early and late halves, then the rest, each with its share of the rate."""
    early, late = [], []
    for backbone in (part for part in network.modules() if isinstance(part, Backbone)):
        backbone.freeze(schedule.frozen_layers)
        weights = [weight for weight in backbone.parameters() if weight.requires_grad]
        early += weights[: len(weights) // 2]
        late += weights[len(weights) // 2 :]
    taken = set(early + late)
    rest = [
        weight for weight in network.parameters() if weight.requires_grad and weight not in taken
    ]
    for weight in (*taken, *rest):
        weight.grad = torch.zeros_like(weight)  # a process may get no shard of a small batch
    shares = (schedule.early_rate, math.sqrt(schedule.early_rate), 1)
    return [
        {"params": w, "share": share} for w, share in zip((early, late, rest), shares, strict=True)
    ]


def _load(
    examples: Examples, shard: NDArray[Any], seeds: list[int], size: int | None
) -> list[Tensor]:
    rng = np.random.default_rng([*seeds, shard[0]])
    torch.manual_seed(int(rng.integers(2**31)))  # for dropout
    varied = (examples.vary(examples[index], rng, size) for index in shard)
    return [
        torch.from_numpy(np.stack(column)).to(processor()) for column in zip(*varied, strict=True)
    ]


def _step(
    optimiser: torch.optim.Optimizer, schedule: Schedule, epoch: _Epoch, progress: float, world: int
) -> None:
    warm = min(progress / 0.1, 1)
    rate = schedule.learning_rate * warm * (1 + math.cos(math.pi * progress)) / 2
    for group in optimiser.param_groups:
        resting = epoch.head_only and group is not optimiser.param_groups[-1]
        group["lr"] = 0.0 if resting else rate * group["share"]
        for weight in group["params"] if world > 1 else ():
            distributed.all_reduce(weight.grad)
    optimiser.step()


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, checkpoint: Path) -> int:
    if not (saved := resumed(checkpoint)):
        return 0
    done, weights, moments = saved
    network.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    return int(done)


def _settle(network: nn.Module, loss: Loss, examples: Examples, seed: int) -> None:
    """Measure the batch statistics afresh, on the final weights and alike in every process."""
    network.train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_running_stats()
            layer.momentum = None
    shards = np.array_split(np.arange(len(examples)), max(len(examples) // 16, 1))
    with torch.no_grad():
        for shard in itertools.islice(shards, _SETTLING_SHARDS):
            loss(*_load(examples, shard, [seed], None))
