"""The page's server: on loopback, and only for the browser that was given its token."""

import logging
import secrets
from collections.abc import Callable
from typing import Any

from flask import Flask, abort, current_app, redirect, request, send_from_directory
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from forjinn_spec import limits
from forjinn_spec.diagnostics import Refused, refuse
from forjinn_spec.model import NoVerdict
from forjinn_spec.reports.html import TEMPLATES
from forjinn_spec.runs.project import Project
from forjinn_spec.ui import chat, runs, specs
from forjinn_spec.ui.workspace import Workspace, page

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; "
    "form-action 'self'; base-uri 'none'; img-src 'self' data:",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _guard() -> Any:
    token, port = current_app.config["TOKEN"], request.environ["SERVER_PORT"]
    # Another site's name that resolves to this machine would make that site's pages our own origin.
    if request.headers.get("Host") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        abort(403, "This page answers only at the address that forjinn-spec ui printed.")
    foreign = request.method != "GET" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
    if foreign or request.headers.get("Origin", own := f"http://{request.host}") != own:
        abort(403, "Another site may not use this page.")
    cookie, in_address = f"forjinn-spec-{port}", request.args.get("token")
    if not secrets.compare_digest(
        (in_address or request.cookies.get(cookie, "")).encode("utf-8", "replace"), token.encode()
    ):
        abort(403, "Open the whole address that forjinn-spec ui printed, with its token.")
    if in_address and request.path == "/":
        response = redirect("/")
        response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response
    return None


def _trouble(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        return error.description, error.code, {"Content-Type": "text/plain; charset=utf-8"}
    known = isinstance(error, Refused | NoVerdict)
    message = str(error) if known else f"forjinn-spec could not go on: {type(error).__name__}: {error}"
    return page("trouble.html", message=message), 400 if known else 500


def make_app(workspace: Workspace, token: str) -> Flask:
    app = Flask(__name__)
    app.config |= {"TOKEN": token, "WORKSPACE": workspace, "MAX_FORM_MEMORY_SIZE": 3 * limits.SPEC_BYTES}
    app.config["MAX_CONTENT_LENGTH"] = 3 * limits.SPEC_BYTES
    app.before_request(_guard)
    app.after_request(lambda response: response.headers.update(_HEADERS) or response)
    app.register_error_handler(Exception, _trouble)
    app.add_url_rule(
        "/shared/<any('style.css', 'filter.js'):name>", "shared", lambda name: send_from_directory(TEMPLATES, name)
    )
    for part in (specs, chat, runs):
        app.register_blueprint(part.routes)
    return app


def serve(project: Project, port: int, announce: Callable[[str], None]) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    token, workspace = secrets.token_urlsafe(24), Workspace(project.request, project.settings.root)
    try:
        server = make_server("127.0.0.1", port, make_app(workspace, token), threaded=True)
    except (OSError, SystemExit):
        raise refuse(f"the port {port} cannot be used", "choose another with --port, or leave it out") from None
    announce(f"http://127.0.0.1:{server.port}/?token={token}")
    server.serve_forever()
