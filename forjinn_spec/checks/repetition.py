"""Finding the calls and outputs that an agent repeats."""

import math
from collections import Counter
from collections.abc import Sequence

from forjinn_spec.checks.matching import normal
from forjinn_spec.checks.tool_calls import call_key
from forjinn_spec.model import Reply

_LOOP_NODE_TYPES = ("loopAgentflow", "iterationAgentflow")
_DECIDING_TYPES = ("conditionAgentAgentflow", "humanInputAgentflow")  # Their outputs are alike by nature.
_COMPARED_CHARACTERS = 2000


def count_calls(replies: Sequence[Reply]) -> Counter[str]:
    """How often each call was made, by its `call_key`. In a flow that loops on purpose, how often per visit."""
    counts: Counter[str] = Counter()
    for reply in replies:
        visits = Counter(node.id for node in reply.nodes or ())
        calls_by_node = Counter((call_key(call), call.node) for call in reply.tools)
        on_purpose = _loops_on_purpose(reply)
        for (key, node_id), times in calls_by_node.items():
            if on_purpose:
                counts[key] += math.ceil(times / max(visits[node_id], 1))
            else:
                counts[key] += times
    return counts


def model_outputs(replies: Sequence[Reply]) -> list[str]:
    """What the models said, normalised. The answer stands in where the nodes are unknown or loop on purpose."""
    outputs = []
    for reply in replies:
        texts = [node.output for node in reply.nodes or () if node.model and node.type not in _DECIDING_TYPES]
        if not texts or _loops_on_purpose(reply):
            texts = [reply.answer]
        for text in texts:
            normalised = normal(text[:_COMPARED_CHARACTERS])
            if normalised:
                outputs.append(normalised)
    return outputs


def _loops_on_purpose(reply: Reply) -> bool:
    return any(node.type in _LOOP_NODE_TYPES for node in reply.nodes or ())
