"""The pytest plugin. Until specs are asked for, it only adds its options and one fixture."""

from collections.abc import Callable
from typing import Any

import pytest

# Each is the flag of the same name in `forjinn-spec run`.
VALUES = ("config", "env", "host", "chatflow", "recordings", "name", "baseline", "junit", "json", "markdown", "html")
SHARES = ("min-pass-rate", "max-error-rate", "tolerance")
SWITCHES = ("allow-skips", "judge-all", "insecure", "record", "replay", "public")
LISTS = {"fail-under": "fail_under", "var": "variables"}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("forjinn", "forjinn-spec: each option is the flag of that name in `forjinn-spec run`")
    about = "Collect the cases of these specs. Without PATH: those among the arguments, else specs/."
    group.addoption("--forjinn-specs", action="append", nargs="?", const="", metavar="PATH", help=about)
    parser.addini("forjinn_specs", "Specs whose cases are collected beside the tests.", type="paths")
    for name in (*VALUES, *SHARES):
        group.addoption(f"--forjinn-{name}", metavar="N" if name in SHARES else "TEXT")
    for name in (*SWITCHES, "stream"):
        group.addoption(f"--forjinn-{name}", action="store_true", default=None)
    for name in LISTS:
        group.addoption(f"--forjinn-{name}", action="append", metavar="NAME=VALUE")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("forjinn_specs") or config.getini("forjinn_specs"):
        from forjinn_spec.pytest_plugin.setup import register

        register(config)
    elif any(config.getoption(f"--forjinn-{name}") for name in (*SHARES, "fail-under", "baseline")):
        raise pytest.UsageError("a forjinn-spec gate is set, but no specs are: add --forjinn-specs")


@pytest.fixture
def forjinn_expect(pytestconfig: pytest.Config) -> Callable[..., Any]:
    """`forjinn_spec.expect`, with the settings that the --forjinn-* options choose."""
    from functools import partial

    from forjinn_spec.api import expect

    names = ("config", "env", "host", "allow_skips", "record", "replay", "recordings")
    return partial(expect, **{name: value for name in names if (value := pytestconfig.getoption(f"forjinn_{name}"))})
