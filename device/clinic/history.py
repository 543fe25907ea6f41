"""Age, HPV and cytology as features. What is unknown sets none, and so adds no evidence."""

import bisect

from colpo.device.clinic.terms import Cytology, Hpv

_AGES = (30, 40, 50)
_HPV = {
    Hpv.NEGATIVE: "negative",
    Hpv.LOW_RISK: "low_risk",
    Hpv.TYPE_16: "16_18",
    Hpv.TYPE_18_45: "16_18",
}
# Too rare to learn from, so they count as the nearest common result.
_CYTOLOGY = {
    Cytology.AIS: Cytology.HSIL,
    Cytology.CARCINOMA: Cytology.HSIL,
    Cytology.UNSATISFACTORY: None,
}

GROUPS = (
    tuple(f"fact_age_{band}" for band in ("under_30", "30s", "40s", "50_up")),
    tuple(f"fact_hpv_{kind}" for kind in ("negative", "low_risk", "16_18", "other_high_risk")),
    tuple(f"fact_cytology_{kind.value}" for kind in Cytology if kind not in _CYTOLOGY),
)


def features(age: int | None, hpv: Hpv | None, cytology: Cytology | None) -> dict[str, float]:
    cytology = cytology and _CYTOLOGY.get(cytology, cytology)
    known = [
        age is not None and GROUPS[0][bisect.bisect_right(_AGES, age)],
        hpv and f"fact_hpv_{_HPV.get(hpv, 'other_high_risk')}",
        cytology and f"fact_cytology_{cytology.value}",
    ]
    return {name: 1.0 for name in known if name}
