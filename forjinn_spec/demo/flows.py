"""The demo's flows. But for the planner, they have the ids, labels and tools of the test lab's."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """`text` is a model's system prompt, a fixed reply, or the word that a condition looks for. `then` lists the
    labels that its outputs lead to; without it, the next step follows."""

    kind: str
    label: str
    text: str = "Be brief."
    tools: tuple[str, ...] = ()
    guarded: str = ""
    then: tuple[str, ...] | None = None
    number: int = 0

    @property
    def id(self) -> str:
        return f"{self.kind}Agentflow_{self.number}"


@dataclass(frozen=True)
class DemoFlow:
    number: int
    name: str
    steps: tuple[Step, ...]
    state: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"00000000-0000-4000-8000-{self.number:012d}"

    def after(self, step: Step) -> list[Step]:
        if step.then is None:
            return list(self.steps[self.steps.index(step) + 1 :][:1])
        return [other for label in step.then for other in self.steps if other.label == label]


_START, _ORDER_TOOLS = Step("start", "Start"), ("lookup_order", "issue_refund")
_ROUTER = (
    Step("condition", "Route", "invoice", then=("Billing", "General")),
    Step("llm", "Billing", "Begin with 'Billing:'", then=()),
    Step("directReply", "General", "Ask me about invoices."),
)
_APPROVAL = (
    Step("llm", "Draft", "Begin with 'Draft:'"),
    Step("humanInput", "Approve", "Refund this order?", then=("Pay", "Decline")),
    Step("tool", "Pay", then=()),
    Step("directReply", "Decline", "No refund was made."),
)
_TEAM = Step("agent", "Clerk", tools=_ORDER_TOOLS[:1]), Step("agent", "Writer", "Begin with 'Dear customer:'", number=1)
FLOWS = {
    flow.id: flow
    for flow in (
        DemoFlow(1, "chat", (_START, Step("agent", "Assistant")), {"tier": "basic"}),
        DemoFlow(2, "orders", (_START, Step("agent", "Order Agent", tools=(*_ORDER_TOOLS, "calculator")))),
        DemoFlow(3, "policy", (_START, Step("agent", "Policy Agent", tools=("policies",)))),
        DemoFlow(4, "rag", (_START, Step("retriever", "Search"), Step("llm", "Answer", "CONTEXT: {context}"))),
        DemoFlow(5, "router", (_START, *_ROUTER)),
        DemoFlow(6, "approval", (_START, *_APPROVAL)),
        DemoFlow(7, "form", (_START, Step("llm", "Book", "Begin with 'Booked:'"))),
        DemoFlow(8, "structured", (_START, Step("llm", "Classify", "Classify the ticket."))),
        DemoFlow(11, "files", (_START, Step("agent", "Assistant"))),
        DemoFlow(15, "guarded", (_START, Step("agent", "Order Agent", tools=_ORDER_TOOLS, guarded="issue_refund"))),
        DemoFlow(
            16, "configurable", (_START, Step("agent", "Assistant", "Begin with '{greeting}'")), {"greeting": "Hello"}
        ),
        DemoFlow(18, "team", (_START, *_TEAM)),
        DemoFlow(100, "planner", (_START, Step("llm", "Planner", "Plan the steps as JSON. Do none of them."))),
    )
}


def listed(flow: DemoFlow) -> dict[str, Any]:
    """As the server's list of flows shows it."""
    nodes, edges = [], []
    for step in flow.steps:
        inputs = {"agentTools": [{"agentSelectedTool": tool} for tool in step.tools]}
        nodes.append({"id": step.id, "data": {"label": step.label, "name": f"{step.kind}Agentflow", "inputs": inputs}})
        for number, target in enumerate(flow.after(step)):
            handle = f"{step.id}-output-{number if step.then else step.kind}"
            edges.append({"source": step.id, "sourceHandle": handle, "target": target.id})
    allowed = {"status": flow.name == "configurable", "nodes": {"Start": [{"name": "startState", "enabled": True}]}}
    canvas, settings = json.dumps({"nodes": nodes, "edges": edges}), json.dumps({"overrideConfig": allowed})
    return {"id": flow.id, "name": flow.name, "flowData": canvas, "apiConfig": settings}
