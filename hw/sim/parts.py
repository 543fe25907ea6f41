"""A ring, buttons, a buzzer and a clock that exist in memory, and record what happened."""

from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta

from colpo.hw.clock import Clock
from colpo.hw.parts import Button, Light

_REMEMBERED = 1000


class SimulatedClock(Clock):
    """Sleeping takes no real time, so a three-minute exam plays in a moment."""

    def __init__(self, date: datetime | None = None) -> None:
        self.date = date or super().now()  # at monotonic zero; change it to make the clock jump
        self._seconds = 0.0

    def monotonic(self) -> float:
        return self._seconds

    def now(self) -> datetime:
        return self.date + timedelta(seconds=self._seconds)

    def sleep(self, seconds: float) -> None:
        self._seconds += max(seconds, 0)


class SimulatedRing:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.history: deque[tuple[float, Light]] = deque(maxlen=_REMEMBERED)
        self.dead: set[Light] = set()
        self.strength: dict[Light, float] = {}  # below 1 for an LED that has dimmed

    @property
    def light(self) -> Light:
        return self.history[-1][1] if self.history else Light.OFF

    def show(self, light: Light) -> None:
        if light is not self.light:
            self.history.append((self._clock.monotonic(), light))

    def shining_at(self, moment_s: float) -> Light:
        changes = reversed(self.history.copy())
        light = next((light for since_s, light in changes if since_s <= moment_s), Light.OFF)
        return Light.OFF if light in self.dead else light

    def close(self) -> None:
        self.show(Light.OFF)


class SimulatedButtons:
    def __init__(self) -> None:
        self._listeners: list[Callable[[Button], None]] = []

    def listen(self, pressed: Callable[[Button], None]) -> None:
        self._listeners.append(pressed)

    def press(self, button: Button = Button.PRESS) -> None:
        for listener in self._listeners:
            listener(button)

    def close(self) -> None:
        self._listeners.clear()


class SimulatedBuzzer:
    def __init__(self) -> None:
        self.history: deque[int] = deque(maxlen=_REMEMBERED)

    def beep(self, times: int) -> None:
        self.history.append(times)

    def close(self) -> None:
        pass
