"""What a check finds, and how one is run so that its failure stays its own."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.hw.parts import HardwareError, Part


class Also(Enum):
    """What the doctor looks at besides the parts."""

    SERVICE = "service"
    CLOCK = "clock"
    STICK = "stick"
    VAULT = "vault"


Subject = Part | Also


class State(Enum):
    """The installer refuses an upgrade that loses an `ok`. So a fault is only what stops a part
    from being used, and anything less is a warning on a line of its own."""

    OK = "ok"
    FAULT = "FAULT"
    SKIPPED = "skip"


@dataclass
class Notes:
    """What a check writes down as it goes. They outlive its failure."""

    warnings: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # measurements, for the report

    def warn(self, words: str) -> None:
        self.warnings.append(words)

    def fact(self, name: str, value: object) -> None:
        self.lines.append(f"{name:<23} {value}")

    def table(self, title: str, *rows: Sequence[object]) -> None:
        cells = [[str(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        self.lines += ["", title]
        self.lines += ["  " + "  ".join(map(str.rjust, row, widths)) for row in cells]
        self.lines.append("")


@dataclass(frozen=True)
class Finding:
    part: Subject
    state: State
    detail: str
    notes: Notes = field(default_factory=Notes)
    private: str = ""  # words that may quote anything, so are kept out of the report

    @property
    def ok(self) -> bool:
        return self.state is State.OK

    def lines(self, *, private: bool) -> list[str]:
        detail = self.detail.removeprefix(f"{self.part.value}: ")
        if self.private:
            detail += f": {self.private}" if private else " (the terminal has the rest)"
        said = [(self.state.value, detail)] + [("warn", words) for words in self.notes.warnings]
        return [f"{word:<6}{self.part.value:<10}{' '.join(text.split())}" for word, text in said]


def check(part: Subject, exercise: Callable[[Notes], str]) -> Finding:
    """`exercise` returns what it proved, or raises."""
    notes = Notes()
    try:
        return Finding(part, State.OK, exercise(notes), notes)
    except (BadInput, HardwareError, OSError, ImportError) as error:
        return Finding(part, State.FAULT, str(error), notes)
    except Exception as error:
        for call in traceback.extract_tb(error.__traceback__)[1:]:
            notes.fact("crashed in", f"{Path(call.filename).name}:{call.lineno} {call.name}")
        detail = f"its check crashed with {type(error).__name__}"
        return Finding(part, State.FAULT, detail, notes, str(error))
