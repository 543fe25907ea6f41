"""The pictures that she judges by: decoded when the screen asks, and laid over one another."""

from dataclasses import replace

import numpy as np

from colpo.device.analysis import registration
from colpo.device.analysis.boxes import pixel_box
from colpo.device.analysis.framing import find_cervix
from colpo.device.analysis.whitening import find_opening
from colpo.device.clinic.record import Photo
from colpo.device.errors import BadInput
from colpo.device.records.photos import Freed
from colpo.device.records.stand_ins import load_to_show
from colpo.device.station.device import Device
from colpo.device.station.view import Plate, Wanted
from colpo.hw.parts import Part
from colpo.kernels.arrays import Picture
from colpo.kernels.geometry import Affine, to_pixels

BUDGET_BYTES = 64_000_000  # a visit's reduced pictures, and three whole ones of 5 MP


class Lightbox:
    def __init__(self, device: Device) -> None:
        self.height = 380  # of the room for a picture
        self.plates: dict[Wanted, Plate | None] = {}  # the last used last; replaced, never changed
        self._device = device
        self._shown: tuple[Wanted, ...] = ()
        self._ahead: list[Wanted] = []

    def show(self, now: tuple[Wanted, ...], soon: tuple[Wanted, ...]) -> None:
        self._shown, self._ahead = now, [one for one in soon if one not in self.plates]
        for wanted in now:
            self._plate(wanted)

    def tick(self) -> None:
        """One at a time, so that the screen answers between them."""
        if self._ahead:
            self._plate(self._ahead.pop(0))

    def clear(self) -> None:
        self.plates, self._shown, self._ahead = {}, (), []

    def _plate(self, wanted: Wanted) -> Plate | None:
        plate = self.plates[wanted] if wanted in self.plates else self._made(wanted)
        plates = {other: kept for other, kept in self.plates.items() if other != wanted}
        spare = sorted((one for one in plates if one not in self._shown), key=lambda w: not w.whole)
        plates[wanted] = plate
        while spare and sum(p.picture.nbytes for p in plates.values() if p) > BUDGET_BYTES:
            del plates[spare.pop(0)]
        self.plates = plates
        return plate

    def _made(self, wanted: Wanted) -> Plate | None:
        photo, base = wanted.photo, wanted.base
        if wanted.whole:
            reduced = self._plate(replace(wanted, whole=False))
            if not reduced or reduced.small or reduced.picture.shape[1] == photo.width:
                return reduced
            whole = self._decoded(wanted.exam, photo, photo.width)
            return reduced if whole is None else replace(reduced, picture=whole[0], small=whole[1])
        # The cervix takes about half of a picture's height.
        width = min(2 * self.height * photo.width // photo.height, photo.width)
        if (decoded := self._decoded(wanted.exam, photo, width)) is None:
            return None
        picture, small = decoded
        if photo == base:
            return replace(_framed(picture), small=small)
        if not (under := self._plate(Wanted(wanted.exam, base, base, same_press=True))):
            return replace(_framed(picture), laid=None, small=small)
        laid = np.eye(3) if wanted.same_press else _laid(picture, under, wanted.tracked)
        return replace(under, picture=picture, laid=laid, small=small)

    def _decoded(self, exam: str, photo: Photo, width: int) -> tuple[Picture, bool] | None:
        try:
            picture, small = load_to_show(self._device.data, exam, photo, width)
        except Freed:
            return None
        except BadInput as error:
            self._device.health.fail(error, Part.STORAGE)
            return None
        picture.flags.writeable = False
        return picture, small


def _framed(picture: Picture) -> Plate:
    x0, y0, x1, y1 = find_cervix(picture)
    (x, y), (height, width) = find_opening(picture[y0:y1, x0:x1]), picture.shape[:2]
    opening = (x0 + x * (x1 - x0)) / width, (y0 + y * (y1 - y0)) / height
    return Plate(picture, (x0 / width, y0 / height, x1 / width, y1 / height), opening, np.eye(3))


def _laid(picture: Picture, under: Plate, guess: Affine | None) -> Affine | None:
    box = pixel_box(under.cervix, under.picture)
    found = registration.register(picture, under.picture, box, guess)
    if found is None:
        return None
    pixels, own = (to_pixels(p) for p in (under.picture, picture))
    return np.asarray(np.linalg.inv(own) @ found @ pixels)
