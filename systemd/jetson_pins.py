"""Have a Jetson Orin Nano boot with jetson-pins.dts: `jetson_pins.py [ROOT]`.

The default entry of extlinux.conf is copied, and the copy gets the overlay. The original stays in
the boot menu. Nothing is written unless the overlay applies to the board's own device tree.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("jetson-pins.dts")
MENU, OVERLAY, LABEL = "boot/extlinux/extlinux.conf", "/boot/colpo-pins.dtbo", "colpo"
MOST_ENTRIES = 10  # NVIDIA's L4TLauncher reads no more


class Refusal(Exception):
    """The message says why the board is better left alone."""


def install(root: Path) -> str:
    board = (root / "proc/device-tree/compatible").read_text().strip("\0").split("\0")
    if "+p3767-" not in board[0]:
        raise Refusal(f"they are those of an Orin Nano or NX, and this is {board[0]}")
    if (root / f"{MENU}.sig").exists():
        raise Refusal("extlinux.conf is signed, and secure boot would refuse a changed one")
    before = (root / MENU).read_text()
    head, *entries = re.split(r"(?m)^(?=[ \t]*LABEL\b)", before)
    if not entries:
        raise Refusal("extlinux.conf has no entry")
    default = next((e for e in entries if _value(e, "LABEL") == _value(before, "DEFAULT")), None)
    default = default or entries[0]
    others = [entry for entry in entries if _value(entry, "LABEL") != LABEL]
    if len(others) >= MOST_ENTRIES:
        raise Refusal("extlinux.conf has no room for another entry")
    # Without an FDT line the launcher ignores OVERLAYS, so those must not come alive now.
    tree = _value(default, "FDT")
    overlays = [o for o in _value(default, "OVERLAYS").split(",") if tree and o and o != OVERLAY]
    tree = tree or _own_tree(root, board)
    compiled = _compile(*(root / path.lstrip("/") for path in (tree, *overlays)))

    lines = {key: _value(default, key) for key in ("LINUX", "INITRD", "APPEND")}
    lines |= {"FDT": tree, "OVERLAYS": ",".join([*overlays, OVERLAY])}
    kept = re.sub(r"(?m)^[ \t]*DEFAULT\b.*\n?", "", head + "".join(others)).rstrip()
    after = f"DEFAULT {LABEL}\n{kept}\n\nLABEL {LABEL}\n      MENU LABEL with colpo's pins\n"
    after += "".join(f"      {key} {value}\n" for key, value in lines.items() if value)

    if not (backup := root / f"{MENU}.before-colpo").exists():
        _write(backup, before.encode())
    # In this order, a power cut never leaves an entry whose overlay is missing.
    if not _write(root / OVERLAY.lstrip("/"), compiled) | _write(root / MENU, after.encode()):
        return "The header's pins are already set up."
    return (
        f"Wrote {OVERLAY}, and made '{LABEL}' the default entry of /{MENU}, on {tree}. The "
        "other entries are unchanged. Reboot for the lights and buzzer to work."
    )


def _value(text: str, key: str) -> str:
    """As the launcher reads it: the last one counts, and # begins a comment."""
    return str(["", *re.findall(rf"(?m)^[ \t]*{key}\b([^#\n]*)", text)][-1].strip())


def _own_tree(root: Path, board: list[str]) -> str:
    """The file of the device tree that the board is running."""
    trees = sorted((root / "boot/dtb").glob("*.dtb"))
    trees = [tree for tree in trees if _run("fdtget", tree, "/", "compatible").split() == board]
    if len(trees) != 1:
        raise Refusal(
            f"{len(trees)} files in /boot/dtb are for {board[0]}. Name the right one in an FDT "
            "line of extlinux.conf"
        )
    return f"/{trees[0].relative_to(root)}"


def _compile(tree: Path, *overlays: Path) -> bytes:
    """The launcher gives up on an entry whose overlay fails, so try them all here."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, merged = Path(scratch, "pins.dtbo"), Path(scratch, "merged.dtb")
        _run("dtc", "-@", "-I", "dts", "-O", "dtb", "-o", ours, SOURCE)
        _run("fdtoverlay", "-i", tree, "-o", merged, *overlays, ours)
        return ours.read_bytes()


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refusal(f"{command[0]} failed ({' '.join(done.stderr.split())})")
    return done.stdout


def _write(path: Path, content: bytes) -> bool:
    """Whole or not at all. False if the file is so already."""
    if path.exists() and path.read_bytes() == content:
        return False
    (draft := path.with_name(f"{path.name}.new")).write_bytes(content)
    os.sync()  # the launcher reads the disk as it lies, and replays no journal
    draft.replace(path)
    os.sync()
    return True


if __name__ == "__main__":
    try:
        print(install(Path(*sys.argv[1:] or ["/"])))
    except (Refusal, OSError, UnicodeError) as error:
        sys.exit(f"install: the header's pins were not set up: {error}.")
