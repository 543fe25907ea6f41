"""Who may ask, and what the browser may do with the answer. Every request passes through here."""

import hmac
from urllib.parse import urlencode

from flask import Flask, redirect, request, session
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response

from colpo.office.store.store import exists
from colpo.office.web.desk import Locked, desk

HOST = "127.0.0.1"
_BEFORE_UNLOCKING = (
    *("door.", "folders.", "backups.restore", "static"),
    *("shell.pulse", "shell.work", "shell.speak", "shell.close"),
)
_POLLED = "shell.pulse", "folders.places"  # by a page itself, even when she has gone
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, port: int) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
    app.config.update(SESSION_COOKIE_NAME=f"colpo-{port}", SESSION_COOKIE_SAMESITE="Strict")

    @app.before_request
    def admit() -> Response | None:
        if (host := request.headers.get("Host", "")) not in hosts:
            raise Forbidden
        reads = request.method in ("GET", "HEAD")
        if request.headers.get("Origin", f"http://{host}" if reads else "") != f"http://{host}":
            raise Forbidden
        if "token" in request.args:
            if not hmac.compare_digest(request.args["token"].encode(), desk().token.encode()):
                raise Forbidden
            session["admitted"] = True
            if reads:  # so that the token leaves the address bar
                rest = urlencode([pair for pair in request.args.items() if pair[0] != "token"])
                return redirect(f"{request.base_url}?{rest}".removesuffix("?"), 303)
        # A page on another port of this laptop is of the same site, and is sent the cookie.
        elif request.headers.get("Sec-Fetch-Site") == "same-site" or not session.get("admitted"):
            raise Forbidden
        _require_unlocked()
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def is_unlocked() -> bool:
    """For this browser. The token alone opens nothing, since other programs may have seen it."""
    return bool(desk().store) and (desk().made_up or session.get("opening") == desk().opening)


def is_shut_out() -> bool:
    """There is a programme here, not known to be damaged, and she has not opened it."""
    return exists(desk().folder) and not (is_unlocked() or session.get("damaged"))


def _require_unlocked() -> None:
    desk().lock_if_idle()
    if is_unlocked():
        if request.endpoint not in _POLLED or "used" in request.args:
            desk().used()
    elif not (request.endpoint or "").startswith(_BEFORE_UNLOCKING):
        raise Locked
