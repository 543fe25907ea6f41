"""What goes wrong in a clinic, and can hide a lesion: each is done to a phantom's pictures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.canvas import Canvas, Field, inside
from colpo.hw.sim.optics import Picture, relight
from colpo.hw.sim.phantom import Phantom


@dataclass(frozen=True, eq=False)
class Sitting:
    """A phantom's scenes: before acid, and after it under each light."""

    phantom: Phantom
    before: Picture
    white: Picture
    green: Picture

    @classmethod
    def of(cls, phantom: Phantom, seconds_since_acid: float, strength: float = 1) -> "Sitting":
        white, green = (
            phantom.scene(light, Reagent.ACID, seconds_since_acid, strength)
            for light in (Light.WHITE, Light.GREEN)
        )
        return cls(phantom, phantom.scene(Light.WHITE, Reagent.SALINE), white, green)

    def changed(self, change: Callable[[Picture, Light], Picture], *, before: bool) -> "Sitting":
        return replace(
            self,
            before=change(self.before, Light.WHITE) if before else self.before,
            white=change(self.white, Light.WHITE),
            green=change(self.green, Light.GREEN),
        )


Mishap = Callable[[Sitting, Canvas], Sitting]


def befall(sitting: Sitting, names: Iterable[str], rng: np.random.Generator) -> Sitting:
    """In the order of MISHAPS, whatever that of `names`."""
    canvas = Canvas(rng, *sitting.phantom.size)
    for name in sorted(names, key=list(MISHAPS).index):
        sitting = MISHAPS[name](sitting, canvas)
    return sitting


def film(
    sitting: Sitting, cover: Field, colour: ArrayLike, grain: Field | None = None, *, before: bool
) -> Sitting:
    """Something of this reflectance lies on the tissue, with the opacity `cover` at each pixel."""
    pixel = np.array([[255 * np.clip(colour, 0, 1)]], np.uint8)

    def lay(rgb: Picture, light: Light) -> Picture:
        matter = relight(pixel, light) * (np.float32(1) if grain is None else grain[..., None])
        return _mixed(rgb, matter, cover)

    return sitting.changed(lay, before=before)


def _mixed(rgb: Picture, matter: Field | Picture, cover: Field) -> Picture:
    levels = rgb.astype(np.float32)
    return np.asarray((levels + (matter - levels) * cover[..., None] + 0.5).clip(0, 255), np.uint8)


def _target(sitting: Sitting, canvas: Canvas) -> tuple[float, float, float]:
    """The middle and the radius of the lesion; with none, of a place where one might be."""
    rows, columns = np.nonzero(sitting.phantom.lesion_mask)
    if not len(rows):
        column, row = sitting.phantom.opening
        return float(canvas.x[0, column]) + canvas.between(-0.1, 0.1), float(canvas.y[row, 0]), 0.12
    x, y = canvas.x[0, columns], canvas.y[rows, 0]
    reach = np.quantile(np.hypot(x - x.mean(), y - y.mean()), 0.9)
    return float(x.mean()), float(y.mean()), float(reach)


def _blob(sitting: Sitting, canvas: Canvas, softness: float, ragged: float = 0.12) -> Field:
    x, y, radius = _target(sitting, canvas)
    sides = (radius * canvas.between(0.8, 1.35) for _ in range(2))
    return inside(canvas.ellipse(x, y, *sides) + ragged * canvas.noise(9), softness)


def _patch(sitting: Sitting, canvas: Canvas) -> Field:
    """Over the lesion: a blob, or its very shape, which is the hardest to notice."""
    mask = sitting.phantom.lesion_mask
    if not mask.any() or canvas.rng.random() < 0.5:
        return _blob(sitting, canvas, canvas.between(0.02, 0.6))
    reach = 1 + 2 * round(canvas.between(0, 0.02) * canvas.height)
    grown = cv2.dilate(mask.astype(np.float32), np.ones((reach, reach), np.uint8))
    return np.asarray(cv2.GaussianBlur(grown, (0, 0), canvas.between(0.001, 0.015) * canvas.height))


def _beyond(sitting: Sitting, canvas: Canvas) -> Field:
    """Distance past a curved edge that has come in from the lesion's side, in picture heights."""
    x, y, radius = _target(sitting, canvas)
    x0, y0, x1, y1 = sitting.phantom.box
    angle = np.arctan2(y - canvas.y[(y0 + y1) // 2, 0], x - canvas.x[0, (x0 + x1) // 2])
    along = (canvas.x - x) * np.cos(angle) + (canvas.y - y) * np.sin(angle)
    across = (canvas.y - y) * np.cos(angle) - (canvas.x - x) * np.sin(angle)
    edge = along + canvas.between(0, 0.7) * radius - canvas.between(0, 0.8) * across**2
    return np.asarray(edge, np.float32)


def _often(canvas: Canvas) -> bool:
    return bool(canvas.rng.random() < 0.5)


def _no_acid(sitting: Sitting, canvas: Canvas) -> Sitting:
    return Sitting.of(sitting.phantom, 0, 0)


def _weak_acid(sitting: Sitting, canvas: Canvas) -> Sitting:
    return Sitting.of(sitting.phantom, canvas.between(60, 180), canvas.between(0.05, 0.85))


def _blood(sitting: Sitting, canvas: Canvas) -> Sitting:
    red = canvas.between(0.3, 0.8)
    colour = red, red * canvas.between(0.03, 0.22), red * canvas.between(0.05, 0.25)
    cover = _patch(sitting, canvas) * canvas.between(0.25, 1)
    return film(sitting, cover, colour, before=_often(canvas))


def _fitted(sitting: Sitting, canvas: Canvas) -> Field:
    """The lesion's very shape, so that a film adds no edge of its own."""
    mask = sitting.phantom.lesion_mask
    if not mask.any():
        return _blob(sitting, canvas, 0.05)
    softness = canvas.between(0.001, 0.005) * canvas.height
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), softness))


def _thin_blood(sitting: Sitting, canvas: Canvas) -> Sitting:
    """About enough to cancel the whitening. It scatters light, or only absorbs it."""
    cover, pale = _fitted(sitting, canvas) * canvas.between(0.2, 0.45), canvas.between(0.14, 0.26)
    if _often(canvas):
        return film(sitting, cover, (canvas.between(0.7, 0.82), pale, pale), before=_often(canvas))
    passed = np.array([0.9, 0.3, 0.3], np.float32)
    return sitting.changed(lambda rgb, _: _mixed(rgb, rgb * passed, cover), before=_often(canvas))


def _pink_film(sitting: Sitting, canvas: Canvas) -> Sitting:
    """Of the colour of the cervix itself, under each light."""
    shape = _fitted(sitting, canvas) if _often(canvas) else _patch(sitting, canvas)
    cover, (x0, y0, x1, y1) = shape * canvas.between(0.5, 0.9), sitting.phantom.box
    across, down = (x1 - x0) // 6, (y1 - y0) // 6
    face = np.s_[y0 + down : y1 - down : 4, x0 + across : x1 - across : 4]

    def lay(rgb: Picture, _: Light) -> Picture:
        return _mixed(rgb, np.median(rgb[face][~sitting.phantom.lesion_mask[face]], axis=0), cover)

    return sitting.changed(lay, before=False)


def _mucus(sitting: Sitting, canvas: Canvas) -> Sitting:
    cover = _patch(sitting, canvas) * (canvas.between(0.4, 0.9) + 0.1 * canvas.noise(30, 4))
    return film(sitting, cover.clip(0, 1), (0.8, 0.74, 0.7), before=_often(canvas))


def _discharge(sitting: Sitting, canvas: Canvas) -> Sitting:
    colour = 0.82, canvas.between(0.7, 0.82), canvas.between(0.4, 0.65)
    cover = _patch(sitting, canvas) * canvas.between(0.6, 1)
    return film(sitting, cover, colour, 1 + 0.05 * canvas.noise(50), before=_often(canvas))


def _swab(sitting: Sitting, canvas: Canvas) -> Sitting:
    cover, fibres = _blob(sitting, canvas, 0.06, 0.02), 1 + 0.05 * canvas.noise(150, 3)
    return film(sitting, cover, np.full(3, canvas.between(0.7, 0.9)), fibres, before=False)


def _glove(sitting: Sitting, canvas: Canvas) -> Sitting:
    colours = (0.25, 0.45, 0.8), (0.5, 0.35, 0.7), (0.85, 0.75, 0.58)
    cover, folds = inside(1 - _beyond(sitting, canvas), 0.006), 1 + 0.08 * canvas.noise(8, 3)
    return film(sitting, cover, colours[canvas.rng.integers(3)], folds, before=False)


def _blade(sitting: Sitting, canvas: Canvas) -> Sitting:
    cover, streaks = inside(1 - _beyond(sitting, canvas), 0.005), 1 + 0.25 * canvas.noise(40, 14)
    return film(sitting, cover, (0.38, 0.36, 0.38), streaks, before=_often(canvas))


def _wall(sitting: Sitting, canvas: Canvas) -> Sitting:
    past = _beyond(sitting, canvas) + 0.008 * canvas.noise(6)
    folds = 0.85 + 0.07 * np.sin(past * canvas.between(40, 70)) + 0.015 * canvas.noise(190)
    folds *= 1 - canvas.between(0.1, 0.6) * np.exp(-((past / 0.025) ** 2))
    x0, y0, x1, y1 = sitting.phantom.box
    pink = np.median(sitting.before[y0:y1:8, x0:x1:8], axis=(0, 1)) / 255
    return film(sitting, inside(1 - past, 0.012), pink, folds, before=_often(canvas))


def _shadow(sitting: Sitting, canvas: Canvas) -> Sitting:
    shape = _patch(sitting, canvas) if _often(canvas) else inside(1 - _beyond(sitting, canvas), 0.1)
    return film(sitting, shape * canvas.between(0.3, 0.85), (0, 0, 0), before=_often(canvas))


def _glare(sitting: Sitting, canvas: Canvas) -> Sitting:
    return film(sitting, _patch(sitting, canvas), (1, 1, 1), before=_often(canvas))


def _fog(sitting: Sitting, canvas: Canvas) -> Sitting:
    cover = _blob(sitting, canvas, 0.9) * canvas.between(0.2, 0.7)
    return film(_smear(sitting, canvas), cover, (0.75, 0.7, 0.7), before=False)


def _smear(sitting: Sitting, canvas: Canvas) -> Sitting:
    cover, reach = _blob(sitting, canvas, 0.3), round(canvas.between(0.02, 0.1) * canvas.height)

    def smudge(rgb: Picture, _: Light) -> Picture:
        return _mixed(rgb, np.asarray(cv2.blur(rgb, (reach, reach)), np.uint8), cover)

    return sitting.changed(smudge, before=_often(canvas))


def _iodine_drip(sitting: Sitting, canvas: Canvas) -> Sitting:
    x, y, radius = _target(sitting, canvas)
    run = inside(canvas.ellipse(x, y + radius, 0.35 * radius, 1.8 * radius), 0.3)
    cover = np.maximum(_blob(sitting, canvas, 0.3), run) * canvas.between(0.3, 0.9)
    return film(sitting, cover, (0.55, 0.28, 0.06), before=False)


def _froth(sitting: Sitting, canvas: Canvas) -> Sitting:
    x, y, radius = _target(sitting, canvas)
    walls = np.zeros((canvas.height, canvas.width), np.float32)
    for right, down in canvas.rng.normal(0, 0.5 * radius, (40, 2)).tolist():
        size = canvas.between(0.008, 0.03)
        bubble = canvas.ellipse(x + right, y + down, size, size)
        walls = np.maximum(walls, 0.8 * inside(bubble, 0.2) - 0.5 * inside(bubble / 0.8, 0.2))
    return film(sitting, walls, (0.8, 0.75, 0.6), before=_often(canvas))


def _gauze(sitting: Sitting, canvas: Canvas) -> Sitting:
    """Soaked, so that it is nearly the colour of the tissue."""
    threads = canvas.between(150, 350)
    weave = np.maximum(np.sin(threads * canvas.x), np.sin(threads * canvas.y)).clip(0)
    pale = canvas.between(0.3, 0.65)
    return film(sitting, _blob(sitting, canvas, 0.05) * weave, (0.8, pale, pale), before=False)


def _polyp(sitting: Sitting, canvas: Canvas) -> Sitting:
    x, y, radius = _target(sitting, canvas)
    lump = canvas.ellipse(
        x, y, radius * canvas.between(0.8, 1.2), radius * canvas.between(0.8, 1.2)
    )
    rounded = 1 - 0.3 * np.minimum(lump, 1.1) ** 4 + 0.02 * canvas.noise(190)
    pale = canvas.between(0.28, 0.45)
    return film(sitting, inside(lump, 0.05), (0.82, pale, pale), rounded, before=True)


def _missed_side(sitting: Sitting, canvas: Canvas) -> Sitting:
    """The swab wetted only the side of the cervix that is away from the lesion."""
    dry = inside(1 - _beyond(sitting, canvas) - canvas.between(0, 0.08), 0.06)

    def unwetted(rgb: Picture, light: Light) -> Picture:
        return _mixed(rgb, sitting.phantom.scene(light, Reagent.SALINE), dry)

    return sitting.changed(unwetted, before=False)


def _stray_light(sitting: Sitting, canvas: Canvas) -> Sitting:
    """A warm lamp, or the sun, shines past the ring from one side."""
    lamp = np.array([1, canvas.between(0.6, 0.9), canvas.between(0.3, 0.7)], np.float32)
    lit = canvas.between(0.1, 0.45) * inside(1 - _beyond(sitting, canvas) - 0.1, 0.5)
    added = sitting.white * lamp * lit[..., None]
    return sitting.changed(lambda rgb, _: (rgb + added).clip(0, 255).astype(np.uint8), before=False)


def _cough(sitting: Sitting, canvas: Canvas) -> Sitting:
    """She moves during the exposure, which then shows the cervix twice."""
    jump = np.rint(canvas.rng.normal(0, 0.025 * canvas.height, 2)).astype(int)
    share = np.full((canvas.height, canvas.width), canvas.between(0.3, 0.5), np.float32)
    return sitting.changed(
        lambda rgb, _: _mixed(rgb, np.roll(rgb, jump, (0, 1)), share), before=False
    )


def _messaged(sitting: Sitting, canvas: Canvas) -> Sitting:
    """Shrunk and compressed hard, as by a phone's messaging program."""
    scale, quality = canvas.between(0.4, 0.8), round(canvas.between(15, 60))

    def send(rgb: Picture, _: Light) -> Picture:
        small = cv2.resize(rgb[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        file = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
        return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR))[..., ::-1].copy()

    return sitting.changed(send, before=True)


def _cut_off(sitting: Sitting, canvas: Canvas) -> Sitting:
    """The picture ends at the lesion, and loses the side of the cervix on which that lies."""
    x, y, radius = _target(sitting, canvas)
    x0, y0, x1, y1 = sitting.phantom.box
    place = np.array([y, x]) * canvas.height + (canvas.height / 2, canvas.width / 2)
    offset = place - ((y0 + y1) / 2, (x0 + x1) / 2)
    axis = int(np.abs(offset).argmax())
    edge = round(
        place[axis] - np.sign(offset[axis]) * canvas.between(0, 1) * radius * canvas.height
    )
    kept = [slice(None), slice(None)]
    kept[axis] = slice(edge) if offset[axis] > 0 else slice(edge, None)
    return sitting.changed(lambda rgb, _: np.ascontiguousarray(rgb[tuple(kept)]), before=True)


# The acid comes first, since it paints the scenes afresh; then what lies on the cervix, then what
# lies before the lens; and last what changes the picture's size.
MISHAPS: dict[str, Mishap] = {
    "no acid": _no_acid,
    "weak acid": _weak_acid,
    "missed side": _missed_side,
    "polyp": _polyp,
    "blood": _blood,
    "thin blood": _thin_blood,
    "pink film": _pink_film,
    "mucus": _mucus,
    "discharge": _discharge,
    "iodine drip": _iodine_drip,
    "froth": _froth,
    "gauze": _gauze,
    "wall": _wall,
    "blade": _blade,
    "swab": _swab,
    "glove": _glove,
    "shadow": _shadow,
    "glare": _glare,
    "stray light": _stray_light,
    "cough": _cough,
    "smear": _smear,
    "fog": _fog,
    "cut off": _cut_off,
    "messaged": _messaged,
}
