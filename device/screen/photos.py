"""An exam's saved pictures, ready to show."""

from functools import lru_cache
from pathlib import Path

from colpo.device.analysis.boxes import scale_box
from colpo.device.analysis.overlays import fitted
from colpo.device.analysis.preprocessing import Preprocessing, crop
from colpo.device.clinic.record import Exam, Photo
from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.records.photos import load_photo
from colpo.device.screen.page import Host
from colpo.device.screen.widgets import PictureView
from colpo.hw.parts import Part, Reagent
from colpo.kernels.arrays import Box, Picture

_ON_SCREEN = Preprocessing(crop_size=384)


def reduced(host: Host, exam: Exam, photo: Photo, times: int = 1) -> Picture | None:
    width, height = (times * side for side in host.station.viewfinder.size)
    try:
        return _decoded(host.station.data, exam.id, photo, width, height).copy()
    except BadInput as error:
        host.station.health.fail(error, Part.STORAGE)
        return None


def cervix(host: Host, exam: Exam, photo: Photo, box: Box | None) -> Picture | None:
    """Its box, as a square with the glare filled."""
    if box is None or (small := reduced(host, exam, photo, 2)) is None:
        return None
    return crop(small, scale_box(box, (photo.width, photo.height), small), _ON_SCREEN).filled


def photo_view(host: Host, exam: Exam, reagent: Reagent, *, green: bool = False) -> PictureView:
    shot = exam.best_shot(reagent)
    picture = reduced(host, exam, shot.photos[-1 if green else 0]) if shot else None
    return PictureView(picture, _("No picture"))


@lru_cache(3)  # page after page shows the same one
def _decoded(data: Path, exam: str, photo: Photo, width: int, height: int) -> Picture:
    return fitted(load_photo(data, exam, photo, width), width, height)
