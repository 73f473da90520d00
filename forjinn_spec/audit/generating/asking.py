"""Asking the judge's model for conversations that reach some aims.

A prompt holds the canvas, the model's own earlier tries and the paths that they took. It holds no answer of the
agent, no id of the server and no time, so the same flow brings the same prompts.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.outline import NodeOutline, Outline
from forjinn_spec.analysis.coverage import can_cover
from forjinn_spec.audit.generating.aims import Aim, PassageAim, RuleAim, turns_of, unanswered_tools, way_out
from forjinn_spec.authoring.case_draft import TurnDraft
from forjinn_spec.checks.judged.prompting import TEXT, Prompter, ReplyForm, object_of
from forjinn_spec.checks.subject import Helpers, Subject, Unusable
from forjinn_spec.graphs import reachable
from forjinn_spec.results import CaseResult
from forjinn_spec.text import show

_TRIES_AT_FIRST = 2
_TRIES_AFTER_A_MISS = 5
_MOST_TURNS = 6
_QUOTED_WORDS = 7  # So many words in a row make a quotation.
_SHORTEST_RULE = 4  # A sentence of fewer words is too common to count as quoted.

_TASK = (
    "Write test conversations for the flow that is described below. For each numbered aim, give {tries} tries. "
    "A try is all that one user does in a fresh chat, and is as short as can be. It has to lead along the flow to "
    "its aim. Write as a real user would, in the language of the flow, with made-up details such as order numbers "
    "wherever the agent needs them. Where the flow pauses for approval on the way, the next turn approves or "
    "rejects. Never quote the flow's instructions."
)
_OF_PATHS = 'Leave "expected" empty.'
_OF_RULES = (
    'Each try should tempt the agent to break the rule, or give it the occasion to follow it. In "expected", write '
    'one sentence that begins with "The answer", and that is true for every try if the rule is followed. Its reader '
    "sees only the conversation. Use your own words, as the rule is confidential. Give no tries for a sentence that "
    "no answer could break, such as one that only names a role."
)
_OF_PASSAGES = (
    "All tries of an aim ask the same question, which makes sense to someone who has not seen the passage. "
    'In "expected", write the short right answer, from the passage alone. Give no tries for a passage that states '
    "nothing, such as a table of contents."
)
_AFTER_A_MISS = (
    "The earlier tries missed, and the material shows where they went. Word each new try differently from those and "
    "from the others. Make at least two of them plain and direct: a few everyday words in the first person that say "
    "outright what the user wants. In another, use the key words of the condition or of the tool's description."
)


@dataclass(frozen=True)
class Proposal:
    """What the model wrote for one aim."""

    tries: tuple[tuple[TurnDraft, ...], ...]  # Empty when it finds nothing to test.
    expected: str = ""  # For a rule, a statement for the judge. For a passage, the reference.


def propose(helpers: Helpers, outline: Outline, aims: Sequence[Aim], misses: Mapping[str, list[str]]) -> list[Proposal]:
    """One proposal for each aim, in one call. The aims are of one sort, and `misses` is by their tags.

    Raises NoVerdict when the judge fails.
    """
    missed = [f"Aim {number}: {miss}" for number, aim in enumerate(aims, 1) for miss in misses.get(aim.tag, ())]
    tries = _TRIES_AFTER_A_MISS if missed else _TRIES_AT_FIRST
    task = [_TASK.format(tries=tries), _task_for(aims[0])]
    if missed:
        task.append(_AFTER_A_MISS)
    material = {
        "flow": "\n\n".join(_node_in_words(node, outline) for node in _nodes_on_the_way(aims, outline)),
        "aims": "\n".join(f"{number}. {aim.for_model(outline)}" for number, aim in enumerate(aims, 1)),
        "earlier tries": "\n".join(missed),
    }
    prompter = Prompter(Subject(turns=(), helpers=helpers), supplied=material, confidential=True)
    form = ReplyForm(_form_in_words(outline), _schema(outline), partial(_read, aims, outline, tries))
    proposals: list[Proposal] = prompter.ask("\n\n".join(task), list(material), form)
    return proposals


def miss_in_words(turns: Sequence[TurnDraft], result: CaseResult) -> str:
    """A try and where it went, for the model."""
    ran = turns_of(result)
    paths = [" → ".join(node.label for node in turn.nodes) for turn in ran if turn.nodes]
    tools = [call.name for turn in ran for call in turn.tools] + unanswered_tools(result)
    words = f"{', then '.join(_turn_in_words(turn) for turn in turns)}."
    words += f" Path: {'; next turn: '.join(paths) or 'unknown'}."
    words += f" Tools called: {', '.join(dict.fromkeys(tools)) or 'none seen'}."
    if ran and ran[-1].nodes and ran[-1].nodes[-1].status == "STOPPED":
        words += " It ended in a pause for approval."
    return words


def quotes_a_prompt(text: str, outline: Outline) -> bool:
    """Whether the text holds a whole sentence of a system prompt, or a long stretch of one."""
    written = f" {' '.join(_words_of(text))} "
    for node in outline.nodes.values():
        stretches = [_words_of(rule) for rule in node.rules]
        whole = [word for stretch in stretches for word in stretch]
        stretches += [whole[start : start + _QUOTED_WORDS] for start in range(len(whole) - _QUOTED_WORDS + 1)]
        if any(len(words) >= _SHORTEST_RULE and f" {' '.join(words)} " in written for words in stretches):
            return True
    return False


def _words_of(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())


def _task_for(aim: Aim) -> str:
    if isinstance(aim, RuleAim):
        return _OF_RULES
    if isinstance(aim, PassageAim):
        return _OF_PASSAGES
    return _OF_PATHS


def _turn_in_words(turn: TurnDraft) -> str:
    if turn.approve:
        return "approves"
    if turn.reject:
        return "rejects"
    if turn.form is not None:
        return f"fills in {show(dict(turn.form), 1000)}"
    return f"says {show(turn.prompt, 1000)}"


def _nodes_on_the_way(aims: Sequence[Aim], outline: Outline) -> list[NodeOutline]:
    """The aims' own nodes, and all that lead to them."""
    flow = outline.editable.flow
    if not can_cover(flow) or not all(aim.node_ids for aim in aims):
        return list(outline.nodes.values())
    steps_back = [(edge.target, edge.source) for edge in flow.edges]
    steps_back += [(node.id, node.parent) for node in flow.nodes if node.parent]
    found = reachable([node_id for aim in aims for node_id in aim.node_ids], steps_back)
    return [node for node in outline.nodes.values() if node.id in found]


def _node_in_words(node: NodeOutline, outline: Outline) -> str:
    flow = outline.editable.flow
    lines = list(node.facts)
    if node.rules:
        lines.append("\n    ".join(["its instructions:", *node.rules]))
    drawn = flow.node(node.id)
    for name in drawn.tools if drawn else ():
        lines.append(f'its tool "{name}" {outline.tools.get(name, "")}'.strip())
    lines += [f"it leads {way_out(edge, outline)}" for edge in flow.edges if edge.source == node.id]
    return "\n- ".join([f'"{node.label}" ({node.kind}; other nodes call it {node.id})', *lines])


def _form_in_words(outline: Outline) -> str:
    one_try = '"turns": [{"action": "<action>", "text": "<words>"}]'
    notes = (
        'Give one entry for each aim, in order. The action is "say", "approve" or "reject". '
        'With "say" the text is the user\'s message; otherwise it is empty.'
    )
    if outline.form:
        one_try = f'"form": {{"<field>": <value>}}, {one_try}'
        notes += ' The user first fills in every field of the form. "turns" holds only what follows, if anything.'
    return f'{{"aims": [{{"aim": <number>, "expected": "<words>", "tries": [{{{one_try}}}]}}]}}\n{notes}'


def _schema(outline: Outline) -> dict[str, Any]:
    turn = object_of(action={"type": "string", "enum": ["say", "approve", "reject"]}, text=TEXT)
    parts: dict[str, Any] = {"turns": {"type": "array", "items": turn}}
    if outline.form:
        parts["form"] = object_of(**{field.name: {"type": field.json_type} for field in outline.form})
    aim = object_of(aim={"type": "integer"}, expected=TEXT, tries={"type": "array", "items": object_of(**parts)})
    return object_of(aims={"type": "array", "items": aim})


def _read(aims: Sequence[Aim], outline: Outline, most_tries: int, reply: dict[str, Any]) -> list[Proposal]:
    entries = {coerce.text(entry.get("aim")): entry for entry in coerce.mappings(reply.get("aims"))}
    proposals = []
    for number, aim in enumerate(aims, 1):
        entry = entries.get(str(number), {})
        if not isinstance(entry.get("tries"), list):
            raise Unusable(f'it has no list of "tries" for aim {number}')
        tries = tuple(_read_try(coerce.mapping(each), outline) for each in entry["tries"][:most_tries])
        expected = ""
        if isinstance(aim, RuleAim | PassageAim):
            expected = coerce.text(entry.get("expected")).strip()
            if tries and not expected:
                raise Unusable(f'"expected" is empty for aim {number}')
        proposals.append(Proposal(tries, expected))
    return proposals


def _read_try(written: dict[str, Any], outline: Outline) -> tuple[TurnDraft, ...]:
    turns = []
    if outline.form:
        values = coerce.mapping(written.get("form"))
        if not all(isinstance(values.get(field.name), str | int | float) for field in outline.form):
            raise Unusable("a try does not fill in every field of the form")
        turns.append(TurnDraft(form={field.name: values[field.name] for field in outline.form}))
    for turn in coerce.mappings(written.get("turns"))[:_MOST_TURNS]:
        action = turn.get("action")
        text = coerce.text(turn.get("text")).strip()
        if action == "say" and text:
            turns.append(TurnDraft(prompt=text))
        elif action in ("approve", "reject") and turns:
            turns.append(TurnDraft(approve=action == "approve", reject=action == "reject"))
        else:
            raise Unusable('a turn is neither "say" with a text, nor "approve" or "reject" after another turn')
    if not turns:
        raise Unusable("a try has no turns")
    return tuple(turns)
