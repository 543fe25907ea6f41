import shutil
from contextlib import closing

import pytest

from colpo.device.app import scripted_nurse
from colpo.device.app.settings import Settings
from colpo.device.clinic.questions import Step
from colpo.device.usb.keys import enrol, make_keys
from colpo.device.usb.settings import Clinic
from support.clinic import make_station
from support.programme import NOW

# By patient number: consent to care, to review and to training.
CONSENTS = {
    "=1+1": (True, True, True),
    "<script>PAT-2</script>": (True, True, False),
    "PAT-0003": (True, False, False),
    "PAT-0004": (False, None, None),
}


@pytest.fixture(scope="session")
def clinic(tmp_path_factory, bundle):
    folder = tmp_path_factory.mktemp("clinic")
    settings = Settings(clinic=Clinic(site="=2+2 <i>Hill"))
    date = NOW.replace(year=2026)
    with closing(make_station(folder / "data", bundle, settings, real=True, date=date)) as station:
        for patient, consents in CONSENTS.items():
            answers = dict(zip(list(Step)[:3], consents, strict=True))
            station.play(patient, scripted_nurse.ANSWERS | answers)
    enrol(folder / "data", make_keys(folder / "keys"))
    (folder / "stick").mkdir()
    return folder


@pytest.fixture
def here(clinic, tmp_path, monkeypatch):
    """Works in a folder with `data` of four exams, `keys`, and an empty `stick`."""
    monkeypatch.chdir(shutil.copytree(clinic, tmp_path / "here"))
    return tmp_path / "here"
