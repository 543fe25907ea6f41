"""Telling the builder what was found: on her terminal, and in a file that she can send."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from colpo.device.app.doctor.examination import examine
from colpo.device.app.doctor.findings import Finding, Notes, State
from colpo.device.app.doctor.privacy import Censor
from colpo.device.app.doctor.versions import versions
from colpo.device.errors import BadInput

_PREFACE = """colpo doctor's report

It holds no picture, and nothing from the records. Names and paths that could identify a clinic or
a board are struck out, as <hidden>. Read it before you send it."""
_UNFINISHED = "The doctor was stopped here, before its last check."
_ELSEWHERE = "Use `--report - > report.txt`, so that your own shell writes the file."


def consult(config: Path | None, data: Path, report: str | None, *, hardware: bool) -> int:
    """A report to `-` takes standard output, and the findings then go to standard error."""
    terminal = sys.stderr if report == "-" else sys.stdout
    attended = all(stream and stream.isatty() for stream in (sys.stdin, terminal, sys.stderr))
    file = Path(report) if report not in (None, "-") else None
    found: list[Finding] = []
    censor, running_on, finished = Censor(config, data), versions() if report else {}, False

    def text() -> str:
        return compose(found, running_on, censor, finished=finished)

    if file:
        _save(file, text())
    try:
        for finding in examine(config, data, hardware=hardware, attended=attended):
            found.append(finding)
            if file and file.is_file():
                with suppress(BadInput):  # kept as it goes, since a weak supply may reset the board
                    _save(file, text())
            print(*finding.lines(private=True), sep="\n", file=terminal, flush=True)
        finished = True
    finally:
        if file:
            _save(file, text())
            print(f"The report is in {file}.", file=sys.stderr)
        elif report:
            print(text(), end="", flush=True)
    return int(any(finding.state is State.FAULT for finding in found))


def compose(
    findings: Sequence[Finding],
    running_on: dict[str, str],
    censor: Callable[[str], str],
    *,
    finished: bool = True,
) -> str:
    def section(title: str, lines: Iterable[str]) -> str:
        body = re.sub(r"\n{3,}", "\n\n", censor("\n".join(lines))).strip("\n")
        return f"{title}\n{'-' * len(title)}\n{body}"

    summary = [line for finding in findings for line in finding.lines(private=False)]
    system = Notes()
    for name, version in running_on.items():
        system.fact(name, version)
    sections = [
        _PREFACE,
        section("Findings", summary + [_UNFINISHED] * (not finished)),
        section("Versions", system.lines),
        *(section(f.part.value.capitalize(), f.notes.lines) for f in findings if f.notes.lines),
    ]
    return "\n\n".join(sections) + "\n"


def _save(file: Path, text: str) -> None:
    try:
        file.write_text(text, "utf-8", "backslashreplace")
    except OSError as error:
        raise BadInput(f"{file}: cannot write it ({error.strerror}). {_ELSEWHERE}") from error
