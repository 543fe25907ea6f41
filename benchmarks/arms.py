"""`compare` on hard phantoms: Skerrett et al.'s six arms, at half their crop's side."""

from benchmarks import hard
from benchmarks.measuring import Result
from colpo.export.checking import check
from colpo.export.comparing import SETS, compare
from colpo.export.manifest import as_row, read_rows, write_manifest
from colpo.export.recipe import merge

SEEDS, TESTED = 3, 600


def run():
    rows = [as_row(visit) for visit in read_rows(hard.boxed(hard.BIOPSIES, 1))[0]]
    tested = read_rows(hard.boxed(TESTED, hard.TEST_SEED))[0]
    manifest = hard.WORK / "arms" / "manifest.csv"
    write_manifest(manifest, rows + [as_row(visit) | {"site": "test"} for visit in tested])
    changes = merge(hard.REDUCED, {"split": {"test_site": "test"}})
    lines = []
    for line in compare(check(manifest), ["skerrett"], changes, SEEDS, manifest.parent):
        print(line, flush=True)
        lines.append(line)
    ranked = lines[lines.index("") + 2 :]
    apart = sum(line.split()[-1] in SETS["skerrett"] for line in ranked if line)
    yield Result("arms that clearly beat another", apart, "", "", 1)
