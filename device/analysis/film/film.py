"""A finished film, and what can be read from it."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from colpo.device.analysis.pictures import decode_picture
from colpo.device.analysis.whitening import WHITENED, Point, hours_around
from colpo.device.language import N_
from colpo.kernels.arrays import Floats, Mask, Picture

CELLS = 64  # along each side of the film's square
STEP = 0.004  # of a rise, as it is kept
PREFIX = "film_"  # of its features' names


class Reason(Enum):
    """Why a figure is missing, or rests on less than the whole film. Records keep the name."""

    NOT_TRACKED = N_("The cervix could not be followed. Whitening over time is not measured.")
    NO_BASELINE = N_("The film began after the acid acted. Whitening over time is not measured.")
    TOO_SHORT = N_("The film is too short. Whitening over time is not measured.")
    TOO_LITTLE_SEEN = N_("Too little of the cervix was seen. Whitening over time is not measured.")
    VIEW_LOST = N_("The view was lost for part of the film.")
    PART_UNSEEN = N_("Part of the cervix was hidden or in glare, and is left out.")
    ALL_PALED = N_("The whole view grew paler, so whitening may be understated.")
    PEAK_UNSEEN = N_("The peak of the whitening was not seen.")


class Map(Enum):
    STRENGTH = N_("How strong")
    SPEED = N_("How fast")
    PERSISTENCE = N_("How lasting")


@dataclass(frozen=True, eq=False)
class Film:
    """Maps cover the film's square, and are NaN where nothing is known."""

    seconds: Floats  # since the acid; the first is the baseline's
    rises: Floats  # a map for each of `seconds`: the rise in (G + B) / 2R since the baseline
    stills: tuple[bytes, ...]  # a JPEG of the steadied square for each of `seconds`
    region: Mask  # the cervix, where it was measured
    opening: Point
    tracked_share: float  # of the frames
    peak_s: float | None  # of the whitened tissue, taken together
    reasons: tuple[Reason, ...]

    @property
    def measured(self) -> bool:
        return bool(self.region.any())

    @cached_property
    def strength(self) -> Floats:
        """The highest rise."""
        return self._within(np.fmax.reduce(self.rises, axis=0, initial=0), self.region)

    @cached_property
    def whitened(self) -> Mask:
        return self.strength > WHITENED

    @cached_property
    def speed(self) -> Floats:
        """Of whitened tissue: its rise per second, from the acid until half of its strength."""
        speed = np.full(self.region.shape, np.nan, np.float32)
        if self.whitened.any():
            curves, half = self.rises[:, self.whitened], self.strength[self.whitened] / 2
            after = (curves >= half).argmax(0).clip(1)
            low, high = (curves[index, np.arange(len(half))] for index in (after - 1, after))
            began, ended = self.seconds[after - 1].clip(0), self.seconds[after]
            reached = began + (ended - began) * (half - low) / (high - low).clip(STEP)
            speed[self.whitened] = half / reached.clip(1)
        return speed

    @cached_property
    def persistence(self) -> Floats:
        """Of whitened tissue: the share of its strength that is left when the film ends."""
        last = self.rises[-1] if self.measured else self.strength
        return self._within((last / self.strength.clip(STEP)).clip(0, 1), self.whitened)

    @property
    def whitened_share(self) -> float | None:
        return float(self.whitened[self.region].mean()) if self.measured else None

    @property
    def whitened_hours(self) -> list[int]:
        """Those of which over a tenth whitened."""
        return [hour for hour, share in enumerate(self.by_hour() or (), 1) if share > 0.1]

    @property
    def peak_index(self) -> int:
        """Of the moment nearest to the peak, or else of the last."""
        return int(np.abs(self.seconds - (self.peak_s or self.seconds[-1])).argmin())

    def map(self, which: Map) -> Floats:
        maps = {Map.STRENGTH: self.strength, Map.SPEED: self.speed}
        return maps.get(which, self.persistence)

    def by_hour(self, opening: Point | None = None) -> tuple[float, ...] | None:
        """The whitened share of each hour, 1 to 12."""
        if not self.measured:
            return None
        hours = hours_around(opening or self.opening, len(self.region))
        white, areas = (
            np.bincount(hours[part], minlength=13)[1:] for part in (self.whitened, self.region)
        )
        return tuple((white / areas.clip(1)).tolist())

    def curve(self, x: float, y: float) -> tuple[Floats, Floats]:
        """Seconds and rises at these shares of the square. Both are empty outside the region."""
        if not (0 <= x < 1 and 0 <= y < 1):
            return self.seconds[:0], self.seconds[:0]
        rises = self.rises[:, int(y * len(self.region)), int(x * len(self.region))]
        return self.seconds[~np.isnan(rises)], rises[~np.isnan(rises)]

    def mean_curve(self, part: Mask) -> tuple[Floats, Floats]:
        """Likewise, averaged over a part of the region."""
        if not (part := part & self.region).any():
            return self.seconds[:0], self.seconds[:0]
        return self.seconds, self.rises[:, part].mean(1)

    def still(self, index: int) -> Picture:
        """The square at `seconds[index]`."""
        return decode_picture(self.stills[index], "the film")

    @property
    def features(self) -> dict[str, float]:
        """Empty if nothing was measured. Where nothing whitened, what describes it is 0."""
        if not self.measured:
            return {}

        def typical(values: Floats) -> float:
            return float(np.median(values[self.whitened])) if self.whitened.any() else 0.0

        seconds, rises = self.mean_curve(self.region)
        features = {
            "whitened_share": self.whitened_share or 0.0,
            "whitened_hours": float(len(self.whitened_hours)),
            "strength": typical(self.strength),
            "strength_p98": float(np.quantile(self.strength[self.region], 0.98)),
            "speed": typical(self.speed),
            "persistence": typical(self.persistence),
            "mean_rise": float(np.trapezoid(rises, seconds.clip(0)) / seconds[-1]),
        }
        if Reason.PEAK_UNSEEN not in self.reasons:
            features["peak_s"] = self.peak_s or 0.0
        return {f"{PREFIX}{name}": value for name, value in features.items()}

    @staticmethod
    def _within(values: Floats, part: Mask) -> Floats:
        return np.where(part, values, np.nan).astype(np.float32)
