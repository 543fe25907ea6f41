"""A data set of phantoms, in the form that a programme's own pictures take."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm import trange

from colpo.device.analysis.film import Film, Filming, encode
from colpo.device.analysis.pictures import encode_jpeg, write_picture
from colpo.device.errors import BadInput
from colpo.export.manifest import write_manifest
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.hard.cameras import Setting
from colpo.hw.sim.hard.phantom import HardPhantom
from colpo.hw.sim.hard.women import Woman, draw_woman
from colpo.hw.sim.optics import Picture, Pose, photograph
from colpo.hw.sim.phantom import CAMERA, Phantom

_VIEWS = {
    "white": (Light.WHITE, Reagent.ACID),
    "green": (Light.GREEN, Reagent.ACID),
    "before": (Light.WHITE, Reagent.SALINE),
    "iodine": (Light.WHITE, Reagent.IODINE),
}
# Few frames, since each is slow to paint; more of them while the whitening is quick.
_FILMED_S = (-2, -1, *range(2, 24, 2), *range(24, 181, 6))
_BIOPSY_ODDS = 8  # for a woman whom the nurse called positive, against one whom she did not

_Taking = Callable[[Picture, float, float, np.random.Generator], Picture]


def write_phantoms(folder: Path, patients: int, seed: int = 0, *, films: bool = False) -> Path:
    """Returns the manifest. Sets with different seeds share no patient."""
    return _write(folder, patients, lambda number: _write_visit(folder, seed, number, films))


def write_hard_phantoms(
    folder: Path,
    patients: int,
    seed: int = 0,
    *,
    films: bool = False,
    biopsies: int | None = None,
    plain: int = 0,
    capillaries: bool = False,
) -> Path:
    """Likewise. With `biopsies`, only so many visits have histology and a mask. The `plain`
    phantoms come besides. `capillaries` change the green pictures alone."""
    women = hard_women(patients, seed, capillaries=capillaries)
    biopsied = choose_biopsies(women, patients if biopsies is None else biopsies, seed)

    def visit(number: int) -> dict[str, str]:
        if number >= patients:
            row = _write_visit(folder, seed, number - patients, films)
            return row | {"true_grade": row["histology"]}
        return _write_hard_visit(folder, seed, number, women[number], number in biopsied, films)

    return _write(folder, patients + plain, visit)


def _write(folder: Path, patients: int, visit: Callable[[int], dict[str, str]]) -> Path:
    manifest = folder / "manifest.csv"
    if manifest.exists() and "simulator,phantom" not in manifest.read_text(errors="replace"):
        raise BadInput(f"{manifest}: already there, and not a list of phantoms; use another folder")
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    write_manifest(manifest, [visit(number) for number in trange(patients, desc="phantoms")])
    return manifest


def _write_visit(folder: Path, seed: int, number: int, filmed: bool) -> dict[str, str]:
    phantom, rng = Phantom([seed, number]), np.random.default_rng([seed, number, 1])
    patient, seconds_since_acid = f"P{seed}-{number:05}", rng.uniform(60, 180)
    row = {
        "patient": patient,
        "histology": phantom.grade.value,
        "site": "simulator",
        "camera": CAMERA,
        "box": " ".join(map(str, phantom.box)),
        "mask": f"pictures/{patient}-mask.png",
        **_history(phantom.grade, np.random.default_rng([seed, number, 2])),
    }
    write_picture(folder / row["mask"], phantom.lesion_mask.astype(np.uint8) * np.uint8(255))
    for view, (light, reagent) in _VIEWS.items():
        pose = Pose(*_shift(view, rng), blur=rng.uniform(0.0005, 0.0012))
        row[view] = f"pictures/{patient}-{view}.jpg"
        scene = phantom.scene(light, reagent, seconds_since_acid)
        write_picture(folder / row[view], photograph(scene, pose, rng))
    if filmed:
        row["film"] = f"pictures/{patient}.film"
        film = _film(phantom, _plainly, np.random.default_rng([seed, number, 3]))
        (folder / row["film"]).write_bytes(encode(film))
    return row


def _write_hard_visit(
    folder: Path, seed: int, number: int, woman: Woman, biopsied: bool, filmed: bool
) -> dict[str, str]:
    rng, patient = np.random.default_rng([seed, number, 5]), f"H{seed}-{number:05}"
    phantom, setting = HardPhantom(woman, rng), Setting.draw(rng)
    row = {
        "patient": patient,
        "histology": woman.histology.value if biopsied else "",
        "site": woman.site,
        "camera": setting.camera,
        "box": " ".join(map(str, phantom.box)),
        "mask": f"pictures/{patient}-mask.png" if biopsied else "",
        **_history(woman.grade, rng),
        "age": str(woman.age),
        "impression": "positive" if woman.called_positive else "negative",
        "hiv": {True: "positive", False: "negative", None: ""}[woman.hiv],
        "true_grade": woman.grade.value,
        "clutter": " ".join(phantom.clutter),
    }
    if biopsied:  # outlined with the report in hand, so that the mask never betrays the truth
        lesion = phantom.patch_mask & (woman.histology is not Grade.NORMAL)
        write_picture(folder / row["mask"], lesion.astype(np.uint8) * np.uint8(255))
    seconds_since_acid = rng.uniform(60, 120)
    for view, (light, reagent) in _VIEWS.items():
        row[view] = f"pictures/{patient}-{view}.jpg"
        scene = phantom.scene(light, reagent, seconds_since_acid)
        picture = setting.take(scene, *_shift(view, rng), rng)
        (folder / row[view]).write_bytes(encode_jpeg(picture, setting.make.jpeg_quality))
    if filmed:
        row["film"] = f"pictures/{patient}.film"
        (folder / row["film"]).write_bytes(encode(_film(phantom, setting.take, rng)))
    return row


def hard_women(count: int, seed: int, *, capillaries: bool = False) -> list[Woman]:
    rngs = (np.random.default_rng([seed, each, 4]) for each in range(count))
    return [draw_woman(rng, capillaries=capillaries) for rng in rngs]


def choose_biopsies(women: Sequence[Woman], count: int, seed: int) -> set[int]:
    """Their places in `women`. Most go to those whom the nurse called positive."""
    weights = np.array([_BIOPSY_ODDS if woman.called_positive else 1 for woman in women])
    rng = np.random.default_rng([seed, 0, 6])
    return set(rng.choice(len(women), count, replace=False, p=weights / weights.sum()).tolist())


def _shift(view: str, rng: np.random.Generator) -> tuple[float, float]:
    """The box and the mask belong to the white picture; the hand moves before the others."""
    right, down = rng.normal(0, {"white": 0, "green": 0.002}.get(view, 0.012), 2)
    return right, down


def _plainly(scene: Picture, right: float, down: float, rng: np.random.Generator) -> Picture:
    return photograph(scene, Pose(right, down, blur=0.0005), rng)


def _film(phantom: Phantom | HardPhantom, take: _Taking, rng: np.random.Generator) -> Film:
    filming = Filming()
    for seconds in _FILMED_S:
        scene = phantom.scene(Light.WHITE, Reagent.ACID, max(seconds, 0))
        right, down = rng.normal(0, 0.004, 2)
        filming.add(take(scene, right, down, rng), seconds)
    return filming.finish()


def _history(grade: Grade, rng: np.random.Generator) -> dict[str, str]:
    """Invented, loosely tied to the grade, and sometimes unknown."""

    def pick(*choices: str) -> str:
        weights = np.geomspace(1, 5, len(choices)) ** (1 if grade.high else -1)
        return "" if rng.random() < 0.15 else str(rng.choice(choices, p=weights / weights.sum()))

    return {
        "age": str(rng.integers(25, 60)),
        "hpv": pick("negative", "low risk", "high risk", "16"),
        "cytology": pick("NILM", "ASC-US", "LSIL", "HSIL"),
        "impression": pick("negative", "positive"),
    }
