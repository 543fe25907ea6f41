"""Advice on live view, before the press."""

import cv2

from colpo.device.analysis import quality
from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.models import locate
from colpo.device.analysis.outcome import Advice, Reason
from colpo.kernels import resample
from colpo.kernels.arrays import Picture

_MIN_FILL = 0.4  # of the picture's shorter side
_MAX_OFF_CENTRE = 0.2


_FOR_FAULT = {
    Reason.DARK: Advice.DARK,
    Reason.WASHED_OUT: Advice.BRIGHT,
    Reason.GLARE: Advice.GLARE,
    Reason.BLURRED: Advice.FOCUS,
    Reason.NOT_WHITE: Advice.LIGHT,
    Reason.NOT_GREEN: Advice.LIGHT,
}


def advise(
    rgb: Picture, earlier: Picture | None, bundle: Bundle | None, *, green: bool, iodine: bool
) -> Advice:
    """`earlier` is the view a moment ago. Give a bundle only if it is valid for the camera."""
    centre = quality.region(rgb)
    fault = quality.check_region(centre, green=green, iodine=iodine)
    # Bad framing leaves the middle dark, so it is named first.
    if not green and (framing := _framing(rgb, None if iodine or fault else bundle)):
        return framing
    if fault in (None, Reason.BLURRED) and earlier is not None:
        distance, _ = quality.shift(quality.region(earlier), centre)
        if distance > quality.MAX_SHIFT:
            return Advice.STILL
    return _FOR_FAULT.get(fault, Advice.GOOD) if fault else Advice.GOOD


def _framing(rgb: Picture, bundle: Bundle | None) -> Advice | None:
    height, width = rgb.shape[:2]
    if bundle and bundle.detector:
        settings = bundle.card.preprocessing
        (x0, y0, x1, y1), detection = locate(rgb, bundle.detector, settings)
        if detection and detection.confidence <= settings.min_confidence:
            return Advice.CENTRE
        x, y, side = (x0 + x1) / 2 / width, (y0 + y1) / 2 / height, max(x1 - x0, y1 - y0)
    else:  # with no model, aim at the lit, red tissue
        small = resample(rgb, 64, 64)
        red = small[..., 0]
        tissue = (red > min(max(red.max() // 4, 25), 45)) & (red > 1.1 * small[..., 1])
        moments = cv2.moments(tissue.view("u1"))
        if moments["m00"] < 20:
            return None
        x, y = (moments[axis] / moments["m00"] / 64 for axis in ("m10", "m01"))
        side = (tissue.mean() * width * height) ** 0.5
    if max(abs(x - 0.5), abs(y - 0.5)) > _MAX_OFF_CENTRE:
        return Advice.CENTRE
    return Advice.CLOSER if side < _MIN_FILL * min(width, height) else None
