"""Choosing a day."""

from collections.abc import Callable
from datetime import date
from functools import partial

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QLayout

from colpo.device.clinic.record import EARLIEST
from colpo.device.language import N_, _
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.widgets import Card, Key, column, grid, row, text

_MONTHS = N_("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
_LATEST = date(2999, 12, 31)
_MOST_SHORTCUTS = 8
_SHORTCUTS = (  # their words, and the days and months from today
    (N_("Today"), 0, 0),
    (N_("In 1 week"), 7, 0),
    (N_("In 2 weeks"), 14, 0),
    (N_("In 1 month"), 0, 1),
    (N_("Yesterday"), -1, 0),
    (N_("1 week ago"), -7, 0),
    (N_("2 weeks ago"), -14, 0),
    (N_("1 month ago"), 0, -1),
    (N_("Tomorrow"), 1, 0),
    (N_("In 3 months"), 0, 3),
    (N_("In 6 months"), 0, 6),
    (N_("In 1 year"), 0, 12),
    (N_("3 weeks ago"), -21, 0),
    (N_("2 months ago"), 0, -2),
    (N_("3 months ago"), 0, -3),
)


class Dials:
    """Day, month and year, each with a key to either side. The month is named, so that nobody
    takes it for the day."""

    def __init__(self, start: date, earliest: date | None = None, latest: date | None = None):
        self.earliest, self.latest = earliest or EARLIEST, latest or _LATEST
        self.turned: Callable[[], object] = lambda: None
        self._shown = [text("", "title", centred=True, wrap=False) for _part in range(3)]
        self.turn_to(start)

    def turn_to(self, day: date) -> None:
        self.day = day = min(max(day, self.earliest), self.latest)
        parts = day.day, _(_MONTHS).split()[day.month - 1], day.year
        for label, part in zip(self._shown, parts, strict=True):
            label.setText(str(part))
        self.turned()

    def layout(self) -> QLayout:
        def turn(days: int, months: int) -> None:
            self.turn_to(_after(self.day, days, months))

        parts = ((_("Day"), 1, 0), (_("Month"), 0, 1), (_("Year"), 0, 12))
        dials = [
            column(
                text(name, "small", centred=True),
                Key("+", partial(turn, days, months)),
                Card(column(shown)),
                Key("−", partial(turn, -days, -months)),
                shares=(1, 2, 2, 2),
            )
            for (name, days, months), shown in zip(parts, self._shown, strict=True)
        ]
        return column(row(*dials), None, shares=(7, 1))


def date_page(
    host: Host,
    title: str,
    start: date,
    chosen: Callable[[date], object],
    earliest: date | None = None,
    latest: date | None = None,
) -> Page:
    """`chosen` is called on OK, and may raise BadInput."""
    dials = Dials(start, earliest, latest)
    days = {_after(host.view.today, days, months): words for words, days, months in _SHORTCUTS}
    offered = [day for day in days if dials.earliest <= day <= dials.latest][:_MOST_SHORTCUTS]
    keys = {
        day: Key(_(days[day]), partial(dials.turn_to, day))
        for day in sorted(offered, reverse=dials.latest <= host.view.today)
    }

    def tick_the_day() -> None:
        for day, key in keys.items():
            key.tick(day == dials.day)

    dials.turned = tick_the_day
    tick_the_day()
    body = row(grid(list(keys.values()), 2), None, dials.layout(), shares=(14, 1, 16))
    done = Key(_("OK"), lambda: host.attempt(partial(chosen, dials.day)), "main", "tick")
    return Page(title, body, [back_key(host), done])


def _after(day: date, days: int, months: int) -> date:
    later = QDate(day.year, day.month, day.day).addMonths(months).addDays(days)
    return date(later.year(), later.month(), later.day())
