"""Everything that a spec, a command line or a program can name.

`python tests/release/surface.py > tests/release/surfaces/VERSION.json` pins a release. A pinned file never changes.
"""

import dataclasses
import enum
import inspect
import json
from pathlib import Path

import click
from click.testing import CliRunner

import forjinn_spec
from forjinn_spec import adapters, kinds, pytest_plugin
from forjinn_spec.cli import cli
from forjinn_spec.ui.app import make_app

SURFACES = Path(__file__).resolve().with_name("surfaces")
# We call these, by position, on a user's subclass. What matters is how many arguments they get.
CALLED_BY_US = ("Check.evaluate",)


def commands():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        command = cli.get_command(context, name)
        yield name
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for position, argument in enumerate(arguments):
            yield f"{name} argument {position} takes {argument.nargs}"
        for parameter in command.params:
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{name} {parameter.opts[0] if isinstance(parameter, click.Option) else 'argument'} {choice}"
            if isinstance(parameter, click.Option):
                for flag in parameter.opts + parameter.secondary_opts:
                    yield f"{name} {flag}" if parameter.is_flag else f"{name} {flag} VALUE"


class _OptionRecorder:
    """Stands in for pytest's parser."""

    def __init__(self):
        self.names = []

    def getgroup(self, *_):
        return self

    def addoption(self, name, *_, **__):
        self.names.append(name)

    addini = addoption


def pytest_options():
    pytest_plugin.pytest_addoption(recorder := _OptionRecorder())
    return recorder.names


def _keys_in(schema, path):
    for choice in schema.get("enum", ()):
        yield f"{path} = {choice}"
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys_in(inner, f"{path}.{key}")
    for holder in ("items", "additionalProperties"):
        if isinstance(schema.get(holder), dict):
            yield from _keys_in(schema[holder], f"{path}.*")


def keys():
    for name in ("spec", "settings"):
        schema = json.loads(CliRunner().invoke(cli, ["schema", name]).output)
        yield from _keys_in(schema, name)
    yield from _keys_in(schema["$defs"]["check"], "check")


def routes():
    for rule in make_app(None, "token").url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield f"{method} {rule.rule}"


def _public_objects():
    yield from ((name, getattr(forjinn_spec, name)) for name in forjinn_spec.__all__)
    yield from ((f"adapters.{name}", getattr(adapters, name)) for name in adapters.__all__)
    yield from ((f"kinds.{name}", getattr(kinds, name)) for name in kinds.__all__)


def _members(kind):
    """Those that we define: what Python's own base classes add differs between versions."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("forjinn_spec")]
    names = {name for base in ours for name in vars(base)}
    if issubclass(kind, enum.Enum):
        names = set(kind.__members__)
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    return sorted(name for name in names if not name.startswith("_"))


def names():
    for name, value in _public_objects():
        yield name
        if inspect.isclass(value):
            yield from (f"{name}.{member}" for member in _members(value))


def _parameters(function):
    return [
        {"name": each.name, "kind": each.kind.name, "required": each.default is each.empty}
        for each in inspect.signature(function).parameters.values()
    ]


def _constructor(kind):
    if not dataclasses.is_dataclass(kind):
        return _parameters(kind.__init__)
    return [
        {
            "name": field.name,
            "kind": "KEYWORD_ONLY" if field.kw_only else "POSITIONAL_OR_KEYWORD",
            "required": field.default is field.default_factory is dataclasses.MISSING,
        }
        for field in dataclasses.fields(kind)
    ]


def signatures():
    """The parameters of each public function, constructor and method, in order."""
    found = {}
    for name, value in _public_objects():
        if not inspect.isclass(value):
            found[name] = _parameters(value)
        elif not issubclass(value, enum.Enum):
            found[name] = _constructor(value)
            for member in _members(value):
                if inspect.isfunction(getattr(value, member, None)):
                    found[f"{name}.{member}"] = _parameters(getattr(value, member))
    return found


def surface():
    listed = {"commands": commands(), "pytest": pytest_options(), "keys": keys(), "routes": routes(), "names": names()}
    return {part: sorted(set(items)) for part, items in listed.items()} | {"signatures": signatures()}


if __name__ == "__main__":
    parts = surface()
    calls = ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in parts.pop("signatures").items())
    print(json.dumps(parts, indent=1).removesuffix("\n}") + f',\n "signatures": {{\n{calls}\n }}\n}}')
