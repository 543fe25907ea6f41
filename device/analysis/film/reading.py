"""A film from a file: one that a device stored, or one made from a video clip."""

import math
from contextlib import closing, suppress
from pathlib import Path

from tqdm import tqdm

from colpo.device.analysis.film import packing
from colpo.device.analysis.film.film import Film
from colpo.device.analysis.film.filming import Filming
from colpo.device.analysis.film.video import Video
from colpo.device.errors import BadInput


def read_film(path: Path) -> Film:
    """Of either kind, whatever its name. Raises BadInput, naming the file."""
    if not is_stored(path):
        return _of_clip(path)
    try:
        with path.open("rb") as file:
            return packing.decode(file.read(packing.MAX_BYTES + 1), str(path))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def is_stored(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # a pipe would never answer
            with path.open("rb") as file:
                return packing.begins_a_film(file.read(8))
    return False


def _of_clip(clip: Path) -> Film:
    filming = Filming()
    with (
        closing(Video(clip)) as video,
        tqdm(desc="Following", total=math.ceil(video.length_s), unit="s", leave=False) as progress,
    ):
        for seconds, rgb in video.frames():
            filming.add(rgb, seconds)
            progress.update(int(seconds) - progress.n)
    return filming.finish()
