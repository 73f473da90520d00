"""The judges and the embedding model in the settings."""

import re
from typing import Any, NamedTuple

from forjinn_spec.checks.base import Invalid
from forjinn_spec.spec.addresses import address, api_version_in, host_of
from forjinn_spec.spec.flow_names import FlowNames
from forjinn_spec.spec.plan import DEFAULT_KEY_VARIABLE
from forjinn_spec.text import listing, quote

_JUDGE_KINDS = ("chatflow", "openai", "anthropic", "local")
_JUDGE_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")  # It becomes part of a folder's and a variable's name.


class Service(NamedTuple):
    """A judge or an embedding model."""

    kind: str  # chatflow, openai, anthropic or local.
    model: str = ""  # The model's name, or the chatflow's id.
    base_url: str = ""
    key_variable: str = ""  # The environment variable that holds its key; empty for the usual one.
    streaming: bool = False
    api_version: str = ""  # Azure's `api-version`; empty for any other server.


def model_service(kind: str, options: dict[str, Any]) -> Service:
    if "api_version" in options and "base_url" not in options:
        raise Invalid("api_version needs a base_url", "add your Azure resource, like https://NAME.openai.azure.com")
    return Service(
        kind=kind,
        model=options.get("model", ""),
        base_url=address(options["base_url"]) if "base_url" in options else "",
        key_variable=options.get("api_key_env", ""),
        api_version=options.get("api_version") or api_version_in(options.get("base_url", "")),
    )


def read_judge(value: str | dict[str, Any], names: FlowNames) -> Service:
    if isinstance(value, str):  # The schema allows no text but "local".
        return Service("local")
    kinds = [kind for kind in _JUDGE_KINDS if kind in value]
    if len(kinds) != 1:
        raise Invalid("the judge needs exactly one kind", f"keep one of {listing(_JUDGE_KINDS, 'or')}")
    kind = kinds[0]
    if kind == "chatflow":
        return chatflow_judge(value, names)
    if len(value) > 1:
        raise Invalid("host, streaming and api_key_env belong to a chatflow judge", f"put its settings under {kind}")
    return model_service(kind, value[kind])


def named_judge(name: str, value: str | dict[str, Any], names: FlowNames) -> Service:
    """A judge under `judges`. It never falls back on a key that may be meant for another host."""
    if not _JUDGE_NAME.fullmatch(name):
        remedy = "use up to 40 small letters, digits and _, starting with a letter, as in `strict`"
        raise Invalid(f"{quote(name)} cannot be a judge's name", remedy)
    try:
        judge = read_judge(value, names)
    except Invalid as error:
        raise Invalid(f'in the judge "{name}": {error.message}', error.remedy) from None
    if judge.key_variable:
        return judge
    if judge.base_url:
        return judge._replace(key_variable=f"FORJINN_JUDGE_{name.upper()}_API_KEY")
    if judge.kind == "chatflow":
        return judge._replace(key_variable=DEFAULT_KEY_VARIABLE)
    return judge


def chatflow_judge(options: dict[str, Any], names: FlowNames) -> Service:
    chatflow = names.on_server(options["chatflow"])
    alias_key_variable = "" if chatflow.key_variable == DEFAULT_KEY_VARIABLE else chatflow.key_variable
    return Service(
        kind="chatflow",
        model=chatflow.id,
        base_url=host_of(options["host"]) if "host" in options else "",
        key_variable=options.get("api_key_env", alias_key_variable),
        streaming=options.get("streaming", False),
    )
