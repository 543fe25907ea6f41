"""Only a row that names the camera is evidence for it (safety rule 1)."""

import shutil

import pytest

from colpo.device.analysis.bundle import BUILT_IN, load_bundle, read_files
from support.workbench import manifest_of, rows_of, tiny, workbench


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILT_IN, tmp_path / "bundle")


@pytest.fixture
def validate(folder, phantoms, tmp_path, capsys):
    """On a row for each of `cells`, which fill the column camera. None leaves that out."""

    def run(cells, camera, status):
        rows = rows_of(phantoms, ("camera", "before", "iodine", "mask"))
        named = [
            row if cell is None else row | {"camera": cell}
            for row, cell in zip(rows, cells, strict=False)
        ]
        manifest = manifest_of(tmp_path, named)
        workbench("validate", folder, manifest, "--camera", camera, status=status)
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("cells", [[None] * 2, [""] * 2, ["Unknown", "N/A", "?", "not recorded"]])
@pytest.mark.parametrize("camera", ["imx708/standard", "phantom"])
def test_a_manifest_that_names_no_camera_is_evidence_for_none(validate, folder, cells, camera):
    message = validate(cells, camera, 2)
    assert "manifest.csv: no row names its camera" in message
    assert "Add a column named camera" in message
    assert read_files(folder) == read_files(BUILT_IN)
    assert not folder.with_name("bundle-card.html").exists()


@pytest.mark.parametrize("camera", ["", "  ", "unknown", "Unknown camera", "n/a", "-"])
def test_an_unknown_camera_cannot_be_validated(validate, folder, camera):
    assert "names no camera" in validate([camera] * 2, camera, 2)
    assert read_files(folder) == read_files(BUILT_IN)


def test_unknown_rows_do_not_stand_in_where_the_rest_name_another_camera(validate, folder):
    message = validate(["", "", "phantom"], "imx708/standard", 2)
    assert "Left out 2 of 3 rows: the camera is unknown" in message
    assert "Left out 1 of 3 rows: the camera is phantom" in message
    assert read_files(folder) == read_files(BUILT_IN)


def test_only_rows_that_name_the_camera_count_in_any_case_or_spacing(validate, folder):
    cells = ["imx708/standard", " IMX708 / Standard ", "", "unknown", "", "imx708/wide"]
    printed = validate(cells, "imx708/standard", 1)
    card = folder.with_name("bundle-card.html").read_text()
    assert "on <b>2</b> visits" in card
    for text in (printed, card):
        assert "Left out 3 of 6 rows: the camera is unknown; name it in the column camera" in text
        assert "Left out 1 of 6 rows: the camera is imx708/wide" in text
    assert load_bundle(folder).card.cameras == ("phantom",)


def test_a_failure_removes_the_camera_however_it_was_typed(validate, folder):
    assert "The rows spell the camera phantom" in validate(["phantom"] * 2, "Phantom", 1)
    assert load_bundle(folder).card.cameras == ()


def test_training_replaces_no_valid_bundle_and_leaves_no_card_of_another(
    validate, folder, phantoms, tmp_path, capsys
):
    rows = rows_of(phantoms, ("green", "before", "iodine", "mask"))[:14]
    options = tiny(tmp_path, classifier={"epochs": 1})
    train = "train", manifest_of(tmp_path, rows, "training.csv"), "--out", folder, *options
    workbench(*train, status=2)
    assert "holds a bundle that is valid for phantom" in capsys.readouterr().err
    assert read_files(folder) == read_files(BUILT_IN)
    validate(["phantom"], "phantom", 1)
    workbench(*train)
    assert "by the recipe white-balanced" in capsys.readouterr().out
    assert not folder.with_name("bundle-card.html").exists()
