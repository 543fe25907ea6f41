"""Made-up exams and entries, for tests of how the register is stored."""

from datetime import date
from uuid import uuid4

from msgspec.structs import replace

from support.programme import made_up

DAY, SITE = date(2027, 1, 4), "Hill"


def exam(patient, positive=False, day=DAY, **changes):
    made = made_up(patient, str(day), positive)
    return replace(made, **{"id": uuid4().hex, "shots": (), "site": SITE} | changes)


def entry(kind, patient, **fields):
    usual = {"site": SITE, "operator": "AB", "simulated": False, "day": DAY}
    return kind(id=uuid4().hex, patient=patient, **usual | fields)
