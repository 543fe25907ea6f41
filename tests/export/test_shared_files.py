"""Files as other tools save them, with the answers that their README gives."""

import pytest

from colpo.device.analysis.pictures import read_picture
from colpo.device.errors import BadInput
from colpo.export.manifest import read_rows
from support.marked import BOX, LESION, SHARE, summary
from support.shared import DATA
from support.workbench import workbench

FILES = DATA / "files"


@pytest.mark.skipif(not FILES.is_dir(), reason="../shared/data/files is absent")
def test_each_file_gets_its_right_answer(tmp_path, capsys):
    for name in ("odd-header-whole.jpg", "bad-profile.jpg"):
        assert read_picture(FILES / name).shape == (180, 240, 3)
    with pytest.raises(BadInput, match="cut short"):
        read_picture(FILES / "odd-header-cut.jpg")
    for name in ("plain", "16-bit", "two-lesions", "alpha-white", "alpha-black"):
        found = summary(capsys, FILES / f"masks/{name}.csv")
        assert found["lesion_shares"] == {"../white.jpg": SHARE}
    assert summary(capsys, FILES / "merged.xlsx")["labels"] == {"CIN3": 2}
    sources = sorted(FILES.glob("coco/**/*.json"))
    assert len(sources) >= 8
    for number, source in enumerate(sources):
        refused, out = source.parent.name == "shared-id", tmp_path / f"{number}.csv"
        workbench("import", "coco", source, "--out", out, status=2 * refused)
        if not refused:
            (visit,), _ = read_rows(out)
            mask = read_picture(visit.mask)[..., 0] > 0
            step = 180 // len(mask)
            assert visit.box == BOX and (mask == LESION[::step, ::step]).all(), source
