"""A lesion's mask, as drawing tools save it. Checking, training and evaluation all read it here."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from colpo.device.analysis.pictures import Layout, layout_of, opened, picture_bytes, read_layout
from colpo.device.errors import BadInput, blaming
from colpo.kernels.arrays import Mask

_Levels = NDArray[Any]  # uint8 or uint16
_FEW_LEVELS, _DIM = 8, 64  # levels so few or so dim, in a lossless file, are all labels
_JPEG_NOISE = 24  # levels


def read_mask(path: Path, white: Path) -> Mask:
    """The lesion over the upright white picture, at the mask's own size. Raises BadInput."""
    data = picture_bytes(path)
    with opened(data, str(path)) as image:
        image.load()  # which turns a TIFF
        own, lossy = layout_of(image), image.format in ("JPEG", "MPO")
        colour, alpha = _channels(image, data)
    with blaming(path, ValueError):
        lesion = own.upright(_lesion(colour, alpha, lossy))
    picture, (height, width) = read_layout(white), lesion.shape
    if same_shape(width, height, picture):
        return np.ascontiguousarray(lesion)
    if picture.sideways and own.orientation == 1 and same_shape(height, width, picture):
        return np.ascontiguousarray(picture.upright(lesion))  # drawn by a tool that ignores EXIF
    raise BadInput(
        f"{path}: at {width}×{height}, it is not the shape of the white picture, "
        f"of {picture.width}×{picture.height}"
    )


def same_shape(width: int, height: int, picture: Layout) -> bool:
    return abs(width * picture.height / (height * picture.width) - 1) <= 0.02


def _channels(image: Image.Image, data: bytes) -> tuple[_Levels, _Levels | None]:
    """Colour, with its channels last, and any transparency. No profile applies to labels."""
    if image.mode in ("RGB", "RGBA") and _is_deep(image, data):  # Pillow drops the low byte
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if deep is None:
            raise ValueError("its 16 bits cannot be decoded")
        return deep[..., :3], deep[..., 3] if deep.shape[2] == 4 else None
    if image.mode == "F" or image.mode.startswith("I"):
        levels = np.nan_to_num(np.asarray(image))
        if image.mode == "F" and levels.max() <= 1:
            levels = np.rint(levels * 255)
        return levels.clip(0, 65535).astype(np.uint16)[..., None], None
    if (
        image.has_transparency_data
        and (rgba := np.asarray(image.convert("RGBA")))[..., 3].min() < 255
    ):
        return rgba[..., :3], rgba[..., 3]
    if image.mode == "P":
        indices, palette = np.asarray(image), np.reshape(image.getpalette() or [], (-1, 3))
        blacks = [index for index in np.unique(indices) if not palette[index : index + 1].any()]
        if len(blacks) != 1:  # then colour does not tell the background, and index 0 does
            return indices[..., None], None
    return np.atleast_3d(
        np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    ), None


def _is_deep(image: Image.Image, data: bytes) -> bool:
    if image.format == "PNG":
        return data[24] == 16
    return image.format == "TIFF" and 16 in np.ravel(
        image.getexif().get(ExifTags.Base.BitsPerSample, 8)
    )


def _lesion(colour: _Levels, alpha: _Levels | None, lossy: bool) -> Mask:
    levels = np.maximum.reduce([colour[..., channel] for channel in range(colour.shape[2])])
    if alpha is not None and alpha.min() < alpha.max():
        lesion = _marked(alpha, lossy) if 2 * int(alpha.min()) <= alpha.max() else alpha > 0
        shown = levels[lesion]
        if lesion.mean() > 0.5 and shown.min() == 0 < shown.max():  # on black, in a clear border
            lesion = _marked(levels * lesion, lossy)
    elif alpha is not None and not alpha.any() and (levels == levels.flat[0]).all():
        return np.zeros(levels.shape, bool)  # a layer with nothing drawn on it
    elif (colour == colour[0, 0]).all():
        return np.asarray(levels > 0)
    else:
        lesion = _marked(levels, lossy)
    if np.concatenate([lesion[0], lesion[-1], lesion[:, 0], lesion[:, -1]]).mean() > 0.95:
        raise ValueError("it is marked all round its edge; draw the lesion on black, or on nothing")
    return lesion


def _marked(levels: _Levels, lossy: bool) -> Mask:
    """Every label counts, however faint. Noise does not, and a soft edge counts from half way."""
    darkest, brightest = int(levels.min()), int(levels.max())
    if 2 * darkest > brightest:
        raise ValueError("its background is not black; draw the lesion on black, or on nothing")
    if lossy and brightest <= _JPEG_NOISE:
        raise ValueError("its marks are lost in JPEG's noise; save it as PNG")
    counts = _histogram(levels)
    if not lossy and (np.count_nonzero(counts) <= _FEW_LEVELS or brightest < _DIM):
        return np.asarray(levels > darkest)
    # A label fills an area. Noise and soft edges have levels that differ from their neighbours'.
    steps = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    labels = np.flatnonzero(_histogram(levels, steps == 0) > counts / 2)
    ground = int(labels[0]) if len(labels) and 2 * labels[0] <= brightest - darkest else darkest
    if ground - darkest > _JPEG_NOISE:
        ground = darkest
    labels = labels[labels > ground + lossy * _JPEG_NOISE]
    near = np.zeros(len(counts), bool)
    for level in (ground, *labels, brightest):
        near[max(level - brightest // 16, 0) : level + brightest // 16 + 1] = True
    if counts[near].sum() < 0.7 * levels.size:
        raise ValueError("it has the shades of a photograph, and not of a mask")
    if lossy:  # where a small area is nowhere quite flat
        even = _histogram(levels, steps <= _JPEG_NOISE // 2)
        even[: ground + 2 * _JPEG_NOISE] = 0
        labels = np.union1d(labels, np.flatnonzero(even > np.maximum(counts / 2, 8)))
    return np.asarray(levels > (ground + int(labels.min(initial=brightest))) // 2)


def _histogram(levels: _Levels, within: Mask | None = None) -> NDArray[Any]:
    bins, chosen = 256**levels.itemsize, None if within is None else within.view(np.uint8)
    return cv2.calcHist([np.ascontiguousarray(levels)], [0], chosen, [bins], [0, bins]).ravel()
