"""Closed exams: finding them, listing them and correcting them."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from colpo.device.clinic.record import Exam
from colpo.device.clinic.woman import woman
from colpo.device.errors import BadInput
from colpo.device.language import N_
from colpo.device.records.store import CORRECTED
from colpo.device.station.device import Device
from colpo.device.station.view import Register
from colpo.hw.parts import Part


def earlier_visits(device: Device, patient: str, site: str) -> tuple[Exam, ...]:
    """Hers, and not those of a woman who had her number where the device stood before.

    Records that cannot be read must not stop today's exam.
    """
    try:
        visits = device.records.visits(patient)
    except (sqlite3.Error, OSError) as error:
        device.health.fail(error, Part.STORAGE)
        return ()
    who = partial(woman, patient=patient, shared_numbers=device.settings.qa.shared_numbers)
    return tuple(visit for visit in visits if who(visit.site or site) == who(site))


def found(device: Device, patient: str) -> tuple[Exam, ...]:
    if not (visits := device.records.visits(patient.strip())):
        raise BadInput(N_("No visit has that number."))
    return tuple(visits)


def revise(device: Device, identity: str, change: Callable[[Exam], Exam], what: str) -> Exam:
    """What the exam said before stays in the records."""
    exam = device.records.exam(identity)
    if (revised := change(exam)) != exam:
        at, by = device.calendar.now(), device.access.name
        device.records.save(revised, at, by, f"{CORRECTED} {what}")
    return revised


def with_revised(register: Register, exam: Exam) -> Register:
    """It reads no records, so that a saved change cannot then be called unsaved."""
    opened = register.opened
    if opened and opened.exam.id == exam.id:
        opened = replace(opened, exam=exam)
    still_open = (one for one in register.referrals if one.id != exam.id or exam.referral_open)
    return replace(register, opened=opened, referrals=tuple(still_open))
