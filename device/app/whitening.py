"""`colpo whitening`: the device's film, made from a video file."""

import json
import math
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from colpo.device.analysis.film import Film, Filming, sheet, summary
from colpo.device.analysis.film.video import Video
from colpo.device.analysis.pictures import require_picture_name, write_picture
from colpo.device.errors import BadInput


def report(clip: Path, picture: Path | None, *, as_json: bool) -> str:
    if picture:  # before the wait
        require_picture_name(picture)
        if not picture.parent.is_dir():
            raise BadInput(f"{picture}: there is no folder {picture.parent}")
    film = film_of(clip)
    if picture:
        write_picture(picture, sheet.as_picture(film))
    return json.dumps(summary.as_json(film)) if as_json else summary.as_text(film)


def film_of(clip: Path) -> Film:
    filming = Filming()
    with (
        closing(Video(clip)) as video,
        tqdm(desc="Following", total=math.ceil(video.length_s), unit="s", leave=False) as progress,
    ):
        for seconds, rgb in video.frames():
            filming.add(rgb, seconds)
            progress.update(int(seconds) - progress.n)
    return filming.finish()
