"""`compare` on hard phantoms: Skerrett et al.'s six arms, without capillaries and with them."""

from benchmarks import hard
from benchmarks.measuring import Result
from colpo.export.checking import check
from colpo.export.comparing import SETS, compare

SEEDS, TESTED = 3, 1000


def run():
    yield Result("arms that clearly beat another", apart(False), "", "", 1)
    yield Result("the same, with capillaries", apart(True), "", "", 1)


def apart(capillaries):
    checked = check(hard.boxed(hard.BIOPSIES, 1, capillaries))
    test = check(hard.boxed(TESTED, hard.TEST_SEED, capillaries))
    out = hard.WORK / f"arms{'-capillaries' * capillaries}"
    lines = []
    for line in compare(checked, ["skerrett"], hard.ALONE, SEEDS, out, test):
        print(line, flush=True)
        lines.append(line)
    ranked = lines[lines.index("") + 2 :]
    return sum(line.split()[-1] in SETS["skerrett"] for line in ranked if line)
