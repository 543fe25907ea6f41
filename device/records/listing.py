"""`colpo records list`: one entry for each exam."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from colpo.device.records.photos import exam_folder
from colpo.device.records.store import Records


def entries(records: Records) -> Iterator[dict[str, Any]]:
    for number, _, exam in records.all_exams():
        outcome, reasons = exam.verdict or (None, ())
        yield {
            "number": number,
            "status": "abandoned" if exam.stopped else "completed" if exam.closed else "under way",
            "outcome": outcome.value if outcome else None,
            "reasons": [reason.value for reason in reasons],
            "ablated": exam.ablated,
            "referral_open": exam.referral_open,
            "folder": str(exam_folder(records.folder, exam.id)),
            **msgspec.to_builtins(exam),
        }


def as_json(entries: Iterator[dict[str, Any]]) -> Iterator[str]:
    """In pieces, so that memory does not grow with the number of exams."""
    yield "["
    for index, entry in enumerate(entries):
        yield (",\n" if index else "") + json.dumps(entry)
    yield "]\n"


def line(entry: dict[str, Any]) -> str:
    answers = entry["answers"]
    cells = [entry["status"], answers.get("impression"), entry["outcome"], answers.get("decision")]
    columns = "".join(f"{cell or '-':<18}" for cell in cells)
    mark = "SIMULATED" if entry["simulated"] else ""
    start = f"{entry['number']:>6}  {entry['started'][:10]}  {entry['patient']:<16}"
    return f"{start}  {columns}{mark}".rstrip() + "\n"
