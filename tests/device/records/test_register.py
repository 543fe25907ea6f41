"""Entries, histories and the stored plans."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from colpo.device.clinic import plan
from colpo.device.clinic.entries import Histology, HistologyResult, Merge, Need, Person, Treatment
from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.terms import Abandonment, Status
from colpo.device.errors import BadInput
from colpo.device.records.rebuilding import WANTED
from colpo.device.records.recovery import Stopgap, open_records, read_records
from colpo.device.records.store import DATABASE, Records
from colpo.device.records.verify import verify
from colpo.device.usb import keys
from support.damage import PAGE, rewrite, wipe_header
from support.histories import (
    DAY,
    SITE,
    any_entry,
    entry,
    exam,
    plans_afresh,
    plans_on_the_card,
    plans_stored,
)
from support.programme import NOW, colpo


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


@pytest.mark.parametrize("seed", range(3))
def test_stored_plans_follow_every_kind_of_save_and_setting(records, seed):
    records.database.execute("PRAGMA synchronous = OFF")
    rng, numbers, saved = random.Random(seed), ["a", "A", *"bcdefghij"], {}
    settings = Intervals(), SITE, False
    for _ in range(150):
        site, day = rng.choice([SITE, "hill", "Lake", ""]), DAY + timedelta(rng.randrange(900))
        exams = [record for record in saved.values() if hasattr(record, "started")]
        if (dice := rng.random()) < 0.05:
            settings = Intervals(check_months=rng.choice([6, 12])), site, rng.random() < 0.3
            records.govern(*settings)
        else:
            if dice < 0.4 or not exams:
                record = exam(rng.choice(numbers), rng.random() < 0.5, day, site=site)
            elif dice < 0.55:
                stop = rng.choice([None, Abandonment.WRONG_NUMBER])
                record = replace(rng.choice(exams), patient=rng.choice(numbers), abandoned=stop)
            else:
                entries = [record for record in saved.values() if record not in exams]
                record = any_entry(rng, numbers, entries, site=site, day=day)
            saved[record.id], *_ = keep(records, record)
        assert plans_on_the_card(records.folder)
        assert plans_stored(records, settings[2]) == plans_afresh(saved.values(), *settings)
    whole = records.worklist(date.max)
    order = [(list(Need).index(w.plan.need), w.plan.due, w.patient.upper()) for w in whole]
    assert order == sorted(order)
    assert records.worklist(date.max, 3, 2) == whole[2:5]
    assert verify(records.folder) == []


def test_women_of_an_earlier_site_stay_listed_and_their_histories_open(records):
    before, siteless = keep(records, exam("1", True), exam("2", True, site=""))
    records.govern(Intervals(), "Lake", False)
    here = keep(records, exam("1", site="Lake"))
    assert [(w.patient, w.site) for w in records.worklist(DAY)] == [("1", SITE), ("2", "Lake")]
    assert [w.site for w in records.search("1", 9)] == ["Lake", SITE]
    assert (records.history(SITE, "1"), records.history("Lake", "1")) == ([before], here)
    assert (records.history(SITE, "2"), records.history("Lake", "2")) == ([], [siteless])
    records.govern(Intervals(), "Lake", True)
    assert records.history("Lake", "1") == [before, *here]


def test_new_rules_make_the_plans_again(records, monkeypatch):
    keep(records, exam("1", True))
    monkeypatch.setattr(plan, "plan", lambda history, intervals: None)
    records.govern(Intervals(), SITE, False)
    assert needs(records)
    monkeypatch.setattr(plan, "RULES", plan.RULES + 1)
    records.govern(Intervals(), SITE, False)
    assert not needs(records)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("12", ["12", "112"]),
        ("NUNEZ  mari", ["12"]),
        ("ñez", ["12"]),
        ("0712-345", ["112"]),
        ("345", []),
        ("%", []),
        ("'", ["112"]),
        (" ", []),
    ],
)
def test_search(records, text, found):
    keep(
        records,
        entry(Person, "112", name="N'Dri", phone="+254 0712 345678"),
        entry(Person, "12", name="María Núñez"),
        entry(Person, "120", name="Nunez Maria", struck=True),
        entry(Person, "121", name="Nunez Maria", simulated=True),
        exam("122", abandoned=Abandonment.WRONG_NUMBER),
    )
    assert [woman.patient for woman in records.search(text, 9)] == found


def test_an_entry_that_could_not_be_read_back_is_refused(records):
    with pytest.raises(BadInput, match="name"):
        records.enter(entry(Person, "1", name="x" * 201), NOW)
    assert not records.identities()


@pytest.fixture
def clinic(records):
    """A closed data folder, whose settings are not the defaults."""
    records.govern(Intervals(treatment_months=1), SITE, False)
    cancer = entry(HistologyResult, "2", histology=Histology.CANCER, specimen="S-77")
    keep(records, exam("1", True), exam("2"), cancer, entry(Merge, "3", into="1"), exam("4", True))
    records.enter(treated := entry(Treatment, "4", status=Status.DONE), NOW)
    records.enter(replace(treated, struck=True), NOW)
    records.close()
    return records.folder


def register_of(data):
    with closing(read_records(data)) as records:
        trails = [records.revisions(one.id) for *_, one in records.all_entries()]
        return records.worklist(DAY), [records.history(SITE, n) for n in "1234"], trails


@pytest.mark.parametrize("harm", ["database", "header and logs", "row"])
def test_entries_are_rebuilt_from_either_copy(clinic, harm):
    before = register_of(clinic)
    assert before[0][1].plan.due == date(2027, 2, 4)
    if harm == "database":
        (clinic / DATABASE).unlink()
    elif harm == "row":
        rewrite(clinic / DATABASE, lambda content: content.replace(b"S-77", b"S-78"))
    else:
        wipe_header(clinic)
        for log in clinic.rglob("revisions.log"):
            log.unlink()
    assert verify(clinic)
    colpo("records", "rebuild", "--data", clinic, status=int(harm == "database"))
    assert register_of(clinic) == before
    assert verify(clinic) == []


def test_a_backup_holds_the_entries_and_the_settings(clinic, tmp_path, capsys):
    keys.enrol(clinic, keys.make_keys(tmp_path / "keys"))
    (stick := tmp_path / "stick").mkdir()
    for _again in range(2):
        colpo("qa", "backup", stick, "--data", clinic)
    assert "3 exams" in "".join(capsys.readouterr())
    key = tmp_path / "keys" / keys.SECRET
    colpo("qa", "restore", stick, "--key", key, "--data", tmp_path / "new")
    assert register_of(tmp_path / "new") == register_of(clinic)


def test_an_entry_saved_while_a_rebuild_waits_for_room_is_kept(clinic):
    wipe_header(clinic)
    with closing(Stopgap(clinic)) as records:
        records.govern(Intervals(treatment_months=1), SITE, False)
        records.enter(entry(Treatment, "3", status=Status.DONE), NOW)
        assert needs(records) == (left := [("2", Need.CANCER_CARE), ("4", Need.TREATMENT)])
    with closing(open_records(clinic, simulated=False)) as records:
        assert needs(records) == left


def test_a_damaged_record_hides_no_one_and_stops_no_save(clinic):
    rewrite(clinic / DATABASE, lambda content: content.replace(b"S-77", b"S-78"))
    with closing(open_records(clinic, simulated=False)) as records:
        records.govern(Intervals(), SITE, False)
        records.enter(entry(Person, "2", name="Ada"), NOW)
        assert [(w.patient, w.plan.need, w.unreadable) for w in records.worklist(DAY)] == [
            ("2", Need.CANCER_CARE, True),
            ("1", Need.TREATMENT, False),
            ("4", Need.TREATMENT, False),
        ]
        with pytest.raises(sqlite3.DatabaseError, match="checksum"):
            records.history(SITE, "2")
    with closing(open_records(clinic, simulated=False)) as records:  # which mends it from its log
        assert len(records.history(SITE, "2")) == 3
        assert not any(woman.unreadable for woman in records.worklist(DAY))


@pytest.mark.parametrize("table", ["plans", "plans_by_day", "planned"])
def test_damage_to_the_stored_plans_stops_no_save(clinic, table):
    with closing(Records(clinic)) as records:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = records.database.execute(query, (table,)).fetchone()
    rewrite(clinic / DATABASE, lambda c: c[: (page - 1) * PAGE] + bytes(PAGE) + c[page * PAGE :])
    with closing(open_records(clinic, simulated=False)) as records:
        records.enter(entry(Treatment, "3", status=Status.DONE), NOW)
        assert needs(records) == [("2", Need.CANCER_CARE), ("4", Need.TREATMENT)]
    assert (clinic / WANTED).exists()


def test_a_damaged_plan_is_made_afresh_and_verify_names_it(clinic):
    before = register_of(clinic)
    rewrite(
        clinic / DATABASE, lambda c: c.replace(b'"need":"cancer care"', b'"need":"repeat exam"')
    )
    assert register_of(clinic) == before
    assert "1 stored plans do not follow" in verify(clinic)[0]
