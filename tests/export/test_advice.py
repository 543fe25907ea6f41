"""`check` says what to do next, and the model card says what a doctor needs first."""

import html
import json
import re
import shutil

import numpy as np
import pytest
from scipy.stats import binomtest, hypergeom

from colpo.device.analysis.bundle import BUILT_IN
from colpo.device.analysis.outcome import Outcome
from colpo.export import evaluation, model_card
from colpo.export.advice import advise
from colpo.export.checking import Checked, check
from colpo.export.learning_curve import heads
from colpo.export.manifest import read_rows
from colpo.export.opinions import Opinion
from colpo.export.reviewing import most_worth
from colpo.export.splits import Seen
from support.workbench import manifest_of, rows_of, workbench

WORDS = {True: "positive", False: "negative"}
GRADES = {True: "CIN3", False: "normal"}
SICK = ("CIN2", "CIN3", "cancer")


def unpictured(folder, rows):
    (white := folder / "white.jpg").touch()
    listed = [{"patient": n, "white": white} | row for n, row in enumerate(rows, 1)]
    return Checked(folder, *read_rows(manifest_of(folder, listed)))


def by_chance(picked, flipped, rows):
    """How likely a list drawn at random is to hold as many of the flipped."""
    return hypergeom.sf(len(picked & flipped) - 1, rows, len(flipped), len(picked))


def test_biopsies_are_counted_by_woman_and_camera(tmp_path):
    rows = [{"camera": "A/1", "histology": GRADES[n < 20]} for n in range(100)]
    rows += [{"camera": " a / 1", "patient": 1, "histology": "normal"}, {"camera": "A/1"}]
    rows += [{"camera": "B", "histology": "CIN1"}] * 3 + [{"histology": "CIN2", "camera": "N/A"}]
    advice = advise(unpictured(tmp_path, rows), None, 0)
    first, second, unnamed = advice.summary()["biopsies"]
    assert first == {
        **{"camera": "A/1", "positive": 20, "negative": 80},
        "more": {"positive": 130, "negative": 70, "biopsies": 650},
        "more_to_validate_only": {"positive": 10, "negative": 0, "biopsies": 50},
    }
    assert second["more"] == {"positive": 150, "negative": 147, "biopsies": None}
    assert (unnamed["camera"], unnamed["positive"]) == (None, 1)
    assert "about 650 more biopsies, for 130 more women" in "\n".join(advice.lines())


def test_women_whom_a_bundle_has_seen_do_not_count_towards_its_validation(
    bundle, phantoms, tmp_path
):
    rows = rows_of(phantoms, ("green", "before", "iodine", "mask"))[:4]
    rows = [row | {"histology": GRADES[n == 0]} for n, row in enumerate(rows)]
    checked = check(manifest_of(tmp_path, rows))
    advice = advise(checked, (bundle, Seen.of(checked, checked.visits[:2])), 0)
    (need,) = advice.summary()["biopsies"]
    assert need["more_to_validate_only"] == {"positive": 30, "negative": 28, "biopsies": 120}
    assert "0 women with CIN2+ and 2 without are new" in "\n".join(advice.lines())


@pytest.mark.parametrize("seed", range(3))
def test_fallible_people_find_flipped_labels_better_than_chance(tmp_path, seed):
    rng = np.random.default_rng(seed)
    truths, flipped = rng.random(300) < 0.3, set(rng.choice(300, 30, replace=False).tolist())
    skills = {"impression": 0.7, "reader 1": 0.85, "reader 2": 0.8}
    rows = [
        {"histology": GRADES[truth != (n in flipped)]}
        | {who: WORDS[truth == (rng.random() < skill)] for who, skill in skills.items()}
        for n, truth in enumerate(truths)
    ]
    picks = advise(unpictured(tmp_path, rows), None, 20).picks
    assert by_chance({pick.visit.row.number - 2 for pick in picks}, flipped, 300) < 1e-4


def test_the_gravest_of_each_kind_comes_first_with_its_reason(tmp_path):
    rows = [{"impression": "positive", "histology": GRADES[n < 10]} for n in range(40)]
    rows += [{"impression": "positive", "histology": "CIN1", "reader 1": "positive"}]
    rows += [{"impression": said} for said in ("negative", "positive", "suspected cancer")]
    rows += [{"impression": "negative", "reader 1": "positive"}]
    picks = advise(unpictured(tmp_path, rows), None, 4).picks
    assert [pick.reason for pick in picks] == [
        "histology is CIN1, but the nurse and reader 1 said positive",
        "no histology, though the nurse said positive; cancer is suspected",
        "no histology, though reader 1 said positive; the nurse said negative",
        "no histology, though the nurse said positive",
    ]  # and no benign biopsy that the nurse alone doubts: her call is why it was taken


def test_uncertain_visits_are_varied_rather_than_alike(tmp_path):
    visits, looks = unpictured(tmp_path, [{}] * 12).visits, [*[0] * 10, 50, 100]
    opinions = {
        visit: Opinion(0.5, n / 20, True, False, np.float32([look + n / 10]))
        for n, (visit, look) in enumerate(zip(visits, looks, strict=True))
    }
    assert [pick.visit.patient for pick in most_worth(visits, opinions, 3)] == ["1", "12", "11"]


def test_a_bundle_finds_flipped_labels_better_than_chance(phantoms, tmp_path, capsys):
    rows = rows_of(phantoms, ("impression", "before", "iodine", "mask"))[:20]
    for n in (flipped := {2, 7, 13, 19}):
        rows[n]["histology"] = GRADES[rows[n]["histology"] not in SICK]
    manifest = manifest_of(tmp_path, rows)
    workbench("check", manifest, "--json", "--bundle", BUILT_IN, "--review", 4)
    told = json.loads(capsys.readouterr().out)
    assert (told["visits"], told["problems"]) == (20, [])
    assert by_chance({one["row"] - 2 for one in told["review"]}, flipped, 20) < 0.02
    assert all("the model (score" in one["reason"] for one in told["review"])
    workbench("check", manifest, "--bundle", tmp_path, status=2)


def test_the_curve_climbs_only_where_there_is_something_to_learn():
    rng = np.random.default_rng(0)
    sick, noise = rng.random(1200) < 0.3, rng.normal(size=(1200, 60))
    patients = np.arange(200) // 2
    sick[:200] = sick[patients]

    def curve(features):
        return heads(features[:200], sick[:200], patients, features[200:], sick[200:], 0)

    learnt = curve(noise + 0.3 * sick[:, None])
    assert [point.patients for point in learnt] == pytest.approx([12.5, 25, 50, 100], abs=1)
    assert learnt[0].auc + 0.05 < learnt[-1].auc
    assert all(abs(point.auc - 0.5) < 0.06 for point in curve(noise))


def test_the_card_opens_with_the_verdict_and_the_bias(phantoms, tmp_path):
    folder = shutil.copytree(BUILT_IN, tmp_path / "bundle")
    rows = [row | {"site": "Hill", "camera": "A"} for row in rows_of(phantoms, ("iodine", "mask"))]
    sick = [row for row in rows if row["histology"] in SICK]
    well = [row for row in rows if row["histology"] == "normal"]
    proven = [row | {"impression": "positive", "hiv": "+ve"} for row in sick[:2]]
    proven += [well[0] | {"impression": "positive", "histology": "CIN3"}]  # which it will miss
    proven += [well[1] | {"impression": "negative"}]

    def card(rows):
        workbench("validate", folder, manifest_of(tmp_path, rows), "--camera", "A", status=1)
        page = folder.with_name("bundle-card.html").read_text().partition("</h1>")[2]
        return " ".join(html.unescape(re.sub("<.*?>", " ", page)).split())

    text = card(proven + [row | {"impression": "negative", "histology": ""} for row in well[2:5]])
    assert text.startswith("Do not use this model with the camera A.")
    low, high = binomtest(1, 3).proportion_ci()
    told = f"The true number could be from {int(100 * low)} to {int(100 * high) + 1}."
    assert f"about 33 “low”, and so miss them. {told}" in text
    assert "called negative, 1 of 4 (25%) have histology" in text
    assert re.search(r"HIV status .* NPV positive 2 2 2 \* .* unknown 2 2 1 \* .* Age ", text)
    assert "The manifest lists only visits with histology." in card(proven[:1])


def test_no_figure_counts_a_visit_that_was_not_assessed(phantoms, tmp_path, capsys):
    folder = shutil.copytree(BUILT_IN, tmp_path / "bundle")
    rows = rows_of(phantoms, ("iodine", "mask"))
    sick, well = ([r for r in rows if r["histology"] == grade] for grade in ("CIN3", "normal"))
    moved = well[2] | {"histology": "CIN3", "white": well[2]["before"], "before": ""}  # scores low
    manifest = manifest_of(tmp_path, [*sick[:2], *well[:2], moved])
    workbench("validate", folder, manifest, "--camera", "phantom", status=1)
    assert "Why visits were not assessed: moved 1" in capsys.readouterr().out
    page = folder.with_name("bundle-card.html").read_text()
    assert "Women with CIN2 or worse who got none: 1 of 3." in page
    network = page.partition("gives the outcome")[2]
    assert re.search(r"<td>(\S+)", network)[1] == "1.000"


@pytest.mark.parametrize(
    ("camera", "site", "verdict"),
    [
        ("A", "Hill", "may be used with the camera A"),
        ("phantom", "Hill", "Do not rely"),
        ("A", "Hill simulator", "Do not rely"),
    ],
)
def test_a_pass_on_phantoms_recommends_nothing(bundle, tmp_path, camera, site, verdict):
    visits = unpictured(
        tmp_path, [{"histology": GRADES[n < 2], "site": site} for n in range(4)]
    ).visits
    outcomes = {True: Outcome.HIGH, False: Outcome.LOW}
    cases = [evaluation.Case(v, outcomes[v.positive], 0.5, {}, *[None] * 4) for v in visits]
    figures = evaluation.rates(cases, evaluation.model)
    figures["not assessed"] = evaluation.outcome_share(cases, Outcome.NOT_ASSESSED)
    found = model_card.Findings(camera, cases, visits, figures, {"all": True}, [])
    assert verdict in re.search("<h2>(.*?)</h2>", model_card.render(bundle, found, None))[1]
