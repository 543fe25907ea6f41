"""Video files, as cameras and phones save them, to upright frames and their times."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from colpo.device.errors import BadInput
from colpo.kernels.arrays import Picture

MAX_MINUTES = 15
MAX_SIDE = 4096
_MAX_FRAMES = MAX_MINUTES * 60 * 240
_SHORTEST_STEP_S = 1 / 16  # frames that come faster tell nothing more
_SLACK_S = 2  # between a header's length and its frames'
_NOT_VIDEO = "not a readable video (MP4, MOV, AVI, MKV, WebM, MPEG or WMV)"
_STILLS = b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"BM"
_BOXES = b"ftyp", b"moov", b"moof", b"mdat", b"free", b"wide", b"skip", b"uuid", b"sidx"
# FFmpeg would also follow a playlist to other files, and to the network.
_OPTIONS = "protocol_whitelist;file|format_whitelist;mov,avi,matroska,mpegts,mpeg,asf"


class Video:
    """Raises BadInput, naming the file, on opening or at the frame where it proves damaged."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._numbered = _whole_head(path).startswith(b"RIFF")  # an AVI's frames bear no times
        os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = _OPTIONS
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"  # quiet
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        # OpenCV takes only names that are UTF-8, and bytes as they are.
        name = os.fsencode(path.resolve())
        self._capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        cv2.utils.logging.setLogLevel(level)
        if not self._capture.isOpened():
            raise BadInput(f"{path}: {_NOT_VIDEO}")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        width, height, count, rate = map(
            self._capture.get,
            (
                cv2.CAP_PROP_FRAME_WIDTH,
                cv2.CAP_PROP_FRAME_HEIGHT,
                cv2.CAP_PROP_FRAME_COUNT,
                cv2.CAP_PROP_FPS,
            ),
        )
        if max(width, height) > MAX_SIDE:
            raise BadInput(
                f"{path}: {width:.0f}×{height:.0f} pixels is over the limit of {MAX_SIDE} a side"
            )
        self.length_s: float = max(count, 0) / rate if rate > 0 else 0  # as its header has it
        self._require_short(self.length_s, 0)

    def frames(self) -> Iterator[tuple[float, Picture]]:
        """Seconds from the first frame, by the file's own clock, and the picture."""
        count, first_s, given_s, seconds = 0, 0.0, -1.0, 0.0
        while self._capture.grab():
            stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            first_s, count = first_s if count else stamp_s, count + 1
            seconds = max(stamp_s - first_s, seconds)
            self._require_short(seconds, count)
            if seconds - given_s >= _SHORTEST_STEP_S:
                decoded, bgr = self._capture.retrieve()
                if decoded:
                    given_s = seconds
                    yield seconds, np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
        # The end of a file stays the end. Past a frame that cannot be decoded, there are more.
        if any(self._capture.grab() for _ in range(1000)):
            raise BadInput(f"{self._path}: the video is damaged after {seconds:.0f} s")
        if count == 0:
            raise BadInput(f"{self._path}: the video is damaged, or has no frames")
        if count == 1:
            raise BadInput(f"{self._path}: a still picture, not a video")
        # FFmpeg passes over what it cannot read, and all that follows would seem to come sooner.
        lost_s = self.length_s - seconds * count / (count - 1)
        if self._numbered and lost_s > _SLACK_S:
            raise BadInput(f"{self._path}: the video is damaged: {lost_s:.0f} s are missing")

    def close(self) -> None:
        self._capture.release()

    def _require_short(self, seconds: float, frames: int) -> None:
        if seconds > 60 * MAX_MINUTES + 1 or frames > _MAX_FRAMES:
            raise BadInput(f"{self._path}: the video is over the limit of {MAX_MINUTES} minutes")


def _whole_head(path: Path) -> bytes:
    """The first bytes of a file that is all there, and may be a video."""
    try:
        about = path.stat()
        if not stat.S_ISREG(about.st_mode):
            kind = "a folder" if stat.S_ISDIR(about.st_mode) else "a pipe or a device"
            raise BadInput(f"{path}: {kind}, not a video file")
        with path.open("rb") as file:
            head = file.read(12)
            promised = _promised_size(file, head, about.st_size)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    if not head:
        raise BadInput(f"{path}: the file is empty")
    if head.startswith(_STILLS) or head[8:] in (b"WEBP", b"heic", b"avif"):
        raise BadInput(f"{path}: a still picture, not a video")
    if promised > about.st_size:
        raise BadInput(f"{path}: the video is cut short")
    return head


def _promised_size(file: BinaryIO, head: bytes, size: int) -> int:
    """By the lengths of the container's outermost parts. FFmpeg reads a cut file without a word."""
    end = 0
    for _ in range(100_000):
        file.seek(end)
        part = file.read(16)
        if head.startswith(b"RIFF") and part.startswith(b"RIFF"):
            length = 8 + int.from_bytes(part[4:8], "little")
            length *= length < 2**32  # one that was streamed does not know its length
        elif head[4:8] == b"ftyp" and part[4:8] in _BOXES:
            length = int.from_bytes(part[:4], "big")
            length = int.from_bytes(part[8:], "big") if length == 1 else length
        elif part.startswith((b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")) and len(part) > 4:
            width = 9 - part[4].bit_length()  # Matroska's; all ones is a length not known
            ones = 2 ** (7 * width) - 1
            length = int.from_bytes(part[4 : 4 + width], "big") & ones
            length = 0 if length == ones else 4 + width + length
        else:
            break
        end += length
        if not length or end >= size:
            break
    return end
