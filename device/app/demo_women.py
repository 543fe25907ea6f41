"""A few made-up women, so that the demonstration's worklist is not empty."""

from datetime import date, timedelta

from colpo.device.clinic.entering import UNSTAMPED
from colpo.device.clinic.entries import (
    Biopsy,
    Contact,
    Entry,
    Histology,
    HistologyResult,
    HpvResult,
    Person,
    Treatment,
)
from colpo.device.clinic.terms import Hpv, Method, Status
from colpo.device.station.commands import Controls, Enter, Find


def add_women(station: Controls) -> None:
    """Once, however often the folder is used, and never among real records."""
    if station.view.state or not station.view.simulated:
        return
    today = station.view.today
    for place, (letter, entries) in enumerate(_histories(today).items()):
        station.send(Find(f"DEMO-{letter}"))
        if (woman := station.view.register.woman) and not woman.history:
            name, born = f"Demo {letter}", today.year - 32 - 3 * place
            who = Person(**UNSTAMPED, day=entries[0].day, name=name, birth_year=born)
            for entry in [who] * station.view.names + entries:
                station.send(Enter(entry))


def _histories(today: date) -> dict[str, list[Entry]]:
    def ago(days: int) -> date:
        return today - timedelta(days)

    return {
        "A": [
            HistologyResult(**UNSTAMPED, day=ago(40), histology=Histology.CANCER),
            Contact(**UNSTAMPED, day=ago(3), visit=False, reached=False),
        ],
        "B": [Biopsy(**UNSTAMPED, day=ago(20), specimen="B-17", hour=4)],
        "C": [HistologyResult(**UNSTAMPED, day=ago(60), histology=Histology.CIN3)],
        "D": [HpvResult(**UNSTAMPED, day=ago(10), hpv=Hpv.TYPE_16)],
        "E": [Treatment(**UNSTAMPED, day=ago(420), status=Status.DONE, method=Method.LLETZ)],
    }
