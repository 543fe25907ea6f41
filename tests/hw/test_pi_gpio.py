import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from gpiozero.pins.mock import MockFactory

from colpo.hw.parts import LIGHTS, Button, HardwareError, Light
from colpo.hw.pi_gpio import PiButtons, PiRing


@pytest.fixture
def factory(monkeypatch):
    with MockFactory() as factory:
        monkeypatch.setattr("colpo.hw.pi_gpio.pin_factory", lambda _: factory)
        yield factory


def test_the_ring_goes_white_green_off_and_never_both(factory):
    ring = PiRing("", dict(zip(LIGHTS, [17, 27, 5, 6], strict=False)))
    pins, history = (factory.pin(17), factory.pin(27)), []
    for pin in pins:
        change = pin._change_state
        pin._change_state = lambda value, change=change: (
            change(value) and history.append(tuple(each.state for each in pins))
        )
    for light in (Light.WHITE, Light.GREEN, Light.WHITE):
        ring.show(light)
    ring.close()
    assert history == [(1, 0), (0, 0), (0, 1), (0, 0), (1, 0), (0, 0)]


def test_the_pedal_is_a_button(factory):
    buttons, seen = PiButtons("", {22: Button.PRESS, 23: Button.NEXT, 25: Button.PRESS}), []
    buttons.listen(seen.append)
    for pin in (23, 25):
        factory.pin(pin).drive_low()
        factory.pin(pin).drive_high()
    assert seen == [Button.NEXT, Button.PRESS]
    buttons.close()


def test_a_pin_that_does_not_exist_is_named(factory):
    with pytest.raises(HardwareError, match=r"ring: .*99"):
        PiRing("", {Light.WHITE: 17, Light.GREEN: 99})


needs_lgpio = pytest.mark.skipif(not find_spec("lgpio"), reason="lgpio has no wheel here")
RP1, OTHER = "pinctrl-rp1", "gpio-brcmstb@107d508500"


def on_a_pi_5(dev, chips, gpiozero="2.0.1.post3"):
    """From a folder in which nobody can write, not even root."""
    for number, label in chips.items():
        (dev / f"gpiochip{number}").write_text(label)
    script = Path(__file__).parents[1] / "support/modelled_lgpio.py"
    command = [sys.executable, script, dev, gpiozero]
    return json.loads(subprocess.check_output(command, cwd="/proc"))


@needs_lgpio
@pytest.mark.parametrize(
    ("chips", "gpiozero"),
    [({0: OTHER, 4: OTHER, 15: RP1}, "2.0.1.post3"), ({0: RP1, 4: RP1, 10: OTHER}, "2.0.1")],
)
def test_the_headers_chip_is_driven_from_any_folder(tmp_path, chips, gpiozero):
    seen = on_a_pi_5(tmp_path, chips, gpiozero)
    assert (seen["fault"], seen["cwd"]) == ("", "/proc")
    assert [write for write in seen["written"] if write[2]] == [[RP1, 17, True]]


@needs_lgpio
@pytest.mark.parametrize("chips", [{0: RP1, 4: OTHER}, {0: RP1}])
def test_a_gpiozero_that_ignores_the_chip_is_named_and_drives_nothing(tmp_path, chips):
    seen = on_a_pi_5(tmp_path, chips, "2.0.1")
    assert "gpiozero is too old to open gpiochip0" in seen["fault"]
    assert seen["written"] == []
