import json
from collections import Counter

import cv2
import numpy as np
import openpyxl
import pytest

from colpo.device.analysis.pictures import encode_jpeg, read_picture, write_picture
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.export import fingerprints
from colpo.export.checking import check
from colpo.export.manifest import read_rows
from colpo.export.recipe import SplitPlan
from colpo.export.splits import split
from support.shared import needs_shared, photographs
from support.workbench import manifest_of, rows_of, workbench


def test_every_problem_is_reported_at_once_by_row(phantoms, tmp_path, capsys):
    rows = rows_of(phantoms, ("before", "iodine"))[:8]
    (tmp_path / "cut.jpg").write_bytes(rows[1]["white"].read_bytes()[:9000])
    rows[0]["white"], rows[1]["white"] = tmp_path / "absent.jpg", tmp_path / "cut.jpg"
    rows[2] |= {"histology": "CIN4", "age": "200"}
    rows[3]["white"], rows[4]["box"], rows[5]["patient"] = rows[3]["green"], "0 0 5000 10", ""
    rows[6]["patient"], rows[7]["patient"] = "007", "7"
    workbench("check", manifest_of(tmp_path, rows), "--json", status=2)
    summary = json.loads(capsys.readouterr().out)
    causes = [
        "2: no such picture",
        "3: ",
        "4: the age",
        "4: unknown histology",
        "5: ",
        "6: the box",
        "7: no patient",
    ]
    assert all(
        f"row {cause}" in line for cause, line in zip(causes, summary["problems"], strict=True)
    )
    assert "cut short" in summary["problems"][1]
    assert "wrong light" in summary["problems"][4]
    assert summary["patients"] == summary["visits"] == 6


def test_duplicates_are_reported_and_never_cross_a_split(phantoms, tmp_path):
    rows = rows_of(phantoms, ("green", "before", "iodine", "mask", "box"))
    for number, row in enumerate(rows[:10]):
        smaller = cv2.resize(read_picture(row["white"]), (533, 400), interpolation=cv2.INTER_AREA)
        (copy := tmp_path / f"{number}.jpg").write_bytes(
            encode_jpeg(cv2.convertScaleAbs(smaller, alpha=0.9), 70)
        )
        rows += [row | {"patient": f"copy {number}", "white": copy}, row | {"site": "away"}]
    checked = check(manifest_of(tmp_path, rows))
    assert {(a.visit.patient, b.visit.patient) for a, b in checked.duplicates} <= {
        pair
        for n in range(10)
        for one in [(rows[n]["patient"], f"copy {n}")]
        for pair in (one, one[::-1])
    }
    assert len(checked.duplicates) == 20
    for plan in (*(SplitPlan(seed=seed) for seed in range(20)), SplitPlan(test_site="away")):
        parts = split(checked, plan)
        homes = {(visit.patient, place) for place, part in enumerate(parts) for visit in part}
        assert len(home := dict(homes)) == len(homes) == 60
        assert all(home[a.visit.patient] == home[b.visit.patient] for a, b in checked.duplicates)
        assert all(len(Counter(visit.positive for visit in part)) == 2 for part in parts[:2])
        assert parts == split(checked, plan)
    assert len(parts.test) == 30


@needs_shared
def test_real_photographs_are_known_again_and_not_confused():
    pictures = [read_picture(path) for path in photographs()]
    prints = [fingerprints.fingerprint(rgb) for rgb in pictures]
    copies = [fingerprints.fingerprint(cv2.resize(rgb, (500, 440))) for rgb in pictures]
    assert list(fingerprints.alike(prints, copies)) == [(n, n) for n in range(100)]


@pytest.mark.parametrize("form", ["semicolons", "utf-16", "xlsx"])
def test_a_manifest_as_people_save_it(phantoms, tmp_path, form):
    white = str(rows_of(phantoms)[0]["white"]).replace("/", "\\")
    table = [
        ["Our pictures"],
        [],
        ["Patient ID", "HISTOLOGY ", "White", "HPV"],
        ["007", "cin ii", white, "HPV 16"],
    ]
    path, text = tmp_path / "manifest", "\r\n".join(map(";".join, table))
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(path)
    else:
        path.write_text(text, "utf-8-sig" if form == "semicolons" else form)
    (visit,), problems = read_rows(path)
    assert (visit.patient, visit.histology, visit.hpv.value) == ("007", Diagnosis.CIN2, "16")
    assert (visit.row.number, problems) == (4, [])


def test_one_name_in_two_spellings_draws_a_warning(phantoms, tmp_path):
    rows = rows_of(phantoms, ("green", "before", "iodine", "mask"))[:3]
    for row, patient, site in zip(rows, ("a7", "A7", "8"), ("Hill", "Hill", "HILL."), strict=True):
        row |= {"patient": patient, "site": site}
    rows[1]["camera"] = "Phantom"
    assert check(manifest_of(tmp_path, rows)).warnings == [
        (3, "the patient 'A7' counts apart from 'a7'"),
        (4, "the site 'HILL.' counts apart from 'Hill'"),
        (3, "the camera 'Phantom' is taken for 'phantom'"),
    ]


LABORATORY = [
    ("hpv", "16", ["Positive (Type 16)", "HPV16+", "HPV 16 and 18 detected", "52, 16", "16/18"]),
    ("hpv", "18/45", ["Positive (Type 18)", "HPV-45", "18/45", "Positive (types 6, 18)"]),
    ("hpv", "31/33/35/52/58", ["31/33/35/52/58", "Genotype 52 positive"]),
    ("hpv", "high risk", ["Positive", "hrHPV +ve", "Detected", "Other HR (non-16/18)", "+"]),
    ("hpv", "low risk", ["Low-risk", "Positive (Type 6)", "6/11"]),
    ("hpv", "negative", ["Not detected", "Negative for high-risk HPV", "HR-HPV neg", "-ve"]),
    ("hpv", "high risk", ["HR positive, 16/18 negative", "Positive (genotyping not done)"]),
    ("hpv", "refused", ["16/18 negative", "HR HPV 16/18 negative", "not 16/18", "Unspecified"]),
    ("hpv", None, ["Invalid", "Not done", "N/A", "-"]),
    ("hpv", "refused", ["16 negative", "HPV16-", "Negative (16/18)", "not 16", "99", "16?", "1"]),
    ("cytology", "unsatisfactory", ["Unsatisfactory", "Unsatisfactory for evaluation"]),
    ("cytology", "NILM", ["Normal", "Negative for intraepithelial lesion or malignancy (NILM)"]),
    ("cytology", "ASC-US", ["ASCUS", "Atypical squamous cells of undetermined significance"]),
    ("cytology", "ASC-H", ["asc h", "Atypical squamous cells, cannot exclude HSIL (ASC-H)"]),
    ("cytology", "LSIL", ["Low-grade squamous intraepithelial lesion (LSIL)", "Low grade SIL"]),
    ("cytology", "HSIL", ["HSIL, Unspecified", "High grade squamous intraepithelial lesion"]),
    ("cytology", "AGC", ["AGC-NOS", "Atypical glandular cells, favor neoplastic"]),
    ("cytology", "AIS", ["AIS", "Endocervical adenocarcinoma in situ"]),
    ("cytology", "carcinoma", ["Squamous cell carcinoma", "Adenocarcinoma", "carcinoma"]),
    ("cytology", "refused", ["LSIL, cannot exclude HSIL", "No carcinoma", "Abnormal", "HSIL?"]),
]


@pytest.mark.parametrize(("column", "value", "texts"), LABORATORY)
def test_results_as_laboratories_word_them(tmp_path, column, value, texts):
    (white := tmp_path / "a.jpg").touch()
    rows = [{"patient": "A", "white": white, column: text} for text in texts]
    visits, problems = read_rows(manifest_of(tmp_path, rows))
    read = [(term := getattr(visit, column)) and term.value for visit in visits]
    for row, cause in problems:
        assert f"unknown {column}" in cause
        read[row - 2] = "refused"
    assert dict(zip(texts, read, strict=True)) == dict.fromkeys(texts, value)


def imported(tmp_path, kind, names, source=""):
    for name in names:
        (path := tmp_path / kind / name).parent.mkdir(parents=True, exist_ok=True)
        write_picture(path, np.full((20, 30, 3), 99, np.uint8))
    workbench("import", kind, tmp_path / kind / source, "--out", tmp_path / "out/manifest.csv")
    visits, problems = read_rows(tmp_path / "out/manifest.csv")
    assert problems == []
    return visits


def test_malhari(tmp_path):
    visits = imported(
        tmp_path, "malhari", ["colposcopic/CIN1/P (1)/a.jpg", "colposcopic/CIN3/P (2)/a.JPG"]
    )
    assert [visit.histology for visit in visits] == [Diagnosis.CIN1, Diagnosis.CIN3]


def test_nigerias_labels_are_impressions(tmp_path):
    normal, abnormal = imported(
        tmp_path, "nigeria", ["01_Normal/p1.jpg", "01_Normal/po1.jpg", "02_Abnormal/po2.jpg"]
    )
    assert (normal.white.name, normal.before.name, abnormal.before) == ("po1.jpg", "p1.jpg", None)
    assert (abnormal.histology, abnormal.impression.value) == (None, "positive")


def test_intel(tmp_path):
    (visit,) = imported(tmp_path, "intel", ["train/Type_2/10.jpg"])
    assert (visit.histology, visit.row.cells["zone type"]) == (None, "2")


def test_iarc(tmp_path):
    (tmp_path / "iarc").mkdir()
    pictures = [
        [1, "a.jpg", "After acetic acid"],
        [1, "b.jpg", "After Lugol’s iodine"],
        [2, "c.jpg", "After acetic acid"],
    ]
    cases = [[1, "Positive", 8, "HSIL-CIN3; LSIL-CIN1"], [2, "Negative", 0, "Not done"]]
    for name, table in (
        ("Cases - Images", [["Case Number", "File", "Type", "Sort"], *pictures]),
        (
            "Cases Meta data",
            [["Bank"], ["Case Number", "HPV", "SwedeFinal", "Histopathology"], *cases],
        ),
    ):
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(tmp_path / f"iarc/{name}.xlsx")
    first, second = imported(
        tmp_path, "iarc", ["Case 001/a.jpg", "Case 001/b.jpg", "Case 002/c.jpg"]
    )
    assert (first.histology, first.iodine.name, first.hpv.high_risk) == (
        Diagnosis.CIN3,
        "b.jpg",
        True,
    )
    assert second.histology is None


# Rows 2 to 5 of columns 3 to 5. The text is pycocotools' encoding of those runs, and a polygon
# runs along the pixels' edges, as its box does.
@pytest.mark.parametrize(
    "shape",
    [[[3, 2, 6, 2, 6, 6, 3, 6]], {"counts": [62, 4, 16, 4, 16, 4, 494]}, {"counts": "n14`0000n>"}],
)
def test_coco(tmp_path, shape):
    (tmp_path / "coco").mkdir()
    coco = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 30, "height": 20}],
        "categories": [{"id": 1, "name": "Cervix"}, {"id": 2, "name": "lesion"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [1, 2, 20, 15]},
            {"image_id": 1, "category_id": 2, "bbox": [3, 2, 3, 4], "segmentation": shape},
        ],
    }
    (tmp_path / "coco/a.json").write_text(json.dumps(coco))
    (visit,) = imported(tmp_path, "coco", ["images/a.jpg"], "a.json")
    mask = read_picture(visit.mask)[..., 0] > 0
    assert (visit.box, mask.sum(), mask[2:6, 3:6].all()) == ((1, 2, 21, 17), 12, True)
