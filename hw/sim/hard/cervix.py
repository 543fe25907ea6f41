"""A woman's cervix as layers of tissue, with the harmless things that look like disease."""

from dataclasses import dataclass

import numpy as np

from colpo.hw.sim.anatomy import Grade, branching_vessels
from colpo.hw.sim.canvas import Canvas, Field, inside, paint
from colpo.hw.sim.hard.women import Course, Patch, Woman


@dataclass(frozen=True)
class Site:
    """Where the cervix lies, and its opening."""

    x: float
    y: float
    radius: float
    half_height: float
    opening: tuple[float, float]

    def around(self, angle: float, reach: float) -> tuple[float, float]:
        """A point at this share of the radius from the opening."""
        x, y = self.opening
        reach *= self.radius
        return float(x + reach * np.cos(angle)), float(y + 0.85 * reach * np.sin(angle))


@dataclass(frozen=True, eq=False)
class Cervix:
    site: Site
    colour: Field
    shade: Field
    wet: Field  # how near each point is to mirroring the light
    vessels: Field
    green_vessels: Field  # those, and any that only green light shows
    patch: Field  # where the woman's most striking patch lies
    whitenings: tuple[tuple[Field, Course], ...]  # each in full, and its course in time
    glycogen: Field
    ragged: Field  # noise for margins, which is dear to make again


def grow(canvas: Canvas, woman: Woman) -> Cervix:
    between, site = canvas.between, _site(canvas, woman)
    radius, opening = site.radius, site.opening
    broad, fine, grain = canvas.noise(5), canvas.noise(32), canvas.noise(170)
    ragged = 0.11 * canvas.noise(11) + 0.045 * fine
    dome = canvas.ellipse(site.x, site.y, radius, site.half_height) + 0.022 * broad
    face = inside(dome, 0.05)

    green = between(0.47, 0.57) + 0.04 * woman.atrophy
    pink = np.array([between(0.82, 0.91), green, green + between(-0.03, 0.05)])
    pink[2] -= 0.03 * woman.atrophy
    colour = canvas.flat(pink * (0.95, 0.86, 0.85))
    paint(colour, pink, face)
    reach = radius * (woman.ectropion + between(0.2, 0.35))
    zone = inside(canvas.ellipse(*opening, reach, 0.85 * reach) + ragged, 0.5) * face
    paint(colour, pink * (0.98, 0.87, 0.87), zone)
    reach = radius * woman.ectropion
    junction = canvas.ellipse(*opening, reach, reach * between(0.65, 0.9)) + 1.3 * ragged
    columnar, villi = inside(junction, 0.14), np.tanh(1.5 * canvas.noise(between(80, 120)))
    paint(colour, (0.74, 0.2, 0.22), columnar * (between(0.65, 0.85) + 0.12 * villi))

    patch = _lobes(canvas, site, woman, woman.patch, ragged) * face * (1 - 0.7 * columnar)
    # Metaplasia rims the junction, and reaches over the columnar tissue in tongues.
    rim = inside(np.abs(junction - 1) / between(0.15, 0.4), 1.2) * (0.5 + 0.6 * broad).clip(0, 1)
    mimic = _lobes(canvas, site, woman, woman.metaplasia, ragged) * face
    mimic = np.maximum(mimic, rim) * (1 - patch)

    vessels = branching_vessels(canvas, *opening, radius) * face * (1 - patch) * (1 - columnar)
    vessels *= between(0.3, 0.9) + 0.4 * woman.atrophy
    dots = (2 * canvas.noise(between(100, 140)) - 1.6).clip(0, 1)
    mosaic = (1.1 - 4 * np.abs(canvas.noise(between(45, 70)))).clip(0, 1)
    pattern = (mosaic if canvas.rng.random() < 0.5 else dots) * (0.7 + 3 * ragged).clip(0, 1)
    vessels += woman.patch.coarseness * pattern * patch
    if canvas.rng.random() < 0.12 + 0.6 * woman.atrophy:  # petechiae, which mimic punctation
        vessels += between(0.3, 0.7) * dots * face * (0.1 - 0.5 * broad).clip(0, 1)

    gape = (between(0.13, 0.3), between(0.03, 0.055))
    if canvas.rng.random() < 0.3 + 0.4 * woman.atrophy:
        gape = (between(0.06, 0.09), between(0.04, 0.06))
    canal = canvas.ellipse(*opening, gape[0] * radius, gape[1] * radius) + 1.8 * ragged
    hollow = inside(canal, 0.9)
    paint(colour, (0.25, 0.04, 0.06), hollow)

    folds = np.sin(dome * between(12, 22) + 1.5 * broad + 7 * ragged) * (1 - 0.7 * woman.atrophy)
    fornix = np.exp(-np.square((dome - 1.05) / 0.12)) * (between(0.3, 0.55) + 0.12 * broad)
    shade = face * (1 - 0.3 * np.square(np.square(np.minimum(dome, 1))))
    shade += (1 - face) * (0.7 + 0.07 * folds) * (1 - fornix)
    shade *= (1 - 0.3 * inside(canal / 2.8, 1.6)) * (1 + 0.03 * columnar * villi)
    wet = 0.9 * np.exp(-np.square((dome - between(0.35, 0.7)) / 0.3)) + 0.5 * (1 - face) * folds
    wet += 0.7 * canvas.noise(70, stretch=1.5) + 4.5 * ragged + (0.2 + 0.25 * columnar) * grain
    if woman.grade is Grade.CANCER:  # heaped up and raw
        shade *= 1 + 0.07 * fine * patch
        vessels += (2 * fine - 1.8).clip(0, 1) * patch

    fine_too = vessels + woman.capillaries * np.maximum(dots, mosaic) * patch
    bare = 1 - hollow
    patch *= bare
    uneven = 1 + 0.08 * fine
    paling = between(0.1, 0.5) * columnar * bare * (1 + between(0.3, 0.6) * villi)
    starved = np.maximum(patch * min(0.4 + woman.patch.density, 1), between(0.2, 0.8) * mimic)
    return Cervix(
        site=site,
        colour=colour,
        shade=shade,
        wet=wet,
        vessels=vessels.clip(0, 1) * bare,
        green_vessels=fine_too.clip(0, 1) * bare,
        patch=patch,
        whitenings=(
            (woman.patch.density * patch * uneven, woman.patch.course),
            (woman.metaplasia.density * mimic * bare * uneven, woman.metaplasia.course),
            (
                (paling + 0.04 * face * bare) * (1 - patch),
                Course(between(15, 40), between(90, 220)),
            ),
        ),
        glycogen=(1 - columnar) * (1 - starved) * bare * (1 - 0.55 * woman.atrophy * uneven),
        ragged=ragged,
    )


def _site(canvas: Canvas, woman: Woman) -> Site:
    between = canvas.between
    x, y = between(-0.14, 0.14), between(-0.05, 0.05)
    radius = between(0.33, 0.45) * (1 - 0.12 * woman.atrophy)
    opening = x + between(-0.15, 0.15) * radius, y + between(-0.12, 0.18) * radius
    return Site(x, y, radius, radius * between(0.85, 1.0), opening)


def _lobes(canvas: Canvas, site: Site, woman: Woman, patch: Patch, ragged: Field) -> Field:
    """They abut the junction, wherever that lies."""
    angle, lobes = canvas.between(0, 2 * np.pi), []
    for turn in (0, canvas.between(0.3, 1.0), -canvas.between(0.2, 0.9)):
        size = patch.size * canvas.between(0.6, 1.0)
        place = site.around(angle + turn, 0.85 * woman.ectropion + size * canvas.between(0.4, 0.8))
        lobes.append(canvas.ellipse(*place, size * site.radius, 0.85 * size * site.radius))
    return inside(np.minimum.reduce(lobes) + (1.3 + patch.softness) * ragged, patch.softness)
