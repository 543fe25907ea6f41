"""What stays of a file that was freed: a small picture of a photo, and of a film nothing.

A stand-in is for the eye alone. `photo_bytes` and `load_photo` never give it, so it cannot be
analysed or exported as the original.
"""

import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import simplejpeg

from colpo.device.analysis.overlays import fitted
from colpo.device.clinic.record import Exam, FilmFile, Photo
from colpo.device.errors import BadInput, blaming
from colpo.device.files.durable import sync_folder, write_file
from colpo.device.records.photos import FREED, Freed, checked_bytes, exam_folder, load_photo
from colpo.device.records.room import is_full
from colpo.kernels.arrays import Picture

USUAL_BYTES = 40_000
_SIDE, _QUALITY = 640, 80
_HEAD = struct.Struct("<II")  # the length and checksum of the JPEG that follows


def files_of(exam: Exam) -> list[Photo | FilmFile]:
    """Each once: a replayed photograph may be in two shots."""
    photos = {photo.file: photo for shot in exam.shots for photo in shot.photos}
    return [exam.film, *photos.values()] if exam.film else [*photos.values()]


def let_go(data: Path, exam: str, file: Photo | FilmFile) -> None:
    """It needs no room. The stand-in comes first, so a cut never leaves a file merely missing."""
    path = exam_folder(data, exam) / file.file
    small, stand_in = _shrunk(data, exam, file), path.with_suffix(FREED)
    try:
        write_file(stand_in, small)
    except OSError as error:
        if not is_full(error):
            raise
        with suppress(OSError):  # with no inode left, only the rename can mark it
            stand_in.touch()
        sync_folder(path.parent)
        _overwrite(path, small)
        path.replace(stand_in)
    else:
        path.unlink()
    sync_folder(path.parent)


def any_freed(data: Path, exam: str) -> bool:
    return any(exam_folder(data, exam).glob(f"*{FREED}"))


def check_file(data: Path, exam: str, file: Photo | FilmFile) -> None:
    """Raises BadInput unless it is whole, or was freed and its stand-in is whole."""
    try:
        checked_bytes(data, exam, file.file, file.sha256)
    except Freed:
        _small_jpeg(data, exam, file)


def load_to_show(data: Path, exam: str, photo: Photo, width: int) -> tuple[Picture, bool]:
    """The picture, and whether it is only the small one. Raises Freed if none was kept."""
    try:
        return load_photo(data, exam, photo, width), False
    except Freed:
        if not (jpeg := _small_jpeg(data, exam, photo)):
            raise
    return np.asarray(simplejpeg.decode_jpeg(jpeg)), True


def _small_jpeg(data: Path, exam: str, file: Photo | FilmFile) -> bytes:
    """Of one that was freed; empty if none was kept. Raises BadInput if it is damaged."""
    path = exam_folder(data, exam) / file.file
    with blaming(stand_in := path.with_suffix(FREED), OSError):
        return _unpacked(stand_in) or _overwritten(path)


def _shrunk(data: Path, exam: str, file: Photo | FilmFile) -> bytes:
    if isinstance(file, Photo):
        with suppress(BadInput):
            picture = load_photo(data, exam, file, min(_SIDE, file.width))
            picture = fitted(picture, *[min(_SIDE, max(picture.shape))] * 2)
            return _packed(simplejpeg.encode_jpeg(picture, _QUALITY, "RGB", "420"))
    return _packed(_overwritten(exam_folder(data, exam) / file.file))


def _overwritten(path: Path) -> bytes:
    """The small picture, if a cut left it under its original's name."""
    with suppress(BadInput, OSError):
        return _unpacked(path)
    return b""


def _overwrite(path: Path, content: bytes) -> None:
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def _packed(jpeg: bytes) -> bytes:
    return jpeg and _HEAD.pack(len(jpeg), zlib.crc32(jpeg)) + jpeg


def _unpacked(path: Path) -> bytes:
    content = path.read_bytes()
    length, checksum = _HEAD.unpack_from(content.ljust(_HEAD.size, b"\0"))
    jpeg = content[_HEAD.size : _HEAD.size + length]
    if content and not (jpeg and zlib.crc32(jpeg) == checksum):
        raise BadInput(f"{path}: the small picture is damaged")
    return jpeg
