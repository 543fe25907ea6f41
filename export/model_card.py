"""The model card: what a validation found, for a programme's doctor and an ethics board."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from colpo.device.analysis.admission import MIN_PATIENTS
from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.outcome import Outcome
from colpo.device.analysis.overlays import data_url, heat_map
from colpo.device.clinic.agreement import kappa
from colpo.device.files import pages
from colpo.device.files.pages import Chart
from colpo.export import cameras, evaluation, metrics
from colpo.export.checking import LABELS
from colpo.export.curves import Curve
from colpo.export.evaluation import Call, Case
from colpo.export.manifest import Visit
from colpo.export.marks import GUESS
from colpo.export.metrics import Estimate
from colpo.hw.sim.phantom import CAMERA

_WORST = 4  # of each kind
_GROUPS: dict[str, Callable[[Visit], str | None]] = {
    "HIV status": lambda visit: visit.hiv.value if visit.hiv else None,
    "Age": lambda visit: f"{visit.age // 10 * 10}s" if visit.age else None,
    "Site": lambda visit: visit.site,
    "HPV": lambda visit: visit.hpv.value if visit.hpv else None,
}
_METHODS = {
    "network": "A convolutional network on the cropped pictures (Skerrett et al.; Cho et al.).",
    "sectors": "Five features of each clock sector, and their nearest prototypes (Bae et al.).",
    "sectors_svm": "The same sectors, by a polynomial SVM.",
    "sectors_tree": "The same sectors, by a decision tree.",
    "acetic_iodine": "The best five features under acid and under iodine, by an RBF SVM (Wenzhou).",
    "clinical": "That SVM with age, HPV and cytology, by naive Bayes. Unknown adds no evidence.",
    "radiomics": "Radiomics within the U-Net's outline, by PCA and an SVM.",
    "pocket": "Colour and texture of the Gabor region, by logistic regression.",
    "whitening_course": "The film's features, by logistic regression. It never gives the outcome.",
}


@dataclass(frozen=True)
class Findings:
    camera: str
    cases: Sequence[Case]
    screened: Sequence[Visit]  # all of that camera's, with histology or without
    figures: Mapping[str, Estimate]
    criteria: Mapping[str, bool]
    notes: Sequence[str]


def path(folder: Path) -> Path:
    """Beside the bundle, not in it: it shows patients' pictures, and a bundle travels."""
    return folder.resolve().with_name(folder.resolve().name + "-card.html")


def render(bundle: Bundle, found: Findings, curve: Curve | None) -> str:
    cases, figures = found.cases, found.figures
    assessed = [case for case in cases if case.assessed]  # no other's score reaches a nurse
    judges: dict[str, Call] = {
        "Model": evaluation.model,
        "Nurse": evaluation.nurse,
        "Model or nurse": evaluation.model_or_nurse,
    }
    judges |= {name: _reader(name) for name in sorted({n for c in cases for n in c.visit.readers})}
    boxes = [
        (c.confidence, c.box, c.visit.box)
        for c in cases
        if c.visit.box and c.confidence is not None
    ]
    dices = [case.dice for case in cases if case.dice is not None]
    return pages.fill(
        Path(__file__).with_name("templates") / "card.html",
        card=bundle.card,
        camera=found.camera,
        simulated=_is_simulated(found),
        patients=len({case.visit.patient for case in cases}),
        visits=len(cases),
        positives=sum(case.visit.positive for case in cases),
        figures=figures,
        criteria=found.criteria,
        notes=found.notes,
        missed=_in_100(figures["sensitivity"], of_the_rest=True),
        alarmed=_in_100(figures["specificity"], of_the_rest=True),
        declined=_in_100(figures["not assessed"]),
        assessed={kind: evaluation.women(assessed, positive=kind) for kind in (True, False)},
        sick=evaluation.women(cases, positive=True),
        labels=LABELS,
        unlabelled=any(visit.histology is None for visit in found.screened),
        biopsied={k: evaluation.biopsied(found.screened, positive=k) for k in (False, True)},
        guess=GUESS,
        curve=curve,
        least=MIN_PATIENTS,
        charts=list(_charts(bundle, assessed)),
        judges={
            name: (evaluation.rates(cases, call), _kappa(cases, call))
            for name, call in judges.items()
            if any(call(case) is not None for case in cases)
        },
        methods=evaluation.by_method(bundle, assessed),
        descriptions=_METHODS,
        precision=metrics.average_precision(*zip(*boxes, strict=True)) if boxes else None,
        dice=np.mean(dices) if dices else None,
        repeats=dict(_repeats(cases)),
        groups={title: dict(_group(bundle, cases, key)) for title, key in _GROUPS.items()},
        errors=list(_worst(bundle, cases)),
    )


def _is_simulated(found: Findings) -> bool:
    sites = (case.visit.site or "" for case in found.cases)
    return cameras.same(found.camera, CAMERA) or any(site.endswith("simulator") for site in sites)


def _in_100(share: Estimate, *, of_the_rest: bool = False) -> tuple[int, int, int] | None:
    """With its range rounded outwards. Nought stands only for none at all."""
    if math.isnan(share.value):
        return None
    value, *ends = (round(100 * (1 - one if of_the_rest else one), 6) for one in share)
    return max(round(value), int(value > 0)), math.floor(min(ends)), math.ceil(max(ends))


def _reader(name: str) -> Call:
    return lambda case: case.visit.readers.get(name)


def _kappa(cases: Sequence[Case], call: Call) -> float | None:
    pairs = [2 * case.visit.positive + said for case in cases if (said := call(case)) is not None]
    return kappa(np.bincount(pairs, minlength=4).tolist())


def _charts(bundle: Bundle, cases: Sequence[Case]) -> Iterator[Chart]:
    for method in bundle.card.thresholds:
        truths = [case.visit.positive for case in cases if method in case.scores]
        scores = [case.scores[method] for case in cases if method in case.scores]
        if len(set(truths)) == 2:
            curve = list(zip(*roc_curve(truths, scores)[:2], strict=True))
            yield Chart(f"ROC: {method}", {method: curve}, axes=("1 − specificity", "Sensitivity"))
            if method == bundle.card.outcome_by:
                found, said = calibration_curve(truths, scores, n_bins=8)
                points = {method: list(zip(said, found, strict=True))}
                axes = "Score", "Share with CIN2+"
                yield Chart(f"Calibration: {method}", points, band=(1, 1), axes=axes)


def _repeats(cases: Sequence[Case]) -> Iterator[tuple[str, tuple[int, float, float]]]:
    """Pairs, the share with the same outcome, and the largest change of score."""
    by_visit = defaultdict(list)
    for case in cases:
        if visit := case.visit.row.cells.get("visit"):
            by_visit[case.visit.patient, visit].append((case.outcome, case.score))
    for name, pairs in {
        "Two rows of one visit": [views[:2] for views in by_visit.values() if len(views) > 1],
        "One picture, nudged": [[(c.outcome, c.score), c.again] for c in cases if c.again],
    }.items():
        if pairs:
            same = float(np.mean([first[0] is second[0] for first, second in pairs]))
            yield name, (len(pairs), same, max(abs((a[1] or 0) - (b[1] or 0)) for a, b in pairs))


def _group(
    bundle: Bundle, cases: Sequence[Case], key: Callable[[Visit], str | None]
) -> Iterator[tuple[str, tuple[int, int, int, dict[str, Estimate]]]]:
    """Visits, those assessed, the women with CIN2 or worse among them, and the figures."""
    groups = defaultdict(list)
    for case in cases:
        groups[key(case.visit) or "unknown"].append(case)
    for name, members in sorted(groups.items()):
        assessed = [case for case in members if case.assessed]
        area = {"AUC": evaluation.area(assessed, bundle.card.outcome_by)}
        counts = len(members), len(assessed), evaluation.women(assessed, positive=True)
        yield name, (*counts, area | evaluation.rates(members, evaluation.model))


def _worst(bundle: Bundle, cases: Sequence[Case]) -> Iterator[tuple[Case, list[str]]]:
    ranked = sorted((case for case in cases if case.assessed), key=lambda case: case.score or 0)
    missed = [case for case in ranked if case.visit.positive and case.outcome is not Outcome.HIGH]
    alarms = [c for c in reversed(ranked) if not c.visit.positive and c.outcome is not Outcome.LOW]
    for case in missed[:_WORST] + alarms[:_WORST]:
        found = evaluation.assess(bundle, case.visit, case.visit.pair())
        pictures = [found.white.original] if found.white else []
        if found.white and found.activation is not None:
            pictures.append(heat_map(found.white.filled, found.activation))
        yield case, [data_url(picture, 256) for picture in pictures]
