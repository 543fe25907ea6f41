"""What a manifest's films measure. A clip is slow to follow, so its figures are kept beside it."""

import hashlib
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from colpo.device import __version__
from colpo.device.analysis.film import reading
from colpo.device.errors import BadInput
from colpo.device.files.durable import read_json, write_file

_KEPT = ".measured"


class Course(msgspec.Struct, frozen=True):
    basis: str  # changes with the file's content, and with the code that measures it
    features: dict[str, float]  # empty if nothing could be measured
    reasons: tuple[str, ...]


def course_of(path: Path) -> Course:
    """Raises BadInput, naming the file, if it is neither a stored film nor a whole clip."""
    basis, kept = _basis(path), path.with_name(path.name + _KEPT)
    if (course := read_json(kept, Course, None)) and course.basis == basis:
        return course
    film = reading.read_film(path)
    course = Course(basis, film.features, tuple(reason.value for reason in film.reasons))
    if not reading.is_stored(path):
        with suppress(OSError):  # a collection may be read-only
            write_file(kept, msgspec.json.encode(course))
    return course


def _basis(path: Path) -> str:
    digest = hashlib.sha256(_measurer())
    try:
        with path.open("rb") as file:
            for block in iter(partial(file.read, 2**20), b""):
                digest.update(block)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    return digest.hexdigest()


@cache
def _measurer() -> bytes:
    """Training must measure as the device does (safety rule 5), and not as it once did."""
    sources = sorted(Path(reading.__file__).parent.glob("*.py"))
    return b"".join([__version__.encode(), *map(Path.read_bytes, sources)])
