"""Backing the store up, and bringing a backup back."""

from datetime import date

from flask import Blueprint, render_template, url_for
from werkzeug.wrappers import Response

from colpo.device.clinic.slip import long_date
from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.usb.export import Progress
from colpo.office.store import backup
from colpo.office.store.store import Store, exists, kept
from colpo.office.web.desk import chosen_place, desk, start, store, today
from colpo.office.web.guard import is_shut_out
from colpo.office.web.jobs import Done
from colpo.office.web.pages.door import form, given_key, new_passphrase

pages = Blueprint("backups", __name__, url_prefix="/backups")


@pages.get("/")
def index() -> str:
    with store().reading() as database:
        last = kept(database, backup.LAST_BACKUP, date, date.min)
    return render_template("programme/backups.html", last=None if last == date.min else last)


@pages.post("/")
def back_up() -> Response:
    given = store(), chosen_place().path, today()

    def work(progress: Progress) -> Done:
        copied = backup.back_up(*given, progress)
        words = _("The backup is in {folder}, and has been read back. Eject the stick.")
        return Done([words.format(folder=copied.folder)], _losses(copied))

    return start(_("Backup"), work)


@pages.route("/restore", methods=["GET", "POST"])
def restore() -> Response | tuple[str, int]:
    """It needs no passphrase, as the store may be gone or damaged."""
    return form("programme/restore.html", _restore, replaces=exists(desk().folder))


def _restore() -> Response:
    at, place, key, passphrase = desk(), chosen_place().path, given_key(), new_passphrase()
    if at.made_up:
        raise BadInput(_("The demonstration cannot be replaced."))
    backup.find_backup(place, key)
    if is_shut_out():
        Store(at.folder, key)  # only the programme's own key may set it aside
    door = _("Open the office"), url_for("door.enter")

    def work(progress: Progress) -> Done:
        at.lock()
        copied = backup.restore(place, key, passphrase, at.folder, progress)
        at.lock()
        day = long_date(copied.made)
        lines = [
            _("The backup of {day} is restored.").format(day=day),
            _("Gather a new stick from each device, to catch up."),
        ]
        if copied.set_aside:
            words = _("What was here before is in {folder}. Later pictures may be only there.")
            lines.append(words.format(folder=copied.set_aside))
        return Done(lines, _losses(copied), door)

    return start(_("Restore a backup"), work, at_the_door=True)


def _losses(copied: backup.Copied) -> list[str]:
    words = _("Damaged pictures, which were left out: {count}.").format(count=copied.damaged)
    return [words] if copied.damaged else []
