"""The film, against clips whose truth is known."""

import pickle
from functools import cache

import cv2
import msgspec
import numpy as np
import pytest

from colpo.device.analysis.film import Filming, Map, Reason, decode, encode, legend, paint
from colpo.device.errors import BadInput
from colpo.hw.parts import Light, Reagent
from colpo.hw.sim.anatomy import Grade
from colpo.hw.sim.optics import Pose, photograph
from colpo.hw.sim.phantom import Phantom
from colpo.kernels.geometry import carried
from support.clips import Clip, Patch, mottled, score
from support.shared import needs_shared, photographs

QUICK = Patch(rise_s=8, fade_s=60)


def filmed(clip, times, change=lambda rgb, _: rgb):
    return score(clip, ((seconds, change(clip.frame(seconds), seconds)) for seconds in times))


@cache
def whitened():
    return filmed(Clip(mottled(), 1, QUICK), range(60)).film


@needs_shared
@pytest.mark.parametrize("number", range(2))
def test_real_mucosa_meets_the_bars(number):
    clip = Clip.drawn(photographs("train")[number], number, 110, whitens=number % 2 == 0)
    found = filmed(clip, np.arange(0, 110, 1.5))
    assert found.error < 0.005
    assert not found.false_fixes
    assert len(encode(found.film)) < 400_000
    if clip.patch:
        assert found.dice > 0.85
        assert abs(found.peak_error_s) < 10
    else:
        assert found.film.whitened_share < 0.01
        assert found.film.peak_s is None


@pytest.mark.parametrize("grade", [Grade.NORMAL, Grade.CIN3])
def test_a_phantom_whitens_in_its_lesion_and_its_columnar_zone(grade):
    phantom, rng, filming = Phantom(2, grade), np.random.default_rng(0), Filming()
    for seconds in (-30, *range(6, 180, 8)):
        scene = phantom.scene(Light.WHITE, Reagent.ACID, max(seconds, 0))
        assert filming.add(photograph(scene, Pose(*rng.normal(0, 0.01, 2)), rng), seconds).tracked
    film, matrix = filming.finish(), filming.place(scene)
    assert film.reasons == ()
    opening = np.multiply(carried(matrix, film.opening), phantom.size)
    assert np.hypot(*(opening - phantom.opening)) < 20
    rows, columns = np.nonzero(film.region)
    x, y, _ = matrix @ [(columns + 0.5) / 64, (rows + 0.5) / 64, np.ones(len(rows))]
    x, y, white = (800 * x).astype(int), (600 * y).astype(int), film.whitened[film.region]
    lesion = phantom.lesion_mask[y, x]
    far = np.hypot(x - opening[0], y - opening[1]) > 0.3 * (phantom.box[2] - phantom.box[0])
    assert white[far & ~lesion].mean() < 0.03
    assert grade is Grade.NORMAL or white[lesion].mean() > 0.9


@pytest.mark.parametrize("rests", [(10, 22), (8, 36), (28, 99)])
def test_a_resting_swab_is_not_whitening(rests):
    assert filmed(Clip(mottled(), 2, swabs=[rests]), range(0, 40, 2)).film.whitened_share < 0.01


def test_blood_that_stays_does_not_make_the_rest_seem_to_whiten():
    def bleeding(rgb, seconds):
        return cv2.circle(rgb.copy(), (160, 130), 70, (150, 40, 45), -1) if seconds > 5 else rgb

    film = filmed(Clip(mottled(), 2), range(0, 70, 3), bleeding).film
    assert film.whitened_share < 0.01
    assert Reason.PART_UNSEEN in film.reasons


def test_a_lesion_over_most_of_the_view_is_not_taken_for_a_change_of_light():
    found = filmed(Clip(mottled(), 3, Patch(0, 0, 0.31, 0.35, 8, 60)), range(0, 40, 2))
    assert found.film.whitened_share > 0.65
    assert found.dice > 0.9


def test_a_view_that_pales_all_over_is_remarked_on():
    found = filmed(Clip(mottled(), 3, Patch(0, 0, 2, 0.5, 8, 60)), range(0, 40, 2))
    assert Reason.ALL_PALED in found.film.reasons


@pytest.mark.parametrize("patch", [None, QUICK])
def test_light_that_clips_red_neither_makes_whitening_nor_hides_it(patch):
    def brighter(rgb, seconds):
        return cv2.convertScaleAbs(rgb, alpha=1 + 0.4 * min(seconds / 15, 1))

    clip = Clip(mottled(), 4, patch)
    assert (brighter(clip.frame(20), 20)[..., 0] == 255).mean() > 0.05
    found = filmed(clip, range(0, 40, 2), brighter)
    assert found.dice > 0.85 if patch else found.film.whitened_share < 0.01


def test_a_change_of_white_balance_does_not_move_the_peak():
    def cooler(rgb, seconds):
        return cv2.transform(rgb, np.diag([1 - 0.15 * np.clip(seconds / 20 - 1.5, 0, 1), 1, 1]))

    found = filmed(Clip(mottled(), 1, Patch(rise_s=6, fade_s=120)), range(0, 70, 2), cooler)
    assert abs(found.peak_error_s) < 5


def test_a_swab_that_crosses_clipped_red_leaves_no_whitening():
    filming, rgb = Filming(), mottled()[::2, ::2].astype(float)
    y, x = np.mgrid[:176, :176]
    rgb[np.hypot(x - 88, y - 88) < 40] *= (1, 1.35, 1.35)
    rgb *= 0.75 + 0.25 * np.exp(-((np.hypot(x - 88, y - 88) / 50) ** 2))[..., None]
    for seconds in range(40):
        frame = (rgb * (1 + 0.45 * min(seconds / 12, 1))).clip(0, 248)  # as a codec clips
        if seconds == 25:
            frame[60:120, 60:120] = 150
        filming.add(frame.astype(np.uint8), seconds)
    assert filming.finish().whitened_share < 0.01


@pytest.mark.parametrize(
    ("rows", "columns", "opening"),
    [((200, 216), (140, 164), (0.43, 0.59)), ((200, 216), (0, 352), (0.5, 0.5))],
    ids=["hollow", "fold"],
)
def test_hours_are_counted_around_a_hollow_only_if_tissue_surrounds_it(rows, columns, opening):
    filming, rgb = Filming(), mottled()
    rgb[slice(*rows), slice(*columns)] //= 4
    filming.add(rgb, 0)
    assert filming.finish().opening == pytest.approx(opening, abs=0.03)


def test_the_view_is_found_again_after_a_quarter_turn():
    clip, filming = Clip(mottled(), 5, QUICK, size=(240, 240)), Filming()
    upright = [filming.add(clip.frame(seconds), seconds) for seconds in range(4)][-1]
    fixes = [filming.add(np.rot90(clip.frame(3)), seconds) for seconds in range(4, 18)]
    x, y = carried(upright.matrix, (0.3, 0.6))
    assert carried(fixes[-1].matrix, (0.3, 0.6)) == pytest.approx((y, 1 - x), abs=0.005)


@pytest.mark.parametrize(("from_s", "glare"), [(3, (7, 8, 9, 10)), (9, (6, 6, 6, 6))])
def test_other_tissue_is_never_taken_for_the_cervix(from_s, glare):
    filming = Filming()
    assert all(
        filming.add(Clip(mottled(), 6).frame(seconds), seconds).tracked for seconds in (0, 2)
    )
    others = [Clip(mottled(seed), look).frame(0) for seed, look in enumerate(glare, 1)]
    assert not any(filming.add(others[n % 4], from_s + n).tracked for n in range(20))
    assert filming.place(others[0]) is None
    assert filming.finish().reasons == (Reason.NOT_TRACKED,)


def test_motion_is_in_widths_per_second_and_a_still_of_any_size_is_placed():
    rgb, filming = mottled(), Filming()
    filming.add(rgb[20:320, 20:320], 0)
    fix = filming.add(rgb[20:320, 26:326], 0.1)
    assert fix.motion == pytest.approx(6 / 300 / 0.1, rel=0.1)
    large = cv2.resize(rgb[20:320, 26:326], (1900, 1900))
    np.testing.assert_allclose(filming.place(large), fix.matrix, atol=0.004)
    assert filming.add(rgb[20:320, 26:326], 0.2).motion < 0.02


@pytest.mark.parametrize("opening", ["black", "blur", "other tissue"])
def test_what_a_clip_opens_on_is_forgotten(opening):
    def change(rgb, seconds):
        blurred, other = cv2.GaussianBlur(rgb, (0, 0), 4), Clip(mottled(1), 6).frame(seconds)
        first = {"black": 0 * rgb, "blur": blurred, "other tissue": other}[opening]
        return first if seconds <= 2 else rgb

    found = filmed(Clip(mottled(), 1, Patch(rise_s=20)), (0, 1, 2, 3, *range(4, 40, 2)), change)
    assert found.film.seconds[0] == 3
    assert found.dice > 0.85


def test_a_baseline_outlasts_what_hides_the_cervix_soon_after():
    def change(rgb, seconds):
        return Clip(mottled(1), 6).frame(seconds) if 3 <= seconds < 10 else rgb

    found = filmed(Clip(mottled(), 1, QUICK), (0, 1, 2, 3, *range(4, 40, 2)), change)
    assert found.film.seconds[0] == 0
    assert found.dice > 0.85


def test_a_false_start_before_the_acid_is_forgotten():
    clip, filming = Clip(mottled(), 1, QUICK), Filming()
    filming.add(mottled(1), -9)
    for seconds in range(-4, 40, 2):
        filming.add(clip.frame(seconds), seconds)
    assert filming.finish().whitened_share == pytest.approx(whitened().whitened_share, abs=0.03)


@pytest.mark.parametrize(
    ("times", "change", "reason"),
    [
        ((), None, Reason.TOO_SHORT),
        (range(10), lambda rgb, _: rgb, Reason.TOO_SHORT),
        (range(30, 60, 2), lambda rgb, _: rgb, Reason.NO_BASELINE),
        (range(0, 30, 2), lambda rgb, _: 0 * rgb, Reason.NOT_TRACKED),
        (range(0, 30, 2), lambda rgb, _: 0 * rgb + 200, Reason.NOT_TRACKED),
        (range(0, 30, 2), lambda rgb, _: rgb[:2, :3], Reason.NOT_TRACKED),
        (range(0, 30, 2), lambda rgb, _: rgb // 5, Reason.TOO_LITTLE_SEEN),
    ],
)
def test_with_too_little_to_go_on_there_is_a_reason_and_no_figure(times, change, reason):
    film = decode(encode(filmed(Clip(mottled(), 1, QUICK), times, change).film), "film")
    assert film.reasons == (reason,)
    assert (film.whitened_share, film.by_hour(), film.peak_s) == (None, None, None)
    assert film.features == {}
    assert all(np.isnan(film.map(which)).all() for which in Map)
    assert (paint(mottled(), film, np.eye(3)) == mottled()).all()


@pytest.mark.parametrize("times", [range(0, 21, 2), (*range(0, 13, 2), *range(60, 80, 2))])
def test_a_peak_that_was_not_seen_is_not_given(times):
    film = filmed(Clip(mottled(), 1, Patch(rise_s=20, fade_s=70)), times).film
    assert film.whitened_share > 0.05
    assert film.peak_s is None
    assert Reason.PEAK_UNSEEN in film.reasons


def test_the_maps_and_curves_follow_the_truth():
    film = whitened()
    assert 3 in film.whitened_hours
    assert 9 not in film.whitened_hours
    y, x = (np.argwhere(film.whitened).mean(0) + 0.5) / 64
    seconds, rises = film.curve(x, y)
    assert np.corrcoef(rises, QUICK.course(seconds))[0, 1] > 0.97
    features, top = film.features, QUICK.course(QUICK.peak_s)
    assert features["film_persistence"] == pytest.approx(QUICK.course(58) / top, abs=0.15)
    half_s = np.argmax(QUICK.course(np.arange(200) / 10) > top / 2) / 10
    assert features["film_strength"] / 2 / features["film_speed"] == pytest.approx(half_s, abs=2)
    assert not len(film.curve(0.01, 0.01)[0])
    assert not len(film.curve(1.2, 0.5)[0])


def test_a_painted_map_lies_on_the_patch_and_reads_without_colour():
    film, plain = whitened(), np.full((128, 256, 3), (200, 120, 120), np.uint8)
    painted = paint(plain, film, np.array([[0.5, 0, 0.5], [0, 1, 0], [0, 0, 1]]), Map.STRENGTH)
    assert (painted[:, :126] == plain[:, :126]).all()
    assert (painted[::2, 128::2] != plain[::2, 128::2]).any(2)[film.whitened].mean() > 0.95
    greys = np.array([colour for _, colour in legend(Map.STRENGTH)]) @ (0.3, 0.59, 0.11)
    assert (np.diff(greys) < -35).all()


def test_a_stored_film_reads_the_same():
    film = whitened()
    stored = decode(encode(film), "film")
    np.testing.assert_array_equal(stored.rises, film.rises)
    assert (stored.features, stored.by_hour()) == (film.features, film.by_hour())
    assert (stored.still(-1) == film.still(-1)).all()


@pytest.mark.parametrize(
    "change",
    [
        {"film": 2},
        {"seconds": [0.0]},
        {"rises": b"x"},
        {"stills": []},
        {"opening": (2, 0)},
        {"peak_s": float("nan")},
        {"reasons": ["OTHER"]},
    ],
)
def test_a_damaged_film_is_refused(change):
    data = encode(whitened())
    for damaged in (msgspec.msgpack.encode(msgspec.msgpack.decode(data) | change), data[:-9], b""):
        with pytest.raises(BadInput, match=r"^exam\.film: "):
            decode(damaged, "exam.film")


def test_what_is_kept_does_not_grow_with_the_film():
    rgb, filming = mottled(), Filming()
    for seconds in range(0, 900, 4):
        filming.add(rgb, seconds)
    assert len(pickle.dumps(filming)) < 3e6  # every sample would be 3.7 MB
    assert np.diff(filming.finish().seconds).max() < 50
