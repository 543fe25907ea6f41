"""The training loop."""

import numpy as np
import torch
from tqdm import tqdm

from colpo.export.examples import Examples
from colpo.export.networks.parallel import Parallel
from colpo.export.networks.yolo import Yolo
from colpo.export.recipe import Schedule


def fit(network: Yolo | Parallel, examples: Examples, schedule: Schedule, seed: int) -> None:
    """AdamW on one cosine cycle. Leaves the network on the CPU, ready to export."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    batches = max(len(examples) // schedule.batch, 1)
    steps = schedule.epochs * batches
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, schedule.learning_rate, total_steps=steps + 10, pct_start=0.15
    )
    with tqdm(total=steps, desc=f"training {type(network).__name__}", mininterval=2) as progress:
        for epoch in range(schedule.epochs):
            rng = np.random.default_rng([seed, epoch])
            for indices in np.array_split(rng.permutation(len(examples)), batches):
                varied = [examples.vary(examples[index], rng) for index in indices]
                columns = zip(*varied, strict=True)
                loss = network.loss(*(torch.from_numpy(np.stack(c)).to(device) for c in columns))
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                optimiser.step()
                rates.step()
                progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
                progress.update()
    network.cpu().eval()
