"""A data set of phantoms, in the form that a programme's own pictures take."""

from pathlib import Path

import numpy as np
from tqdm import trange

from colpo.device.analysis.film import Film, Filming, encode
from colpo.device.analysis.pictures import write_picture
from colpo.device.errors import BadInput
from colpo.export.manifest import write_manifest
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.optics import Pose, photograph
from colpo.hw.sim.phantom import CAMERA, Phantom

_VIEWS = {
    "white": (Light.WHITE, Reagent.ACID),
    "green": (Light.GREEN, Reagent.ACID),
    "before": (Light.WHITE, Reagent.SALINE),
    "iodine": (Light.WHITE, Reagent.IODINE),
}
# Few frames, since each is slow to paint; more of them while the whitening is quick.
_FILMED_S = (-2, -1, *range(2, 24, 2), *range(24, 181, 6))


def write_phantoms(folder: Path, patients: int, seed: int = 0, *, films: bool = False) -> Path:
    """Returns the manifest. Sets with different seeds share no patient."""
    manifest = folder / "manifest.csv"
    if manifest.exists() and "simulator,phantom" not in manifest.read_text(errors="replace"):
        raise BadInput(f"{manifest}: already there, and not a list of phantoms; use another folder")
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    rows = [_write_visit(folder, seed, each, films) for each in trange(patients, desc="phantoms")]
    write_manifest(manifest, rows)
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
        # The box and the mask belong to the white picture; the hand moves before the others.
        right, down = rng.normal(0, {"white": 0, "green": 0.002}.get(view, 0.012), 2)
        pose = Pose(right, down, blur=rng.uniform(0.0005, 0.0012))
        row[view] = f"pictures/{patient}-{view}.jpg"
        scene = phantom.scene(light, reagent, seconds_since_acid)
        write_picture(folder / row[view], photograph(scene, pose, rng))
    if filmed:
        row["film"] = f"pictures/{patient}.film"
        film = _film(phantom, np.random.default_rng([seed, number, 3]))
        (folder / row["film"]).write_bytes(encode(film))
    return row


def _film(phantom: Phantom, rng: np.random.Generator) -> Film:
    filming = Filming()
    for seconds in _FILMED_S:
        scene = phantom.scene(Light.WHITE, Reagent.ACID, max(seconds, 0))
        right, down = rng.normal(0, 0.004, 2)
        filming.add(photograph(scene, Pose(right, down, blur=0.0005), rng), seconds)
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
