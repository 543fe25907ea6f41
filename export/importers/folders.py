"""Collections whose folders are their labels."""

import re
from collections.abc import Iterator
from pathlib import Path

Rows = Iterator[dict[str, object]]


def pictures(source: Path, folder: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The JPEG files whose folder's path ends in that pattern, in any letter case."""
    for path in sorted(source.resolve().rglob("[!.]*.[jJ][pP]*[gG]")):
        if found := re.search(f"/{folder}$", path.parent.as_posix(), re.IGNORECASE):
            yield path, found


def malhari(source: Path, masks: Path) -> Rows:
    """A number may recur under two grades. Taking that for one woman can leak nothing."""
    for path, found in pictures(source, r"colposcopic/(CIN[123])/P ?\(?(\d+)\)?"):
        patient, grade = f"malhari-{found[2]}", found[1].upper()
        yield {
            "patient": patient,
            "histology": grade,
            "white": path,
            "visit": grade,
            "site": "malhari",
        }


def nigeria(source: Path, masks: Path) -> Rows:
    for path, found in pictures(source, r"0[12]_(Normal|Abnormal)"):
        if name := re.fullmatch(r"(p)o(.*)", path.stem, re.IGNORECASE):
            before = path.with_stem(name[1] + name[2])
            yield {
                "patient": f"nigeria-{name[2].strip(' _-')}",
                "white": path,
                "before": before if before.exists() else None,
                "impression": "negative" if found[1].lower() == "normal" else "positive",
                "site": "nigeria",
            }


def intel(source: Path, masks: Path) -> Rows:
    for path, found in pictures(source, r"Type_([123])"):
        yield {
            "patient": f"intel-{path.stem}",
            "white": path,
            "zone_type": found[1],
            "site": "intel",
        }
