"""What the tests say to the lab's flows, and what the flows' own design makes of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conversation:
    flow: str
    turns: tuple  # Each is a question, a form as a dict, APPROVE or REJECT.
    answer: str | None = None  # A part of the last answer. None means that it is the model's last text.
    crashes: bool = False

    def is_true_answer(self, answer, log):
        """Whether this is the last turn's answer, given the scripted model's log."""
        if self.answer is None:
            texts = [call["text"] for call in log["model_calls"] if call["text"]]
            return answer == texts[-1]
        if self.answer == BLANK:
            return answer.strip() == ""
        return self.answer in answer


BLANK = ""  # What the user gets when an HTTP node runs last.
APPROVE = "proceed"
REJECT = "reject"
EMAIL_FORM = {"subject": "Delivery", "body": "When will it ship?", "from": "ada@example.com"}


def talk(flow, *turns, answer=None, crashes=False):
    return Conversation(flow, turns, answer, crashes)


# capture.py saves the server's replies to these.
KINDS = {
    "tool-node": talk("toolnode", "hi", answer="Sent to ada@example.com"),
    "tool-node-builtin": talk("toolnode-builtin", "hi", answer="gold"),
    "http-last": talk("httpend", "A-17", answer=BLANK),
    "http-last-500": talk("httpend", "X-0", answer=BLANK),
    "http-midway": talk("crm", "Where is A-17?"),
    "http-beside": talk("fanout", "hi", answer=BLANK),
    "function": talk("function", "hello", answer="HELLO"),
    "function-crash": talk("function", "X-0", crashes=True),
    "condition-agent": talk("triage", "I want a refund"),
    "iteration-tools": talk("iteration-tools", "go", answer="Both are checked."),
    "loop-default": talk("loop-default", "go", answer="maximum iteration count"),
    "loop-fallback": talk("loop-fallback", "go", answer="Here is my best try."),
    "loop-midway": talk("loop-midway", "go", answer="All done."),
    "retriever": talk("retriever", "refunds purchase days", answer="within 30 days"),
    "sub-flow": talk("delegate-crash", "refund A-1", answer="All done."),
    "sub-flow-crash": talk("delegate-crash", "[crash]", crashes=True),
    "approval-dynamic": talk("approval-dynamic", "go", APPROVE, answer="All done."),
    "approval-loop": talk("approval-loop", "go", REJECT, REJECT, APPROVE, answer="Sent to ada@example.com"),
    "summary-memory": talk("summary", "hello"),
    "structured-agent": talk("agentstruct", "hi", answer="billing"),
    "return-direct": talk("return-direct", "Where is A-17?", answer="shipped"),
    "cut-off": talk("chat", "[cut]"),
    "tool-error-text": talk("tickets", "hi"),
    "unstreamable": talk("unstreamable", "hi", answer="YOU SAID: HI"),
    "unstreamable-crash": talk("unstreamable", "[crash]", crashes=True),
    "sequential-approve": talk("sequential", "I want a refund", APPROVE),
    "sequential-reject": talk("sequential", "I want a refund", REJECT),
}

BASICS = {
    "chat": talk("chat", "My name is Ada", "What is my name?"),
    "orders": talk("orders", "refund A-17", "What is 6*7?"),
    "policy": talk("policy", "What is the refund policy?"),
    "rag": talk("rag", "refunds purchase days"),
    "router": talk("router", "Where is my invoice?"),
    "approval": talk("approval", "refund A-17", APPROVE, answer="Refunded 42.5"),
    "form": talk("form", {"city": "Oslo", "nights": 2}),
    "structured": talk("structured", "hi", answer="billing"),
    "loop": talk("loop", "go", answer="maximum iteration count"),
    "iteration": talk("iteration", "go", answer="Item: A-2"),
    "iteration-crash": talk("iteration-crash", "go", crashes=True),
    "classic": talk("classic", "What is 6*7?"),
    "classic-crash": talk("classic", "[crash]", crashes=True),
    "classic-stream": talk("classic-stream", "What is 6*7?"),
    "guarded": talk("guarded", "refund A-17", APPROVE),
    "team": talk("team", "Where is A-17?"),
    "delegate": talk("delegate", "refund A-17"),
    "delegate-last-crash": talk("delegate", "[crash]", crashes=True),
}

TEMPLATES = {
    "arag": talk("arag", "What is the refund policy?"),
    "arag-gives-up": talk("arag", "quantum AI?", answer="maximum iteration count"),
    "handoff": talk("handoff", "I want to buy a widget"),
    "debate": talk("debate", "energy"),
    "research": talk("research", {"query": "energy"}, answer="Solar and wind are growing."),
    "hitl": talk("hitl", EMAIL_FORM, REJECT, APPROVE, answer="Sent to ada@example.com"),
    "api": talk("api", "hi", answer=BLANK),
    "iterations": talk("iterations", "hi"),
    "sql": talk("sql", "broken count"),
    "simplerag": talk("simplerag", "What is the refund policy?"),
    "structout": talk("structout", "hi", answer="billing"),
    "supervisor": talk("supervisor", "Write a function"),
    "translator": talk("translator", "hello"),
    "workplace": talk("workplace", "hi"),
    "bigrouter": talk("bigrouter", "hello"),
    "qa": talk("qa", "How long for refunds?", "And shipping?"),
    "toolagent": talk("toolagent", "hi"),
    "parser": talk("parser", "a film", answer="Alien"),
    "moderation": talk("moderation", "hello"),
    "multi": talk("multi", "How long for refunds?"),
    "seqbranch": talk("seqbranch", "hi"),
    "seqroute": talk("seqroute", "It will not boot"),
    "seqroute-approve": talk("seqroute", "I want a refund", APPROVE),
    "seqtool": talk("seqtool", "I want a refund"),
}
