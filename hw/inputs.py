"""Touch screens, barcode readers and keyboards, through evdev, whenever they are plugged in.

The Qt on PyPI is built without udev, and so looks for these only once.
"""

import fcntl
import os
import select
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

NODES = Path("/dev/input")
_LOOK_EVERY_S = 0.5

# linux/input.h and linux/input-event-codes.h
_EVENT = struct.Struct("llHHi")
_SYN, _KEY, _ABS = 0, 1, 3
_REPORT, _DROPPED = 0, 3
_X, _Y, _SLOT, _SLOT_X, _SLOT_Y, _TRACKING_ID = 0, 1, 0x2F, 0x35, 0x36, 0x39
_BUTTON_TOUCH, _TOOL_FINGER, _DIRECT = 0x14A, 0x145, 1
_GET_NAME, _GET_PROPERTIES, _GET_SLOTS, _GET_BITS, _GET_AXIS = 0x06, 0x09, 0x0A, 0x20, 0x40
_GRAB = 0x40044590
_SHIFTS, _CAPS_LOCK = {42, 54}, 58
_NAMED = {14: "backspace", 15: "tab", 28: "enter", 96: "enter"}
_NAMED |= {103: "up", 105: "left", 106: "right", 108: "down"}
_ROWS = {  # the American layout, which readers are sold with: the first code of each row
    2: ("1234567890-=", "!@#$%^&*()_+"),
    16: ("qwertyuiop[]", "QWERTYUIOP{}"),
    30: ("asdfghjkl;'`", 'ASDFGHJKL:"~'),
    43: ("\\zxcvbnm,./", "|ZXCVBNM<>?"),
    55: ("*", "*"),
    57: (" ", " "),
    71: ("789-456+1230.", "789-456+1230."),
    98: ("/", "/"),
}
_CHARACTERS = {
    code: pair
    for first, rows in _ROWS.items()
    for code, pair in enumerate(zip(*rows, strict=True), first)
}
_SIGNS_OF_A_KEYBOARD = {2, 57, 79}  # 1, space, and a number pad's 1


@dataclass(frozen=True)
class Touch:
    """From 0 to 1 across the panel as it was made. No place means that the touch is void."""

    place: tuple[float, float] | None
    down: bool


class Typing:
    """Turns a keyboard's events into characters, and into the names of its other keys."""

    def __init__(self) -> None:
        self._shifts: set[int] = set()
        self._capitals = self._torn = False

    def feed(self, kind: int, code: int, value: int) -> Iterator[str]:
        if (kind, code) == (_SYN, _DROPPED):
            self._shifts, self._torn = set(), True
        elif kind == _KEY and code in _SHIFTS:
            self._shifts = self._shifts | {code} if value else self._shifts - {code}
        elif kind != _KEY or value != 1:  # a release, or a key held down
            return
        elif code == _CAPS_LOCK:
            self._capitals = not self._capitals
        elif code in _CHARACTERS:
            character = _CHARACTERS[code][bool(self._shifts)]
            yield character.swapcase() if self._capitals else character
        elif self._torn and _NAMED.get(code) == "enter":
            self._torn = False  # a number that has lost a digit must not enter itself
        elif code in _NAMED:
            yield _NAMED[code]


class Touching:
    """Follows one finger until it lifts. Others that land meanwhile are ignored."""

    def __init__(
        self, limits: list[tuple[int, int]], places: list[list[int]], slot: int | None
    ) -> None:
        """`places` and `slot` are as they stand, since the kernel reports only changes.

        A screen that feels just one finger has no slot.
        """
        self._limits, self._places, self._slot = limits, places, slot or 0
        self._axes = (_X, _Y) if slot is None else (_SLOT_X, _SLOT_Y)
        self._contact = (_KEY, _BUTTON_TOUCH) if slot is None else (_ABS, _TRACKING_ID)
        self._finger: int | None = None
        self._lifted = False

    def feed(self, kind: int, code: int, value: int) -> Iterator[Touch]:
        if (kind, code) == (_ABS, _SLOT):
            self._slot = value
        elif kind == _ABS and code in self._axes:
            self._places[self._slot][self._axes.index(code)] = value
        elif (kind, code) == self._contact:
            down = value > 0 if kind == _KEY else value >= 0
            if self._finger is None and down:
                self._finger, self._lifted = self._slot, False
            elif self._finger == self._slot and not down:
                self._lifted = True
        elif (kind, code) == (_SYN, _DROPPED):
            self._finger = None
            yield Touch(None, down=False)
        elif (kind, code) == (_SYN, _REPORT) and self._finger is not None:
            spans = zip(self._places[self._finger], self._limits, strict=True)
            x, y = ((at - low) / max(high - low, 1) for at, (low, high) in spans)
            yield Touch((x, y), not self._lifted)
            self._finger = None if self._lifted else self._finger


class InputDevice:
    """Raises OSError if it cannot be read."""

    def __init__(self, node: Path) -> None:
        self._file = node.open("rb", buffering=0)
        try:
            self.name = self._ask(_GET_NAME, bytes(128)).split(b"\0")[0].decode(errors="replace")
            keys = self._bits(_GET_BITS + _KEY)
            self.typing = Typing() if keys & _SIGNS_OF_A_KEYBOARD else None
            self.touching = self._touching(keys)
        except OSError:
            self.close()
            raise

    def fileno(self) -> int:
        return self._file.fileno()

    def grab(self) -> None:
        """Or a barcode would reach the console too."""
        fcntl.ioctl(self._file, _GRAB, 1)

    def read(self) -> Iterator[Touch | str]:
        for event in _EVENT.iter_unpack(os.read(self.fileno(), 256 * _EVENT.size)):
            for decoder in (self.typing, self.touching):
                yield from decoder.feed(*event[2:]) if decoder else ()

    def close(self) -> None:
        self._file.close()

    def _touching(self, keys: set[int]) -> Touching | None:
        axes = self._bits(_GET_BITS + _ABS)
        if _TOOL_FINGER in keys and _DIRECT not in self._bits(_GET_PROPERTIES):
            return None  # a keyboard's touchpad
        if axes >= {_SLOT, _SLOT_X, _SLOT_Y}:
            slot, _first, last = self._axis(_SLOT)
            layout = struct.Struct(f"{last + 2}i")
            xs, ys = (
                layout.unpack(self._ask(_GET_SLOTS, layout.pack(axis, *[0] * (last + 1))))[1:]
                for axis in (_SLOT_X, _SLOT_Y)
            )
            limits = [self._axis(_SLOT_X)[1:], self._axis(_SLOT_Y)[1:]]
            return Touching(limits, [[x, y] for x, y in zip(xs, ys, strict=True)], slot)
        if axes >= {_X, _Y} and _BUTTON_TOUCH in keys:
            x, y = self._axis(_X), self._axis(_Y)
            return Touching([x[1:], y[1:]], [[x[0], y[0]]], None)
        return None

    def _axis(self, axis: int) -> tuple[int, int, int]:
        """Its value, its least and its greatest."""
        return struct.unpack("3i12x", self._ask(_GET_AXIS + axis, bytes(24)))

    def _bits(self, question: int) -> set[int]:
        bits = int.from_bytes(self._ask(question, bytes(96)), "little")
        return {bit for bit in range(bits.bit_length()) if bits >> bit & 1}

    def _ask(self, question: int, room: bytes) -> bytes:
        return fcntl.ioctl(self._file, 2 << 30 | len(room) << 16 | ord("E") << 8 | question, room)


class Inputs:
    """Reads on a thread: the kernel holds only a few characters for a screen that is busy."""

    def __init__(self, nodes: Path = NODES) -> None:
        self._nodes, self._closing = nodes, False
        self._devices: dict[Path, InputDevice] = {}
        self._others: set[tuple[Path, int]] = set()
        self._events: deque[Touch | str] = deque()
        self._thread = threading.Thread(target=self._run, name="inputs", daemon=True)
        self._thread.start()

    def take(self) -> list[Touch | str]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def close(self) -> None:
        self._closing = True
        self._thread.join()

    def _run(self) -> None:
        looked_s = -_LOOK_EVERY_S
        while not self._closing:
            if time.monotonic() - looked_s >= _LOOK_EVERY_S:
                looked_s = time.monotonic()
                self._look()
            stirring = select.select(self._devices.values(), [], [], _LOOK_EVERY_S)[0]
            for node, device in list(self._devices.items()):
                try:
                    self._events.extend(device.read() if device in stirring else ())
                except OSError:  # it was unplugged
                    self._devices.pop(node).close()
                    self._events.extend([Touch(None, down=False)] if device.touching else [])
        for device in self._devices.values():
            device.close()

    def _look(self) -> None:
        for node in set(self._nodes.glob("event*")) - self._devices.keys():
            with suppress(OSError):  # udev has yet to give it to our group
                if (identity := (node, node.stat().st_ino)) in self._others:
                    continue
                device = InputDevice(node)
                if device.typing or device.touching:
                    self._devices[node] = device
                    device.grab()
                else:
                    self._others.add(identity)
                    device.close()
