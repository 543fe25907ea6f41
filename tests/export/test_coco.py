import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from colpo.device.analysis.pictures import read_picture
from colpo.export.manifest import read_rows
from support.marked import BOX, LESION, TISSUE, save
from support.workbench import workbench

CERVIX, SPOT = (24, 18, 192, 144), (48, 54, 60, 54)
STORED = {"width": 180, "height": 240}  # under EXIF orientation 6
STORED_MARKS = [("cervix", (18, 24, 144, 192)), ("lesion", (54, 132, 54, 60))]


def mark(name, box, changes=None):
    x, y, width, height = box
    outline = [x, y, x + width, y, x + width, y + height, x, y + height]
    shape = {"bbox": box, "segmentation": [outline]}
    return {"image_id": 1, "category_id": name, **shape, **(changes or {})}


def coco(marks=(("cervix", CERVIX), ("lesion", SPOT)), unused=(), **image):
    marks = [mark(*one) for one in marks]
    names = list(dict.fromkeys([*unused, *(one["category_id"] for one in marks)]))
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 240, "height": 180} | image],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [one | {"category_id": names.index(one["category_id"])} for one in marks],
    }


def lesion_as(**changes):
    return coco([("cervix", CERVIX), ("lesion", SPOT, changes)])


@pytest.fixture
def run(tmp_path, capsys):
    """Imports it, and gives the visits or the refusal."""

    def run(content, *options, orientation=1, picture="a.jpg", at="coco.json", status=0):
        save(tmp_path / picture, TISSUE, orientation)
        (source := tmp_path / at).parent.mkdir(exist_ok=True)
        source.write_text(json.dumps(content), "utf-8-sig")
        workbench("import", "coco", source, "--out", tmp_path / "m.csv", *options, status=status)
        said = capsys.readouterr().err
        if status:
            assert source.name in said and not (tmp_path / "m.csv").exists()
            return said
        assert "--sheet" in said
        return read_rows(tmp_path / "m.csv")[0]

    return run


def assert_right(visit):
    mask = read_picture(visit.mask)[..., 0] > 0
    step = 180 // len(mask)
    assert visit.box == BOX
    assert np.array_equal(mask, LESION[::step, ::step])


def runs(mask):
    edges = np.flatnonzero(np.diff(mask.ravel("F"))) + 1
    return {"counts": np.diff([0, *edges, mask.size]).tolist(), "size": mask.shape}


def packed(mask):
    counts = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"]
    return {"counts": counts.decode(), "size": mask.shape}


RIGHT = {
    "plain": coco(),
    "resized": coco(
        [("cervix", (12, 9, 96, 72)), ("lesion", (24, 27, 30, 27))], width=120, height=90
    ),
    "no size": coco(width=0, height=None),
    "root class": coco([("portio", CERVIX), ("lesion", SPOT)], unused=["cervix-lesions"]),
    "other classes": coco(
        [
            ("Cervix", CERVIX),
            ("acetowhite_area", SPOT),
            ("speculum", (0, 0, 20, 180)),
            ("cervix os", (110, 0, 9, 9)),
            ("Mucus", (220, 0, 20, 60)),
        ]
    ),
    "two lesions": coco(
        [("cervix", CERVIX), ("CIN2", (48, 54, 40, 54)), ("CIN3", (70, 54, 38, 54))]
    ),
    "crowd": lesion_as(segmentation=runs(LESION), iscrowd=1),
    "packed": lesion_as(segmentation=packed(LESION), bbox=[]),
    "stray click": lesion_as(segmentation=[[5, 5, 90, 90], *mark("", SPOT)["segmentation"]]),
    "not nested": lesion_as(segmentation=mark("", SPOT)["segmentation"][0]),
    "no box": coco([("cervix", CERVIX, {"bbox": None}), ("lesion", SPOT)]),
    "rotated": coco(
        [
            ("cervix", (48, -6, 144, 192), {"attributes": {"rotation": 90}, "segmentation": []}),
            ("lesion", (51, 51, 54, 60), {"attributes": {"rotation": 270}}),
        ]
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_shapes_land_on_the_same_tissue(run, name):
    assert_right(*run(RIGHT[name]))


def test_a_rotated_box_gives_its_extent(run):
    (visit,) = run(coco([("cervix", (70, 70, 100, 40), {"attributes": {"rotation": 30}})]))
    assert (visit.box, visit.mask) == ((67, 48, 173, 132), None)


@pytest.mark.parametrize(
    ("name", "picture", "at"),
    [
        ("a.jpg", "images/Train/a.jpg", "annotations/instances_Train.json"),
        ("a.jpg", "images/default/a.jpg", "annotations/renamed.json"),
        ("a.jpg", "val2017/a.jpg", "annotations/instances_val2017.json"),
        ("images\\1\\a.jpg", "images/1/a.jpg", "result.json"),
        ("C:\\Users\\me\\export\\a.jpg", "images/a.jpg", "result.json"),
        ("a_jpg.rf.0f3c.jpg", "train/a_jpg.rf.0f3c.jpg", "train/_annotations.coco.json"),
    ],
)
def test_pictures_are_found_where_tools_put_them(run, tmp_path, name, picture, at):
    (visit,) = run(coco(file_name=name), picture=picture, at=at)
    assert (visit.patient, visit.white) == ("a", tmp_path / picture)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(coco(), id="upright"),
        pytest.param(coco(STORED_MARKS, **STORED), id="stored"),
        pytest.param(coco(**STORED), id="upright, with the stored size"),
    ],
)
def test_shapes_turn_with_a_phone_picture(run, content):
    assert_right(*run(content, orientation=6))


def test_where_both_turns_fit_the_user_says_which(run):
    content = coco([("cervix", (10, 70, 100, 50))], **STORED)
    assert "--drawn-on" in run(content, orientation=6, status=2)
    (visit,) = run(content, "--drawn-on", "stored", orientation=6)
    assert visit.box == (120, 10, 170, 110)


def test_a_tool_that_ignored_one_turn_ignored_them_all(run, tmp_path):
    save(tmp_path / "b.jpg", TISSUE, 3)
    upside_down = [("cervix", CERVIX), ("lesion", (132, 72, 60, 54))]
    content = coco(STORED_MARKS + [(*one, {"image_id": 2}) for one in upside_down], **STORED)
    content["images"] += coco(id=2, file_name="b.jpg")["images"]
    first, second = run(content, orientation=6)
    assert_right(first)
    assert_right(second)


def test_unknown_classes_are_named_by_the_user(run):
    content = coco([("col", CERVIX), ("zone B", SPOT), ("pince", (0, 0, 20, 180))])
    assert "--cervix and --lesion; it has col, pince, zone B" in run(content, status=2)
    assert "no class is named cul" in run(content, "--cervix", "cul", status=2)
    assert_right(*run(content, "--cervix", "Col", "--lesion", "zone B"))


@pytest.mark.parametrize("name", ["no lesion", "cervix cancer", "cervix with mucus"])
def test_a_class_that_may_mean_two_things_is_asked_about(run, name):
    assert f"whether {name} is" in run(coco([(name, CERVIX)]), status=2)


def test_a_lesion_is_never_the_cervix(run):
    (visit,) = run(coco([("lesion", SPOT)]))
    assert visit.box is None and visit.mask


def test_a_lesion_with_no_outline_is_not_taught_as_healthy(run):
    marks = [
        ("cervix", CERVIX),
        ("lesion", SPOT),
        ("lesion", (120, 60, 9, 9), {"segmentation": []}),
    ]
    (visit,) = run(coco(marks))
    assert (visit.box, visit.mask) == (BOX, None)


def with_image(**image):
    return coco() | {"images": coco()["images"] + coco(**image)["images"]}


REFUSED = {
    "names two pictures": with_image(file_name="b.jpg"),
    "only one picture": with_image(id=2, file_name="elsewhere/a.jpg"),
    "names two classes": coco() | {"categories": [{"id": 0, "name": n} for n in ("cervix", "os")]},
    "is not listed": lesion_as(image_id=9),
    "no such picture": coco(file_name="b.jpg"),
    "another shape": coco(width=640, height=640),
    "outside its stated size": coco(width=120, height=90),
    "not of the stated size": lesion_as(segmentation=runs(LESION.T)),
    "do not add up": lesion_as(segmentation={"counts": [5, 5]}),
    "add up to the picture": lesion_as(segmentation={"counts": packed(LESION[:, :200])["counts"]}),
    "is damaged": lesion_as(segmentation={"counts": packed(np.tile(LESION, 2))["counts"]}),
    "runs are damaged": lesion_as(segmentation={"counts": "n14`"}),
    "x with no y": lesion_as(segmentation=[[1, 2, 3, 4, 5, 6, 7]]),
    "not readable as COCO": lesion_as(bbox=[0, 0, float("nan"), 5]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_placed_is_refused_with_its_cause(run, cause):
    assert cause in run(REFUSED[cause], status=2)
