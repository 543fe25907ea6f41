"""`colpo records due`: the worklist, with no name or phone."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

from colpo.device.clinic.plan import Listed
from colpo.device.records.plans import Plans
from colpo.device.records.recovery import Stopgap, is_unreadable, read_records
from colpo.device.records.store import Records


def worklist(data: Path, on: date, *, as_then: bool) -> tuple[list[Listed], list[str]]:
    """The women, and what is lost of the records. `as_then` leaves out those of later days."""
    with closing(read_records(data)) as records:
        try:
            women = _listed(records, on, as_then)
            if isinstance(records, Stopgap):
                return women, records.losses
            if not any(woman.unreadable for woman in women):
                return women, []
        except (sqlite3.DatabaseError, ValueError) as error:
            if not is_unreadable(error):
                raise
    with closing(Stopgap(data)) as salvaged:  # the logs may hold what the database has lost
        return _listed(salvaged, on, as_then), salvaged.losses


def as_json(women: list[Listed], on: date) -> list[dict[str, object]]:
    return [
        {
            "patient": woman.patient,
            "need": plan.need.value,
            "due": str(plan.due),
            "overdue": plan.overdue(on),
        }
        for woman in women
        if (plan := woman.plan)
    ]


def as_text(women: list[Listed], on: date) -> str:
    lines = (
        f"{woman.patient:<16}  {plan.need.value:<21}  {plan.due}  "
        f"{'OVERDUE' if plan.overdue(on) else '':<7}  {woman.site}".rstrip()
        for woman in women
        if (plan := woman.plan)
    )
    return "\n".join(lines) or f"No one is due on {on}."


def _listed(records: Records, on: date, as_then: bool) -> list[Listed]:
    if as_then and records.plans.filing.has_any_after(on):
        records.plans = Plans(replace(records.plans.filing, until=on))
    return records.worklist(on)
