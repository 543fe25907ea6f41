"""A bundle is valid for a field of view, and a format 1 bundle keeps the one that it had."""

from dataclasses import replace

import msgspec
import pytest

PLAIN = "imx708/standard"
NARROW, NARROWER = f"{PLAIN}@1280x720@1536x864", f"{PLAIN}@640x480@1536x864"


@pytest.fixture
def valid_at(open_station, bundle):
    def start(camera, format):
        card = msgspec.structs.replace(bundle.card, format=format, cameras=(PLAIN,))
        station = open_station(bundle=replace(bundle, card=card), real=True)
        station.rig.camera.name = camera
        station.tick()
        return station.view.condition.validated

    return start


def test_another_view_is_another_camera(valid_at):
    assert [valid_at(camera, 2) for camera in (NARROW, PLAIN)] == [False, True]


def test_a_format_1_bundle_keeps_the_view_that_it_was_running_with_and_no_other(valid_at):
    assert [valid_at(camera, 1) for camera in (NARROW, NARROWER, NARROW)] == [True, False, True]


def test_it_does_not_follow_a_later_change_of_view(valid_at):
    assert [valid_at(camera, 1) for camera in (PLAIN, NARROW)] == [True, False]


def test_nor_is_it_valid_on_a_device_that_got_it_later(valid_at):
    assert [valid_at(NARROW, format) for format in (2, 1)] == [False, False]


def test_nor_on_a_device_that_takes_its_profile_later(valid_at):
    cameras = "imx708/other", NARROW, PLAIN
    assert [valid_at(camera, 1) for camera in cameras] == [False, False, True]


def test_a_start_with_no_camera_does_not_cost_it_its_view(valid_at):
    assert [valid_at(camera, 1) for camera in ("unknown", NARROW)] == [False, True]
