"""What the scripted model says. It answers by rule, which makes every run repeatable.

Words in a question that steer it:

    [slow]            waits three seconds
    [crash]           gets HTTP 400
    [empty]           gets an empty answer
    [cut]             gets an answer that the token limit cut off
    [flaky]           is wrong every second time
    [stuck]           repeats one tool call four times
    [chatty]          talks before each tool call
    [call]name {…}[/call]  calls that tool with those arguments, if it is on offer
    [say]text[/say]   is answered with that text

A Condition Agent whose instructions say "Send 'WORD' to 'SCENARIO'." does so when its input has the word.

Rules for Flowise's templates go by flow, node id, schema and tool name, never by a template's own words.
"""

import itertools
import json
import re
import time
from dataclasses import dataclass, field

from catalog import TEMPLATE_FLOWS

ROUTING_RULE = re.compile(r"Send '([^']*)' to '([^']*)'")
FLAKY = itertools.count()
ANSWER_NUMBERS = itertools.count(1)

# For a Condition Agent: the first pattern that its input matches gives the number of its scenario.
SCENARIOS = {
    ("triage", "conditionAgentAgentflow_0"): ["refund", ""],
    ("handoff", "conditionAgentAgentflow_0"): ["I want a refund", "I want to buy", ""],
    ("bigrouter", "conditionAgentAgentflow_0"): ["I want a refund", "I want to buy", ""],
    ("arag", "conditionAgentAgentflow_0"): ["quantum|refund", ""],
    ("arag", "conditionAgentAgentflow_1"): ["^(?!.*quantum)", ""],
    ("sql", "conditionAgentAgentflow_0"): [""],
    ("sql", "conditionAgentAgentflow_1"): ["^(?!.*no such column)", ""],
    ("research", "conditionAgentAgentflow_0"): [r"\[forever\]", ""],
}
FIXED_ANSWERS = {
    ("arag", "llmAgentflow_0"): "refunds purchase days",
    ("research", "agentAgentflow_1"): "Solar and wind are growing.",
    ("parser", "chatOpenAI_0"): '{"title": "Alien", "year": 1979}',
}
# Tools that are called once whenever they are on offer, with these arguments.
EAGER_TOOLS = {
    "web_search": {"query": "widgets"},
    "search_docs": {"input": "refund days"},
    "search_technical": {"input": "refund days"},
    "list_issues": {"projectKey": "SHOP"},
}


class Rejected(Exception):
    """The model refuses the request."""


@dataclass
class Turn:
    """What the model sends back."""

    text: str = ""
    calls: list = field(default_factory=list)  # Pairs of a tool's name and its arguments.
    cut_off: bool = False


class Request:
    """A chat completion request, with the flow and the node that sent it."""

    def __init__(self, flow, node, body):
        self.flow = flow
        self.node = node
        self.body = body
        self.messages = body["messages"]
        from_user = [place for place, message in enumerate(self.messages) if message["role"] == "user"]
        self.first_question = text_of(self.messages[min(from_user, default=0)])
        latest = self.messages[max(from_user, default=0) :]
        self.question = text_of(latest[0])
        self.results = [text_of(message) for message in latest if message["role"] == "tool"]
        self.tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", [])}
        self.everything = " ".join(text_of(message) for message in self.messages)


def text_of(message):
    content = message.get("content") or ""
    if isinstance(content, list):
        return " ".join(part.get("text", "[image]") for part in content)
    return content


def respond(request):
    if "[slow]" in request.question:
        time.sleep(3)
    if "[crash]" in request.question:
        raise Rejected("the model rejected the request")
    if (request.flow, request.node) in SCENARIOS:
        return Turn(json.dumps({"output": choose_scenario(request)}))
    forced = forced_tool(request)
    if forced:
        return Turn(calls=[(forced, fill_in(request.tools[forced]["parameters"], "", request))])
    schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema:
        return Turn(json.dumps(fill_in(schema, "", request)))
    calls = eager_tool_calls(request) or next_tool_calls(request.question, request.tools, request.results)
    if calls:
        return Turn("Let me check. " if "[chatty]" in request.question else "", calls)
    if "[cut]" in request.question:
        return Turn("The three steps are: first,", cut_off=True)
    if (request.flow, request.node) in FIXED_ANSWERS:
        return Turn(FIXED_ANSWERS[request.flow, request.node])
    if request.flow in TEMPLATE_FLOWS:
        # Numbered, so that a test can tell one node's answer from another's.
        return Turn(f"This is answer #{next(ANSWER_NUMBERS)}.")
    return Turn(answer(request.messages, request.question, request.results))


def choose_scenario(request):
    given, listed = request.question.rsplit(', "scenarios": ', 1)
    scenarios, length = json.JSONDecoder().raw_decode(listed)
    for word, scenario in ROUTING_RULE.findall(listed[length:]):
        if word in given:
            return scenario
    text = given + ROUTING_RULE.sub("", listed[length:])
    for scenario, pattern in zip(scenarios, SCENARIOS[request.flow, request.node], strict=False):
        if re.search(pattern, text, re.S):
            return scenario
    raise Rejected("no scenario fits")


def forced_tool(request):
    """The tool whose arguments stand for a structured answer, if there is one."""
    choice = request.body.get("tool_choice")
    if isinstance(choice, dict):
        return choice["function"]["name"]
    if list(request.tools) == ["route"]:
        return "route"
    return None


def fill_in(schema, key, request):
    """A value that fits a JSON schema."""
    if key == "next":
        return next_worker(schema["enum"], request)
    if key == "route":
        return choose_route(schema["enum"], request.first_question)
    if key == "sql_query":
        is_first_try = request.node == "llmAgentflow_0"
        if is_first_try and "broken count" in request.everything:
            return "SELECT nope FROM customers"
        return "SELECT count(*) FROM customers"
    if schema["type"] == "object":
        return {name: fill_in(part, name, request) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [fill_in(schema["items"], "", request) for _ in range(2)]
    return {"string": "billing", "number": 2}[schema["type"]]


def next_worker(options, request):
    """A supervisor lets each worker answer once, and then finishes."""
    workers = [option for option in options if option != "FINISH"]
    if "[forever]" in request.everything:
        return workers[0]
    answered = len(set(re.findall(r"answer #\d+|Here is what I found", request.everything)))
    if answered < len(workers):
        return workers[answered]
    return "FINISH"


def choose_route(options, question):
    if "refund" in question:
        return options[0]
    if "boot" in question:
        return options[1]
    return options[-1]


def eager_tool_calls(request):
    if request.results:
        return []
    was_asked_before = any(message["role"] == "tool" for message in request.messages)
    if list(request.tools) == ["issue_refund"] and not was_asked_before:
        return [("issue_refund", {"order_id": "A-17", "amount": 42.5})]
    return [(name, arguments) for name, arguments in EAGER_TOOLS.items() if name in request.tools]


def next_tool_calls(question, tools, results):
    """The calls that a sensible agent would make now, given the results it has."""
    order = re.search(r"\b([A-Z]-\d+)\b", question)
    total = re.search(r"\d+\s*[-+*/]\s*\d+", question)
    plan = []
    asked = re.findall(r"\[call\](\S+) (.*?)\[/call\]", question, re.S)
    if asked:
        plan = [(name, json.loads(arguments)) for name, arguments in asked if name in tools]
    elif order and "lookup_order" in tools:
        plan = [("lookup_order", {"order_id": order[1]})] * (4 if "[stuck]" in question else 1)
        if "refund" in question.lower() and "issue_refund" in tools:
            plan.append(("issue_refund", {"order_id": order[1], "amount": 42.5}))
    elif order and "ask_clerk" in tools:
        plan = [("ask_clerk", {"input": question})]
    elif total and "calculator" in tools:
        plan = [("calculator", {"input": total[0]})]
    elif "policy" in question.lower():
        plan = [(name, {"input": question}) for name in tools if "polic" in name]
    return plan[len(results) : len(results) + 1]


def answer(messages, question, results):
    system = " ".join(text_of(m) for m in messages if m["role"] in ("system", "developer"))
    said = " ".join(text_of(m) for m in messages if m["role"] == "user")
    lowered = question.lower()
    if literal := re.search(r"\[say\](.*?)\[/say\]", question, re.S):
        return literal[1]
    if "[empty]" in question:
        return ""
    if "[flaky]" in question:
        return "Paris" if next(FLAKY) % 2 == 0 else "Lyon"
    if results:
        return "Here is what I found: " + " ".join(results)[:300]
    if "count from 1 to 5" in lowered:
        return "1\n2\n3\n4\n5"
    if "what is my name" in lowered:
        name = re.search(r"[Mm]y name is (\w+)", said)
        return f"Your name is {name[1]}." if name else "I don't know your name."
    if "unicode" in lowered:
        return "Grüße, 你好 😀 <b>&</b> ]]> \x1b[31mred\x1b[0m line\u2028break\x85done"
    if document := re.search(r"<doc[^>]*>(.*?)</doc>", said, re.S):
        return "The document says: " + document[1].strip()[:200]
    if "[image]" in said:
        return "I can see one image."
    if context := re.search(r"CONTEXT:\s*(.+?\.)", system, re.S):
        return context[1]
    if prefix := re.search(r"Begin with '([^']*)'", system):
        return f"{prefix[1]} {question[:80]}"
    return f"You said: {question[:200]}"
