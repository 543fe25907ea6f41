"""The buzzer and the switches, which only a person can hear and press."""

from collections import deque
from collections.abc import Callable, Iterable

from colpo.device.app.doctor.findings import Notes
from colpo.device.app.settings import Pins
from colpo.device.errors import BadInput
from colpo.hw.clock import Clock
from colpo.hw.parts import Button
from colpo.hw.rig import Rig

Ask = Callable[[str], None]

_SWITCHES = {
    "press": Button.PRESS,
    "next": Button.NEXT,
    "previous": Button.PREVIOUS,
    "pedal": Button.PRESS,
}
_PATIENCE_S = 8
_QUIET_S = 1  # long enough to take in the release, where a worn switch bounces too


def exercise_buzzer(rig: Rig, notes: Notes) -> str:
    rig.buzzer.beep(2)
    rig.clock.sleep(0.5)  # closing it would cut the beeps short
    return "its pin was driven; you should have heard two beeps"


def exercise_buttons(rig: Rig, pins: Pins, ask: Ask | None, notes: Notes) -> str:
    if not ask:
        return "their pins are free; they were not pressed, since this is no terminal"
    presses: deque[Button] = deque()
    rig.buttons.listen(presses.append)
    ask("Now the switches. Touch none until it is asked for.")
    rig.clock.sleep(_QUIET_S)
    if presses:
        raise BadInput(f"{_names(presses.copy())} fired untouched. Check its pull-up and wire.")
    faults, good = [], []
    for name, button in _SWITCHES.items():
        switch = f"`{name}` (pin {getattr(pins, name)})"
        ask(f"Press {switch} once, within {_PATIENCE_S} s.")
        seen = _await(presses, rig.clock)
        notes.fact(name, ", ".join(press.value for press in seen) or "nothing")
        if seen == [button]:
            good.append(name)
        elif set(seen) == {button}:
            notes.warn(f"{switch} gave {len(seen)} presses. If you pressed once, it bounces.")
        elif seen:
            faults.append(f"{switch} acted as {_names(seen)}: check the wires and the pins.")
        elif name == "pedal":
            notes.warn(f"{switch} gave no press. If one is fitted, it is loose or stuck.")
        else:
            faults.append(f"{switch} gave no press: it is loose, or stuck down.")
    if faults:
        raise BadInput(" ".join(faults))
    return f"one clean press from: {', '.join(good) or 'none'}"


def _await(presses: deque[Button], clock: Clock) -> list[Button]:
    deadline_s = clock.monotonic() + _PATIENCE_S
    while not presses and clock.monotonic() < deadline_s:
        clock.sleep(0.02)
    if presses:
        clock.sleep(_QUIET_S)
    return [presses.popleft() for _ in range(len(presses))]


def _names(presses: Iterable[Button]) -> str:
    return " and ".join(sorted({f"`{press.value}`" for press in presses}))
