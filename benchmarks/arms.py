"""`compare` on hard phantoms: Skerrett et al.'s six arms, on small crops."""

from benchmarks import hard
from benchmarks.measuring import Result
from colpo.export.checking import check
from colpo.export.comparing import SETS, compare
from colpo.export.recipe import merge

SEEDS, TESTED, CROP = 3, 600, 96


def run():
    checked, test = check(hard.boxed(hard.BIOPSIES, 1)), check(hard.boxed(TESTED, hard.TEST_SEED))
    changes, lines = merge(hard.ALONE, {"preprocessing": {"crop_size": CROP}}), []
    for line in compare(checked, ["skerrett"], changes, SEEDS, hard.WORK / "arms", test):
        print(line, flush=True)
        lines.append(line)
    ranked = lines[lines.index("") + 2 :]
    apart = sum(line.split()[-1] in SETS["skerrett"] for line in ranked if line)
    yield Result("arms that clearly beat another", apart, "", "", 1)
