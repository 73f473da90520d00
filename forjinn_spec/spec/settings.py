"""forjinn.yaml and the environment. A flag beats the environment, which beats the file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.model import Price
from forjinn_spec.spec.conform import Reader
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.plan import DEFAULT_KEY_VARIABLE, AgentRef
from forjinn_spec.spec.schema import SETTINGS
from forjinn_spec.spec.tree import Map, Node
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import did_you_mean, listing, quote

FILE_NAMES = ("forjinn.yaml", "forjinn.yml")
DEMO = "demo"
JUDGE_KEY_VARIABLE = "FORJINN_JUDGE_API_KEY"
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_PAGE = re.compile(r"/(?:api/v1|v2/agentcanvas|agentcanvas|canvas|chatbot|chatflows|agentflows)(?:/.*)?$")
_DEFINE_IT = ", or give it this name under `chatflows` in forjinn.yaml"
_JUDGES = ("chatflow", "openai", "anthropic", "local")


@dataclass(frozen=True)
class Service:
    """A judge or an embedding model. `kind` is chatflow, openai, anthropic or local; a chatflow's id is its `model`."""

    kind: str
    model: str = ""
    base_url: str = ""
    key_variable: str = ""
    streaming: bool = False


@dataclass(frozen=True)
class Settings:
    root: Path
    file: Path | None = None
    environment: str = ""
    host: str = ""
    ca_bundle: Path | None = None
    allow_skips: bool = False
    chatflows: Mapping[str, AgentRef] = field(default_factory=dict)
    judge: Service | None = None
    embeddings: Service = Service("local")
    prices: dict[str, Price] = field(default_factory=dict)
    check_sets: Mapping[str, tuple[Node, Folder]] = field(default_factory=dict)
    plugins: tuple[tuple[Path, Span], ...] = ()
    variables: Mapping[str, Node] = field(default_factory=dict)
    streaming: bool = False
    timeout: float = 120
    jobs: int = 4

    def chatflow(self, text: str) -> AgentRef:
        """From an alias, an id, or an address. Of an address only the id is used, never its host."""
        text = text.strip()
        if text in self.chatflows:
            return self.chatflows[text]
        found = _ID.search(text) if "/" in text else _ID.fullmatch(text)
        if not found:
            aliases = f", or use an alias: {listing(self.chatflows, 'or')}" if self.chatflows else _DEFINE_IT
            remedy = did_you_mean(text, self.chatflows, f"paste the flow's address from your browser{aliases}")
            raise Invalid(f"{quote(text)} is not a chatflow's id, alias or address", remedy)
        return next(
            (flow for flow in self.chatflows.values() if flow.id == found[0].lower()), AgentRef(found[0].lower())
        )

    def secret_variables(self) -> set[str]:
        named = {flow.key_variable for flow in self.chatflows.values()}
        named |= {service.key_variable for service in (self.judge, self.embeddings) if service}
        return named | {
            DEFAULT_KEY_VARIABLE,
            JUDGE_KEY_VARIABLE,
            "FORJINN_TOKEN",
            "OPENAI_API_KEY",
            "ANTHROPIC_API_KEY",
        }


def address(text: str) -> str:
    """A server's address, without a trailing slash."""
    text = text.strip().rstrip("/")
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", text)
        valid = valid and bool((parts.hostname or "").encode("idna"))
    except ValueError:
        valid = False
    if "@" in text:
        raise Invalid("an address may not hold a user name or password", "put the key in FORJINN_API_KEY")
    if not valid:
        raise Invalid(f"{quote(text)} is not a server's address", "write it like https://agents.example.com")
    return f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")


def host_of(text: str) -> str:
    """`demo`, or an address without the builder's page that was pasted with it."""
    if text.strip().lower() == DEMO:
        return DEMO
    parts = urlsplit(address(text))
    return f"{parts.scheme}://{parts.netloc}{_PAGE.sub('', parts.path)}"


def switched_on(variable: str) -> bool | None:
    value = os.environ.get(variable, "").strip().lower()
    if value and value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise refuse(f"{variable} is {quote(value)}", "set it to 1 or 0")
    return value in ("1", "true", "yes", "on") if value else None


def find_file(paths: Sequence[str | Path]) -> Path | None:
    for start in (Path.cwd(), *(Path(os.path.abspath(path)) for path in paths)):
        for folder in (start, *start.parents):
            for name in FILE_NAMES:
                if os.path.isfile(folder / name):
                    return folder / name
    return None


def load_settings(file: Path | None, environment: str | None = None, host: str | None = None) -> Settings:
    root, problems = file.resolve().parent if file else Path.cwd().resolve(), Problems()
    tree = parse_yaml(read_text(file, limits.SPEC_BYTES), shown(file), problems) if file else None
    values = Reader(problems).conform(tree, SETTINGS, "the settings") if tree else {}
    problems.settle()
    layers = [(tree, values)] if isinstance(tree, Map) else []
    if environment:
        known = tree.mapping("environments") if isinstance(tree, Map) else {}
        if not isinstance(chosen := known.get(environment), Map):
            otherwise = (
                f"forjinn.yaml has {listing(known)}" if known else "define it under `environments` in forjinn.yaml"
            )
            raise refuse(f'there is no environment called "{environment}"', did_you_mean(environment, known, otherwise))
        layers.append((chosen, values["environments"][environment]))
    settings = Settings(root, file, environment or "")
    for node, layer in layers:
        for key in sorted(layer, key=lambda key: key != "chatflows"):  # The judge may name an alias.
            try:
                settings = replace(settings, **_setting(key, layer[key], node, settings))
            except Invalid as error:
                problems.add(error.message, error.remedy, node.values[key].span)
    problems.settle()
    return _from_outside(settings, host)


def _setting(key: str, value: Any, node: Map, so_far: Settings) -> dict[str, Any]:
    root = so_far.root
    match key:
        case "host":
            return {key: host_of(value)}
        case "ca_bundle":
            if not os.path.exists(root / value):
                raise Invalid(f"there is no file {quote(value)}", "paths start at the folder of forjinn.yaml")
            return {key: root / value}
        case "chatflows":
            return {key: {**so_far.chatflows, **{name: _alias(name, flow) for name, flow in value.items()}}}
        case "judge":
            return {key: _judge(value, so_far)}
        case "embeddings":
            return {key: _endpoint("openai" if "base_url" in value else "local", value)}
        case "prices":
            return {key: so_far.prices | {model: Price(**price) for model, price in value.items()}}
        case "check_sets":
            sets = {name: (checks, Folder(root, root)) for name, checks in node.mapping(key).items()}
            return {key: {**so_far.check_sets, **sets}}
        case "plugins":
            return {key: tuple((root / getattr(item, "text", ""), item.span) for item in node.each(key))}
        case "vars":
            return {"variables": {**so_far.variables, **node.mapping(key)}}
        case "environments":
            return {}
    return {key: value}


def _alias(name: str, value: Any) -> AgentRef:
    long = value if isinstance(value, dict) else {"id": value}
    if not (found := _ID.search(long["id"])):
        raise Invalid(f'the alias "{name}" has no chatflow id', "paste the flow's address from your browser")
    return AgentRef(found[0].lower(), long.get("api_key_env", DEFAULT_KEY_VARIABLE))


def _endpoint(kind: str, value: dict[str, Any]) -> Service:
    base_url = address(value["base_url"]) if "base_url" in value else ""
    return Service(kind, value.get("model", ""), base_url, value.get("api_key_env", ""))


def _judge(value: Any, settings: Settings) -> Service:
    if isinstance(value, str):
        return Service("local")
    kinds = [kind for kind in _JUDGES if kind in value]
    if len(kinds) != 1:
        raise Invalid("the judge needs exactly one kind", f"keep one of {listing(_JUDGES, 'or')}")
    if kinds != ["chatflow"]:
        if len(value) > 1:
            raise Invalid(
                "host, streaming and api_key_env belong to a chatflow judge", f"put its settings under {kinds[0]}"
            )
        return _endpoint(kinds[0], value[kinds[0]])
    flow = settings.chatflow(value["chatflow"])
    own_key = "" if flow.key_variable == DEFAULT_KEY_VARIABLE else flow.key_variable
    host = host_of(value["host"]) if "host" in value else ""
    return Service("chatflow", flow.id, host, value.get("api_key_env", own_key), value.get("streaming", False))


def _from_outside(settings: Settings, host: str | None) -> Settings:
    source, judge, env = "--host" if host else "FORJINN_HOST", settings.judge, os.environ.get
    try:
        if host := host or env("FORJINN_HOST", "").strip():
            settings = replace(settings, host=host_of(host))
        source = "FORJINN_JUDGE_CHATFLOW"
        if flow := env(source):
            named = _judge({"chatflow": flow}, settings)
            judge = replace(judge, model=named.model) if judge and judge.kind == "chatflow" else named
        source = "FORJINN_JUDGE_BASE_URL"
        if judge and (url := env(source)):
            judge = replace(judge, base_url=host_of(url) if judge.kind == "chatflow" else address(url))
    except Invalid as error:
        raise refuse(f"{source}: {error.message}", error.remedy) from None
    if judge and (streaming := switched_on("FORJINN_JUDGE_STREAMING")) is not None:
        judge = replace(judge, streaming=streaming)
    embeddings = replace(settings.embeddings, model=env("EMBEDDING_MODEL") or settings.embeddings.model)
    return replace(settings, judge=judge, embeddings=embeddings)
