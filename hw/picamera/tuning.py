"""libcamera's tuning for a sensor, less whatever would follow the scene in a locked picture."""

import json
import re
from collections.abc import Callable
from typing import Any

HANDHELD_US = 33_000  # auto exposure goes no longer, or a hand's shake would blur the picture
_HIGHEST_AUTO_GAIN = 8.0  # an imx708's still needs twice its live view's, and has 16
_RING_K = 5000  # a neutral white LED


def steady_tuning(load: Callable[[str], dict[str, Any]], model: str) -> dict[str, Any]:
    """The colour matrix stays: under fixed colour gains, libcamera chooses it from those alone."""
    try:
        tuning = load(f"{model}.json")
    except json.JSONDecodeError as error:  # libcamera allows trailing commas, and ships some
        tuning = json.loads(re.sub(r",(?=\s*[]}])", "", error.doc))
    stages = {name: stage for entry in tuning["algorithms"] for name, stage in entry.items()}

    shading = stages.get("rpi.alsc", {})
    shading["n_iter"] = 0
    for colour in ("calibrations_Cr", "calibrations_Cb"):
        # Among several tables it would drift for seconds after a change of colour gains.
        if tables := shading.get(colour):
            shading[colour] = [min(tables, key=lambda table: abs(table["ct"] - _RING_K))]

    stages.get("rpi.contrast", {})["ce_enable"] = 0
    stages.get("rpi.ccm", {}).pop("saturation", None)  # by the scene's brightness

    # A Pi 5 would blend each frame with those before it, under whatever light they had.
    denoise = stages.get("rpi.denoise", {})
    for setting in denoise.values() if "normal" in denoise else [denoise]:
        setting.pop("tdn", None)

    metering = stages["rpi.agc"]
    for channel in metering.get("channels", [metering]):
        for ramp in channel["exposure_modes"].values():
            ramp["shutter"] = [min(step, HANDHELD_US) for step in ramp["shutter"]]
            ramp["gain"] = [min(step, _HIGHEST_AUTO_GAIN) for step in ramp["gain"]]
    return tuning
