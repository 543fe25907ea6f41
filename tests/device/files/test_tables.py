import zipfile

import openpyxl
import pytest

from colpo.device.errors import BadInput
from colpo.device.files.tables import read_table

HEADER = ["patient", "histology", "hpv", "cytology"]


def read(folder, rows, *merges):
    """The merges go straight into the XML, since openpyxl would make every covered cell."""
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Results")
    for row in rows:
        sheet.append(row)
    book.save(folder / "plain.xlsx")
    ranges = "".join(f'<mergeCell ref="{one}"/>' for one in merges)
    end = f"</sheetData><mergeCells>{ranges}</mergeCells>".encode()
    with (
        zipfile.ZipFile(folder / "plain.xlsx") as old,
        zipfile.ZipFile(folder / "a.xlsx", "w") as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, part.replace(b"</sheetData>", end) if "sheet2" in name else part)
    return {row.number: row.cells for row in read_table(folder / "a.xlsx", HEADER[:2])}


def test_a_merged_cell_stands_in_every_cell_that_it_covers(tmp_path):
    rows = [HEADER, ["A", "CIN3", "negative"], ["B"], ["C"], [None, "CIN1"], ["D"]]
    negative = {"hpv": "negative", "cytology": "negative"}
    assert read(tmp_path, rows, "B2:B4", "C2:E3", "A4:A5") == {
        2: {"patient": "A", "histology": "CIN3", **negative},
        3: {"patient": "B", "histology": "CIN3", **negative},
        4: {"patient": "C", "histology": "CIN3"},
        5: {"patient": "C", "histology": "CIN1"},
        6: {"patient": "D"},
    }


def test_merged_titles_headers_and_tall_rows(tmp_path):
    rows = [["Register"], ["patient", "Results"], [None, "histology"], ["A", "CIN2"], [], ["B"]]
    merges = "A1:C1", "A2:A3", "B2:C2", "B3:C3", "A4:A5", "B4:B5"
    assert read(tmp_path, rows, *merges) == {
        4: {"patient": "A", "histology": "CIN2"},
        6: {"patient": "B"},
    }


def test_a_range_over_the_whole_sheet_costs_only_the_rows_that_are_there(tmp_path):
    rows = read(tmp_path, [HEADER[:2], ["A", "CIN3"], ["B"]], "B2:XFD1048576")
    assert [cells["histology"] for cells in rows.values()] == ["CIN3", "CIN3"]


def test_merges_that_overlap_or_cover_too_much_are_refused(tmp_path, monkeypatch):
    rows = [HEADER, ["A", "CIN3"], ["B", "CIN1"], ["C"]]
    with pytest.raises(BadInput, match=r"a\.xlsx.*overlap in row 3"):
        read(tmp_path, rows, "B2:B4", "B3:B4")
    monkeypatch.setattr("colpo.device.files.merged_cells.MAX_COVERED", 700)
    with pytest.raises(BadInput, match="limit of 700 cells"):
        read(tmp_path, rows, "C2:XFD9")
