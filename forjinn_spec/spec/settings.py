"""forjinn.yaml and the environment. A flag beats the environment, which beats the file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Final, Literal

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.model import Price
from forjinn_spec.spec.addresses import DEMO as DEMO
from forjinn_spec.spec.addresses import address as address
from forjinn_spec.spec.addresses import api_version_in as api_version_in
from forjinn_spec.spec.addresses import host_of as host_of
from forjinn_spec.spec.agent_keys import report_both_keys
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.flow_files import CHATFLOW_ID, names_a_file
from forjinn_spec.spec.flow_names import FlowNames, file_ref
from forjinn_spec.spec.headers import HeaderSet, with_layer
from forjinn_spec.spec.judge_settings import Service as Service
from forjinn_spec.spec.judge_settings import chatflow_judge, model_service, named_judge, read_judge
from forjinn_spec.spec.named_agents import read_agents, report_clashes
from forjinn_spec.spec.plan import DEFAULT_KEY_VARIABLE, AgentRef
from forjinn_spec.spec.reporting import reporting
from forjinn_spec.spec.schema import SETTINGS
from forjinn_spec.spec.tree import Map, Node, as_text
from forjinn_spec.spec.validation import Validator
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import did_you_mean, listing, quote

AUTO: Final = "auto"
Jobs = int | Literal["auto"]
FILE_NAMES = ("forjinn.yaml", "forjinn.yml")
AZURE_KEY_VARIABLE = "AZURE_OPENAI_API_KEY"
JUDGE_KEY_VARIABLE = "FORJINN_JUDGE_API_KEY"
_OTHER_SECRET_VARIABLES = ("FORJINN_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", AZURE_KEY_VARIABLE)
_SETTINGS_VALIDATOR = Validator(SETTINGS)


@dataclass(frozen=True)
class Settings:
    """A project's settings, from forjinn.yaml, the environment and the flags."""

    root: Path  # The project's folder: that of forjinn.yaml, or else the current one.
    file: Path | None = None  # forjinn.yaml, if there is one.
    environment: str = ""  # The name that --env chose.
    host: str = ""
    ca_bundle: Path | None = None
    allow_skips: bool = False
    chatflows: Mapping[str, AgentRef] = field(default_factory=dict)  # By alias.
    judge: Service | None = None
    embeddings: Service = Service("local")
    prices: dict[str, Price] = field(default_factory=dict)  # By model.
    # For each set's name, its list of checks and the folder that its paths start at.
    check_sets: Mapping[str, tuple[Node, Folder]] = field(default_factory=dict)
    plugins: tuple[tuple[Path, Span], ...] = ()  # Each file, with the place that names it.
    variables: Mapping[str, Node] = field(default_factory=dict)
    streaming: bool = False
    timeout: float = 120  # Seconds for one turn.
    jobs: Jobs = limits.DEFAULT_JOBS  # How many cases run at once.
    as_written: bool = False  # The default for the option of that name in checks.
    judges: Mapping[str, Service] = field(default_factory=dict)  # By the name that a check gives as `by`.
    mocks: tuple[Node, ...] = ()  # The `mock` of the whole project, and then that of the environment.
    mock_sets: Mapping[str, Node] = field(default_factory=dict)  # By name.
    block_unmocked: bool = False  # No tool may run, whatever a spec says.
    redirects: tuple[str, ...] = ()  # Each --chatflow ALIAS=FLOW.
    columns: Mapping[str, str] = field(default_factory=dict)  # For a sheet's heading, what it stands for.
    sheet_chatflow: Node | None = None  # The agent of the sheets that name none.
    sheet_key: str = "chatflow"  # The key that names it: chatflow or agent.
    agents: Mapping[str, AgentRef] = field(default_factory=dict)  # Those of other kinds, by name.
    headers: tuple[HeaderSet, ...] = ()  # Those of the whole project, and then those of the environment.
    junit_style: str = "default"

    @property
    def redirect_flag(self) -> str:
        """What messages call the flag of a NAME=OTHER, which both of these take."""
        return "--agent" if self.agents else "--chatflow"

    @cached_property
    def flow_names(self) -> FlowNames:
        with _refusing_as(self.redirect_flag):
            return FlowNames(self.chatflows, self.root, self.redirects, self.agents)

    def chatflow(self, text: str) -> AgentRef:
        """The chatflow for an alias, an id or an address, but never for the name of a file."""
        return self.flow_names.named(text)

    def agent(self, text: str) -> AgentRef:
        """The agent of that name, of any kind."""
        return self.flow_names.of_any_kind(text)

    def secret_variables(self) -> set[str]:
        """The names of the environment variables that may hold a key."""
        names = {DEFAULT_KEY_VARIABLE, JUDGE_KEY_VARIABLE, *_OTHER_SECRET_VARIABLES}
        names |= {chatflow.key_variable for chatflow in self.chatflows.values()}
        names |= {agent.key_variable for agent in self.agents.values()}
        names |= {service.key_variable for service in (self.judge, self.embeddings) if service}
        names |= {service.key_variable for service in self.judges.values()}
        names |= {header.variable for each in self.headers for header in each.headers if header.variable}
        return names


def switched_on(variable: str) -> bool | None:
    """Whether an environment variable says yes or no. None when it is not set."""
    value = os.environ.get(variable, "").strip().lower()
    if not value:
        return None
    if value in ("1", "true", "yes", "on"):
        return True
    if value in ("0", "false", "no", "off"):
        return False
    raise refuse(f"{variable} is {quote(value)}", "set it to 1 or 0")


def find_file(paths: Sequence[str | Path]) -> Path | None:
    """The nearest forjinn.yaml at or above the current folder, or else at or above one of these paths."""
    starts = [Path.cwd()] + [Path(os.path.abspath(path)) for path in paths]
    for start in starts:
        for folder in (start, *start.parents):
            file = settings_in(folder)
            if file:
                return file
    return None


def settings_in(folder: Path) -> Path | None:
    """The forjinn.yaml of this very folder."""
    for name in FILE_NAMES:
        if os.path.isfile(folder / name):
            return folder / name
    return None


def load_settings(file: Path | None, environment: str | None = None, host: str | None = None) -> Settings:
    """`environment` and `host` are the values of --env and --host. Raises Refused."""
    problems = Problems()
    tree = _read_settings_file(file, problems) if file else None
    layers = [tree] if tree else []
    if environment:
        layers.append(_environment_layer(tree, environment))

    root = file.resolve().parent if file else Path.cwd().resolve()
    settings = Settings(root, file, environment or "")
    for layer in layers:
        report_both_keys(layer, problems)
        agents = layer.values.get("agents")
        if isinstance(agents, Map):
            settings = replace(settings, agents={**settings.agents, **read_agents(agents, root, problems)})
        aliases_first = sorted(layer.values, key=lambda key: key != "chatflows")  # The judge may name an alias.
        for key in aliases_first:
            with reporting(problems, layer.values[key]):
                settings = _with_setting(settings, layer, key)
        settings = replace(settings, headers=with_layer(settings.headers, layer, settings.host, problems))
    report_clashes(settings.agents, settings.chatflows, problems)
    problems.settle()
    return _with_overrides(settings, host)


def environment_names(file: Path | None) -> list[str]:
    """The environments that a settings file has. Raises Refused."""
    tree = _read_settings_file(file, Problems()) if file else None
    return list(tree.mapping("environments")) if tree else []


def host_of_environment(file: Path | None, name: str) -> str | None:
    """The host that this environment itself names, if it names one. Raises Refused."""
    tree = _read_settings_file(file, Problems()) if file else None
    layer = _environment_layer(tree, name)
    return layer.validated("host") if "host" in layer.values else None


def _read_settings_file(file: Path, problems: Problems) -> Map | None:
    tree = parse_yaml(read_text(file, limits.SPEC_BYTES), shown(file), problems)
    if tree is not None:
        _SETTINGS_VALIDATOR.validate(tree, "the settings", problems)
    problems.settle()
    return tree if isinstance(tree, Map) else None


def _environment_layer(tree: Map | None, name: str) -> Map:
    known = tree.mapping("environments") if tree else {}
    layer = known.get(name)
    if isinstance(layer, Map):
        return layer
    otherwise = f"forjinn.yaml has {listing(known)}" if known else "define it under `environments` in forjinn.yaml"
    raise refuse(f'there is no environment called "{name}"', did_you_mean(name, known, otherwise))


def _with_setting(settings: Settings, layer: Map, key: str) -> Settings:
    """The settings with one key of forjinn.yaml laid over them."""
    root = settings.root
    value = layer.validated(key)
    match key:
        case "host":
            return replace(settings, host=host_of(value))
        case "ca_bundle":
            if not os.path.exists(root / value):
                raise Invalid(f"there is no file {quote(value)}", "paths start at the folder of forjinn.yaml")
            return replace(settings, ca_bundle=root / value)
        case "chatflows":
            aliases = {name: _alias(name, chatflow, root) for name, chatflow in value.items()}
            return replace(settings, chatflows={**settings.chatflows, **aliases})
        case "chatflow" | "agent":
            return replace(settings, sheet_chatflow=layer.values[key], sheet_key=key)
        case "columns":
            return replace(settings, columns={**settings.columns, **value})
        case "judge":
            return replace(settings, judge=read_judge(value, settings.flow_names))
        case "judges":
            judges = {name: named_judge(name, judge, settings.flow_names) for name, judge in value.items()}
            return replace(settings, judges={**settings.judges, **judges})
        case "embeddings":
            kind = "openai" if "base_url" in value else "local"
            return replace(settings, embeddings=model_service(kind, value))
        case "prices":
            prices = {model: Price(**price) for model, price in value.items()}
            return replace(settings, prices={**settings.prices, **prices})
        case "check_sets":
            sets = {name: (checks, Folder(root, root)) for name, checks in layer.mapping(key).items()}
            return replace(settings, check_sets={**settings.check_sets, **sets})
        case "mock":
            return replace(settings, mocks=(*settings.mocks, layer.values[key]))
        case "mock_sets":
            return replace(settings, mock_sets={**settings.mock_sets, **layer.mapping(key)})
        case "unmocked":
            return replace(settings, block_unmocked=value == "block")
        case "plugins":
            return replace(settings, plugins=tuple((root / as_text(item), item.span) for item in layer.each(key)))
        case "vars":
            if value.get("unmocked") == "block":
                raise Invalid('"unmocked" is indented under "vars", where it would be ignored', "reduce its indent")
            return replace(settings, variables={**settings.variables, **layer.mapping(key)})
        case "environments" | "agents" | "headers":
            return settings
        case _:
            return replace(settings, **{key: value})


def _alias(name: str, value: str | dict[str, str], root: Path) -> AgentRef:
    options = value if isinstance(value, dict) else {"id": value}
    flow = AgentRef("", key_variable=options.get("api_key_env", DEFAULT_KEY_VARIABLE))
    if "id" in options or "file" not in options:
        flow = replace(flow, id=_id_of_alias(name, options.get("id", "")))
    if "file" not in options:
        return flow
    if not names_a_file(options["file"]) or "\0" in options["file"]:
        raise Invalid(f'the file of the alias "{name}" is not a .json file', "write it like flows/orders.json")
    return file_ref(root / options["file"].strip(), root, flow)


def _id_of_alias(name: str, text: str) -> str:
    if names_a_file(text):
        raise Invalid(f'the alias "{name}" has a file where its id belongs', f"write {{file: {text}}}")
    match = CHATFLOW_ID.search(text)
    if not match:
        raise Invalid(f'the alias "{name}" has no chatflow id', "paste the flow's address from your browser")
    return match[0].lower()


def _with_overrides(settings: Settings, host_flag: str | None) -> Settings:
    """The settings with --host and the environment's variables laid over them."""
    host = host_flag or os.environ.get("FORJINN_HOST", "").strip()
    if host:
        with _refusing_as("--host" if host_flag else "FORJINN_HOST"):
            settings = replace(settings, host=host_of(host))
    embedding_model = os.environ.get("EMBEDDING_MODEL")
    if embedding_model:
        settings = replace(settings, embeddings=settings.embeddings._replace(model=embedding_model))
    return replace(settings, judge=_judge_with_overrides(settings))


def _judge_with_overrides(settings: Settings) -> Service | None:
    judge = settings.judge
    chatflow = os.environ.get("FORJINN_JUDGE_CHATFLOW")
    if chatflow:
        with _refusing_as("FORJINN_JUDGE_CHATFLOW"):
            chosen = chatflow_judge({"chatflow": chatflow}, settings.flow_names)
        # A chatflow judge from the file keeps its host and its key.
        judge = judge._replace(model=chosen.model) if judge and judge.kind == "chatflow" else chosen
    if judge is None:
        return None
    base_url = os.environ.get("FORJINN_JUDGE_BASE_URL")
    if base_url:
        with _refusing_as("FORJINN_JUDGE_BASE_URL"):
            judge = judge._replace(base_url=host_of(base_url) if judge.kind == "chatflow" else address(base_url))
        judge = judge._replace(api_version=api_version_in(base_url) or judge.api_version)
    streaming = switched_on("FORJINN_JUDGE_STREAMING")
    if streaming is not None:
        judge = judge._replace(streaming=streaming)
    return judge


@contextmanager
def _refusing_as(source: str) -> Iterator[None]:
    """Refuse an invalid value in the name of the flag or variable that it came from."""
    try:
        yield
    except Invalid as error:
        raise refuse(f"{source}: {error.message}", error.remedy) from None
