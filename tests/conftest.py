import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from support import ROOT, Server, chat_reply, echo, spec, write
from support.judges import ONE, YES

from forjinn_spec.cli import cli as commands

pytest_plugins = ["pytester"]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
_OURS = ("FORJINN_", "OPENAI_", "ANTHROPIC_", "GITHUB_", "EMBEDDING_MODEL", "NO_COLOR")


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch, request):
    """Every test starts in an empty folder, with none of the caller's settings."""
    for name in list(os.environ):
        if name.startswith(_OURS) or (
            name.lower().endswith("_proxy") and not request.node.get_closest_marker("models")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("FORJINN_DEBUG", "1")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


@dataclass
class Done:
    code: int
    out: str


@pytest.fixture
def cli():
    def invoke(*arguments):
        words = [word for part in arguments for word in (part.split() if isinstance(part, str) else map(str, part))]
        result = CliRunner().invoke(commands, words, catch_exceptions=False)
        return Done(result.exit_code, result.output)

    return invoke


@pytest.fixture
def serve():
    started = []

    def start(answer=echo, tls=None):
        started.append(Server(answer, tls))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def agent(serve, monkeypatch):
    """The host of the run. It echoes the prompt until a test sets its `answer`."""
    server = serve()
    monkeypatch.setenv("FORJINN_HOST", server.url)
    return server


@pytest.fixture
def demo(monkeypatch):
    monkeypatch.setenv("FORJINN_HOST", "demo")


@pytest.fixture
def repository():
    """A copy of the checkout's own settings, specs and examples."""
    shutil.copy(ROOT / "forjinn.yaml", ".")
    for folder in ("specs", "examples"):
        shutil.copytree(ROOT / folder, folder)


@pytest.fixture
def spawn():
    started = []

    def start(arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"} | options
        started.append(subprocess.Popen([sys.executable, "-m", "forjinn_spec", *arguments.split()], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        if process.stdout:
            process.stdout.close()


@pytest.fixture
def page():
    """A page in Chromium. A script's error, or a request that leaves this machine, fails the test."""
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        faults = []
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:", "http://127.0.0.1")) or faults.append(r.url))
        page.set_default_timeout(20_000)
        yield page
        browser.close()
    assert not faults


@pytest.fixture
def judge(serve, agent):
    """An OpenAI server that says yes, set up as the judge of one case."""
    server = serve(chat_reply(YES))
    write("forjinn.yaml", f"judge: {{openai: {{base_url: '{server.url}/v1', model: m1}}}}")
    spec(ONE)
    return server
