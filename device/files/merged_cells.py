"""A merged cell's value stands in every cell that it covers.

openpyxl shows merges only on a sheet that it holds whole, with an object for each covered cell, so
one large range would exhaust the memory. Here they are laid over the rows as those stream past.
"""

from collections import defaultdict
from collections.abc import Iterator
from xml.parsers import expat

MAX_COVERED = 5_000_000  # cells, in rows that are not empty


class Spread(str):
    """A value from a column to the left. It is a cell's value, but never a column's name."""


def unmerged(lines: Iterator[list[str]], sheet: bytes, columns: int) -> Iterator[list[str]]:
    """`sheet` is their XML. A row with no value of its own stays empty: it is one tall row."""
    starting, covered = _ranges(sheet), 0
    covering: dict[int, tuple[int, str]] = {}  # by column: the last row, and the value
    for number, cells in enumerate(lines, 1):
        for left, right, bottom in starting.pop(number, ()):
            value = cells[left] if left < len(cells) else ""
            spread = Spread(value)
            for column in range(left, min(right, columns)):
                if covering.get(column, (0, ""))[0] >= number:
                    raise ValueError(f"merged cells overlap in row {number}")
                covering[column] = bottom, value if column == left else spread
                covered += 1
        if covering and any(cells):
            covering = {column: one for column, one in covering.items() if one[0] >= number}
            cells += [""] * (max(covering, default=0) + 1 - len(cells))
            for column, (_, value) in covering.items():
                cells[column] = value
            covered += len(covering)
        if covered > MAX_COVERED:
            raise ValueError(f"merged cells cover more than the limit of {MAX_COVERED:,} cells")
        yield cells


def _ranges(sheet: bytes) -> dict[int, list[tuple[int, int, int]]]:
    """By their first row: the columns as a slice's ends, and the last row."""
    from openpyxl.worksheet.cell_range import CellRange

    ranges: dict[int, list[tuple[int, int, int]]] = defaultdict(list)

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            one = CellRange(attributes["ref"])
            ranges[one.min_row].append((one.min_col - 1, one.max_col, one.max_row))

    if b"mergeCell" in sheet:
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        parser.Parse(sheet, True)
    return ranges
