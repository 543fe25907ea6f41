"""Made-up exams and entries, for tests of how the register is stored."""

from contextlib import closing
from datetime import date
from uuid import uuid4

from msgspec.structs import replace

from colpo.device.clinic import entries
from colpo.device.clinic.plan import plan
from colpo.device.clinic.terms import Hpv, Status
from colpo.device.records.store import Records
from support.programme import made_up

DAY, SITE = date(2027, 1, 4), "Hill"


def exam(patient, positive=False, day=DAY, **changes):
    made = made_up(patient, str(day), positive)
    return replace(made, **{"id": uuid4().hex, "shots": (), "site": SITE} | changes)


def entry(kind, patient, **fields):
    usual = {"site": SITE, "operator": "AB", "simulated": False, "day": DAY}
    return kind(id=uuid4().hex, patient=patient, **usual | fields)


def any_entry(rng, numbers, earlier, **fields):
    """A new entry for one of these women, or an earlier one struck out."""
    if earlier and rng.random() < 0.3:
        return replace(rng.choice(earlier), struck=True)
    kind, own = rng.choice(
        [
            (entries.Treatment, {"status": rng.choice(list(Status))}),
            (entries.HistologyResult, {"histology": rng.choice(list(entries.Histology))}),
            (entries.HpvResult, {"hpv": rng.choice(list(Hpv))}),
            (entries.Merge, {"into": rng.choice(numbers)}),
            (entries.Person, {"name": f"Zoé {rng.random()}"}),
        ]
    )
    return entry(kind, rng.choice(numbers), **own | fields)


def plans_afresh(saved, intervals, site, shared_numbers=False):
    """Each woman's plan by her number and site, from records in the order of their first saves.
    It files them in its own plain way."""

    def key(record, number):
        return number.upper(), "" if shared_numbers else (record.site or site).upper()

    saved = [record for record in saved if getattr(record, "closed", True)]
    women = [{key(record, entries.filed_under(record))} for record in saved]
    for merge in saved:
        if isinstance(merge, entries.Merge) and not merge.struck:
            pair = {key(merge, merge.patient), key(merge, merge.into)}
            joined = pair.union(*(woman for woman in women if woman & pair))
            women = [joined if woman & pair else woman for woman in women]
    plans = {}
    for woman in {frozenset(woman) for woman in women}:
        history = [record for record, whose in zip(saved, women, strict=True) if whose == woman]
        if step := plan(history, intervals):
            plans[key(history[-1], entries.main_number(history))] = step
    return plans


def plans_stored(records, shared_numbers=False):
    listed = records.worklist(date.max)
    plans = {(w.patient.upper(), "" if shared_numbers else w.site.upper()): w.plan for w in listed}
    assert len(plans) == len(listed)
    return plans


def plans_on_the_card(data):
    """Whether the database file itself holds plans that are up to date."""
    with closing(Records(data)) as records:
        return records.plans.current
