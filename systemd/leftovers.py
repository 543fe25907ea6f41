"""Ends swapping to the card, and overwrites what the service may have left outside its folder.

Run it as root. Swap in memory (zram) stays. It can be run again after a power cut.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PI_SWAP = "var/swap"  # of dphys-swapfile and of rpi-swap, which writes idle zram pages there
RPI_SWAP = "etc/rpi/swap.conf.d/90-colpo.conf"
LEFT = (
    "tmp/systemd-private-*-colpo.service-*/**/*",
    "var/tmp/systemd-private-*-colpo.service-*/**/*",
    "var/lib/systemd/coredump/core.colpo.*",
    "var/crash/*colpo*.crash",
)


def end_swap(root: Path) -> None:
    """Each is kept from coming back before it is overwritten, or a start would wait for it."""
    if (root / "etc/dphys-swapfile").exists():
        _run("systemctl", f"--root={root}", "mask", "dphys-swapfile.service")
    if (root / "etc/rpi/swap.conf").exists():
        (settings := root / RPI_SWAP).parent.mkdir(exist_ok=True)
        settings.write_text("[Main]\nMechanism=zram\n")
    listed = _out_of_fstab(root / "etc/fstab")
    os.sync()
    active = [root / name[1:] for name in _active(root)]
    for place in active:
        if not _in_memory(place, root):
            _run("swapoff", place)
    for place in {root / PI_SWAP, *active, *(root / name[1:] for name in listed)}:
        if place.exists() and not place.name.startswith("zram"):
            _overwrite(place)


def clear_files(root: Path) -> None:
    for pattern in LEFT:
        for path in list(root.glob(pattern)):
            if path.is_file() and path.resolve() == path:
                _overwrite(path)


def _out_of_fstab(fstab: Path) -> list[str]:
    """The lines stay, as `noauto`, so that a second run still finds them."""
    lines, places = fstab.read_text().splitlines() if fstab.exists() else [], []
    for number, line in enumerate(lines):
        place, *rest = line.split() or ["#"]
        if rest[1:2] == ["swap"] and not place.startswith(("#", "/dev/zram")):
            lines[number] = f"{place} none swap noauto 0 0"
            found = subprocess.run(["findfs", place], capture_output=True, text=True)
            places += found.stdout.split()
    if any(line.endswith(" none swap noauto 0 0") for line in lines):
        with (new := fstab.with_suffix(".new")).open("w") as file:
            print(*lines, sep="\n", file=file, flush=True)
            os.fsync(file)
        new.replace(fstab)
    return places


def _active(root: Path) -> Iterator[str]:
    """In a chroot, the swap that is in use is another system's."""
    if (swaps := root / "proc/swaps").exists() and (root / "run/systemd/system").exists():
        for line in swaps.read_text().splitlines()[1:]:
            yield line.split()[0].replace("\\040", " ")


def _in_memory(place: Path, root: Path) -> bool:
    backing = root / "sys/block" / place.name / "backing_dev"
    return place.name.startswith("zram") and (
        not backing.exists() or backing.read_text().strip() == "none"
    )


def _overwrite(path: Path) -> None:
    """A partition keeps its header, so that a second run knows it from one that holds files."""
    if path.is_file():
        _run("shred", "--iterations=0", "--zero", path)
        path.unlink()
    elif path.is_block_device():
        with path.open("rb") as device:
            header = device.read(os.sysconf("SC_PAGE_SIZE"))
        if header.endswith(b"SWAPSPACE2"):
            _run("blkdiscard", "--force", "--zeroout", f"--offset={len(header)}", path)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True, text=True)


if __name__ == "__main__":
    try:
        end_swap(Path("/"))
        clear_files(Path("/"))
    except subprocess.CalledProcessError as error:
        sys.exit(f"install: {error.stderr.strip()}")
    except OSError as error:
        sys.exit(f"install: {error}")
