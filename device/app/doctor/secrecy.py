"""What a stolen card would tell. Nothing here stops the device, so it only ever warns."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from colpo.device.app.doctor.findings import Notes
from colpo.device.records.conversion import TRIM, in_the_clear
from colpo.device.records.folders import VAULT, State, state
from colpo.device.records.operators import Operators
from colpo.device.usb.escrow import SEALED
from colpo.hw import board_secret, fscrypt

_ADVICE = {
    State.PLAIN: "anyone with the card can read the records. Run the installer.",
    State.MARKED: "anyone with the card can read the records, until a supervisor signs in.",
    State.CONVERTING: "the encryption was cut short. Sign in, and it goes on.",
}


def exercise_vault(data: Path, notes: Notes, root: Path = Path("/")) -> str:
    found = state(data)
    standing = found.value
    if found in _ADVICE:
        notes.warn(_ADVICE[found])
    if (data / VAULT).exists():
        if policy := fscrypt.policy_of(data / VAULT):
            standing += f"; {policy.cipher.name.replace('_', '-')}"
            notes.warnings += _gaps(data, found)
        else:
            standing = "a copy that is not encrypted"
            notes.warn("anyone with the card can read the records. Back up, and restore.")
    notes.warnings += (f"swap on {name} can hold patients' data." for name in _swap_on_disk(root))
    return f"{standing}; {_board(data, notes, root)}"


def _gaps(data: Path, found: State) -> Iterator[str]:
    if found is not State.CONVERTING and in_the_clear(data):
        yield "some records lie outside the vault. If its encryption was cut short, sign in."
    if not (data / SEALED).exists():
        yield "only the written recovery code can recover it. Enrol a programme's key, and sign in."
    if (data / TRIM).exists():
        yield f"free blocks may hold old records. Run `sudo fstrim -a`, and remove {TRIM}."


def _board(data: Path, notes: Notes, root: Path) -> str:
    try:
        secret = board_secret.read(root)
    except OSError as error:
        notes.warn(f"the board's secret cannot be read ({error}). Run the installer.")
        return "board secret unknown"
    wraps = [one.wrap for one in Operators(data).by_name.values() if one.wrap]
    if foreign := sum(not wrap.fits(secret) for wrap in wraps):
        notes.warn(f"{foreign} PINs belong to another board. Use the recovery code.")
    if secret and (unbound := sum(not wrap.board for wrap in wraps)):
        notes.warn(f"{unbound} PINs take up the board's secret at their next sign-in.")
    return "the board has a secret" if secret else "the board has no secret"


def _swap_on_disk(root: Path) -> Iterator[str]:
    """Compressed memory is no disk, unless it is written back to one."""
    with suppress(OSError):
        for line in (root / "proc/swaps").read_text().splitlines()[1:]:
            name = Path(line.split()[0]).name
            backing = root / "sys/block" / name / "backing_dev"
            written_back = backing.exists() and backing.read_text().strip() != "none"
            if written_back or not name.startswith("zram"):
                yield name
