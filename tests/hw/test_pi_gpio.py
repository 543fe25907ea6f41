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
