"""Histology, as pathologists write it. What is not understood is refused, never guessed."""

import re
from enum import IntEnum


class Diagnosis(IntEnum):
    NORMAL = 0
    CIN1 = 1
    CIN2 = 2
    HSIL = 3  # CIN2 or CIN3; the report does not say which
    CIN3 = 4
    CANCER = 5

    @property
    def positive(self) -> bool:
        return self >= Diagnosis.CIN2


_SPELLINGS = {
    Diagnosis.NORMAL: "normal|neg(ative)?|benign|nilm|no(cin|dysplasia|lesion)|"
    "(chronic)?cervicitis|inflammation|(squamous)?metaplasia|negativefor(cin|dysplasia)|"
    "negatif|negativo",
    Diagnosis.CIN1: "(lsil)?cin1(lsil)?|lsil(hpv(changes?)?)?|hpvchanges?|lowgrade|"
    "milddysplasia|koilocytosis|condyloma",
    Diagnosis.CIN2: "(hsil)?cin(1|1cin)?2(hsil)?|moderatedysplasia",
    Diagnosis.HSIL: r"hsil|highgrade|(hsil)?cin2(\+|(cin)?3)(hsil)?",
    Diagnosis.CIN3: "(hsil)?cin3(hsil)?|severedysplasia|cis|ais|(adeno)?carcinomainsitu",
    Diagnosis.CANCER: "(micro)?(invasive)?(cervical)?(squamous(cell)?|adeno(squamous)?)?"
    "(cancer|carcinoma)|scc|icc",
}
_NONE = "not(done|available|taken)|nobiopsy|pending|unknown|inadequate|insufficient|na|none|nd|"


def diagnosis(text: str) -> Diagnosis | None:
    """The worst of several; None where no biopsy was read, which is not the same as normal."""
    found = [_one(part, text) for part in re.split(r"[;,&\n]| and ", text.casefold())]
    return max((one for one in found if one is not None), default=None)


def _one(part: str, whole: str) -> Diagnosis | None:
    part = re.sub(r"(?:\b|(?<=cin)|(?<=nic))(i{1,3})\b", lambda roman: str(len(roman[1])), part)
    key = re.sub(r"[\s_./()–-]", "", re.sub(r"\bnic", "cin", part)).replace("é", "e")
    if re.fullmatch(_NONE, key):
        return None
    for grade, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, key):
            return grade
    raise ValueError(f"unknown histology {whole!r}; use normal, CIN1, CIN2, CIN3 or cancer")
