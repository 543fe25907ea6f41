"""A small picture with a cervix and a lesion in known places."""

import json

import numpy as np
from PIL import Image

from support.workbench import workbench

BOX = (24, 18, 216, 162)
LESION = np.zeros((180, 240), bool)
LESION[54:108, 48:108] = True
SHARE = 0.075
TISSUE = (np.random.default_rng(0).normal(0, 6, (180, 240, 1)) + np.array([190, 110, 115])).astype(
    np.uint8
)


def save(path, upright, orientation=1, **options):
    """Stored as a phone would, with the EXIF orientation that turns it upright again."""
    exif, turns = Image.Exif(), {1: 0, 3: 2, 6: 1, 8: 3}[orientation]
    exif[0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rot90(upright, turns)).save(path, exif=exif, **options)
    return path


def summary(capsys, manifest, *options, status=0):
    capsys.readouterr()
    workbench("check", manifest, "--json", *options, status=status)
    return json.loads(capsys.readouterr().out)
