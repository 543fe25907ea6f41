"""The outline's own opinion of the visits with no mask, once it has learnt from the others.

It errs otherwise than the teacher does, so it goes on to learn from the mean of their guesses.
"""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
from tqdm import tqdm

from colpo.device.analysis.measuring import Instruments
from colpo.device.analysis.models import Outliner
from colpo.export.examples import Guess, Outlines
from colpo.export.job import Job
from colpo.export.manifest import Visit


def revised(
    job: Job, tools: Instruments, pupil: Outliner, guesses: Mapping[Visit, Guess]
) -> dict[Visit, Guess]:
    """The pupil may move an outline, but whether there is one is for the teacher to say."""
    pictures, agreed = Outlines(job.scratch, list(guesses), tools, guesses), dict(guesses)
    for place, (visit, guess) in enumerate(tqdm(guesses.items(), "revising", mininterval=1)):
        (views,) = pupil.run_flipped({"picture": pictures[place][0]})
        own = cv2.resize(np.rint(255 * views.mean(0)).astype(np.uint8), guess.lesion.shape)
        mean = replace(guess, lesion=np.asarray(cv2.addWeighted(guess.lesion, 0.5, own, 0.5, 0)))
        if mean.outlines == guess.outlines:
            agreed[visit] = mean
    return agreed
