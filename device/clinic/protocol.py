"""How a programme wants its exams run: the `[protocol]` table of the settings."""

from typing import Annotated, Literal

import msgspec

from colpo.device.clinic.questions import Section, section

Use = Literal["required", "optional", "off"]
_Seconds = Annotated[int, msgspec.Meta(ge=0, le=600)]
_INTAKE = tuple(step.value for step in section(Section.INTAKE))


class Protocol(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ask: tuple[str, ...] = _INTAKE
    before_acid: Use = "required"
    iodine: Use = "optional"
    swede: Use = "optional"
    # The worst lesion shows in 97% at one and at three minutes (doi:10.1055/s-0040-1718144).
    window_s: tuple[_Seconds, _Seconds] = (60, 180)
    pairs_at_s: Annotated[tuple[_Seconds, ...], msgspec.Meta(min_length=1, max_length=8)] = (
        60,
        120,
    )
    burst: Annotated[int, msgspec.Meta(ge=1, le=5)] = 3
    hands_free: bool = True
    film: bool = True

    def __post_init__(self) -> None:
        if unknown := set(self.ask) - set(_INTAKE):
            raise ValueError(f"ask has {min(unknown)!r}, which is not among {', '.join(_INTAKE)}")
        opens, closes = self.window_s
        if opens >= closes:
            raise ValueError("window_s must open before it closes")
        if not all(opens <= due < closes for due in self.pairs_at_s):
            raise ValueError("pairs_at_s must lie within window_s")

    def in_window(self, seconds_since_acid: float | None) -> bool:
        opens, closes = self.window_s
        return seconds_since_acid is not None and opens <= seconds_since_acid <= closes
