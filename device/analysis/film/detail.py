"""The tissue's fine pattern, which outlasts whitening and a change of light."""

from dataclasses import dataclass

import cv2
import numpy as np

from colpo.kernels import glare_mask
from colpo.kernels.arrays import Floats, Picture

_DARK = 28  # of red; an endoscope's border, and what lies outside the frame
_NOISE = 0.5  # in grey levels; a pattern fainter than this is not brought up


@dataclass(frozen=True, eq=False)
class Detail:
    pattern: Floats  # local contrast, of about unit spread; 0 where it is not seen
    seen: Floats  # 1, or 0 on glare and in the dark

    @classmethod
    def of(cls, rgb: Picture) -> "Detail":
        hidden = glare_mask(rgb) | (rgb[..., 0] < _DARK)
        seen = (cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)) == 0).astype("f")
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) * seen
        fine = cv2.GaussianBlur(grey, (3, 3), 0) / (cv2.GaussianBlur(seen, (3, 3), 0) + 1e-6)
        cover = cv2.blur(seen, (7, 7)) + 1e-6
        pattern = (fine - cv2.blur(grey, (7, 7)) / cover) * seen
        spread = np.sqrt(cv2.blur(pattern * pattern, (7, 7)) / cover + _NOISE**2)
        return cls(np.asarray(pattern / spread, np.float32), seen)

    @property
    def levels(self) -> Picture:
        return np.asarray(cv2.convertScaleAbs(self.pattern, alpha=40, beta=128))

    def likeness(self, other: "Detail", side: int) -> Floats:
        """The correlation within each of side × side blocks; 0 where there is little pattern."""
        mine, theirs = self.pattern * other.seen, other.pattern * self.seen
        both, first, second = (
            cv2.resize(product, (side, side), interpolation=cv2.INTER_AREA)
            for product in (mine * theirs, mine * mine, theirs * theirs)
        )
        return np.asarray(both / np.sqrt(first * second + 0.003), np.float32)


def sharpness(rgb: Picture) -> float:
    """The typical fine contrast of what is lit, whatever the exposure."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4))
    lit = rgb[..., 0] >= _DARK
    return float(np.median(np.abs(fine - coarse)[lit] / coarse[lit])) if lit.any() else 0.0
