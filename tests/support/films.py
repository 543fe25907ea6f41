"""Films written down by formula, for tests of what is done with one."""

import numpy as np

from colpo.device.analysis.film import Film, Filming, decode, encode
from colpo.device.analysis.pictures import encode_jpeg


def made_up_film(strength=0.3, fade_s=400):
    """A disc whitens at three o'clock."""
    y, x = (np.mgrid[:64, :64] + 0.5) / 64
    region, disc = np.hypot(x - 0.5, y - 0.5) < 0.48, np.hypot(x - 0.75, y - 0.5) < 0.12
    seconds = np.arange(0, 181, 10, dtype=np.float32)
    course = (1 - np.exp(-seconds / 20)) * np.exp(-((seconds / fade_s) ** 2))
    rises = np.where(region, strength * course[:, None, None] / course.max() * disc, np.nan)
    stills = (encode_jpeg(np.full((224, 224, 3), (200, 110, 110), np.uint8)),) * len(seconds)
    peak_s = float(seconds[course.argmax()])
    film = Film(seconds, rises.astype(np.float32), stills, region, (0.5, 0.5), 1, peak_s, ())
    return decode(encode(film), "made up")


def unmeasured_film():
    return Filming().finish()
