"""`colpo whitening`, on video files that another library wrote."""

import json
import os
from functools import cache

import cv2
import numpy as np
import pytest

from colpo.device.analysis.pictures import read_picture, write_picture
from colpo.device.app.cli import main
from support.clips import Clip, Patch, mottled, write

PATCH = Patch(x=0.16, radius=0.1, rise_s=8, fade_s=50)  # at three o'clock
TIMES = (*np.arange(0, 8, 0.5), *range(8, 50, 2))  # the rate changes
KINDS = {"mp4": "libx264", "mkv": "libx264", "avi": "mjpeg"}


@cache
def frames():
    clip = Clip(mottled(), 1, PATCH)
    return [(seconds, clip.frame(seconds)) for seconds in TIMES]


def measured(capfd, *arguments):
    assert main(["whitening", *map(str, arguments), "--json"]) == 0
    return json.loads(capfd.readouterr().out)


def refused(capfd, path, *options):
    capfd.readouterr()
    assert main(["whitening", str(path), *map(str, options)]) == 2
    out, err = capfd.readouterr()
    assert not out
    assert err.count("\n") == 1  # and so nothing from FFmpeg
    return err.rpartition("\r")[2]


@pytest.mark.parametrize("suffix", KINDS)
def test_each_kind_of_file_is_read_by_its_own_clock_and_refused_if_cut(tmp_path, capfd, suffix):
    write(path := tmp_path / f"clip.{suffix}", frames(), KINDS[suffix])
    path = path.rename(tmp_path / f"100%d é *.{suffix}")
    found = measured(capfd, path)
    assert (found["tracked_share"], found["reasons"]) == (1, [])
    assert found["whitened_share"] == pytest.approx(0.1**2 / 0.35**2, abs=0.03)
    assert found["peak_s"] == pytest.approx(PATCH.peak_s, abs=5)
    assert len(found["whitening_by_hour"]) == 12
    assert np.argmax(found["whitening_by_hour"]) + 1 == 3
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert refused(capfd, path) == f"colpo: {path}: the video is cut short\n"


@pytest.mark.parametrize(("suffix", "codec", "most"), [("mp4", "mp4v", 0.6), ("avi", "MJPG", 0)])
def test_a_plain_blend_to_white_in_a_file_of_opencvs(tmp_path, capfd, suffix, codec, most):
    path, tissue = tmp_path / f"clip.{suffix}", cv2.resize(mottled(), (240, 240))[..., ::-1]
    patch = cv2.circle(np.zeros((240, 240)), (120, 180), 30, 1, -1)[..., None]
    file = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 2, (240, 240))
    for seconds in np.arange(0, 45, 0.5):
        white = patch * np.interp(seconds, (3, 20, 60), (0, most, 0))
        bgr = cv2.convertScaleAbs(tissue + white * (240 - tissue), alpha=1 + np.sin(seconds) / 8)
        shake = np.array([[1, 0, 5 * np.sin(seconds)], [0, 1, 4 * np.cos(2 * seconds)]])
        bgr = cv2.warpAffine(bgr, shake, (240, 240))
        if 30 < seconds < 33:
            cv2.circle(bgr, (int(60 * (seconds - 29)), 90), 45, (200, 200, 200), -1)
        file.write(0 * bgr if 10 < seconds < 12 else bgr)
    file.release()
    found = measured(capfd, path)
    assert found["tracked_share"] == pytest.approx(87 / 90, abs=0.02)
    if most:
        assert found["whitened_share"] == pytest.approx(30**2 / 115**2, abs=0.015)
        assert np.argmax(found["whitening_by_hour"]) + 1 == 6
        assert found["peak_s"] == pytest.approx(20, abs=4)
    else:
        assert (found["whitened_share"], found["peak_s"], found["reasons"]) == (0, None, [])


def test_hours_are_as_a_player_shows_a_phones_clip(tmp_path, capfd):
    write(tmp_path / "clip.mp4", frames(), rotation=90)  # anticlockwise
    found = measured(capfd, tmp_path / "clip.mp4", "--picture", tmp_path / "out.png")
    assert np.argmax(found["whitening_by_hour"]) + 1 == 12
    assert read_picture(tmp_path / "out.png").shape[0] > 800


def test_a_clip_that_cannot_be_tracked_gives_reasons_and_no_figure(tmp_path, capfd):
    rng = np.random.default_rng(0)
    snow = (
        (seconds, rng.integers(256, size=(120, 160, 3), dtype=np.uint8)) for seconds in range(20)
    )
    write(tmp_path / "clip.mp4", snow)
    found = measured(capfd, tmp_path / "clip.mp4", "--picture", tmp_path / "out.png")
    assert found["reason_codes"] == ["not_tracked"]
    assert found["whitened_share"] is found["whitening_by_hour"] is found["peak_s"] is None
    assert main(["whitening", str(tmp_path / "clip.mp4")]) == 0
    assert "could not be followed" in capfd.readouterr().out


def playlist(path):
    write(path.with_name("other.mp4"), frames()[:3])
    path.write_text("ffconcat version 1.0\nfile other.mp4\n")


def still(path):
    write_picture(path.with_suffix(".jpg"), mottled())
    path.with_suffix(".jpg").rename(path)


def holed_avi(path):
    holed(avi := path.with_suffix(".avi"), "mjpeg")
    avi.rename(path)


def holed(path, codec="libx264"):
    write(path, frames(), codec)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "a folder"),
        (os.mkfifo, "a pipe"),
        (lambda path: path.write_text("words " * 999), "not a readable video"),
        (playlist, "not a readable video"),
        (still, "a still picture"),
        (lambda path: write(path, frames()[:1]), "a still picture"),
        (holed, "damaged"),
        (holed_avi, "damaged"),
        (lambda path: write(path, [(s, mottled()) for s in (0, 500, 1000)]), "of 15 minutes"),
        (lambda path: write(path, [(0, np.zeros((16, 4112, 3), np.uint8))]), "limit of 4096"),
    ],
)
def test_bad_input_is_refused_with_the_file_and_the_cause(tmp_path, capfd, make, cause):
    make(path := tmp_path / "clip.mp4")
    message = refused(capfd, path)
    assert message.startswith(f"colpo: {path}: ")
    assert cause in message.removeprefix(f"colpo: {path}: ")


@pytest.mark.parametrize("name", ["out.pdf", "absent/out.png"])
def test_a_picture_that_cannot_be_written_is_refused_first(tmp_path, capfd, name):
    assert name in refused(capfd, tmp_path / "clip.mp4", "--picture", tmp_path / name)
