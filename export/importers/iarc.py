"""The IARC colposcopy bank: two workbooks beside folders of pictures."""

from collections import defaultdict
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.files.tables import read_table
from colpo.export.importers.folders import Rows, pictures

# A picture's type is the first of these that its description names.
_VIEWS = {
    "green": "green",
    "iodine": "iodine",
    "lugol": "iodine",
    "saline": "before",
    "acetic": "white",
}


def rows(source: Path, masks: Path) -> Rows:
    files = {path.name.lower(): path for path, _ in pictures(source, ".*")}
    cases: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    listing = source / "Cases - Images.xlsx"
    for row in read_table(listing, ("case number", "file", "type")):
        name, kind = row.cells.get("file", ""), row.cells.get("type", "").lower()
        if view := next((view for word, view in _VIEWS.items() if word in kind), None):
            if name.lower() not in files:
                raise BadInput(f"{listing}, row {row.number}: no such picture: {name}")
            if view != "green" or "saline" not in kind:  # ours is taken after acid
                cases[row.cells.get("case number", "")][view].append(files[name.lower()])
    for row in read_table(source / "Cases Meta data.xlsx", ("case number", "histopathology")):
        case = row.cells.get("case number", "")
        others = {view: paths[0] for view, paths in cases[case].items() if view != "white"}
        for white in cases[case]["white"]:
            yield {
                "patient": f"iarc-{case}",
                "histology": row.cells.get("histopathology"),
                "white": white,
                **others,
                "visit": case,
                "hpv": row.cells.get("hpv"),
                "swede": row.cells.get("swedefinal"),
                "site": "iarc",
            }
