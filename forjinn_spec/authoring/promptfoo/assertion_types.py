"""The names of promptfoo's assertions, and why some of them have no counterpart."""

SUBSTRING_TYPES = ("contains", "icontains", "contains-all", "icontains-all", "contains-any", "icontains-any")
# These score 0 or 1, so a threshold over them can be written with `any_of` and `all_of`.
YES_OR_NO_TYPES = (*SUBSTRING_TYPES, "equals", "starts-with", "regex", "is-json", "latency", "cost", "word-count")
MODEL_TYPES = (
    "llm-rubric",
    "model-graded-closedqa",
    "g-eval",
    "factuality",
    "model-graded-factuality",
    "answer-relevance",
    "is-refusal",
    "similar",
)

_CODE = "code is not run; write it as a check, or as a check of your own in Python"
_OWN_CONTEXT = "it reads the test's own context, while `{}` reads what the agent retrieved"
_OTHER_SCORE = "the nearest check is `{}`, which scores in another way"
_NEAREST = "the nearest check is `{}`"
NO_COUNTERPART = "there is no such check here"
WHY_NOT = {
    "javascript": _CODE,
    "python": _CODE,
    "ruby": _CODE,
    "webhook": "no outside service is called",
    "contains-json": "the nearest check is `is_json`, which takes no JSON from the middle of a sentence",
    "context-faithfulness": _OWN_CONTEXT.format("faithful"),
    "context-recall": _OWN_CONTEXT.format("sources_complete"),
    "context-relevance": _OWN_CONTEXT.format("sources_relevant"),
    "levenshtein": _OTHER_SCORE.format("levenshtein"),
    "rouge-n": _OTHER_SCORE.format("rouge"),
    "bleu": _OTHER_SCORE.format("bleu"),
    "gleu": _OTHER_SCORE.format("bleu"),
    "meteor": _OTHER_SCORE.format("chrf"),
    "conversation-relevance": _OTHER_SCORE.format("relevant"),
    "moderation": _NEAREST.format("use: safety"),
    "finish-reason": _NEAREST.format("all_nodes_finished"),
    "is-valid-function-call": _NEAREST.format("calls_tool"),
    "is-valid-openai-function-call": _NEAREST.format("calls_tool"),
    "is-valid-openai-tools-call": _NEAREST.format("calls_tool"),
    "trajectory": "see the checks on tools, such as `calls_tool` and `tool_order`",
    "select-best": "to compare two flows, use `run --versus`",
    "max-score": "to compare two flows, use `run --versus`",
}
_OTHERS = (
    "agent-rubric",
    "classifier",
    "contains-html",
    "contains-sql",
    "contains-xml",
    "guardrails",
    "is-html",
    "is-sql",
    "is-xml",
    "perplexity",
    "perplexity-score",
    "pi",
    "search-rubric",
    "skill-used",
    "tool-call-f1",
    "trace-error-spans",
    "trace-span-count",
    "trace-span-duration",
)
KNOWN_TYPES = frozenset([*YES_OR_NO_TYPES, *MODEL_TYPES, *WHY_NOT, *_OTHERS])
