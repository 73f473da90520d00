"""From pytest's options to a prepared run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from forjinn_spec import pytest_plugin
from forjinn_spec.analysis.gates import read_share
from forjinn_spec.diagnostics import Refused
from forjinn_spec.pytest_plugin.items import Collector
from forjinn_spec.pytest_plugin.keeper import Keeper
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.running import prepare
from forjinn_spec.spec.compiler import TABLE_SUFFIXES
from forjinn_spec.spec.loading import YAML_SUFFIXES


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise pytest.UsageError(str(refusal)) from None


def _paths(config: pytest.Config) -> list[str]:
    """The specs to compile. pytest's own arguments are made to reach them."""
    typed = config.getoption("forjinn_specs") or []
    named, own_arguments = list(filter(None, typed)), config.args_source is pytest.Config.ArgsSource.ARGS
    paths = named or [str(path) for path in config.getini("forjinn_specs")]
    if not paths and own_arguments:
        given = (argument.partition("::")[0] for argument in config.args)
        paths = [path for path in given if os.path.isdir(path) or path.lower().endswith(YAML_SUFFIXES + TABLE_SUFFIXES)]
    paths = paths or ["specs"]
    if typed and not own_arguments:
        config.args[:] = paths
    elif not own_arguments or (named and not _reached(config.args, named)):
        config.args += [path for path in paths if not any(_inside(path, argument) for argument in config.args)]
    return paths


def _inside(path: str, folder: str) -> bool:
    return (os.path.abspath(path.partition("::")[0]) + os.sep).startswith(
        os.path.abspath(folder).rstrip(os.sep) + os.sep
    )


def _reached(arguments: list[str], paths: list[str]) -> bool:
    return any(_inside(argument, path) for argument in arguments for path in paths)


def _request(config: pytest.Config, on_worker: bool) -> Request:
    options: dict[str, Any] = {"streaming": config.getoption("--forjinn-stream")}
    for name in (*pytest_plugin.VALUES, *pytest_plugin.SWITCHES, *pytest_plugin.SHARES):
        value = config.getoption(flag := f"--forjinn-{name}")
        options[name.replace("-", "_")] = (
            read_share(value, flag) if value is not None and name in pytest_plugin.SHARES else value
        )
    options |= {
        field: tuple(config.getoption(f"--forjinn-{name}") or ()) for name, field in pytest_plugin.LISTS.items()
    }
    # A worker may be on another machine: it has no history, and writes no report.
    options["baseline"] = None if on_worker else options["baseline"]
    return Request(tuple(_paths(config)), **{name: value for name, value in options.items() if value is not None})


def register(config: pytest.Config) -> None:
    on_worker, keeper = hasattr(config, "workerinput"), Keeper(config)
    if config.option.help or config.option.version:
        return
    with _as_usage_error():
        prepared = prepare(_request(config, on_worker), keeper, dry=on_worker or config.option.collectonly)
        config.pluginmanager.register(Collector(config, prepared), "forjinn-spec-collector")
    if not on_worker:
        keeper.prepared = prepared
        config.pluginmanager.register(keeper, "forjinn-spec-keeper")
