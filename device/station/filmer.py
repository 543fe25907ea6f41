"""Films the acid step from live view, on a worker of its own.

Nothing waits for it but the study, and that not for long. Whatever goes wrong here costs the film,
and nothing else.

The camera goes on choosing its exposure and white balance, since a lock would also hold its focus,
and slow a Pi's live view. The film takes both out, by the tissue that does not whiten.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from colpo.device.analysis.film import Filming, Fix, encode
from colpo.device.analysis.outcome import Advice
from colpo.device.clinic import steps
from colpo.device.clinic.events import Capture, Filmed
from colpo.device.clinic.machine import State
from colpo.device.clinic.questions import Step
from colpo.device.clinic.record import Exam, FilmFile, Photo
from colpo.device.errors import BadInput
from colpo.device.records.films import erase_films, save_film
from colpo.device.records.photos import load_photo
from colpo.device.station.device import Device
from colpo.device.station.viewfinder import Glimpse
from colpo.hw.parts import Frame, Part, Reagent
from colpo.kernels.geometry import Affine, between

_EVERY_S = 0.1  # between frames, at least; a busy board films fewer
_BASELINE_FRAMES = 6
_BASELINE_S = 5  # before live view ended; an earlier view may be of a cervix not yet cleaned
_FRESH_S = 2  # of a fix, to guess from it where a press found the cervix
_PATIENCE_S = 15  # for one job
_STILL_WIDTH = 560  # about a live frame's

_Result = TypeVar("_Result")


@dataclass(eq=False)
class _Take:
    """Of one swab of acid. Only the worker uses `filming`, and only the station the rest."""

    exam: str
    acid_s: float
    again: bool
    filming: Filming = field(default_factory=Filming)
    places: dict[int, Affine | None] = field(default_factory=dict)  # by shot, once asked for
    fix: tuple[float, Affine] | None = None  # the latest, and its frame's time
    added_s: float = -math.inf
    unsaved: bool = False
    failed: bool = False


class Filmer:
    def __init__(self, device: Device, filmed: Callable[[Filmed], None]) -> None:
        self._device, self._worker, self._filmed = device, device.film_worker, filmed
        self._first_swab: tuple[str, float | None] | None = None  # its time is lost in a restart
        self._erased: str | None = None
        self._begin(None)

    @property
    def busy(self) -> bool:
        """Whether a film may be about to reach the exam."""
        return bool(self._take and not self._take.failed) and self._worker.busy

    def tick(self, state: State | None) -> None:
        self._follow(state)
        if self._take and self._hung:
            self._lose(self._take, "a job that hung")

    def see(self, glimpse: Glimpse, state: State | None) -> None:
        self._follow(state)
        if not (state and self._exam and state.live):
            return
        frame, take = glimpse.frame, self._take
        if state.exam.reagent is Reagent.SALINE:
            if glimpse.plain and glimpse.advice is Advice.GOOD:
                self._baseline.append(frame)
            while self._baseline and self._baseline[0].began_s < frame.began_s - _BASELINE_S:
                self._baseline.popleft()
        elif take and state.exam.step is Step.ACID and glimpse.plain and not self._worker.busy:
            seconds = frame.began_s - take.acid_s
            if max(take.added_s + _EVERY_S, 0) <= seconds <= state.protocol.window_s[1]:
                take.added_s, take.unsaved = seconds, True
                self._add(take, (frame,))

    def before_guess(self, exam: Exam, ticket: Capture) -> Affine | None:
        """From shares of what this press took, to shares of her picture before acid."""
        take, before = self._take, exam.best_shot(Reagent.SALINE)
        if not (take and take.fix and before) or ticket.asked_s - take.fix[0] > _FRESH_S:
            return None
        return between(take.fix[1], take.places.get(before.number))

    @property
    def _hung(self) -> bool:
        return self._worker.stalled_s > _PATIENCE_S

    def _follow(self, state: State | None) -> None:
        """Start, place and finish as the exam calls for. It may be called at any time."""
        if state:
            self._note(state)
        if not state or not _may_film(state):
            if self._exam:
                self._begin(None)
            return
        exam = state.exam
        if exam.id != self._exam:
            self._begin(exam.id)
        if state.acid_s is not None and not (self._take and self._take.acid_s == state.acid_s):
            again = (exam.id, state.acid_s) != self._first_swab
            self._start(exam, _Take(exam.id, state.acid_s, again))
        if take := self._take:
            self._place(exam, take)
            past = steps.ORDER.index(exam.step) > steps.ORDER.index(Step.ACID)
            if past and take.unsaved and exam.best_shot(Reagent.ACID) and not self._worker.busy:
                take.unsaved = False
                job = partial(_save, self._device.data, exam, take.filming, dict(take.places))
                self._submit(take, partial(job, again=take.again), partial(self._saved, take))

    def _note(self, state: State) -> None:
        """What counts even while nothing is filmed: a swab of acid, and her refusal."""
        exam = state.exam
        if exam.reagent is Reagent.ACID and exam.id not in (self._first_swab or ()):
            self._first_swab = exam.id, state.acid_s
        if exam.refuses_pictures and self._erased != exam.id:
            self._worker.submit(  # behind any film that is being saved
                partial(erase_films, self._device.data, exam.id),
                lambda _: None,
                lambda error: self._device.health.fail(error, Part.STORAGE),
            )
        self._erased = exam.id if exam.refuses_pictures else None

    def _begin(self, exam: str | None) -> None:
        """Nothing of one woman is left for the next."""
        self._exam = exam
        self._take: _Take | None = None
        self._baseline = deque[Frame](maxlen=_BASELINE_FRAMES)

    def _start(self, exam: Exam, take: _Take) -> None:
        self._take, shot = take, exam.best_shot(Reagent.SALINE)
        if self._hung:  # since an earlier exam; frames must not pile up behind it
            self._lose(take, "a job that hung")
        elif len(self._baseline) > 1:
            self._add(take, tuple(self._baseline))
        elif shot and not shot.retaken:
            job = partial(_add_still, take.filming, self._device.data, exam.id, shot.white)
            self._submit(take, job, lambda _: None)

    def _add(self, take: _Take, frames: tuple[Frame, ...]) -> None:
        def add() -> Fix:
            return [take.filming.add(f.rgb, f.began_s - take.acid_s) for f in frames][-1]

        def added(fix: Fix) -> None:
            take.fix = None if fix.matrix is None else (frames[-1].began_s, fix.matrix)

        self._submit(take, add, added)

    def _place(self, exam: Exam, take: _Take) -> None:
        """On each picture as it comes, while the track is still near it."""
        for shot in filter(None, map(exam.best_shot, (Reagent.SALINE, Reagent.ACID))):
            if shot.number not in take.places:
                take.places[shot.number], take.unsaved = None, take.added_s >= 0
                job = partial(_placed, take.filming, self._device.data, exam.id, shot.white)
                self._submit(take, job, partial(take.places.__setitem__, shot.number))

    def _saved(self, take: _Take, film: FilmFile | None) -> None:
        """One that was given up stays lost: it would undo a study whose result she has seen."""
        if film and take is self._take and not take.failed:
            self._filmed(Filmed(take.exam, film))

    def _submit(
        self, take: _Take, job: Callable[[], _Result], done: Callable[[_Result], object]
    ) -> None:
        if not take.failed:
            self._worker.submit(job, done, lambda error: self._lose(take, type(error).__name__))

    def _lose(self, take: _Take, cause: str) -> None:
        if not take.failed:
            self._device.health.note("film", f"lost to {cause}")
        take.failed, take.fix = True, None


def _may_film(state: State) -> bool:
    return state.protocol.film and not (state.exam.refuses_pictures or state.exam.closed)


def _add_still(filming: Filming, data: Path, exam: str, photo: Photo) -> None:
    filming.add(load_photo(data, exam, photo, min(_STILL_WIDTH, photo.width)), -1)


def _placed(filming: Filming, data: Path, exam: str, photo: Photo) -> Affine | None:
    try:
        return filming.place(load_photo(data, exam, photo, min(_STILL_WIDTH, photo.width)))
    except BadInput:  # whoever shows that picture reports it
        return None


def _save(
    data: Path, exam: Exam, filming: Filming, places: Mapping[int, Affine | None], *, again: bool
) -> FilmFile | None:
    """None where it would only take the place of a better one."""
    film = filming.finish()
    if not film.measured and exam.film and exam.film.whitened_share is not None:
        return None
    return FilmFile(
        *save_film(data, exam.id, encode(film)),
        {shot: _rounded(place) for shot, place in places.items() if place is not None},
        round(film.tracked_share, 3),
        None if film.whitened_share is None else round(film.whitened_share, 4),
        film.peak_s,
        tuple(reason.name for reason in film.reasons),
        again,
    )


def _rounded(matrix: Affine) -> tuple[float, ...]:
    return tuple(round(float(value), 5) for value in matrix.ravel())
