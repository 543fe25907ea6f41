"""A self-test, a calibration and a whole exam, through the real picamera2 on each modelled sensor.

Each starting state draws the board, libcamera's generation, the kernel, the lights and the
distance. Pictures are judged by what the model knows that they saw. Times are on the simulated
clock, and count the camera alone, not the processor.

    scripts/campaign cameras [STATES] [--size 2592x1944] [--sensor imx708] [--first 0]
"""

import argparse
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from colpo.device.analysis.bundle import BUILT_IN, load_bundle
from colpo.device.records.photos import load_photo
from colpo.device.records.store import Records
from colpo.device.station import shooting
from colpo.device.station.capture import capture, expose
from colpo.device.station.commands import Do
from colpo.device.station.frames import colour
from colpo.hw.absent import Reconnecting
from colpo.hw.parts import LIGHTS, STANDARD_SIZE, Reagent
from colpo.hw.picamera import PiCamera
from colpo.hw.rig import Rig
from colpo.hw.sim.parts import SimulatedButtons, SimulatedBuzzer, SimulatedClock, SimulatedRing
from support.clinic import MORNING, StationUnderTest, photos_of, signed_in
from support.pi_camera import SENSORS, Hung, attach

MOST_GAIN = 2  # every drawn ring is bright enough to need no more
MOST_DEFOCUS = 0.5  # dioptres: it blurs about as much as the lens does at its best
GREY = 118, 0.1  # the card's level in a calibrated still, and the share by which it may miss
LIVE_FRAMES = 15
_bundle = cache(partial(load_bundle, BUILT_IN, threads=1))


class StagedCamera(Reconnecting):
    """The driver, with the station's cues passed to the scene, and the truth of each frame kept."""

    simulated = True

    def __init__(self, sensor, size):
        super().__init__(lambda: PiCamera("standard", *size))
        self.next_patient, self.apply, self.dock = sensor.next_patient, sensor.apply, sensor.dock
        self.sensor, self.truth = sensor, {}

    def read(self, *, preview=False):
        frame = super().read(preview=preview)
        self.truth[frame.began_s] = self.sensor.seen[-1]
        return frame


@dataclass
class Timings:
    live_fps: list = field(default_factory=list)
    pair_s: list = field(default_factory=list)
    calibration_s: list = field(default_factory=list)


def drawn(seed):
    rng = np.random.default_rng([seed, 3])
    return {
        "platform": ("vc4", "pisp")[rng.integers(2)],
        "generation": ("modes", "zeros")[rng.integers(2)],
        "newer_kernel": bool(rng.integers(2)),
    }


def check_healthy(station):
    assert not station.view.condition.faults, dict(station.view.condition.faults)


def obey(station, command):
    station.send(command)
    while station.view.condition.testing:
        station.tick()
    check_healthy(station)


def check_lit(camera, bursts):
    for light, frames in bursts.items():
        for frame in frames:
            seen = camera.truth[frame.began_s].lights
            assert seen == {light}, f"a {light.value} picture saw {sorted(s.value for s in seen)}"


def calibrate(station, timings):
    rig, began_s = station.rig, station.rig.clock.monotonic()
    obey(station, Do.CALIBRATE)
    timings.calibration_s.append(rig.clock.monotonic() - began_s)
    assert station.view.condition.calibrated, station.view.condition.calibration_words
    exposures = {light: setting.exposure for light, setting in station.device.calibration.items()}
    for light, exposure in exposures.items():
        assert exposure.gain <= MOST_GAIN, f"{light.value} is calibrated at {exposure}"
    # It was calibrated on previews, which may come from a mode of another sensitivity.
    bursts = capture(rig.camera, rig.ring, rig.clock, LIGHTS, 1, exposures)
    check_lit(rig.camera, bursts)
    for light, (frame,) in bursts.items():
        levels = colour(frame)[np.array(light.colour) > 0.5]
        assert np.allclose(levels, GREY[0], rtol=GREY[1]), f"the card is {levels} in {light.value}"
    obey(station, Do.SELF_TEST)


def examine(station, timings):
    camera, clock, presses, rates = station.rig.camera, station.rig.clock, [], []

    def pressed(*arguments):
        began_s = clock.monotonic()
        presses.append(bursts := dict(expose(*arguments)))
        if len(bursts) == len(LIGHTS):
            timings.pair_s.append(clock.monotonic() - began_s)
        yield from bursts.items()

    def watch():
        check_healthy(station)
        if station.view.state.live and presses and not rates:  # once it has had to come back
            station.tick()  # this frame was already waiting
            began_s, before = clock.monotonic(), len(camera.truth)
            for _ in range(LIVE_FRAMES):
                station.tick()
            rates.append((len(camera.truth) - before) / (clock.monotonic() - began_s))

    with patch.object(shooting, "expose", pressed):
        exam = station.play(watch=watch)
    timings.live_fps += rates
    assert {shot.reagent for shot in exam.shots} == set(Reagent), "a picture is missing"
    for bursts in presses:
        check_lit(camera, bursts)
        worst = max(abs(camera.truth[f.began_s].defocus) for b in bursts.values() for f in b)
        assert worst <= MOST_DEFOCUS, f"a picture is {worst:.2f} dioptres out of focus"
    for shot in exam.shots:
        assert not shot.faults, f"under {shot.reagent.value}: {shot.faults}"
    return exam


def check_saved(data, exam, size):
    with closing(Records(data, simulated=True)) as records:
        saved = records.exam(exam.id)
    assert saved.completed and photos_of(saved) == photos_of(exam), "the exam was not saved whole"
    for photo in photos_of(saved):
        assert load_photo(data, exam.id, photo).shape[1::-1] == size, "a picture has another size"


def trial(name, seed, size, timings):
    clock = SimulatedClock(MORNING)
    ring = SimulatedRing(clock)
    with (
        tempfile.TemporaryDirectory() as folder,
        attach(name, ring, clock, seed, **drawn(seed)) as sensor,
    ):
        rig = Rig(StagedCamera(sensor, size), ring, SimulatedButtons(), SimulatedBuzzer(), clock)
        with closing(StationUnderTest(rig, Path(folder), load=_bundle)) as station:
            obey(signed_in(station), Do.SELF_TEST)
            calibrate(station, timings)
            exam = examine(station, timings)
            assert not sensor.adapting, "lens shading or contrast still follows the scene"
            assert not sensor.requests_held, "a request was never released"
        check_saved(Path(folder), exam, size)


def spread(values):
    if not values:
        return "not reached"
    return f"{np.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("states", nargs="?", type=int, default=100)
    parser.add_argument("--size", default="{}x{}".format(*STANDARD_SIZE))
    parser.add_argument("--sensor", choices=SENSORS)
    parser.add_argument("--first", type=int, default=0, help="the first state's seed")
    options = parser.parse_args()
    size, failed = tuple(map(int, options.size.split("x"))), 0
    for name in [options.sensor] if options.sensor else SENSORS:
        timings, failures = Timings(), 0
        for seed in range(options.first, options.first + options.states):
            try:
                trial(name, seed, size, timings)
            except (AssertionError, Hung) as error:
                failures += 1
                print(f"{name}, state {seed}, {drawn(seed)}: {error}", file=sys.stderr)
        print(
            f"{name}: {failures} of {options.states} failed. Median (and range) of live frames a "
            f"second {spread(timings.live_fps)}; seconds for a pair {spread(timings.pair_s)}, "
            f"and to calibrate {spread(timings.calibration_s)}.",
            flush=True,
        )
        failed += failures
    if failed:
        sys.exit(f"{failed} failed.")
    print("Every exam passed.")


if __name__ == "__main__":
    main()
