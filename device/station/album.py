"""An exam's saved pictures, made ready to show."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from colpo.device.analysis import feature_maps, overlays
from colpo.device.analysis.boxes import scale_box
from colpo.device.analysis.film import Film, Map, legend, paint
from colpo.device.analysis.gabor import gabor_region
from colpo.device.analysis.outcome import Outcome
from colpo.device.analysis.preprocessing import Preprocessing, crop
from colpo.device.analysis.whitening import hours_around
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, Photo, Shot, Study
from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.films import load_film
from colpo.device.records.photos import load_photo
from colpo.device.records.stand_ins import any_freed
from colpo.device.station.device import Device
from colpo.device.station.view import Album, Footage, Layer, Measurements
from colpo.hw.parts import Part, Reagent
from colpo.kernels.arrays import Box, Picture
from colpo.kernels.geometry import Place, carried

_ON_SCREEN = Preprocessing(crop_size=448)
_NO_FILM = N_("No film was kept of this exam.")
_FREED = N_("The programme holds these pictures. Only small copies are here, and are not measured.")
_DAMAGED = N_("The film is damaged.")
_UNPLACED = N_("The film does not match this picture.")
_AGAIN = N_("Filmed after a second swab, so it may have been white already.")
_ENDS = {
    Map.STRENGTH: (N_("Faint"), N_("Dense")),
    Map.SPEED: (N_("Slow"), N_("Fast")),
    Map.PERSISTENCE: (N_("Fades"), N_("Lasts")),
}


class Albums:
    def __init__(self, device: Device) -> None:
        self.size = (640, 480)
        self._device, self._damaged = device, set[str]()

    def of(self, exam: Exam, *, reviewing: bool = False) -> Album:
        best = {
            (shot.reagent, photo.light): self._reduced(exam, photo)
            for shot in filter(None, map(exam.best_shot, Reagent))
            for photo in shot.photos
        }
        last = exam.shots[-1].photos if reviewing else ()
        review = tuple(self._marked(exam, photo, None) for photo in last)
        return Album(exam, best, review, self._result(exam) if exam.step is Step.RESULT else ())

    def measurements(self, exam: Exam, study: Study) -> Measurements:
        if any_freed(self._device.data, exam.id):
            return Measurements(study, None, {}, remarks=(_FREED,))
        if (cervix := self._cervix(exam, exam.shots[study.shot], study)) is None:
            return Measurements(study, None, {})
        maps = {N_("Redness"): feature_maps.redness, N_("Texture"): feature_maps.roughness}
        drawn = {name: draw(cervix) for name, draw in maps.items()}
        whitening = outline = None
        # An old outcome could sway her, and this would pass for an outline.
        if assessed := _assessed(exam) and not exam.closed:
            drawn[N_("Palest region")] = overlays.dimmed(cervix, gabor_region(cervix))
        if (iodine := self._cervix(exam, exam.best_shot(Reagent.IODINE), study)) is not None:
            drawn[N_("Iodine")] = feature_maps.yellowness(iodine)
        suspect = study.suspect_hours if assessed else ()
        footage, remarks = self._footage(exam, study, cervix, suspect)
        if study.rise and study.opening and not footage:
            rise = np.divide(np.frombuffer(study.rise, np.uint8), 255, dtype=np.float32)
            whitened = overlays.whitening_map(cervix, rise.reshape(round(rise.size**0.5), -1))
            whitening = overlays.clock_ring(whitened, study.opening, study.ring, suspect)
        if assessed and study.outlines is not None:
            outline = overlays.outlined(cervix, study.outlines)
        return Measurements(study, cervix, drawn, whitening, suspect, outline, footage, remarks)

    def _footage(
        self, exam: Exam, study: Study, cervix: Picture, suspect: tuple[int, ...]
    ) -> tuple[Footage | None, tuple[str, ...]]:
        """And what she should know of the film."""
        if not exam.film:
            return None, (_NO_FILM,) * self._device.settings.protocol.film
        try:
            film = load_film(self._device.data, exam.id, exam.film)
        except BadInput as error:
            self._device.health.fail(error, Part.STORAGE)
            return None, (_DAMAGED,)
        shot, remarks = exam.shots[study.shot], tuple(reason.value for reason in film.reasons)
        if not film.measured:
            return None, remarks
        if (place := exam.film.place_on(shot)) is None or not (study.box and study.opening):
            return None, (_UNPLACED,)
        x0, y0, x1, y1 = np.divide(study.box, (shot.white.width, shot.white.height) * 2)
        laid = np.linalg.inv([[x1 - x0, 0, x0], [0, y1 - y0, y0], [0, 0, 1]]) @ place
        opening = carried(np.linalg.pinv(laid).astype(float), study.opening)
        ring, layers = film.by_hour(opening) or (), []
        for which, ends in _ENDS.items():
            painted = paint(cervix, film, laid, which)
            picture = overlays.clock_ring(painted, study.opening, ring, suspect)
            colours = tuple(colour for _least, colour in legend(which))
            layers.append(Layer(which.value, ends, colours, picture))
        footage = Footage(film, tuple(layers), laid, _whitest(film, opening))
        return footage, (*(_AGAIN,) * exam.film.acid_again, *remarks)

    def _result(self, exam: Exam) -> tuple[Picture, ...]:
        """Each light with the box and the glare; with an outcome, also what raised the score."""
        scored = [s for s in exam.shots if s.in_window and s.result and s.result.activation]
        gravest = max(scored, key=lambda s: (s.result and s.result.raw_score) or 0, default=None)
        shot = gravest or exam.best_shot(Reagent.ACID)
        if not (shot and shot.result and exam.verdict) or exam.analysing:
            return ()
        box, activation, white = shot.result.box, shot.result.activation, shot.white
        size = white.width, white.height
        pictures = [self._marked(exam, photo, box) for photo in shot.photos]
        if box and activation and _assessed(exam) and pictures[0] is not None:
            heat = _decoded(self._device.data, exam.id, white, *self.size).copy()
            x0, y0, x1, y1 = scale_box(box, size, heat)
            heat[y0:y1, x0:x1] = overlays.heat_map(heat[y0:y1, x0:x1], np.array(activation, "f4"))
            pictures.append(heat)
        return tuple(overlays.close_up(p, box, size) for p in pictures if p is not None)

    def _marked(self, exam: Exam, photo: Photo, box: Box | None) -> Picture | None:
        if (picture := self._reduced(exam, photo)) is None:
            return None
        return overlays.marked(picture, box, (photo.width, photo.height))

    def _cervix(self, exam: Exam, shot: Shot | None, study: Study) -> Picture | None:
        """Its box, as a square with the glare filled."""
        if not (shot and study.box) or (small := self._reduced(exam, shot.white, 2)) is None:
            return None
        size = shot.white.width, shot.white.height
        return crop(small, scale_box(study.box, size, small), _ON_SCREEN).filled

    def _reduced(self, exam: Exam, photo: Photo, times: int = 1) -> Picture | None:
        try:
            return _decoded(self._device.data, exam.id, photo, *(times * s for s in self.size))
        except BadInput as error:
            if photo.sha256 not in self._damaged:  # or each answer would log it again
                self._damaged.add(photo.sha256)
                self._device.health.fail(error, Part.STORAGE)
            return None


def _whitest(film: Film, opening: Place) -> dict[int, Place]:
    hours, places = hours_around(opening, side := len(film.region)), {}
    for hour in np.unique(hours[film.region]):
        down, across = divmod(
            int(np.nanargmax(np.where(hours == hour, film.strength, np.nan))), side
        )
        places[int(hour)] = (across + 0.5) / side, (down + 0.5) / side
    return places


def _assessed(exam: Exam) -> bool:
    return exam.verdict is not None and exam.verdict[0] is not Outcome.NOT_ASSESSED


@lru_cache(12)  # an album is made again at each answer
def _decoded(data: Path, exam: str, photo: Photo, width: int, height: int) -> Picture:
    picture = overlays.fitted(load_photo(data, exam, photo, width), width, height)
    picture.flags.writeable = False
    return picture
