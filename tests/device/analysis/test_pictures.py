import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from colpo.device.analysis.pictures import encode_jpeg, read_picture
from colpo.device.errors import BadInput
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.phantom import Phantom

RGB = Phantom(0, size=(320, 240)).scene(Light.WHITE, Reagent.ACID, 90)
JPEG = encode_jpeg(RGB)
HALF = len(JPEG) // 2


def encoded(kind):
    Image.fromarray(RGB).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"", id="empty"),
        pytest.param(JPEG[:HALF], id="half a JPEG"),
        pytest.param(JPEG[:HALF] + b"\xff\xd9", id="half a JPEG, with an end mark"),
        pytest.param(JPEG[:HALF] + bytes(HALF), id="half a JPEG, and zeros"),
        pytest.param(encoded("PNG")[:9000], id="half a PNG"),
        pytest.param(encoded("TIFF")[:90_000], id="half a TIFF"),
        pytest.param(encoded("GIF"), id="GIF"),
        pytest.param(b"patient,histology\n", id="text"),
    ],
)
def test_a_broken_file_is_refused_by_name(tmp_path, data):
    (path := tmp_path / "broken.jpg").write_bytes(data)
    with pytest.raises(BadInput, match=r"broken\.jpg"):
        read_picture(path)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    png = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    path = tmp_path / "huge.png"
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(BadInput, match="110 megapixels"):
        read_picture(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_undone(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(RGB, turns)).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(read_picture(path) - RGB.astype(int)).mean() < 4


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SAVERS = {
    "alpha.png": lambda path: Image.fromarray(RGB).convert("RGBA").save(path),
    "palette.png": lambda path: Image.fromarray(RGB).quantize().save(path),
    "cmyk.jpg": lambda path: Image.fromarray(RGB).convert("CMYK").save(path, quality=95),
    "progressive.JPEG": lambda path: Image.fromarray(RGB).save(path, progressive=True),
    "profile.jpg": lambda path: Image.fromarray(RGB).save(path, icc_profile=SRGB),
    "phone.jpg": lambda path: path.write_bytes(JPEG + b"a motion photo's video"),
    "padded.jpg": lambda path: path.write_bytes(JPEG[:-2] + bytes(40) + JPEG[-2:]),
    "deep.png": lambda path: cv2.imwrite(path, RGB[..., ::-1].astype(np.uint16) * 257),
    "deep.tif": lambda path: cv2.imwrite(path, RGB[..., ::-1].astype(np.uint16) * 257),
    "really a png.jpg": lambda path: path.write_bytes(encoded("PNG")),
}


@pytest.mark.parametrize("name", SAVERS)
def test_as_cameras_and_phones_save_them(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert np.abs(read_picture(tmp_path / name) - RGB.astype(int)).mean() < 4


def test_deep_grey_is_scaled_not_clipped(tmp_path):
    cv2.imwrite(tmp_path / "grey.png", RGB[..., 1].astype(np.uint16) * 257)
    assert (read_picture(tmp_path / "grey.png") == RGB[..., 1:2]).all()
