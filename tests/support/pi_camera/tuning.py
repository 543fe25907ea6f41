"""Small tuning files, with the structure and the keys of libcamera's."""

import json
from pathlib import Path

TARGETS = {"vc4": "bcm2835", "pisp": "pisp"}
# Linear light, then the output, on 16 bits. An 18% grey comes out as 128 of 255.
GAMMA = (
    (0, 1000, 2000, 4000, 8000, 11800, 16000, 24000, 33000, 45000, 65535),
    (0, 4900, 9100, 15000, 25300, 32900, 40000, 49000, 55000, 60000, 65535),
)


def stock(chip, platform):
    slow = (chip.name, platform) == ("imx708", "vc4")
    gains = [1.0, 1.0, 2.0, 4.0] if slow else [1.0, 2.0, 4.0, 6.0]
    highlights = {"imx708": 0.2, "imx477": 0.3, "imx219": 0.5}[chip.name]
    if platform == "pisp":
        gains, highlights = [1.0, 1.5, 2.0, 4.0], 0.5
    exposure = {
        "shutter": [100, 15000 if slow else 10000, 30000, 60000, 66666],
        "gain": [*gains, 10.0 if chip.name == "imx219" else 16.0],
    }
    constraint = {"bound": "LOWER", "q_lo": 0.98, "q_hi": 1.0}
    channel = {
        "exposure_modes": {"normal": exposure},
        "constraint_modes": {
            "normal": [constraint | {"y_target": [0, highlights, 1000, highlights]}]
        },
        "y_target": [0, 0.16, 1000, 0.165, 10000, 0.17],
    } | ({"startup_frames": 5, "convergence_frames": 6, "speed": 0.15} if slow else {})
    algorithms = {
        "rpi.black_level": {"black_level": 4096},
        "rpi.denoise" if platform == "pisp" else "rpi.sdn": {},
        "rpi.awb": {"bayes": 1},
        "rpi.agc": {"channels": [channel]},
        "rpi.alsc": {
            "omega": 1.3,
            "n_iter": 100,
            "luminance_strength": 0.8 if platform == "pisp" else 0.5,
        },
        "rpi.contrast": {
            "ce_enable": 1,
            "gamma_curve": [value for point in zip(*GAMMA, strict=True) for value in point],
        },
        "rpi.sharpen": {},
    }
    if chip.has_lens:
        algorithms["rpi.af"] = {
            "ranges": {
                "normal": {"min": 0.0, "max": 12.0, "default": 1.0},
                "macro": {"min": 3.0, "max": 15.0, "default": 4.0},
            },
            "speeds": {
                "normal": _speed(coarse=1.0, slew=1.5, pdaf=20, dropout=6, step=5),
                "fast": _speed(coarse=1.25, slew=2.0, pdaf=16, dropout=4, step=4),
            },
            "skip_frames": 5,
            "map": [0.0, 445, 15.0, 925],
        }
    listed = [{name: settings} for name, settings in algorithms.items()]
    return {"version": 2.0, "target": TARGETS[platform], "algorithms": listed}


def _speed(coarse, slew, pdaf, dropout, step):
    return {
        "step_coarse": coarse,
        "max_slew": slew,
        "pdaf_frames": pdaf,
        "dropout_frames": dropout,
        "step_frames": step,
    }


def algorithms_in(path, platform):
    """By name; or None for a file that libcamera refuses, which then lists no camera."""
    try:
        tuning = json.loads(Path(path).read_text())
    except (OSError, ValueError):
        return None
    if tuning.get("target", "bcm2835") != TARGETS[platform]:
        return None
    named = (pair for entry in tuning["algorithms"] for pair in entry.items())
    return {name: settings for name, settings in named if settings.get("enabled", True)}
