"""Clips of real mucosa that whitens, filmed by an unsteady hand, with the truth of each.

Nothing here follows the tracker's model. Light is linear and passes through the sRGB curve, the
view is a pinhole's, and the tissue bends as a smooth random field.
"""

from dataclasses import dataclass
from functools import cached_property

import av
import cv2
import numpy as np

from colpo.device.analysis.film import Filming
from colpo.device.analysis.film.mesh import places
from colpo.device.analysis.pictures import read_picture

WAYS = ("blend", "scatter", "desaturate")
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_ROOTS = (np.arange(256) / 255) ** 2
_SRGB = np.where(_ROOTS < 0.0031308, 12.92 * _ROOTS, 1.055 * _ROOTS ** (1 / 2.4) - 0.055)
_SRGB = np.rint(255 * _SRGB).astype(np.uint8)  # of the square root of light


@dataclass(frozen=True)
class Patch:
    """Lengths are in the photograph's width, from its middle."""

    x: float = 0.12
    y: float = 0.0
    radius: float = 0.13
    strength: float = 0.45
    rise_s: float = 15
    fade_s: float = 150
    way: str = "blend"

    @classmethod
    def drawn(cls, rng):
        radius = rng.uniform(0.24, 0.3) if rng.random() < 0.2 else rng.uniform(0.07, 0.2)
        reach, angle = rng.uniform(0, 0.33 - radius), rng.uniform(0, 2 * np.pi)
        place = reach * np.cos(angle), reach * np.sin(angle)
        course = rng.uniform(0.3, 0.7), rng.uniform(8, 30), rng.uniform(100, 300)
        return cls(*place, radius, *course, WAYS[rng.integers(len(WAYS))])

    def course(self, seconds):
        seconds = np.maximum(seconds, 0)
        return (1 - np.exp(-seconds / self.rise_s)) * np.exp(-((seconds / self.fade_s) ** 2))

    @cached_property
    def peak_s(self):
        return float(self.course(np.arange(6000) / 10).argmax() / 10)


class Clip:
    """`swabs` and `losses` are pairs of first and last seconds. A long swab comes to rest."""

    def __init__(
        self, photograph, seed, patch=None, *, size=(320, 240), swabs=(), losses=(), border=False
    ):
        self.patch, self.size, self.swabs, self.losses = patch, size, swabs, losses
        rng = self._rng = np.random.default_rng(seed)
        rgb = photograph if isinstance(photograph, np.ndarray) else read_picture(photograph)
        # The photograph's own highlights would stay put. Those made here move.
        shine = cv2.morphologyEx(rgb[..., 2], cv2.MORPH_TOPHAT, np.ones((11, 11), np.uint8)) > 45
        rgb = cv2.inpaint(rgb, cv2.dilate(shine.view(np.uint8), np.ones((3, 3))), 2, 1)
        self._side = len(rgb)
        self._plain = _LINEAR[rgb].astype(np.float32)
        self._cover = np.zeros(rgb.shape[:2], np.float32)
        if patch:
            y, x = (np.mgrid[: self._side, : self._side] + 0.5) / self._side - 0.5
            reach = np.hypot(x - patch.x, y - patch.y) / patch.radius
            reach += 0.1 * _field(rng, 9, rgb.shape[:2])
            self._cover = np.clip(0.5 + (1 - reach) * patch.radius / 0.02, 0, 1).astype(np.float32)
            whitened = _whitened(rgb, self._plain, patch)
            self._change = (whitened - self._plain) * self._cover[..., None]
        self._bends = np.array([[_field(rng, 5, (32, 32)) for _ in "xy"] for _ in range(3)])
        self._waves = rng.uniform(0, 2 * np.pi, (20, 3)), rng.uniform(0.6, 1.5, (20, 3))
        self._slopes = [
            0.6 * _field(rng, 70, rgb.shape[:2]) + _field(rng, 7, rgb.shape[:2]) for _ in "xy"
        ]
        self._places = rng.uniform(-0.2, 0.2, (len(swabs), 2)), rng.uniform(0, 7, len(swabs))
        width, height = size
        self._x = (np.arange(width, dtype=np.float32)[None] + 0.5 - width / 2) / min(size)
        self._y = (np.arange(height, dtype=np.float32)[:, None] + 0.5 - height / 2) / min(size)
        self._lens = 1 / (1 + 0.35 * (self._x**2 + self._y**2)) ** 2
        self._lens *= np.hypot(self._x, self._y) < (0.56 if border else 9)
        self._noise = np.rint(rng.normal(0, 2.5, (height + 32, width + 32, 3))).astype(np.int8)
        self._fibres = 1 + 0.06 * _field(rng, 90, (height, width))

    @classmethod
    def drawn(cls, photograph, seed, seconds, *, whitens, size=(320, 240)):
        """With a swab that passes, one that rests for ten seconds, and a lost view."""
        rng = np.random.default_rng([seed, 1])
        third_s = (seconds - 6) / 3
        passes, rests, lost = 4 + rng.permutation(3) * third_s + rng.uniform(0, third_s - 12, 3)
        return cls(
            photograph,
            seed,
            Patch.drawn(rng) if whitens else None,
            size=size,
            swabs=((passes, passes + 3), (rests, rests + 12)),
            losses=((lost, lost + rng.uniform(2, 8)),),
            border=rng.random() < 0.25,
        )

    def lost(self, seconds):
        return any(first <= seconds < last for first, last in self.losses)

    def tissue(self, shares, seconds):
        """The photograph's pixels that show at these shares of the frame."""
        x, y = np.moveaxis((np.asarray(shares) - 0.5) * self.size / min(self.size), -1, 0)
        return np.stack(self._seen(x, y, seconds), -1)

    def lesion(self, shares, seconds):
        at = self.tissue(shares, seconds).astype(np.float32)
        return cv2.remap(self._cover, at, None, cv2.INTER_LINEAR) > 0.5

    def frame(self, seconds):
        coarse = (cv2.resize(a, (40, 30)) for a in np.broadcast_arrays(self._x, self._y))
        x, y = (_enlarged(a, self.size) for a in self._seen(*coarse, seconds))
        if self.lost(seconds):  # the probe swings off to a wall
            x, y = 0.3 * y + 200 * self._wave(0, seconds, 2), 0.3 * x
        surface = self._plain
        if self.patch:
            share = self.patch.course(seconds) / self.patch.course(self.patch.peak_s)
            surface = cv2.scaleAdd(self._change, float(share), surface)
        light = cv2.remap(surface, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for index, span in enumerate(self.swabs):
            if span[0] <= seconds < span[1]:
                light = self._swabbed(light, index, seconds)

        # The ring moves with the probe. Auto exposure makes up for only some of its distance.
        across, down = self._wave(4, seconds, 17), self._wave(5, seconds, 19)
        lit = self._lens * np.exp(0.5 * across * self._x) * np.exp(0.5 * down * self._y)
        lit *= 0.75 * self._distance(seconds) ** -1.2 * np.exp(0.15 * self._wave(6, seconds, 9))
        facing = (self._slopes[0] - 1.5 * across - 1) ** 2 + (self._slopes[1] - 1.5 * down) ** 2
        glare = cv2.remap((1 - facing / 0.06).clip(0), x, y, cv2.INTER_LINEAR)
        balance = np.exp([0.08 * self._wave(7, seconds, 70), 0, 0.1 * self._wave(8, seconds, 60)])
        light = cv2.add(light, cv2.merge([1.5 * glare * glare] * 3))
        light = cv2.transform(light * cv2.merge([lit.astype(np.float32)] * 3), np.diag(balance))
        rgb = cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(light), alpha=255), _SRGB)

        rgb = cv2.GaussianBlur(
            rgb, (0, 0), (0.5 + 0.4 * abs(self._wave(9, seconds, 3))) * self._zoom
        )
        left, top = np.random.default_rng(round(abs(seconds) * 1000)).integers(32, size=2)
        noise = self._noise[top : top + self.size[1], left : left + self.size[0]]
        return cv2.add(rgb, noise, dtype=cv2.CV_8U)

    @property
    def _zoom(self):
        return min(self.size) / 300

    def _wave(self, index, seconds, period_s):
        """Smooth, never repeating, and mostly within ±1."""
        phases, rates = self._waves[0][index], self._waves[1][index]
        return float(np.sin(phases + 2 * np.pi * rates * seconds / period_s).sum() / 2)

    def _distance(self, seconds):
        return np.exp(0.1 * self._wave(10, seconds, 31))

    def _seen(self, x, y, seconds):
        returns = sum(last <= seconds for _, last in self.losses)  # never to the same place

        def wave(index, period_s):
            return self._wave(index, seconds + 100 * returns, period_s)

        depth = 1 + 0.12 * (self._wave(4, seconds, 17) * x + self._wave(5, seconds, 19) * y)
        reach, turn = 0.72 * self._distance(seconds + 100 * returns) / depth, 0.12 * wave(11, 27)
        u = reach * (x * np.cos(turn) - y * np.sin(turn)) + 0.04 * wave(12, 11)
        v = reach * (x * np.sin(turn) + y * np.cos(turn)) + 0.04 * wave(13, 13)
        u, v = u + 0.006 * wave(14, 0.4), v + 0.006 * wave(15, 0.4)
        amounts = [0.005 * self._wave(16 + mode, seconds, 4 + 9 * mode) for mode in range(3)]
        at = [np.atleast_2d((a + 0.5) * 31).astype(np.float32) for a in (u, v)]
        bends = (
            cv2.remap(bend, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for bend in np.tensordot(amounts, self._bends, 1).astype(np.float32)
        )
        return [
            (a + bend.reshape(a.shape) + 0.5) * self._side - 0.5
            for a, bend in zip((u, v), bends, strict=True)
        ]

    def _swabbed(self, light, index, seconds):
        (first, last), (x, y), angle = self.swabs[index], *(p[index] for p in self._places)
        away = max(first + 1 - seconds, seconds - last + 1, 0)
        along = (self._x - x) * np.cos(angle) + (self._y - y) * np.sin(angle) - 0.9 * away
        aside = (self._y - y) * np.cos(angle) - (self._x - x) * np.sin(angle)
        head = np.hypot(along / 0.2, aside / 0.14)
        stick = (along > 0) & (np.abs(aside) < 0.025)
        light = light * (1 - 0.4 * np.clip(3 * (1.4 - head), 0, 1))[..., None]  # its shadow
        light = np.where(stick[..., None], np.float32([0.6, 0.42, 0.22]), light)
        cotton = (0.8 - 0.25 * np.minimum(head, 1) ** 2) * self._fibres
        cover = np.clip(12 * (1 - head), 0, 1)[..., None]
        return (light + cover * (cotton[..., None] * (1, 0.96, 0.92) - light)).astype(np.float32)


def mottled(seed=0):
    """Stands in for a photograph, where a test needs none that is real."""
    rng, shape = np.random.default_rng(seed), (352, 352)
    blood = sum(amount * _field(rng, knots, shape) for knots, amount in ((9, 5), (30, 5), (80, 4)))
    rgb = np.float32([205, 120, 115]) - blood[..., None] * np.float32([0.5, 1, 0.9])
    return (rgb * (1 + 0.04 * _field(rng, 14, shape))[..., None]).clip(0, 255).astype(np.uint8)


def _whitened(rgb, plain, patch):
    """In linear light, at the peak."""
    smooth = cv2.GaussianBlur(plain, (0, 0), 12)[..., :1]
    if patch.way == "scatter":  # the epithelium sends back light that the blood never filtered
        return plain + 0.55 * patch.strength * smooth * np.float32([0.35, 1, 1])
    if patch.way == "blend":
        towards = np.float32([238, 232, 228])
    else:
        towards = rgb.max(2, keepdims=True).astype(np.float32)
    return _LINEAR[np.rint(rgb + patch.strength * (towards - rgb)).astype(int)].astype(np.float32)


def _field(rng, knots, shape):
    field = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _enlarged(coarse, size):
    """Linearly, and onwards past the outermost samples."""
    padded = np.pad(coarse.astype(np.float32), 1, "reflect", reflect_type="odd")
    zoom = np.array(coarse.shape[::-1]) / size
    matrix = np.column_stack([np.diag(zoom), zoom / 2 + 0.5])
    return cv2.warpAffine(padded, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def write(path, frames, codec="libx264", rotation=0):
    """A video file of (seconds, picture) pairs, at whatever times they have."""
    with av.open(str(path), "w") as file:
        stream = None
        for seconds, rgb in frames:
            if stream is None:
                options = {"crf": "23", "preset": "veryfast"} if codec == "libx264" else {}
                stream = file.add_stream(codec, 60, options, thread_count=1)
                stream.height, stream.width = rgb.shape[:2]
                stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                if codec != "libx264":
                    stream.codec_context.qmin = stream.codec_context.qmax = 4
                if rotation:
                    stream.set_display_rotation(rotation)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            frame.pts = round(60 * seconds)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


@dataclass(frozen=True)
class Score:
    film: object
    error: float  # the median of the tracked points' errors, as a share of the frame's width
    false_fixes: int  # frames that were said to be tracked, with the view lost or 3% astray
    dice: float | None
    peak_error_s: float | None


def score(clip, frames):
    """Film (seconds, picture) pairs, and hold the result against the clip's truth."""
    filming, errors, false_fixes, first, square = Filming(), [], 0, None, None
    for seconds, rgb in frames:
        if not (fix := filming.add(rgb, seconds)).tracked:
            continue
        seen = clip.tissue(fix.mesh, seconds)
        if first is None:
            first = seen
            square = clip.lesion(places(fix.mesh, 64), seconds)
        width = np.hypot(*np.diff(clip.tissue([(0, 0.5), (1, 0.5)], seconds), axis=0)[0])
        errors.append(np.hypot(*(seen - first).T) / width)
        false_fixes += clip.lost(seconds) or np.median(errors[-1]) > 0.03
    film, dice, late = filming.finish(), None, None
    if clip.patch and film.measured:
        y, x = (np.mgrid[:64, :64] + 0.5) / 64
        truth = square & (np.hypot(x - 0.5, y - 0.5) < 0.48)  # measured or not
        dice = 2 * (truth & film.whitened).sum() / max(truth.sum() + film.whitened.sum(), 1)
        late = None if film.peak_s is None else film.peak_s - clip.patch.peak_s
    return Score(film, float(np.median(errors)) if errors else np.inf, false_fixes, dice, late)
