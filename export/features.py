"""`colpo-export features`: all that the device measures, one row for each row of a manifest."""

import csv
import json
import tempfile
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from colpo.device.analysis.bundle import Bundle
from colpo.device.analysis.measuring import Stopwatch, measure
from colpo.device.analysis.whitening import SECTOR_FEATURES
from colpo.device.files.tables import as_text
from colpo.export.checking import read_manifest


def write_features(manifest: Path, bundle: Bundle, out: Path) -> int:
    """What a visit's pictures do not allow is left empty."""
    visits, tools = read_manifest(manifest).visits, replace(bundle.instruments, gabor=True)
    columns: dict[str, object] = {}
    with tempfile.TemporaryFile("w+") as rows:  # the columns are known only at the end
        for visit in tqdm(visits, "measuring", mininterval=1):
            found = measure(visit.pair(), visit.context(), tools, Stopwatch())
            row = {
                "row": visit.row.number,
                **{
                    name: as_text(visit.row.cells.get(name))
                    for name in ("patient", "visit", "histology")
                },
                "faults": " ".join(fault.name.lower() for fault in found.faults + found.remarks),
                "glare_fraction": found.glare_fraction,
                **found.features,
            }
            for hour, values in found.whitening.sectors.items() if found.whitening else ():
                row |= {f"hour_{hour}_{n}": v for n, v in zip(SECTOR_FEATURES, values, strict=True)}
            columns |= dict.fromkeys(row)
            print(json.dumps(row), file=rows)
        rows.seek(0)
        with out.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(columns))
            writer.writeheader()
            writer.writerows(map(json.loads, rows))
    return len(visits)
