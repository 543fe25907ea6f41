"""The settings that plans rest on. They lie beside the records, for whoever reads them later."""

from contextlib import suppress
from pathlib import Path

import msgspec

from colpo.device.clinic.intervals import Intervals
from colpo.device.clinic.woman import Woman, woman
from colpo.device.files.durable import write_file
from colpo.device.records.folders import private

POLICY = "care-policy.json"


class Policy(msgspec.Struct, frozen=True):
    intervals: Intervals = Intervals()
    site: str = ""
    shared_numbers: bool = False

    def woman(self, site: str, patient: str) -> Woman:
        """A record that names no site belongs to the site at hand."""
        return woman(site or self.site, patient, shared_numbers=self.shared_numbers)


def last_policy(data: Path, *, simulated: bool) -> Policy:
    """The defaults, if the device has left none."""
    with suppress(OSError, ValueError):
        return msgspec.json.decode(_path(data, simulated).read_bytes(), type=Policy)
    return Policy()


def keep_policy(data: Path, policy: Policy, *, simulated: bool) -> None:
    if policy != last_policy(data, simulated=simulated):
        with suppress(OSError):  # a full card must still start; the next start tries again
            write_file(_path(data, simulated), msgspec.json.encode(policy))


def _path(data: Path, simulated: bool) -> Path:
    return private(data) / (f"simulated-{POLICY}" if simulated else POLICY)
