"""Films in a manifest, and the method that reads them."""

import csv
import json
import shutil
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest

from colpo.device.analysis.bundle import Card, load_bundle
from colpo.device.analysis.film import Filming, encode
from colpo.device.analysis.film.reading import read_film
from colpo.export import films
from colpo.export.checking import check
from colpo.export.manifest import read_rows
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.phantom import Phantom
from support import clips
from support.films import made_up_film, unmeasured_film
from support.programme import colpo
from support.workbench import manifest_of, rows_of, tiny, workbench

METHOD = "whitening_course"


def stored(path, film):
    path.write_bytes(encode(film))
    return path


def with_films(folder, phantoms, paths):
    rows = rows_of(phantoms, ("before", "iodine", "mask"))
    return manifest_of(folder, [row | {"film": p} for row, p in zip(rows, paths, strict=False)])


def write_clip(path, grade, seconds):
    phantom = Phantom(1, grade, (320, 240))
    clips.write(path, ((at, phantom.scene(Light.WHITE, Reagent.ACID, at)) for at in seconds))
    return path


def test_a_clip_is_followed_once_and_again_only_if_it_changes(
    phantoms, tmp_path, monkeypatch, capsys
):
    clip = write_clip(tmp_path / "clip.mp4", Grade.CIN3, range(0, 61, 4))
    colpo("whitening", clip, "--json")
    expected = json.loads(capsys.readouterr().out)["features"]
    assert expected["film_strength"] > 0.1
    manifest = with_films(tmp_path, phantoms, [clip, None])
    monkeypatch.setattr(films.reading, "Filming", followed := Mock(wraps=Filming))
    workbench("check", manifest)
    workbench("features", manifest, "--out", tmp_path / "features.csv")
    assert followed.call_count == 1
    with (tmp_path / "features.csv").open() as file:
        filmed, unfilmed = csv.DictReader(file)
    assert {name: float(filmed[name]) for name in expected} == expected
    assert {unfilmed[name] for name in expected} == {""}

    write_clip(clip, Grade.CIN3, range(3))
    assert [(row, "too short" in words) for row, words in check(manifest).warnings] == [(2, True)]
    (tmp_path / "clip.mp4.measured").write_text("{")
    monkeypatch.setattr(films, "write_file", Mock(side_effect=PermissionError))
    workbench("features", manifest, "--out", tmp_path / "features.csv")
    assert followed.call_count == 3


def test_check_names_each_bad_film_by_its_row(phantoms, tmp_path):
    good = stored(tmp_path / "good.film", made_up_film())
    (cut := tmp_path / "cut.film").write_bytes(good.read_bytes()[:-40])
    (text := tmp_path / "notes.mp4").write_text("not filmed")
    short = stored(tmp_path / "short.film", unmeasured_film())
    paths = good, cut, text, tmp_path / "lost.film", short, shutil.copy(good, tmp_path / "copy")
    checked = check(with_films(tmp_path, phantoms, paths))
    findings = sorted(checked.problems) + sorted(checked.warnings)
    causes = "damaged", "not a readable video", "no such film", "too short", "film of row 2"
    assert [row for row, _ in findings] == [3, 4, 5, 6, 7] and len(checked.problems) == 3
    for (_, words), path, cause in zip(findings, paths[1:], causes, strict=True):
        assert path.name in words and cause in words


def test_a_phantoms_film_shows_its_own_lesion(tmp_path):
    workbench("phantoms", tmp_path, "--patients", 1, "--seed", 0, "--films")
    (visit,), _ = read_rows(tmp_path / "manifest.csv")
    film = read_film(visit.film)
    assert film.reasons == () and film.tracked_share == 1
    assert film.whitened_share > 0.05 and 50 < film.peak_s < 120


@pytest.mark.parametrize(("epochs", "leader"), [(1, "network"), (0, None)])
def test_the_method_scores_only_with_a_measured_film_and_never_decides(
    epochs, leader, phantoms, tmp_path, capsys
):
    rng, paths = np.random.default_rng(0), []
    for visit in read_rows(phantoms)[0]:
        film = made_up_film(rng.uniform(0.15, 0.3), rng.uniform(100, 200) + 400 * visit.positive)
        paths.append(stored(tmp_path / f"{visit.patient}.film", film))
    manifest, out = with_films(tmp_path, phantoms, paths), tmp_path / "elsewhere/bundle"
    options = "--recipe", "whitening-course", *tiny(tmp_path, classifier={"epochs": epochs})
    workbench("train", manifest, "--out", out, *options)
    card, (unseen, problems) = load_bundle(out).card, read_rows(out.with_name("bundle-test.csv"))
    assert (card.outcome_by, problems) == (leader, [])
    assert "film_peak_s" not in card.methods[METHOD]

    def analysed(*options):
        capsys.readouterr()
        pair = unseen[0].white, "--green", unseen[0].green
        colpo("analyse", *pair, "--bundle", out, "--json", *options)
        said = json.loads(capsys.readouterr().out)
        return said["raw_scores"].get(METHOD), (said["outcome"], said["raw_score"])

    lasting, fading = (next(v.film for v in unseen if v.positive is p) for p in (True, False))
    short = stored(tmp_path / "short.film", unmeasured_film())
    found = [*(analysed("--film", path) for path in (lasting, fading, short)), analysed()]
    scores, outcomes = zip(*found, strict=True)
    assert scores[0] > 0.5 > scores[1] and scores[2:] == (None, None)
    assert len(set(outcomes)) == 1

    with pytest.raises(msgspec.ValidationError, match="never gives an outcome"):
        msgspec.convert(msgspec.to_builtins(card) | {"outcome_by": METHOD}, Card)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"outcome_by": METHOD}, "a measurement, never an outcome"), ({}, "with a measured film")],
)
def test_a_recipe_is_refused_before_any_training(changes, cause, phantoms, tmp_path, capsys):
    options = "--recipe", "whitening-course", *tiny(tmp_path, **changes)
    manifest = with_films(tmp_path, phantoms, [None] * 8)
    workbench("train", manifest, "--out", tmp_path / "bundle", *options, status=2)
    assert cause in capsys.readouterr().err and not list(tmp_path.rglob("*.pt"))
