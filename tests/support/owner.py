"""Noticing any thread but its owner that writes the station's state."""

import threading
from contextlib import ExitStack, contextmanager
from unittest import mock

from colpo.device.records.operators import Operators
from colpo.device.station.access import Access
from colpo.device.station.album import Albums
from colpo.device.station.calendar import Calendar
from colpo.device.station.device import Device
from colpo.device.station.door import Door
from colpo.device.station.examination import Examination
from colpo.device.station.health import Health
from colpo.device.station.lightbox import Lightbox
from colpo.device.station.self_test import SelfTest
from colpo.device.station.station import Station
from colpo.device.station.stick_jobs import StickJobs
from colpo.device.station.viewfinder import Viewfinder

STATEFUL = (
    *(Access, Albums, Calendar, Device, Door, Examination, Health, Lightbox),
    *(Operators, SelfTest, Station, StickJobs, Viewfinder),
)
WRITERS = [(kind, "__setattr__") for kind in STATEFUL] + [(Health, "fail"), (Health, "clear")]


@contextmanager
def trespasses():
    """They are listed, since a worker would take an exception for a failed job."""
    owner, found = threading.current_thread(), []

    def watched(write):
        def watch(self, *arguments):
            if threading.current_thread() is not owner:
                found.append((type(self).__name__, arguments[0]))
            return write(self, *arguments)

        return watch

    with ExitStack() as patches:
        for kind, name in WRITERS:
            patches.enter_context(mock.patch.object(kind, name, watched(getattr(kind, name))))
        yield found


def drivers_of(ring):
    """The threads that drive it from now on."""
    threads, show = set(), ring.show
    ring.show = lambda light: (threads.add(threading.current_thread()), show(light))
    return threads
