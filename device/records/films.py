"""The film of an exam's whitening, which lies beside its pictures and is guarded as they are."""

from contextlib import suppress
from pathlib import Path

from colpo.device.analysis.film import Film, decode
from colpo.device.clinic.record import Exam, FilmFile
from colpo.device.errors import BadInput
from colpo.device.files.durable import sync_folder
from colpo.device.records.photos import FREED, checked_bytes, exam_folder, save_by_hash

_FILMS = "film-*.bin"


def save_film(data: Path, exam: str, encoded: bytes) -> tuple[str, str]:
    """Returns its name and hash, once it is synced."""
    return save_by_hash(data, exam, "film-{}.bin", encoded)


def erase_films(data: Path, exam: str) -> None:
    for path in (folder := exam_folder(data, exam)).glob(_FILMS):
        path.unlink()
        sync_folder(folder)


def film_bytes(data: Path, exam: str, film: FilmFile) -> bytes:
    """Raises BadInput if the file is missing, or is not what was saved."""
    return checked_bytes(data, exam, film.file, film.sha256)


def load_film(data: Path, exam: str, film: FilmFile) -> Film:
    return decode(film_bytes(data, exam, film), str(exam_folder(data, exam) / film.file))


def film_features(data: Path, exam: Exam) -> dict[str, float]:
    """None from a damaged film; nor from one of a second swab, which began on whitened tissue."""
    if exam.film and not exam.film.acid_again:
        with suppress(BadInput):
            return load_film(data, exam.id, exam.film).features
    return {}


def pictures_in(folder: Path) -> list[Path]:
    """All of an exam's, still, moving or freed, whether or not its latest revision names them."""
    return [*folder.glob("*.jpg"), *folder.glob(_FILMS), *folder.glob(f"*{FREED}")]
