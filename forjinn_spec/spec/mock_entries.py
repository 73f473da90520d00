"""Reading one tool's mock: a text, an entry, or a list of entries.

A mapping is always an entry, and data to return goes under `returns`. Were other mappings taken for data, a slip
such as `return:` or `when:` would quietly answer every call.
"""

import json
import re
from typing import Any

from forjinn_spec.diagnostics import Problems
from forjinn_spec.mocks import MockEntry
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data, has_damaged_scalar
from forjinn_spec.text import did_you_mean, listing, quote

_ENTRY_KEYS = ("with", "returns", "error", "status")
_HTTP_STATUS = re.compile(r"[2-5][0-9][0-9]")
_LARGEST_EXACT_NUMBER = 2**53  # Beyond it, the server's JavaScript rounds whole numbers.
_DATA_REMEDY = "data to return goes under `returns`, as in {returns: {status: lost}}"


def read_entries(tool: Scalar, node: Node, problems: Problems) -> tuple[MockEntry, ...]:
    """`node` is what stands under the tool's name, with its templates filled in."""
    if has_damaged_scalar(node):
        return ()
    if _is_blank(node):
        remedy = 'write what the tool returns; for an empty result, write {returns: ""}'
        problems.add(f"the mock of {quote(tool.text)} is empty", remedy, tool.span)
        return ()
    entries: list[MockEntry] = []
    for item in node.items if isinstance(node, Seq) else [node]:
        entry = _entry(item, problems)
        if entry is None:
            continue
        if any(earlier.matches(entry.arguments) for earlier in entries):
            message = f"this entry of {quote(tool.text)} can never answer, since an earlier one takes all its calls"
            remedy = "the first entry that matches answers: put the narrower `with` first, and one without `with` last"
            problems.add(message, remedy, item.span)
        entries.append(entry)
    return tuple(entries)


def _is_blank(node: Node) -> bool:
    if isinstance(node, Map):
        return not node.values
    if isinstance(node, Seq):
        return not node.items
    assert isinstance(node, Scalar)
    return not node.text.strip()


def _entry(node: Node, problems: Problems) -> MockEntry | None:
    """None when the entry has a mistake."""
    if isinstance(node, Scalar) and not _is_blank(node):
        return MockEntry(returns=str(node.text))
    if not isinstance(node, Map):
        problems.add("an entry of a mock must be a text or a mapping", _DATA_REMEDY, node.span)
        return None
    errors_before = problems.errors
    _report_wrong_keys(node, problems)
    entry = MockEntry(
        arguments=_arguments(node, problems),
        returns=_returns(node, problems),
        error=_error(node, problems),
        status=_status(node, problems),
    )
    return entry if problems.errors == errors_before else None


def _report_wrong_keys(entry: Map, problems: Problems) -> None:
    unknown = [key for key in entry.values if key not in _ENTRY_KEYS]
    if unknown:
        remedy = did_you_mean(unknown[0], _ENTRY_KEYS, f"its keys are {listing(_ENTRY_KEYS)}")
        message = f"an entry of a mock has no key {quote(unknown[0])}"
        problems.add(message, f"{remedy}\n{_DATA_REMEDY}", entry.keys[unknown[0]].span)
    elif "returns" in entry.values and "error" in entry.values:
        problems.add('"error" cannot stand beside "returns"', "keep one of them", entry.keys["error"].span)
    elif set(entry.values) <= {"with"}:
        remedy = 'add `returns` or `error`; is there a "-" too many?'
        problems.add("this entry does not say what the tool answers", remedy, entry.span)


def _arguments(entry: Map, problems: Problems) -> dict[str, Any]:
    node = entry.values.get("with")
    if node is None:
        return {}
    if not isinstance(node, Map) or not node.values:
        remedy = "write it like {order_id: A-17}, or leave it out to answer any call"
        problems.add('"with" must name arguments and their values', remedy, entry.keys["with"].span)
        return {}
    return {name: _argument(value) for name, value in node.values.items()}


def _argument(node: Node) -> Any:
    """A number that would lose some of its digits, such as 1.10, stays text. That still matches the number."""
    if isinstance(node, Map):
        return {name: _argument(value) for name, value in node.values.items()}
    if isinstance(node, Seq):
        return [_argument(item) for item in node.items]
    assert isinstance(node, Scalar)
    value = as_data(node)
    if isinstance(value, int | float) and (json.dumps(value) != node.text or abs(value) > _LARGEST_EXACT_NUMBER):
        return str(node.text)
    return value


def _returns(entry: Map, problems: Problems) -> str:
    node = entry.values.get("returns")
    if node is None:
        return ""
    if not isinstance(node, Scalar):
        return _as_json(node)
    if node.empty and not node.data:
        problems.add('"returns" has no value', 'for an empty result, write ""', entry.keys["returns"].span)
    return str(node.text)


def _as_json(node: Node) -> str:
    """JSON in which each number has the digits that were typed."""
    if isinstance(node, Map):
        members = [f"{json.dumps(key, ensure_ascii=False)}: {_as_json(value)}" for key, value in node.values.items()]
        return "{" + ", ".join(members) + "}"
    if isinstance(node, Seq):
        return "[" + ", ".join(_as_json(item) for item in node.items) + "]"
    assert isinstance(node, Scalar)
    value = as_data(node)
    if isinstance(value, int | float):
        return str(node.text)
    return json.dumps(value, ensure_ascii=False)


def _error(entry: Map, problems: Problems) -> str:
    node = entry.values.get("error")
    if node is None:
        return ""
    if not isinstance(node, Scalar) or _is_blank(node):
        remedy = f"write what the tool fails with; {_DATA_REMEDY}"
        problems.add('"error" must be a text', remedy, entry.keys["error"].span)
        return ""
    return str(node.text)


def _status(entry: Map, problems: Problems) -> int | None:
    node = entry.values.get("status")
    if node is None:
        return None
    if not isinstance(node, Scalar) or not _HTTP_STATUS.fullmatch(node.text):
        message = 'in an entry of a mock, "status" is an HTTP node\'s status, from 200 to 599'
        problems.add(message, _DATA_REMEDY, node.span)
        return None
    return int(node.text)
