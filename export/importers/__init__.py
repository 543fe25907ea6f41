"""Manifests for public collections. A label keeps its source: only histology is `histology`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from colpo.export.importers import annocerv, coco, folders, iarc

Importer = Callable[[Path, Path], Iterator[dict[str, object]]]
"""Takes the collection, and a folder for any masks that it has to draw."""

IMPORTERS: dict[str, Importer] = {
    "annocerv": annocerv.rows,
    "coco": coco.rows,
    "iarc": iarc.rows,
    "intel": folders.intel,
    "malhari": folders.malhari,
    "nigeria": folders.nigeria,
}
