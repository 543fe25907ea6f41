"""The door's slow work. Each job is given its own copy of the operators, and touches no state."""

import errno
from collections.abc import Callable
from contextlib import closing, suppress
from copy import copy
from pathlib import Path
from sqlite3 import Error as DatabaseError
from threading import Event
from typing import TypeVar

from colpo.device.errors import BadInput
from colpo.device.records.conversion import convert
from colpo.device.records.operators import Operators
from colpo.device.records.recovery import open_records
from colpo.device.records.recovery_code import Code
from colpo.device.station.settings import StationSettings

_Result = TypeVar("_Result")


def on_a_copy(
    operators: Operators, work: Callable[[Operators], _Result]
) -> Callable[[], tuple[Operators, _Result]]:
    own = copy(operators)
    own.by_name = dict(own.by_name)
    return lambda: (own, work(own))


def encrypt(data: Path, code: Code, progressed: Callable[[str], None], stop: Event) -> None:
    """Move into the vault whatever is not in it yet."""
    from colpo.device.usb import escrow

    def progress(done: int, total: int) -> None:
        if stop.is_set():
            raise OSError(errno.EINTR, "The device is stopping")
        progressed(f"{100 * done // max(total, 1)} %")

    escrow.keep(data, code)  # first, so that the programme's key opens what a cut leaves
    convert(data, code, progress=progress)


def prepare(data: Path, code: Code, settings: StationSettings) -> None:
    """Any rebuilding, migrating and planning, so that the records then open at once."""
    from colpo.device.usb import escrow
    from colpo.device.usb.device_key import device_key

    escrow.keep(data, code)
    # A fault in the planning is met again by the device, which shows it.
    with closing(open_records(data, simulated=False)) as records, suppress(DatabaseError, OSError):
        records.govern(settings.care, settings.clinic.site, settings.qa.shared_numbers)
    with suppress(BadInput, OSError):  # an export would say so
        device_key(data)
