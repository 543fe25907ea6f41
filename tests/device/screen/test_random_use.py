"""Random keys, bounce, delays and camera faults on the real screen.

Each woman's pictures carry her own level of blue, so a picture can be traced to her.
"""

import random

import cv2
import numpy as np
import pytest

from colpo.device.app.scripted_nurse import PIN
from colpo.device.clinic.questions import Step
from colpo.device.records.verify import verify
from colpo.device.screen.event_loop import run_pending
from colpo.device.screen.pane import Pane
from colpo.device.screen.widgets import OutcomeShape, PictureView
from colpo.device.station.commands import EnterPin
from colpo.hw.parts import Button, Light
from colpo.hw.rig import Rig
from colpo.hw.sim.camera import SimulatedCamera
from support.clinic import StationUnderTest, make_rig, signed_in

BLUES = {"1": 20, "2": 40, "3": 60}
TEXTURE = cv2.resize(np.random.default_rng(0).integers(100, 150, (60, 80), np.uint8), (320, 240))
RARE = (
    "Stop the exam",
    "Back",
    "Lock",
    "Language",
    "Supervisor",
    "Device",
    "Zoom 1×",
    "Green light",
    "Acid again",
    "Retake",
    *("No pictures", "Exam only, no pictures", "Last pictures", "No", "Practice"),
)


class MarkingCamera(SimulatedCamera):
    name, woman = "phantom", "1"

    def _expose(self, light, began_s, preview):
        """No gain may change the blue that she is known by."""
        if self._docked:
            return super()._expose(light, began_s, preview)
        return self._render(light, 0, preview)

    def _render(self, light, seconds_since_acid, preview):
        red = {Light.WHITE: 200, Light.GREEN: 20, Light.OFF: 0}[light]
        flat = np.ones_like(TEXTURE)
        return np.dstack([flat * red, TEXTURE * (red > 0), flat * BLUES[self.woman]])


def whole_pictures(nurse):
    """What lies behind each picture on the screen: a pane may show more margin than picture."""
    shown = (view for view in nurse.window.findChildren(PictureView) if view.isVisible())
    return [
        view.plate.picture if isinstance(view, Pane) else view.picture
        for view in shown
        if view.picture is not None
    ]


def act(nurse, camera, rng):
    station, roll, keys = nurse.station, rng.random(), nurse.keys
    if not station.view.operator:
        station.send(EnterPin("DEMO", PIN))
    elif not station.view.state and roll < 0.5:
        camera.woman = rng.choice(list(BLUES))
        nurse.window.home()
        nurse.window.refresh()
        nurse.scan(camera.woman)
        if "Start the exam" in nurse.keys:
            nurse.choose("Start the exam")
    elif roll < 0.03:
        camera.unplugged = rng.random() < 0.3
        station.rig.ring.dead = {Light.GREEN} if rng.random() < 0.2 else set()
    elif roll < 0.08:
        station.rig.clock.sleep(rng.choice([25, 61, 61, 400]))
    elif roll < 0.2:
        for _ in range(rng.randint(1, 4)):  # a bouncing switch
            station.rig.buttons.press(rng.choice(list(Button)))
            station.rig.clock.sleep(rng.choice([0.002, 0.1]))
    elif "Patient number" in nurse.words:
        nurse.window.home()
    elif keys:
        weights = [0.01 if words in RARE or words.isdigit() else 1 for words in keys]
        (key,) = rng.choices(list(keys.values()), weights)
        for _ in range(rng.choice([1, 1, 1, 2])):
            nurse.touch(key)
    for _ in range(rng.choice([1, 1, 3])):
        nurse.window.tick()
    station.rig.clock.sleep(rng.choice([0.05, 0.4, 0.4, 0.4]))


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_events_breaks_a_safety_rule(tmp_path, bundle, hire, seed):
    rng, parts = random.Random(seed), make_rig()
    camera = MarkingCamera(parts.ring, parts.clock)
    rig = Rig(camera, parts.ring, parts.buttons, parts.buzzer, parts.clock)
    station = signed_in(StationUnderTest(rig, tmp_path, bundle=bundle))
    nurse, results, pictures, idle_for = hire(station), 0, 0, 0
    for _ in range(900):
        act(nurse, camera, rng)
        nurse.window.refresh()
        run_pending()
        exam = station.exam
        for picture in whole_pictures(nurse):
            pictures += 1
            named = [number for number in BLUES if f"Patient {number}" in nurse.words]
            named += [n for n in BLUES if nurse.window.page.title.text().startswith(f"{n}: ")]
            assert named
            if "Purple is low" not in nurse.words:  # feature maps are in false colour
                blue = np.median(picture[..., 2])
                assert all(abs(blue - BLUES[number]) < 5 for number in named), (blue, nurse.words)
        if shapes := [s for s in nurse.window.findChildren(OutcomeShape) if s.isVisible()]:
            results += 1
            saved = station.records.exam(exam.id)
            assert saved.answers.impression
            assert saved.step is Step.RESULT
            assert shapes[0].outcome is saved.verdict[0]
        wanted = station.view.state and (
            station.view.state.capturing or (exam and station.view.state.live)
        )
        idle_for = 0 if wanted else idle_for + 1
        if idle_for > 2:  # frames that were already asked for are still taken
            assert rig.ring.light is Light.OFF
    assert results
    assert pictures
    assert verify(tmp_path) == []
    station.close()
