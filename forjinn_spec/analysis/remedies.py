"""What to do about a failed check whose verdict has no remedy of its own."""

from forjinn_spec.model import Status, Verdict

_ANY_CHECK = "fix the flow, or change this check if the agent is right"
_ACCEPT = "`forjinn-spec accept`"

# A check that forbids something, or that asks a judge, is never accepted.
_REMEDIES = {
    ("contains", "contains_any"): "have the flow's prompt or sources give this; for free wording, use `judge`",
    ("starts_with", "ends_with"): "ask for this wording in the flow's prompt; if its place is free, use `contains`",
    ("matches",): "ask for this form in the flow's prompt, or widen the pattern if the answer is right",
    ("not_contains", "not_matches"): "find where the flow gets this text, and remove it there or forbid it",
    ("equals",): f"fix the flow; if the new answer is right, {_ACCEPT} takes it",
    ("length", "words"): "ask for this length in the flow's prompt, or change the limit",
    ("number",): f"see where the flow gets its figure; if the new one is right, {_ACCEPT} takes it",
    ("is_json", "json_schema"): "give the last node a structured output, or ask for this JSON in its prompt",
    ("json",): f"see which node fills in this value; if the new one is right, {_ACCEPT} takes it",
    ("levenshtein", "bleu", "chrf", "rouge", "similar_to"): (
        f"fix the flow; if the new answer is right, {_ACCEPT} can make it the `reference`"
    ),
    ("calls_tool",): f"see how the flow describes the tool; if new arguments are right, {_ACCEPT} takes them",
    ("tool_order",): f"give the order in the agent's prompt; if the new one is right, {_ACCEPT} takes it",
    ("never_calls", "only_tools", "no_tools"): "take the tool from the agent, or say in its prompt when not to use it",
    ("offers_tools",): "add the tool to the Agent node",
    ("tool_count", "tool_accuracy", "tool_f1"): "say in the agent's prompt which tools to use, and when",
    ("visits", "never_visits"): "see the node where the path turns off; -v shows what it chose",
    ("path",): f"see the node where the path turns off; if the new path is right, {_ACCEPT} takes it",
    ("max_tokens", "max_cost"): f"shorten the prompts, sources or tool results, or raise the budget with {_ACCEPT}",
    ("max_seconds", "max_first_token_seconds"): f"find the slow node or tool, or raise the budget with {_ACCEPT}",
    ("sources_contain", "source_count"): "see what the document store holds, and how many passages are retrieved",
}
_BY_CHECK = {check: remedy for checks, remedy in _REMEDIES.items() for check in checks}


def usual_remedy(check: str) -> str:
    """What to do when the check with this name fails. It holds none of the check's values."""
    return _BY_CHECK.get(check, _ANY_CHECK)


def remedy_for(verdict: Verdict) -> str:
    """What to do about a verdict. A failure always has a remedy."""
    if verdict.status is Status.FAIL and not verdict.remedy:
        return usual_remedy(verdict.check)
    return verdict.remedy
