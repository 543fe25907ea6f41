"""Which of the sensor's modes give stills and the live view, and so what the camera is called."""

from dataclasses import dataclass
from typing import Any

from colpo.hw.parts import STANDARD_SIZE, camera_name

Size = tuple[int, int]
Crop = tuple[int, int, int, int]  # left, top, width and height, in the sensor's pixels

# The view that a plain name stands for. Bundles are validated on it, so never change a line.
_STANDARD_MODES = {
    "imx219": (3280, 2464),
    "imx477": (4056, 3040),
    "imx519": (3840, 2160),
    "imx708": (4608, 2592),
    "ov5647": (2592, 1944),
}
_SMOOTH_FPS = 25
_PREVIEW_WIDTH = 832
_LIVE_FRAME_US = 33_333


@dataclass(frozen=True)
class Mode:
    size: Size
    bits: int
    fps: float
    field: Crop

    def __str__(self) -> str:
        return f"{self.size[0]}x{self.size[1]}, {self.bits} bits, up to {self.fps:g} fps"

    @property
    def pinned(self) -> dict[str, Any]:
        return {"output_size": self.size, "bit_depth": self.bits}

    def sees(self, crop: Crop) -> bool:
        left, top, width, height = self.field
        return 0 <= crop[0] - left <= width - crop[2] and 0 <= crop[1] - top <= height - crop[3]


@dataclass(frozen=True, eq=False)
class Stream:
    mode: Mode
    configuration: dict[str, Any]
    sensitivity: float  # binning makes some sensors brighter

    @property
    def size(self) -> Size:
        width, height = self.configuration["main"]["size"]
        return width, height


@dataclass(frozen=True)
class Plan:
    name: str
    modes: tuple[Mode, ...]
    crop: Crop
    still: Stream
    live: Stream
    limits: dict[str, tuple[Any, Any, Any]]  # each control's least, most and default, for stills


def plan(camera: Any, profile: str, size: Size) -> Plan:
    """Tries each configuration on a stopped Picamera2, and goes by what it reads back."""
    modes = tuple(
        Mode(tuple(mode["size"]), mode["bit_depth"], mode["fps"], tuple(mode["crop_limits"]))
        for mode in camera.sensor_modes
    )
    model = camera.camera_properties["Model"]
    standard = _STANDARD_MODES.get(model.split("_")[0])  # as in imx708_wide
    pin = size == STANDARD_SIZE and any(mode.size == standard for mode in modes)
    stills = camera.create_still_configuration(
        main={"size": size, "format": "BGR888"},  # R, G, B in memory
        raw=None,
        buffer_count=3,
        sensor={"output_size": standard} if pin else {},
    )
    still = _tried(camera, stills, modes)
    limits = camera.camera_controls
    crop = tuple(limits["ScalerCrop"][2])

    if standard:
        plain = still.mode.size == standard
    else:  # the whole sensor is the one view that no kernel can change
        whole = camera.camera_properties["PixelArrayActiveAreas"][0]
        plain = still.mode.field[2:] == tuple(whole[2:])
    view = () if plain and still.size == STANDARD_SIZE else (still.size, still.mode.size)

    smooth = [mode for mode in modes if mode.fps >= _SMOOTH_FPS and mode.sees(crop)]
    width = min(_PREVIEW_WIDTH, still.size[0])
    height = round(width * still.size[1] / still.size[0] / 2) * 2
    quick = max(smooth, key=lambda m: (m == still.mode, m.bits, m.size), default=still.mode)
    previews = camera.create_preview_configuration(
        main={"size": (width, height), "format": "BGR888"},
        raw=None,
        use_case="live",  # buffers are kept by this name, and listing the modes took "preview"
        sensor=quick.pinned,
        controls={"ScalerCrop": crop, "FrameDurationLimits": (_LIVE_FRAME_US, _LIVE_FRAME_US)},
    )
    live = _tried(camera, previews, modes)
    camera.allocator.deallocate("preview")
    return Plan(camera_name(model, profile, *view), modes, crop, still, live, limits)


def _tried(camera: Any, configuration: dict[str, Any], modes: tuple[Mode, ...]) -> Stream:
    camera.configure(configuration)
    chosen = camera.camera_configuration()
    mode = next(mode for mode in modes if mode.pinned == chosen["sensor"])
    return Stream(mode, chosen, camera.camera_properties.get("SensorSensitivity", 1.0))
