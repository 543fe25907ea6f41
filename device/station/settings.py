"""The settings that the station obeys: the programme's, and the builder's for the board."""

from typing import Annotated

import msgspec

from colpo.device.files.toml import Table
from colpo.device.usb.settings import ProgrammeSettings


class Board(Table, frozen=True):
    longest_light_s: Annotated[int, msgspec.Meta(ge=10, le=900)] = 240
    clock_has_battery: bool = False


class StationSettings(ProgrammeSettings, frozen=True):
    board: Board = Board()
