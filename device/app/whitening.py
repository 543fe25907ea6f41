"""`colpo whitening`: the device's film, made from a video file or read as it was stored."""

import json
from pathlib import Path

from colpo.device.analysis.film import sheet, summary
from colpo.device.analysis.film.reading import read_film
from colpo.device.analysis.pictures import require_picture_name, write_picture
from colpo.device.errors import BadInput


def report(clip: Path, picture: Path | None, *, as_json: bool) -> str:
    if picture:  # before the wait
        require_picture_name(picture)
        if not picture.parent.is_dir():
            raise BadInput(f"{picture}: there is no folder {picture.parent}")
    film = read_film(clip)
    if picture:
        write_picture(picture, sheet.as_picture(film))
    return json.dumps(summary.as_json(film)) if as_json else summary.as_text(film)
