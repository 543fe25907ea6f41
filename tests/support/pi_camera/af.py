"""Autofocus, after libcamera's af.cpp: phase detection, with a sweep to fall back on."""

from support.pi_camera.controls import controls

Mode, State = controls.AfModeEnum, controls.AfStateEnum
_LOOP_GAIN = 0.3  # the part of its error that phase detection corrects in a frame: an estimate
_RETRIGGER_FRAMES = 10


class Af:
    def __init__(self, tuning, rng):
        self._tuning, self._rng = tuning, rng
        self.mode, self.paused = Mode.Manual, False
        self.position = self._target = None  # in dioptres
        self._range, self._speed = 0, tuning["speeds"]["normal"]
        self._report, self._search = State.Idle, None
        self._skip = tuning["skip_frames"]
        self._error, self._light = None, 0

    @property
    def limits(self):
        return self._tuning["map"][0], self._tuning["map"][-2], self._default

    @property
    def state(self):
        if self.mode == Mode.Manual:
            return State.Idle
        return State.Scanning if self.mode == Mode.Auto and self._search else self._report

    def apply(self, given):
        if given.get("AfMode", self.mode) != self.mode:
            self.mode, self.paused = given["AfMode"], False
            self._search = self._follow() if self.mode == Mode.Continuous else None
            self._report = State.Scanning if self._search else State.Idle
        self._range = given.get("AfRange", self._range)
        if "AfSpeed" in given:
            self._speed = self._tuning["speeds"]["fast" if given["AfSpeed"] else "normal"]
        if "AfTrigger" in given and self.mode == Mode.Auto:
            if given["AfTrigger"] == controls.AfTriggerEnum.Start:
                self._search = self._search or self._once()
            else:
                self._search, self._report = None, State.Idle
        if "AfPause" in given and self.mode == Mode.Continuous:
            self.paused = given["AfPause"] != controls.AfPauseEnum.Resume
            self._search = None if self.paused else self._search or self._follow()
        if "LensPosition" in given and self.mode == Mode.Manual:
            self._target = min(max(given["LensPosition"], self.limits[0]), self.limits[1])
            self._move()

    def start(self):
        if self.position is None:
            self.position = self._target = self._default

    def process(self, error, light):
        """The error is in dioptres, or None where there is no detail to measure it by."""
        self._error, self._light = error, light
        if self._skip:
            self._skip -= 1
        elif self._search and next(self._search, "over") == "over":
            self._search = None
        self._move()

    @property
    def _default(self):
        return self._tuning["ranges"]["normal"]["default"]

    @property
    def _span(self):
        normal, macro = (self._tuning["ranges"][name] for name in ("normal", "macro"))
        near, far = (normal, macro, macro)[self._range], (normal, macro, normal)[self._range]
        return far["min"], near["max"]

    def _move(self):
        slew, here = self._speed["max_slew"], self.position
        self.position = self._target
        if here is not None:
            self.position = min(max(self._target, here - slew), here + slew)

    def _correct(self):
        """Like libcamera, it says Focused once the step is short, before the lens has arrived."""
        step, (far, near) = _LOOP_GAIN * self._error, self._span
        self._target = min(max(self.position + step, far), near)
        if abs(step) <= self._speed["max_slew"]:
            self._report = State.Focused
        else:
            self._report = State.Failed if self.position in (far, near) else State.Scanning

    def _once(self):
        left, blind = self._speed["pdaf_frames"], 0
        while left:
            if self._error is not None:
                left, blind = left - 1, 0
                self._correct()
            elif (blind := blind + 1) >= self._speed["dropout_frames"]:
                yield from self._sweep()
                return
            yield

    def _follow(self):
        blind, swept_in = 0, None
        while True:
            if self._error is not None:
                blind, swept_in = 0, self._light
                self._correct()
            elif swept_in is None or not 0.8 * swept_in <= self._light <= swept_in / 0.8:
                blind += 1
                if blind >= self._speed["dropout_frames"] + _RETRIGGER_FRAMES:
                    yield from self._sweep()
                    blind, swept_in = 0, self._light
            yield

    def _sweep(self):
        """With no detail anywhere, it fails, and leaves the lens where noise made a peak."""
        (self._target, near), self._report = self._span, State.Scanning
        while self._error is None and self._target < near:
            yield from self._arrive()
            self._target = min(self._target + self._speed["step_coarse"], near)
        found = self._error is not None
        best = self.position + self._error if found else self._rng.uniform(*self._span)
        self._target = min(max(best, self._span[0]), near)
        yield from self._arrive()
        self._report = State.Focused if found and self._target == best else State.Failed

    def _arrive(self):
        while self.position != self._target:
            yield
        yield from range(self._speed["step_frames"])
