"""A touch screen that speaks HID, so that the kernel's own hid-multitouch makes its events."""

import os
import select
import struct
import threading
import time

LAST = 4095
CREATE, INPUT, GET_REPORT, GET_REPORT_REPLY = 11, 12, 9, 10  # linux/uhid.h
FINGER = (
    "050d 0922 a102"  # digitiser: a finger
    "0942 1500 2501 7501 9501 8102 9507 8103"  # whether it touches
    "0951 2507 7508 9501 8102"  # its number
    "0501 26ff0f 7510 0930 8102 0931 8102 c0"  # x and y
)
DESCRIPTOR = bytes.fromhex(
    f"050d 0904 a101 8501 {FINGER} {FINGER}"
    "050d 0954 2502 7508 9501 8102"  # how many fingers this report holds
    "8502 0955 b102 c0"  # how many it can feel
)


class TouchScreen:
    def __init__(self):
        self._fd, self._plugged = os.open("/dev/uhid", os.O_RDWR), True
        identity = (b"Test touch screen", b"", b"", len(DESCRIPTOR), 3, 0x1209, 1, 1, 0)
        os.write(self._fd, struct.pack("<I128s64s64s2H4I", CREATE, *identity) + DESCRIPTOR)
        self._thread = threading.Thread(target=self._answer, daemon=True)
        self._thread.start()

    def tap(self, place, stray=None):
        """A `stray` finger lands after the first, and lifts after it too."""
        for first, second in ((1, None), (1, 1), (0, 1), (None, 0)):
            fingers = [
                struct.pack("<2B2H", down, number, *(round(share * LAST) for share in at))
                for number, (down, at) in enumerate(((first, place), (second, stray)))
                if down is not None and at
            ]
            if fingers:
                report = b"\1" + b"".join(fingers).ljust(12, b"\0") + bytes([len(fingers)])
                os.write(self._fd, struct.pack("<IH", INPUT, len(report)) + report)
                time.sleep(0.03)

    def unplug(self):
        self._plugged = False
        self._thread.join()
        os.close(self._fd)

    def _answer(self):
        while self._plugged:
            if select.select([self._fd], [], [], 0.5)[0]:
                kind, request = struct.unpack_from("<2I", os.read(self._fd, 4380))
                if kind == GET_REPORT:
                    os.write(
                        self._fd, struct.pack("<2I2H2B", GET_REPORT_REPLY, request, 0, 2, 2, 2)
                    )
