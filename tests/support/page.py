"""What the page's tests share: its server in this process, and what must hold on every screen."""

import copy
import os
import re
from functools import cache
from pathlib import Path

from flask.testing import FlaskClient
from werkzeug.serving import WSGIRequestHandler, make_server

from forjinn_spec.runs.request import Request
from forjinn_spec.ui.app import make_app
from forjinn_spec.ui.workspace import Workspace
from support.serving import Serving

TOKEN = "the-token"
TERMINAL_WORDS = re.compile(
    r"(?<![\w-])--[a-z][a-z-]+|^\s*\^+(?:\s|$)|\b(?:FORJINN|OPENAI|ANTHROPIC|AZURE)_[A-Z_]+|Traceback \(|`\w[^`\n]*`",
    re.MULTILINE,
)


class _QuietHandler(WSGIRequestHandler):
    protocol_version = "HTTP/1.0"  # No connection outlives its request, so a stopped server is gone at once.

    def log(self, *_):
        pass


class _Client(FlaskClient):
    def run_wsgi_app(self, environ, buffered=False):
        if environ["HTTP_HOST"] == "localhost":
            environ["HTTP_HOST"] = "localhost:80"  # The page wants its port named.
        return super().run_wsgi_app(environ, buffered=True)


@cache
def _model_app():
    """Compiling the routes takes longer than most tests, so each test gets a copy of this app."""
    return make_app(None, TOKEN)


class Site:
    """The page of the project in the current folder."""

    def __init__(self):
        self.workspace = Workspace(Request(), Path.cwd().resolve())
        self.app = copy.copy(_model_app())
        self.app.config = copy.copy(self.app.config)
        self.app.config["WORKSPACE"] = self.workspace
        self._server = None

    def add_route(self, rule, view, **options):
        """Adds a screen for this test alone, which `app.add_url_rule` would add for every later test too."""
        self.app.url_map = make_app(None, TOKEN).url_map
        self.app.view_functions = dict(self.app.view_functions)
        self.app.add_url_rule(rule, rule, view, **options)

    def client(self):
        """Flask's test client, which has the token already."""
        self.app.test_client_class = _Client
        client = self.app.test_client()
        client.set_cookie("forjinn-spec-80", TOKEN)
        return client

    @property
    def url(self):
        """The address, without a slash at the end. Asking for it starts the server."""
        if self._server is None:
            self._server = make_server("127.0.0.1", 0, self.app, threaded=True, request_handler=_QuietHandler)
            self._serving = Serving(self._server)
        return f"http://127.0.0.1:{self._server.port}"

    def stop(self):
        """Stop answering, as when the command is ended."""
        if self._server:
            self._serving.stop()


def shot(page, name):
    """Set SCREENSHOTS to a folder to keep pictures of a screen: light, dark and at a phone's width."""
    folder = os.environ.get("SCREENSHOTS")
    if not folder:
        return
    size = page.viewport_size
    page.screenshot(path=f"{folder}/{name}.png", full_page=True)
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=f"{folder}/{name}-dark.png", full_page=True)
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 390, "height": 800})
    page.screenshot(path=f"{folder}/{name}-phone.png", full_page=True)
    page.set_viewport_size(size)


def _serious_violations(page, **options):
    """What axe finds. It is loaded once for each document, and only the findings leave the browser."""
    from axe_playwright_python.base import AXE_SCRIPT

    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    run = "async options => (await axe.run(options)).violations"
    return [
        f"{violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for violation in page.evaluate(run, {"resultTypes": ["violations"], **options})
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def assert_usable(page):
    """axe finds nothing serious in light or dark, a phone need not scroll sideways, and no word is a terminal's."""
    page.wait_for_load_state()
    serious = _serious_violations(page)
    page.emulate_media(color_scheme="dark")
    serious += _serious_violations(page, runOnly=["color-contrast"])
    page.emulate_media(color_scheme="light")
    assert not serious, "\n".join(serious)

    size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert width <= 390, f"at 390 px the screen is {width} px wide"

    terminal_words = TERMINAL_WORDS.findall(page.locator("body").inner_text())
    assert not terminal_words, f"the screen shows {terminal_words}"


def press_on(page, target, key="Enter"):
    """With the keyboard alone: Tab until it has the focus."""
    target.wait_for()
    page.wait_for_load_state()
    for _ in range(160):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")
