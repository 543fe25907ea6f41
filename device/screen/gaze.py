"""Where she is looking: which picture, at what place, and how closely."""

from dataclasses import dataclass

import numpy as np

from colpo.device.station.view import Plate, Sight
from colpo.kernels.geometry import Affine, Place

WHOLE = 0
ZOOMS = (WHOLE, 1, 2, 4, 8)  # at 1 the cervix fills the room


@dataclass
class Gaze:
    sight: Sight
    zoom: int = 1
    # From the cervix's middle, in its widths and heights: the same place at another visit too.
    centre: Place = (0, 0)
    earlier: bool = False  # her last visit
    paired: bool = False  # side by side
    ring: bool = False  # its hours are keys
    moving_os: bool = False

    def onto(self, plate: Plate, width: int, height: int) -> Affine:
        """From shares of the visit's base picture to shares of a pane of this size."""
        x0, y0, x1, y1 = (0, 0, 1, 1) if self.zoom == WHOLE else plate.cervix
        rows, columns = plate.picture.shape[:2]
        scale = min(width / columns / (x1 - x0), height / rows / (y1 - y0)) * (self.zoom or 1)
        across, down = scale * columns / width, scale * rows / height
        x, y = (0.5, 0.5) if self.zoom == WHOLE else self.place(plate)
        return np.array([[across, 0, 0.5 - across * x], [0, down, 0.5 - down * y], [0, 0, 1]])

    def place(self, plate: Plate) -> Place:
        x0, y0, x1, y1 = plate.cervix
        x, y = (share + 0.5 for share in self.centre)
        return x0 + x * (x1 - x0), y0 + y * (y1 - y0)

    def look_at(self, plate: Plate, place: Place) -> None:
        x0, y0, x1, y1 = plate.cervix
        x, y = within(place)
        self.centre = (x - x0) / (x1 - x0) - 0.5, (y - y0) / (y1 - y0) - 0.5

    def step(self, by: int) -> None:
        """Coming back to 1 brings the whole cervix back."""
        self.zoom = ZOOMS[min(max(ZOOMS.index(self.zoom) + by, 0), len(ZOOMS) - 1)]
        if self.zoom <= 1:
            self.centre = (0, 0)


def within(point: Place) -> Place:
    return min(max(point[0], 0), 1), min(max(point[1], 0), 1)
