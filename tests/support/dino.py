"""A very small DINOv2 with random weights, under the names that `facebook/dinov2-small` uses."""

import numpy as np
from safetensors.numpy import save_file

WIDTH, DEPTH, INNER, GRID = 128, 4, 128, 5


def write_dino(folder):
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.mask_token": (1, WIDTH),
        "embeddings.position_embeddings": (1, GRID**2 + 1, WIDTH),
    }
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    for start in (f"encoder.layer.{n}." for n in range(DEPTH)):
        asked = ("attention.query", "attention.key", "attention.value", "output.dense")
        layers |= {f"{start}attention.{name}": (WIDTH, WIDTH) for name in asked}
        layers |= {f"{start}mlp.fc1": (INNER, WIDTH), f"{start}mlp.fc2": (WIDTH, INNER)}
        layers |= {f"{start}norm{n}": (WIDTH,) for n in (1, 2)}
        shapes |= {f"{start}layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    weights = {
        name: np.float32(rng.normal(0, 0.5 / np.sqrt(np.prod(shape[1:])), shape))
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    return folder
