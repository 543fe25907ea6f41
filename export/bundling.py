"""Writing a bundle."""

import io
import shutil
import tempfile
from pathlib import Path

import msgspec
from PIL import Image

from colpo.device.analysis import bundle
from colpo.device.errors import BadInput
from colpo.device.files.hashed_folder import HASHES, as_listing, sha256
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom

SEEN = "seen.json"


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def with_known_answers(files: dict[str, bytes]) -> dict[str, bytes]:
    """The test pictures are of a phantom, so that no patient's picture travels in a bundle."""
    phantom, files = Phantom(0, Grade.CIN3, size=(400, 320)), dict(files)
    for name, light in ((bundle.KNOWN_WHITE, Light.WHITE), (bundle.KNOWN_GREEN, Light.GREEN)):
        encoded = io.BytesIO()
        Image.fromarray(phantom.scene(light, Reagent.ACID, 90)).save(encoded, "PNG")
        files[name] = encoded.getvalue()
    answers = bundle.known_answers(bundle.open_bundle(files), files)
    return files | {bundle.ANSWERS: msgspec.json.encode(answers)}


def require_room(folder: Path) -> None:
    """A bundle may replace one that is valid for no camera, and nothing else."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        return
    present = {path.name for path in folder.iterdir()}
    ours = bundle.read_files(folder) if HASHES in present else {}
    if others := sorted(present - ours.keys()):
        raise BadInput(f"{folder}: holds {others[0]}, which is no part of a bundle")
    card = msgspec.json.decode(ours[bundle.CARD], type=bundle.Card) if bundle.CARD in ours else None
    if card and card.cameras:
        raise BadInput(
            f"{folder}: holds a bundle that is valid for {', '.join(card.cameras)}. "
            "Train into another folder, or delete this one first."
        )


def write_bundle(folder: Path, files: dict[str, bytes]) -> None:
    """Nothing in `folder` changes until the new files have loaded as the device loads them."""
    files = {name: data for name, data in sorted(files.items()) if name != HASHES}
    files[HASHES] = as_listing({name: sha256(data) for name, data in files.items()}) + b"\n"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.resolve().parent) as draft:
        for name, data in files.items():
            Path(draft, name).write_bytes(data)
        bundle.load_bundle(Path(draft))
        for path in folder.iterdir():
            if path.name not in files and path.suffix in (".onnx", ".json"):  # of the bundle before
                path.unlink()
        for name in files:
            shutil.move(Path(draft, name), folder / name)
