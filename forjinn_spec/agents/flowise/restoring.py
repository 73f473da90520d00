"""Making the flow in a file ready to run, with what it lacks taken from the flow on the server.

A secret or credential is taken only while it would go to the same place as it does there.
"""

import copy
import re
from collections.abc import Iterator
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.components import Component, Place, Setting, components_of, plain, words_of
from forjinn_spec.agents.flowise.flow_secrets import FindDefinition, cleaned_value
from forjinn_spec.agents.flowise.secret_text import MARK
from forjinn_spec.flow import FlowKind, NoFlow
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.spec.flow_files import FlowFile
from forjinn_spec.text import listing

_CREDENTIAL = "FLOWISE_CREDENTIAL_ID"
_TYPES = {FlowKind.AGENTFLOW: "AGENTFLOW", FlowKind.MULTI_AGENT: "MULTIAGENT", FlowKind.CHATFLOW: "CHATFLOW"}
# A setting with one of these words in its name decides where its component sends things.
_ADDRESS_WORD = re.compile(
    "urls?|uri|host|hostname|port|endpoint|path|basepath|server|proxy|domain|instance|region|command|connection"
    "|selected|func|function"
)
_VARIABLE_HOST = re.compile(r"^(?:\w+://)?[^/{]*\{\{")
_ONE_SECRET = rf"(?:{re.escape(MARK)}|[\w+/=~-]+(?:\.[\w+/=~-]+)*)"
_LEFT_OUT_OF_EXPORTS = ("password", "file", "folder")
_SECRET_REMEDY = "in the file, write a variable of the server in its place, as in {{$vars.NAME}}"
_CREDENTIAL_REMEDY = f'use a file of `forjinn-spec pull`, or add "{_CREDENTIAL}" there ("credential" on a node)'

_Components = dict[Place, Component]


def restored(file: FlowFile, original: FlowFile | NoFlow, find_definition: FindDefinition) -> FlowFile:
    """The flow with no MARK left in it. Raises NoVerdict, which names each setting that cannot be filled in."""
    flow = copy.deepcopy(file)
    as_written = components_of(file.nodes, file.settings)
    source = _Source(as_written, original)
    components = components_of(flow.nodes, flow.settings)
    _refuse("a secret was removed from", list(_restore_secrets(components, source)), source, _SECRET_REMEDY)
    if not file.type:
        lacking = list(_restore_credentials(components, source, find_definition))
        _refuse("an export of the builder holds no credential for", lacking, source, _CREDENTIAL_REMEDY)
        _restore_left_out_inputs(components, source)
    return completed(flow, original)


def completed(file: FlowFile, original: FlowFile | NoFlow) -> FlowFile:
    """An export of the builder has neither a type nor settings. Its nodes tell the one, and the original the others."""
    if file.type:
        return file
    canvas = read_flow(file.row())
    assert canvas
    settings = original.settings if isinstance(original, FlowFile) else {}
    return file._replace(type=_TYPES[canvas.kind], settings=settings | file.settings)


class _Source:
    """The flow on the server, held against the file as it is written."""

    def __init__(self, written: _Components, original: FlowFile | NoFlow) -> None:
        self.absence = original if isinstance(original, NoFlow) else None
        self._written = written
        self._originals = components_of(original.nodes, original.settings) if isinstance(original, FlowFile) else {}

    def counterpart(self, component: Component) -> Component | None:
        original = self._originals.get(component.place)
        return original if original and original.kind == component.kind else None

    def with_same_destination(self, component: Component, may_go_anywhere: bool = False) -> Component | None:
        """The component's counterpart, if it sends to the same place."""
        original = self.counterpart(component)
        if original is None:
            return None
        addresses = _addresses(self._written[component.place])
        if not _are_same(addresses, _addresses(original)):
            return None
        host_is_variable = any(_VARIABLE_HOST.match(plain(str(each.value))) for each in addresses.values())
        if may_go_anywhere or host_is_variable:
            return original if _are_same(_all_but_prompts(self._written), _all_but_prompts(self._originals)) else None
        return original


def _restore_secrets(components: _Components, source: _Source) -> Iterator[str]:
    """Yields the settings that cannot be restored."""
    for component in components.values():
        for place, setting in component.settings.items():
            if MARK not in str(setting.value):
                continue
            if component.kind.startswith("stickyNote"):
                setting.set(setting.value.replace(MARK, ""))
                continue
            is_state = any(step.endswith("State") for step in place)  # Every node can read the state.
            original = source.with_same_destination(component, may_go_anywhere=is_state)
            secret = original.settings.get(place) if original else None
            if secret and secret.value and _stands_for(setting, secret) and MARK not in str(secret.value):
                setting.set(secret.value)
            else:
                yield component.title_of(setting)


def _restore_credentials(components: _Components, source: _Source, find_definition: FindDefinition) -> Iterator[str]:
    """Yields the components that lack one. A credential that is written as "" says that none is needed."""
    for component in components.values():
        key = "credential" if component.is_node else _CREDENTIAL
        if not component.kind or key in component.values or _credential_of(component):
            continue
        counterpart = source.counterpart(component)
        credential = _credential_of(counterpart) if counterpart else ""
        if credential and source.with_same_destination(component):
            component.values[key] = credential
            if component.is_node:
                coerce.mapping(component.values.get("inputs"))[_CREDENTIAL] = credential
        elif credential or (counterpart is None and _needs_credential(find_definition(component.kind))):
            yield component.title


def _credential_of(component: Component) -> str:
    inputs = coerce.mapping(component.values.get("inputs"))
    return coerce.text(
        component.values.get(_CREDENTIAL) or component.values.get("credential") or inputs.get(_CREDENTIAL)
    )


def _needs_credential(definition: dict[str, Any]) -> bool:
    credential = coerce.mapping(definition.get("credential"))
    return bool(credential) and not credential.get("optional")


def _restore_left_out_inputs(components: _Components, source: _Source) -> None:
    lacking = []
    for component in components.values():
        counterpart = source.counterpart(component)
        inputs = coerce.mapping(component.values.get("inputs"))
        original_inputs = coerce.mapping(counterpart.values.get("inputs")) if counterpart else {}
        for parameter in coerce.mappings(component.values.get("inputParams")):
            name = coerce.text(parameter.get("name"))
            if parameter.get("type") not in _LEFT_OUT_OF_EXPORTS or name in inputs:
                continue
            if name in original_inputs and source.with_same_destination(component):
                inputs[name] = original_inputs[name]
            elif original_inputs.get(name) or not parameter.get("optional"):
                lacking.append(f"{name} of {component.title}")
    _refuse("an export of the builder leaves out", lacking, source, "use a file of `forjinn-spec pull`")


def _refuse(what: str, places: list[str], source: _Source, remedy: str) -> None:
    if not places:
        return
    if source.absence:
        reason = source.absence.reason
        remedy = f"{source.absence.remedy}; or {remedy}"
    else:
        reason = "on the server that setting, or the address that it is sent to, is not the same"
    raise NoVerdict(f"{what} {listing(places)}, and it cannot be filled in: {reason}", remedy, Cause.CHATFLOW)


def _addresses(component: Component) -> dict[Place, Setting]:
    return {
        place: setting
        for place, setting in component.settings.items()
        if setting.value and any(_ADDRESS_WORD.fullmatch(word) for word in words_of(setting.name))
    }


def _all_but_prompts(components: _Components) -> dict[Place, Setting]:
    settings = {}
    for component in components.values():
        for place, setting in component.settings.items():
            is_prompt = any(step.endswith("Messages") for step in place)
            is_input = component.kind and (place[0] == "inputs" or not component.is_node)
            if setting.value and is_input and not is_prompt and setting.name != _CREDENTIAL:
                settings[(*component.place, *place)] = setting
    return settings


def _are_same(written: dict[Place, Setting], originals: dict[Place, Setting]) -> bool:
    return written.keys() == originals.keys() and all(_stands_for(written[key], originals[key]) for key in written)


def _stands_for(written: Setting, original: Setting) -> bool:
    """Whether the two differ only by removed secrets. Our own keys have no shape, so MARK may stand for any word."""
    if written.value in (original.value, MARK):
        return True
    pattern = _ONE_SECRET.join(re.escape(piece) for piece in str(written.value).split(MARK))
    return re.fullmatch(pattern, str(cleaned_value(original))) is not None
