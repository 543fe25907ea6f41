"""Each thing that can be recorded of a woman, and what it asks."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any

from colpo.device.clinic import care_wording, entering
from colpo.device.clinic.entering import UNSTAMPED
from colpo.device.clinic.entries import (
    Biopsy,
    CareGiven,
    Closing,
    Closure,
    Contact,
    CytologyResult,
    Entry,
    Histology,
    HistologyResult,
    HpvResult,
    Merge,
    Person,
    Reschedule,
    Treatment,
    day_of,
)
from colpo.device.clinic.record import Exam
from colpo.device.clinic.terms import Cytology, Hpv, Status
from colpo.device.errors import BadInput
from colpo.device.language import N_, NAMES, _
from colpo.device.screen.page import Host, Maker, Page, back_key
from colpo.device.screen.pages import drafts
from colpo.device.screen.pages.dates import date_page
from colpo.device.screen.pages.drafts import Field, Give, chart, choice, fill, one_of, titled, typed
from colpo.device.screen.pages.keypad import keypad
from colpo.device.screen.pages.lists import listed, menu
from colpo.device.screen.widgets import Key, column, row, text
from colpo.device.station.commands import Begin, Compare, Enter

_DAY = Field("day", N_("Date"), drafts.past_day)
_SAMPLE_DAY = Field("day", N_("Date of the sample"), drafts.past_day)
_SPECIMEN = Field("specimen", N_("Specimen number"), typed(letters=True))
_HOUR = Field("hour", N_("Clock position"), drafts.hour)
_BY = Field("by", N_("Treated by"), typed("name"))
_REASONS = N_("She asked"), N_("The clinic cannot do it then"), N_("For her health")


def menu_of_entries(host: Host) -> Page:
    woman = chart(host)
    pages: list[tuple[str, Maker, str]] = [
        (_("Treatment"), treatment, "treatment"),
        (_("Biopsy"), _biopsy, "mark"),
        (_("Histology"), histology, "biopsy_result"),
        (_("HPV"), _hpv, "slip"),
        (_("Cytology"), _cytology, "slip"),
        (_("Merge with another number"), _merge, "merge"),
    ]
    if woman.plan:
        pages.append((_("Change the date"), _reschedule, "calendar"))
        pages.append((_("Close this step"), closure, "supervisor"))
    keys = [Key(words, partial(host.swap, make), icon=icon) for words, make, icon in pages]
    if woman.here:
        keys.append(Key(_("Start the exam"), partial(host.do, Begin(woman.patient)), icon="camera"))
    return menu(titled(host, _("Record")), keys, [back_key(host)])


def details(host: Host) -> Page:
    def year(words: str) -> int | None:
        return entering.birth_year(int(words) if words else None, host.view.today)

    old = chart(host).person or Person(**UNSTAMPED, day=host.view.today)
    draft = Person(
        **UNSTAMPED,
        day=host.view.today,
        name=old.name,
        birth_year=old.birth_year,
        phone=old.phone,
        language=old.language,
    )
    personal = [
        Field("name", N_("Name"), typed("name")),
        Field("birth_year", N_("Year of birth"), typed(letters=False, read=year)),
        Field("phone", N_("Phone"), typed("phone")),
    ]
    tongues = {"": N_("The clinic's"), **{code: name.split()[0] for code, name in NAMES.items()}}
    tongue = Field("language", N_("Her language"), one_of(tongues))
    return fill(host, draft, (), [*personal * host.view.names, tongue])


def contact(host: Host) -> Page:
    def give(how: tuple[bool, bool]) -> None:
        draft = Contact(**UNSTAMPED, day=host.view.today, visit=how[0], reached=how[1])
        _then(host, draft, (), [_DAY])

    who = chart(host).person
    return choice(host, _("Call or visit"), care_wording.CONTACTS, give, who.phone if who else "")


def treatment(host: Host) -> Page:
    view, method = host.view, Field("method", N_("Method"), one_of(care_wording.METHODS))

    def give(how: tuple[Status, bool]) -> None:
        status, elsewhere = how
        draft = Treatment(**UNSTAMPED, day=view.today, status=status, elsewhere=elsewhere)
        if elsewhere:
            told = Field(
                "method", method.words, one_of({**care_wording.METHODS, None: _("Unknown")})
            )
            _then(host, draft, [told, _DAY], [_DAY, _BY])
        elif status in (Status.DONE, Status.STOPPED):
            draft = Treatment(**UNSTAMPED, day=view.today, status=status, by=view.operator)
            _then(host, draft, [method], [_DAY, _BY])
        else:
            _then(host, draft, (), [_DAY])

    choices = {(Status.DONE, False): N_("Done here"), (Status.DONE, True): N_("Done elsewhere")}
    for status, words in care_wording.STATUSES.items():
        choices.setdefault((status, False), words)
    bar = entering.ablation_bar(chart(host).history, view.intervals, view.today)
    return choice(host, _("Treatment"), choices, give, _(bar))


def histology(host: Host) -> Page:
    def ask(biopsy: Exam | Biopsy | None, host: Host) -> Page:
        def give(found: Histology) -> None:
            draft = HistologyResult(**UNSTAMPED, day=host.view.today, histology=found)
            if biopsy:
                _then(host, entering.result_of(biopsy, draft), (), ())
            else:
                _then(host, draft, [_SAMPLE_DAY], [_SAMPLE_DAY, _SPECIMEN, _HOUR])

        return choice(host, _("Histology"), care_wording.HISTOLOGIES, give)

    if not (pending := entering.pending_biopsies(chart(host).history)):
        return ask(None, host)
    biopsies = [(f"{day_of(b)}\n{care_wording.sample(*entering.sample_of(b))}", b) for b in pending]
    entries = [
        (words.strip(), partial(host.swap, partial(ask, biopsy)))
        for words, biopsy in [*biopsies, (_("Taken elsewhere"), None)]
    ]
    return listed(host, titled(host, _("Which biopsy?")), lambda: entries)


def care(host: Host) -> Page:
    plan = chart(host).plan
    assert plan
    draft = CareGiven(**UNSTAMPED, day=host.view.today, need=plan.need, settles=plan.keys)
    return fill(host, draft, [_DAY], [_DAY])


def closure(host: Host) -> Page:
    def give(reason: Closing) -> None:
        settles = entering.closed_by(reason, chart(host).history, host.view.intervals)
        draft = Closure(**UNSTAMPED, day=host.view.today, reason=reason, settles=settles)
        _then(host, draft, (), ())

    note = _("This needs a supervisor's PIN.")
    return choice(host, _("Close this step"), care_wording.CLOSINGS, give, note)


def _then(host: Host, draft: Entry, needed: Sequence[Field], optional: Sequence[Field]) -> None:
    host.swap(partial(fill, entry=draft, needed=needed, optional=optional))


def _biopsy(host: Host) -> Page:
    draft = Biopsy(**UNSTAMPED, day=host.view.today)
    return fill(host, draft, [_SPECIMEN, _HOUR], [_SAMPLE_DAY, _SPECIMEN, _HOUR])


def _hpv(host: Host) -> Page:
    def give(found: Hpv) -> None:
        draft = HpvResult(**UNSTAMPED, day=host.view.today, hpv=found)
        _then(host, draft, [_SAMPLE_DAY], [_SAMPLE_DAY])

    return choice(host, _("HPV"), {hpv: care_wording.finding(hpv) for hpv in Hpv}, give)


def _cytology(host: Host) -> Page:
    def give(found: Cytology) -> None:
        draft = CytologyResult(**UNSTAMPED, day=host.view.today, cytology=found)
        _then(host, draft, [_SAMPLE_DAY], [_SAMPLE_DAY])

    return choice(host, _("Cytology"), {c: care_wording.finding(c) for c in Cytology}, give)


def _reschedule(host: Host) -> Page:
    today = host.view.today

    def ask_day(host: Host, title: str, value: date, give: Give) -> Page:
        return date_page(host, titled(host, title), value, give, today, entering.latest_due(today))

    def ask_reason(host: Host, title: str, _value: Any, give: Give) -> Page:
        def entered(words: str) -> None:
            if not words.strip():
                raise BadInput(N_("Give a reason."))
            give(entering.typed(words))

        def own(host: Host) -> Page:
            return keypad(host, title, entered, [back_key(host)], letters="name")

        keys = [Key(_(words), partial(give, _(words))) for words in _REASONS]
        keys.append(Key(_("Another reason"), partial(host.swap, own)))
        return menu(titled(host, title), keys, [back_key(host)])

    plan = chart(host).plan
    assert plan
    draft = Reschedule(**UNSTAMPED, day=today, moves=plan.keys, due=max(plan.due, today), reason="")
    fields = [Field("due", N_("New date"), ask_day), Field("reason", N_("Reason"), ask_reason)]
    return fill(host, draft, fields, fields)


def _merge(host: Host) -> Page:
    def entered(patient: str) -> None:
        host.send(Compare(patient))
        host.swap(_both)

    return keypad(host, _("Her other number"), entered, [back_key(host)], letters=True)


def _both(host: Host) -> Page:
    other = host.view.register.other
    assert other
    draft = Merge(**UNSTAMPED, day=host.view.today, into=other.patient)
    words = _("Their histories become one, under number {number}. This can be undone.")
    note = text(words.format(number=other.patient), "warning")
    body = column(
        row(drafts.card(host, chart(host)), drafts.card(host, other)), note, shares=(1, 0)
    )
    merge = partial(drafts.save, host, draft, partial(Enter, draft))
    footer = [back_key(host), Key(_("Merge"), merge, "main", "merge")]
    return Page(_("Are these the same woman?"), body, footer)
