"""What she is told of a stick, in her language."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from colpo.device.errors import BadInput
from colpo.device.language import N_, _
from colpo.device.usb.export import Progress
from colpo.device.usb.layout import EXPORTS
from colpo.office.exports.doubts import Cause, Doubt, Refusal
from colpo.office.store import devices
from colpo.office.store.gather.gathering import Gathered, gather
from colpo.office.store.store import Store
from colpo.office.web.jobs import Done

STICKS = "/sticks"  # a job that no request began cannot ask for an address

_DOUBTS = {
    Doubt.NEW_DEVICE: N_("New device: {devices}. Give it a name, and check its fingerprint."),
    Doubt.MANY_NEW: N_("New devices: {devices}. Give each a name, and check its fingerprint."),
    Doubt.UNSIGNED: N_(
        "Part of this is from an older colpo, which did not sign its exports: {devices}. Nothing "
        "shows whether it has been altered."
    ),
    Doubt.COPIED_CARD: N_(
        "A device’s card has been copied: {devices}. Each exam counts once. If you did not expect "
        "this, doubt its figures. If both cards are in use, ask a technician for new keys."
    ),
    Doubt.ONE_KEY: N_(
        "One of these was restored or copied from the other: {devices}. Each exam counts once. If "
        "both are in use, ask a technician for a new key."
    ),
    Doubt.BATCHES_LOST: N_(
        "The export of {devices} was cut short. The figures are whole, but pictures may be "
        "missing. On the device, choose Export everything again."
    ),
    Doubt.BATCHES_UNREAD: N_(
        "An earlier stick of {devices} has not been gathered. The figures are whole, but its "
        "pictures are missing. If it is lost, choose Export everything again on the device."
    ),
    Doubt.NO_KEY: N_(
        "{devices} is not enrolled, so only its number of exams is known. Enrol it, and export "
        "again."
    ),
    Doubt.ONE_NAME: N_(
        "Two devices go by one name, since one was copied from the other: {devices}. Some exams "
        "may be missing. Ask a technician to upgrade both."
    ),
    Doubt.ROWS_ELSEWHERE: N_(
        "Some exams of {devices} are on other sticks. Its main figures are whole, but those women "
        "are in no list until you gather them."
    ),
    Doubt.ANOTHER_PROGRAMME: N_(
        "Left out, since it is enrolled with another programme: {devices}."
    ),
}
_CAUSES = {
    Cause.NO_EXPORT: N_(
        "There is no export here. On the device, plug in the stick and choose Export."
    ),
    Cause.ANOTHER_PROGRAMME: N_("This is another programme’s export. Your key does not open it."),
    Cause.NEW_KEY: N_(
        "This stick claims to be from {devices}, but is signed with another key. It may be forged. "
        "If a technician has given the device a new key, trust that key on the device’s page."
    ),
    Cause.PASSED_OFF: N_(
        "This passes for an old, unsigned export of {devices}, but does not fit what that device "
        "has signed. It may be forged. Export again from the device."
    ),
}
_COUNTED = {
    "withdrawn": N_(
        "Exams whose consent was withdrawn: {count}. What it covered is removed from this "
        "laptop. Renew your backup, and any training set."
    ),
    "dropped": N_("Entries made in the office that were removed with a consent: {count}."),
    "disputed": N_(
        "Exams that two devices corrected differently: {count}. A withdrawn consent or a "
        "suspected cancer stands, and otherwise the later correction."
    ),
    "bad_pictures": N_("Pictures left out, since they do not match their records: {count}."),
}
_DAMAGED = N_("This export is damaged, unfinished or altered. Export again, to an empty stick.")
_PULLED = N_("The stick came out before it was read. Plug it in again.")
_NAMED = 5  # devices in one sentence
_UNCHANGED = N_("Nothing was changed.")


def gather_and_tell(store: Store, folder: Path, progress: Progress, *, again: bool = False) -> Done:
    onward = _("Continue"), f"{STICKS}/"
    was_there = (folder / EXPORTS).exists()
    try:
        gathered = gather(store, folder, progress, again=again)
    except Refusal as refusal:
        with store.reading() as database:
            names, device = devices.labels(database), devices.id_of(database, refusal.device)
        if refusal.cause is Cause.NEW_KEY and device:
            onward = _("Open the device’s page"), f"{STICKS}/devices/{device}"
        words = _(_CAUSES[refusal.cause]).format(devices=_listed((refusal.device,), names))
        return Done([words, _(_UNCHANGED)], onward=onward, failed=True)
    except BadInput as error:
        if was_there and not (folder / EXPORTS).exists():
            return Done([_(_PULLED), _(_UNCHANGED)], onward=onward, failed=True)
        return Done([_(_DAMAGED), _(_UNCHANGED)], onward=onward, detail=str(error), failed=True)
    with store.reading() as database:
        names = devices.labels(database)
    return Done(list(_lines(gathered, names)), list(_warnings(gathered, names)), onward)


def _lines(gathered: Gathered, names: Mapping[str, str]) -> Iterator[str]:
    words = (
        _("Nothing new: {devices} was gathered before.")
        if gathered.already
        else _("Gathered: {devices}.")
    )
    yield words.format(devices=_listed(gathered.devices, names))
    if not gathered.already:
        yield _("New exams: {count}").format(count=gathered.exams)
    counts = (
        (_("Corrected exams: {count}"), gathered.corrected),
        (_("New results and other entries: {count}"), gathered.entries),
        (_("Pictures and films: {count}"), gathered.pictures),
    )
    yield from (words.format(count=count) for words, count in counts if count)


def _warnings(gathered: Gathered, names: Mapping[str, str]) -> Iterator[str]:
    for doubt, named in dict.fromkeys((note.doubt, note.devices) for note in gathered.notes):
        yield _(_DOUBTS[doubt]).format(devices=_listed(named, names))
    for name, words in _COUNTED.items():
        if count := getattr(gathered, name):
            yield _(words).format(count=count)
    if gathered.votes_differ:
        yield _("Only some devices share their patient numbers, so each site’s are kept apart.")


def _listed(named: tuple[str, ...], names: Mapping[str, str]) -> str:
    shown = [names.get(name) or f"{_('Device')} ({name[-4:]})" for name in named[:_NAMED]]
    return ", ".join(sorted(shown) + ["…"] * (len(named) > _NAMED))
