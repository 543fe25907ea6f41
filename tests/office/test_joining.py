from datetime import datetime

import openpyxl
import pytest

from colpo.device.clinic.diagnosis import Diagnosis, diagnosis
from colpo.device.errors import BadInput
from colpo.office.care.joining import join_histology
from support.programme import as_visit, made_up

VISITS = [("007", "2027-01-04"), ("Zoé-2", "2027-01-25"), ("8", "2027-01-05"), ("8", "2027-02-05")]
EXAMS = [as_visit(made_up(*visit)) for visit in VISITS]
CLEAN = "patient,date,histology\n007,2027-01-04,CIN2\nZoé-2,2027-01-25,normal\n"
RIGHT = {EXAMS[0].exam.id: Diagnosis.CIN2, EXAMS[1].exam.id: Diagnosis.NORMAL}


def dated(first, second):
    return CLEAN.replace("2027-01-04", first).replace("2027-01-25", second).encode()


def join(tmp_path, data, order=None):
    (path := tmp_path / "histology.csv").write_bytes(data)
    return join_histology([path], EXAMS, order)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        *(CLEAN.replace(",", separator).encode() for separator in (";", "\t", " , ")),
        *(CLEAN.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n,,\n\n", ",,\n")),
        ("Laboratory results, January\n\n" + CLEAN).encode(),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        CLEAN.upper().encode(),
        CLEAN.replace("é", "e\u0301").encode(),
        CLEAN.replace("patient,date,histology", "Patient No.,Biopsy_Date,Diagnosis").encode(),
        dated("04/01/2027", "25/01/2027"),
        dated("1/4/27", "1/25/27"),
        dated("04.01.2027", "25.01.2027 14:30"),
        dated("4-Jan-27", '"January 25th, 2027"'),
        dated("4 janv. 2027", "25 de enero de 2027"),
        CLEAN.replace("histology", "histology,Histology 2").replace("CIN2", "CIN1,CIN2").encode(),
        dated("46391", "20270125"),
        dated("2027-01-04T00:00:00", "2027/2/20"),
    ],
)
def test_as_people_save_it(tmp_path, data):
    joined = join(tmp_path, data)
    assert (joined.values, joined.left_out) == (RIGHT, [])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Results"], [], ["Patient", "Date", "Histology"]):
        sheet.append(row)
    sheet.append([7, datetime(2027, 1, 4), "CIN II"])
    sheet.append(["Zoé-2", "25/1/2027", "Negative"])
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "results.xlsx")
    assert join_histology([tmp_path / "results.xlsx"], EXAMS).values == RIGHT
    book.copy_worksheet(sheet)
    book.save(tmp_path / "results.xlsx")
    with pytest.raises(BadInput, match="several sheets"):
        join_histology([tmp_path / "results.xlsx"], EXAMS)


def test_an_ambiguous_date_is_named_and_can_be_settled(tmp_path):
    data = dated("04/01/2027", "01/02/2027")
    with pytest.raises(BadInput, match="04/01/2027 could be 2027-01-04 or 2027-04-01"):
        join(tmp_path, data)
    assert join(tmp_path, data, "day-first").values == RIGHT


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("7,2027-01-04,CIN3", "dropped the zeros of 007"),
        ("8,2027-02-20,CIN3", "fits the exams of 2027-01-05 and 2027-02-05"),
        ("9,2027-01-04,CIN3", "no exam"),
        ("007,2027-01-03,CIN3", "no exam"),
        ("007,soon,CIN3", "cannot read the date"),
        ("007,2027-01-04,not done", "gives no histology"),
        ("007,2027-01-04,no CIN3", "unknown histology"),
    ],
)
def test_a_doubtful_row_is_listed_not_guessed(tmp_path, row, cause):
    joined = join(tmp_path, (CLEAN + row).encode())
    assert joined.values == RIGHT
    (line,) = joined.left_out
    assert "row 4" in line
    assert cause in line


SPELLINGS = {
    None: ["", "Not done", "N/A", "pending", "Awaiting result"],
    Diagnosis.NORMAL: ["Normal", "NEGATIVE", "chronic cervicitis", "no CIN"],
    Diagnosis.CIN1: ["CIN 1", "cin-I", "LSIL-CIN1", "LSIL-HPV changes", "NIC I", "CIN1 (LSIL)"],
    Diagnosis.CIN2: ["CINII", "HSIL-CIN2", "CIN 1-2", "moderate dysplasia"],
    Diagnosis.HSIL: ["HSIL", "CIN2+", "CIN 2/3", "CIN II-III"],
    Diagnosis.CIN3: ["CIN III", "HSIL-CIN3; LSIL-CIN1", "carcinoma in situ", "AIS"],
    Diagnosis.CANCER: [
        "SCC",
        "Invasive squamous cell carcinoma",
        "Adenocarcinoma",
        "CIN3 and cancer",
    ],
}


@pytest.mark.parametrize(
    ("text", "grade"), [(t, g) for g, texts in SPELLINGS.items() for t in texts]
)
def test_histology_in_its_usual_spellings(text, grade):
    assert diagnosis(text) is grade


@pytest.mark.parametrize("text", ["negative for malignancy", "no cancer", "CIN", "positive", "2"])
def test_what_leaves_the_grade_open_is_refused(text):
    with pytest.raises(ValueError, match="unknown histology"):
        diagnosis(text)
