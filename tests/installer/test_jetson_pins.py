"""The overlay, through the real device tree tools, on a made-up Orin Nano."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from colpo.hw import line_gpio
from colpo.hw.parts import Button, HardwareError, Light

pytestmark = pytest.mark.skipif(not shutil.which("fdtoverlay"), reason="no device-tree-compiler")

SYSTEMD = Path(__file__).parents[2] / "systemd"
SCRIPT = runpy.run_path(str(SYSTEMD / "jetson_pins.py"))
install, Refusal = SCRIPT["install"], SCRIPT["Refusal"]
BOARD = ["nvidia,p3768-0000+p3767-0005-super", "nvidia,p3767-0005", "nvidia,tegra234"]
TREE = "/boot/dtb/kernel_tegra234-p3768-0000+p3767-0005-nv-super.dtb"
PINMUX = "/bus@0/pinmux@2430000"
# Each line's header pin and name, from NVIDIA's Jetson.GPIO.
LINES = {
    144: (7, "PAC.06"),
    105: (29, "PQ.05"),
    106: (31, "PQ.06"),
    41: (32, "PG.06"),
    43: (33, "PH.00"),
    85: (15, "PN.01"),
    50: (12, "PH.07"),
    112: (11, "PR.04"),
}
APPEND = "${cbootargs} root=PARTUUID=5c9805f0-8c5e rw rootwait console=ttyTCU0,115200"
FLASHED = f"""TIMEOUT 30
DEFAULT primary

MENU TITLE L4T boot options

LABEL primary
      MENU LABEL primary kernel
      LINUX /boot/Image
      INITRD /boot/initrd
      APPEND {APPEND}

# LABEL backup
#    MENU LABEL backup kernel
#    LINUX /boot/Image.backup
#    FDT /boot/backup.dtb
"""
JETSON_IO = f"""
LABEL JetsonIO
\tMENU LABEL Custom Header Config: <HDR40 User Custom>
\tLINUX /boot/Image.custom
\tFDT {TREE}
\tINITRD /boot/initrd
\tAPPEND {APPEND}
\tOVERLAYS /boot/jetson-io.dtbo"""
AFTER_JETSON_IO = FLASHED.replace("DEFAULT primary", "DEFAULT JetsonIO") + JETSON_IO
UART = """/plugin/; &pinmux { pinctrl-names = "default"; pinctrl-0 = <&jetson_io_pinmux>;
    jetson_io_pinmux: exp-header-pinmux { hdr40-pin8 { nvidia,pins = "uart1_tx_pr2"; }; }; };"""


def compile_tree(path, source):
    command = ["dtc", "-q", "-@", "-o", path, "-O", "dtb"]
    subprocess.run(command, input=f"/dts-v1/; {source}", text=True, check=True)


def base_tree(board=BOARD, label="pinmux:"):
    compatible = ", ".join(f'"{name}"' for name in board)
    return f"/ {{ compatible = {compatible}; bus@0 {{ {label} pinmux@2430000 {{ }}; }}; }};"


def fdtget(*arguments):
    return subprocess.check_output(["fdtget", *arguments], text=True).split()


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)
    for folder in ("boot/dtb", "boot/extlinux", "proc/device-tree"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "proc/device-tree/compatible").write_text("\0".join([*BOARD, ""]))
    compile_tree(tmp_path / TREE[1:], base_tree())
    compile_tree(tmp_path / "boot/dtb/a.dtb", base_tree(["nvidia,p3768-0000+p3767-0005"]))
    compile_tree(tmp_path / "boot/jetson-io.dtbo", UART)
    menu(tmp_path).write_text(FLASHED)
    return tmp_path


def menu(root):
    return root / "boot/extlinux/extlinux.conf"


def read_menu(root):
    """Line by line, as NVIDIA's L4TLauncher does: the default's label, and every entry."""
    entries = [top := {}]
    for line in menu(root).read_text().splitlines():
        key, _, value = line.partition("#")[0].strip().partition(" ")
        if key == "LABEL":
            entries.append({})
        if key:
            (top if key == "DEFAULT" else entries[-1])[key] = value
    return top.get("DEFAULT"), {entry["LABEL"]: entry for entry in entries[1:]}


def boot(root):
    """The device tree that the kernel would be given."""
    default, entries = read_menu(root)
    paths = [entries[default].get("FDT", TREE), *entries[default].get("OVERLAYS", "").split(",")]
    tree, *overlays = (root / path[1:] for path in paths if path)
    if overlays:
        subprocess.run(["fdtoverlay", "-i", tree, "-o", root / "live.dtb", *overlays], check=True)
    return root / "live.dtb" if overlays else tree


def files(root):
    return {path: path.read_bytes() for path in root.glob("boot/**/*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (FLASHED, "primary"),
        (FLASHED.replace("\n", "\r\n"), "primary"),
        (FLASHED.replace("DEFAULT primary\n", "") + JETSON_IO, "primary"),
        (FLASHED + "OVERLAYS /boot/never-loaded.dtbo", "primary"),
        (AFTER_JETSON_IO, "JetsonIO"),
    ],
)
def test_the_default_entry_is_copied_once_and_the_rest_are_kept(root, text, source):
    menu(root).write_text(text)
    _, before = read_menu(root)
    assert "Reboot" in install(root)
    default, after = read_menu(root)
    ours = after.pop(default)
    assert after == before
    assert all(ours[key] == before[source][key] for key in ("LINUX", "INITRD", "APPEND"))
    assert ours["FDT"] == TREE
    tree, header = boot(root), f"{PINMUX}/exp-header-pinmux"
    assert fdtget(tree, PINMUX, "pinctrl-0") == fdtget(tree, header, "phandle")
    assert ("hdr40-pin8" in fdtget("-l", tree, header)) == (source == "JetsonIO")
    written = files(root)
    assert "already" in install(root)
    assert files(root) == written


def test_the_overlay_has_the_pins_that_the_installer_sets(root):
    install(root)
    pins = re.findall(r"/(\w+) = (\d+)/", (SYSTEMD / "install").read_text())
    assert len(pins) == 7
    for name, line in pins:
        pin, port = LINES[int(line)]
        node = f"{PINMUX}/exp-header-pinmux/hdr40-pin{pin}"
        pad, tristate = fdtget(boot(root), node, "nvidia,pins", node, "nvidia,tristate")
        assert pad.endswith(port.lower().replace(".0", ""))
        assert (tristate == "0") == (name in ("white", "green", "buzzer"))


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("boot/extlinux/extlinux.conf.sig", "", "secure boot"),
        ("boot/extlinux/extlinux.conf", "TIMEOUT 30", "no entry"),
        ("boot/extlinux/extlinux.conf", FLASHED + JETSON_IO * 9, "no room"),
        ("boot/extlinux/extlinux.conf", FLASHED + "FDT /boot/gone.dtb", "fdtoverlay failed"),
        ("proc/device-tree/compatible", "nvidia,p3737-0000+p3701-0005\0", "this is nvidia,p3737"),
        (TREE[1:], base_tree(label=""), "fdtoverlay failed"),
        (TREE[1:], base_tree(["other"]), "0 files"),
        ("boot/dtb/twin.dtb", base_tree(), "2 files"),
    ],
)
def test_in_any_doubt_nothing_is_written(root, path, content, cause):
    (compile_tree if path.endswith(".dtb") else Path.write_text)(root / path, content)
    before = files(root)
    with pytest.raises(Refusal, match=cause):
        install(root)
    assert files(root) == before


@pytest.mark.parametrize("syncs", range(6))
def test_a_cut_at_any_step_leaves_a_board_that_boots(root, monkeypatch, syncs):
    monkeypatch.setattr("os.sync", MagicMock(side_effect=[None] * syncs + [KeyboardInterrupt]))
    with pytest.raises(KeyboardInterrupt):
        install(root)
    assert fdtget(boot(root), "/", "compatible") == BOARD
    monkeypatch.setattr("os.sync", lambda: None)
    install(root)
    assert read_menu(root)[0] == "colpo"


def lay_out(tree, folder, node="/"):
    """As the kernel shows it in /proc/device-tree."""
    folder.mkdir(exist_ok=True)
    for name in fdtget("-p", tree, node):
        (folder / name).write_bytes(bytes(map(int, fdtget("-tbu", tree, node, name))))
    for name in fdtget("-l", tree, node):
        lay_out(tree, folder / name, f"{node.rstrip('/')}/{name}")


def test_a_line_that_cannot_drive_is_named_until_the_overlay_is_loaded(root, monkeypatch):
    gpiod = MagicMock()
    chip = gpiod.Chip.return_value.__enter__.return_value
    chip.get_info.return_value.label = "tegra234-gpio"
    chip.get_line_info = lambda line: type("LineInfo", (), {"name": LINES[line][1]})
    monkeypatch.setitem(sys.modules, "gpiod", gpiod)
    monkeypatch.setitem(sys.modules, "gpiod.line", gpiod.line)
    (root / "gpiochip0").touch()
    monkeypatch.setattr(line_gpio, "DEV", root)
    monkeypatch.setattr(line_gpio, "DEVICE_TREE", root / "proc/device-tree")
    lay_out(boot(root), line_gpio.DEVICE_TREE)
    with pytest.raises(HardwareError, match=r"ring: line 144 \(PAC.06\) cannot drive"):
        line_gpio.LineRing("", {Light.WHITE: 144, Light.GREEN: 105})
    line_gpio.LineButtons("", {106: Button.PRESS})

    install(root)
    lay_out(boot(root), line_gpio.DEVICE_TREE)
    line_gpio.LineRing("", {Light.WHITE: 144, Light.GREEN: 105})
    line_gpio.LineBuzzer("", 50)
    for line in (112, 106):  # not in the overlay, and an input there
        with pytest.raises(HardwareError, match=f"buzzer: line {line} "):
            line_gpio.LineBuzzer("", line)
    assert chip.request_lines.call_count == 3
