from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics as reference

from colpo.device.analysis.models import log_odds
from colpo.export import evaluation, metrics
from colpo.export.recipe import CutOffs


def test_rates_and_dice_equal_scikit_learn():
    truth, said = np.random.default_rng(0).random((2, 200)) < 0.3
    cases = [
        SimpleNamespace(visit=SimpleNamespace(patient=str(n), positive=truth[n]), said=said[n])
        for n in range(200)
    ]
    rates = evaluation.rates(cases, lambda case: case.said)
    (npv, ppv), (specificity, sensitivity), *_ = reference.precision_recall_fscore_support(
        truth, said
    )
    assert [rate.value for rate in rates.values()] == pytest.approx(
        [sensitivity, specificity, ppv, npv]
    )
    assert metrics.dice(said, truth) == pytest.approx(reference.f1_score(truth, said))


@pytest.mark.parametrize("hits", [0, 7, 30])
def test_with_one_visit_each_the_interval_is_the_exact_one(hits):
    _, *interval = metrics.share([n < hits for n in range(30)], list(map(str, range(30))))
    assert interval == pytest.approx(list(binomtest(hits, 30).proportion_ci()))


def test_average_precision_counts_a_missed_box():
    truths, boxes = (
        [[0, 0, 10, 10]] * 4,
        [[0, 0, 10, 9], [0, 0, 3, 3], [1, 0, 10, 10], [20, 20, 30, 30]],
    )
    assert metrics.average_precision([0.9, 0.8, 0.7, 0.6], boxes, truths) == pytest.approx(
        (1 + 2 / 3) / 4
    )


def test_intervals_cover_when_patients_have_several_alike_visits():
    rng, covered = np.random.default_rng(0), []
    sick, patients = np.repeat(np.arange(120) < 45, 3), np.repeat(np.arange(120), 3).astype(str)
    for _ in range(200):
        scores = (
            1.2 * sick + np.repeat(rng.normal(0, 0.8**0.5, 120), 3) + rng.normal(0, 0.2**0.5, 360)
        )
        area = metrics.auc_interval(sick, scores, patients)
        share = metrics.share(scores[sick] > 0.5, patients[sick])
        covered.append(
            [area.low < norm.cdf(1.2 / 2**0.5) < area.high, share.low < norm.cdf(0.7) < share.high]
        )
    assert area.value == reference.roc_auc_score(sick, scores)
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


@pytest.mark.parametrize("true", [0.1, 0.9, 0.97])
def test_a_small_group_s_interval_covers_though_it_is_often_ranked_perfectly(true):
    rng, sick, covered = np.random.default_rng(0), np.arange(26) < 6, []
    for _ in range(40):
        scores = 2**0.5 * norm.ppf(true) * sick + rng.normal(size=26)
        area = metrics.auc_interval(sick, scores, list(map(str, range(26))))
        covered.append(area.low < true < area.high)
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("count", [4, 8, 20])
def test_a_low_set_on_few_positives_keeps_its_sensitivity_for_the_next(count):
    rng, sick, missed = np.random.default_rng(count), [False] * count + [True] * count, []
    for _ in range(200):
        odds = rng.normal(np.where(sick, 1, -1), 2)
        low = metrics.cut_offs(sick, (1 / (1 + np.exp(-odds))).tolist(), CutOffs()).low_below
        missed.append(norm.cdf(log_odds(low), 1, 2))
    assert 0.005 < np.mean(missed) < 0.03


def test_thresholds_are_youdens_or_keep_a_stated_sensitivity():
    scores, sick = [0.01, 0.05, 0.2, 0.3, 0.35, 0.7, 0.8, 0.9], [0, 1, 0, 0, 0, 1, 1, 1]
    youden = metrics.cut_offs(sick * 20, scores * 20, CutOffs())
    assert (youden.low_below, youden.high_from) == pytest.approx((0.05, 0.525))
    assert metrics.cut_offs(sick, scores, CutOffs(high_sensitivity=1)).high_from == pytest.approx(
        0.03
    )
