"""The three sensors, from the kernel's drivers and libcamera's cam_helper_imx*.cpp."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Mode:
    size: tuple[int, int]
    bits: int
    crop: tuple[int, int, int, int]  # of the pixel array: x, y, width, height
    line_us: float
    frame_lines: int  # at its fastest
    sensitivity: float = 1
    fewest_lines: int = 4
    line_step: int = 1

    @property
    def frame_us(self):
        return self.frame_lines * self.line_us


@dataclass(frozen=True)
class Chip:
    name: str
    modes: tuple[Mode, ...]
    gain_base: int  # a code gives base / (base - code)
    gain_codes: tuple[int, int]
    margin_lines: int  # by which a frame outlasts its exposure
    delay_frames: int  # its slowest control's, to which libcamera aligns the others
    daylight: tuple[float, float]  # its raw red and blue for a grey, with green as 1
    advertised_lines: int = 4  # the shortest exposure that its driver admits to
    has_lens: bool = False

    @property
    def array(self):
        return max(mode.size for mode in self.modes)

    def gain(self, code):
        return self.gain_base / (self.gain_base - code)

    def code(self, gain):
        least, most = self.gain_codes
        return min(max(int(self.gain_base - self.gain_base / gain), least), most)

    @property
    def gain_limits(self):
        return tuple(map(self.gain, self.gain_codes))


# A line's time is its length in pixel clocks over the pixel rate in MHz.
_IMX708 = (
    Mode((1536, 864), 10, (768, 432, 3072, 1728), 5216 / 566.4, 904, 2, line_step=2),
    Mode((2304, 1296), 10, (0, 0, 4608, 2592), 7824 / 585.6, 1336, 2, line_step=2),
    Mode((4608, 2592), 10, (0, 0, 4608, 2592), 15648 / 595.2, 2650, fewest_lines=8),
)
_IMX477 = (
    Mode((1332, 990), 10, (696, 528, 2664, 1980), 6664 / 840, 1050),
    Mode((2028, 1080), 12, (0, 440, 4056, 2160), 12740 / 840, 1318),
    Mode((2028, 1520), 12, (0, 0, 4056, 3040), 12740 / 840, 1648),
    Mode((4056, 3040), 12, (0, 0, 4056, 3040), 24000 / 840, 3500),
)
_IMX219 = tuple(
    Mode(size, bits, crop, 3448 / 182.4 / speed, size[1] + 32)
    for bits in (10, 8)
    for size, crop, speed in (
        ((640, 480), (1000, 752, 1280, 960), 2),
        ((1640, 1232), (0, 0, 3280, 2464), 2 if bits == 8 else 1),
        ((1920, 1080), (680, 692, 1920, 1080), 1),
        ((3280, 2464), (0, 0, 3280, 2464), 1),
    )
)
CHIPS = {
    "imx708": Chip("imx708", _IMX708, 1024, (112, 960), 48, 3, (0.48, 0.57), 1, has_lens=True),
    "imx477": Chip("imx477", _IMX477, 1024, (0, 978), 22, 3, (0.33, 0.68)),
    "imx219": Chip("imx219", _IMX219, 256, (0, 232), 4, 2, (0.61, 0.67)),
}


def with_newer_kernel(chip):
    """The imx477 gains a 16:9 mode, and every mode at every depth. These rates are approximate."""
    if chip.name != "imx477":
        return chip
    views = [(mode.size, mode.crop) for mode in chip.modes]
    views.insert(3, ((4056, 2160), (0, 440, 4056, 2160)))
    modes = (
        Mode(size, bits, crop, 1e6 / (fps * 12 / bits) / (size[1] + 48), size[1] + 48)
        for bits in (10, 12, 8)
        for (size, crop), fps in zip(views, (101.7, 62.8, 45.2, 16.4, 11.7), strict=True)
    )
    return replace(chip, modes=tuple(modes))
