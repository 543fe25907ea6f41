"""Entries, histories and the stored plans."""

from contextlib import closing
from datetime import date

import pytest
from msgspec.structs import replace

from colpo.device.clinic.entries import Merge, Need, Person, Treatment
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.terms import Status
from colpo.device.records.recovery import open_records
from colpo.device.records.verify import verify
from support.histories import DAY, SITE, entry, exam
from support.programme import NOW


@pytest.fixture
def records(tmp_path):
    with closing(open_records(tmp_path / "data", simulated=False)) as records:
        records.govern(Intervals(), SITE, False)
        yield records


def keep(records, *some):
    for record in some:
        records.save(record, NOW, "AB", "summary")
    return list(some)


def needs(records, on=DAY):
    return [(listed.patient, listed.plan.need) for listed in records.worklist(on)]


def test_treatment_takes_her_off_the_list_until_it_is_struck(records):
    first, _ = keep(records, exam("a1", positive=True), exam("2"))
    assert needs(records) == [("a1", Need.TREATMENT)]
    records.enter(treated := entry(Treatment, "A1", status=Status.DONE), NOW)
    assert needs(records) == []
    assert needs(records, date(2031, 1, 1)) == [("A1", Need.CHECK), ("2", Need.RESCREEN)]
    records.enter(struck := replace(treated, struck=True), NOW)
    assert records.count_listed(DAY) == dict.fromkeys(Need, 0) | {Need.TREATMENT: 1}
    assert records.history(SITE.lower(), " a1") == [first, struck]
    assert [one for *_, one in records.all_entries()] == [struck]
    assert [r.change for r in records.revisions(struck.id)] == ["entered", "struck"]
    assert len(list(records.all_exams())) == records.count_closed_since(0) == 2
    assert verify(records.folder) == []


def test_merged_numbers_are_one_woman_until_unmerged(records):
    kept = keep(records, exam("1", True), exam("2"), entry(Person, "1", name="Zoé"))
    kept += keep(records, merge := entry(Merge, "1", into="2"))
    assert records.history(SITE, "1") == records.history(SITE, "2") == kept
    assert needs(records) == [("2", Need.TREATMENT)]
    assert records.seen_on(DAY) == records.search("1", 9) == records.search("zoe", 9)
    assert records.seen_on(DAY) == records.worklist(DAY)
    records.enter(replace(merge, struck=True), NOW)
    assert needs(records) == [("1", Need.TREATMENT)]
    assert [listed.patient for listed in records.seen_on(DAY)] == ["2", "1"]
    assert verify(records.folder) == []
