"""A large, frozen network learns from the few labelled visits, and guesses the others' labels.

Its guesses only teach. No threshold, gate or validation ever rests on them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from colpo.device.analysis.measuring import Instruments, crops
from colpo.device.analysis.models import locate
from colpo.device.clinic.diagnosis import Diagnosis
from colpo.export.examples import Example, Examples, Guess, lesion_mask
from colpo.export.fitting import fit
from colpo.export.job import Job
from colpo.export.manifest import Visit
from colpo.export.networks.dino import Dino
from colpo.export.networks.probe import Probe
from colpo.export.processes import keep, processor, resumed
from colpo.export.recipe import Schedule
from colpo.kernels.arrays import Picture

_MAP_SIDE = 64
_TURNS = (0, 1, 2, 3)  # quarter turns of each labelled visit; the odd ones are mirrored
_BATCH = 8
# The share of DINO's depth at which it is read. Grades lie in colour and texture, which its later
# layers forget; an outline needs those layers too.
_FOR_OUTLINES, _FOR_SCORES = (0.25, 0.5, 0.75, 1), (0.25, 0.5)
_OUTLINE_STEPS, _SCORE_STEPS = 800, 150
_SPREAD = 2  # of the guessed log odds, at most: a probe on so few labels is too sure
_NOTHING = 0.1  # a chance of lesion that is taken for none


class _Features(Examples):
    def vary(self, example: Example, rng: np.random.Generator, size: int | None = None) -> Example:
        return example


def guess_outlines(
    job: Job, tools: Instruments, known: Sequence[Visit], others: Sequence[Visit]
) -> dict[Visit, Guess]:
    return _guess(job, tools, dict.fromkeys(known, False), others, scoring=False)


def guess_scores(
    job: Job, tools: Instruments, positive: Mapping[Visit, bool], others: Sequence[Visit]
) -> dict[Visit, Guess]:
    return _guess(job, tools, positive, others, scoring=True)


def _guess(
    job: Job,
    tools: Instruments,
    positive: Mapping[Visit, bool],
    others: Sequence[Visit],
    *,
    scoring: bool,
) -> dict[Visit, Guess]:
    plan, classifier = job.recipe.unlabelled, job.recipe.classifier
    lights = classifier.lights if scoring else ("white",)
    basis = job.recipe.teacher, plan.size, scoring and (lights, classifier.labels)
    kept = job.checkpoint("guesses", basis)
    if not (answers := resumed(kept)):
        eye = _Eye(job, tools, lights, _FOR_SCORES if scoring else _FOR_OUTLINES)
        views = _Features(job.scratch, eye.labelled(positive))
        torch.manual_seed(job.recipe.seed)
        probe = Probe(views[0][0].shape[-1])
        steps = _SCORE_STEPS if scoring else _OUTLINE_STEPS
        schedule = Schedule(-(-steps * _BATCH // len(views)), 0.003, _BATCH, _BATCH)
        loss = probe.score_loss if scoring else probe.outline_loss
        fit(probe, loss, views, schedule, job.recipe.seed, job.checkpoint("probe", basis))
        keep(kept, answers := _answers(probe, eye.unlabelled(others)))
    lesions, odds = (each.numpy() for each in answers)
    chances = expit(odds / max(odds.std() / _SPREAD, 1))
    return dict(zip(others, map(Guess, lesions, chances.tolist()), strict=True))


@torch.no_grad()
def _answers(probe: Probe, features: Iterable[Tensor]) -> list[Tensor]:
    lesions, scores = [], []
    for each in features:
        odds, _, score = probe(each[None], _MAP_SIDE)
        lesions.append((255 * functional.threshold(odds.sigmoid(), _NOTHING, 0)).round().byte())
        scores.append(score)
    return [torch.cat(lesions), torch.cat(scores)]


class _Eye:
    """DINO's maps of a visit's crops, with the lights side by side."""

    def __init__(
        self, job: Job, tools: Instruments, lights: Sequence[str], depths: Sequence[float]
    ) -> None:
        self._dino, self._lights = Dino(job.recipe.teacher, depths).to(processor()), lights
        self._tools = tools
        self._own = msgspec.structs.replace(tools.settings, crop_size=job.recipe.unlabelled.size)

    def labelled(self, positive: Mapping[Visit, bool]) -> Iterator[Example]:
        for visit in tqdm(positive, "showing the teacher", mininterval=1):
            pictures, lesion = self._crops(visit)
            drawn = bool(visit.mask) or visit.histology is Diagnosis.NORMAL
            known = np.full_like(lesion, 255 * drawn)
            for turns in _TURNS:
                features = self._see([_turned(each, turns) for each in pictures]).numpy()
                yield features, _turned(lesion, turns), known, np.array(positive[visit], "f4")

    def unlabelled(self, visits: Sequence[Visit]) -> Iterator[Tensor]:
        for visit in tqdm(visits, "asking the teacher", mininterval=1):
            yield self._see(self._crops(visit)[0])

    def _crops(self, visit: Visit) -> tuple[list[Picture], Picture]:
        pair = visit.pair()
        box, _ = locate(pair.white, self._tools.detector, self._tools.settings)
        white, green = crops(pair, box, self._own)
        lit = {"white": white.filled, "green": (green or white).filled}
        lesion = np.zeros((_MAP_SIDE, _MAP_SIDE), np.uint8)
        if visit.mask:
            lesion = lesion_mask(visit, pair.white, box, _MAP_SIDE)
        return [lit[light] for light in self._lights], lesion

    def _see(self, pictures: Sequence[Picture]) -> Tensor:
        maps = self._dino(torch.from_numpy(np.stack(pictures)).to(processor()))
        return torch.cat(maps.unbind(), 2).half().cpu()


def _turned(picture: Picture, turns: int) -> Picture:
    return np.ascontiguousarray(np.rot90(picture, turns)[:, :: -1 if turns % 2 else 1])
