"""picamera2 0.3.38 as far as the driver uses it: real signatures, late controls, queued frames."""

import random
from collections import deque

import cv2
import numpy as np

from colpo.hw.parts import Light

PERIOD_S = 1 / 15
COLOURS = {light: tuple(np.multiply((210, 120, 110), light.colour).astype(int)) for light in Light}
AUTOMATIC = {"ExposureTime": 20_000, "AnalogueGain": 2.0, "ColourGains": (1.9, 1.5)}


class CompletedRequest:
    def __init__(self, camera, began_s, settings):
        self.camera, self.began_s, self.settings = camera, began_s, settings

    def get_metadata(self):
        stamp = round(self.began_s * 1e9) + 1000 * self.settings["ExposureTime"]
        return self.settings | {"SensorTimestamp": stamp + self.camera.stamp_error_ns}

    def make_array(self, name):
        stream, ring = self.camera.config[name], self.camera.ring
        width, height = stream["size"]
        rgb = np.empty((height, width, 3), np.uint8)
        for y in range(height):  # a rolling shutter
            rgb[y] = COLOURS[ring.shining_at(self.began_s + y / height * 0.03)]
        if stream["format"] == "YUV420":
            luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
            planes = [luma, blue[::2, ::2], red[::2, ::2]]
            return np.concatenate([plane.ravel() for plane in planes]).reshape(-1, width)
        return {"BGR888": rgb, "RGB888": rgb[..., ::-1]}[stream["format"]]

    def release(self):
        self.camera.held -= 1


class Picamera2:
    """Set `clock`, `ring` and `seed` on the class first. `latest` is the last one opened."""

    present, stamp_error_ns, seed = True, 0, 0

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        if not self.present:
            raise RuntimeError("No camera number 0 found")
        type(self).latest = self
        self.rng = random.Random(self.seed)
        self.camera_properties = {"Model": "imx708"}
        names = [*AUTOMATIC, "AwbEnable", *(["AfMode", "LensPosition"] * (self.seed % 2))]
        self.camera_controls = dict.fromkeys(names, (0, 1, 0))
        self.settings = AUTOMATIC | ({"LensPosition": 6.5} if self.seed % 2 else {})
        self.pending, self.queue = deque(), deque(maxlen=self.rng.randint(0, 6))
        self.frame, self.held, self.jobs = int(self.clock.monotonic() / PERIOD_S), 0, 0

    def create_still_configuration(
        self,
        main={},
        lores=None,
        raw={},
        transform=None,
        colour_space=None,
        buffer_count=1,
        controls={},
        display=None,
        encode=None,
        queue=True,
        sensor={},
        use_case="still",
    ):
        assert lores["format"] == "YUV420"
        assert all(np.less_equal(lores["size"], main["size"]))
        return {"main": main, "lores": lores}

    def configure(self, camera_config=None):
        self.config = camera_config

    def start(self, config=None, show_preview=False):
        assert self.config

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        settings = {name: value or AUTOMATIC.get(name) for name, value in controls.items()}
        settings["ExposureTime"] = settings["ExposureTime"] // 13 * 13  # whole rows
        self.pending.append((self.frame + self.rng.randint(2, 8), settings))

    def capture_request(self, wait=None, signal_function=None, flush=None):
        assert isinstance(wait, float), "this could block for ever"
        if not self.present:
            self.jobs += 1
            self.clock.sleep(wait)
            raise TimeoutError
        while (self.frame + 1) * PERIOD_S < self.clock.monotonic():
            self.queue.append(self._expose())
        self.held += 1
        if self.queue:
            return self.queue.popleft()
        self.clock.sleep((self.frame + 1) * PERIOD_S - self.clock.monotonic())
        return self._expose()

    def cancel_all_and_flush(self):
        self.jobs = 0

    def close(self):
        pass

    def _expose(self):
        while self.pending and self.pending[0][0] <= self.frame:
            self.settings = self.settings | self.pending.popleft()[1]
        self.frame += 1
        return CompletedRequest(self, (self.frame - 1) * PERIOD_S, self.settings)
