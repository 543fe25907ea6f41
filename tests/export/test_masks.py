import cv2
import numpy as np
import pytest
from PIL import Image

from colpo.device.analysis.pictures import read_picture
from colpo.export.examples import lesion_mask
from colpo.export.manifest import read_rows
from support.marked import BOX, LESION, SHARE, TISSUE, save, summary
from support.workbench import manifest_of, workbench

ON = LESION.astype(np.uint8)
LABELS = ON * np.where(np.arange(240) < 80, 1, 2).astype(np.uint8)


def coloured(*colours):
    return np.array(colours, np.uint8)[LABELS]


def palette(path, indices, colours, **options):
    (image := Image.fromarray(indices)).putpalette(np.ravel(colours).tolist())
    image.save(path, **options)


def through_jpeg(levels):
    return cv2.imdecode(cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)


def bordered():
    rgba = coloured((0, 0, 0, 255), (255,) * 4, (255,) * 4)
    rgba[:10, :, 3] = 0
    return rgba


MASKS = {
    "plain.png": ON * 255,
    "one bit.png": LESION,
    "0 and 1.png": ON,
    "0, 1 and 2.png": LABELS,
    "0, 1 and 255.png": coloured(0, 1, 255),
    "1 and 2.png": ON + 1,
    "twenty labels.png": ON * (np.arange(240) // 3 - 15).clip(0).astype(np.uint8),
    "16 bits.png": ON.astype(np.uint16),
    "16 bits.tif": LABELS.astype(np.uint16) * 300,
    "32 bits.tif": ON.astype(np.int32),
    "floats.tif": ON.astype(np.float32),
    "colours.png": coloured((0, 0, 0), (255, 0, 0), (0, 0, 90)),
    "viridis.png": coloured((68, 1, 84), (33, 145, 140), (253, 231, 37)),
    "opaque.png": coloured((0, 0, 0, 255), (255,) * 4, (1, 1, 1, 255)),
    "white on nothing.png": coloured((255, 255, 255, 0), (255,) * 4, (255,) * 4),
    "black on nothing.png": coloured((0, 0, 0, 0), (0, 0, 0, 255), (0, 0, 0, 60)),
    "grey on nothing.png": coloured((255, 0), (0, 255), (90, 255)),
    "clear border.png": bordered(),
    "cut out.png": np.dstack([TISSUE, ON * 255]),
    "soft edge.png": cv2.GaussianBlur(ON * 255, (0, 0), 1.5),
    "noise.jpg": ON * 255,
    "two levels.jpg": coloured(0, 110, 255),
    "once a JPEG.png": through_jpeg(ON * 255),
    "half size.png": ON[::2, ::2] * 255,
    "16-bit colour.png": lambda path: cv2.imwrite(path, np.dstack([ON.astype(np.uint16)] * 3)),
    "16-bit colour.tif": lambda path: cv2.imwrite(path, np.dstack([ON.astype(np.uint16)] * 3)),
    "palette.png": lambda path: palette(path, LABELS, [(0, 0, 0), (128, 0, 0), (0, 40, 0)]),
    "black palette.png": lambda path: palette(path, LABELS, [(0, 0, 0)] * 3),
    "white first.png": lambda path: palette(path, 1 - ON, [(255, 255, 255), (0, 0, 0)]),
    "clear index.png": lambda path: palette(path, ON, [(255,) * 3, (0,) * 3], transparency=0),
    "own EXIF.png": lambda path: save(path, ON, 6),
    "own EXIF.tif": lambda path: save(path, ON, 8),
}


def visit_with(folder, name, mask, orientation=1, **cells):
    mask(folder / name) if callable(mask) else Image.fromarray(mask).save(folder / name)
    save(folder / "pictures/a.jpg", TISSUE, orientation)
    row = {"patient": "A", "white": "pictures\\a.jpg", "mask": name, **cells}
    return manifest_of(folder, [row])


def trained_on(manifest):
    (visit,), _ = read_rows(manifest)
    return lesion_mask(visit, read_picture(visit.white), (0, 0, 180, 180), 180) > 127


@pytest.mark.parametrize("name", MASKS)
def test_every_marked_pixel_is_lesion_to_check_and_to_training(tmp_path, capsys, name):
    manifest = visit_with(tmp_path, name, MASKS[name])
    shares = summary(capsys, manifest)["lesion_shares"]
    assert shares == {"pictures\\a.jpg": pytest.approx(SHARE, abs=0.0005)}
    assert np.count_nonzero(trained_on(manifest) != LESION[:, :180]) < 20


def test_a_small_dim_lesion_outlives_jpeg(tmp_path, capsys):
    mask = cv2.circle(np.zeros_like(TISSUE), (90, 80), 33, (255, 0, 0), -1)
    cv2.circle(mask, (180, 80), 17, (0, 128, 0), -1)
    (share,) = summary(capsys, visit_with(tmp_path, "mask.jpg", mask))["lesion_shares"].values()
    assert share == pytest.approx(mask.any(2).mean(), abs=0.005)


@pytest.mark.parametrize(("orientation", "turns"), [(6, 0), (6, 1), (8, 3), (3, 0)])
def test_a_mask_lands_on_the_same_tissue_of_a_turned_picture(tmp_path, orientation, turns):
    manifest = visit_with(tmp_path, "mask.png", np.rot90(ON, turns), orientation)
    assert (trained_on(manifest) == LESION[:, :180]).all()


@pytest.mark.parametrize("channels", [1, 4])
def test_an_empty_mask_has_no_lesion(tmp_path, capsys, channels):
    empty = np.zeros((180, 240, channels), np.uint8).squeeze()
    found = summary(capsys, visit_with(tmp_path, "mask.png", empty, histology="CIN3"))
    assert list(found["lesion_shares"].values()) == [0]
    assert "marks no lesion" in found["warnings"][0]


def test_a_lesion_outside_the_box_draws_a_warning(tmp_path, capsys):
    found = summary(capsys, visit_with(tmp_path, "mask.png", ON, box="120 0 240 180"))
    assert "outside the box" in found["warnings"][0]


SHADES = np.random.default_rng(0).integers(0, 256, (18, 24), np.uint8)


@pytest.mark.parametrize(
    ("name", "mask", "cause"),
    [
        ("sideways.png", ON.T, "not the shape"),
        ("black on white.png", 255 - ON * 255, "all round its edge"),
        ("red on white.png", coloured((255,) * 3, (255, 0, 0), (255, 0, 0)), "not black"),
        ("photograph.png", cv2.resize(SHADES, (240, 180)), "photograph"),
        ("faint.jpg", ON * 2, "save it as PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mask_that_leaves_the_lesion_open_is_refused(tmp_path, capsys, name, mask, cause):
    found = summary(capsys, visit_with(tmp_path, name, mask), status=2)
    (problem,) = found["problems"]
    assert name in problem and cause in problem
    assert found["lesion_shares"] == {}


def extent(where):
    x, y, width, height = cv2.boundingRect(where.view(np.uint8))
    return np.array([x, y, x + width, y + height])


def test_the_contact_sheet_shows_the_lesion_in_its_box(tmp_path, capsys):
    box = " ".join(map(str, BOX))
    manifest = visit_with(tmp_path, "mask.png", np.rot90(LABELS), 6, box=box)
    workbench("check", manifest)
    assert "--sheet" in capsys.readouterr().err
    summary(capsys, manifest, "--sheet", tmp_path / "out/sheet.png")
    sheet = read_picture(tmp_path / "out/sheet.png")
    picture = extent((np.abs(sheet - np.array([190, 110, 115])) < 12).all(2))
    origin, scale = np.tile(picture[:2], 2), 240 / (picture[2] - picture[0])
    for colour, place in (((255, 214, 10), BOX), ((0, 255, 140), extent(LESION))):
        assert (extent((sheet == colour).all(2)) - origin) * scale == pytest.approx(place, abs=2)


def test_the_contact_sheet_has_pages_and_outlives_a_bad_row(tmp_path, capsys):
    white = save(tmp_path / "a.jpg", TISSUE[::6, ::6])
    (tmp_path / "empty.jpg").touch()
    rows = [{"patient": "A", "white": white}] * 48 + [{"patient": "B", "white": "empty.jpg"}]
    manifest = manifest_of(tmp_path, rows)
    workbench("check", manifest, "--sheet", tmp_path / "sheet.jpg", status=2)
    assert {path.name for path in tmp_path.glob("sheet*")} == {"sheet.jpg", "sheet-2.jpg"}
    before = white.read_bytes()
    for name, cause in (("a.jpg", "the manifest uses"), ("sheet.pdf", "must end in")):
        workbench("check", manifest, "--sheet", tmp_path / name, status=2)
        assert cause in capsys.readouterr().err
    assert white.read_bytes() == before
