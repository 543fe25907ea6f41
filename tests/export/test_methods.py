import csv
from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

from colpo.device.analysis.models import Tabular
from colpo.device.clinic import history
from colpo.device.clinic.terms import Hpv
from colpo.device.errors import BadInput
from colpo.export.methods import METHODS
from colpo.export.methods.prototypes import groups, prototypes
from colpo.export.methods.samples import Sample
from colpo.export.methods.wenzhou import evidence, smote
from colpo.export.metrics import auc
from support.workbench import manifest_of, rows_of, workbench


def made_up(count, seed):
    """Of each family of twelve features, only the first is informative."""
    rng, samples = np.random.default_rng(seed), []
    for number in range(count):
        positive = number % 4 == 0
        features = {
            f"{family}f{index}": rng.normal(3 * positive * (index == 0))
            for family in ("", "iodine_", "lesion_", "gabor_white_", "gabor_green_")
            for index in range(12)
        }
        hpv = rng.choice(["16", "negative"], p=[0.8, 0.2] if positive else [0.3, 0.7])
        features |= history.features(None, Hpv(hpv), None)
        features["acetic_iodine_log_odds"] = rng.normal(4 * positive - 2)
        features |= {f"film_{name}": features[name] for name in ("f0", "f1", "f2")}
        sectors = {hour: tuple(rng.normal(2 * positive * (hour == 1), 1, 5)) for hour in (1, 2, 3)}
        samples.append(Sample(str(number), positive, features, sectors, {1} if positive else set()))
    return samples


@pytest.mark.parametrize("name", METHODS)
def test_onnx_agrees_with_scikit_learn_on_new_patients(name):
    fitted, unseen = METHODS[name](made_up(120, 0), 0), made_up(100, 1)
    model = Tabular(fitted.to_onnx(), fitted.features)
    rows = np.array(
        [s.sectors[1] if "sectors" in name else model.row(s.features) for s in unseen], "f4"
    )
    assert model.score(rows) == pytest.approx(fitted.estimator.predict_proba(rows)[:, 1], abs=1e-3)
    assert auc([sample.positive for sample in unseen], model.score(rows)) > 0.8


@pytest.mark.parametrize("name", METHODS)
def test_five_positive_patients_are_enough_and_five_visits_of_four_are_not(name):
    samples = made_up(20, 0)
    fitted = METHODS[name](samples, 0)
    known = Tabular(fitted.to_onnx(), fitted.features).score(fitted.known_rows())
    assert known[0] < known[-1]
    samples[4] = replace(samples[4], patient=samples[0].patient)
    with pytest.raises(BadInput, match="each a different patient"):
        METHODS[name](samples, 0)


@pytest.mark.parametrize("seed", range(10))
def test_a_prototype_is_of_five_patients_or_more_however_many_rows_one_has(seed):
    rng = np.random.default_rng(seed)
    patients = np.array([0] * 30 + [*range(1, 6), *rng.integers(12, size=40)])
    rows = rng.normal(size=(12, 3))[patients] + rng.normal(0, 0.01, (len(patients), 3))
    made = groups(rows, patients)
    assert all(len(set(patients[group])) == len(group) >= 5 for group in made)
    used = np.concatenate(made)
    assert len(set(used)) == len(used) >= 45


def test_prototypes_are_the_means_of_like_rows_of_one_class():
    rows = np.array([[centre + step] for step in range(5) for centre in (0.0, 100, 1)])
    kept = prototypes(rows, np.array([0, 0, 1] * 5), np.arange(15))
    assert sorted(zip(kept.means[:, 0], kept.labels, strict=True)) == [(2, 0), (3, 1), (102, 0)]


def test_an_unknown_fact_adds_no_evidence():
    fitted = METHODS["clinical"](made_up(120, 0), 0)
    model = Tabular(fitted.to_onnx(), fitted.features)
    negative, unknown, positive = model.score(
        [
            model.row({"acetic_iodine_log_odds": 0} | history.features(None, hpv, None))
            for hpv in (Hpv.NEGATIVE, None, Hpv.TYPE_16)
        ]
    )
    assert negative < unknown < positive
    assert unknown == pytest.approx(1 / (1 + np.exp(-fitted.estimator.intercept_[0])), abs=1e-6)


def test_the_evidence_is_naive_bayes():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(4, size=200), rng.integers(2, size=200)
    healthy, diseased = CategoricalNB().fit(values[:, None], labels).feature_log_prob_[0]
    assert evidence(np.eye(4)[values], labels) == pytest.approx(diseased - healthy)


def test_smote_stays_between_near_neighbours():
    rows = np.array([[0.0], [1], [2], [100], [101], [102]])
    made = smote(rows, 200, np.random.default_rng(0))
    assert (np.abs(made % 100 - 1) <= 1).all()
    assert len(np.unique(made)) == 200


def test_the_batch_form_writes_a_row_for_each_visit(phantoms, tmp_path):
    rows = rows_of(phantoms)[:2]
    rows[0] |= {"patient": "=1+1", "iodine": "", "before": ""}
    workbench("features", manifest_of(tmp_path, rows), "--out", tmp_path / "features.csv")
    with (tmp_path / "features.csv").open() as file:
        first, second = csv.DictReader(file)
    assert (first["patient"], first["iodine_lab_a_otsu"]) == ("'=1+1", "")
    families = (
        "contrast_d5",
        "iodine_lab_a_otsu",
        "lesion_szm_lze",
        "gabor_green_grey_sd",
        "hour_3_a_mean",
    )
    assert all(float(second[name]) > 0 for name in families)
