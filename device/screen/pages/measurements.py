"""What was measured, and what the models drew. These explain the outcome, and show no score."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from colpo.device.analysis.outcome import Reason
from colpo.device.clinic import wording
from colpo.device.clinic.questions import Step
from colpo.device.language import N_, _
from colpo.device.screen.curve import Curve
from colpo.device.screen.page import Host, Page, back_key
from colpo.device.screen.pages.lists import notice
from colpo.device.screen.pages.whitening import Choice, Tab, whitening
from colpo.device.screen.widgets import Key, column, grid, photo, row, text
from colpo.device.station.commands import Do
from colpo.device.station.view import Measurements


def open_measurements(host: Host) -> None:
    """Of the exam under way; or, with none, of the visit that is open."""
    if host.do(Do.MEASURE) and host.view.measurements:
        host.open(partial(_measurements, choice=Choice()))


def _measurements(host: Host, choice: Choice, place: int = 0, which: int = 0) -> Page:
    found = host.view.measurements
    assert found

    def turn(place: int, which: int = 0) -> None:
        host.swap(partial(_measurements, choice=choice, place=place, which=which))

    features = partial(_features, which=which, turn=partial(turn, place))
    tabs: list[tuple[str, Callable[[Measurements], Tab]]] = [
        (N_("Whitening"), partial(whitening, host, choice)),
        (N_("Feature maps"), features),
    ]
    if found.outline is not None:
        tabs.insert(1, (N_("Lesion outline"), _outline))
    title, make = tabs[place % len(tabs)]
    keys = [
        Key(_(name), partial(turn, index), "quiet")
        for index, (name, _make) in enumerate(tabs)
        if name != title
    ]
    if found.cervix is None and found.remarks:
        return notice(_("Measurements"), _(found.remarks[0]), [back_key(host)])
    picture, notes = (photo(None), []) if found.cervix is None else make(found)
    if Reason.CENTRE_CROPPED.name in found.study.remarks:
        notes = [text(_(Reason.CENTRE_CROPPED.value), "warning"), *notes]
    visit = None if host.view.state else host.view.register.opened
    heading = f"{_(title)}  {visit.started:%Y-%m-%d}" if visit else _(title)
    panel = _panel([text(heading, "strong"), *notes], [back_key(host), *keys])
    page = Page("", row(picture, panel, shares=(11, 9)), step=_("Measurements"), edge_to_edge=True)
    page.refresh = lambda: None if host.view.measurements is found else turn(place, which)
    return page


def _panel(parts: list[QWidget | QLayout], footer: list[Key]) -> QWidget:
    """A curve takes all the room that is left."""
    shares = [99 * isinstance(part, Curve) for part in parts]
    panel, side = QWidget(), column(*parts, None, row(*footer), shares=[*shares, 1, 0])
    side.setContentsMargins(0, 0, 0, 0)
    panel.setLayout(side)
    panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    for key in panel.findChildren(Key):
        key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return panel


def _outline(found: Measurements) -> Tab:
    lines, study = [_("The model outlines no lesion.")], found.study
    if study.outlines:
        lines = [
            _("Area: {percent}% of the cervix").format(percent=round(100 * study.lesion_area)),
            f"{_('Clock positions')}: {wording.answer(Step.POSITIONS, study.lesion_hours)}",
        ]
    return photo(found.outline), [text(line) for line in lines]


def _features(found: Measurements, which: int, turn: Callable[[int], None]) -> Tab:
    shown = list(found.maps)[which % len(found.maps)]
    keys = [
        Key(_(name), partial(turn, index), "chosen" * (name == shown))
        for index, name in enumerate(found.maps)
    ]
    choice, layout = QWidget(), grid(keys, 2)
    layout.setContentsMargins(0, 0, 0, 0)
    choice.setLayout(layout)
    note = text(_("Purple is low, and yellow is high. Measurements, not results."), "small")
    return photo(found.maps[shown]), [choice, note]
