"""Writing a changed form into the text of its case. Only what differs from the written case is touched."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from forjinn_spec.authoring.agent_keys import CHATFLOW_KEY, key_for, key_in
from forjinn_spec.authoring.case_draft import CaseDraft, CheckDraft, TurnDraft
from forjinn_spec.authoring.case_form import (
    Action,
    CaseForm,
    MockForm,
    TurnForm,
    checks_in,
    field_text,
    one_line,
    read_case,
    read_checks,
    skip_reason,
    split_tags,
    turn_nodes,
)
from forjinn_spec.authoring.spec_text import SpecText
from forjinn_spec.authoring.yaml_edits import Kept, NotWrittenHere, YamlEdits
from forjinn_spec.authoring.yaml_places import Path, Shape
from forjinn_spec.authoring.yaml_text import RawYaml, has_own_template, inline, unescape_templates
from forjinn_spec.diagnostics import Problems, refuse
from forjinn_spec.spec.schema import ACTIONS
from forjinn_spec.spec.tree import Map, Node, Scalar, scalars
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import printable

_CASE: Path = (0,)  # The text of a case is a list of one item.
_TURN_KEYS = (*ACTIONS, "attach", "interrupt", "save", "sources", "source_files", "reference", "expect")
_KEY_ORDER = ("name", "description", "chatflow", "agent", "tags", "skip", "cases", "turns", *_TURN_KEYS)
_NUMBER_OR_FLAG = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?|true|false")
_ESCAPED_VARIABLE = re.compile(r"\{\{ '\{\{' \}\}[^{}\n]*\}\}")
_AS_TEXT = "open the file as text to make this change"


def with_case_edited(spec: SpecText, position: int, wanted: CaseForm, agents: Collection[str] = ()) -> str:
    """The file's text with a case changed to what the form says. Raises Refused when that cannot be done safely.

    `agents` are the names under `agents:` in the settings.
    """
    case = spec.cases[position]
    assert isinstance(case, Map)
    written = spec.case_text(position)
    try:
        edits = YamlEdits(written)
        _set_flow(edits, _CASE, case, wanted.chatflow, agents)
        _edit_case(edits, case, read_case(case, spec.tree), wanted, file_is_skipped=bool(skip_reason(spec.tree)))
    except NotWrittenHere:
        raise refuse("this part of the case is shared with another place in the file", _AS_TEXT, case.span) from None
    text = edits.text
    if "each" in case.values or "vars" in case.values or has_own_template(one_line(case)):
        text = _with_typed_variables(text, written)
    return spec.text if text == written else spec.with_case_text(position, text)


def _with_typed_variables(edited: str, written: str) -> str:
    """In a case that shows variables, a typed {{ city }} is one too. As literal text, `not_contains` would never fail.

    Braces that were literal before stay so.
    """
    return _ESCAPED_VARIABLE.sub(
        lambda found: found[0] if found[0] in written else unescape_templates(found[0]), edited
    )


def with_file_keys(spec: SpecText, wanted: Mapping[str, str], agents: Collection[str] = ()) -> str:
    """The file's text with these keys at its top set, or removed where the text is empty."""
    assert spec.tree
    try:
        edits = YamlEdits(spec.text)
        for key, text in wanted.items():
            if key == CHATFLOW_KEY:
                _set_flow(edits, (), spec.tree, text, agents)
            else:
                _set_text(edits, (), spec.tree, key, text)
    except NotWrittenHere:
        raise refuse("this value is shared with another place in the file", _AS_TEXT) from None
    return edits.text


def draft_of(form: CaseForm) -> CaseDraft:
    """The form of a case that is not written yet."""
    turns = [
        TurnDraft(other_keys=_new_action(turn), reference=turn.reference, checks=turn.checks) for turn in form.turns
    ]
    other_keys: dict[str, Any] = {"description": form.description} if form.description else {}
    mocks = {name: {mock.key: mock.text} for name, mock in form.mocks.items() if mock}
    if mocks:
        other_keys["mock"] = mocks
    return CaseDraft(
        name=form.name,
        turns=turns,
        chatflow=form.chatflow,
        checks=form.checks,
        tags=form.tags,
        skip=form.skip,
        other_keys=other_keys,
    )


def _edit_case(edits: YamlEdits, case: Map, old: CaseForm, new: CaseForm, file_is_skipped: bool) -> None:
    _set_text(edits, _CASE, case, "name", new.name, is_one_line=True)
    _set_text(edits, _CASE, case, "description", new.description)
    if new.skip.split() != old.skip.split():
        _set_text(edits, _CASE, case, "skip", new.skip or ("no" if file_is_skipped else ""))
    _edit_tags(edits, case, old.tags, new.tags)
    _edit_mocks(edits, case, old.mocks, new.mocks)

    nodes = turn_nodes(case)
    origins = [turn.origin for turn in new.turns]
    if "turns" not in case.values:
        if len(new.turns) == 1 and not new.checks:
            if origins == [None]:  # What the replaced turn had goes with it.
                for key in _TURN_KEYS:
                    if key in old.other_keys:
                        _remove(edits, _CASE, case, key)
            _edit_turn(edits, _CASE, case, old.turns[0], new.turns[0])
            return
        if any(key in case.values and not edits.shape((*_CASE, key)) for key in _TURN_KEYS):
            raise NotWrittenHere
        edits.gather(_CASE, _TURN_KEYS, under="turns")
        case = Map(case.place)  # Its checks are those of the first turn.

    items: list[Any] = []
    for turn in new.turns:
        if turn.origin is None:
            items.append(_new_turn(turn))
        else:
            _edit_turn(edits, (*_CASE, "turns", turn.origin), nodes[turn.origin], old.turns[turn.origin], turn)
            items.append(Kept(turn.origin))
    if origins != list(range(len(nodes))):
        edits.arrange((*_CASE, "turns"), items)
    _edit_checks(edits, _CASE, case, new.checks)


def _edit_tags(edits: YamlEdits, case: Map, old: Sequence[str], new: Sequence[str]) -> None:
    # A field cannot tell a comma inside a tag from one between two.
    if split_tags(",".join(old)) == split_tags(",".join(new)):
        return
    if not new:
        _remove(edits, _CASE, case, "tags")
    elif edits.shape((*_CASE, "tags")) is Shape.LIST:
        edits.arrange((*_CASE, "tags"), [Kept(old.index(tag)) if tag in old else tag for tag in new])
    else:
        written = {field_text(node): RawYaml(one_line(node)) for node in case.each("tags")}
        edits.put(_CASE, "tags", [written.get(tag, tag) for tag in new], _KEY_ORDER)


def _edit_mocks(
    edits: YamlEdits, case: Map, old: Mapping[str, MockForm | None], new: Mapping[str, MockForm | None]
) -> None:
    written = case.mapping("mock")
    removed = [name for name, mock in new.items() if mock is None and name in old]
    changed = {}
    for name, mock in new.items():
        before = old.get(name)
        if mock and not (before and before.key == mock.key and _same_text(before.text, mock.text)):
            old_text = next(scalars(written[name]), None) if before else None
            changed[name] = {mock.key: _text_value(mock.text, old_text)}
    if not changed and not removed:
        return
    if not changed and len(removed) == len(written):
        _remove(edits, _CASE, case, "mock")
    elif written and all(edits.shape((*_CASE, "mock", name)) for name in written):
        for name, entry in changed.items():
            edits.put((*_CASE, "mock"), name, entry)
        for name in removed:
            edits.remove((*_CASE, "mock"), name)
    else:  # It has none yet, or they come through an alias, so this case gets its own.
        kept = {name: RawYaml(one_line(node)) for name, node in written.items() if name not in removed}
        edits.put(_CASE, "mock", {**kept, **changed}, ("mock", "turns", *_TURN_KEYS))


def _edit_turn(edits: YamlEdits, path: Path, node: Map, old: TurnForm, new: TurnForm) -> None:
    is_decision = new.action in (Action.APPROVE, Action.REJECT)
    if new.action is not old.action or (is_decision and not _same_text(new.feedback, old.feedback)):
        for key, value in _new_action(new).items():
            edits.put(path, key, value, _KEY_ORDER)
        for key in ACTIONS:
            if key != new.action.value:
                _remove(edits, path, node, key)
    elif new.action is Action.PROMPT:
        _set_text(edits, path, node, "prompt", new.prompt)
    elif new.action is Action.FORM:
        _edit_values(edits, path, node.mapping("form"), new.values)
    _set_text(edits, path, node, "reference", new.reference)
    _edit_checks(edits, path, node, new.checks)


def _edit_values(edits: YamlEdits, path: Path, old: Mapping[str, Node], new: Mapping[str, str]) -> None:
    changed = [name for name, text in new.items() if name not in old or not _same_text(text, field_text(old[name]))]
    removed = [name for name in old if name not in new]
    if not changed and not removed:
        return
    form = (*path, "form")
    if all(edits.shape((*form, name)) for name in old):
        for name in changed:
            edits.put(form, name, _form_value(new[name], old.get(name)))
        for name in removed:
            edits.remove(form, name)
    else:  # The values come through an alias, so this turn gets its own.
        values = {name: RawYaml(one_line(node)) for name, node in old.items() if name in new}
        values.update({name: _form_value(new[name], old.get(name)) for name in changed})
        edits.put(path, "form", values, _KEY_ORDER)


def _edit_checks(edits: YamlEdits, path: Path, owner: Map, checks: Sequence[CheckDraft]) -> None:
    if _lines(checks) == _lines(read_checks(owner)):
        return
    listed = (*path, "expect")
    if not checks:
        _remove(edits, path, owner, "expect")
        return
    if edits.shape(listed) is not Shape.LIST:
        edits.put(path, "expect", [_check_item(check) for check in checks], _KEY_ORDER)
        return

    unused = {position: checks_in(item) for position, item in enumerate(owner.each("expect"))}
    items = _with_written_items(checks, unused)
    for place, item in enumerate(items):
        if isinstance(item, CheckDraft):
            # A check that was changed takes the place of the one it was, and so keeps its comments.
            alike = [position for position, old in unused.items() if [each.name for each in old] == [item.name]]
            if alike:
                del unused[alike[0]]
                edits.replace((*listed, alike[0]), _check_item(item))
            items[place] = Kept(alike[0]) if alike else _check_item(item)
    edits.arrange(listed, items)


def _with_written_items(checks: Sequence[CheckDraft], unused: dict[int, list[CheckDraft]]) -> list[Any]:
    """The checks, with `Kept` for those that an item holds already. Such items are taken out of `unused`."""
    items: list[Any] = []
    rest = list(checks)
    while rest:
        same = [position for position, old in unused.items() if old and _lines(old) == _lines(rest[: len(old)])]
        if same:
            items.append(Kept(same[0]))
            del rest[: len(unused.pop(same[0]))]
        else:
            items.append(rest.pop(0))
    return items


def _lines(checks: Sequence[CheckDraft]) -> list[str]:
    return [printable(check.line) for check in checks]


def _check_item(check: CheckDraft) -> Any:
    """A check as data that may stand in a list of either form."""
    if check.value is None:
        return check.name
    return {check.name: _parsed(inline(check.value))}


def _new_turn(turn: TurnForm) -> dict[str, Any]:
    keys = _new_action(turn)
    if turn.reference:
        keys["reference"] = turn.reference
    if turn.checks:
        keys["expect"] = [_check_item(check) for check in turn.checks]
    return keys


def _new_action(turn: TurnForm) -> dict[str, Any]:
    if turn.action is Action.PROMPT:
        return {"prompt": turn.prompt}
    if turn.action is Action.FORM:
        return {"form": {name: _form_value(text, None) for name, text in turn.values.items()}}
    if turn.action is Action.OTHER:
        return {}
    return {turn.action.value: {"feedback": turn.feedback} if turn.feedback else True}


def _form_value(text: str, old: Node | None) -> Any:
    """A value keeps its kind where it can: a list stays a list, and digits in quotes stay text."""
    if old is not None and not isinstance(old, Scalar) and text.startswith(("[", "{")):
        return _parsed(text)
    was_quoted = isinstance(old, Scalar) and not old.plain
    if _NUMBER_OR_FLAG.fullmatch(text) and not was_quoted:
        return RawYaml(text)
    return _text_value(text, old)


def _parsed(text: str) -> RawYaml:
    problems = Problems()
    node = parse_yaml(text, "", problems)
    if node is None or problems.errors:
        raise refuse(f"this value cannot be read: {text}", "check its brackets and quotes")
    return RawYaml(one_line(node))


def _set_text(edits: YamlEdits, path: Path, owner: Map, key: str, text: str, is_one_line: bool = False) -> None:
    old = owner.values.get(key)
    if _same_text(text, field_text(old)) or (is_one_line and text.split() == field_text(old).split()):
        return
    if text:
        edits.put(path, key, _text_value(text, old), _KEY_ORDER)
    else:
        _remove(edits, path, owner, key)


def _set_flow(edits: YamlEdits, path: Path, owner: Map, name: str, agents: Collection[str]) -> None:
    """From a flow to another kind of agent, or back, the key changes in its place."""
    old_key = key_in(owner)
    new_key = key_for(name, agents)
    is_same = name.split() == field_text(owner.values.get(old_key)).split()
    if is_same or not name or new_key == old_key:
        _set_text(edits, path, owner, old_key, name, is_one_line=True)
        return
    if old_key in owner.values:
        edits.rename(path, old_key, new_key)
    edits.put(path, new_key, name, _KEY_ORDER)


def _text_value(text: str, old: Node | None) -> Any:
    """Braces are literal, unless the value had a template of the author's before."""
    if isinstance(old, Scalar) and has_own_template(old.text):
        return RawYaml(inline(text, nested=True, rendered=False))
    return text


def _remove(edits: YamlEdits, path: Path, owner: Map, key: str) -> None:
    if key not in owner.values:
        return
    if not edits.shape((*path, key)):  # It is merged in from elsewhere.
        raise NotWrittenHere
    edits.remove(path, key)


def _same_text(first: str, second: str) -> bool:
    """Whether they differ at most in what a browser's field does not keep."""
    return printable(first).strip().splitlines() == printable(second).strip().splitlines()
