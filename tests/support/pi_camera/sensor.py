"""The camera that is plugged in: what a test stages, and the truth that it may check."""

import mmap
import os
import weakref
from collections import deque

import numpy as np

from support.pi_camera import isp, tuning
from support.pi_camera.pipeline import Pipeline
from support.pi_camera.scene import Scene
from support.pi_camera.sensors import CHIPS, with_newer_kernel


class Sensor(Scene):
    def __init__(
        self,
        name,
        ring,
        clock,
        seed,
        *,
        platform="vc4",
        generation="modes",
        newer_kernel=False,
        **scene,
    ):
        if platform not in tuning.TARGETS or generation not in ("modes", "zeros"):
            raise ValueError(f"no such platform or generation: {platform}, {generation}")
        super().__init__(ring, clock, seed, **scene)
        self.chip = name and (with_newer_kernel(CHIPS[name]) if newer_kernel else CHIPS[name])
        self.platform, self.generation, self.clock = platform, generation, clock
        self.rng = np.random.default_rng([seed, 2])
        self.spend = clock.sleep  # time in which no frame is delivered
        self.unplugged = False  # a loose cable: the camera is listed, and sends nothing
        self.seen = deque(maxlen=16)  # the last captures whose pixels were read
        self.opened = {}  # each open Picamera2, by its number
        self.pipeline = None
        self._manager = lambda: None
        self._unread = {}

    @property
    def streaming(self):
        return bool(self.pipeline and self.pipeline.streaming)

    @property
    def mode(self):
        return self.pipeline and self.pipeline.mode

    @property
    def field_of_view(self):
        """The main stream's x, y, width and height on the pixel array."""
        return self.pipeline.crops[0]

    @property
    def lens_position(self):
        return self.pipeline.ipa.af and self.pipeline.ipa.af.position

    @property
    def adapting(self):
        """Whether lens shading or contrast follows the scene, by the tuning that was loaded."""
        return self.pipeline.ipa.alsc.adaptive or self.pipeline.ipa.contrast.adaptive

    @property
    def requests_held(self):
        """By the code under test: neither queued in libcamera nor waiting in picamera2."""
        if not self.streaming:
            return 0
        waiting = len(self.pipeline.queue) + len(self.opened[0].completed_requests)
        return self.pipeline.configuration.at(0).buffer_count - waiting

    def manager(self, tunings):
        """libcamera has one at a time. It finds the cameras and reads their tuning as it starts."""
        manager = self._manager()
        if not manager:
            self.pipeline = None
            if self.chip:
                stock = tunings / f"{self.chip.name}.json"
                path = os.environ.get("LIBCAMERA_RPI_TUNING_FILE") or stock
                algorithms = tuning.algorithms_in(path, self.platform)
                self.pipeline = algorithms and Pipeline(self, algorithms)
            manager = _Manager(self.pipeline)
            self._manager = weakref.ref(manager)
        return manager

    def fill(self, buffer, stream, capture, crop):
        if not stream.raw:  # raw buffers stay blank
            self._unread[buffer.planes[0].fd] = stream, capture, crop

    def develop(self, fd):
        if fd in self._unread:
            stream, capture, crop = self._unread.pop(fd)
            with mmap.mmap(fd, stream.frame_size) as memory:
                isp.pack(capture.develop(crop, stream.shape), stream, memory)
            self.seen.append(capture)


class _Manager:
    version = "v0.7.1+modelled"

    def __init__(self, pipeline):
        self._pipeline = pipeline

    @property
    def cameras(self):
        return [_Camera(self, self._pipeline)] if self._pipeline else []

    def get_ready_requests(self):
        ready, self._pipeline.ready = self._pipeline.ready, []
        return ready


class _Camera:
    """As in the bindings, a camera keeps its manager alive."""

    def __init__(self, manager, pipeline):
        self._manager, self._pipeline = manager, pipeline

    def __getattr__(self, name):
        return getattr(self._pipeline, name)

    def __eq__(self, other):
        return self._pipeline is other._pipeline
