"""A canvas as components with settings. A component is a node, or a model or tool that is set up inside one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from forjinn_spec import coerce

Place = tuple[str, ...]  # Keys, and names for the items of lists. It stays the same when other items are added.
# What the builder copies from a node's definition. Nobody types there.
_DEFINITIONS = ("inputParams", "inputAnchors", "outputAnchors", "baseClasses")
# How the rows of a table, such as an HTTP node's headers, call their two columns.
_PAIRS = (("key", "value"), ("name", "value"), ("variableName", "variableValue"))


@dataclass(frozen=True)
class Setting:
    """One value, and where it is held."""

    place: Place  # Within its component.
    name: str  # Its key, or in a table the name in its row.
    holder: Any  # The mapping or list.
    key: str | int

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    def set(self, value: Any) -> None:
        self.holder[self.key] = value


@dataclass
class Component:
    """A node, a model or a tool, or the settings of the flow as a whole."""

    place: Place
    title: str  # How a message names it.
    kind: str  # The name of its definition on the server, such as chatOpenAI.
    values: dict[str, Any]  # A node's data, or the configuration of a model or tool.
    is_node: bool = False
    settings: dict[Place, Setting] = field(default_factory=dict)  # Without those of the components inside it.

    def title_of(self, setting: Setting) -> str:
        steps = [step for step in setting.place if step != "inputs"]
        if steps[-1] in ("value", "variableValue") and len(steps) > 1:
            steps.pop()
        return f"{' > '.join(steps)} of {self.title}"


def components_of(nodes: list[dict[str, Any]], flow_settings: dict[str, Any]) -> dict[Place, Component]:
    """Changing one of their settings changes `nodes` or `flow_settings`."""
    outermost = [Component((), "the flow", "", flow_settings)]
    for node in nodes:
        data = coerce.mapping(node.get("data"))
        node_id = coerce.text(node.get("id"))
        title = f'the node "{coerce.text(data.get("label")) or node_id}"'
        outermost.append(Component((node_id,), title, coerce.text(data.get("name")), data, is_node=True))
    found = []
    for component in outermost:
        found += [component, *_collect(component, component.values, ())]
    return {component.place: component for component in found}


def plain(text: str) -> str:
    """A text without the markup that the builder's editor puts around it."""
    return re.sub(r"</?(?:p|span)\b[^<>]*>", "", text).strip()


def words_of(name: str) -> list[str]:
    """The words of apiKey, API_KEY or X-Api-Key, in small letters."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _collect(component: Component, holder: Any, place: Place, name: str = "") -> Iterator[Component]:
    """Add what the mapping or list holds to the component's settings, and yield the components inside it."""
    for key, step in _steps(holder):
        value = holder[key]
        if key in _DEFINITIONS:
            continue
        kind = _kind_set_up_by(holder, key)
        own_name = _name_of(holder, key) if isinstance(key, str) else name
        if kind:
            inner = Component((*component.place, *place, step), f"{kind} in {component.title}", kind, value)
            yield inner
            yield from _collect(inner, value, ())
        elif isinstance(value, dict | list):
            yield from _collect(component, value, (*place, step), own_name)
        else:
            component.settings[(*place, step)] = Setting((*place, step), own_name, holder, key)


def _steps(holder: Any) -> Iterator[tuple[Any, str]]:
    if isinstance(holder, dict):
        yield from ((key, key) for key in holder)
        return
    seen: Counter[str] = Counter()
    for index, item in enumerate(holder):
        label = _label_of(coerce.mapping(item)) or "item"
        seen[label] += 1
        yield index, label if seen[label] == 1 else f"{label} #{seen[label]}"


def _label_of(item: dict[str, Any]) -> str:
    return plain(coerce.first_text(item, "key", "name", "variableName", "agentSelectedTool", "role"))


def _name_of(holder: dict[str, Any], key: str) -> str:
    for name_column, value_column in _PAIRS:
        if key == value_column and name_column in holder:
            return plain(coerce.text(holder[name_column]))
        if key == name_column and value_column in holder:
            return ""
    return key


def _kind_set_up_by(holder: Any, key: str | int) -> str:
    """For `agentModelConfig`, the value of `agentModel` beside it."""
    if not isinstance(key, str) or not key.endswith("Config") or not isinstance(holder[key], dict):
        return ""
    kind = holder.get(key.removesuffix("Config"))
    return kind if isinstance(kind, str) else ""
