"""Picture files, as cameras and phones save them, to upright sRGB arrays and back."""

import io
import warnings
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from colpo.device.errors import BadInput
from colpo.kernels.arrays import Picture

MAX_PIXELS = 110_000_000  # admits a 108-megapixel phone
MAX_BYTES = 1_000_000_000  # and the same picture as a 16-bit TIFF

Image.MAX_IMAGE_PIXELS = None  # our own limit comes first, with a plainer message


def read_picture(path: Path) -> Picture:
    """Raises BadInput, naming the file, unless the whole picture can be read."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: the file is over the limit of {MAX_BYTES // 10**6} MB")
        return decode_picture(path.read_bytes(), str(path))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def decode_picture(data: bytes, name: str) -> Picture:
    if not data:
        raise BadInput(f"{name}: the file is empty")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd metadata, which does not touch the pixels
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF"))
            if image.width * image.height > MAX_PIXELS:
                raise BadInput(
                    f"{name}: {image.width}×{image.height} pixels is over the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels"
                )
            if image.format in ("JPEG", "MPO"):
                _require_whole_jpeg(data)
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_to_srgb(image))
    except UnidentifiedImageError as error:
        raise BadInput(f"{name}: not a readable JPEG, PNG or TIFF picture") from error
    except (OSError, SyntaxError, ValueError, TypeError, ImageCms.PyCMSError) as error:
        raise BadInput(f"{name}: the picture is damaged or cut short ({error})") from error


def encode_jpeg(rgb: Picture, quality: int = 95) -> bytes:
    """With colour at full resolution, which fine vessels need."""
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, "RGB", "444"))


def write_picture(path: Path, rgb: Picture) -> None:
    """In the format that the file's name asks for."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        path.write_bytes(encode_jpeg(rgb))
    elif path.suffix.lower() in (".png", ".tif", ".tiff"):
        Image.fromarray(rgb).save(path)
    else:
        raise BadInput(f"{path}: a picture's name must end in .png, .jpg or .tif")


def _require_whole_jpeg(data: bytes) -> None:
    # Where the data stops early but the file does not, Pillow silently paints the rest grey.
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as error:
        if any(
            sign in str(error).lower() for sign in ("premature end", "bad huffman", "instead of")
        ):
            raise


def _to_srgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
    profile = image.info.get("icc_profile")
    if profile and image.mode in ("RGB", "RGBA", "CMYK"):  # such as a phone's Display P3
        srgb = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    return image if image.mode == "RGB" else image.convert("RGB")
