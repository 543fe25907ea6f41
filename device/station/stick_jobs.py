"""Work on a stick, off the screen's thread, and what to say about it.

Its code is imported where it is used, so that the device does not wait for it at start.
"""

import errno
import shutil
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from colpo.device.clinic.record import Exam
from colpo.device.clinic.referral import has_withdrawn, referral
from colpo.device.clinic.slip import slip
from colpo.device.errors import BadInput
from colpo.device.files.toml import read_toml
from colpo.device.language import N_, _
from colpo.device.records.recovery import is_damage
from colpo.device.records.room import FULL_CARD, exams_left, is_full
from colpo.device.station.commands import PrintSheets, StickJob
from colpo.device.station.device import Device
from colpo.device.station.health import ADVICE
from colpo.device.station.view import StickWork
from colpo.device.usb import installed
from colpo.hw.parts import Part

if TYPE_CHECKING:
    from colpo.device.usb.keys import Programme
    from colpo.device.usb.updates import Update


class StickJobs:
    def __init__(self, device: Device, reload_bundle: Callable[[], None]) -> None:
        self._sticks: tuple[tuple[Path, int], ...] = ()
        self._device, self._reload_bundle = device, reload_bundle
        self._words, self._detail = "", ""
        self._notes: tuple[str, ...] = ()
        self._on_yes: Callable[[], None] | None = None  # set while the words ask a question

    @property
    def view(self) -> StickWork:
        worker = self._device.stick_worker
        detail = worker.progress if worker.busy else self._detail
        asking = bool(self._on_yes)
        return StickWork(self._sticks, self._words, detail, worker.busy, asking, self._notes)

    def find_sticks(self) -> None:
        self._sticks = tuple((stick, _size(stick)) for stick in self._device.rig.sticks())

    def start(self, job: StickJob, stick: Path, in_hand: Exam | None) -> None:
        """`in_hand` is the station's exam, which may not be saved yet."""
        if job in (StickJob.EXPORT, StickJob.EXPORT_ALL):
            self._export(stick, everything=job is StickJob.EXPORT_ALL)
        elif job is StickJob.FREE:
            self._free(stick, in_hand)
        else:
            self._back_up(stick) if job is StickJob.BACK_UP else self._take_in(stick)

    def print_sheets(self, asked: PrintSheets) -> None:
        from colpo.device.usb.layout import SHEETS
        from colpo.device.usb.sheets import Sheets, Written, write_sheets

        def done(written: Written) -> None:
            self._device.health.note("print", "with pictures" if asked.pictures else "no pictures")
            lines = (
                _("Sheet code: {code}").format(code=written.code),
                _("Print {file}, then delete it from the stick.").format(file=SHEETS),
                _("Check this code on the paper, and write her name and number on it."),
            )
            self._finish("\n".join(lines))
            if damaged := written.damaged_pictures:
                self._detail = _("{count} pictures are damaged.").format(count=damaged)

        device = self._device
        if not device.access.operator:
            raise BadInput(N_("Sign in first."))
        if has_withdrawn(asked.history):
            raise BadInput(
                N_("She has not consented, so nothing goes on a stick. Copy it by hand.")
            )
        given = asked.history, device.settings.care, device.calendar.now().date()
        sheet = referral(*given) if asked.referral else None
        if asked.pictures and not (sheet and sheet.pictured):
            raise BadInput(N_("There are no pictures that she has agreed to share."))
        hers, clinic = slip(*given, asked.language), device.settings.clinic
        sheets = Sheets(clinic, device.simulated, hers, asked.language, sheet, asked.pictures)
        self._start(partial(write_sheets, device.data, asked.stick, sheets), done)

    def agree(self) -> None:
        if self._on_yes:
            self._on_yes()

    def _export(self, stick: Path, *, everything: bool) -> None:
        from colpo.device.usb.export import Exported, export

        def done(exported: Exported) -> None:
            self._device.health.note("export", f"{exported.exams} exams")
            words = _("{count} exams and the totals are on the stick.").format(count=exported.exams)
            no_key = _("No key is enrolled, so only totals are on the stick.")
            signed = _("Signed by {device}, key {fingerprint}").format(
                device=exported.device, fingerprint=exported.fingerprint
            )
            self._finish(f"{words if exported.encrypted else no_key}\n{signed}")
            if damaged := exported.damaged_pictures:
                self._detail = _("{count} pictures are damaged.").format(count=damaged)
            if exported.freed:
                freed = _("Exams without pictures, which were freed: {count}. Keep earlier copies.")
                self._detail = f"{self._detail} {freed.format(count=exported.freed)}".strip()
            if not exams_left(self._device.data):
                self._detail = f"{self._detail} {_(FULL_CARD)}".strip()

        device = self._device
        job = partial(export, device.data, stick, device.settings.qa, device.calendar.now())
        job = partial(job, names=device.settings.clinic.names, everything=everything)
        self._start(partial(job, progress=self._progress), done)

    def _back_up(self, stick: Path) -> None:
        from colpo.device.usb.backup import back_up

        def done(count: int) -> None:
            self._device.health.note("backup", f"{count} exams")
            self._finish(_("{count} exams are backed up.").format(count=count))

        self._start(lambda: back_up(self._device.data, stick, self._progress), done)

    def _free(self, stick: Path, in_hand: Exam | None) -> None:
        from colpo.device.records import freeing
        from colpo.device.station.offers import in_words
        from colpo.device.usb import keys, receipts

        def survey() -> "tuple[receipts.Receipt, freeing.Offer] | receipts.Refused":
            try:
                receipt = receipts.read_receipt(stick, keys.enrolled(device.data))
            except receipts.Refused as refused:
                return refused
            return receipt, freeing.offer(device.data, grounds(receipt), self._progress)

        def grounds(receipt: receipts.Receipt) -> freeing.Grounds:
            return freeing.Grounds(receipt.holds, today, in_hand)

        def ask(found: "tuple[receipts.Receipt, freeing.Offer] | receipts.Refused") -> None:
            if isinstance(found, receipts.Refused):
                self._words, self._detail = _(found.words), str(found.path)
                return
            receipt, offer = found
            self._words, self._notes = in_words(offer, receipt.made)
            job = partial(freeing.free, device.data, offer, grounds(receipt), self._progress)
            self._on_yes = partial(self._start, job, done) if offer.exams else None

        def done(count: int) -> None:
            device.health.note("freed", f"{count} exams")
            if left := exams_left(device.data):
                device.health.has_room()
            lines = _("Exams freed: {count}."), _("Room for about {count} more exams")
            self._finish(f"{lines[0].format(count=count)}\n{lines[1].format(count=left)}")

        device, today = self._device, self._device.calendar.now().date()
        self._start(survey, ask)

    def _take_in(self, stick: Path) -> None:
        """The programme's key if there is none yet; after that, only what it has signed."""
        from colpo.device.usb import keys
        from colpo.device.usb.updates import read_update

        def read() -> "Programme | Update":
            if programme := keys.enrolled(self._device.data):
                update = read_update(stick, programme)
                installed.require_not_older(self._device.data, update.files)
                return update
            return read_toml(stick / keys.PUBLIC, keys.Programme)

        def offer(found: "Programme | Update") -> None:
            self._offer_key(found) if isinstance(found, keys.Programme) else self._offer(found)

        self._start(read, offer)

    def roll_back(self) -> None:
        def go_back() -> None:
            self._start(lambda: installed.roll_back(self._device.data), self._changed)

        possible = installed.can_roll_back(self._device.data)
        self._words = (
            _("Go back to the previous model and settings?") if possible else _("There are none.")
        )
        self._detail, self._notes, self._on_yes = "", (), go_back if possible else None

    def _offer_key(self, programme: "Programme") -> None:
        from colpo.device.usb import escrow
        from colpo.device.usb.keys import enrol

        def take() -> None:
            enrol(self._device.data, programme)
            escrow.keep(self._device.data)

        def done(_result: None) -> None:
            self._device.health.note("key", programme.fingerprint)
            self._finish(_("The key is enrolled."))

        self._words = _("Is this your programme's key?") + f"\n{programme.fingerprint}"
        self._on_yes = lambda: self._start(take, done)

    def _offer(self, update: "Update") -> None:
        device, lines = self._device, [_("Install this signed update?")]
        if update.bundle:
            lines.append(_("Model {name}").format(name=update.bundle))
            if device.rig.camera.name not in update.cameras:
                self._detail = _("No model is validated for this camera.")
        self._words = "\n".join(lines + [_("New settings")] * update.has_settings)
        self._on_yes = lambda: self._start(
            lambda: installed.install(device.data, update.files, device.base_settings),
            self._changed,
        )

    def _changed(self, _result: None) -> None:
        self._device.health.note("update", "the model or the settings changed")
        self._device.reload_settings()
        self._reload_bundle()
        self._finish(_("Done."))

    def _start(self, job: Callable[[], Any], done: Callable[[Any], None]) -> None:
        self._words, self._detail, self._on_yes = _("Working. Do not remove the stick."), "", None
        self._notes = ()
        self._device.stick_worker.submit(job, done, self._failed)

    def _progress(self, done: int, total: int) -> None:
        self._device.stick_worker.progressed(f"{done} / {total}")

    def _finish(self, words: str) -> None:
        self._words, self._detail = f"{words}\n{_('✓ Safe to remove.')}", ""

    def _failed(self, error: Exception) -> None:
        causes = {errno.ENOSPC: _("The stick is full."), errno.EROFS: _("The stick is read-only.")}
        cause = causes.get(getattr(error, "errno", 0), "")
        path = Path(getattr(error, "filename", None) or "")
        if isinstance(error, sqlite3.Error) or path.is_relative_to(self._device.data):
            cause = _(FULL_CARD if is_full(error) else ADVICE[Part.STORAGE])
            if is_damage(error):
                self._device.health.fail(error, Part.STORAGE)
        self._words = f"{_('Not done. The records on the device are unharmed.')}\n{cause}"
        known = isinstance(error, BadInput | OSError)
        self._detail = str(error) if known else type(error).__name__
        self._device.health.note("stick", "a job failed")


def _size(stick: Path) -> int:
    try:
        return shutil.disk_usage(stick).total
    except OSError:  # it has gone, which the job will say
        return 0
