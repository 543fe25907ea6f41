"""The film of an exam's whitening, which lies beside its pictures and is guarded as they are."""

from pathlib import Path

from colpo.device.clinic.record import FilmFile
from colpo.device.records.photos import checked_bytes, save_by_hash


def save_film(data: Path, exam: str, encoded: bytes) -> tuple[str, str]:
    """Returns its name and hash, once it is synced."""
    return save_by_hash(data, exam, "film-{}.bin", encoded)


def film_bytes(data: Path, exam: str, film: FilmFile) -> bytes:
    """Raises BadInput if the file is missing, or is not what was saved."""
    return checked_bytes(data, exam, film.file, film.sha256)


def pictures_in(folder: Path) -> list[Path]:
    """All of an exam's, still and moving, whether or not its latest revision names them."""
    return [*folder.glob("*.jpg"), *folder.glob("film-*.bin")]
