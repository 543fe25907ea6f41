"""`colpo-export validate`: the only way by which a camera enters a bundle (safety rule 1)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from colpo.device.analysis import bundle as bundles
from colpo.device.analysis.admission import AT_LEAST, MAX_NOT_ASSESSED, MIN_PATIENTS
from colpo.device.analysis.outcome import Outcome
from colpo.device.errors import BadInput
from colpo.export import baselines, bundling, cameras, evaluation, model_card
from colpo.export.checking import Checked, read_manifest
from colpo.export.curves import read_curve
from colpo.export.evaluation import Case
from colpo.export.manifest import Visit
from colpo.export.metrics import Estimate
from colpo.export.splits import Seen

_NAMING = "give its name as the device records it, such as imx708/standard"


@dataclass(frozen=True)
class Validation:
    camera: str
    figures: dict[str, Estimate]
    criteria: dict[str, bool]
    notes: list[str]  # on which rows counted, and which gave no result

    @property
    def passed(self) -> bool:
        return all(self.criteria.values())

    def __str__(self) -> str:
        lines = self.notes + [f"{name:<15}{estimate}" for name, estimate in self.figures.items()]
        lines += [f"Not met: {words}" for words, met in self.criteria.items() if not met]
        return "\n".join([*lines, f"{'Valid' if self.passed else 'Not valid'} for {self.camera}."])


def scoring(folder: Path) -> tuple[bundles.Bundle, Seen]:
    """A bundle that gives a score, and whom it learnt from."""
    if not (bundle := bundles.load_bundle(folder)).card.outcome_by:
        raise BadInput(f"{folder}: it has no model that gives a score")
    return bundle, msgspec.json.decode(bundles.read_files(folder)[bundling.SEEN], type=Seen)


def validate(folder: Path, manifest: Path, camera: str) -> Validation:
    """Admit the camera if it meets the criteria, and remove it if it does not."""
    if not cameras.is_known(camera := camera.strip()):
        raise BadInput(f"--camera {camera!r} names no camera; {_NAMING}")
    (bundle, seen), files = scoring(folder), bundles.read_files(folder)
    checked = read_manifest(manifest)
    seen.refuse_overlap(checked, "Use the test manifest that `train` wrote.")
    visits, notes = _evidence(checked, camera)

    cases = evaluation.evaluate(bundle, visits, repeats=True)
    if why := Counter(reason for case in cases if not case.assessed for reason in case.reasons):
        counts = (f"{reason.name.lower().replace('_', ' ')} {n}" for reason, n in why.most_common())
        notes.append(f"Why visits were not assessed: {', '.join(counts)}.")
    figures = {
        "AUC": evaluation.area([case for case in cases if case.assessed], bundle.card.outcome_by),
        **evaluation.rates(cases, evaluation.model),
        "indeterminate": evaluation.outcome_share(cases, Outcome.INDETERMINATE),
        "not assessed": evaluation.outcome_share(cases, Outcome.NOT_ASSESSED),
    }
    validation = Validation(camera, figures, dict(_criteria(cases, figures)), notes)
    admitted = {*bundle.card.cameras, camera}
    if not validation.passed:
        admitted = {name for name in admitted if not cameras.same(name, camera)}
    card = msgspec.structs.replace(bundle.card, cameras=tuple(sorted(admitted)))
    screened = [visit for visit in checked.visits if cameras.same(visit.camera, camera)]
    measured = {camera: baselines.measure(screened, cases)} if validation.passed else {}
    files = baselines.amended(files, card.cameras, measured)
    found = model_card.Findings(camera, cases, screened, figures, validation.criteria, notes)
    page = model_card.render(bundle, found, read_curve(files))
    model_card.path(folder).write_text(page, encoding="utf-8")
    bundling.write_bundle(folder, files | {bundles.CARD: bundling.as_json(card)})
    return validation


def _evidence(checked: Checked, camera: str) -> tuple[list[Visit], list[str]]:
    """The visits that count for the camera, and notes on those that do not."""
    if not any(cameras.is_known(visit.camera) for visit in checked.visits):
        raise BadInput(
            f"{checked.path}: no row names its camera, so none is evidence for {camera}. "
            f"Add a column named camera, and in each row {_NAMING}."
        )
    copies, visits, left_out = checked.copies, [], Counter[str]()
    for visit in checked.visits:
        if not cameras.is_known(visit.camera):
            left_out["the camera is unknown; name it in the column camera"] += 1
        elif not cameras.same(visit.camera, camera):
            left_out[f"the camera is {visit.camera}"] += 1
        elif visit.histology is None:
            left_out["there is no histology"] += 1
        elif visit in copies:
            left_out["a picture repeats another row's"] += 1
        else:
            visits.append(visit)
    total = len(checked.visits)
    notes = [f"Left out {count} of {total} rows: {why}." for why, count in left_out.most_common()]
    if not visits:
        cause = f"{checked.path}: no visit with histology was taken with the camera {camera}."
        raise BadInput("\n".join([cause, *notes]))
    if all(visit.camera != camera for visit in visits):
        notes.append(
            f"The rows spell the camera {visits[0].camera}. A device needs its exact name, "
            f"and this validation is for {camera}."
        )
    return visits, notes


def _criteria(cases: Sequence[Case], figures: dict[str, Estimate]) -> Iterator[tuple[str, bool]]:
    for positive, words in ((True, "with"), (False, "without")):
        count = evaluation.women([case for case in cases if case.assessed], positive=positive)
        yield (
            f"{MIN_PATIENTS} patients {words} CIN2+ assessed; there are {count}",
            count >= MIN_PATIENTS,
        )
    for name, least in AT_LEAST.items():
        low = figures[name].low
        yield f"{name} surely {least:.2f} or more; its lower bound is {low:.3f}", low >= least
    high = figures["not assessed"].high
    words = (
        f"surely no more than {MAX_NOT_ASSESSED:.0%} not assessed; the upper bound is {high:.1%}"
    )
    yield words, high <= MAX_NOT_ASSESSED
