"""Running `colpo-export`, on recipes small enough for a test."""

import csv

import msgspec

from colpo.export.cli import main
from colpo.export.manifest import FILES, write_manifest
from colpo.export.recipe import merge

TINY = {
    "width": 8,
    "weights": "",
    "preprocessing": {"detector_size": 64, "crop_size": 64, "outline_size": 64},
    "detector": {"epochs": 0},
    "classifier": {"epochs": 2, "learning_rate": 0.003},
    "inspector": {"epochs": 0},
}


def workbench(*arguments, status=0):
    assert main([str(argument) for argument in arguments]) == status


def tiny(folder, **changes):
    """The options that make any recipe tiny."""
    (path := folder / "tiny.toml").write_bytes(msgspec.toml.encode(merge(TINY, changes)))
    return "--changes", path


def rows_of(manifest, leave_out=()):
    with manifest.open(encoding="utf-8-sig") as file:
        return [
            {
                k: manifest.parent / v if v and k in FILES else v
                for k, v in row.items()
                if k not in leave_out
            }
            for row in csv.DictReader(file)
        ]


def manifest_of(folder, rows, name="manifest.csv"):
    write_manifest(folder / name, rows)
    return folder / name


def pairs_only(folder, manifest):
    return manifest_of(folder, rows_of(manifest, ("before", "iodine", "mask")))
