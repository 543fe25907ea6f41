"""This process's place among those of a torchrun."""

import os

import torch
from torch import distributed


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
