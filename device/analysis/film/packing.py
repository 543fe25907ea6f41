"""A film as bytes: MessagePack, holding JPEG stills and deflated maps."""

import zlib
from typing import Annotated, Literal

import msgspec
import numpy as np
import simplejpeg
from msgspec import Meta

from colpo.device.analysis.film.film import CELLS, STEP, Film, Reason
from colpo.device.errors import BadInput, blaming
from colpo.kernels.arrays import Floats

MAX_BYTES = 4_000_000
_MAX_MOMENTS = 256
_MAX_STILL = 1024  # pixels a side
_ZERO, _UNKNOWN = 40, 255  # as levels

_Share = Annotated[float, Meta(ge=0, le=1)]
_Seconds = Annotated[float, Meta(ge=-1e6, le=1e6)]


class _Packed(msgspec.Struct):
    film: Literal[1]
    seconds: Annotated[list[_Seconds], Meta(max_length=_MAX_MOMENTS)]
    rises: bytes  # each map's levels less the last one's, which deflates well
    stills: list[bytes]
    opening: tuple[_Share, _Share]
    tracked_share: _Share
    peak_s: _Seconds | None
    reasons: list[str]


def encode(film: Film) -> bytes:
    levels = (np.rint(film.rises / STEP) + _ZERO).clip(0, _UNKNOWN - 1)
    changes = np.diff(
        np.nan_to_num(levels, nan=_UNKNOWN).astype(np.uint8), axis=0, prepend=np.uint8(0)
    )
    packed = _Packed(
        1,
        film.seconds.tolist(),
        zlib.compress(changes.tobytes()),
        list(film.stills),
        film.opening,
        film.tracked_share,
        film.peak_s,
        [reason.name for reason in film.reasons],
    )
    return msgspec.msgpack.encode(packed)


def decode(data: bytes, name: str) -> Film:
    """Raises BadInput, with this name, unless the data is a whole film."""
    if len(data) > MAX_BYTES:
        raise BadInput(f"{name}: the film is over the limit of {MAX_BYTES // 10**6} MB")
    faults = msgspec.DecodeError, zlib.error, ValueError, KeyError, RecursionError
    with blaming(name, *faults, fault="not a film, or a damaged one"):
        packed = msgspec.msgpack.decode(data, type=_Packed)
        seconds = np.array(packed.seconds, np.float32)
        if len(packed.stills) != len(seconds) or (np.diff(seconds) <= 0).any():
            raise ValueError("its times do not fit its stills")
        for still in packed.stills:
            if max(simplejpeg.decode_jpeg_header(still)[:2]) > _MAX_STILL:
                raise ValueError("a still is too large")
            simplejpeg.decode_jpeg(still, min_height=1, min_width=1)
        inflater = zlib.decompressobj()
        changes = inflater.decompress(packed.rises, len(seconds) * CELLS**2 + 1)
        if not inflater.eof:
            raise ValueError("its maps do not fit its times")
        levels = np.frombuffer(changes, np.uint8).reshape(len(seconds), CELLS, CELLS)
        levels = levels.cumsum(0, np.uint8)
        region = (levels != _UNKNOWN).all(0) & (len(seconds) > 1 and seconds[-1] > 0)
        rises = np.where(region, (levels.astype(np.float32) - _ZERO) * np.float32(STEP), np.nan)
        return Film(
            seconds,
            rises,
            tuple(packed.stills),
            region,
            packed.opening,
            packed.tracked_share,
            packed.peak_s,
            tuple(Reason[reason] for reason in packed.reasons),
        )


def begins_a_film(head: bytes) -> bool:
    """By the name of its first field, which follows the count of them."""
    return head[1:].startswith(msgspec.msgpack.encode("film"))


def as_kept(rises: Floats) -> Floats:
    """Rounded as `encode` would, so that a film reads the same before and after it is stored."""
    steps = np.rint(rises / STEP).clip(-_ZERO, _UNKNOWN - 1 - _ZERO)
    return np.asarray(steps * np.float32(STEP))
