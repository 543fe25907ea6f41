"""Setting up a programme, and getting into it."""

from collections.abc import Callable
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, session
from werkzeug.wrappers import Response

from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.device.usb.keys import SECRET, SIGNING, SecretKey, SigningKey
from colpo.office.store import lock
from colpo.office.store.store import About, Store, exists
from colpo.office.web.desk import desk, go, tell
from colpo.office.web.guard import is_unlocked
from colpo.office.web.pages.shell import own_page

pages = Blueprint("door", __name__, url_prefix="/door")

MAX_NAME = 60
_KEY_BYTES = 10_000


@pages.route("/", methods=["GET", "POST"])
def enter() -> Response | tuple[str, int]:
    if is_unlocked():
        return redirect("/", 303)
    if not exists(desk().folder):
        return go("door.set_up")

    def unlock() -> Response:
        key = lock.unlock(desk().folder, request.form["passphrase"])
        session["damaged"] = True  # unless it now opens; she may then restore a backup over it
        _open(Store(desk().folder, key))
        if session.pop("unsaved", False):
            tell(_("The office had locked, so your last step was not saved. Do it again."), "warn")
        return redirect(own_page(session.pop("left", "/")), 303)

    return form("door/enter.html", unlock)


@pages.route("/new", methods=["GET", "POST"])
def set_up() -> Response | tuple[str, int]:
    return _setting_up("door/new.html", lambda: (SecretKey.drawn(), None))


@pages.route("/keys", methods=["GET", "POST"])
def with_keys() -> Response | tuple[str, int]:
    """For a programme whose devices are already enrolled."""

    def keys() -> tuple[SecretKey, SigningKey | None]:
        if not request.files.get("key"):
            return given_key(), None
        if not (signing := request.files.get("signing")):
            raise BadInput(_("Choose both files: programme.key and signing.key."))
        try:
            return given_key(), SigningKey(Path(SIGNING), signing.read(_KEY_BYTES))
        except BadInput:
            raise BadInput(_("Choose both files: programme.key and signing.key.")) from None

    return _setting_up("door/keys.html", keys)


@pages.route("/recover", methods=["GET", "POST"])
def recover() -> Response | tuple[str, int]:
    def recovered() -> Response:
        store = Store(desk().folder, given_key())
        lock.lock(store.folder, store.key, new_passphrase())
        _open(store)
        tell(_("Your new passphrase is saved."))
        return redirect("/", 303)

    return form("door/recover.html", recovered) if exists(desk().folder) else go("door.set_up")


def given_key() -> SecretKey:
    """Of a form with the `recovery_key` macro."""
    if not (file := request.files.get("key")):
        return lock.typed_key(request.form.get("typed", ""))
    try:
        return SecretKey(Path(SECRET), file.read(_KEY_BYTES).decode("utf-8-sig", "replace"))
    except BadInput:
        raise BadInput(_("That file is not a programme.key.")) from None


def confirm_passphrase() -> None:
    """Before a secret is shown or changed. Raises BadInput for a wrong one."""
    if not desk().made_up:
        lock.unlock(desk().folder, request.form["present"])


def new_passphrase() -> str:
    lock.check_passphrase(passphrase := request.form["passphrase"], request.form["again"])
    return passphrase


def given_names() -> About:
    names = [" ".join(request.form[field].split()) for field in ("name", "supervisor")]
    if not all(0 < len(name) <= MAX_NAME and name.isprintable() for name in names):
        raise BadInput(_("Give the programme's name and yours, in 60 letters or fewer."))
    return About(names[0], names[1], desk().made_up)


def _setting_up(
    template: str, keys: Callable[[], tuple[SecretKey, SigningKey | None]]
) -> Response | tuple[str, int]:
    def create() -> Response:
        about, (key, signing), passphrase = given_names(), keys(), new_passphrase()
        lock.lock(desk().folder, key, passphrase)  # first: a store with no lock would be shut
        _open(Store.create(desk().folder, key, about, signing))
        return go("programme.sheet")

    with desk().at_the_door:  # a double click must not make two keys
        return go("door.enter") if exists(desk().folder) else form(template, create)


def form(template: str, act: Callable[[], Response], **shown: object) -> Response | tuple[str, int]:
    try:
        if request.method == "POST":
            return act()
        return render_template(template, fault="", **shown), 200
    except BadInput as error:
        return render_template(template, fault=str(error), **shown), 400


def _open(store: Store) -> None:
    desk().open(store)
    session.update(opening=desk().opening, damaged=False)
