"""Tables as people save them: any usual separator, a title above the header, empty rows."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from colpo.device.errors import BadInput

MAX_BYTES = 200_000_000
_HEADER_WITHIN = 50  # rows


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # by column name in lower case; empty cells are left out


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first one that names all the `required` columns."""
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path}: the file is over the limit of {MAX_BYTES // 10**6} MB")
    text = charset_normalizer.from_bytes(
        path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise BadInput(f"{path}: not a text file; save it as CSV UTF-8")
    missing = set(required)
    for separator in ",;\t|":
        lines = io.StringIO(str(text), newline=None)
        rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
        try:
            for number, cells in rows:
                names = [cell.strip().casefold() for cell in cells]
                missing = min(missing, set(required) - set(names), key=len)
                if not missing:
                    return list(_body(path, names, rows))
                if number == _HEADER_WITHIN:
                    break
        except csv.Error as error:
            raise BadInput(f"{path}: not a readable table ({error})") from error
    raise BadInput(f"{path}: found no column named {', '.join(sorted(missing))}")


def _body(path: Path, names: list[str], rows: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise BadInput(f"{path}: more than one column is named {', '.join(twice)}")
    for number, raw in rows:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(names) :]):
            raise BadInput(f"{path}, row {number}: more cells than the header has columns")
        if any(cells) and [cell.casefold() for cell in cells] != names:
            pairs = zip(names, cells, strict=False)
            yield Row(number, {name: cell for name, cell in pairs if name and cell})
