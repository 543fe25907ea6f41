"""`compare` on hard phantoms: Skerrett et al.'s six arms."""

from benchmarks import hard
from benchmarks.measuring import Result
from colpo.export.checking import check
from colpo.export.comparing import SETS, compare

SEEDS, TESTED = 3, 1000


def run():
    checked, test = check(hard.boxed(hard.BIOPSIES, 1)), check(hard.boxed(TESTED, hard.TEST_SEED))
    lines = []
    for line in compare(checked, ["skerrett"], hard.ALONE, SEEDS, hard.WORK / "arms", test):
        print(line, flush=True)
        lines.append(line)
    ranked = lines[lines.index("") + 2 :]
    apart = sum(line.split()[-1] in SETS["skerrett"] for line in ranked if line)
    yield Result("arms that clearly beat another", apart, "", "", 1)
