"""Age, HPV and cytology as features. An unknown fact sets none, and so adds no evidence."""

import bisect

_AGES = (30, 40, 50)
_HPV = {"negative": "negative", "low risk": "low_risk", "16": "16_18", "18/45": "16_18"}
_CYTOLOGY = ("NILM", "ASC-US", "ASC-H", "LSIL", "HSIL", "AGC")

GROUPS = (
    tuple(f"fact_age_{band}" for band in ("under_30", "30s", "40s", "50_up")),
    tuple(f"fact_hpv_{kind}" for kind in ("negative", "low_risk", "16_18", "other_high_risk")),
    tuple(f"fact_cytology_{kind}" for kind in _CYTOLOGY),
)


def facts(age: int | None, hpv: str | None, cytology: str | None) -> dict[str, float]:
    """`hpv` and `cytology` are values of the exam's terms."""
    known = [
        age is not None and GROUPS[0][bisect.bisect_right(_AGES, age)],
        hpv and f"fact_hpv_{_HPV.get(hpv, 'other_high_risk')}",
        cytology and f"fact_cytology_{cytology}",
    ]
    return {name: 1.0 for name in known if name}
