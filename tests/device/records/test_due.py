"""`colpo records due`."""

import json
import subprocess
from contextlib import closing
from datetime import date, timedelta

import pytest

from colpo.device.clinic.entries import Person, Treatment
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.terms import Impression, Status
from colpo.device.records.store import DATABASE, Records
from support.damage import rewrite, wipe_header
from support.histories import SITE, entry, exam, plans_on_the_card
from support.programme import NOW, colpo, made_up


@pytest.fixture
def due(capsys):
    def run(data, *options):
        capsys.readouterr()
        colpo("records", "due", "--data", data, "--json", *options)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def clinic(tmp_path):
    with closing(Records(tmp_path / "clinic", create=True)) as records:
        records.govern(Intervals(treatment_months=2), SITE, False)
        for record in (
            exam("1", True),
            entry(Person, "1", name="Ada", phone="0712345678"),
            entry(Treatment, "1", status=Status.DONE, day=date(2027, 3, 1)),
            made_up("2", "2027-02-01", impression=Impression.CANCER),
            exam("3", True, simulated=True),
        ):
            records.save(record, NOW, "AB", "summary")
    return records.folder


def test_each_day_has_the_list_that_it_had_then(clinic, due):
    def step(*values):
        return dict(zip(("patient", "need", "due", "overdue"), values, strict=True))

    assert due(clinic, "--on", "2027-01-03") == []
    assert due(clinic, "--on", "2027-02-28") == [
        step("2", "cancer care", "2027-02-01", False),
        step("1", "treatment", "2027-03-04", False),
    ]
    cancer = step("2", "cancer care", "2027-02-01", True)
    assert due(clinic, "--on", "2027-03-01") == due(clinic, "--on", "2028-02-29") == [cancer]
    check = step("1", "check after treatment", "2028-03-01", False)
    assert due(clinic, "--on", "2028-03-01") == [cancer, check]
    assert plans_on_the_card(clinic)


def test_with_no_date_a_clock_that_is_behind_hides_no_one(tmp_path, due):
    with closing(Records(tmp_path, create=True)) as records:
        records.save(exam("1", True, date.today() + timedelta(9)), NOW, "AB", "summary")
    assert [woman["need"] for woman in due(tmp_path)] == ["treatment"]


def test_the_text_says_where_but_not_who(clinic, capsys):
    colpo("records", "due", "--data", clinic, "--on", "2028-03-01")
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["2", "cancer", "care", "2027-02-01", "OVERDUE", SITE],
        ["1", "check", "after", "treatment", "2028-03-01", SITE],
    ]


@pytest.mark.parametrize("day", ["2027-02-30", "20270201", "1/2/2027", ""])
def test_a_bad_date_is_named(clinic, day, capsys):
    with pytest.raises(SystemExit, match="2"):
        colpo("records", "due", "--data", clinic, "--on", day)
    assert f"{day!r} is not a date" in capsys.readouterr().err


def test_a_bad_folder_is_named_and_left_alone(tmp_path, capsys):
    for folder in (tmp_path, tmp_path / "missing"):
        colpo("records", "due", "--data", folder, status=2)
        assert f"{folder}: holds no colpo records" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("harm", ["header", "row"])
def test_a_damaged_database_gives_the_same_list(clinic, due, harm):
    before = due(clinic, "--on", "2027-02-28")
    if harm == "header":
        wipe_header(clinic)
    else:
        rewrite(clinic / DATABASE, lambda c: c.replace(b'"zone_type":1', b'"zone_type":2'))
    assert due(clinic, "--on", "2027-02-28") == before


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("state", ["full", "read-only"])
def test_a_card_that_takes_no_writing_gives_the_same_list(card, data, due, state, upgraded):
    if upgraded:
        Records(card.data).close()
    if state == "full":
        card.fill()
    else:
        subprocess.run(["mount", "-o", "remount,ro", card.root], check=True)
    assert due(card.data, "--on", "2031-01-01") == due(data, "--on", "2031-01-01") != []
