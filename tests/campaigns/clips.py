"""The film, held against the truth of compressed clips that are made from real photographs.

Each clip has shake, tilt, bending, changing light, moving glare, two swabs and a lost view. Every
other one has a patch that whitens. Settings were chosen on `train`.

    scripts/campaign clips [CLIPS [SEED [validation|train [SECONDS [FRAMES_PER_SECOND]]]]]
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from colpo.device.analysis.film.video import Video
from support.clips import Clip, score, write
from support.shared import photographs

KINDS = ("mp4", "libx264"), ("avi", "mjpeg"), ("mkv", "libx264")


def main(clips=60, seed=6000, part="validation", seconds=180, rate=1):
    cv2.setNumThreads(1)
    paths, scores = photographs(part), []
    for number in range(int(clips)):
        photograph = paths[number % len(paths)]
        clip = Clip.drawn(photograph, int(seed) + number, int(seconds), whitens=number % 2 == 0)
        found = filmed(clip, np.arange(0, int(seconds), 1 / int(rate)), *KINDS[number % 3])
        scores.append(found)
        print(
            f"{photograph.name:>8}  error {found.error:.2%}  whitened {found.film.whitened_share}  "
            f"Dice {found.dice}  peak {found.peak_error_s}  false fixes {found.false_fixes} ",
            *(reason.name for reason in found.film.reasons),
            flush=True,
        )
    report(scores[::2], scores[1::2])


def filmed(clip, times, suffix, codec):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"clip.{suffix}")
        write(path, ((seconds, clip.frame(seconds)) for seconds in times), codec)
        with closing(Video(path)) as video:
            return score(clip, video.frames())


def report(whitening, plain):
    """A figure that the film withholds counts as a miss."""
    errors = np.array([found.error for found in whitening + plain])
    dice = np.array([found.dice or 0 for found in whitening])
    late = np.array([found.peak_error_s for found in whitening], float)
    late = np.nan_to_num(np.abs(late), nan=np.inf)
    clean = np.array([found.film.measured and found.film.whitened_share < 0.01 for found in plain])
    print(f"Tracking error: median {np.median(errors):.2%} of the width, worst {errors.max():.2%}.")
    print(f"Frames wrongly called tracked: {sum(f.false_fixes for f in whitening + plain)}.")
    print(f"Dice: mean {dice.mean():.3f}; 0.85 in {(dice >= 0.85).sum()} of {len(dice)}.")
    print(f"Peak: median {np.median(late):.1f} s off; 10 s in {(late <= 10).sum()} of {len(late)}.")
    print(f"Under 1% whitened where there is none: {clean.sum()} of {len(clean)}.")
    assert np.median(errors) < 0.005
    assert dice.mean() >= 0.85
    assert (late <= 10).mean() >= 0.9
    assert clean.mean() >= 0.95
    print("Every bar is met.")


if __name__ == "__main__":
    main(*sys.argv[1:])
