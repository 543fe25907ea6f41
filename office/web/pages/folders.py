"""Choosing a folder on the laptop, which a browser cannot do for a page."""

import os
from pathlib import Path

import psutil
from flask import Blueprint, redirect, render_template, request
from werkzeug.wrappers import Response

from colpo.device.errors import BadInput
from colpo.device.language import _
from colpo.office.web.desk import Locked, desk
from colpo.office.web.faults import in_words
from colpo.office.web.guard import is_shut_out
from colpo.office.web.pages.shell import own_page

pages = Blueprint("folders", __name__)

_SHOWN = 300


@pages.before_request
def _only_hers() -> None:
    """With no programme, or a damaged one, she may need a backup's folder."""
    if is_shut_out():
        raise Locked


@pages.get("/places")
def places() -> str:
    return render_template("places.html")


@pages.route("/folders", methods=["GET", "POST"])
def choose() -> str | Response:
    """Paths are posted, since a folder may be named after a woman."""
    if desk().made_up:  # or it might enrol a real device with a key that is thrown away
        raise BadInput(_("The demonstration uses only its own pretend stick."))
    back, fault = own_page(request.values.get("back")), ""
    folder = Path(request.form.get("open") or request.form.get("folder") or Path.home())
    try:
        if not (folder := folder.absolute()).is_dir():
            raise BadInput(_("There is no folder named {name}.").format(name=folder))
        inside = _inside(folder)
        if "use" in request.form:
            desk().places.add(folder)
            return redirect(back, 303)
    except (BadInput, OSError) as error:
        fault, folder = in_words(error), Path.home()
        inside = _inside(folder)
    drives = [Path(disk.mountpoint) for disk in psutil.disk_partitions()] if os.name == "nt" else []
    starts = dict.fromkeys([Path.home(), *drives, *(s.path for s in desk().places.sticks())])
    shown = {"folder": folder, "inside": inside, "starts": starts}
    return render_template("folders.html", back=back, fault=fault, **shown)


def _inside(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        names = [e.name for e in entries if e.name[0] not in ".$" and e.is_dir()]
    first = sorted(filter(str.isprintable, names), key=str.casefold)[:_SHOWN]
    return [folder / name for name in first]
