"""Running a demo flow node by node, leaving the trace that the real server would."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from forjinn_spec.demo import rules
from forjinn_spec.demo.flows import DemoFlow, Step

_USAGE = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
_Node = tuple[dict[str, Any], dict[str, Any]]


@dataclass
class Chat:
    """What the server keeps between turns. `rounds` are the tool messages of an agent that paused."""

    said: list[str] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    rounds: list[dict[str, Any]] = field(default_factory=list)


class Walk:
    def __init__(self, flow: DemoFlow, chat: Chat, request: dict[str, Any], model: rules.Model) -> None:
        self._flow, self._chat, self._request, self._model = flow, chat, request, model
        self._decision = (request.get("humanInput") or {}).get("type", "")
        self._state, self._context, self._branch = dict(flow.state), "", 0
        if flow.name == "configurable":
            overrides = (request.get("overrideConfig") or {}).get("startState") or ()
            self._state |= {each["key"]: each["value"] for each in overrides}
        if not self._decision:
            chat.said.append(self._question())
            chat.trace, chat.rounds = [], []
        earlier = [m["content"] for m in request.get("history") or () if m["role"] == "userMessage"]
        self._said = [*earlier, *chat.said]

    def _question(self) -> str:
        if form := self._request.get("form"):
            return f"{form.get('city', '')} for {form.get('nights', '')} nights"
        uploads = self._request.get("uploads") or ()
        documents = [f"<doc name='{u['name']}'>{u['data']}</doc>\n\n\n\n" for u in uploads if u["type"] == "file:full"]
        return "".join(documents) + str(self._request.get("question", ""))

    def run(self) -> dict[str, Any]:
        trace, step = self._chat.trace, self._flow.steps[0]
        if self._decision:
            if not trace or trace[-1]["status"] != "STOPPED":
                raise rules.Crash("No previous execution found for this chat")
            paused = trace.pop()["nodeId"]
            step = next(each for each in self._flow.steps if each.id == paused)
        while True:
            self._branch = 0
            given, output = getattr(self, f"_{step.kind.lower()}")(step)
            data = {
                "id": step.id,
                "name": f"{step.kind}Agentflow",
                "input": given,
                "output": output,
                "state": self._state,
            }
            action = output.get("humanInputAction")
            status = "STOPPED" if action else "FINISHED"
            trace.append({"nodeId": step.id, "nodeLabel": step.label, "data": data, "status": status})
            if action or not (following := self._flow.after(step)):
                reply = {"text": output["content"] or " ", "agentFlowExecutedData": list(trace)}
                return reply | ({"action": action} if action else {})
            step = following[self._branch]

    def _start(self, step: Step) -> _Node:
        key = "form" if self._request.get("form") else "question"
        return {key: self._said[-1]}, {key: self._said[-1]}

    def _decided(self, first: bool) -> list[dict[str, bool]]:
        self._branch = 0 if first else 1
        return [{"isFulfilled": first}, {"isFulfilled": not first}]

    def _condition(self, step: Step) -> _Node:
        return {}, {"conditions": self._decided(step.text in self._said[-1])}

    def _directreply(self, step: Step) -> _Node:
        return {}, {"content": step.text}

    def _retriever(self, step: Step) -> _Node:
        self._context = "\n".join(rules.search(self._said[-1]))
        return {"question": self._said[-1]}, {"content": self._context}

    def _humaninput(self, step: Step) -> _Node:
        if self._decision:
            said = self._request["humanInput"].get("feedback") or self._decision
            return {}, {"content": said, "conditions": self._decided(self._decision == "proceed")}
        return {}, {"content": f"{self._said[-1]}\n\n{step.text}", "humanInputAction": _action(step)}

    def _tool(self, step: Step) -> _Node:
        arguments = {"order_id": "A-17", "amount": 42.5}
        listed = [{"inputArgName": name, "inputArgValue": value} for name, value in arguments.items()]
        return {"toolInputArgs": listed, "selectedTool": "customTool"}, {
            "content": rules.use_tool("issue_refund", arguments)
        }

    def _agent(self, step: Step) -> _Node:
        rounds, used, began = self._chat.rounds if self._decision else [], [], time.monotonic()
        system, output = step.text.format(context=self._context, **self._state), dict[str, Any]()
        approved = self._decision == "proceed"
        wanted = rules.wanted_calls(self._said[-1], step.tools) if self._decision != "reject" else []
        for name, arguments in wanted[sum(message["role"] == "tool" for message in rounds) :]:
            call = {"name": name, "args": arguments}
            if not approved:
                rounds.append(
                    {"role": "assistant", "tool_calls": [call], "usage_metadata": _USAGE, "id": uuid.uuid4().hex}
                )
            if name == step.guarded and not approved:
                self._chat.rounds = rounds
                output = {"content": f"Attempting to use tool: {name}", "calledTools": [call]}
                output["humanInputAction"] = _action(step)
                break
            rounds.append({"role": "tool", "content": rules.use_tool(name, arguments)})
            used.append({"tool": name, "toolInput": arguments, "toolOutput": rounds[-1]["content"]})
        messages = [{"role": "system", "content": system}, {"role": "user", "content": self._said[-1]}, *rounds]
        if not output:
            images = ["[image]" for upload in self._request.get("uploads") or () if upload["type"] == "file"]
            results = [message["content"] for message in rounds if message["role"] == "tool"]
            time.sleep(3 * ("[slow]" in self._said[-1]))
            output = {"content": self._model.answer(system, images + self._said, results), "calledTools": []}
            self._said.append(output["content"])  # The next node hears it as the user's message.
        output |= {"timeMetadata": {"delta": round((time.monotonic() - began) * 1000)}}
        output |= {} if system.startswith("Classify") else {"usageMetadata": _USAGE}
        extras = {
            "usedTools": used,
            "availableTools": [{"name": tool} for tool in step.tools],
            "sourceDocuments": [
                {"pageContent": text}
                for call in used
                if call["tool"] == "policies"
                for text in rules.search(messages[1]["content"])
            ],
        }
        given = {"messages": messages, f"{step.kind}ModelConfig": {"modelName": "lab-model", "allowImageUploads": True}}
        return given, output | {key: value for key, value in extras.items() if value}

    _llm = _agent


def _action(step: Step) -> dict[str, Any]:
    return {"id": str(uuid.uuid4()), "data": {"nodeId": step.id, "nodeLabel": step.label}}
