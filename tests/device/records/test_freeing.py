"""Whose pictures may go, and that they go safely from a full card and across a cut."""

import os
import shutil
import uuid
from contextlib import closing, suppress
from datetime import date
from itertools import count

import pytest
from msgspec.structs import replace

from colpo.device.clinic.entries import HpvResult, Merge
from colpo.device.clinic.questions import Step
from colpo.device.clinic.terms import Abandonment, Decision, Hpv, Status
from colpo.device.errors import BadInput
from colpo.device.records import room
from colpo.device.records.freeing import Grounds, Stays, free, offer
from colpo.device.records.logs import log_path
from colpo.device.records.photos import Freed, exam_folder, load_photo
from colpo.device.records.rebuilding import file_losses, rebuild
from colpo.device.records.recovery import Stopgap, open_records
from colpo.device.records.stand_ins import load_to_show
from colpo.device.records.store import DATABASE, Records
from colpo.device.records.verify import verify
from support.clinic import photos_of
from support.damage import rewrite, wipe_header
from support.pictured import TODAY, originals, pictured, save
from support.programme import made_up

ALL_HELD = Grounds(lambda exam, sha256: True, TODAY)
REFUSED = {"consent_review": False, "consent_training": False}


@pytest.fixture
def data(tmp_path, monkeypatch):
    """On a card with no room for pictures, however much is freed."""
    monkeypatch.setattr(room, "RESERVE_BYTES", 10**15)
    Records(tmp_path / "data", create=True).close()
    return tmp_path / "data"


def entry(kind, patient, **fields):
    head = {"id": uuid.uuid4().hex, "site": "Hill", "operator": "AB", "simulated": False}
    return kind(patient=patient, day=date(2027, 2, 1), **head, **fields)


def corrected(exam, **answers):
    return replace(exam, answers=replace(exam.answers, **answers))


def later(patient="1", **answers):
    return made_up(patient, "2027-02-01", **answers)


LATER = {
    "a positive test": (Stays.CARE, lambda exam: [entry(HpvResult, "1", hpv=Hpv.TYPE_16)]),
    "a referral under her other number": (
        Stays.CARE,
        lambda exam: [
            entry(Merge, "1", into="2"),
            later("2", positive=True, decision=Decision.REFER, consent_review=True),
        ],
    ),
    "treated, and not yet checked": (
        Stays.CARE,
        lambda exam: [corrected(exam, decision=Decision.ABLATE, treatment=Status.DONE)],
    ),
    "she is being examined": (Stays.CARE, lambda exam: [replace(later(), step=Step.IMPRESSION)]),
    "it is under way": (Stays.CARE, lambda exam: [replace(exam, step=Step.IMPRESSION)]),
    "sharing withdrawn": (Stays.CONSENT, lambda exam: [corrected(exam, **REFUSED)]),
    "all consent withdrawn": (Stays.CONSENT, lambda exam: [corrected(exam, consent_care=False)]),
    "refused at her next visit": (Stays.CONSENT, lambda exam: [later(**REFUSED)]),
    "wrong number": (Stays.DOUBT, lambda exam: [replace(exam, abandoned=Abandonment.WRONG_NUMBER)]),
}


@pytest.mark.parametrize("what", LATER)
def test_what_happens_even_after_the_offer_keeps_her_pictures(data, what):
    hers, other = pictured(data, "1"), pictured(data, "9")
    offered, (reason, records) = offer(data, ALL_HELD), LATER[what]
    assert offered.exams == (hers.id, other.id)
    for record in records(hers):
        save(data, record)
    assert offer(data, ALL_HELD).staying == {reason: 1}
    assert free(data, offered, ALL_HELD) == 1
    assert (len(originals(data, hers)), originals(data, other)) == (3, [])


def test_a_due_rescreen_an_unsaved_exam_and_one_file_with_no_receipt_each_keep_them(data):
    exam = pictured(data, "1a")
    for grounds, reason in (
        (Grounds(ALL_HELD.held, date(2040, 1, 1)), Stays.CARE),
        (Grounds(ALL_HELD.held, TODAY, later("1A")), Stays.CARE),
        (Grounds(lambda _exam, sha256: sha256 != exam.film.sha256, TODAY), Stays.NO_RECEIPT),
    ):
        assert ((found := offer(data, grounds)).exams, found.staying) == ((), {reason: 1})


def test_a_damaged_record_of_hers_keeps_them_and_holds_up_nobody_else(data):
    pictured(data, "1")
    hurt, other = save(data, entry(HpvResult, "1", hpv=Hpv.NEGATIVE)), pictured(data, "2")
    with closing(Records(data)) as records, records.database as database:
        database.execute("DROP TRIGGER revisions_stay")
        database.execute("UPDATE revisions SET checksum = 1 WHERE exam = ?", (hurt.id,))
    assert ((found := offer(data, ALL_HELD)).exams, found.staying) == (
        (other.id,),
        {Stays.DOUBT: 1},
    )


def test_a_withdrawal_that_a_rebuild_could_not_recover_still_keeps_them(data):
    exam, other = pictured(data, "1"), pictured(data, "2")
    save(data, corrected(exam, **REFUSED))
    (data / DATABASE).unlink()
    rewrite(log_path(data, exam.id), lambda content: content[:-9] + b"?" + content[-8:])
    assert f"Record {exam.id} may lack its last changes. Check its answers." in rebuild(data)
    for told in (file_losses, bool):
        found = offer(data, ALL_HELD)
        assert (found.exams, found.staying) == ((other.id,), {Stays.DOUBT: 1})
        told(data)


def test_afterwards_there_is_a_small_picture_and_no_damage(data):
    exam = pictured(data, "1")
    white = exam.shots[0].white
    whole = load_photo(data, exam.id, white)
    free(data, offer(data, ALL_HELD), ALL_HELD)
    picture, small = load_to_show(data, exam.id, white, 9999)
    assert (picture.shape, small) == ((480, 640, 3), True)
    assert picture.mean((0, 1)) == pytest.approx(whole.mean((0, 1)), abs=1)
    with pytest.raises(Freed):
        load_photo(data, exam.id, white)
    assert verify(data) == []
    wipe_header(data)
    assert rebuild(data) == verify(data) == []
    assert not ((again := offer(data, ALL_HELD)).exams or again.staying)

    stand_in = (exam_folder(data, exam.id) / white.file).with_suffix(".freed")
    rewrite(stand_in, lambda content: content[:-9])
    assert verify(data) == [f"{stand_in}: the small picture is damaged"]
    stand_in.unlink()
    with pytest.raises(BadInput, match="No such file"):
        load_to_show(data, exam.id, white, 9)


def test_the_oldest_go_from_a_full_card_and_no_more_than_is_useful(card, monkeypatch):
    monkeypatch.setattr(room, "RESERVE_BYTES", 0)
    shutil.rmtree(card.data)
    exams = [pictured(card.data, str(number)) for number in range(8)]
    card.fill()
    found = offer(card.data, ALL_HELD)
    assert found.fit_now == 0 < found.staying[Stays.ENOUGH] < 8
    assert found.exams == tuple(exam.id for exam in exams[: 8 - found.staying[Stays.ENOUGH]])
    assert free(card.data, found, ALL_HELD) == len(found.exams)
    assert shutil.disk_usage(card.data).free == pytest.approx(4 * 2**20, rel=0.15)
    assert verify(card.data) == []
    assert all(load_to_show(card.data, exams[0].id, p, 9)[1] for p in photos_of(exams[0]))


def test_it_makes_the_room_that_a_damaged_database_waits_for(card, monkeypatch):
    monkeypatch.setattr(room, "RESERVE_BYTES", 0)
    shutil.rmtree(card.data)
    pictured(card.data, "1")
    wipe_header(card.data)
    card.fill()
    with closing(open_records(card.data, simulated=False)) as records:
        assert isinstance(records, Stopgap)
    assert free(card.data, offer(card.data, ALL_HELD), ALL_HELD) == 1
    open_records(card.data, simulated=False).close()
    assert verify(card.data) == []


class Cut(BaseException):
    pass


@pytest.mark.parametrize("full", [False, True])
def test_a_cut_at_any_sync_loses_no_picture_and_the_next_run_finishes(card, monkeypatch, full):
    monkeypatch.setattr(room, "RESERVE_BYTES", 10**15)
    for last in count():
        shutil.rmtree(card.data)
        exam, syncs = pictured(card.data, "1"), count()
        offered = offer(card.data, ALL_HELD)

        def sync(_file, last=last, syncs=syncs):
            if (made := next(syncs)) == last:
                raise Cut(made)
            if full and shutil.disk_usage(card.root).free:
                card.fill()  # as if something else took all the room that is made

        with monkeypatch.context() as patch, suppress(Cut):
            card.fill(leave=0 if full else 10**6)
            patch.setattr(os, "fsync", sync)
            free(card.data, offered, ALL_HELD)
        card.free()
        for _run in range(2):
            assert verify(card.data) == []
            for photo in photos_of(exam):
                assert load_to_show(card.data, exam.id, photo, 9)[0].any()
            free(card.data, offer(card.data, ALL_HELD), ALL_HELD)
        assert originals(card.data, exam) == []
        if next(syncs) <= last:
            break
    assert last >= 9


@pytest.mark.parametrize("megabytes", [6, 45])
def test_the_estimate_follows_this_devices_exams(tmp_path, monkeypatch, megabytes):
    usage = shutil.disk_usage(tmp_path)._replace(free=room.RESERVE_BYTES + 9 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert room.exams_left(tmp_path / "new") == 450
    for _exam in range(12):
        (folder := exam_folder(tmp_path, uuid.uuid4().hex)).mkdir(parents=True)
        with (folder / "white-0.jpg").open("wb") as file:
            file.truncate(megabytes * 10**6)
    assert 0.8 < room.exams_left(tmp_path) / (9000 / megabytes) < 1
