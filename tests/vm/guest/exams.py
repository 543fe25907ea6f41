"""The real station, with a scripted nurse and a phantom camera. It reads: PIN NAME NUMBER..."""

from contextlib import closing
from pathlib import Path

from colpo.device.app.settings import read_settings
from colpo.device.clinic.entering import UNSTAMPED
from colpo.device.clinic.entries import Person
from colpo.device.station.commands import Enter, EnterPin, Find
from support.clinic import StationUnderTest, make_rig

pin, name, *patients = input().split()
rig = make_rig(size=(160, 120), real=True)
data, secret = Path("/var/lib/colpo"), Path(__file__).with_name("board-secret").read_bytes
with closing(StationUnderTest(rig, data, read_settings(None), board_secret=secret)) as station:
    station.send(EnterPin("AB", pin))
    while not station.view.operator:
        station.tick()
    for patient in patients:
        station.play(patient)
        station.send(Find(patient))
        station.send(Enter(Person(**UNSTAMPED, day=station.view.today, name=name)))
