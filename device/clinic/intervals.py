"""How long each step of care may wait: the `[care]` table of the settings."""

import calendar
from datetime import date
from typing import Annotated

import msgspec

_Days = Annotated[int, msgspec.Meta(ge=0, le=365)]
_Months = Annotated[int, msgspec.Meta(ge=1, le=120)]
_ByHiv = tuple[_Months, _Months]  # without HIV; and with it, or unknown


class Intervals(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    referral_days: _Days = 28
    biopsy_days: _Days = 28
    repeat_days: _Days = 28
    overdue_days: _Days = 28  # as in WHO's digital adaptation kit for HIV
    treatment_months: _Months = 6
    check_months: _Months = 12
    after_hpv_months: _ByHiv = (60, 36)
    after_visual_months: _ByHiv = (36, 36)
    after_doubt_months: _ByHiv = (24, 12)


def months_after(day: date, months: int) -> date:
    """On the same day of the month, or else on its last."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
