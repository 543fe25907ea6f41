"""Which of a COCO file's classes are the cervix, and which are lesions."""

import re
import sys
from collections.abc import Collection
from pathlib import Path
from unicodedata import normalize

from colpo.device.errors import BadInput
from colpo.export.importers.coco_format import Coco

_CERVIX = r"\b((ecto|exo)?cervix|cervices|portio)\b"
_LESION = (
    r"\b(lesions?|lesiones|aceto ?whit[a-z]+|aw[elr]?|cin|[lh]sil|ais|dysplasia|cancer|carcinoma)\b"
)
_NEITHER = (
    r"\b(speculum|os|canal|mucus|blood|glare|specular|reflections?|scj|junction|tz|"
    r"transformation|vaginal?|swab|iud|columnar|metaplasia|nabothian|artifacts?|background)\b"
)


def classes(
    coco: Coco, source: Path, cervix: Collection[str], lesion: Collection[str]
) -> tuple[set[str], set[str]]:
    """The ids of each. The user's names decide; without them, every class must be a known one."""
    used = {str(mark.category_id) for mark in coco.annotations}  # Roboflow's root class is not
    names = {str(one.id): one.name for one in coco.categories if str(one.id) in used}
    listed = {one.name.casefold() for one in coco.categories}
    if absent := [name for name in (*cervix, *lesion) if name.casefold() not in listed]:
        raise BadInput(f"{source}: no class is named {absent[0]}; it has {_all(names.values())}")
    roles = {number: _role(name) for number, name in names.items()}
    if not (cervix or lesion) and (unknown := [names[n] for n in names if not roles[n]]):
        raise BadInput(
            f"{source}: cannot tell whether {_all(unknown)} is the cervix, a lesion or neither. "
            f"Say which classes to use with --cervix and --lesion; it has {_all(names.values())}"
        )

    def named(wanted: Collection[str]) -> set[str]:
        folded = {name.casefold() for name in wanted}
        return {number for number, name in names.items() if name.casefold() in folded}

    boxes = named(cervix) if cervix else {n for n in names if roles[n] == "cervix"} - named(lesion)
    masks = named(lesion) if lesion else {n for n in names if roles[n] == "lesion"} - named(cervix)
    for use, numbers in (
        ("Boxes from", boxes),
        ("Masks from", masks),
        ("Left out", names.keys() - boxes - masks),
    ):
        print(f"{use}: {_all([names[number] for number in numbers])}.", file=sys.stderr)
    return boxes, masks


def _role(name: str) -> str | None:
    plain = normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).lower()))
    cervix, lesion, neither = (re.search(kind, words) for kind in (_CERVIX, _LESION, _NEITHER))
    if neither and neither[0] in ("os", "canal"):  # of the cervix, but not the cervix
        cervix = None
    fits = {"cervix": cervix, "lesion": lesion, "neither": neither}
    # "Cervix cancer" may be a whole cervix, and "no lesion" is no lesion: the user must say.
    if sum(map(bool, fits.values())) != 1 or re.search(r"\b(no|non|not|without)\b", words):
        return None
    return next(role for role, fit in fits.items() if fit)


def _all(names: Collection[str]) -> str:
    return ", ".join(sorted(set(names))) or "no class"
