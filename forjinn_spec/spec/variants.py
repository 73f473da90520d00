"""The cases that `also_asked` and `vary` add: the same checks, with the question asked otherwise."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from forjinn_spec.spec.case_rules import offline_keys
from forjinn_spec.spec.cell_lists import texts_of
from forjinn_spec.spec.expectations import not_acceptable
from forjinn_spec.spec.plan import Case, Rewording, Turn
from forjinn_spec.spec.templates import Scope, variable_name, variables_in
from forjinn_spec.spec.tree import Map, Node, has_template, scalars
from forjinn_spec.text import brief, fingerprint, quote

VARIANT_KEYS = ("also_asked", "vary")  # They are in no digest, so adding one leaves the original case as it was.
_ALSO_ASKED = "also-asked"
_REWORDED = "reworded"
_WORDING_IN_A_NAME = 50


@dataclass(frozen=True)
class Variant:
    """One other way to ask."""

    kind: str  # Also its tag.
    wording: str = ""  # The author's own, under `also_asked`.


def variants_of(case: Case, node: Map, spec: Map, scope: Scope, columns: Collection[str]) -> list[Variant]:
    """What the case and its file ask for. `columns` are those of its row under `each`."""
    if not _has_prompt(node):
        _report_no_prompt(node, scope)
        return []
    wordings = [Variant(_ALSO_ASKED, wording) for wording in _wordings(case, node, scope, columns)]
    return wordings + [Variant(kind) for kind in _kinds(node, spec)]


def fewest_variants(node: Map, spec: Map) -> int:
    """How many variants each case of this node has, at least. A template may give no wording."""
    if not _has_prompt(node):
        return 0
    return len(_kinds(node, spec)) + len([item for item in node.each("also_asked") if not has_template(item)])


def with_variants(cases: Sequence[Case], variants: Sequence[Sequence[Variant]]) -> list[Case]:
    """Each case, followed by its variants. The cases have their final names already."""
    taken = {case.info.name for case in cases}
    all_cases = []
    for case, own_variants in zip(cases, variants, strict=True):
        all_cases.append(case)
        for variant in own_variants:
            varied = _varied(case, variant, saved={}, compiled=case)
            name = f"{case.info.name} [{_label(variant)}]"
            while name in taken:
                name += f" ({fingerprint(repr(variant), 6)})"
            taken.add(name)
            sent = [turn.message.prompt for turn in varied.turns]
            # The rest of the digest stands for the file, the inputs and the flow's revision.
            digest = fingerprint(repr((case.info.digest[:12], variant.kind, sent)), 12) + case.info.digest[12:]
            info = replace(
                case.info,
                name=name,
                digest=digest,
                tags=tuple(dict.fromkeys((*case.info.tags, variant.kind))),
                named_by_content=case.info.named_by_content or bool(variant.wording),
            )
            all_cases.append(replace(varied, info=info))
    return all_cases


def _label(variant: Variant) -> str:
    if variant.wording:
        return f"also asked: {brief(variant.wording, _WORDING_IN_A_NAME)}"
    return variant.kind


def _turn_nodes(node: Map) -> list[Map]:
    if "turns" in node.values:
        return [turn for turn in node.each("turns") if isinstance(turn, Map)]
    return [node]


def _has_prompt(node: Map) -> bool:
    return not offline_keys(node) and any("prompt" in turn.keys for turn in _turn_nodes(node))


def _kinds(node: Map, spec: Map) -> list[str]:
    owner = node if "vary" in node.keys else spec
    return list(dict.fromkeys(scalar.text for item in owner.each("vary") for scalar in scalars(item)))


def _report_no_prompt(node: Map, scope: Scope) -> None:
    """A file's `vary` passes over such a case, but a case's own would do nothing."""
    offline = offline_keys(node)
    for key in VARIANT_KEYS:
        if not node.each(key):
            continue
        if offline:
            message = f'"{key}" cannot stand beside "{offline[0]}", which calls no agent'
            scope.problems.add(message, "remove one of them", node.keys[key].span)
        elif not node.damaged:
            message = f'"{key}" needs a prompt to ask otherwise, and this case has none'
            remedy = "remove it; for other values in a form, use `each`, and for a simulated user, `persona`"
            scope.problems.add(message, remedy, node.keys[key].span)


def _wordings(case: Case, node: Map, scope: Scope, columns: Collection[str]) -> list[str]:
    items = node.each("also_asked")
    if not items:
        return []
    prompt_node = _turn_nodes(node)[0].values.get("prompt")
    if prompt_node is None:
        if not node.damaged:
            message = '"also_asked" stands in for the first turn, which is no prompt here'
            scope.problems.add(message, "use `vary`, or `each` with the wordings", node.keys["also_asked"].span)
        return []
    asked = [case.turns[0].message.prompt.strip()]
    for item in items:
        if _ignores_the_row(item, prompt_node, columns):
            message = "this wording is the same for every row of `each`, although the prompt is not"
            scope.problems.add(message, "use the row's variables in it, as the prompt does", item.span)
        for wording in texts_of(item, scope):
            if wording.strip() in asked:
                message = f"this case asks {quote(wording)} already{scope.row}"
                scope.problems.add(message, "word it otherwise, or remove it", item.span)
            elif wording.strip():  # A row may have no other wording.
                asked.append(wording.strip())
    return asked[1:]


def _ignores_the_row(wording: Node, prompt: Node, columns: Collection[str]) -> bool:
    prompt_uses_the_row = any(variable_name(column) in variables_in(prompt) for column in columns)
    return prompt_uses_the_row and not has_template(wording)


def _varied(original: Case, variant: Variant, saved: Mapping[str, Any], compiled: Case) -> Case:
    """`compiled` is the original with the values that are `saved` so far."""
    turns = []
    for index, turn in enumerate(compiled.turns):
        turn = replace(turn, checks=not_acceptable(turn.checks))
        if variant.wording and index == 0:
            turn = _asking(turn, variant.wording)
        elif turn.message.prompt and not variant.wording:
            turn = _in_manner(turn, variant.kind, _saved_texts(turn, original.turns[index], saved))
        turns.append(turn)
    return replace(
        compiled,
        turns=tuple(turns),
        checks=not_acceptable(compiled.checks),
        with_saved=partial(_varied_with_saved, original, variant) if original.with_saved else None,
        variant=variant.kind,
    )


def _varied_with_saved(original: Case, variant: Variant, saved: Mapping[str, Any]) -> Case:
    assert original.with_saved
    return _varied(original, variant, saved, compiled=original.with_saved(saved))


def _saved_texts(turn: Turn, before_saving: Turn, saved: Mapping[str, Any]) -> tuple[str, ...]:
    """The parts of a prompt that come from saved values, also where a filter has changed them."""
    prompt = turn.message.prompt
    if prompt == before_saving.message.prompt:
        return ()
    values = [str(value) for value in saved.values()]
    texts = [value for value in values if value.strip() and value in prompt]
    typed_words = before_saving.message.prompt.split()
    for word in prompt.split():
        if word not in typed_words and not any(text in word for text in texts):
            texts.append(word.strip(".,;:!?") or word)
    return tuple(texts)


def _in_manner(turn: Turn, kind: str, saved_texts: tuple[str, ...]) -> Turn:
    from forjinn_spec.spec.manners import MANNERS

    if kind == _REWORDED:
        return replace(turn, rewording=Rewording(saved_texts))
    return _asking(turn, MANNERS[kind](turn.message.prompt, saved_texts))


def _asking(turn: Turn, prompt: str) -> Turn:
    return replace(turn, message=replace(turn.message, prompt=prompt))
