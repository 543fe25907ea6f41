"""The outline's own opinion of the visits with no mask, once it has learnt from the others.

It errs otherwise than the teacher does, so it goes on to learn from the mean of their guesses.
"""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
import torch
from tqdm import tqdm

from colpo.device.analysis.measuring import Instruments
from colpo.export.examples import Guess, Outlines
from colpo.export.job import Job
from colpo.export.manifest import Visit
from colpo.export.networks.unet import UNet
from colpo.kernels.arrays import Picture

_FLIPS = ((), (0,), (1,), (0, 1))


def revised(
    job: Job, tools: Instruments, pupil: UNet, guesses: Mapping[Visit, Guess]
) -> dict[Visit, Guess]:
    """The pupil may move an outline, but whether there is one is for the teacher to say."""
    pictures, agreed = Outlines(job.scratch, list(guesses), tools, guesses), dict(guesses)
    for place, (visit, guess) in enumerate(tqdm(guesses.items(), "revising", mininterval=1)):
        own = cv2.resize(_drawn(pupil, pictures[place][0]), guess.lesion.shape)
        mean = replace(guess, lesion=np.asarray(cv2.addWeighted(guess.lesion, 0.5, own, 0.5, 0)))
        if mean.outlines == guess.outlines:
            agreed[visit] = mean
    return agreed


@torch.no_grad()
def _drawn(pupil: UNet, picture: Picture) -> Picture:
    maps = pupil(torch.from_numpy(np.stack([np.flip(picture, axes) for axes in _FLIPS])))
    mean = np.mean(
        [np.flip(each, axes) for each, axes in zip(maps.numpy(), _FLIPS, strict=True)], 0
    )
    return np.asarray(np.rint(255 * mean), np.uint8)
