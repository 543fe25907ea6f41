"""Turns on ext4's encryption for the filesystem that holds a folder: `encryption.py DATA`.

Run it as root. The filesystem stays mounted, and nothing on it is encrypted by this.
"""

import errno
import fcntl
import os
import subprocess
import sys
from pathlib import Path

# A Jetson's firmware reads this with EDK II's Ext4Dxe, which refuses a filesystem that encrypts.
BOOT_MENU = Path("/boot/extlinux/extlinux.conf")
IN_THE_KERNEL = Path("/sys/fs/ext4/features/encryption")
_GET_POLICY, _CHECKPOINT = 0x400C6615, 0x4004662B  # linux/fscrypt.h and linux/ext4.h


class Unable(Exception):
    pass


def enable(data: Path, boot_menu: Path = BOOT_MENU) -> None:
    kind, device = _run("findmnt", "-nvfro", "FSTYPE,SOURCE", "-d", "backward", "-T", data).split()
    if kind != "ext4":
        raise Unable(f"it is on {kind}, not ext4")
    if not IN_THE_KERNEL.exists():
        raise Unable("this kernel was built without CONFIG_FS_ENCRYPTION")
    folder = os.open(data, os.O_RDONLY)
    try:
        if not _is_on(folder):
            if boot_menu.exists() and boot_menu.stat().st_dev == data.stat().st_dev:
                raise Unable(
                    "the board starts from the same filesystem, and could then no longer read it. "
                    f"Move the folder to an ext4 partition of its own, mounted at {data}"
                )
            try:
                _run("tune2fs", "-O", "encrypt", device)
            except Unable as error:  # some kernels let nothing write to a mounted disk
                advice = "Run `tune2fs -O encrypt` on that partition in another machine"
                raise Unable(f"{error}. {advice}") from error
        # After a power cut, an older superblock in the journal would turn it off again.
        os.sync()
        fcntl.ioctl(folder, _CHECKPOINT, bytes(4))
    except OSError as error:
        if error.errno != errno.ENODEV:  # it has no journal
            raise
    finally:
        os.close(folder)


def _is_on(folder: int) -> bool:
    try:
        fcntl.ioctl(folder, _GET_POLICY, bytes(12))
    except OSError as error:
        return error.errno != errno.EOPNOTSUPP
    return True


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Unable(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


if __name__ == "__main__":
    try:
        enable(Path(sys.argv[1]))
    except (Unable, OSError) as error:
        sys.exit(f"install: {sys.argv[1]} cannot be encrypted: {error}.")
