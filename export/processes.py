"""This process's place among those of a torchrun."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from colpo.device.files.durable import replacing


def rank() -> int:
    return int(os.getenv("RANK", "0"))


def processor() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.getenv("LOCAL_RANK", "0")))
    return torch.device("cpu")


def join() -> int:
    """Meet the others, and return how many there are in all."""
    world = int(os.getenv("WORLD_SIZE", "1"))
    if world > 1 and not distributed.is_initialized():
        if processor().type == "cuda":
            torch.cuda.set_device(processor())
        distributed.init_process_group("nccl" if processor().type == "cuda" else "gloo")
    return world


def keep(checkpoint: Path, state: list[Any]) -> None:
    """Only the first process keeps checkpoints, so machines need share no disk."""
    if rank() == 0:
        with replacing(checkpoint) as file:
            torch.save(state, file)


def resumed(checkpoint: Path) -> list[Any] | None:
    """What the first process kept there, in every process."""
    here = rank() == 0 and checkpoint.exists()
    saved = [torch.load(checkpoint, "cpu", weights_only=True) if here else None]
    if join() > 1:
        distributed.broadcast_object_list(saved)
    return saved[0]
